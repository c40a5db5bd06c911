"""The loops over every probe's rays, in numba.

A probe holds the light on six faces, +X, -X, +Y and so on, as a white matt surface would show it.
`walls` are three planes around it, each a normal that points away and a distance, in cells from
its node: it gives no light to what lies past them. `layout` has a row for each grid: its first
node's position, its cell, its shape, and its first probe's index.
"""

import math
from typing import Any

import numpy as np

from engine.geometry.kernels import INT, kernel, reads, step, writes

PATCHES_A_PROBE = 384  # Eight octants, six facings, and which of eight probes sees it best.
DARK = 0  # In place of a patch, for a ray that met a back face.
MOST_PLANES = 16
_F, _I = np.float32, np.int32
_RAYS = reads(_F, 2), reads(_F, 3), reads(_I), reads(_F, 2), reads(np.int8, 3)

Vector = tuple[Any, Any, Any]


@step
def _three(table: Any, row: int) -> Vector:
    return _F(table[row, 0]), _F(table[row, 1]), _F(table[row, 2])


@step
def _dot(a: Vector, b: Vector) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@step
def _along(start: Vector, direction: Vector, distance: Any) -> Vector:
    x, y, z = direction
    return start[0] + distance * x, start[1] + distance * y, start[2] + distance * z


@step
def _scaled(v: Vector, factor: Any) -> Vector:
    return v[0] * factor, v[1] * factor, v[2] * factor


@step
def _facing(normals: Any, ray: int, direction: Vector) -> Vector:
    """The unit normal of the side that a ray met."""
    normal: Vector = _three(normals, ray)
    scale = math.copysign(1 / math.sqrt(_dot(normal, normal) + 1e-9), -_dot(normal, direction))
    return _F(scale * normal[0]), _F(scale * normal[1]), _F(scale * normal[2])


@step
def _past(walls: Any, probe: int, offset: Vector) -> Any:
    """How many cells a point is beyond a probe's walls; 0 within them."""
    most = _F(0)
    for wall in range(3):
        most = max(most, _dot(_three(walls[probe], wall), offset) - walls[probe, wall, 3])
    return most


@step
def _locate(layout: Any, point: Vector, margin: float) -> tuple[int, Vector]:
    """The finest grid that holds a point, or else the last, and its place there in cells."""
    grid = 0
    while True:
        place = _scaled(_along(point, _three(layout, grid), _F(-1)), _F(1) / layout[grid, 3])
        last = _F(layout[grid, 4] - 1.001), _F(layout[grid, 5] - 1.001), _F(layout[grid, 6] - 1.001)
        room = _along(last, place, _F(-1))
        if min(min(place), min(room)) >= margin or grid == len(layout) - 1:
            x, y, z = max(place[0], _F(0)), max(place[1], _F(0)), max(place[2], _F(0))
            return grid, (min(x, last[0]), min(y, last[1]), min(z, last[2]))
        grid += 1


@step
def _index(layout: Any, grid: int, x: int, y: int, z: int) -> int:
    return int(layout[grid, 7]) + (x * int(layout[grid, 5]) + y) * int(layout[grid, 6]) + z


@step
def _best_witness(layout: Any, grid: int, walls: Any, place: Vector, normal: Vector) -> int:
    """A corner of a point's cell that sees it, so that no patch spans both sides of a wall."""
    x, y, z = int(place[0]), int(place[1]), int(place[2])
    nearest = 4 * (place[0] - x > 0.5) + 2 * (place[1] - y > 0.5) + (place[2] - z > 0.5)
    best, least, lifted = nearest, np.inf, _along(place, normal, _F(0.1))
    for turn in range(8):
        corner = nearest ^ turn
        a, b, c = x + (corner >> 2), y + (corner >> 1 & 1), z + (corner & 1)
        past = _past(
            walls, _index(layout, grid, a, b, c), _along(lifted, (_F(a), _F(b), _F(c)), _F(-1))
        )
        if past < least:
            best, least = corner, past
        if past < 0.02:
            break
    return int(best)


