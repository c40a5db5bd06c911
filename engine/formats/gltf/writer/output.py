"""A .glb file in the making: its JSON, its one buffer, and notes on what was lost."""

import hashlib
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine.formats.gltf import container, schema
from engine.model import Material

T = TypeVar("T")

VERTICES, INDICES = 34962, 34963  # Buffer view targets.
_COMPONENTS = {np.dtype(name): code for code, name in schema.COMPONENT_TYPES.items()}
_TYPES = {width: name for name, width in schema.WIDTHS.items()}


class Output:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.json = schema.Gltf(schema.Asset("2.0", generator="scene-engine"))
        self.notes: dict[str, None] = {}
        self.materials: dict[Material, int] = {}  # The index of each that has been written.
        self._pieces: list[bytes | memoryview] = []
        self._size = 0
        self._accessors: dict[object, int] = {}

    def note(self, text: str) -> None:
        self.notes[text] = None

    def extensions(self, found: dict[str, Any]) -> dict[str, Any] | None:
        """An object's `extensions`, which are also listed as used."""
        used = self.json.extensions_used
        used += [name for name in found if name not in used]
        return found or None

    def extras(self, value: Any) -> msgspec.Raw | None:
        try:
            return None if value is None else msgspec.Raw(msgspec.json.encode(value))
        except (TypeError, ValueError, OverflowError, RecursionError):
            self.note("extras that are not JSON data are left out")
            return None

    def view(self, data: bytes | NDArray[Any], target: int | None = None) -> int:
        piece = data if isinstance(data, bytes) else np.ascontiguousarray(data).data.cast("B")
        view = schema.BufferView(0, len(piece), self._size, target=target)
        self._pieces += [piece, padding := bytes(-len(piece) % 4)]
        self._size += len(piece) + len(padding)
        return append(self.json.buffer_views, view)

    def accessor(
        self,
        array: NDArray[Any],
        target: int | None = None,
        *,
        bounds: bool = False,
        sparse: bool = False,
    ) -> int:
        """The index of a (count, width) array, stored once. `sparse` allows leaving out zeros."""
        array = np.ascontiguousarray(array)
        key = (hashlib.sha256(array.data).digest(), array.dtype, array.shape, target, bounds)
        if key in self._accessors:
            return self._accessors[key]
        accessor = schema.Accessor(_COMPONENTS[array.dtype], len(array), _TYPES[array.shape[1]])
        if bounds:
            accessor.min = [lane.min().item() for lane in array.T]
            accessor.max = [lane.max().item() for lane in array.T]
        rows = np.flatnonzero(array.any(axis=1)).astype(np.uint32) if sparse else None
        if rows is None or len(rows) > len(array) // 2:
            accessor.buffer_view = self.view(array, target)
        elif len(rows):
            where = schema.SparseIndices(self.view(rows), _COMPONENTS[rows.dtype])
            what = schema.SparseValues(self.view(array[rows]))
            accessor.sparse = schema.Sparse(len(rows), where, what)
        self._accessors[key] = append(self.json.accessors, accessor)
        return self._accessors[key]

    def packed(self) -> bytes:
        self.json.buffers = [schema.Buffer(self._size)] if self._size else []
        return container.pack(self.path, self.json, self._pieces)


def append(items: list[T], item: T) -> int:
    """Add `item`, and give its index."""
    items.append(item)
    return len(items) - 1


def text(name: str) -> str | None:
    """A name that UTF-8 can hold: undecodable bytes from another file become '?'."""
    return name.encode("utf-8", "replace").decode() or None
