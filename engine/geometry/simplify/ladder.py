"""Simplifying a surface further and further, keeping a level each time that it shrinks enough."""

import math
from collections.abc import Callable

import numpy as np

from engine.geometry.arrays import Bools, Floats, Ints, normalized
from engine.geometry.distinct import distinct_rows
from engine.geometry.simplify import collapse
from engine.geometry.simplify.collapse import NONE, PLACE, State
from engine.geometry.simplify.layers import covered_points
from engine.geometry.simplify.surface import MOST_LEVELS, Simplified, Surface

_SHRINKING = 0.8  # A level has at most this share of the triangles of the one before.
_STRIDE = math.sqrt(2)  # From one limit on the error to the next.
_MANY = 10_000  # Triangles, above which longer strides and fewer sweeps save most of the time.
# The difference in a UV, and in a channel of colour, that looks wholly wrong.
_WRONG_UV, _WRONG_COLOR = 1 / 8, 1 / 3
_SEAM_PRICE = 16  # Of moving a border that another mesh may continue, which would open a crack.
_THINNEST = 0.4  # The share of its area that a mesh may lose as thin parts, however far off.
_OUTLINE = 8  # An outline's length, in roots of the surface's area.


def simplify(surface: Surface, wanted: Callable[[], bool] = lambda: True) -> list[Simplified]:
    """Levels with ever fewer triangles and larger errors. The same surface gives the same ones.

    Raises `InterruptedError` once `wanted`, which is asked now and then, says no.
    """
    used = surface.positions[np.unique(surface.triangles)].astype(np.float64)
    size = float(np.ptp(used, axis=0).max()) if len(used) else 0.0
    if not size:
        return []
    middle = (used.min(axis=0) + used.max(axis=0)) / 2
    with np.errstate(over="ignore"):  # Only an unused vertex can be that far.
        state = _start(
            surface._replace(
                positions=((surface.positions - middle) / size).astype(np.float32),
                motion=surface.motion / size,
                neighbours=((surface.neighbours - middle) / size).astype(np.float32),
            )
        )
    levels: list[Simplified] = []
    count = last = len(state.charts)
    area = float(state.marks[:count, collapse.AREA].sum(dtype=np.float64))
    limit = math.sqrt(area / max(count, 1)) / 32
    while count and 0 < limit < 0.5 and len(levels) < MOST_LEVELS:
        removed, hurried = count, count > _MANY
        while removed > count // (12 if hurried else 64):
            if not wanted():
                raise InterruptedError
            removed = collapse.sweep(state, limit)
        count = int(np.count_nonzero(state.charts != NONE))
        if state.totals[1] > _THINNEST * area:
            break
        if 0 < count <= _SHRINKING * last:
            # Leaves may each be too small to miss, yet all together be the tree.
            error = max(state.totals[0], state.totals[1] / (_OUTLINE * math.sqrt(area)))
            levels.append(_snapshot(state, float(error) * size))
            last = count
        limit *= 2 if hurried else _STRIDE
    return levels


