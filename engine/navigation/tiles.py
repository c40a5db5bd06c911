"""Building one square tile of a navigation mesh, and joining it to the next."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from engine.geometry.arrays import Floats, Ints
from engine.geometry.bvh import morton_order
from engine.model.mesh import Mesh
from engine.navigation.layout import (
    EAST,
    EXIT,
    PORTAL,
    RUN,
    SHIFT,
    SPAN,
    TILE,
    Profile,
    Table,
)
from engine.navigation.polygons import STACKING, find_runs, stack_runs
from engine.navigation.rasterize import CHUNK, add_triangles, measure_chunks, move_spans, widen
from engine.navigation.walkable import find_walkable

if TYPE_CHECKING:  # It needs the solver, whose absence `Physics` reports.
    from engine.physics.solids import Solid

TileKey: TypeAlias = tuple[int, int]  # Its x and z, in tiles.

_WORTH_SORTING = 20_000  # Triangles. In a large mesh, a chunk should be of neighbours.
_SQUEEZE = 0.99  # Of its height: a character fits under a ceiling that is just as high as it is.


@dataclass(eq=False)
class Tile:
    """The polygons of one tile, numbered from 0. A `NavMesh` keeps it until a collider changes."""

    key: TileKey
    runs: Table  # By polygon, and then by z.
    heights: Floats
    polygon_count: int
    portals: Table
    exits: list[Table]  # By side.
    seams: dict[int, Table] = field(default_factory=dict)  # From `join`, by side.
    outline: Floats | None = None  # For the debug view.


def border_of(profile: Profile) -> int:
    """How many cells around a tile bear on it."""
    return profile.margin + 2


def build_tile(key: TileKey, solids: Sequence[Solid], profile: Profile) -> Tile:
    """`solids` are those that reach the tile or its border."""
    border, layers = border_of(profile), 4
    while (columns := _rasterize(key, solids, profile, layers)) is None:
        layers *= 2
    spans, counts = columns
    total = int(counts.max()) * len(counts)
    neighbours, walkable = np.full((total, 4), -1, np.int32), np.zeros(total, np.uint8)
    size = profile.margin, profile.step_height, _SQUEEZE * profile.height
    find_walkable(spans, counts, TILE + 2 * border, *size, neighbours, walkable)

    most = int(np.count_nonzero(walkable)) + 1
    made = [np.empty(2 * most, kind) for kind in (RUN, np.float32, PORTAL, EXIT)]
    run_of = np.empty(total, np.int32)
    lengths = find_runs(spans, counts, neighbours, walkable, border, run_of, *made)
    runs, heights, portals, exits = (a[:n].copy() for a, n in zip(made, lengths, strict=True))
    polygon_count = stack_runs(runs, portals, np.zeros(len(runs), STACKING))

    for table, name in ((portals, "a"), (portals, "b"), (exits, "polygon")):
        table[name] = runs["polygon"][table[name]]
    portals = portals[portals["a"] != portals["b"]]
    x, z = (TILE * index for index in key)
    for name, origin in (("x0", x), ("x1", x), ("z", z)):
        runs[name] += origin
    for name, origin in (("lx", x), ("rx", x), ("lz", z), ("rz", z)):
        portals[name] += origin
    runs = runs.take(runs["polygon"].argsort(kind="stable"))
    return Tile(
        key, runs, heights, polygon_count, portals, [exits[exits["side"] == s] for s in range(4)]
    )


def _rasterize(
    key: TileKey, solids: Sequence[Solid], profile: Profile, layers: int
) -> tuple[Table, Table] | None:
    """The spans and their counts, or None if a column needs more `layers`."""
    border, cell, headroom = border_of(profile), profile.cell, _SQUEEZE * profile.height
    width = TILE + 2 * border
    x, z = (SHIFT + border - TILE * index for index in key)
    to_square = np.array([[1 / cell, 0, 0, x], [0, 1, 0, 0], [0, 0, 1 / cell, z]])
    steepest = cell * math.tan(math.radians(profile.max_slope + 0.1))
    spans, counts = np.empty(layers * width**2, SPAN), np.zeros(width**2, np.int32)
    alone = np.empty(width**2, SPAN), np.zeros(width**2, np.int32)
    scratch = np.empty((width + 6, 2))
    for solid in solids:
        given = *_chunks(solid.mesh), to_square @ solid.matrix, width, steepest
        if solid.convex:  # Merging all of its own spans fills it.
            add_triangles(*given, math.inf, *alone, scratch)
            fitted = move_spans(*alone, headroom, spans, counts)
        else:
            fitted = add_triangles(*given, headroom, spans, counts, scratch)
        if not fitted:
            return None
    return spans, counts


def extent(solids: Sequence[Solid]) -> tuple[float, float, float, float]:
    """The least x and z that they reach, and the most, in metres."""
    box = math.inf, math.inf, -math.inf, -math.inf
    for solid in solids:
        box = widen(_chunks(solid.mesh)[2], solid.matrix, *box)
    return box


def _chunks(mesh: Mesh) -> tuple[Floats, Ints, Floats]:
    """A mesh's positions and triangles, and the middle and half size of each chunk of those."""

    def make() -> tuple[Floats, Ints, Floats]:
        positions, triangles = np.ascontiguousarray(mesh.positions), mesh.triangles
        if len(triangles) > _WORTH_SORTING:
            triangles = triangles[morton_order(positions[triangles[:, 0]])]
        triangles = np.ascontiguousarray(triangles, np.uint32)
        boxes = np.empty((math.ceil(len(triangles) / CHUNK), 6), np.float32)
        measure_chunks(positions, triangles, boxes)
        return positions, triangles, boxes

    return mesh.derived("navigation_chunks", make)


def join(tile: Tile, side: int, beyond: Tile) -> Table:
    """The portals from a tile's polygons to those of the tile on its east or south `side`."""
    out, back = tile.exits[side], beyond.exits[side + 2]
    same = (out["at"][:, None] == back["at"]) & (np.abs(out["beyond"][:, None] - back["y"]) < 0.1)
    ours, theirs = same.nonzero()
    a, b, at = out["polygon"][ours], back["polygon"][theirs], out["at"][ours]
    order = np.lexsort((at, b, a))
    a, b, at = a[order], b[order], at[order]
    starts = np.ones(len(at), bool)
    starts[1:] = (a[1:] != a[:-1]) | (b[1:] != b[:-1]) | (at[1:] != at[:-1] + 1)
    portals = np.empty(np.count_nonzero(starts), PORTAL)
    low, high = at[starts], at[np.roll(starts, -1)] + 1
    x, z = (TILE * index for index in beyond.key)
    ends = (x, z + high, x, z + low) if side == EAST else (x + low, z, x + high, z)
    for name, values in zip(PORTAL.names, (a[starts], b[starts], *ends), strict=True):
        portals[name] = values
    return portals
