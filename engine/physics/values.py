"""Checks on what users give the physics, so that the solver never sees a bad number."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

from engine.schema import Component, Field, checks, private
from engine.schema.vectors import xyz

Layer: TypeAlias = str | int
Layers: TypeAlias = Layer | Iterable[Layer]
LayersField: TypeAlias = Field[tuple[Layer, ...] | None, Layers | None]
Triple: TypeAlias = tuple[float, float, float]

LEAST, MOST = 1e-6, 1e9  # The solver multiplies these together in 32 bits.
ZERO = (0.0, 0.0, 0.0)

positive = checks.number(LEAST, MOST)


def vector(value: Any, what: str) -> Triple:
    x, y, z = xyz(value, what)
    if max(abs(x), abs(y), abs(z)) > MOST:
        raise ValueError(f"{what} must be within {MOST:g}, not {value!r}")
    return x, y, z


def layer(value: Any, what: str) -> Layer:
    if not isinstance(value, str | int):
        raise TypeError(f"{what} takes a layer's name or number, not {value!r}")
    return value


def layers(value: Any, what: str) -> tuple[Layer, ...]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    names = [layer(item, what) for item in (value if several else [value])]
    return tuple(sorted(names, key=str))


class Simulated(Component):
    """The base of components that the solver keeps a copy of, while they are on an entity."""

    _space: Any = private()


def retune(component: Simulated) -> None:
    """Pass a changed setting on to the solver."""
    if component._space:
        component._space.retune(component)
