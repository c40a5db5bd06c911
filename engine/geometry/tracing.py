"""Millions of rays against instances of meshes, in numba: a tree of boxes over trees of boxes."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numba
import numpy as np

from engine.geometry.arrays import Floats, Ints
from engine.geometry.kernels import INT, kernel, reads, step, writes

MISSED = -1
_BINS, _LEAF, _DEEPEST = 8, 4, 48
_F, _I = np.float32, np.int32

Vector = tuple[Any, Any, Any]


class BoxTree(NamedTuple):
    """A binary tree. A node's second child follows its first."""

    boxes: Floats  # (nodes, 6): low, then high.
    links: Ints  # (nodes, 2): the first child and 0, or a leaf's first place in `order` and count.
    order: Ints


def box_tree(low: Floats, high: Floats, leaf: int = _LEAF) -> BoxTree:
    """Over one or more (n, 3) boxes, split by the surface area heuristic."""
    items, order = np.hstack([low, high], dtype=_F), np.arange(len(low), dtype=_I)
    boxes, links = np.empty((2 * len(low), 6), _F), np.empty((2 * len(low), 2), _I)
    depths, bins = np.zeros(len(links), _I), np.empty((2 * _BINS + 1, 7), _F)
    count = _build(items, leaf, order, boxes, links, depths, bins)
    return BoxTree(boxes[:count].copy(), links[:count].copy(), order)


class Instances(NamedTuple):
    """Placed meshes, for `cast`. All trees are in `boxes` and `links`, the instances' first."""

    boxes: Floats
    links: Ints
    corners: Floats  # (triangles, 9): a corner and two edges, in the order of the trees' leaves.
    sources: Ints  # (triangles,): each one's index in its mesh.
    inverses: Floats  # (instances, 3, 4): from the world to the mesh.
    places: Ints  # (instances, 3): its tree's root, its first triangle, and its name.
    solidity: Floats  # (instances,): the share of rays that it stops.


def place_meshes(
    meshes: Sequence[tuple[BoxTree, Floats]],
    which: Ints,
    matrices: Floats,
    names: Ints,
    solidity: Floats,
) -> Instances:
    """One or more instances of `meshes`: trees with their (n, 3, 3) triangles."""
    local = np.array([tree.boxes[0] for tree, _ in meshes])[which].reshape(-1, 2, 3)
    middles = np.einsum("nij,nj->ni", matrices[:, :3, :3], local.mean(axis=1)) + matrices[:, :3, 3]
    halves = np.einsum("nij,nj->ni", abs(matrices[:, :3, :3]), np.ptp(local, axis=1) / 2) * 1.0001
    top = box_tree(middles - halves, middles + halves, leaf=1)
    trees = [top, *(tree for tree, _ in meshes)]
    roots = np.cumsum([len(tree.boxes) for tree in trees])[which]
    firsts = np.cumsum([0, *(len(corners) for _, corners in meshes)])[which]
    corners = np.concatenate([corners[tree.order] for tree, corners in meshes], dtype=_F)
    corners[:, 1:] -= corners[:, :1]
    return Instances(
        np.concatenate([tree.boxes for tree in trees]),
        np.concatenate([tree.links for tree in trees]),
        corners.reshape(-1, 9),
        np.concatenate([tree.order for tree in trees[1:]]),
        np.linalg.inv(matrices[top.order].astype(float))[:, :3].astype(_F),
        np.stack([roots, firsts, names], axis=1, dtype=_I)[top.order],
        solidity[top.order].astype(_F),
    )


class Hits(NamedTuple):
    """What (origins, rays) met. A ray's `distances` entry is its limit before it is cast."""

    distances: Floats
    names: Ints  # Of the instances, or MISSED.
    triangles: Ints
    normals: Any  # (origins, rays, 4) int8: of the front, in the world, 127 long.

    @staticmethod
    def empty(origins: int, rays: int) -> "Hits":
        shape = origins, rays
        return Hits(
            np.full(shape, np.inf, _F), np.full(shape, MISSED, _I), np.zeros(shape, _I),
            np.zeros((*shape, 4), np.int8),
        )  # fmt: skip


def cast(
    instances: Instances,
    origins: Floats,
    directions: Floats,
    sets: Ints,
    wanted: Any,
    hits: Hits,
    ignored: int = MISSED,
) -> None:
    """From each origin along its set of (sets, rays, 3) unit `directions`, where `wanted` is true.

    The instance named `ignored` stops nothing. Threads may share all but `hits`.
    """
    stack = np.empty((2, _DEEPEST + 2), _I)
    _cast(instances, origins, directions, sets, wanted, ignored, *hits, stack)


@step
def _reset(boxes: Any, row: int) -> None:
    for axis in range(3):
        boxes[row, axis], boxes[row, 3 + axis] = np.inf, -np.inf


