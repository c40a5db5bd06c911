"""Welding by value: FBX and STL repeat a normal or a position for every corner."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.geometry.arrays import Floats, Ints, normalized

_MIX = np.uint64(0x9E3779B97F4A7C15)


def distinct_rows(tables: Iterable[NDArray[Any]]) -> tuple[Ints, Ints]:
    """The first of each set of equal rows, ascending, and each row's place among those.

    The tables are (n, k) arrays, compared side by side.
    """
    # Adding zero makes -0.0 equal to 0.0.
    columns = [(column + 0).view(f"u{table.itemsize}") for table in tables for column in table.T]
    rows = np.arange(len(columns[0]))
    hashes = np.zeros(len(rows), np.uint64)
    for column in columns:
        hashes ^= column
        hashes *= _MIX
        hashes ^= hashes >> np.uint64(29)
    order = np.argsort(hashes)
    hashes = hashes[order]
    starts = np.flatnonzero(np.concatenate([rows[:1] == 0, hashes[1:] != hashes[:-1]]))
    twins = np.empty_like(rows)
    twins[order] = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=len(rows)))
    for column in columns:  # Rows that only share a hash stay apart.
        np.copyto(twins, rows, where=column != column[twins])
    first = twins == rows
    return rows[first], (np.cumsum(first, dtype=np.uint32) - np.uint32(1))[twins]


def by_vertex(vertices: Ints, values: Floats, count: int, average: bool) -> Floats:
    """(count, k) from the values of corners: each vertex's first, or their mean direction."""
    rows = np.zeros((count, values.shape[1]), np.float32)
    if average:
        np.add.at(rows, vertices, values)
        return normalized(rows)
    named, firsts = np.unique(vertices, return_index=True)
    rows[named] = values[firsts]
    return rows
