"""The entities that have a set of component types, kept current at the cost of what changed."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from engine.geometry.arrays import Ints, as_slice

Indexes = Sequence[Mapping[int, Any]]


class Selection:
    """What one query matches. A registry makes it at the first such query, and keeps it.

    `columns` and `barred` are the components by entity of each type that a match has, and lacks.
    The first `shown` columns are in the items.
    """

    def __init__(self, columns: Indexes, barred: Indexes, shown: int) -> None:
        self._columns, self._barred, self._shown = columns, barred, shown
        self.items: dict[int, Any] = {}
        self.touched: set[int] = set(sorted(columns, key=len)[0])
        self.version = 0
        self._highest = 0
        self._in_order = True  # Sorting `items` waits until something needs it.
        self._list: list[Any] | None = None
        self._arrays: tuple[Ints, list[Ints]] | None = None
        self.where: list[Ints | slice] = []  # The rows of `arrays`, quicker to index with.
        self._stale: set[int] = set()  # Changed since the arrays were made.

    def update(self) -> None:
        if not self.touched:
            return
        items, one = self.items, self._shown == 1
        first, shown = self._columns[0], self._columns[: self._shown]
        matching = self.touched
        for column in self._columns:
            matching = {entity for entity in matching if entity in column}
        for column in self._barred:
            matching = {entity for entity in matching if entity not in column}
        self.touched = set()
        if not matching:
            return
        ascending = sorted(matching)
        self._in_order &= ascending[0] > self._highest
        self._highest = max(self._highest, ascending[-1])
        for entity in ascending:
            items[entity] = entity, first[entity] if one else tuple([c[entity] for c in shown])
        self._note(matching)

    def _note(self, changed: set[int]) -> None:
        self._list = None
        self.version += 1
        if self._arrays is not None:
            self._stale |= changed
            if len(self._stale) > len(self.items):
                self._arrays, self._stale = None, set()

    def forget(self, entity: int) -> None:
        """Let go of an entity's components at once, so that a query never keeps them alive."""
        if self.items.pop(entity, None):
            self._note({entity})
        self.touched.discard(entity)

    def item(self, entity: int) -> Any:
        """What a query yields for an entity now, or None if it no longer matches."""
        self.update()
        return self.items.get(entity)

    def snapshot(self) -> list[Any]:
        """The items in entity order, in a list that never changes."""
        self.update()
        if self._list is None:
            if not self._in_order:
                self.items = {entity: self.items[entity] for entity in sorted(self.items)}
                self._in_order = True
            self._list = list(self.items.values())
        return self._list

    def arrays(self, row_getters: Sequence[Callable[[Any], int]]) -> tuple[Ints, list[Ints]]:
        """The entities, ascending, and for each shown type the row of each one's component."""
        self.update()
        if self._arrays and not self._stale:
            return self._arrays
        if self._arrays is None:
            self._arrays = self._gather(sorted(self.items), row_getters)
        else:
            entities, rows = self._arrays
            stale = np.fromiter(self._stale, np.int64)
            places = np.searchsorted(entities, stale)
            known = places < len(entities)
            places = places[known][entities[places[known]] == stale[known]]
            entities, rows = np.delete(entities, places), [np.delete(r, places) for r in rows]
            new, new_rows = self._gather(sorted(filter(self.items.get, self._stale)), row_getters)
            places = np.searchsorted(entities, new)
            rows = [np.insert(r, places, n) for r, n in zip(rows, new_rows, strict=True)]
            self._arrays = np.insert(entities, places, new), rows
            self._stale = set()
        self._arrays[0].flags.writeable = False
        self.where = [as_slice(rows) for rows in self._arrays[1]]
        return self._arrays

    def _gather(
        self, entities: list[int], row_getters: Sequence[Callable[[Any], int]]
    ) -> tuple[Ints, list[Ints]]:
        return np.array(entities, np.int64), [
            np.fromiter(map(row_of, map(column.__getitem__, entities)), np.intp, len(entities))
            for row_of, column in zip(row_getters, self._columns, strict=False)
        ]
