"""The classes that a file can name. A name is only ever looked up, never imported."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import importlib
import typing
import weakref
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from engine.model.pixels import Pixels
from engine.schema import all_fields

_remembered: weakref.WeakValueDictionary[str, type] = weakref.WeakValueDictionary()


class UnknownTypeError(ValueError):
    def __init__(self, name: str) -> None:
        short = name.rpartition(".")[2]
        super().__init__(f"the class {name} is not known: pass components=[{short}]")
        self.name = name


@cache
def engine_types() -> dict[str, type]:
    engine = importlib.import_module("engine")
    below = [
        n for n in engine.__all__ if engine._HOME_OF[n] not in ("app", "errors", "render", "world")
    ]
    public = [getattr(engine, name) for name in below]
    classes = [Pixels, *(item for item in public if isinstance(item, type))]
    factories: list[object] = [field.default_factory for cls in classes for field in fields_of(cls)]
    factories += [each.factory for cls in classes for each in all_fields(cls)]
    classes += [made for made in factories if isinstance(made, type) and fields_of(made)]
    return {cls.__name__: cls for cls in classes}


def is_engine_type(cls: type) -> bool:
    return engine_types().get(cls.__name__) is cls


def fields_of(cls: type) -> tuple[dataclasses.Field[Any], ...]:
    return dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()


def is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


def is_marker(cls: type) -> bool:
    """Whether it is a plain class, such as `class Player: pass`."""
    plain = all(
        base.__module__ != "builtins" and not getattr(base, "__slots__", ())
        for base in cls.__mro__[:-1]
    )
    return plain and cls is not object and all("__new__" not in vars(b) for b in cls.__mro__[:-1])


def name_of(cls: type) -> str:
    """The engine's classes go by their bare names, and others have their module's in front."""
    if is_engine_type(cls):
        return cls.__name__
    return f"{cls.__module__}.{cls.__qualname__.rpartition('<locals>.')[2]}"


def remember(cls: type) -> None:
    """Let this program load a class that it has saved, without naming it again."""
    _remembered[name_of(cls)] = cls


class Catalog:
    """The classes of one load."""

    def __init__(self, components: Iterable[type]) -> None:
        self._given: dict[type, None] = {}
        self._found = dict(engine_types())
        former = {"_State": "OrbitFraming", "_Trail": "FollowTrail", "_Swarm": "Swarm"}
        self._found |= {old: self._found[new] for old, new in former.items()}
        pending = list(components)
        for cls in pending:
            if not isinstance(cls, type):
                raise TypeError(f"components is a list of classes, and {cls!r} is not one")
        while pending:
            cls = pending.pop()
            if cls not in self._given and not is_engine_type(cls):
                self._given[cls] = None
                pending += _field_types(cls)

    def find(self, name: str) -> type:
        """A class that has moved to another module is still found by the rest of its name."""
        if name not in self._found:
            scores = {cls: _common_ending(name, name_of(cls)) for cls in self._given}
            best = max(scores.values(), default=0) if "." in name else 0
            matches = [cls for cls, score in scores.items() if best and score == best]
            if len(matches) > 1:
                raise ValueError(f"{name} could be any of {', '.join(map(name_of, matches))}")
            found = matches[0] if matches else _remembered.get(name)
            if found is None:
                raise UnknownTypeError(name)
            self._found[name] = found
        return self._found[name]


def _common_ending(a: str, b: str) -> int:
    pairs = list(zip(reversed(a.split(".")), reversed(b.split(".")), strict=False))
    return next((count for count, (x, y) in enumerate(pairs) if x != y), len(pairs))


def _field_types(cls: type) -> Iterator[type]:
    """The dataclasses, enums and named tuples that a class's annotations and defaults name."""
    hints: list[Any] = []
    for field in fields_of(cls):
        hints += [field.type, field.default_factory, type(field.default)]
    with contextlib.suppress(NameError, TypeError):  # Such a class must then be passed as well.
        hints += typing.get_type_hints(cls).values()
    while hints:
        hint = hints.pop()
        hints += typing.get_args(hint)
        hint = typing.get_origin(hint) or hint
        if isinstance(hint, type) and (
            dataclasses.is_dataclass(hint) or issubclass(hint, enum.Enum) or is_named_tuple(hint)
        ):
            yield hint
