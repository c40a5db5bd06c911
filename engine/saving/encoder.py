"""From Python values to what JSON can hold. Whatever JSON lacks is an object with a "$" key."""

from __future__ import annotations

import base64
import contextlib
import enum
import itertools
import math
import random
import re
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from engine.model import Color, Material, Model
from engine.model.origin import LoadRecord
from engine.saving import arrays, catalog, declared
from engine.saving.assets import recipe_for
from engine.saving.declared import UnsavableError
from engine.saving.model_edits import ModelEdits, needs_copy
from engine.saving.names import is_ours, name_of
from engine.saving.outline import outline_of
from engine.saving.paths import Paths
from engine.saving.placeholders import MISSING_FILES
from engine.saving.snapshot import UnknownValue
from engine.saving.text import line
from engine.scene import Name
from engine.scene.instance import Blueprint
from engine.schema import Record
from engine.schema.record import Component, get_entity, is_named_tuple
from engine.schema.vectors import Quat, Vec3

GLM_NAME = re.compile(r"[diub]?(vec[1-4]|quat|mat[2-4]x[2-4])")

_PLAIN = frozenset({type(None), bool, int, str})
_MUTABLE = frozenset({list, dict, set, deque, random.Random, np.random.Generator})


class Encoder:
    """Encodes the values of one save. Changeable ones that turn up twice are noted in `repeated`.

    Given those as `shared`, a second encoder writes each of them once, as an asset, under its name
    in `names` if it has one. With no `edits`, what came from a model's file is stored whole.
    """

    def __init__(
        self,
        paths: Paths,
        shared: dict[int, Any],
        edits: ModelEdits | None,
        names: Mapping[str, Any],
    ) -> None:
        self.assets: dict[str, Any] = {}
        self.named: dict[str, Any] = {}
        self.repeated: dict[int, Any] = {}
        self.array_bytes = 0
        self._paths, self._shared, self._edits, self._former = paths, shared, edits, dict(names)
        self._former_names = {id(asset): name for name, asset in self._former.items()}
        self._seen: dict[int, Any] = {}  # These dicts hold their values, so that no id is reused.
        self._references: dict[int, tuple[Any, Any]] = {}
        self._numbers: dict[str, itertools.count[int]] = {}
        self._names: dict[Any, str] = {}

    def name(self, cls: Any) -> str:
        if cls not in self._names:
            if (name := name_of(cls)) in self._names.values():
                raise UnsavableError(f"two classes are named {name}: rename one")
            self._names[cls] = name
            catalog.remember(cls)
        return self._names[cls]

    def component(self, component: Any) -> Any:
        """As `value`, without the class's name."""
        if type(component) is Name:
            return str(component)
        encoded = self._once(component)
        if encoded and "$" in encoded:
            del encoded["$"]
        return encoded

    def value(self, value: Any) -> Any:
        cls = type(value)
        if cls in _PLAIN:
            return value
        if cls is float:
            return value if math.isfinite(value) else {"$float": repr(value)}
        if isinstance(value, Component) and get_entity(value):
            raise UnsavableError(f"this {cls.__name__} is an entity's own: keep the entity instead")
        return self._once(value)

    def _once(self, value: Any) -> Any:
        cls, key = type(value), id(value)
        if key in self._shared or cls is LoadRecord or _is_asset(value):
            return self._asset(value)
        if _can_change(value):
            if key in self._seen:
                self.repeated[key] = value
                return None
            self._seen[key] = value
        return self._spell_out(value)

    def _asset(self, value: Any) -> Any:
        key = id(value)
        if key not in self._references:
            self._references[key] = value, None
            member = self._edits and self._edits.of_member(value)
            encoded = self.fields(member) if member else self._spell_out(value)
            name = self._former_names.get(key) or self._new_name(value)
            self.assets[name] = encoded
            if hasattr(value, "__weakref__"):
                self.named[name] = value
            self._references[key] = value, {"$asset": name}
        if self._references[key][1] is None:
            raise UnsavableError("it contains itself: refer to an entity instead")
        return self._references[key][1]

    def _new_name(self, asset: Any) -> str:
        label = asset.path.name if type(asset) is LoadRecord else type(asset).__name__
        names = (f"{label} {n}" for n in self._numbers.setdefault(label, itertools.count(1)))
        return next(name for name in names if name not in self._former)

    def fields(self, fields: dict[str, Any], step: str = ".{}") -> dict[str, Any]:
        encoded = {}
        for name, value in fields.items():
            try:
                encoded[name] = value if type(value) in _PLAIN else self.value(value)
            except UnsavableError as error:
                error.steps = step.format(name) + error.steps
                raise
        return encoded

    def _items(self, items: Iterable[Any]) -> list[Any]:
        indexed: dict[Any, Any] = dict(enumerate(items))
        return list(self.fields(indexed, "[{}]").values())

    def _spell_out(self, value: Any) -> Any:
        cls = type(value)
        if cls in _CONTAINERS:
            return _CONTAINERS[cls](self, value)
        if cls is Model and self._edits:
            return {"$": "Model"} | self.fields(self._edits.of_model(value))
        if isinstance(value, Blueprint):
            return {"$": self.name(cls)} | self.fields({"path": value.path})
        if cls is LoadRecord:
            return {"$": "ModelFile"} | self._model_file(value)
        if cls is UnknownValue:
            return {"$": value.name} | self.fields(value.fields)
        if recipe := recipe_for(cls):
            return {"$": self.name(cls)} | self.fields(recipe.fields(value))
        if declared.is_declared(cls):
            return {"$": self.name(cls)} | self.fields(_readable_state(value))
        if isinstance(value, enum.Enum):
            named = cls.__members__.get(value.name) is value  # Joined flags have no one name.
            which = {"name": value.name} if named else {"value": value.value}
            return {"$": self.name(cls)} | self.fields(which)
        if is_named_tuple(cls):
            for name in declared.other_attributes(value):
                raise UnsavableError(f"it has {name!r} besides its fields: make that a field too")
            return {"$": self.name(cls)} | self.fields(value._asdict())
        if isinstance(value, np.generic) and arrays.holds(value.dtype):
            return {"$number": value.dtype.name, "value": self.value(value.item())}
        if isinstance(value, Path):
            return self._paths.reference(value) if value.is_absolute() else _path(value)
        if _is_glm(cls):
            plain = +value if isinstance(value, Vec3 | Quat) else value
            kind = type(plain).__name__
            numbers = itertools.chain(*plain) if "mat" in kind else plain
            return {"$glm": kind, "values": self._items(numbers)}
        if catalog.is_marker(cls) and getattr(value, "__dict__", None) == {}:
            return {"$": self.name(cls)}
        advice = "" if cls.__module__ == "builtins" or callable(value) else ": make it a dataclass"
        raise UnsavableError(f"a scene cannot hold a {cls.__name__}{advice}")

    def _model_file(self, record: LoadRecord) -> dict[str, Any]:
        fields = {"options": record.options, "outline": outline_of(record).traits}
        encoded = self.fields({"path": record.path} | {k: dict(v) for k, v in fields.items() if v})
        if needs_copy(record):
            inner = Encoder(self._paths, {}, None, {})
            inner.value(record.model())
            inner = Encoder(self._paths, inner.repeated, None, {})
            encoded["copy"] = {"$copy": inner.value(record.model()), "assets": inner.assets}
            self.array_bytes += inner.array_bytes
        return encoded

    def _mapping(self, mapping: dict[Any, Any]) -> Any:
        if all(type(key) is str and not key.startswith("$") for key in mapping):
            return self.fields(mapping, "[{!r}]")
        values = self.fields(mapping, "[{!r}]").values()
        return {"$dict": [list(pair) for pair in zip(self._items(mapping), values, strict=True)]}

    def _array(self, array: Any) -> Any:
        if not arrays.holds(array.dtype):
            raise UnsavableError(f"a scene cannot hold an array of {array.dtype}, only of numbers")
        self.array_bytes += array.nbytes
        return arrays.pack(array)

    def _generator(self, generator: np.random.Generator) -> Any:
        if type(generator.bit_generator) is not np.random.PCG64:
            raise UnsavableError("a scene holds only generators from numpy's default_rng")
        return {"$generator": generator.bit_generator.state}


