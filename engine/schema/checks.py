"""Checks on single values. Each takes a value and its label, and gives what is to be kept."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

Check: TypeAlias = Callable[[Any, str], Any]


def number(
    low: float | None = None,
    high: float | None = None,
    above: float | None = None,
    below: float | None = None,
) -> Check:
    """`above` and `below` are limits that cannot be reached. Only `high=math.inf` allows inf."""
    least = math.nextafter(-math.inf if above is None else above, math.inf) if low is None else low
    most = math.nextafter(math.inf if below is None else below, -math.inf) if high is None else high
    limits = {"at least": low, "more than": above, "at most": high, "less than": below}
    span = " and ".join(f"{k} {v:g}" for k, v in limits.items() if v not in (None, math.inf))
    span = f"from {low:g} to {high:g}" if low is not None and high not in (None, math.inf) else span

    def check(value: Any, label: str) -> float:
        if not isinstance(value, (float, Real)):
            raise TypeError(f"{label} is a number, not {value!r}")
        if not least <= float(value) <= most:
            wanted = span if math.isfinite(value) else "finite"
            raise ValueError(f"{label} must be {wanted}, not {value!r}")
        return float(value)

    return check


finite, not_negative, positive = number(), number(0), number(above=0)


def whole(low: float | None = None, high: float | None = None) -> Check:
    within = number(low, high)

    def check(value: Any, label: str) -> int:
        if isinstance(value, bool) or not isinstance(value, Integral):
            raise TypeError(f"{label} is a whole number, not {value!r}")
        within(value, label)
        return int(value)

    return check


def entity(value: Any, label: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise TypeError(f"{label} is an entity, as spawn returns it, not {value!r}")
    return int(value)


def flag(value: Any, label: str) -> bool:
    if not isinstance(value, int | np.bool_ | np.integer) or value not in (0, 1):
        raise TypeError(f"{label} is True or False, not {value!r}")
    return bool(value)


def require_choice(label: str, value: object, choices: tuple[object, ...]) -> None:
    if isinstance(value, np.ndarray) or value not in choices:
        raise ValueError(f"{label} is one of {', '.join(map(repr, choices))}, not {value!r}")


def choice(*choices: object) -> Check:
    def check(value: Any, label: str) -> Any:
        require_choice(label, value, choices)
        return value

    return check


def instance(cls: type) -> Check:
    def check(value: Any, label: str) -> Any:
        if not isinstance(value, cls):
            raise TypeError(f"{label} takes a {cls.__name__}, not {value!r}")
        return value

    return check


def optional(cls: type) -> Check:
    return lambda value, label: None if value is None else instance(cls)(value, label)


def listed(check_item: Check) -> Check:
    def check(value: Any, label: str) -> list[Any]:
        if not isinstance(value, list | tuple):
            raise TypeError(f"{label} takes a list, not {value!r}")
        return [check_item(item, f"each of {label}") for item in value]

    return check


def as_tuple(value: Any, label: str) -> tuple[Any, ...]:
    if isinstance(value, str) or not hasattr(value, "__len__"):
        raise TypeError(f"{label} takes a tuple, not {value!r}")
    return value if isinstance(value, tuple) else tuple(value)


def numbers(count: int, check_item: Check = finite) -> Check:
    def check(value: Any, label: str) -> tuple[Any, ...]:
        if isinstance(value, str) or not hasattr(value, "__len__") or len(value) != count:
            raise TypeError(f"{label} takes {count} numbers, not {value!r}")
        return tuple(check_item(item, label) for item in value)

    return check


def naming(convert: Callable[[Any], Any]) -> Check:
    """A check from a function of the value alone. A field adds its label to the errors."""
    return lambda value, label: convert(value)


def any_of(*options: Check) -> Check:
    def check(value: Any, label: str) -> Any:
        for option in options[:-1]:
            with contextlib.suppress(TypeError, ValueError):
                return option(value, label)
        return options[-1](value, label)

    return check if len(options) > 1 else options[0] if options else anything


def anything(value: Any, label: str) -> Any:
    return value
