"""Sources of light."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Any, Literal, Self, TypedDict, Unpack

from numpy.typing import NDArray

from engine.ecs.packed import Packed
from engine.model.color import Color, ColorLike
from engine.model.fields import LightColorField
from engine.scene.transform import Transform
from engine.schema import Field, checks, field

KINDS = ("sun", "point", "spot", "area")
_WHITE = Color(1.0, 1.0, 1.0)


class _Range(Field[float, float | None]):
    """None is no limit."""

    def check(self, value: Any) -> Any:
        return checks.number(0, math.inf)(math.inf if value is None else value, self.label)


class _Attenuation(Field[tuple[float, ...] | None, Sequence[float] | None]):
    """None is packed as zeros."""

    def check(self, value: Any) -> Any:
        terms = None if value is None else checks.numbers(3, checks.not_negative)(value, self.label)
        if terms and not any(terms):
            raise ValueError(f"{self.label} cannot be all zero")
        return terms

    def pack(self, value: Any) -> Any:
        return value or (0.0, 0.0, 0.0)

    def unpack(self, numbers: NDArray[Any]) -> Any:
        return tuple(numbers.tolist()) if numbers.any() else None


class _Settings(TypedDict, total=False):
    range: float | None
    ambient: ColorLike | float
    specular: ColorLike | float
    attenuation: Sequence[float] | None
    inner_angle: float
    outer_angle: float
    radius: float
    angular_size: float


class _LampSettings(_Settings, total=False):
    shadows: bool


class Light(Packed):
    """An owned component that shines down its entity's -Z, or all around. Units are glTF's.

    `intensity` is lux for a sun and candela otherwise; a white surface facing pi lux shows as
    white. Light falls off with the square of distance and fades to nothing at `range`, unless
    `attenuation=(constant, linear, quadratic)` gives the classic law. `ambient` adds light from
    all sides and `specular` tints highlights. A spot's angles are degrees from its axis.
    A lamp's `radius` and a sun's `angular_size` make shadows widen with distance. An area light is
    a rectangle, `width` along X by `height` along Y, whatever its entity's scale.
    """

    requires = (Transform,)

    kind: Literal["sun", "point", "spot", "area"] = "sun"
    _: KW_ONLY
    color: LightColorField = LightColorField(_WHITE)
    intensity: float = field(3.0, low=0, high=1e30)
    range: _Range = _Range(math.inf, low=0, high=math.inf, unit="m")
    shadows: bool = False
    ambient: LightColorField = LightColorField(Color(0.0, 0.0, 0.0))
    specular: LightColorField = LightColorField(_WHITE)
    attenuation: _Attenuation = _Attenuation(None, low=0)
    inner_angle: float = field(20.0, low=0, high=90, unit="degrees")
    outer_angle: float = field(30.0, low=0, high=90, unit="degrees")
    radius: float = field(0.0, low=0, high=1e6, unit="m")
    angular_size: float = field(0.0, low=0, high=90, unit="degrees")
    width: float = field(1.0, low=1e-3, high=1e6, unit="m")
    height: float = field(1.0, low=1e-3, high=1e6, unit="m")

    @classmethod
    def sun(
        cls,
        color: ColorLike = (1, 1, 1),
        intensity: float = 2.5,
        shadows: bool = True,
        **more: Unpack[_Settings],
    ) -> Self:
        """Parallel light from far away."""
        return cls("sun", color=color, intensity=intensity, shadows=shadows, **more)

    @classmethod
    def point(
        cls,
        color: ColorLike = (1, 1, 1),
        intensity: float | None = None,
        **more: Unpack[_LampSettings],
    ) -> Self:
        """A bulb: by default 20 candela, or pi under the classic `attenuation`."""
        return cls("point", color=color, intensity=_strength(intensity, 20, more), **more)

    @classmethod
    def spot(
        cls,
        color: ColorLike = (1, 1, 1),
        intensity: float | None = None,
        **more: Unpack[_LampSettings],
    ) -> Self:
        """A cone: by default 40 candela, or pi under the classic `attenuation`."""
        more.setdefault("inner_angle", more.get("outer_angle", 30) * 2 / 3)
        return cls("spot", color=color, intensity=_strength(intensity, 40, more), **more)

    @classmethod
    def area(
        cls,
        color: ColorLike = (1, 1, 1),
        intensity: float = 20.0,
        width: float = 1.0,
        height: float = 1.0,
        **more: Unpack[_LampSettings],
    ) -> Self:
        """A glowing rectangle, such as a window. `intensity` is its candela from straight ahead."""
        return cls("area", color=color, intensity=intensity, width=width, height=height, **more)


def _strength(given: float | None, physical: float, settings: Mapping[str, Any]) -> float:
    if given is not None:
        return given
    return physical if settings.get("attenuation") is None else math.pi
