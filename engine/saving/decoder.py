"""From what the encoder wrote back to Python values."""

from __future__ import annotations

import base64
import enum
import os
import random
import typing
import weakref
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pyglm import glm

from engine.errors import AssetError
from engine.model import Color, Texture
from engine.model.pixels import Pixels
from engine.saving import arrays, catalog, declared, paths
from engine.saving.assets import recipe_for
from engine.saving.catalog import Catalog, UnknownTypeError
from engine.saving.encoder import GLM_NAME
from engine.saving.model_files import ModelFile, Warn
from engine.saving.placeholders import MISSING_FILES
from engine.saving.snapshot import UnknownValue
from engine.scene import Name
from engine.scene.instance import Blueprint
from engine.schema import Field, Record, all_fields, checks
from engine.schema.record import is_named_tuple

_UNDER_WAY = object()


class Decoder:
    """Decodes the values of one load. Assets are made when they are first referred to, and once.

    With `keep`, an object of a class that is not known becomes an `UnknownValue`.
    """

    def __init__(
        self, files: paths.Paths, assets: dict[str, Any], classes: Catalog, warn: Warn, keep: bool
    ) -> None:
        self._paths, self._assets, self._keep = files, assets, keep
        self.classes, self.warn = classes, warn
        self._array_room = arrays.MAX_BYTES
        self._made: dict[str, Any] = {}

    @property
    def named(self) -> dict[str, Any]:
        """The assets that a save can know again, by name."""
        made = {k: v.record if type(v) is ModelFile else v for k, v in self._made.items()}
        return {name: asset for name, asset in made.items() if hasattr(asset, "__weakref__")}

    def component(self, cls: type, encoded: Any) -> Any:
        if cls is Name and isinstance(encoded, str):
            return Name(encoded)
        if not isinstance(encoded, dict):
            raise TypeError(f"expected an object with its fields, not {encoded!r:.40}")
        component = self.value(encoded) if "$asset" in encoded else self._make(cls, encoded)
        if type(component) is not cls:
            raise TypeError(f"this is a {type(component).__name__}")
        return component

    def unknown_component(self, name: str, encoded: dict[str, Any]) -> Any:
        return self.value(encoded if "$asset" in encoded else encoded | {"$": name})

    def fields(self, cls: type, encoded: dict[str, Any]) -> dict[str, Any]:
        """By their present names. Text that a field would open is a path from the scene."""
        state = {name: self.value(item) for name, item in encoded.items() if name != "$"}
        if not declared.is_declared(cls):
            return state
        state = declared.renamed(cls, state)
        for name in file_fields(cls):
            if isinstance(state.get(name), str):
                state[name] = self._paths.find(state[name])
        return state

    def value(self, encoded: Any) -> Any:
        if type(encoded) is list:
            return [self.value(item) for item in encoded]
        if type(encoded) is not dict:
            return encoded
        if "$" in encoded:
            name = encoded["$"]
            try:
                cls = ModelFile if name == "ModelFile" else self.classes.find(name)
            except UnknownTypeError:
                if self._keep:
                    return UnknownValue(name, self.fields(object, encoded))
                raise
            return self._make(cls, encoded)
        tag = next((key for key in encoded if key.startswith("$")), None)
        if tag is None:
            return {key: self.value(item) for key, item in encoded.items()}
        if tag not in _TAGS:
            raise ValueError(f"{tag} is not a kind of value")
        return _TAGS[tag](self, encoded[tag], encoded)

    def _asset(self, name: str, _: Any) -> Any:
        if name not in self._made:
            if name not in self._assets:
                raise ValueError(f"there is no asset {name!r}")
            self._made[name] = _UNDER_WAY
            try:
                made = self.value(self._assets[name])
            finally:
                del self._made[name]
            self._made[name] = made
        if self._made[name] is _UNDER_WAY:
            raise ValueError(f"the asset {name!r} contains itself")
        return self._made[name]

    def _copy(self, encoded: Any, whole: dict[str, Any]) -> Any:
        """A value that has assets of its own."""
        outer = self._assets, self._made
        self._assets, self._made = whole["assets"], {}
        try:
            return self.value(encoded)
        finally:
            self._assets, self._made = outer

    def _member(self, file: Any, whole: dict[str, Any]) -> Any:
        return ModelFile.member(self.value(file), whole["member"], self.value(whole.get("edits")))

    def _array(self, _: Any, whole: dict[str, Any]) -> Any:
        array = arrays.unpack(whole, self._array_room)
        self._array_room -= array.nbytes
        return array

    def _make(self, cls: Any, encoded: dict[str, Any]) -> Any:
        fields = self.fields(cls, encoded)
        if cls is ModelFile:
            return ModelFile(self.warn, **fields)
        if issubclass(cls, Blueprint):  # It is read when spawned, so it can lead back to this file.
            return cls(checks.instance(Path)(fields["path"], "a prefab"), self.classes.components)
        if recipe := recipe_for(cls):
            made = recipe.make(self.warn, **fields) if recipe.opens else recipe.make(**fields)
            if cls is Pixels and made.path and not self._paths.belongs(made.path):
                made.foreign = made.path
            return made
        if declared.is_declared(cls):
            return self._declared(cls, fields)
        if issubclass(cls, enum.Enum):
            if "name" in fields and fields["name"] not in cls.__members__:
                raise ValueError(f"{cls.__name__} has no member {fields['name']!r}")
            return cls[fields["name"]] if "name" in fields else cls(fields["value"])
        if is_named_tuple(cls):
            return cls(**fields)
        if catalog.is_marker(cls) and not fields:
            return declared.make(cls, {})
        raise TypeError(f"a scene cannot hold a {cls.__name__}")

    def _declared(self, cls: Any, fields: dict[str, Any]) -> Any:
        """A field whose file cannot be read, such as a font, has its default for now."""
        try:
            return declared.make(cls, fields)
        except AssetError as error:
            lost = {
                k: v for k, v in fields.items() if isinstance(v, Path) and v == Path(error.path)
            }
            if not (lost and issubclass(cls, Record)):
                raise
            self.warn(f"{error}: a placeholder stands in for it")
        made = self._declared(cls, {k: v for k, v in fields.items() if k not in lost})
        MISSING_FILES.setdefault(id(made), {}).update(lost)
        weakref.finalize(made, MISSING_FILES.pop, id(made), None)
        return made


