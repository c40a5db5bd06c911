"""Accessors as numpy views of a file's buffers."""

from collections.abc import Container
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.formats.gltf import schema
from engine.formats.gltf.document import Document
from engine.formats.gltf.extensions import meshopt
from engine.geometry.arrays import Floats, Ints

_DTYPES = {code: np.dtype(name) for code, name in schema.COMPONENT_TYPES.items()}


class Accessors:
    """Every array is (count, width). An accessor is read once, however often it is used."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._views: dict[int, memoryview] = {}
        self._floats: dict[int, Floats] = {}

    def declared(self, index: int, widths: Container[int], place: str) -> schema.Accessor:
        """The accessor's JSON, once its type is known to suit the use at `place`."""
        document = self._document
        accessor = document.item(document.json.accessors, index, "accessor", place)
        if schema.WIDTHS.get(accessor.type, 0) not in widths:
            raise document.error(place, f"cannot use accessor {index}, a {accessor.type[:20]!r}")
        if accessor.component_type not in _DTYPES:
            cause = f"unknown componentType {accessor.component_type}"
            raise document.error(f"accessors[{index}]", cause)
        return accessor

    def floats(self, index: int, widths: Container[int], place: str) -> Floats:
        """float32; a view, unless the file's numbers are integers, interleaved or sparse."""
        accessor = self.declared(index, widths, place)
        if index not in self._floats:
            self._floats[index] = as_floats(self._read(accessor, index), accessor)
        return self._floats[index]

    def integers(self, index: int, width: int, place: str) -> Ints:
        """In the file's own type; floats are accepted if they are whole."""
        array = self._read(self.declared(index, (width,), place), index)
        if array.dtype.kind == "f" and not np.array_equal(array, array := array.astype(np.int64)):
            raise self._document.error(place, f"accessor {index} must hold whole numbers")
        return array

    def view(self, index: int, place: str) -> memoryview:
        """The bytes of a buffer view."""
        if index not in self._views:
            document, at = self._document, f"bufferViews[{index}]"
            view = document.item(document.json.buffer_views, index, "buffer view", place)
            self._views[index] = meshopt.decoded(document, view, at) or document.span(
                view.buffer, view.byte_offset, view.byte_length, at
            )
        return self._views[index]

    def _read(self, accessor: schema.Accessor, index: int) -> NDArray[Any]:
        place, dtype = f"accessors[{index}]", _DTYPES[accessor.component_type]
        shape = (accessor.count, schema.WIDTHS[accessor.type])
        if accessor.buffer_view is None:
            self._document.spend(4 * shape[0] * shape[1], place)
            array = np.zeros(shape, dtype)
        else:
            array = self._rows(accessor.buffer_view, accessor.byte_offset, dtype, shape, place)
            self._document.spend(4 * array.size, place)
        if accessor.sparse is not None:
            array = self._patched(array, accessor.sparse, f"{place}.sparse")
        return array

    def _rows(
        self, view: int, offset: int, dtype: np.dtype[Any], shape: tuple[int, int], place: str
    ) -> NDArray[Any]:
        data, (count, width) = self.view(view, place), shape
        size = width * dtype.itemsize
        stride = self._document.json.buffer_views[view].byte_stride or size
        if stride < size:
            raise self._document.error(place, f"a stride of {stride} is less than a row of {size}")
        if not count:
            return np.empty(shape, dtype)
        end = offset + stride * (count - 1) + size
        if end > len(data):
            cause = f"{count:,} rows end at byte {end:,} of a buffer view of {len(data):,}"
            raise self._document.error(place, cause)
        array: NDArray[Any] = np.ndarray(shape, dtype, data, offset, (stride, dtype.itemsize))
        return array if array.flags.aligned else array.copy()

    def _patched(self, array: NDArray[Any], sparse: schema.Sparse, place: str) -> NDArray[Any]:
        where, what = sparse.indices, sparse.values
        dtype = _DTYPES.get(where.component_type)
        if dtype is None or dtype.kind != "u":
            raise self._document.error(place, "its indices must be unsigned integers")
        if sparse.count > len(array):
            raise self._document.error(place, f"replaces {sparse.count} of {len(array)} rows")
        rows = self._rows(where.buffer_view, where.byte_offset, dtype, (sparse.count, 1), place)
        shape = (sparse.count, array.shape[1])
        values = self._rows(what.buffer_view, what.byte_offset, array.dtype, shape, place)
        if rows.size and rows.max() >= len(array):
            raise self._document.error(place, f"index {rows.max()} is past the {len(array)} rows")
        array = array if array.flags.owndata else array.copy()
        array[rows[:, 0]] = values
        return array


def as_floats(array: NDArray[Any], accessor: schema.Accessor) -> Floats:
    """An accessor's stored numbers as contiguous float32."""
    floats = np.ascontiguousarray(array, np.float32)
    if accessor.normalized and array.dtype.kind != "f":
        floats /= np.iinfo(_DTYPES[accessor.component_type]).max
        np.maximum(floats, -1, out=floats)
    return floats