def _start(surface: Surface) -> State:
    """The kernel's arrays for a surface that fits in a cube of side 1."""
    places = _twins(surface.positions, surface.motion)
    sources = [_twins(places, surface.shading), _twins(places, surface.uvs, surface.colors)]
    corners = np.hstack([places, *sources])[surface.triangles]
    corners = corners[(corners[:, :, PLACE] != corners[:, (1, 2, 0), PLACE]).all(axis=1)]
    flat = not surface.shading.shape[1]
    parts = [
        surface.positions,
        np.zeros_like(surface.positions) if flat else surface.shading[:, :3],
        surface.uvs / _WRONG_UV,
        surface.colors / _WRONG_COLOR,
        surface.motion,
    ]
    table, ends = np.hstack(parts, dtype=np.float32), np.cumsum([p.shape[1] for p in parts])[2:]
    triangles = surface.triangles[
        (places[surface.triangles, 0] != places[surface.triangles[:, (1, 2, 0)], 0]).all(axis=1)
    ]
    facts, marks, homes = _samples(table, int(ends[0]), triangles, surface.neighbours)
    gauges = np.zeros((len(table), 3), np.float32)
    gauges[:, 2] = np.where(_continued(surface), _SEAM_PRICE, 1)
    points = corners.size // 3 + 2 * collapse.LARGEST_FAN

    def unlinked(*shape: int) -> Ints:
        return np.full(shape, NONE, np.int32)

    state = State(
        table, ends.astype(np.int32), facts, marks, corners.reshape(-1, 3),
        charts=unlinked(len(triangles)),
        first_corner=unlinked(len(table)),
        next_corner=unlinked(triangles.size),
        first_sample=unlinked(len(triangles)),
        next_sample=unlinked(len(facts) + points),
        subjects=unlinked(points),
        homes=np.concatenate([homes, unlinked(points)], dtype=np.int32),
        gauges=gauges,
        stamps=unlinked(len(table)),
        patch=unlinked(collapse.PATCH, 10),
        shapes=np.zeros((4, collapse.PATCH, 4), np.float32),
        fan=unlinked(collapse.LARGEST_FAN, 4),
        fan_areas=np.zeros(collapse.LARGEST_FAN, np.float32),
        counts=np.array([len(facts), 0, flat], np.int32),
        totals=np.zeros(2),
    )  # fmt: skip
    collapse.link(state, len(table))
    return state


def _twins(*tables: Floats | Ints) -> Ints:
    """(n, 1): for each vertex, the first that equals it in all these tables."""
    first, place = distinct_rows(t if t.dtype == np.int32 else t.astype(np.float32) for t in tables)
    return first[place].astype(np.int32)[:, None]


def _samples(
    table: Floats, uvs_end: int, triangles: Ints, neighbours: Floats
) -> tuple[Floats, Floats, Ints]:
    """`State.facts` and `State.marks`, and the triangle that each sample is on."""
    rows = table[triangles]
    edges = rows[:, :, :uvs_end] - rows[:, (1, 2, 0), :uvs_end]
    normals = np.cross(edges[:, 0, :3], edges[:, 1, :3])
    marks = np.zeros((len(rows), 6), np.float32)
    marks[:, :3] = normalized(normals, (0, 0, 0))
    marks[:, collapse.AREA] = np.linalg.norm(normals, axis=1) / 2
    squares = np.einsum("ijk,ijk->ik", edges, edges)
    lengths = squares[:, :3].sum(axis=1).clip(1e-30)
    marks[:, collapse.DENSITY] = np.sqrt(squares[:, 6:].sum(axis=1)) / np.sqrt(lengths)
    if not len(rows):
        return table[:0], marks, triangles[:, 0]
    covered = covered_points(rows[:, :, :3], neighbours)
    layered = marks[covered.triangles]
    layered[:, collapse.AREA], layered[:, collapse.GAP] = covered.areas, covered.gaps
    on_layers = np.einsum("ij,ijk->ik", covered.weights, rows[covered.triangles])
    return (
        np.concatenate([rows.mean(axis=1), on_layers], dtype=np.float32),
        np.concatenate([marks, layered]),
        np.append(np.arange(len(rows)), covered.triangles),
    )


def _continued(surface: Surface) -> Bools:
    """Which vertices another mesh has too, or may have: tiles meet at the sides of their boxes."""
    used = surface.positions[np.unique(surface.triangles)]
    to_sides = np.minimum(
        surface.positions - used.min(axis=0), used.max(axis=0) - surface.positions
    )
    on_side = (to_sides[:, np.ptp(used, axis=0) > 1e-4] < 1e-4).any(axis=1)
    theirs = surface.neighbours.reshape(-1, 3)
    shared = _twins(np.concatenate([theirs, surface.positions]).round(5))[len(theirs) :, 0]
    return np.asarray(on_side | (shared < len(theirs)))


def _snapshot(state: State, error: float) -> Simplified:
    corners = state.corners.reshape(-1, 9)[state.charts != NONE].reshape(-1, 3)
    first, places = distinct_rows([corners])
    return Simplified(error, places.reshape(-1, 3), corners[first])
