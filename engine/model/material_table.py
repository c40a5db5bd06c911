"""Every material's numbers as rows of one array, and the keys that let draws be merged."""

from __future__ import annotations

import threading
import weakref
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.geometry.arrays import grown
from engine.model.shader import Shader
from engine.model.texture import Texture

TEXELS = 10  # Of four floats each; shaders/material.glsl reads them.
TANGENT_MAPS = ("normal_map", "clearcoat_normal_map", "anisotropy_map")
PAGE = 32  # Rows that are uploaded together.


@dataclass(frozen=True, eq=False)
class MaterialKey:
    """All of a material but its numbers. Materials with one key are drawn together.

    `MaterialTable.intern` makes one for each set of values, so they are compared by identity.
    """

    id: int
    shading: str
    alpha_mode: str  # "opaque", "mask" or "blend"
    double_sided: bool
    cast_shadows: bool
    features: frozenset[str]
    maps: tuple[tuple[str, Texture], ...]
    shader: Shader | None

    @cached_property
    def tangent_uv_set(self) -> int | None:
        """The UV set whose tangents it needs, if it needs any."""
        sets = [texture.uv_set for name, texture in self.maps if name in TANGENT_MAPS]
        read = self.shader and any("tangent" in code.text for code in self.shader.codes)
        return sets[0] if sets else 0 if read or "anisotropy" in self.features else None


class MaterialTable:
    """Process-wide, since one material serves any number of worlds."""

    def __init__(self) -> None:
        self.numbers = np.zeros((PAGE, TEXELS * 4), np.float32)
        self.cells: Any = self.numbers.reshape(-1).data
        self.key_ids = np.zeros(PAGE, np.int64)
        self.bulk_edited = np.zeros(PAGE, bool)  # Newer here than in its Material.
        self.page_versions = np.zeros(1, np.int64)
        self.version = 0
        self.key_version = 0
        self.keys: weakref.WeakValueDictionary[int, MaterialKey] = weakref.WeakValueDictionary()
        self.free = list(range(PAGE))[::-1]
        # Loaders make materials on other threads, and growing moves the arrays.
        self.lock = threading.RLock()
        self._interned: weakref.WeakValueDictionary[Any, MaterialKey] = (
            weakref.WeakValueDictionary()
        )
        self._displacing: weakref.WeakSet[MaterialKey] = weakref.WeakSet()
        self._keys_made = 0

    def allocate(self) -> int:
        with self.lock:
            if not self.free:
                size = len(self.numbers)
                self.numbers = grown(self.numbers, 2 * size)
                self.key_ids = grown(self.key_ids, 2 * size)
                self.bulk_edited = grown(self.bulk_edited, 2 * size)
                self.page_versions = grown(self.page_versions, 2 * size // PAGE)
                self.cells = self.numbers.reshape(-1).data
                self.free.extend(range(2 * size - 1, size - 1, -1))
            return self.free.pop()

    def write(self, row: int, slot: int, values: tuple[float, ...]) -> None:
        with self.lock:
            cells = self.cells
            for index, value in enumerate(values, row * TEXELS * 4 + slot):
                cells[index] = value
            self.page_versions[row // PAGE] = self.version = self.version + 1

    def displacing(self) -> list[MaterialKey]:
        """The keys whose shaders move vertices."""
        if not self._displacing:  # Asked several times a frame.
            return []
        with self.lock:
            return list(self._displacing)

    @property
    def keys_dropped(self) -> int:
        """How many have gone with their last material."""
        return self._keys_made - len(self.keys)

    def intern(self, *fields: Any) -> MaterialKey:
        """The one key that has these fields, which are all of `MaterialKey`'s but its id."""
        with self.lock:
            if (key := self._interned.get(fields)) is not None:
                return key
            self._keys_made += 1
            key = MaterialKey(self._keys_made, *fields)
            self._interned[fields] = self.keys[key.id] = key
            if key.shader and key.shader.vertex:
                self._displacing.add(key)
            return key


TABLE = MaterialTable()
