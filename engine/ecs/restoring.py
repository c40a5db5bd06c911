"""What saving and loading need of the insides: entity numbers, and components' exact values."""

import itertools
from collections.abc import Iterable
from typing import Any, cast

import numpy as np

from engine.ecs.owned import Owned
from engine.ecs.packed import Packed
from engine.ecs.registry import Registry


def next_number(world: Registry) -> int:
    return int(repr(world._esper.ids).removeprefix("count(").removesuffix(")"))  # Takes none.


def use_numbers(world: Registry, numbers: Iterable[int]) -> None:
    """Give the next entities these numbers. `count_from` must follow."""
    world._esper.ids = cast("itertools.count[int]", iter(numbers))


def count_from(world: Registry, number: int) -> None:
    context = world._esper
    context.ids = itertools.count(number)
    context._state = (context.ids, *context._state[1:])


def has_owner(component: Owned) -> bool:
    return bool(component._entity)


def stored_values(component: Packed) -> dict[str, Any]:
    """Each field as its column holds it."""
    return {name: component._columns[name][component._row].tolist() for name in component.fields}


def from_stored_values(cls: type[Packed], fields: dict[str, Any]) -> Packed:
    """A component from what `stored_values` gave, without running its own `__init__`."""
    made = cls.__new__(cls)
    Packed.__init__(made)
    for name, value in fields.items():
        column, values = made._columns[name], np.array(value)
        fits = values.shape == column.shape[1:] and values.dtype.kind in "biuf"
        if not (fits and cls.fields[name].check(values)):
            raise ValueError(f"{cls.__name__}.{name} cannot be {value!r:.60}")
        column[0] = value
    return made
