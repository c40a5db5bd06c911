"""Curves that take 0 to 0 and 1 to 1, after Robert Penner's easing equations."""

import math
from collections.abc import Callable
from typing import TypeAlias

from engine.errors import nearest

Curve: TypeAlias = Callable[[float], float]
Ease: TypeAlias = str | Curve


def _bounce(t: float) -> float:
    """Four arcs of one parabola, each a quarter as high as the one after it."""
    x = 2.75 * (1 - t)
    middle, half = next(
        a for a in ((0, 1), (1.5, 0.5), (2.25, 0.25), (2.625, 0.125)) if x <= sum(a)
    )
    return half * half - (x - middle) ** 2


def _family(suffix: str, curve: Curve) -> dict[str, Curve]:
    return {
        f"in{suffix}": curve,
        f"out{suffix}": lambda t: 1 - curve(1 - t),
        f"in_out{suffix}": lambda t: curve(2 * t) / 2 if t < 0.5 else 1 - curve(2 - 2 * t) / 2,
    }


CURVES: dict[str, Curve] = {
    "linear": lambda t: t,
    "smooth": lambda t: t * t * (3 - 2 * t),
    **_family("", lambda t: t * t),
    **_family("_cubic", lambda t: t**3),
    **_family("_sine", lambda t: 1 - math.cos(t * math.pi / 2)),
    **_family("_back", lambda t: t * t * (2.70158 * t - 1.70158)),  # Overshoots by a tenth.
    **_family("_elastic", lambda t: t and 1024 ** (t - 1) * math.cos((t - 1) * math.tau / 0.3)),
    **_family("_bounce", _bounce),
}


def curve_of(ease: Ease) -> Curve:
    if callable(ease):
        return ease
    if ease not in CURVES:
        raise ValueError(f"no ease is named {ease!r}{nearest(str(ease), CURVES)}")
    return CURVES[ease]
