"""Tangent frames by Mikkelsen's method (MikkTSpace), which normal maps are baked against.

Vertices with the same position, normal and UV count as one. Around each, triangles that share
an edge and are mirrored alike in UV space form a group. A group's tangent is the mean of its
triangles' directions of growing u, flattened against the normal and weighted by corner angle.
"""

import math
import os
from typing import Any

import numpy as np

from engine.geometry.arrays import Floats, Ints, normalized
from engine.geometry.kernels import INT, kernel, reads, step, writes
from engine.geometry.threads import in_parallel, spans

# What is known of each corner around one vertex. AHEAD and BEHIND are the triangle's other two
# vertices; FOLLOWER and LEADER are the corners across those edges; SIGN is 0 for degenerate UVs.
_CORNER, _AHEAD, _BEHIND, _FOLLOWER, _LEADER, _SIGN, _GROUPED, _MEMBER = range(8)


def tangent_frames(
    positions: Floats, normals: Floats, uvs: Floats, triangles: Ints, objects: Ints | None = None
) -> tuple[Floats, Ints, Ints]:
    """Tangents (n + k, 4), triangles (m, 3), and the source (k,) of each appended vertex.

    A vertex is copied when its triangles need different tangents. v grows down the image, and
    `cross(normal, tangent) * w` points up it. With `objects` (n,), vertices that it numbers
    differently never count as one.
    """
    positions, normals, uvs = (
        np.ascontiguousarray(array, np.float32) for array in (positions, normals, uvs)
    )
    vertices, count = np.ascontiguousarray(triangles, np.uint32).reshape(-1), len(positions)
    if (positions.shape, normals.shape, uvs.shape) != ((count, 3), (count, 3), (count, 2)):
        raise ValueError("positions, normals and uvs need the shapes (n, 3), (n, 3) and (n, 2)")
    if len(vertices) % 3 or (len(vertices) and vertices.max() >= count):
        raise ValueError(f"triangles need three indices each, all below {count}")

    twins = _first_twins(positions, normals, uvs, objects)
    first, after = np.full(count, -1, np.int32), np.empty(len(vertices), np.int32)
    most = _list_corners(vertices, twins, first, after, np.zeros(count, np.int32))

    tangents, owners = np.zeros((count, 4), np.float32), np.zeros((count, 2), np.int32)
    # Indexed by corner, and touched only where a vertex is split.
    moves, spares = np.zeros(len(vertices), np.int32), np.empty((len(vertices), 4), np.float32)

    def solve(span: tuple[int, int]) -> int:
        scratch = np.empty((most, 8), np.int32), np.empty((most, 3)), np.zeros(count, np.uint32)
        mesh = positions, normals, uvs, vertices, twins, first, after
        return int(_solve(*span, *mesh, *scratch, tangents, owners, moves, spares))

    split = sum(in_parallel(solve, spans(count, 20_000)))
    _fill_unset(tangents, twins, normals)
    if not split:
        return tangents, vertices.reshape(-1, 3), np.empty(0, np.intp)
    moved = np.flatnonzero(moves)
    leads = moved[moves[moved] == moved + 1]
    renumbered = vertices.copy()
    renumbered[moved] = count + np.searchsorted(leads, moves[moved] - 1)
    copied = vertices[leads].astype(np.intp)
    return np.concatenate([tangents, spares[leads]]), renumbered.reshape(-1, 3), copied


def _first_twins(positions: Floats, normals: Floats, uvs: Floats, objects: Ints | None) -> Ints:
    """For each vertex, the first one that is identical to it."""
    twins = np.empty(len(positions), np.uint32)
    table = np.zeros(4 << len(positions).bit_length() >> 1, np.uint32)
    seed = int.from_bytes(os.urandom(7)) | 1  # So that no file can be made of collisions.
    labels = np.zeros_like(twins) if objects is None else objects.astype(np.uint32)
    words = (array.view(np.uint32) for array in (positions, normals, uvs))
    _find_twins(*words, labels.reshape(len(twins)), seed, table, twins)
    return twins


def _fill_unset(tangents: Floats, twins: Ints, normals: Floats) -> None:
    """Vertices in no sound triangle take their twin's tangent, or any that suits the normal."""
    unset = np.flatnonzero(tangents[:, 3] == 0)
    if len(unset):
        tangents[unset] = tangents[twins[unset]]
        unset = unset[tangents[unset, 3] == 0]
        across = normals[unset]
        axes = np.where(np.abs(across[:, :1]) < 0.9, (1.0, 0.0, 0.0), (0.0, 0.0, -1.0))
        flattened = axes - across * (axes * across).sum(axis=1, keepdims=True)
        tangents[unset, :3], tangents[unset, 3] = normalized(flattened, (1, 0, 0)), 1


