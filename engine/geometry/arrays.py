"""Array aliases and the small vector operations that every package shares."""

import math
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Array = TypeVar("Array", bound=NDArray[Any])


def all_finite(array: Floats) -> bool:
    """For small arrays, counting takes a third of the time of `all`."""
    return bool(np.count_nonzero(np.isfinite(array)) == array.size)


def normalized(vectors: Floats, fallback: tuple[float, ...] = (0.0, 1.0, 0.0)) -> Floats:
    """Unit vectors along the last axis; those of no length become `fallback`."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    usable = lengths > np.finfo(lengths.dtype).tiny
    if usable.all():
        return np.asarray(vectors / lengths)
    return np.where(usable, vectors / np.where(usable, lengths, 1), fallback).astype(lengths.dtype)


def ranges(starts: Ints, counts: Ints) -> Ints:
    """The concatenation of `arange(start, start + count)` for each pair."""
    ends = np.cumsum(counts)
    total = int(ends[-1]) if len(ends) else 0
    return np.asarray(np.arange(total) + np.repeat(starts - (ends - counts), counts))


def grown(array: Array, length: int) -> Array:
    """A copy of `array` with `length` rows, the new ones zero."""
    larger = np.zeros((length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return cast(Array, larger)


def any_per_row(mask: Bools) -> Bools:
    """Whether each row has a true element. numpy's own reduction is slow on short rows."""
    width, flat = math.prod(mask.shape[1:]), mask.ravel()
    found: Bools = flat.copy()
    for shift in range(1, width):
        found[:-shift] |= flat[shift:]
    return found[::width].copy()


def as_slice(rows: Ints | slice, ascending: bool = False) -> Ints | slice:
    """`rows` as a slice if they are consecutive, which numpy indexes several times faster."""
    if isinstance(rows, slice):
        return rows
    count = len(rows)
    if not count or rows.item(-1) - (first := rows.item(0)) != count - 1:
        return rows
    is_sorted = ascending or count < 3 or not np.count_nonzero(rows[1:] <= rows[:-1])
    return slice(first, first + count) if is_sorted else rows


def stable_order(keys: Ints) -> Ints:
    """The stable argsort of numbers from 0 up. Sorting each with its index is four times faster."""
    bits = len(keys).bit_length()
    if bits < 9 or keys.item(keys.argmax()) >> 63 - bits:
        return keys.argsort(kind="stable")
    tagged = np.left_shift(keys, bits, dtype=np.int64) | np.arange(len(keys))
    tagged.sort()
    return np.asarray(tagged & (1 << bits) - 1)


def view_rows(array: Array, rows: Ints | slice) -> Array:
    """`array[rows]`, in a third of the time. For a slice it is a view."""
    return cast(Array, array[rows] if isinstance(rows, slice) else array.take(rows, axis=0))


def take_rows(array: Array, rows: Ints | slice) -> Array:
    """A copy of `array[rows]`."""
    return cast(Array, array[rows].copy() if isinstance(rows, slice) else array.take(rows, axis=0))


def put_rows(array: NDArray[Any], rows: Ints | slice, values: NDArray[Any]) -> None:
    """`array[rows] = values`, moving each row as one block."""
    if isinstance(rows, slice) or len(rows) < 64:
        array[rows] = values
    else:
        block = np.dtype((np.void, array.strides[0]))
        source = np.ascontiguousarray(values, array.dtype).reshape(-1).view(block)
        array.reshape(-1).view(block).put(rows, source)