@kernel(*_RAYS, reads(_F, 2), reads(_F), writes(_F, 3), writes(_F, 2))
def fit_walls(
    origins: Any, directions: Any, sets: Any, distances: Any, normals: Any,
    nodes: Any, cell: Any, walls: Any, planes: Any,
) -> None:  # fmt: skip
    """Group each probe's near hits into planes, and keep the three that hide the most."""
    for probe in range(len(origins)):
        start = _along(_three(origins, probe), _three(nodes, probe), _F(-1))
        count = 0
        for ray in range(distances.shape[1]):
            direction = _three(directions[sets[probe]], ray)
            hit = _scaled(_along(start, direction, distances[probe, ray]), _F(1) / cell[0])
            nearness = 1.4 - max(abs(hit[0]), abs(hit[1]), abs(hit[2]))
            if not nearness > 0:
                continue
            away, plane = _scaled(_facing(normals[probe], ray, direction), _F(-1)), 0
            while plane < count and not (
                _dot(away, _three(planes, plane)) > 0.95
                and abs(_dot(hit, _three(planes, plane)) - planes[plane, 3]) < 0.15
            ):
                plane += 1
            if plane == count < MOST_PLANES:
                planes[plane, 0], planes[plane, 1], planes[plane, 2] = away
                planes[plane, 3], planes[plane, 4], count = _dot(hit, away), 0, count + 1
            if plane < count:
                planes[plane, 4] += 0.5 + nearness
        for wall in range(3):
            best = 0
            for plane in range(count):
                best = plane if planes[plane, 4] > planes[best, 4] else best
            found = count > 0 and planes[best, 4] > 2.5  # Less is a chair's leg.
            for part in range(4):
                walls[probe, wall, part] = planes[best, part] if found else part // 3
            planes[best, 4] = 0


@kernel(
    *_RAYS, reads(_I, 2), reads(np.bool_), reads(_I, 2), reads(_F, 2), reads(_F, 3), writes(_I, 2)
)
def find_patches(
    origins: Any, directions: Any, sets: Any, distances: Any, normals: Any,
    names: Any, two_sided: Any, sky_of: Any, layout: Any, walls: Any, seen: Any,
) -> None:  # fmt: skip
    """Note what each ray sees: DARK, a texel of the sky, or -1 less the key of a patch."""
    for probe in range(len(origins)):
        for ray in range(distances.shape[1]):
            direction, name = _three(directions[sets[probe]], ray), names[probe, ray]
            if name < 0:
                seen[probe, ray] = sky_of[sets[probe], ray]
            elif not two_sided[name] and _dot(_three(normals[probe], ray), direction) > 0:
                seen[probe, ray] = DARK
            else:
                normal = _facing(normals[probe], ray, direction)
                hit = _along(_three(origins, probe), direction, distances[probe, ray])
                grid, place = _locate(layout, hit, 0.0)
                x, y, z = int(place[0] + 0.5), int(place[1] + 0.5), int(place[2] + 0.5)
                offset, near = (
                    _along(place, (_F(x), _F(y), _F(z)), _F(-1)),
                    _index(layout, grid, x, y, z),
                )
                sizes = abs(normal[0]), abs(normal[1]), abs(normal[2])
                axis = 0 if sizes[0] >= max(sizes) else 1 if sizes[1] >= sizes[2] else 2
                octant = (offset[0] > 0) + 2 * (offset[1] > 0) + 4 * (offset[2] > 0)
                key = 8 * (8 * (2 * axis + (normal[axis] < 0)) + octant)
                key += _best_witness(layout, grid, walls, place, normal)
                seen[probe, ray] = -1 - (near * PATCHES_A_PROBE + key)


@kernel(writes(_I), writes(_I), INT, writes(_I))
def number_patches(seen: Any, numbers: Any, first: int, examples: Any) -> int:
    """Number the keys from `first` on, and note a ray that sees each. Returns how many."""
    count = 0
    for ray in range(len(seen)):
        if seen[ray] < 0:
            key = -1 - seen[ray]
            if numbers[key] == 0:
                numbers[key], examples[count], count = first + count, ray, count + 1
            seen[ray] = numbers[key]
    return count


