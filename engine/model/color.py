"""Colours as users type them (sRGB) and as light adds up (linear)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from pyglm import glm

from engine.geometry.arrays import Floats


class Color(NamedTuple):
    """An sRGB colour with straight alpha, each from 0 to 1."""

    r: float
    g: float
    b: float
    a: float = 1.0

    @staticmethod
    def of(value: ColorLike) -> Color:
        """From a CSS name, a hex string, or three or four numbers from 0 to 1."""
        if isinstance(value, Color):
            if not math.isfinite(sum(value)):
                raise ValueError(f"a colour must be finite, not {value}")
            return value
        if isinstance(value, str):
            from PIL import ImageColor

            return Color(*[channel / 255 for channel in ImageColor.getrgb(value)])
        try:
            color = Color(*map(float, value))
        except TypeError:
            raise TypeError(f"a colour is a name, hex, or 3 or 4 numbers, not {value!r}") from None
        r, g, b, a = color
        if not (0 <= r <= 1 and 0 <= g <= 1 and 0 <= b <= 1 and 0 <= a <= 1):
            raise ValueError(f"colour numbers run from 0 to 1 (not to 255), but got {value!r}")
        return color

    @staticmethod
    def from_linear(r: float, g: float, b: float, a: float = 1.0) -> Color:
        """From linear light, as glTF stores it. Values above 1 are kept."""
        return Color(_encode(r), _encode(g), _encode(b), float(a))

    @property
    def linear(self) -> tuple[float, float, float]:
        """Red, green and blue in linear light."""
        return _decode(self.r), _decode(self.g), _decode(self.b)


ColorLike: TypeAlias = str | Sequence[float] | Floats | glm.vec3 | glm.vec4


def color_or_grey(value: ColorLike | float) -> Color:
    """A colour, where one number stands for that strength of white light."""
    if isinstance(value, int | float | np.number):
        if not 0 <= value < math.inf:
            raise ValueError(f"a strength must be finite and not negative, but got {value!r}")
        return Color.from_linear(*[float(value)] * 3)
    return Color.of(value)


def _decode(c: float) -> float:
    return c / 12.92 if c <= 0.04045 else float(((c + 0.055) / 1.055) ** 2.4)


def _encode(c: float) -> float:
    return float(c * 12.92 if c <= 0.0031308 else 1 + 1.055 * (c ** (1 / 2.4) - 1))


def to_linear(srgb: Floats) -> Floats:
    """An array of sRGB values in linear light."""
    return np.where(srgb <= 0.04045, srgb / 12.92, ((np.abs(srgb) + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: Floats) -> Floats:
    """An array of linear values in sRGB."""
    return np.where(
        linear <= 0.0031308, linear * 12.92, 1.055 * np.abs(linear) ** (1 / 2.4) - 0.055
    )
