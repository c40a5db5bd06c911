"""Dividing a tile's walkable cells into runs along x, and stacking those into convex polygons.

A polygon needs no outline. It is convex to within a cell, and its portals all lie on the sides of
its bounding box, so a search may take any two points of it to be in sight of each other.
"""

import math
from typing import Any

import numpy as np

from engine.geometry.kernels import INT, kernel, reads, step, writes
from engine.navigation.layout import EAST, EXIT, NORTH, PORTAL, RUN, SPAN, TILE, WEST, record

# For each run: the one before it in its polygon, how many portals lead in and out, and how far
# its ends moved from those of the row before.
STACKING = record(i4="before ins outs moved0 moved1")

_LEVEL = 0.02  # Metres by which a run's cells may differ and share one height.
_SHARPEST = 3  # Cells by which a polygon's side may bend inward from one row to the next.


@step
def _height(spans: Any, own: int) -> float:
    """In the middle of the cell."""
    return spans[own].top - spans[own].rise / 2  # type: ignore[no-any-return]


@step
def _add_portal(portals: Any, count: int, before: int, run: int, x: int, z: int) -> int:
    """Open one more cell between two runs."""
    last = portals[max(count - 1, 0)]
    if count and last.a == before and last.b == run and last.rx == x:
        last.rx += 1
        return count
    new = portals[count]
    new.a, new.b, new.lx, new.rx, new.lz, new.rz = before, run, x, x + 1, z, z
    return count + 1


@kernel(
    reads(SPAN), reads(np.int32), reads(np.int32, 2), reads(np.uint8), INT,
    writes(np.int32), writes(RUN), writes(np.float32), writes(PORTAL), writes(EXIT),
)  # fmt: skip
def find_runs(
    spans: Any, counts: Any, neighbours: Any, walkable: Any, border: int,
    run_of: Any, runs: Any, heights: Any, portals: Any, exits: Any,
) -> tuple[int, int, int, int]:  # fmt: skip
    """Fill the last four arrays, and give their lengths. Runs stand where polygons will."""
    width, columns = TILE + 2 * border, len(counts)
    run_count = height_count = portal_count = exit_count = 0
    for z in range(TILE):
        for x0 in range(TILE):
            column = (z + border) * width + x0 + border
            for first in range(column, counts[column] * columns, columns):
                if not walkable[first] or (x0 and walkable[neighbours[first, WEST]]):
                    continue
                own, x, spread = first, x0, 0.0
                while x < TILE and walkable[own]:  # Whatever is walkable has four neighbours.
                    run_of[own], y = run_count, _height(spans, own)
                    heights[height_count + x - x0] = y
                    spread = max(spread, abs(y - heights[height_count]))
                    if z and walkable[neighbours[own, NORTH]]:
                        before = run_of[neighbours[own, NORTH]]
                        portal_count = _add_portal(portals, portal_count, before, run_count, x, z)
                    for side, leaves in enumerate((x == TILE - 1, z == TILE - 1, x == 0, z == 0)):
                        if leaves and walkable[neighbours[own, side]]:
                            way = exits[exit_count]
                            way.side, way.at, way.polygon = side, x if side % 2 else z, run_count
                            way.y, way.beyond = y, _height(spans, neighbours[own, side])
                            exit_count += 1
                    own, x = neighbours[own, EAST], x + 1
                run = runs[run_count]
                run.z, run.x0, run.x1, run.start = z, x0, x, height_count
                run.stride = spread > _LEVEL
                height_count += x - x0 if run.stride else 1
                run_count += 1
    return run_count, height_count, portal_count, exit_count


@step
def _stays_convex(runs: Any, stacking: Any, before: int, run: Any) -> bool:
    """Whether no earlier row would end a whole cell inside a line from `run` to another row."""
    dent0 = dent1 = -math.inf
    while before >= 0:
        row = runs[before]
        rows, in0, in1 = run.z - row.z, row.x0 - run.x0, run.x1 - row.x1
        if in0 / rows <= dent0 or in1 / rows <= dent1:
            return False
        dent0, dent1 = max(dent0, (in0 - 1) / rows), max(dent1, (in1 - 1) / rows)
        before = stacking[before].before
    return True


@kernel(writes(RUN), reads(PORTAL), writes(STACKING))
def stack_runs(runs: Any, portals: Any, stacking: Any) -> int:
    """Give each run its polygon, and say how many there are. `stacking` starts as zeros."""
    for portal in portals:
        stacking[portal.a].outs += 1
        stacking[portal.b].ins += 1
    for index in range(len(runs)):
        stacking[index].before = -1
    for portal in portals:
        old, new, last, this = (
            runs[portal.a],
            runs[portal.b],
            stacking[portal.a],
            stacking[portal.b],
        )
        overlap = min(old.x1, new.x1) - max(old.x0, new.x0)
        if last.outs == 1 and this.ins == 1 and portal.rx - portal.lx == overlap:
            this.moved0, this.moved1 = old.x0 - new.x0, new.x1 - old.x1
            bend = max(abs(this.moved0 - last.moved0), abs(this.moved1 - last.moved1))
            if bend <= _SHARPEST and _stays_convex(runs, stacking, portal.a, new):
                this.before = portal.a
    count = 0
    for index in range(len(runs)):
        before = stacking[index].before
        runs[index].polygon = count if before < 0 else runs[before].polygon
        count += before < 0
    return count
