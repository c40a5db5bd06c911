"""Copies of components for clones and prefabs: their own state, shared assets, new entities."""

from __future__ import annotations

import copy
import dataclasses
import random
import typing
from collections import abc, deque
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from engine.schema.declaration import Entity, alternatives
from engine.schema.record import Component, Record, Strict, all_fields, get_entity, is_named_tuple


def copy_component(component: Any, entities: Mapping[int, int]) -> Any:
    """A component for another entity. Fields annotated `Entity` go through `entities`."""
    if isinstance(component, Strict) and component.shared:
        return component
    return _Copier(entities).object(component)


class _Copier:
    """Copies containers, arrays, vectors and dataclasses, and leaves other objects shared."""

    def __init__(self, entities: Mapping[int, int]) -> None:
        self._entities = entities
        self._made: dict[int, Any] = {}

    def object(self, original: Any) -> Any:
        if is_named_tuple(cls := type(original)):
            return cls._make(map(self.value, original, (each.type for each in all_fields(cls))))
        declared = {each.name: each for each in all_fields(original)}
        if isinstance(original, Record):
            make, (state,), others = original.__reduce__()
            made = make({k: self.value(v, declared[k].type) for k, v in state.items()})
            for name, value in (others or {}).items():
                vars(made)[name] = self.value(value)
            return made
        made = self._made[id(original)] = copy.copy(original)
        if made is original:
            return made
        for name in declared.keys() | getattr(made, "__dict__", {}).keys():
            each = declared.get(name)
            if each and not (each.saved or each.required):
                object.__setattr__(made, name, each.new_default())
            elif hasattr(made, name):
                object.__setattr__(made, name, self.value(getattr(made, name), each and each.type))
        return made

    def value(self, value: Any, hint: Any = None) -> Any:
        cls = type(value)
        if cls is int or isinstance(value, np.integer):
            return self._entities.get(value, value) if Entity in alternatives(hint) else value
        if id(value) in self._made:
            return self._made[id(value)]
        if cls in (list, tuple, set, frozenset, deque):
            hints = _arguments(hint, abc.Iterable)
            each = hints if cls is tuple and len(hints) == len(value) else hints[:1] * len(value)
            items = map(self.value, value, [hints[0] if h is ... else h for h in each])
            return deque(items, value.maxlen) if cls is deque else cls(items)
        if isinstance(value, dict):
            made = self._made[id(value)] = copy.copy(value)
            made.clear()
            keys, values = (*_arguments(hint, abc.Mapping), None)[:2]
            for key, item in value.items():
                made[self.value(key, keys) if isinstance(key, Integral) else key] = self.value(
                    item, values
                )
            return made
        is_loose = isinstance(value, Component) and not get_entity(value)
        if is_loose or dataclasses.is_dataclass(cls) or is_named_tuple(cls):
            return self.object(value)
        if cls is np.ndarray:
            return value.copy() if value.flags.writeable else value
        is_glm = any("glm" in base.__module__ for base in cls.__mro__)
        is_state = is_glm or isinstance(value, random.Random | np.random.Generator | bytearray)
        return copy.deepcopy(value) if is_state else value


def _arguments(hint: Any, container: type) -> tuple[Any, ...]:
    """What a hint says that a container holds."""
    for each in alternatives(hint):
        origin = typing.get_origin(each)
        if isinstance(origin, type) and issubclass(origin, container):
            return typing.get_args(each) or (None,)
    return (None,)