def _path(path: Path) -> dict[str, str]:
    return {"$path": path.as_posix()}


def _is_asset(value: Any) -> bool:
    recipe = recipe_for(type(value))
    return recipe.shared if recipe else isinstance(value, Material | Blueprint)


def _readable_state(value: Any) -> dict[str, Any]:
    """With plain lists for the tuples of fields that make tuples of lists."""
    state = declared.state_of(value)
    if isinstance(value, Material):  # A map changes the default of its number.
        state = {
            k: v for k, v in sorted(value.settings.items()) if k in state or f"{k}_map" in state
        }
    if isinstance(value, Record):
        for name, held in state.items():
            if type(held) is tuple and (field := value.fields[name]).convert:
                with contextlib.suppress(TypeError, ValueError):
                    state[name] = (
                        list(held) if declared.is_same(field.check(list(held)), held) else held
                    )
        state = MISSING_FILES.get(id(value), {}) | state
    others = {} if is_ours(type(value)) else declared.other_attributes(value)
    return state | ({declared.ATTRIBUTES: others} if others else {})


def _can_change(value: Any) -> bool:
    cls = type(value)
    if cls is np.ndarray:
        return bool(value.flags.writeable)
    params = getattr(cls, "__dataclass_params__", None)
    if params is not None and not isinstance(value, Record):
        return not params.frozen
    return cls in _MUTABLE or isinstance(value, Record) or _is_glm(cls)


def _is_glm(cls: type) -> bool:
    return issubclass(cls, Vec3 | Quat) or (
        "glm" in cls.__module__ and bool(GLM_NAME.fullmatch(cls.__name__))
    )


_CONTAINERS: dict[type, Callable[[Encoder, Any], Any]] = {
    list: Encoder._items,
    dict: Encoder._mapping,
    tuple: lambda e, items: {"$tuple": e._items(items)},
    set: lambda e, items: {"$set": sorted(e._items(items), key=line)},
    frozenset: lambda e, items: {"$frozenset": sorted(e._items(items), key=line)},
    deque: lambda e, items: {"$deque": e._items(items), "maxlen": items.maxlen},
    bytes: lambda e, content: {"$bytes": base64.b64encode(content).decode()},
    Color: lambda e, color: {"$color": e._items(map(float, color))},
    Name: lambda e, name: {"$name": str(name)},
    np.ndarray: Encoder._array,
    np.random.Generator: Encoder._generator,
    random.Random: lambda e, generator: {"$random": e.value(generator.getstate())},
}
