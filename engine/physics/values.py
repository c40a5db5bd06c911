"""Checks on what users give the physics, so that the solver never sees a bad number."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any, ClassVar, Generic, Self, TypeAlias, TypeVar, overload

from pyglm import glm

from engine.errors import nearest
from engine.schema.record import Owned
from engine.schema.vectors import Vector, xyz

T = TypeVar("T")
Layer: TypeAlias = str | int
Layers: TypeAlias = Layer | Iterable[Layer]
Check: TypeAlias = Callable[[Any, str], Any]

MOST = 1e9  # The solver multiplies these together in 32 bits.


def number(low: float, high: float = MOST) -> Check:
    def check(value: Any, what: str) -> float:
        if not isinstance(value, Real):
            raise TypeError(f"{what} takes a number, not {value!r}")
        if not low <= float(value) <= high:
            raise ValueError(f"{what} runs from {low:g} to {high:g}, not {value!r}")
        return float(value)

    return check


positive, not_negative, signed = number(1e-6), number(0), number(-MOST)


def vector(value: Vector, what: str) -> tuple[float, float, float]:
    x, y, z = xyz(value, what)
    if max(abs(x), abs(y), abs(z)) > MOST:
        raise ValueError(f"{what} must be within {MOST:g}, not {value!r}")
    return x, y, z


def flag(value: Any, what: str) -> bool:
    if value not in (True, False):
        raise TypeError(f"{what} is True or False, not {value!r}")
    return bool(value)


def layer(value: Any, what: str) -> Layer:
    if not isinstance(value, str | int):
        raise TypeError(f"{what} takes a layer's name or number, not {value!r}")
    return value


def layers(value: Any, what: str) -> tuple[Layer, ...] | None:
    if value is None:
        return None
    several = isinstance(value, Iterable) and not isinstance(value, str)
    names = [layer(item, what) for item in (value if several else [value])]
    return tuple(sorted(names, key=str))


class Setting(Generic[T]):
    """A checked attribute of a `Tuned` component."""

    def __init__(self, check: Check) -> None:
        self.check = check

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.label = name, f"{owner.__name__}.{name}"

    @overload
    def __get__(self, component: None, owner: type) -> Self: ...
    @overload
    def __get__(self, component: Tuned, owner: type) -> T: ...
    def __get__(self, component: Tuned | None, owner: type) -> Any:
        return self if component is None else component._settings[self.name]

    def __set__(self, component: Tuned, value: Any) -> None:
        value = self.check(value, self.label)
        if component._space:
            component._space.retune(component._entity, component._settings | {self.name: value})
        component._settings[self.name] = value


class Tuned(Owned):
    """A component whose settings reach the simulation whenever they are changed."""

    __slots__ = ("_settings", "_space")

    motion: ClassVar[tuple[str, ...]] = ()  # Its other attributes that `state` gives.

    def __init__(self) -> None:
        self._settings: dict[str, Any] = {}
        self._space: Any = None

    def __setattr__(self, name: str, value: Any) -> None:
        if not hasattr(type(self), name):
            known = nearest(name, (n for n in dir(type(self)) if not n.startswith("_")))
            raise AttributeError(f"{type(self).__name__} has no setting {name!r}{known}")
        object.__setattr__(self, name, value)

    def state(self) -> dict[str, Any]:
        """Its settings and motion, as `from_state` takes them."""
        motion = {name: getattr(self, name) for name in self.motion}
        vectors = {k: tuple(v) for k, v in motion.items() if isinstance(v, glm.vec3)}
        return self._settings | motion | vectors

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """A new component from what `state` gave."""
        component = cls()
        for name, value in state.items():
            if name not in component._settings and name not in cls.motion:
                raise TypeError(f"{cls.__name__} has no setting {name!r}")
            setattr(component, name, value)
        return component

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_state, (self.state(),)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self._settings.items())
        return f"{type(self).__name__}({settings})"
