"""Dataclass components whose fields are checked as they are set."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import field
from numbers import Integral, Real
from typing import Any, ClassVar, TypeAlias

from engine.ecs.owned import Owned
from engine.errors import nearest
from engine.model.vectors import xyz
from engine.scene.transform import Transform

Rule: TypeAlias = Callable[[Any, str], Any]  # From a value and its label to what is stored.


class Checked(Owned):
    """The base of a slotted dataclass with a rule for each field that users set."""

    __slots__ = ()

    requires = (Transform,)
    rules: ClassVar[dict[str, Rule]] = {}

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.rules:
            value = self.rules[name](value, f"{type(self).__name__}.{name}")
        elif not name.startswith("_"):
            kind = type(self).__name__
            raise AttributeError(f"{kind} has no setting {name!r}{nearest(name, self.rules)}")
        object.__setattr__(self, name, value)


def private(factory: Callable[[], Any], *, saved: bool = True) -> Any:
    """A field for running state, which is no setting. A scene keeps it if it is `saved`."""
    return field(init=False, repr=False, default_factory=factory, metadata={"saved": saved})


def number(low: float = -math.inf, high: float = math.inf) -> Rule:
    def check(value: Any, label: str) -> float:
        if not isinstance(value, float | Real):
            raise TypeError(f"{label} is a number, not {value!r}")
        if not math.isfinite(value):
            raise ValueError(f"{label} must be finite, not {value!r}")
        if not low <= float(value) <= high:
            span = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
            raise ValueError(f"{label} is {span}, not {value!r}")
        return float(value)

    return check


def positive(value: Any, label: str) -> float:
    if number()(value, label) <= 0:
        raise ValueError(f"{label} must be positive, not {value!r}")
    return float(value)


def whole(low: int = 0, high: float = math.inf) -> Rule:
    def check(value: Any, label: str) -> int:
        if isinstance(value, bool) or not isinstance(value, Integral):
            raise TypeError(f"{label} is a whole number, not {value!r}")
        number(low, high)(value, label)
        return int(value)

    return check


def entity(value: Any, label: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise TypeError(f"{label} is an entity, as spawn returns it, not {value!r}")
    return int(value)


def flag(value: Any, label: str) -> bool:
    if value not in (True, False):
        raise TypeError(f"{label} is True or False, not {value!r}")
    return bool(value)


def optional(rule: Rule) -> Rule:
    return lambda value, label: None if value is None else rule(value, label)


vector: Rule = xyz