@step
def _include(boxes: Any, row: int, others: Any, other: int) -> None:
    for axis in range(3):
        boxes[row, axis] = min(boxes[row, axis], others[other, axis])
        boxes[row, 3 + axis] = max(boxes[row, 3 + axis], others[other, 3 + axis])


@step
def _area(boxes: Any, row: int) -> Any:
    x, y, z = (
        boxes[row, 3] - boxes[row, 0],
        boxes[row, 4] - boxes[row, 1],
        boxes[row, 5] - boxes[row, 2],
    )
    return x * y + y * z + z * x


@step
def _bin(items: Any, item: int, boxes: Any, node: int, axis: int) -> int:
    middle = (items[item, axis] + items[item, 3 + axis]) / 2
    share = (middle - boxes[node, axis]) / (boxes[node, 3 + axis] - boxes[node, axis])
    return min(int(share * _BINS), _BINS - 1) if 0 < share <= 1 else 0


@step
def _best_split(items: Any, members: Any, boxes: Any, node: int, bins: Any) -> tuple[int, int]:
    """An axis and the first bin of the far side; bin 0 if all would be on one side."""
    best, found, near = np.inf, (0, 0), 2 * _BINS
    for axis in range(3):
        for row in range(2 * _BINS + 1):  # The bins, each with those after it, and those before.
            _reset(bins, row)
            bins[row, 6] = 0
        for item in members:
            row = _bin(items, item, boxes, node, axis)
            _include(bins, row, items, item)
            bins[row, 6] += 1
        for row in range(_BINS - 1, 0, -1):
            for other in (row, min(_BINS + row + 1, near)):
                _include(bins, _BINS + row, bins, other)
                bins[_BINS + row, 6] += bins[other, 6]
        for row in range(1, _BINS):
            _include(bins, near, bins, row - 1)
            bins[near, 6] += bins[row - 1, 6]
            cost = bins[near, 6] * _area(bins, near) + bins[_BINS + row, 6] * _area(
                bins, _BINS + row
            )
            if bins[near, 6] > 0 and bins[_BINS + row, 6] > 0 and cost < best:
                best, found = cost, (axis, row)
    return found


@kernel(reads(_F, 2), INT, writes(_I), writes(_F, 2), writes(_I, 2), writes(_I), writes(_F, 2))
def _build(
    items: Any, leaf: int, order: Any, boxes: Any, links: Any, depths: Any, bins: Any
) -> int:
    """Returns the number of nodes. Until its turn comes, each is a leaf."""
    links[0, 0], links[0, 1], node, count = 0, len(items), 0, 1
    while node < count:
        first, size = np.int64(links[node, 0]), np.int64(links[node, 1])
        _reset(boxes, node)
        for place in range(first, first + size):
            _include(boxes, node, items, order[place])
        if size > leaf and depths[node] < _DEEPEST:
            axis, border = _best_split(items, order[first : first + size], boxes, node, bins)
            middle = first if border else first + size // 2
            for place in range(first, first + size * (border > 0)):
                if _bin(items, order[place], boxes, node, axis) < border:
                    order[place], order[middle] = order[middle], order[place]
                    middle += 1
            links[count, 0], links[count, 1] = first, middle - first
            links[count + 1, 0], links[count + 1, 1] = middle, first + size - middle
            depths[count] = depths[count + 1] = depths[node] + 1
            links[node, 0], links[node, 1], count = count, 0, count + 2
        node += 1
    return count


@step
def _dot(a: Vector, b: Vector) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@step
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@step
def _three(table: Any, row: Any, column: int) -> Vector:
    return table[row, column], table[row, column + 1], table[row, column + 2]


@step
def _reciprocal(v: Vector) -> Vector:
    one, tiny = _F(1), _F(1e-20)
    return one / (v[0] + tiny), one / (v[1] + tiny), one / (v[2] + tiny)


@step
def _entry(boxes: Any, node: Any, origin: Vector, inverse: Vector, limit: Any) -> Any:
    """How far along a ray it enters a box; infinite if it does not within the limit."""
    enter, leave = _F(0), limit
    for axis in range(3):
        a = (boxes[node, axis] - origin[axis]) * inverse[axis]
        b = (boxes[node, 3 + axis] - origin[axis]) * inverse[axis]
        enter, leave = max(enter, min(a, b)), min(leave, max(a, b))
    return enter if enter <= leave * _F(1.00001) else _F(np.inf)


@step
def _next_leaf(
    s: Instances, root: Any, stack: Any, depth: int, origin: Vector, inverse: Vector, limit: Any
) -> tuple[int, int, int]:
    """Walk on, nearer children first. Returns a leaf's first and count, or 0, and the new depth."""
    while depth > 0:
        depth -= 1
        node = np.uint32(stack[depth])
        while s.links[node, 1] == 0:
            child = np.uint32(root + s.links[node, 0])
            a = _entry(s.boxes, child, origin, inverse, limit)
            b = _entry(s.boxes, np.uint32(child + 1), origin, inverse, limit)
            if min(a, b) == np.inf:
                break
            stack[depth], node = child + (a <= b), np.uint32(child + (a > b))
            depth += max(a, b) < np.inf
        if s.links[node, 1]:
            return s.links[node, 0], s.links[node, 1], depth
    return 0, 0, 0


