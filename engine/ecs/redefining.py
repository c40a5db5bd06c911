"""A component class that is defined again, as when a notebook's cell runs twice."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from engine.ecs.packed import Packed
from engine.schema.record import Record, all_fields


def superseded_by(cls: type, known: Iterable[type]) -> list[type]:
    """The known classes whose name, in their module, now means `cls`."""
    if getattr(sys.modules.get(cls.__module__), cls.__qualname__, None) is not cls:
        return []
    name = cls.__module__, cls.__qualname__
    return [old for old in known if old is not cls and (old.__module__, old.__qualname__) == name]


def require_convertible(component: Any, cls: type) -> None:
    for each in all_fields(cls):
        if each.required and not hasattr(component, each.name):
            raise TypeError(
                f"{cls.__name__} was defined again with {each.name!r}, which this world's have no "
                "value for: give that field a default, or make the world again"
            )


def converted(component: Any, cls: type) -> Any:
    """The component as one of the new class, with defaults for new fields.

    It is the same object, unless the classes keep their fields in different ways.
    """
    declared = all_fields(cls)
    kept = {f.name: getattr(component, f.name) for f in declared if hasattr(component, f.name)}
    with suppress(TypeError):
        if not issubclass(cls, Packed | tuple):
            object.__setattr__(component, "__class__", cls)
            for each in () if issubclass(cls, Record) else declared:
                if each.name not in kept:
                    object.__setattr__(component, each.name, each.new_default())
            return component
    return cls(**kept)
