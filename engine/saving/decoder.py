"""From what the encoder wrote back to Python values."""

from __future__ import annotations

import base64
import contextlib
import dataclasses
import enum
import random
from collections import deque
from collections.abc import Callable
from pathlib import Path
from types import MemberDescriptorType
from typing import Any

import numpy as np
from pyglm import glm

from engine.errors import nearest
from engine.model import Color, Material
from engine.saving import arrays, catalog, paths
from engine.saving.catalog import Catalog
from engine.saving.encoder import GLM_NAME
from engine.saving.model_files import ModelFile
from engine.saving.recipes import RECIPES
from engine.scene import Light, Name
from engine.schema import Record

_UNDER_WAY = object()
_OPENED = ("path", "source", "font", "texture", "sound")


class Decoder:
    """Assets are made when they are first referred to, and once."""

    def __init__(self, files: paths.Paths, assets: dict[str, Any], classes: Catalog) -> None:
        self._paths, self._assets, self.classes = files, assets, classes
        self.warnings: dict[str, None] = {}
        self._array_room = arrays.MAX_BYTES
        self._made: dict[str, Any] = {}

    def warn(self, text: str) -> None:
        self.warnings[text] = None

    def component(self, cls: type, encoded: Any) -> Any:
        if cls is Name and isinstance(encoded, str):
            return Name(encoded)
        if not isinstance(encoded, dict):
            raise TypeError(f"expected an object with its fields, not {encoded!r:.40}")
        component = self.value(encoded) if "$asset" in encoded else self._make(cls, encoded)
        if type(component) is not cls:
            raise TypeError(f"this is a {type(component).__name__}")
        return component

    def value(self, encoded: Any) -> Any:
        if type(encoded) is list:
            return [self.value(item) for item in encoded]
        if type(encoded) is not dict:
            return encoded
        if "$" in encoded:
            name = encoded["$"]
            cls = ModelFile if name == "ModelFile" else self.classes.find(name)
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
        is_dataclass = hasattr(cls, "__dataclass_fields__") and not issubclass(cls, Record)
        if catalog.is_engine_type(cls):
            _refuse_bare_paths(cls, encoded)
        if is_dataclass and catalog.is_engine_type(cls):
            return self._engine_dataclass(cls, encoded)
        fields = {name: self.value(item) for name, item in encoded.items() if name != "$"}
        if cls is ModelFile:
            return ModelFile(self.warn, **fields)
        if recipe := RECIPES.get(cls):
            return recipe.make(self.warn, **fields) if recipe.opens else recipe.make(**fields)
        if is_dataclass:
            return _users_dataclass(cls, fields)
        if issubclass(cls, Record):
            if type(fields.get("kind")) is int and issubclass(cls, Light):  # As its columns were.
                fields = {k: cls.fields[k].unpack(np.array(v)) for k, v in fields.items()}
            renamed = {old: each.name for each in cls.fields.values() for old in each.formerly}
            return cls.from_state({renamed.get(k, k): value for k, value in fields.items()})
        if issubclass(cls, enum.Enum):
            if "name" in fields and fields["name"] not in cls.__members__:
                raise ValueError(f"{cls.__name__} has no member {fields['name']!r}")
            return cls[fields["name"]] if "name" in fields else cls(fields["value"])
        if catalog.is_named_tuple(cls):
            return cls(**fields)
        if catalog.is_marker(cls) and not (fields or catalog.is_engine_type(cls)):
            return object.__new__(cls)
        raise TypeError(f"a scene cannot hold a {cls.__name__}")

    def _engine_dataclass(self, cls: Any, encoded: dict[str, Any]) -> Any:
        """Its constructor checks the values. Private state is kept only while it still fits."""
        encoded = {
            {"structure_version": "structure_version"}.get(k, k): v for k, v in encoded.items()
        }
        public = {k: self.value(v) for k, v in encoded.items() if not k.startswith(("_", "$"))}
        component = cls(**public)
        for field in catalog.fields_of(cls):
            if field.name.startswith("_") and field.name in encoded:
                with contextlib.suppress(TypeError, catalog.UnknownTypeError):
                    state = self.value(encoded[field.name])
                    if _same_kind(state, getattr(component, field.name)):
                        setattr(component, field.name, state)
        return component


def _refuse_bare_paths(cls: type, encoded: dict[str, Any]) -> None:
    """Constructors would open plain text from the working folder, or from a network."""
    for name, value in encoded.items():
        opened = name.endswith("_map") if cls is Material else name in _OPENED
        if opened and isinstance(value, str):
            raise TypeError(f'give the {name} as {{"$file": ...}}, not as {value!r:.60}')


def _same_kind(state: Any, fresh: Any) -> bool:
    if type(state) is not type(fresh):
        return fresh is None or (isinstance(state, float) and isinstance(fresh, float))
    if isinstance(fresh, np.ndarray):
        return bool(state.shape[1:] == fresh.shape[1:])
    names = (field.name for field in catalog.fields_of(type(fresh)))
    return all(_same_kind(getattr(state, name), getattr(fresh, name)) for name in names)


def _require_known(cls: type, given: dict[str, Any], known: Any) -> None:
    for name in given.keys() - known:
        raise TypeError(f"{cls.__name__} has no field {name!r}{nearest(name, known)}")


def _users_dataclass(cls: Any, fields: dict[str, Any]) -> Any:
    """As it was saved: `__post_init__` has run once already. New fields take their defaults."""
    others, declared = fields.pop("$attributes", {}), catalog.fields_of(cls)
    _require_known(cls, fields, cls.__dataclass_fields__.keys())
    made = cls.__new__(cls)
    for field in declared:
        if field.name in fields:
            value = fields[field.name]
        elif field.default is not dataclasses.MISSING:
            value = field.default
        elif field.default_factory is not dataclasses.MISSING:
            value = field.default_factory()
        elif field.init:
            raise TypeError(f"{cls.__name__}.{field.name} is missing: give that field a default")
        else:
            continue
        object.__setattr__(made, field.name, value)
    for name, value in dict(others).items():
        if type(getattr(cls, name, None)) is MemberDescriptorType:
            object.__setattr__(made, name, value)
        else:
            vars(made)[name] = value  # No property runs.
    return made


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
