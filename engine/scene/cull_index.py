"""Finding the bounding spheres that pass a test without looking at all of them.

Rows that stand still are sorted into blocks of neighbours, each with a sphere of its own. Rows
that are new or have moved are loose, and are tested one by one until sorting them again pays.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from engine.geometry.arrays import Bools, Floats, Ints, as_slice, grown
from engine.geometry.bvh import morton_order

Test: TypeAlias = Callable[[Floats], Bools]  # Of (n, 4) spheres; true of any that encloses a hit.

BLOCK = 64
_FEW = 2048  # Testing this many costs less than keeping them in blocks.
_SORT_COST = 100  # Of sorting a row, in tests of a row.
_ABSENT, _LOOSE, _SORTED = 0, 1, 2


class CullIndex:
    def __init__(self) -> None:
        self._state = np.zeros(0, np.uint8)
        self._blocks: Ints = np.zeros((0, BLOCK), np.intp)
        self._block_spheres: Floats = np.zeros((0, 4), np.float32)
        self._padding: Bools = np.zeros((0, BLOCK), bool)
        self._loose: Ints | None = None
        self._added = self._moves = self._wasted = 0

    def grow(self, capacity: int) -> None:
        self._state = grown(self._state, capacity)
        self._cells: Any = self._state.data

    def add(self, rows: Ints) -> None:
        self._state[rows], self._loose = _LOOSE, None
        self._added += len(rows)

    def remove(self, row: int) -> None:
        self._cells[row], self._loose = _ABSENT, None

    def moved(self, rows: Ints | slice, count: int) -> None:
        self._moves += count
        if len(self._blocks) and (self._state[rows] == _SORTED).any():
            self._state[rows], self._loose = _LOOSE, None

    @property
    def loose(self) -> Ints:
        if self._loose is None:
            self._loose = (self._state == _LOOSE).nonzero()[0]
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
        self._padding = (np.arange(self._blocks.size) >= len(rows)).reshape(-1, BLOCK)
        lanes = np.ascontiguousarray(spheres.take(self._blocks, axis=0).transpose(2, 0, 1))
        centres = (lanes[:3].min(axis=2) + lanes[:3].max(axis=2)) / 2
        distances = np.sqrt(np.square(lanes[:3] - centres[..., None]).sum(axis=0))
        self._block_spheres = np.column_stack([*centres, (distances + lanes[3]).max(axis=1)])
        self._state[rows], self._loose, self._wasted = _SORTED, None, 0

    def covering(self, spheres: Floats) -> Floats:
        """A few (k, 4) spheres that between them hold those of all rows."""
        return np.concatenate([self._block_spheres, spheres.take(self.loose, axis=0)])

    def select(self, spheres: Floats, test: Test) -> Ints:
        """The rows whose spheres pass."""
        rows = self.loose
        if len(self._blocks):
            passed = test(self._block_spheres).nonzero()[0]
            near = self._blocks.take(passed, axis=0)
            near = near[(self._state.take(near) == _SORTED) & ~self._padding.take(passed, axis=0)]
            rows = np.concatenate([near, rows])
        where = as_slice(rows)
        hits = test(spheres[where] if isinstance(where, slice) else spheres.take(rows, axis=0))
        return rows if hits.all() else rows[hits]
