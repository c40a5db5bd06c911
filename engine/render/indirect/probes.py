"""Tracing a grid's probes: where each sits, what its rays meet, and which walls are around it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from engine.geometry.arrays import Bools, Floats, Ints
from engine.geometry.tracing import MISSED, Hits, Instances, cast
from engine.render.indirect import kernels
from engine.render.indirect.grids import Grid

RAYS = 128
Spread: TypeAlias = Callable[
    [Callable[[slice], object], int], None
]  # Calls it on parts of a range.

_MOST_BOXES = 8  # Past so many changes, it is quicker to trace everything.
_BURIED = 0.2  # The share of its rays that meet back faces, if a probe is inside something.
_ESCAPE, _CLEARANCE = 0.85, 0.06  # In cells: the farthest way out, and how far past it to go.


def _direction_sets() -> Floats:
    """(64, RAYS, 3): spirals over the sphere. Neighbouring probes' fill each other's gaps."""
    number = np.arange(64)[:, None]
    turned = sum((number >> bit & 1) / 2 ** (bit + 1) for bit in range(6))
    heights = 1 - 2 * (np.arange(RAYS) + (number * 0.618034 + 0.3) % 1) / RAYS
    angles = 2 * np.pi * (np.arange(RAYS) * 0.618034 + turned + 0.004)
    radii = np.sqrt(1 - heights**2)
    return np.stack(
        [radii * np.cos(angles), heights, radii * np.sin(angles)], axis=2, dtype=np.float32
    )


DIRECTIONS = _direction_sets()


class Probes:
    """One grid's probes as they were traced. A solver keeps them, to redo only what changes."""

    def __init__(self, grid: Grid, old: Probes | None) -> None:
        self.grid, self.nodes, indices = grid, grid.nodes, grid.indices
        self.sets = ((indices & 1) @ (1, 2, 4) + (indices >> 1 & 1) @ (16, 32, 8)).astype(np.int32)
        self.origins, self.hits = self.nodes.copy(), Hits.empty(len(indices), RAYS)
        self.walls = np.zeros((len(indices), 3, 4), np.float32)
        self.usable, self._fresh = np.ones(len(indices), bool), np.ones(len(indices), bool)
        if old and old.grid.cell == grid.cell:
            places = indices - old.grid.start
            shared = ((places >= 0) & (places < old.grid.shape)).all(axis=1)
            twins = np.ravel_multi_index(tuple(places[shared].T), old.grid.shape)
            ours = self.origins, self.walls, self.usable, *self.hits
            for new, kept in zip(
                ours, (old.origins, old.walls, old.usable, *old.hits), strict=True
            ):
                new[shared] = kept[twins]
            self._fresh[shared] = False

    def rays(self, part: slice | Ints) -> tuple[Floats, Floats, Ints, Floats, Ints]:
        """The first arguments of a kernel that looks at these probes' rays."""
        hits = self.hits
        return (
            self.origins[part],
            DIRECTIONS,
            self.sets[part],
            hits.distances[part],
            hits.normals[part],
        )

    def trace(
        self, instances: Instances, two_sided: Bools, changes: Floats, spread: Spread
    ) -> None:
        """Bring them up to date, given (n, 2, 3) boxes around all that has come, gone or moved."""
        reach = 3 * self.grid.cell  # Of a probe's rays that decide its place and walls.
        fresh = self._fresh | (len(changes) > _MOST_BOXES)
        changes = changes[: _MOST_BOXES * (not fresh.all())]
        for low, high in changes:
            fresh |= ((self.nodes > low - reach) & (self.nodes < high + reach)).all(axis=1)

        def work(part: slice) -> None:
            self._recast(instances, part, changes, fresh[part])
            self._place(instances, two_sided, np.arange(len(fresh))[part][fresh[part]])

        if fresh.any() or len(changes):
            spread(work, len(fresh))
        self._fresh = np.zeros_like(fresh)

    def _recast(self, instances: Instances, part: slice, changes: Floats, fresh: Bools) -> None:
        """The rays of probes that stay in place, where they pass through a change."""
        hits, wanted = (
            Hits._make(array[part] for array in self.hits),
            np.zeros((len(fresh), RAYS), bool),
        )
        for box in changes.astype(np.float32):
            enter, leave = np.float32(0), hits.distances
            for axis in range(3):
                pace = _PACES[axis][self.sets[part]]
                a, b = (
                    (end - self.origins[part, axis, None]) * pace
                    for end in box[:, axis] + (-0.01, 0.01)
                )
                enter, leave = (
                    np.maximum(enter, np.minimum(a, b)),
                    np.minimum(leave, np.maximum(a, b)),
                )
            wanted |= enter <= leave
        wanted[fresh] = False
        hits.distances[wanted] = np.inf
        cast(instances, self.origins[part], DIRECTIONS, self.sets[part], wanted, hits)

    def _place(self, instances: Instances, two_sided: Bools, chosen: Ints) -> None:
        """Trace from their nodes, move out those that are inside something, and fit their walls."""
        cell, moving = self.grid.cell, chosen
        self.origins[chosen] = self.nodes[chosen]
        for attempt in range(3):
            hits, sets = Hits.empty(len(moving), RAYS), self.sets[moving]
            cast(
                instances,
                self.origins[moving],
                DIRECTIONS,
                sets,
                np.ones(hits.names.shape, bool),
                hits,
            )
            for kept, found in zip(self.hits, hits, strict=True):
                kept[moving] = found
            slopes = (
                np.einsum("pri,pri->pr", DIRECTIONS[sets], hits.normals[..., :3].astype(np.float32))
                / 127
            )
            backs = (slopes > 0) & (hits.names != MISSED)
            # A two-sided face may be seen from behind, so only being shut in by such faces counts.
            shut_in = (backs | (hits.distances < 2 * cell)).mean(axis=1) > 0.97
            near = (backs & (hits.distances < 2 * cell)).mean(axis=1)
            buried = ((backs & ~two_sided[hits.names]).mean(axis=1) > _BURIED) | (
                shut_in & (near > 0.4)
            )
            self.usable[moving] = ~buried
            ways = np.where(backs, hits.distances, np.inf)
            best = np.arange(len(moving)), ways.argmin(axis=1)
            outward = hits.normals[best][:, :3] / np.float32(127)
            with np.errstate(invalid="ignore"):
                goals = (
                    self.origins[moving]
                    + outward * (ways[best] * slopes[best] + _CLEARANCE * cell)[:, None]
                )
            leaving = buried & (
                abs(goals - self.nodes[moving]).max(axis=1) < (_ESCAPE + _CLEARANCE) * cell
            )
            if attempt < 2:
                moving = moving[leaving]
                self.origins[moving] = goals[leaving]
        walls, planes = self.walls[chosen], np.zeros((kernels.MOST_PLANES, 5), np.float32)
        kernels.fit_walls(
            *self.rays(chosen), self.nodes[chosen], np.full(1, cell, np.float32), walls, planes
        )
        self.walls[chosen] = walls

    def partners(self) -> list[Ints]:
        """For each axis: each probe's next neighbour, or itself if they do not see each other."""
        own, found = np.arange(len(self.nodes)), []
        for axis in range(3):
            inside = self.grid.indices[:, axis] < self.grid.start[axis] + self.grid.shape[axis] - 1
            other = np.where(inside, own + int(np.prod(self.grid.shape[axis + 1 :])), own)
            for a, b in ((own, other), (other, own)):
                offsets = (self.origins[b] - self.nodes[a]) / self.grid.cell
                past = np.einsum("nwi,ni->nw", self.walls[a, :, :3], offsets) - self.walls[a, :, 3]
                inside &= past.max(axis=1) < 0.02
            found.append(np.where(inside & self.usable & self.usable[other], other, own))
        return found


_PACES = 1 / DIRECTIONS.transpose(2, 0, 1).copy()