@step
def _bits(word: Any) -> Any:
    return 0 if word == 0x80000000 else np.int64(word)  # -0.0 equals 0.0.


@step
def _hash_row(rows: Any, row: Any, value: Any, seed: Any) -> Any:
    for column in range(rows.shape[1]):
        value = (value + _bits(rows[row, column])) * seed
        value ^= value >> 29
    return value


@step
def _same_row(rows: Any, a: Any, b: Any) -> Any:
    column = 0
    while column < rows.shape[1] and _bits(rows[a, column]) == _bits(rows[b, column]):
        column += 1
    return column == rows.shape[1]


@kernel(*[reads(np.uint32, 2)] * 3, reads(np.uint32), INT, *[writes(np.uint32)] * 2)
def _find_twins(
    positions: Any, normals: Any, uvs: Any, labels: Any, seed: int, table: Any, twins: Any
) -> None:
    mask = len(table) - 1
    for v in range(len(twins)):  # Hashed first, so that the lookups' cache misses overlap.
        mixed = _hash_row(normals, v, _hash_row(positions, v, (labels[v] + 1) * seed, seed), seed)
        twins[v] = _hash_row(uvs, v, mixed, seed) & mask
    for v in range(len(twins)):
        slot = np.int64(twins[v])
        while table[slot]:
            w = table[slot] - 1
            here = _same_row(positions, v, w) and labels[v] == labels[w]
            if here and _same_row(normals, v, w) and _same_row(uvs, v, w):
                break
            slot = (slot + 1) & mask
        if not table[slot]:
            table[slot] = v + 1
        twins[v] = table[slot] - 1


@kernel(reads(np.uint32), reads(np.uint32), *[writes(np.int32)] * 3)
def _list_corners(vertices: Any, twins: Any, first: Any, after: Any, counts: Any) -> int:
    """Chain the corners at each vertex. Returns the longest chain's length."""
    most = 0
    for corner in range(len(vertices) - 1, -1, -1):
        v = twins[vertices[corner]]
        after[corner] = first[v]
        first[v] = corner
        counts[v] += 1
        if counts[v] > most:
            most = counts[v]
    return most


@step
def _edge(positions: Any, start: Any, end: Any) -> Any:
    return (
        np.float64(positions[end, 0]) - positions[start, 0],
        np.float64(positions[end, 1]) - positions[start, 1],
        np.float64(positions[end, 2]) - positions[start, 2],
    )


@step
def _dot(a: Any, b: Any) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@step
def _mix(a: Any, x: Any, b: Any, y: Any) -> Any:
    return a[0] * x + b[0] * y, a[1] * x + b[1] * y, a[2] * x + b[2] * y


@step
def _acos(cosine: Any) -> Any:
    """Abramowitz and Stegun 4.4.46: good to 2e-8, at a fraction of the C library's cost."""
    x = abs(cosine) if abs(cosine) < 1 else 1.0
    high = 0.0308918810 + x * (-0.0170881256 + x * (0.0066700901 - x * 0.0012624911))
    low = 1.5707963050 + x * (-0.2145988016 + x * (0.0889789874 - x * 0.0501743046))
    angle = math.sqrt(1 - x) * (low + (x * x) * (x * x) * high)
    return angle if cosine >= 0 else math.pi - angle


@step
def _weigh(positions: Any, normal: Any, uvs: Any, v: Any, ahead: Any, behind: Any, out: Any) -> Any:
    """Put one corner's share of the tangent in `out`, and return its handedness."""
    a, b = _edge(positions, v, ahead), _edge(positions, v, behind)
    a, b = _mix(a, 1.0, normal, -_dot(a, normal)), _mix(b, 1.0, normal, -_dot(b, normal))
    u, w = np.float64(uvs[v, 0]), np.float64(uvs[v, 1])
    a_up, b_up = w - uvs[ahead, 1], w - uvs[behind, 1]
    area = (uvs[ahead, 0] - u) * b_up - (uvs[behind, 0] - u) * a_up
    sign = (area > 0) - (area < 0)
    tangent = _mix(a, b_up, b, -a_up)
    squared, edges = _dot(tangent, tangent), _dot(a, a) * _dot(b, b)
    weight = 0.0
    if squared > 0 and edges > 0:
        weight = sign * _acos(_dot(a, b) / math.sqrt(edges)) / math.sqrt(squared)
    out[0], out[1], out[2] = tangent[0] * weight, tangent[1] * weight, tangent[2] * weight
    return sign if weight != 0 else 0


