"""Sources of light."""

from __future__ import annotations

import math
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from engine.ecs.packed import Column, Packed
from engine.model.color import Color, ColorLike, color_or_grey
from engine.model.texture import require_choice
from engine.scene.transform import Transform

KINDS = ("sun", "point", "spot")


class _Kind(Column[str]):
    def __init__(self) -> None:
        self.default = np.array(0)

    def encode(self, value: str) -> int:
        require_choice("kind", value, KINDS)
        return KINDS.index(value)

    def check(self, values: NDArray[Any]) -> bool:
        return bool(((values >= 0) & (values < len(KINDS))).all())

    def decode(self, stored: Any, component: Packed) -> str:
        return str(KINDS[stored])


class _Amount(Column[Any]):
    """From 0 to `most`."""

    def __init__(self, default: Any, most: float = 1e30) -> None:
        self.default, self.most = np.array(default, float), most

    def check(self, values: NDArray[Any]) -> bool:
        return bool(((values >= 0) & (values <= self.most)).all())


class _Color(_Amount):
    def encode(self, value: ColorLike | float) -> tuple[float, ...]:
        return color_or_grey(value)[:3]

    def decode(self, stored: Any, component: Packed) -> Color:
        return Color(*stored.tolist())


class _Range(_Amount):
    def encode(self, value: float | None) -> float:
        return math.inf if value is None else value


class _Attenuation(_Amount):
    def encode(self, value: Any) -> Any:
        if value is not None and not np.any(value):
            raise ValueError("attenuation cannot be all zero")
        return (0, 0, 0) if value is None else value

    def decode(self, stored: Any, component: Packed) -> tuple[float, ...] | None:
        return tuple(stored.tolist()) if stored.any() else None


class Light(Packed):
    """An owned component that shines down its entity's -Z, or all around. Units are glTF's.

    `intensity` is lux for a sun and candela otherwise; a white surface facing pi lux shows as
    white. Light falls off with the square of distance and fades to nothing at `range`, unless
    `attenuation=(constant, linear, quadratic)` gives the classic law. `ambient` adds light from
    all sides and `specular` tints highlights. A spot's angles are degrees from its axis.
    """

    __slots__ = ()

    requires = (Transform,)

    kind = _Kind()
    color = _Color((1, 1, 1))
    intensity = _Amount(3.0)
    range = _Range(math.inf, math.inf)
    shadows = Column(False)
    ambient = _Color((0, 0, 0))
    specular = _Color((1, 1, 1))
    attenuation = _Attenuation((0, 0, 0))
    inner_angle = _Amount(20.0, 90)
    outer_angle = _Amount(30.0, 90)

    def __init__(self, kind: Literal["sun", "point", "spot"] = "sun", **settings: Any) -> None:
        super().__init__(kind=kind, **settings)

    @classmethod
    def sun(
        cls, color: ColorLike = (1, 1, 1), intensity: float = 2.5, shadows: bool = True, **more: Any
    ) -> Self:
        """Parallel light from far away."""
        return cls("sun", color=color, intensity=intensity, shadows=shadows, **more)

    @classmethod
    def point(
        cls, color: ColorLike = (1, 1, 1), intensity: float | None = None, **more: Any
    ) -> Self:
        """A bulb: by default 20 candela, or pi under the classic `attenuation`."""
        return cls("point", color=color, intensity=_strength(intensity, 20, more), **more)

    @classmethod
    def spot(
        cls, color: ColorLike = (1, 1, 1), intensity: float | None = None, **more: Any
    ) -> Self:
        """A cone: by default 40 candela, or pi under the classic `attenuation`."""
        more.setdefault("inner_angle", more.get("outer_angle", 30) * 2 / 3)
        return cls("spot", color=color, intensity=_strength(intensity, 40, more), **more)


def _strength(given: float | None, physical: float, settings: dict[str, Any]) -> float:
    if given is not None:
        return given
    return physical if settings.get("attenuation") is None else math.pi