@lru_cache(maxsize=1024)
def file_fields(cls: Any) -> list[str]:
    """Those whose checks take text for a path, which would start from the working folder."""
    checked = (f for f in all_fields(cls) if f.convert or type(f) is not Field)
    return [f.name for f in checked if _names_a_file([f.type, *getattr(f, "__orig_bases__", ())])]


def _names_a_file(hints: Any) -> bool:
    return any(
        (typing.get_origin(hint) or hint) in (Path, os.PathLike, Texture)
        or _names_a_file(typing.get_args(hint))
        for hint in hints
    )


def _glm(decoder: Decoder, name: str, encoded: dict[str, Any]) -> Any:
    if not GLM_NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not a vector, quaternion or matrix")
    return getattr(glm, name)(*decoder.value(encoded["values"]))


def _generator(decoder: Decoder, state: Any, _: Any) -> np.random.Generator:
    generator = np.random.default_rng(0)
    generator.bit_generator.state = state
    return generator


def _random(decoder: Decoder, state: Any, _: Any) -> random.Random:
    generator = random.Random(0)
    generator.setstate(decoder.value(state))
    return generator


_TAGS: dict[str, Callable[[Decoder, Any, dict[str, Any]], Any]] = {
    "$asset": Decoder._asset,
    "$file": lambda d, relative, whole: d._paths.find(relative, whole.get("or")),
    "$bundled": lambda d, name, _: paths.bundled(name),
    "$from": Decoder._member,
    "$copy": Decoder._copy,
    "$path": lambda d, text, _: Path(paths.local(text)),
    "$float": lambda d, text, _: float(text),
    "$name": lambda d, text, _: Name(text),
    "$bytes": lambda d, text, _: base64.b64decode(text, validate=True),
    "$color": lambda d, channels, _: Color.of(Color(*map(float, channels))),
    "$tuple": lambda d, items, _: tuple(d.value(items)),
    "$set": lambda d, items, _: set(d.value(items)),
    "$frozenset": lambda d, items, _: frozenset(d.value(items)),
    "$deque": lambda d, items, whole: deque(d.value(items), whole["maxlen"]),
    "$dict": lambda d, pairs, _: dict(d.value(pairs)),
    "$array": Decoder._array,
    "$number": lambda d, name, whole: arrays.dtype_named(name).type(d.value(whole["value"])),
    "$glm": _glm,
    "$generator": _generator,
    "$random": _random,
}
