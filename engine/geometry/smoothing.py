"""Normals for the corners of polygons, shared within smoothing groups."""

import math
from typing import Any

import numpy as np

from engine.geometry.arrays import Floats, Ints, normalized
from engine.geometry.kernels import kernel, reads, step, writes

FLAT, BY_ANGLE = 0, -1  # Any other group is smooth all over.
CREASE_DEGREES = 40

_CREASE, _COPLANAR = math.cos(math.radians(CREASE_DEGREES)), 1 - 1e-10
_LONGEST_SEARCH = 64  # Of the normals at one position, so that the tip of a cone stays linear.


def corner_normals(
    positions: Floats, corner_vertices: Ints, face_sizes: Ints, face_groups: Ints
) -> tuple[Floats, Ints]:
    """Unit normals (k, 3), and which of them each corner (c,) has.

    Faces of one group that meet at a vertex share a normal there, weighted by their angles.
    In the group FLAT only faces in one plane do, and in BY_ANGLE those with no crease between.
    `corner_vertices` must be valid indices, as many as `face_sizes` adds up to.
    """
    count = len(corner_vertices)
    sums, links = np.empty((count + 1, 3)), np.empty((count + 1, 2), np.int32)
    chosen = np.empty(count, np.int32)
    faces = (np.ascontiguousarray(a, np.int32) for a in (corner_vertices, face_sizes, face_groups))
    made = _share(positions, *faces, np.zeros(len(positions), np.int32), links, sums, chosen)
    return normalized(sums[1 : made + 1]).astype(np.float32), chosen


@step
def _wedge(positions: Any, tip: Any, a: Any, b: Any) -> Any:
    """The cross and dot products of the edges from `tip` to `a` and to `b`."""
    x, y = np.float64(positions[tip, 0]), np.float64(positions[tip, 1])
    z = np.float64(positions[tip, 2])
    ax, ay, az = positions[a, 0] - x, positions[a, 1] - y, positions[a, 2] - z
    bx, by, bz = positions[b, 0] - x, positions[b, 1] - y, positions[b, 2] - z
    return ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx, ax * bx + ay * by + az * bz


@step
def _length(x: Any, y: Any, z: Any) -> Any:
    return math.sqrt(x * x + y * y + z * z)


@step
def _face_normal(positions: Any, vertices: Any, start: Any, stop: Any) -> Any:
    x = y = z = 0.0
    for corner in range(start + 1, stop - 1):
        area = _wedge(positions, vertices[start], vertices[corner], vertices[corner + 1])
        x, y, z = x + area[0], y + area[1], z + area[2]
    length = _length(x, y, z) + 1e-150
    return x / length, y / length, z / length


@kernel(
    reads(np.float32, 2), *[reads(np.int32)] * 3,
    writes(np.int32), writes(np.int32, 2), writes(np.float64, 2), writes(np.int32),
)  # fmt: skip
def _share(
    positions: Any, vertices: Any, sizes: Any, groups: Any,
    heads: Any, links: Any, sums: Any, chosen: Any,
) -> int:  # fmt: skip
    """Normals count from 1 here. `links` holds each one's group, and the next at its vertex."""
    made = stop = 0
    for face in range(len(sizes)):
        stop += sizes[face]
        start, group = stop - sizes[face], groups[face]
        x, y, z = _face_normal(positions, vertices, start, stop)
        least = _COPLANAR if group == FLAT else _CREASE if group == BY_ANGLE else -2.0
        least *= _length(x, y, z)  # A face without area goes along with any other.
        for corner in range(start, stop):
            v = vertices[corner]
            n, searched = heads[v], 0
            while n:
                a, b, c = sums[n, 0], sums[n, 1], sums[n, 2]
                if links[n, 0] == group and a * x + b * y + c * z >= least * _length(a, b, c):
                    break
                n, searched = links[n, 1] if searched < _LONGEST_SEARCH else 0, searched + 1
            if not n:
                n = made = made + 1
                sums[n, 0] = sums[n, 1] = sums[n, 2] = 0.0
                links[n, 0], links[n, 1] = group, heads[v]
                heads[v] = n
            ahead = vertices[corner + 1 if corner + 1 < stop else start]
            behind = vertices[corner - 1 if corner > start else stop - 1]
            a, b, c, cosine = _wedge(positions, v, ahead, behind)
            angle = math.atan2(a * x + b * y + c * z, cosine)
            angle += 2 * math.pi if angle < -1e-6 else 2e-6  # A reflex corner; never no weight.
            sums[n, 0] += x * angle
            sums[n, 1] += y * angle
            sums[n, 2] += z * angle
            chosen[corner] = n - 1
    return made
