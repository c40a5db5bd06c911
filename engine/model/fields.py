"""Fields that hold colours and textures."""

from __future__ import annotations

from typing import Any, Optional, Self

from numpy.typing import NDArray

from engine.model.color import Color, ColorLike, color_or_grey
from engine.model.texture import Texture, TextureLike
from engine.schema import Field, checks

to_color = checks.naming(Color.of)


class ColorField(Field[Color, ColorLike]):
    """A field that takes a CSS name, a hex string or sRGB numbers, and is read as a `Color`."""

    def bind(self, owner: type, name: str, annotation: Any) -> Self:
        self.convert = self.convert or to_color
        return super().bind(owner, name, Color)


class LightColorField(Field[Color, ColorLike | float]):
    """A colour without alpha, where one number is that strength of white."""

    def bind(self, owner: type, name: str, annotation: Any) -> Self:
        self.low, self.convert = 0, checks.naming(color_or_grey)
        return super().bind(owner, name, Color)

    def pack(self, value: Color) -> tuple[float, ...]:
        return value[:3]

    def unpack(self, numbers: NDArray[Any]) -> Color:
        return Color(*numbers.tolist())


class TextureField(Field[Texture | None, Optional[TextureLike]]):  # noqa: UP045
    """A field that takes whatever makes a `Texture`, or None."""

    def bind(self, owner: type, name: str, annotation: Any) -> Self:
        self.convert = checks.naming(lambda v: v if isinstance(v, Texture) else Texture(v))
        return super().bind(owner, name, Texture | None)