@step
def _link(ring: Any, size: Any, slots: Any) -> None:
    """Pair corners across shared edges; where more than two meet at one, in their order.

    `slots` starts a chain, through the MEMBER column, of the corners with each vertex behind
    them. It is never cleared: its entries are checked instead.
    """
    for i in range(size - 1, -1, -1):
        j = slots[ring[i, _BEHIND]]
        ring[i, _MEMBER] = j if i < j < size and ring[j, _BEHIND] == ring[i, _BEHIND] else size
        slots[ring[i, _BEHIND]] = i
    for i in range(size):
        j = slots[ring[i, _AHEAD]]
        if j < size and ring[j, _BEHIND] == ring[i, _AHEAD]:
            ring[i, _FOLLOWER], ring[j, _LEADER] = j, i
            slots[ring[i, _AHEAD]] = ring[j, _MEMBER]


@step
def _gather(ring: Any, shares: Any, seed: Any) -> Any:
    """List the group of corner `seed` in the MEMBER column. Returns its size and tangent."""
    size, total = 0, (0.0, 0.0, 0.0)
    for way in range(_FOLLOWER, _LEADER + 1):
        i = seed if way == _FOLLOWER else ring[seed, way]
        while i >= 0 and not ring[i, _GROUPED] and ring[i, _SIGN] != -ring[seed, _SIGN]:
            ring[i, _GROUPED] = 1
            ring[size, _MEMBER] = i
            size += 1
            total = total[0] + shares[i, 0], total[1] + shares[i, 1], total[2] + shares[i, 2]
            i = ring[i, way]
    return size, total


@step
def _store(out: Any, total: Any, sign: Any) -> None:
    scale = 1 / math.sqrt(_dot(total, total))
    out[0], out[1], out[2], out[3] = total[0] * scale, total[1] * scale, total[2] * scale, sign


@kernel(
    INT, INT, *[reads(np.float32, 2)] * 3, *[reads(np.uint32)] * 2, *[reads(np.int32)] * 2,
    writes(np.int32, 2), writes(np.float64, 2), writes(np.uint32),
    writes(np.float32, 2), writes(np.int32, 2), writes(np.int32), writes(np.float32, 2),
)  # fmt: skip
def _solve(
    start: int, stop: int, positions: Any, normals: Any, uvs: Any, vertices: Any, twins: Any,
    first: Any, after: Any, ring: Any, shares: Any, slots: Any,
    tangents: Any, owners: Any, moves: Any, spares: Any,
) -> int:  # fmt: skip
    """Tangents for a range of vertices. Returns how many copies they need.

    A vertex takes its first group's tangent. For a later group, the tangent goes to `spares` at
    a leading corner, and `moves` of each corner is that leader plus one. `owners` holds the group
    that last came to each vertex, and its move.
    """
    copies = 0
    for v in range(start, stop):
        normal = np.float64(normals[v, 0]), np.float64(normals[v, 1]), np.float64(normals[v, 2])
        size, corner = 0, first[v]
        while corner >= 0:
            place = corner % 3
            ahead = twins[vertices[corner + (-2 if place == 2 else 1)]]
            behind = twins[vertices[corner + (2 if place == 0 else -1)]]
            if ahead != v and behind != v and ahead != behind:
                row = ring[size]
                row[_CORNER], row[_AHEAD], row[_BEHIND] = corner, ahead, behind
                row[_FOLLOWER], row[_LEADER], row[_GROUPED] = -1, -1, 0
                row[_SIGN] = _weigh(positions, normal, uvs, v, ahead, behind, shares[size])
                size += 1
            corner = after[corner]
        _link(ring, size, slots)
        for seed in range(size):
            if ring[seed, _GROUPED] or not ring[seed, _SIGN]:
                continue
            members, total = _gather(ring, shares, seed)
            for member in range(members if _dot(total, total) > 1e-24 else 0):
                corner = ring[ring[member, _MEMBER], _CORNER]
                owner = owners[vertices[corner]]
                if owner[0] != seed + 1:
                    out = tangents[vertices[corner]]
                    if owner[0]:
                        out, owner[1] = spares[corner], corner + 1
                        copies += 1
                    _store(out, total, ring[seed, _SIGN])
                    owner[0] = seed + 1
                if owner[1]:
                    moves[corner] = owner[1]
    return copies
