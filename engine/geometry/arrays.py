"""Array aliases and the small vector operations that every package shares."""

from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Array = TypeVar("Array", bound=NDArray[Any])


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
    larger = np.zeros_like(array, shape=(length, *array.shape[1:]))
    larger[: len(array)] = array
    return cast(Array, larger)