@kernel(reads(_F, 2), reads(_F, 2), reads(_F, 2), reads(_F, 3), writes(_I, 2), writes(_F, 2))
def weigh_probes(
    points: Any, normals: Any, layout: Any, walls: Any, probes: Any, weights: Any
) -> None:
    """The eight probes around each point, and their shares: as shaders/probes.glsl has them."""
    for index in range(len(points)):
        grid, place = _locate(layout, _three(points, index), 0.5)
        fading = min(max(0.11 / layout[grid, 3], 0.1), 0.55)
        lifted = _along(place, _three(normals, index), _F(max(fading / 2, 0.1)))
        total = 1e-7  # What no probe sees stays dark.
        for corner in range(8):
            x, y, z = (
                int(place[0]) + (corner >> 2),
                int(place[1]) + (corner >> 1 & 1),
                int(place[2]) + (corner & 1),
            )
            node, probe = (_F(x), _F(y), _F(z)), _index(layout, grid, x, y, z)
            a, b, c = _along(place, node, _F(-1))
            past = _past(walls, probe, _along(lifted, node, _F(-1))) / fading
            weight = (
                (1.001 - abs(a))
                * (1.001 - abs(b))
                * (1.001 - abs(c))
                * math.exp(-24 * min(past, 2) ** 2)
            )
            probes[index, corner], weights[index, corner], total = probe, weight, total + weight
        for corner in range(8):
            weights[index, corner] /= total


@kernel(
    reads(_F, 2),
    reads(_I, 2),
    reads(_F, 2),
    reads(_F, 2),
    reads(_F, 2),
    reads(_F, 3),
    writes(_F, 2),
)
def light_patches(
    normals: Any, probes: Any, weights: Any, albedos: Any, own: Any, faces: Any, radiance: Any
) -> None:
    """What leaves each patch: its `own` light, and its share of the probes'."""
    for patch in range(len(normals)):
        light = _F(0), _F(0), _F(0)
        for axis in range(3):
            share, face = normals[patch, axis] ** 2, 2 * axis + (normals[patch, axis] < 0)
            for corner in range(8 if share > 1e-3 else 0):
                light = _along(
                    light,
                    _three(faces[probes[patch, corner]], face),
                    share * weights[patch, corner],
                )
        for channel in range(3):
            radiance[patch, channel] = (
                own[patch, channel] + albedos[patch, channel] * light[channel]
            )


@kernel(
    reads(_I, 2),
    reads(_F, 2),
    reads(_F),
    reads(_I),
    reads(_F, 3),
    reads(_F, 2),
    writes(_F, 3),
    writes(_F, 3),
)
def gather(
    seen: Any,
    distances: Any,
    reach: Any,
    sets: Any,
    cosines: Any,
    radiance: Any,
    near: Any,
    far: Any,
) -> None:
    """Add each probe's rays to its faces, those within `reach` apart from the rest.

    `cosines` is (sets, rays, 3), signed and scaled so that each face's sum to 1. `near` and `far`
    are (probes, 6, 4): the light, then the share of the face's rays that brought it.
    """
    for probe in range(len(seen)):
        shares = cosines[sets[probe]]
        for ray in range(seen.shape[1]):
            sums, source = (
                near if distances[probe, ray] < reach[0] else far,
                np.uint32(seen[probe, ray]),
            )
            r, g, b = _three(radiance, source)
            for axis in range(3):
                face, share = np.uint32(2 * axis + (shares[ray, axis] < 0)), abs(shares[ray, axis])
                sums[probe, face, 0] += share * r
                sums[probe, face, 1] += share * g
                sums[probe, face, 2] += share * b
                sums[probe, face, 3] += share


@kernel(reads(_F, 2), reads(_I), writes(_F, 2))
def blur(values: Any, partners: Any, blurred: Any) -> None:
    """Add to each row half of its partner's, and the reverse. A row with none has itself."""
    for probe in range(len(values)):
        other = partners[probe]
        for column in range(values.shape[1] if other != probe else 0):
            blurred[probe, column] += _F(0.5) * values[other, column]
            blurred[other, column] += _F(0.5) * values[probe, column]
