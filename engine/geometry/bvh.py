"""Rays against triangles, through a tree of boxes that is wide enough to walk in numpy."""

from functools import cached_property

import numpy as np

from engine.geometry.arrays import Floats, Ints

WIDTH = 16

_STEPS = np.arange(1024, dtype=np.uint32)
_SPREAD = sum(((_STEPS >> bit) & 1) << (3 * bit) for bit in range(10))  # Bit i moves to 3i.


def morton_order(points: Floats) -> Ints:
    """An order for (n, 3) points in which neighbours in the list are neighbours in space."""
    lanes = np.ascontiguousarray(points.T)
    # The bulk of the points sets the grid, so that a few far ones cannot coarsen it.
    sample = np.sort(lanes[:, :: len(points) // 2048 + 1])
    low, high = sample[:, (outliers := sample.shape[1] // 500)], sample[:, -1 - outliers]
    scale = 1023 / max(float((high - low).max()), 1e-30)
    keys = np.arange(len(points), dtype=np.uint64)
    for axis, lane in enumerate(lanes):
        cells = np.clip((lane - low[axis]) * scale, 0, 1023).astype(np.intp)
        keys |= np.take(_SPREAD, cells).astype(np.uint64) << np.uint64(32 + axis)
    keys.sort()
    return (keys & np.uint64(0xFFFFFFFF)).astype(np.intp)


class Bvh:
    """Box i of one level holds boxes `WIDTH * i` onward of the next; the last holds triangles."""

    def __init__(self, positions: Floats, triangles: Ints) -> None:
        a, b, c = (positions.take(corner, axis=0) for corner in triangles.T)
        low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        self._order = morton_order(low + high)
        margin = 1e-6 * float(np.abs(positions).max())  # Rounding must not let a ray slip past.
        low, high = low.take(self._order, axis=0) - margin, high.take(self._order, axis=0) + margin
        self._levels: list[Floats] = []  # Each (groups, 2, 3, WIDTH), top first.
        while not self._levels or len(low) > 1:
            boxes = np.full((len(low) + -len(low) % WIDTH, 2, 3), np.nan, np.float32)
            boxes[: len(low), 0], boxes[: len(low), 1] = low, high
            groups = boxes.reshape(-1, WIDTH, 2, 3)
            low, high = groups[:, 0, 0].copy(), groups[:, 0, 1].copy()
            for member in range(1, WIDTH):
                np.fmin(low, groups[:, member, 0], out=low)
                np.fmax(high, groups[:, member, 1], out=high)
            self._levels.insert(0, np.ascontiguousarray(groups.transpose(0, 2, 3, 1)))

    @cached_property
    def flat(self) -> tuple[Floats, Ints, Ints]:
        """For a kernel: all levels' groups, where each level starts, and the last's triangles."""
        starts = np.cumsum([0, *map(len, self._levels[:-1])], dtype=np.int64)
        return np.concatenate(self._levels), starts, self._order.astype(np.int64)

    def candidates(self, origin: Floats, direction: Floats, limit: float) -> Ints:
        """The triangles whose boxes a ray meets within `limit` lengths of `direction`."""
        inverse = (1 / np.where(np.abs(direction) < 1e-30, 1e-30, direction))[:, None]
        nodes = np.zeros(1, np.intp)
        for level in self._levels:
            times = (level[nodes] - origin[:, None]) * inverse
            enter = np.minimum(times[:, 0], times[:, 1]).max(axis=1)
            leave = np.maximum(times[:, 0], times[:, 1]).min(axis=1)
            group, member = (np.maximum(enter, 0) <= np.minimum(leave, limit)).nonzero()
            nodes = nodes[group] * WIDTH + member
        return self._order[nodes]


def first_hit(corners: Floats, origin: Floats, direction: Floats) -> tuple[float, Floats] | None:
    """How far along a ray it first meets (n, 3, 3) triangles, from either side, and the normal.

    Moeller and Trumbore, "Fast, Minimum Storage Ray/Triangle Intersection", 1997.
    """
    if not len(corners):
        return None
    a, b, c = corners.astype(np.float64).transpose(1, 2, 0)
    first, second, away = b - a, c - a, origin[:, None] - a
    normals, sweep = _cross(first, second), _cross(away, direction[:, None])
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        scale = -1 / (direction @ normals)
        u, v = (second * sweep).sum(axis=0) * scale, -(first * sweep).sum(axis=0) * scale
        times = (away * normals).sum(axis=0) * scale
        times[~((u >= -1e-9) & (v >= -1e-9) & (u + v <= 1 + 1e-9) & (times >= 0))] = np.inf
    nearest = int(times.argmin())
    return None if times[nearest] == np.inf else (float(times[nearest]), normals[:, nearest])


def _cross(a: Floats, b: Floats) -> Floats:
    """Of (3, n) vectors; several times quicker than numpy's on a few."""
    return np.array([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)])
