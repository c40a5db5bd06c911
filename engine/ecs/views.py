"""The columns that `world.arrays` hands out."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from engine.errors import nearest
from engine.geometry.arrays import Ints, any_per_row
from engine.schema.vectors import with_w_last


class ColumnSource(Protocol):
    """Storage that `arrays` can read and write in bulk."""

    @property
    def names(self) -> tuple[str, ...]: ...
    def row_of(self, component: Any) -> int: ...
    def read(self, name: str, rows: Ints | slice) -> NDArray[Any]: ...
    def valid(self, name: str, values: NDArray[Any]) -> bool: ...
    def write(self, name: str, rows: Ints | slice, values: NDArray[Any]) -> None: ...


class View:
    """One component type's columns, a row for each of `entities`.

    A column is copied out on first use; what changed in it is written back as the block ends.
    """

    entities: Ints
    _source: ColumnSource
    _rows: Ints
    _where: Ints | slice  # The same, quicker to index with.
    _copies: dict[str, tuple[NDArray[Any], NDArray[Any]]]  # As edited, and as read.
    _open: bool

    def __init__(
        self, source: ColumnSource, entities: Ints, rows: Ints, where: Ints | slice
    ) -> None:
        self.__dict__.update(
            entities=entities, _source=source, _rows=rows, _where=where, _copies={}, _open=True
        )

    def __len__(self) -> int:
        return len(self.entities)

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name not in self._source.names:
            raise AttributeError(f"there is no column {name!r}{nearest(name, self._source.names)}")
        if name not in self._copies:
            if not self._open:
                raise RuntimeError("these arrays can only be used inside their `with` block")
            column = self._source.read(name, self._where)
            self._copies[name] = column, column.copy()
        return self._copies[name][0]

    def __setattr__(self, name: str, value: Any) -> None:
        column = self.__getattr__(name)
        if value is not column:
            np.copyto(column, with_w_last(value))  # Unlike assignment, it drops no fractions.

    def _read_all(self) -> None:
        """Copy out every column now, before a despawn lets a row go to another entity."""
        for name in self._source.names:
            getattr(self, name)

    def _check(self) -> None:
        for name, (column, _) in self._copies.items():
            if not self._source.valid(name, column):
                rows = (i for i in range(len(self)) if not self._source.valid(name, column[[i]]))
                row = next(rows)
                raise ValueError(
                    f"{name} cannot be {column[row].tolist()} (entity {self.entities[row]}); "
                    "nothing was written"
                )

    def _write_back(self, lost: set[int]) -> None:
        """Store what changed, except for entities that `lost` their component meanwhile."""
        for name, (column, original) in self._copies.items():
            edits, rows = column != original, self._where
            changed = any_per_row(edits)
            if lost:
                changed &= ~np.isin(self.entities, list(lost))
            if np.count_nonzero(changed) < len(changed):
                rows, column, edits, original = (
                    each.compress(changed, axis=0) for each in (self._rows, column, edits, original)
                )
            if len(column):
                current = self._source.read(name, rows)
                if np.count_nonzero(current != original):  # Written through a component too.
                    column = np.where(edits, column, current)
                self._source.write(name, rows, column)

    def _close(self) -> None:
        self.__dict__["_open"] = False
        for column, _ in self._copies.values():
            column.flags.writeable = False  # A late write would be lost.
