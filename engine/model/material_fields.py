"""Descriptors that check a material's settings and keep its table row in step."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

from engine.model.color import Color, ColorLike, color_or_grey
from engine.model.material_table import TABLE
from engine.model.shader import Shader
from engine.model.texture import Texture, TextureLike, require_choice

if TYPE_CHECKING:
    from engine.model.material import Material

Read = TypeVar("Read")
Written = TypeVar("Written")


class Field(Generic[Read, Written]):
    """A setting. Those with a `slot` are numbers in the material's row."""

    def __init__(self, default: Read, slot: int | None = None) -> None:
        self.default, self.slot = default, slot

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, material: None, owner: type) -> Self: ...
    @overload
    def __get__(self, material: Material, owner: type) -> Read: ...
    def __get__(self, material: Material | None, owner: type) -> Any:
        return self if material is None else material._values.get(self.name, self.default)

    def __set__(self, material: Material, value: Written) -> None:
        if self.store(material, value):
            material._refresh_look()

    def store(self, material: Material, value: Any) -> bool:
        """Check and keep `value`; say whether the look may have changed."""
        values = material._values
        value, old = self.check(value), values.get(self.name, self.default)
        values[self.name] = value
        if self.slot is not None:
            TABLE.write(material.row, self.slot, self.numbers(value))
        return bool(self.effect(value) != self.effect(old))

    def check(self, value: Any) -> Any:
        return value

    def numbers(self, value: Any) -> tuple[float, ...]:
        return (value,)

    def effect(self, value: Any) -> Any:
        """The part of a value that the look depends on."""
        return value


class Note(Field[Read, Read]):
    """A setting that no picture depends on."""

    def effect(self, value: Read) -> None:
        return None


class ShaderField(Field[Shader | None, Shader | None]):
    def check(self, value: Shader | None) -> Shader | None:
        if not isinstance(value, Shader | None):
            raise TypeError(f"{self.name} takes a Shader, not {value!r}")
        return value


class Number(Field[float, float]):
    def __init__(self, default: float, slot: int, low: float = 0, high: float = 1e30) -> None:
        super().__init__(default, slot)
        self.low, self.high = low, high

    def check(self, value: float) -> float:
        if not self.low <= value <= self.high:
            raise ValueError(f"{self.name} runs from {self.low:g} to {self.high:g}, not {value!r}")
        return float(value)

    def numbers(self, value: float) -> tuple[float, ...]:
        return (1e30 if value == math.inf else value,)

    def effect(self, value: float) -> bool:
        return value == self.default


class Tint(Field[Color, ColorLike | float]):
    """A colour without alpha; one number is that strength of white."""

    def check(self, value: ColorLike | float) -> Color:
        return color_or_grey(value)

    def numbers(self, value: Color) -> tuple[float, ...]:
        return value.linear

    def effect(self, value: Color) -> bool:
        return value == self.default


class BaseColor(Field[Color, ColorLike]):
    def check(self, value: ColorLike) -> Color:
        return Color.of(value)

    def numbers(self, value: Color) -> tuple[float, ...]:
        return (*value.linear, value.a)

    def effect(self, value: Color) -> bool:
        return value.a < 1


class Choice(Field[str, str]):
    def __init__(self, *choices: str) -> None:
        super().__init__(choices[0])
        self.choices = choices

    def check(self, value: str) -> str:
        require_choice(self.name, value, self.choices)
        return value


class Map(Field[Texture | None, "TextureLike | None"]):
    """A texture slot. `channels` is what it reads, after glTF; `srgb` says it holds colour."""

    def __init__(self, channels: str, srgb: bool = False) -> None:
        super().__init__(None)
        self.channels, self.srgb = channels, srgb

    def check(self, value: TextureLike | None) -> Texture | None:
        return value if value is None or isinstance(value, Texture) else Texture(value)
