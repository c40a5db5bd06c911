"""Finding surfaces that lie just over one another, as a window on a wall or a helmet on a head.

Moving either by far less than a pixel can swap them, which shows over their whole area.
"""

from typing import NamedTuple

import numpy as np

from engine.geometry.arrays import Floats, Ints, normalized, ranges

_LINES = 128  # Cast along each axis, across the mesh's longest side.
_MOST_TESTS = 300_000  # Of a line against a triangle, for one axis.
_PER_TRIANGLE = 6
_TOUCHING, _APART = 1e-5, 0.125  # Gaps that do not count, in the mesh's longest side.


class Covered(NamedTuple):
    """Points of a mesh that have another surface, facing the same way, in front or behind."""

    triangles: Ints  # (n,)
    weights: Floats  # (n, 3): of the triangle's corners.
    gaps: Floats  # (n,): along the normal; negative if the other surface is behind.
    areas: Floats  # (n,): that each point stands for.


def covered_points(corners: Floats, neighbours: Floats) -> Covered:
    """Of (n, 3, 3) triangles, among themselves and (m, 3, 3) others that are drawn with them."""
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    size, both = float((high - low).max()), np.concatenate([corners, neighbours]) - low
    normals = normalized(np.cross(both[:, 1] - both[:, 0], both[:, 2] - both[:, 0]), (0, 0, 0))
    found = []
    for axis in range(3):
        facing = np.flatnonzero(abs(normals[:, axis]) > 0.5)
        lines, hit, weights, spacing = _cast(np.delete(both[facing], axis, axis=2), size)
        hit = facing[hit]
        slopes = normals[hit, axis]
        heights = np.einsum("ij,ij->i", weights, both[hit, :, axis]) * np.sign(slopes)
        lines = 2 * lines + (slopes > 0)
        order = np.lexsort((heights, lines))
        under, over = order[:-1], order[1:]
        gaps = (heights[over] - heights[under]) * abs(slopes[under])
        near = (lines[under] == lines[over]) & (gaps > _TOUCHING * size) & (gaps < _APART * size)
        points, gaps = np.append(under[near], over[near]), np.append(gaps[near], -gaps[near])
        found.append((hit[points], weights[points], gaps, np.full(len(gaps), spacing**2)))
    covered = Covered(*map(np.concatenate, zip(*found, strict=True)))
    return _thinned(covered, len(corners))


def _cast(flat: Floats, size: float) -> tuple[Ints, Ints, Floats, float]:
    """A grid of lines through (n, 3, 2) triangles: each hit's line, triangle and corner weights.

    Also returns the lines' spacing, which widens if there are very many long triangles.
    """
    count = 2 * _LINES
    while count := count // 2:
        cells = flat * (count / size) - (0.4913, 0.5077)  # Off the edges of a regular grid.
        first = np.ceil(cells.min(axis=1)).clip(0, count).astype(np.intp)
        spans = np.ceil(cells.max(axis=1)).clip(0, count).astype(np.intp) - first
        tests = spans[:, 0] * spans[:, 1]
        if tests.sum() <= _MOST_TESTS or count == 1:
            break
    tested = np.repeat(np.arange(len(flat)), tests)
    lines = first[tested] + np.stack(np.divmod(ranges(0 * tests, tests), spans[tested, 1]), axis=1)
    x, y = (cells[tested] - lines[:, None]).transpose(2, 0, 1)
    weights = x[:, (1, 2, 0)] * y[:, (2, 0, 1)] - y[:, (1, 2, 0)] * x[:, (2, 0, 1)]
    with np.errstate(divide="ignore", invalid="ignore"):
        weights /= weights.sum(axis=1, keepdims=True)
    hit = ((weights >= 0) & (weights <= 1)).all(axis=1)
    return lines[hit] @ (count, 1), tested[hit], weights[hit], size / count


def _thinned(covered: Covered, own: int) -> Covered:
    """A few points on each of the first `own` triangles, which stand for all that it had."""
    mine = np.random.default_rng(0).permutation(np.flatnonzero(covered.triangles < own))
    mine = mine[covered.triangles[mine].argsort(kind="stable")]
    counts = np.unique(covered.triangles[mine], return_counts=True)[1]
    kept = np.minimum(counts, _PER_TRIANGLE)
    chosen = mine[ranges(np.cumsum(counts) - counts, kept)]
    triangles, weights, gaps, areas = (column[chosen] for column in covered)
    return Covered(triangles, weights, gaps, areas * np.repeat(counts / kept, kept))
