"""Taking records, dataclasses and resources apart by their fields, and making them again."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from types import MemberDescriptorType
from typing import Any

from engine.errors import nearest
from engine.saving.derived import derive, not_derivable
from engine.saving.names import is_ours
from engine.scene.scene import Scene
from engine.schema import Record, all_fields

ATTRIBUTES = "$attributes"  # Public ones that a user's object has besides its fields.

_COMPARABLE = (bool, int, float, str, tuple)


class UnsavableError(Exception):
    """`steps` lead from a component to the value, and are added as this passes up."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause, self.steps = cause, ""


def is_declared(cls: type) -> bool:
    return issubclass(cls, Record) or dataclasses.is_dataclass(cls)


def is_same(value: Any, usual: Any) -> bool:
    """Whether a value is surely equal to another, as arrays and mutable objects never are."""
    if value is usual or type(value) is not type(usual):
        return value is usual
    if isinstance(value, list | dict):
        return not (value or usual)
    return isinstance(value, _COMPARABLE) and repr(value) == repr(usual)


def state_of(value: Any) -> dict[str, Any]:
    """Its saved fields. The engine's own are left out while at their defaults."""
    declared = all_fields(value)
    if isinstance(value, Record):
        state = value.to_state()
    else:
        names = (field.name for field in declared if field.saved)
        state = {name: getattr(value, name) for name in names if hasattr(value, name)}
    for field in declared:
        if field.name not in state:
            if field.required and not field.saved and not isinstance(value, Record):
                raise UnsavableError(f"its {field.name} is not saved, and so needs a default")
        elif is_ours(field.owner) and is_same(state[field.name], field.new_default()):
            del state[field.name]
    return state


def other_attributes(value: Any) -> dict[str, Any]:
    """The public ones. Private ones are never saved, so `__post_init__` must make them."""
    cls: Any = type(value)
    held = dict(getattr(value, "__dict__", {}))
    declared = {field.name for field in all_fields(cls)}
    for base in cls.__mro__[:-1]:
        if base.__module__ in ("builtins", "collections") and is_declared(cls):
            raise UnsavableError(f"its contents as a {base.__name__} would be lost: use a field")
        if "__slots__" in vars(base) and not is_ours(base):
            slots = (k for k, slot in vars(base).items() if type(slot) is MemberDescriptorType)
            held |= {name: getattr(value, name) for name in slots if hasattr(value, name)}
    private = {name for name in held if name[0] == "_"} - declared
    for name in sorted(private and private & not_derivable(cls)):
        raise UnsavableError(f"its {name} is private, and would be lost: make it a field")
    if isinstance(value, Record):
        held = value.__reduce__()[2] or {}
    cached = {name for name in held if isinstance(getattr(cls, name, None), cached_property)}
    return {k: v for k, v in held.items() if k not in declared and k not in private | cached}


def renamed(cls: type, state: Mapping[str, Any]) -> dict[str, Any]:
    """A state with its fields' present names. Raises for one that the class has no field for."""
    names = _names(cls)
    require_known(cls, state, names)
    return {names[name]: value for name, value in state.items()}


@lru_cache(maxsize=1024)
def _names(cls: Any) -> dict[str, str]:
    names = {ATTRIBUTES: ATTRIBUTES} if not is_ours(cls) else {}
    for field in all_fields(cls):
        former = [field.formerly] if isinstance(field.formerly, str) else field.formerly
        names = dict.fromkeys(former, field.name) | names | {field.name: field.name}
    return names


def require_known(cls: type, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise TypeError(f"{cls.__name__} has no field {name!r}{nearest(name, known)}")


def make(cls: Any, state: Mapping[str, Any]) -> Any:
    """An object from what `state_of` gave. The engine's classes check the values."""
    state = dict(state)
    others = dict(state.pop(ATTRIBUTES, {}))
    if issubclass(cls, Record):
        made = cls.from_state(state)
    elif is_ours(cls):
        return cls(**state)
    else:
        made = cls.__new__(cls)
        for field in all_fields(cls):
            if field.name in state or not field.required:
                value = state[field.name] if field.name in state else field.new_default()
                object.__setattr__(made, field.name, value)
            elif cls.__dataclass_fields__[field.name].init:
                raise TypeError(f"{field.label} is missing: give that field a default")
    _set_attributes(made, others)
    if not issubclass(cls, Record):
        _set_attributes(made, derive(made))
    return made


def _set_attributes(made: Any, attributes: Mapping[str, Any]) -> None:
    for name, value in attributes.items():
        if type(getattr(type(made), name, None)) is MemberDescriptorType:
            object.__setattr__(made, name, value)
        else:
            vars(made)[name] = value  # No property runs.


def resource_states(scene: Scene) -> dict[Any, dict[str, Any]]:
    """By factory: the fields of each resource that declares some, but for the world itself."""
    states = {}
    for factory, resource in scene.resources.items():
        cls, is_named = type(resource), getattr(factory, "__name__", "<")[0] != "<"
        if is_named and (isinstance(resource, Record) or (is_declared(cls) and not is_ours(cls))):
            states[factory] = {k: v for k, v in state_of(resource).items() if v is not scene}
    return {factory: state for factory, state in states.items() if state}


def set_state(target: Any, state: Mapping[str, Any]) -> None:
    """Write fields to an object that is there already, such as a resource."""
    declared = {field.name: field for field in all_fields(target)}
    for name, value in renamed(type(target), state).items():
        if not isinstance(target, Record):
            object.__setattr__(target, name, value)
        elif declared[name].readonly:
            target.set_field(declared[name], declared[name].check(value))
        else:
            setattr(target, name, value)
