"""Finding the bounding spheres that pass a test without looking at all of them.

Rows that stand still are sorted into blocks of neighbours, each with a sphere of its own. Rows
that are new or have moved are loose, and are tested one by one until sorting them again pays.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from engine.geometry.arrays import Bools, Floats, Ints, as_slice, grown, view_rows
from engine.geometry.bvh import morton_order

# Of (n, 4) spheres: true of any that encloses a hit, and false of NaN.
Test: TypeAlias = Callable[[Floats], Bools]

BLOCK = 64
_FEW = 2048  # Testing this many costs less than keeping them in blocks.
_SORT_COST = 100  # Of sorting a row, in tests of a row.
_ABSENT, _LOOSE, _SORTED = 0, 1, 2


class CullIndex:
    """The spheres of one world's meshes, by tree row. Its `Drawables` tell it of every change."""

    def __init__(self) -> None:
        self._state = np.zeros(0, np.uint8)
        self._blocks: Ints = np.zeros((0, BLOCK), np.intp)
        self._block_spheres: Floats = np.zeros((0, 4), np.float32)
        self._members: Floats = np.zeros((0, 4), np.float32)  # As `_blocks`; NaN for none.
        self._places: Ints = np.zeros(0, np.intp)  # By row, if it is sorted: among `_members`.
        self._loose: Ints | None = None
        self._where: Ints | slice = slice(0)  # The same, quicker to index with.
        self._added = self._moves = self._wasted = 0

    def grow(self, capacity: int) -> None:
        self._state, self._places = grown(self._state, capacity), grown(self._places, capacity)
        self._cells: Any = self._state.data

    def add(self, rows: Ints) -> None:
        self._state[rows], self._loose = _LOOSE, None
        self._added += len(rows)

    def remove(self, row: int) -> None:
        if self._cells[row] == _SORTED:
            self._members[self._places[row]] = np.nan
        self._cells[row], self._loose = _ABSENT, None

    def moved(self, rows: Ints | slice, count: int) -> None:
        self._moves += count
        if len(self._blocks) and (leaving := self._state[rows] == _SORTED).any():
            self._members[self._places[rows][leaving]] = np.nan
            self._state[rows], self._loose = _LOOSE, None
            if _SORTED not in self._state:
                self._blocks, self._block_spheres = self._blocks[:0], self._block_spheres[:0]

    @property
    def loose(self) -> Ints:
        if self._loose is None:
            self._loose = (self._state == _LOOSE).nonzero()[0]
            self._where = as_slice(self._loose)
        return self._loose

    def settle(self, spheres: Floats) -> None:
        """Once a frame: sort again after a big load, or once still rows have cost as much."""
        loose, in_blocks = len(self.loose), self._blocks.size
        if loose > _FEW:
            self._wasted += max(loose - self._moves, 0)
            loaded = min(self._added, loose) > _FEW + in_blocks
            if loaded or self._wasted > _SORT_COST * (loose + in_blocks):
                self._sort(spheres)
        self._added = self._moves = 0

    def _sort(self, spheres: Floats) -> None:
        rows = self._state.nonzero()[0]
        rows = rows[np.isfinite(spheres.take(rows, axis=0) @ np.ones(4, np.float32))]
        if not len(rows):
            return
        rows = rows[morton_order(spheres.take(rows, axis=0)[:, :3])]
        self._blocks = np.pad(rows, (0, -len(rows) % BLOCK), mode="edge").reshape(-1, BLOCK)
        self._members = spheres.take(self._blocks.ravel(), axis=0)
        lanes = self._members.T.copy().reshape(4, -1, BLOCK)
        self._members[len(rows) :], self._places[rows] = np.nan, np.arange(len(rows))
        centres = (lanes[:3].min(axis=2) + lanes[:3].max(axis=2)) / 2
        distances = np.sqrt(np.square(lanes[:3] - centres[..., None]).sum(axis=0))
        self._block_spheres = np.vstack([centres, (distances + lanes[3]).max(axis=1)]).T
        self._state[rows], self._loose, self._wasted = _SORTED, None, 0

    def covering(self, spheres: Floats) -> Floats:
        """A few (k, 4) spheres that between them hold those of all rows."""
        return np.concatenate([self._block_spheres, spheres.take(self.loose, axis=0)])

    def select(self, spheres: Floats, test: Test) -> Ints:
        """The rows whose spheres pass."""
        rows = self.loose
        if len(rows):
            hits = test(view_rows(spheres, self._where))
            rows = rows if np.count_nonzero(hits) == len(rows) else rows[hits]
        if not len(self._blocks):
            return rows
        passed = test(self._block_spheres).nonzero()[0]
        near = self._members.reshape(-1, 4 * BLOCK).take(passed, axis=0).reshape(-1, 4)
        still = self._blocks.take(passed, axis=0).ravel()[test(near)]
        return np.concatenate([still, rows]) if len(rows) else still
