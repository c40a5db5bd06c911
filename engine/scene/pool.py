"""Blocks of consecutive rows that come and go without moving the others."""

from typing import Any

from numpy.typing import NDArray

from engine.geometry.arrays import grown


class Pool:
    """Named columns. Rows in no block are zero, and a freed block serves the next of its length."""

    def __init__(self, **empty_columns: NDArray[Any]) -> None:
        self.size = self.capacity = 0
        self._columns = empty_columns
        self._lengths: dict[int, int] = {}  # Of the blocks in use, by start.
        self._free: dict[int, list[int]] = {}  # Starts, by length.

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name][: self.size]

    def add(self, length: int, **values: Any) -> int:
        """The start of a new block that holds `values`."""
        taken = max(length, 1)  # Each block has a start of its own.
        if self._free.get(taken):
            start = self._free[taken].pop()
        else:
            start, self.size = self.size, self.size + taken
            if self.size > self.capacity:
                self.capacity = 2 * self.size
                self._columns = {k: grown(v, self.capacity) for k, v in self._columns.items()}
        self._lengths[start] = taken
        for name, value in values.items():
            self._columns[name][start : start + length] = value
        return start

    def remove(self, start: int) -> None:
        length = self._lengths.pop(start)
        for column in self._columns.values():
            column[start : start + length] = 0
        self._free.setdefault(length, []).append(start)
        if not self._lengths:
            self.size, self._free = 0, {}