@step
def _meets(corners: Any, triangle: Any, origin: Vector, direction: Vector) -> Any:
    """How far along the ray; infinite if it misses (Moeller and Trumbore 1997)."""
    a, first, second = (
        _three(corners, triangle, 0),
        _three(corners, triangle, 3),
        _three(corners, triangle, 6),
    )
    away, sweep = (origin[0] - a[0], origin[1] - a[1], origin[2] - a[2]), _cross(direction, second)
    scale, turn = _F(1) / _dot(first, sweep), _cross(away, first)
    u, v, distance = (
        _dot(away, sweep) * scale,
        _dot(direction, turn) * scale,
        _dot(second, turn) * scale,
    )
    inside = (u >= _F(-1e-5)) & (v >= _F(-1e-5)) & (u + v <= _F(1.00001)) & (distance > 0)
    return distance if inside else _F(np.inf)


@step
def _into(matrix: Any, v: Vector, w: Any) -> Vector:
    x, y, z = _three(matrix, 0, 0), _three(matrix, 1, 0), _three(matrix, 2, 0)
    return (
        _dot(x, v) + w * matrix[0, 3],
        _dot(y, v) + w * matrix[1, 3],
        _dot(z, v) + w * matrix[2, 3],
    )


@step
def _nearest(
    s: Instances, start: Vector, along: Vector, limit: Any, luck: float, ignored: int, stack: Any
) -> tuple[Any, int, int]:
    """The distance, instance and triangle of a ray's first hit; MISSED if there is none."""
    found, outer, inverse = (MISSED, MISSED), 1, _reciprocal(along)
    stack[0, 0] = 0
    while True:
        first, count, outer = _next_leaf(s, np.int32(0), stack[0], outer, start, inverse, limit)
        if not count:
            return limit, found[0], found[1]
        for instance in range(first, first + count):
            root, offset, name = _three(s.places, instance, 0)
            if name == ignored or (luck + 0.618034 * name) % 1 > s.solidity[instance]:
                continue
            origin = _into(s.inverses[instance], start, _F(1))
            direction = _into(s.inverses[instance], along, _F(0))
            stack[1, 0], inner, own_inverse = root, 1, _reciprocal(direction)
            while inner:
                low, size, inner = _next_leaf(s, root, stack[1], inner, origin, own_inverse, limit)
                for triangle in range(offset + low, offset + low + size):
                    distance = _meets(s.corners, np.uint32(triangle), origin, direction)
                    if distance < limit:
                        limit, found = distance, (instance, triangle)


_PARTS = (_F, 2), (_I, 2), (_F, 2), (_I, 1), (_F, 3), (_I, 2), (_F, 1)
_INSTANCES = numba.types.NamedTuple([writes(*part) for part in _PARTS], Instances)


@kernel(
    _INSTANCES, reads(_F, 2), reads(_F, 3), reads(_I), reads(np.bool_, 2), INT,
    writes(_F, 2), writes(_I, 2), writes(_I, 2), writes(np.int8, 3), writes(_I, 2),
)  # fmt: skip
def _cast(
    s: Instances, origins: Any, directions: Any, sets: Any, wanted: Any, ignored: int,
    distances: Any, names: Any, triangles: Any, normals: Any, stack: Any,
) -> None:  # fmt: skip
    for index in range(len(origins)):
        start = _three(origins, index, 0)
        for ray in range(wanted.shape[1]):
            if not wanted[index, ray]:
                continue
            along = _three(directions[sets[index]], ray, 0)
            luck = 0.754878 * ray + 97.13 * start[0] + 71.71 * start[1] + 57.37 * start[2]
            distance, instance, triangle = _nearest(
                s, start, along, distances[index, ray], luck, ignored, stack
            )
            distances[index, ray], names[index, ray] = distance, MISSED
            if instance != MISSED:
                names[index, ray], triangles[index, ray] = (
                    s.places[instance, 2],
                    s.sources[triangle],
                )
                own, m = (
                    _cross(_three(s.corners, triangle, 3), _three(s.corners, triangle, 6)),
                    s.inverses[instance],
                )
                x = np.float64(own[0]) * m[0, 0] + own[1] * m[1, 0] + own[2] * m[2, 0]
                y = np.float64(own[0]) * m[0, 1] + own[1] * m[1, 1] + own[2] * m[2, 1]
                z = np.float64(own[0]) * m[0, 2] + own[1] * m[1, 2] + own[2] * m[2, 2]
                scale = 127.4 / math.sqrt(max(x * x + y * y + z * z, 1e-300))
                normals[index, ray, 0], normals[index, ray, 1] = x * scale, y * scale
                normals[index, ray, 2] = z * scale
