"""The classes and plugins that a file can name. A name is only ever looked up, never imported."""

from __future__ import annotations

import enum
import importlib
import typing
import weakref
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from engine.ecs.plugin import BUILT_IN, PLUGINS, Plugin, built_in_plugin
from engine.saving.assets import RECIPES
from engine.saving.declared import is_declared
from engine.saving.names import is_ours, name_of
from engine.scene.instance import Blueprint
from engine.schema import all_fields
from engine.schema.record import is_named_tuple

_NO_ALIASES = ("builtins", "abc", "enum", "typing")

_remembered: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()


class UnknownTypeError(ValueError):
    """A scene names a class that is not in its `Catalog`."""

    def __init__(self, name: str) -> None:
        short = name.rpartition(".")[2]
        super().__init__(f"the class {name} is not known: pass components=[{short}]")
        self.name = name


def find_plugin(name: str) -> Plugin | None:
    """One of the engine's, or one that this program has imported."""
    return built_in_plugin(name) if name in BUILT_IN else PLUGINS.get(name)


def is_marker(cls: type) -> bool:
    """Whether it is a user's plain class, such as `class Player: pass`."""
    return cls is not object and all(
        base.__module__ != "builtins"
        and not (is_ours(base) or vars(base).get("__slots__") or "__new__" in vars(base))
        for base in cls.__mro__[:-1]
    )


def remember(cls: Any) -> None:
    """Let this program load a class that it has saved, without naming it again."""
    _remembered[name_of(cls)] = cls


class Catalog:
    """The classes of one load: the engine's, those given, plugins', and those of their fields."""

    def __init__(self, components: Iterable[Any] = ()) -> None:
        self._given: dict[Any, None] = {}
        self._found: dict[str, Any] = {
            cls.__name__: cls for cls in (*RECIPES, *Blueprint.__subclasses__()) if is_ours(cls)
        }
        self.components = list(components)
        for cls in self.components:
            if not hasattr(cls, "__qualname__"):
                raise TypeError(f"components is a list of classes, and {cls!r} is not one")
        self._add([*self.components])
        self._first = set(self._given)  # These go before a plugin's of the same name.
        for plugin in [each for name, each in PLUGINS.items() if name not in BUILT_IN]:
            self._add([*plugin.components, *plugin.resources])

    def _add(self, pending: list[Any]) -> None:
        while pending:
            cls = pending.pop()
            if cls not in self._given and hasattr(cls, "__qualname__"):
                self._given[cls] = None
                self._found |= {cls.__name__: cls} if is_ours(cls) else {}
                pending += _related(cls) if isinstance(cls, type) else ()

    def find(self, name: str) -> Any:
        if name not in self._found:
            found = self._users(name) if "." in name else self._engines(name)
            if found is None:
                raise UnknownTypeError(name)
            self._found[name] = found
            self._add([found])
        return self._found[name]

    def _users(self, name: str) -> Any:
        """A class that has moved to another module is still found by the rest of its name."""
        theirs = (cls for cls in self._given if not is_ours(cls))
        scores = {
            c: (n, c in self._first) for c in theirs if (n := _common_ending(name, name_of(c)))
        }
        best = max(scores.values(), default=None)
        matches = [cls for cls, score in scores.items() if score == best]
        if name in _remembered and not any(
            cls in self._first or name_of(cls) == name for cls in matches
        ):
            return _remembered[name]
        if len(matches) > 1:
            raise ValueError(f"{name} could be any of {', '.join(map(name_of, matches))}")
        return next(iter(matches), None)

    def _engines(self, name: str) -> Any:
        engine = importlib.import_module("engine")
        if name in engine.__all__:
            found = getattr(engine, name)
            return found if isinstance(found, type) else None
        for plugin in map(built_in_plugin, BUILT_IN):
            self._add([*plugin.components, *plugin.resources])
        return self._found.get(name)


def _common_ending(a: str, b: str) -> int:
    pairs = list(zip(reversed(a.split(".")), reversed(b.split(".")), strict=False))
    return next((count for count, (x, y) in enumerate(pairs) if x != y), len(pairs))


@lru_cache(maxsize=1024)
def _related(cls: Any) -> list[type]:
    """Its bases, which may be its esper aliases, and the classes that its fields name."""
    related = [base for base in cls.__mro__[1:] if base.__module__ not in _NO_ALIASES]
    hints: list[Any] = []
    for field in all_fields(cls):
        hints += [field.type, field.factory, type(field.default)]
    while hints:
        hint = hints.pop()
        hints += typing.get_args(hint)
        hint = typing.get_origin(hint) or hint
        if isinstance(hint, type) and (
            is_declared(hint) or issubclass(hint, enum.Enum) or is_named_tuple(hint)
        ):
            related.append(hint)
    return list(dict.fromkeys(related))
