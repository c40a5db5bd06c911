"""Checking a mesh's arrays, so that no later kernel or GPU reads out of bounds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import nearest
from engine.geometry.arrays import Floats, Ints, all_finite, normalized

_NONE = np.zeros(0)
CORNERS = {"triangles": 3, "lines": 2, "points": 1}
_WIDTHS = {
    "positions": (3,), "normals": (3,), "tangents": (4,), "uvs": (2,), "uvs2": (2,),
    "colors": (3, 4), "weights": range(1, 65), "joints": range(1, 65), "linear_share": (1,),
    "custom": range(1, 5),
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class MorphTarget:
    """A blend shape: (n, 3) offsets that are added to a mesh at weight 1."""

    name: str
    positions: Floats
    normals: Floats | None = None
    tangents: Floats | None = None

    def __post_init__(self) -> None:
        for name, offsets in self.arrays.items():
            object.__setattr__(self, name, _floats(f"a morph's {name}", offsets, (3,), True))

    @property
    def arrays(self) -> dict[str, Floats]:
        return {k: v for k, v in vars(self).items() if k != "name" and v is not None}

    def take(self, vertices: Ints) -> MorphTarget:
        """Internal: the target for a mesh made of these vertices."""
        return MorphTarget(self.name, **{k: v[vertices] for k, v in self.arrays.items()})


def checked_arrays(
    old: Mapping[str, NDArray[Any]],
    given: Mapping[str, Any],
    morphs: Sequence[MorphTarget],
    topology: str,
    copy: bool = True,
) -> tuple[dict[str, NDArray[Any]], tuple[MorphTarget, ...]]:
    """`old` with the `given` arrays converted and put in, all of them agreeing."""
    arrays = dict(old)
    for name, value in given.items():
        if name not in _WIDTHS and name != "indices":
            raise TypeError(f"a Mesh has no array {name!r}{nearest(name, [*_WIDTHS, 'indices'])}")
        if value is None:
            arrays.pop(name, None)
        else:
            arrays[name] = _convert(name, value, topology, copy)
            arrays[name].setflags(write=False)
    if "positions" not in arrays:
        raise TypeError("a Mesh needs positions")
    count = len(arrays["positions"])
    lengths = [(name, len(array)) for name, array in arrays.items() if name != "indices"]
    for morph in morphs:
        lengths += [(f"morph {morph.name!r}", len(array)) for array in morph.arrays.values()]
    for name, length in lengths:
        if length != count:
            raise ValueError(f"{name} has {length} rows, but there are {count} positions")
    if "indices" not in arrays:
        if count % CORNERS[topology]:
            raise ValueError(f"{count} positions with no indices are not whole {topology}")
    elif arrays["indices"].size and arrays["indices"].max() >= count:
        raise ValueError(f"index {arrays['indices'].max()} is past the {count} positions")
    joints, weights = arrays.get("joints", _NONE), arrays.get("weights", _NONE)
    if joints.shape != weights.shape:
        raise ValueError("joints and weights come together, in the same shape")
    return arrays, tuple(morphs)


def _convert(name: str, value: Any, topology: str, copy: bool) -> NDArray[Any]:
    if name == "indices":
        indices = _whole_numbers(name, value, copy)
        corners = CORNERS[topology]
        if indices.size % corners or (indices.size and indices.shape[1:] not in ((), (corners,))):
            raise ValueError(f"indices of shape {indices.shape} are not whole {topology}")
        return indices.reshape(-1, corners)
    if name == "joints":
        return _shaped(name, _whole_numbers(name, value, copy), _WIDTHS[name])
    if name == "custom" and np.ndim(value) == 1:
        value = np.reshape(value, (-1, 1))
    array = _floats(name, value, _WIDTHS[name], copy)
    if name == "colors" and (dtype := np.asarray(value).dtype).kind in "iu":
        if dtype == np.uint8:
            return array / np.float32(255)
        if array.max(initial=0) > 1:
            raise ValueError("colors run from 0 to 1; for 0 to 255, give a uint8 array")
    if name == "normals":
        squares = np.einsum("ij,ij->i", array, array)
        if np.count_nonzero(np.abs(squares - 1) >= 1e-4):
            return normalized(array.astype(np.float64)).astype(np.float32)
    if name == "weights":
        if array.size and array.min() < 0:
            raise ValueError("weights cannot be negative")
        totals = array.sum(axis=1, keepdims=True, dtype=np.float64)
        is_off = (totals > 0) & (np.abs(totals - 1) > 1e-6)  # So that a copy keeps every bit.
        array = (array / np.where(is_off, totals, 1)).astype(np.float32)
        array[totals[:, 0] == 0, 0] = 1
    return array


def _whole_numbers(name: str, value: Any, copy: bool) -> Ints:
    array = np.asarray(value)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must be integers, not {array.dtype}")
    if array.size and array.dtype != np.uint32 and not 0 <= array.min() <= array.max() < 2**32:
        raise ValueError(f"{name} must not be negative or past 2**32")
    return np.array(array, np.uint32, order="C", copy=copy or None)


def _floats(name: str, value: Any, widths: Sequence[int], copy: bool) -> Floats:
    if not (isinstance(value, np.ndarray) and value.dtype == np.float32):
        with np.errstate(over="ignore", invalid="ignore"):
            value = np.array(value, np.float32, order="C", copy=copy or None)
        copy = False
    array = _shaped(name, np.array(value, order="C", copy=copy or None), widths)
    if not all_finite(array):
        row = int(np.isfinite(array).all(axis=1).argmin())
        raise ValueError(f"{name} must be finite, but row {row} is {array[row].tolist()}")
    array.setflags(write=False)
    return array


def _shaped(name: str, array: NDArray[Any], widths: Sequence[int]) -> NDArray[Any]:
    if array.shape == (0,):
        return array.reshape(0, widths[0])
    if array.ndim != 2 or array.shape[1] not in widths:
        wanted = " or ".join(f"(n, {width})" for width in widths) if len(widths) < 3 else "(n, k)"
        wanted += f" with k up to {widths[-1]}" * (name == "custom")
        raise ValueError(f"{name} must have the shape {wanted}, not {array.shape}")
    return array
