"""The overlay's components. Lengths are logical pixels, x to the right and y down."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any, ClassVar, Literal, TypeAlias

from engine.model.color import Color
from engine.model.fields import ColorField, TextureField
from engine.schema import Field, Record, Vec3Field, field
from engine.ui.fields import (
    ANCHORS,
    AnchorName,
    FontField,
    Pair,
    to_anchor,
    to_pair,
    to_size,
    to_text,
)
from engine.ui.text.typesetting import measure

Box: TypeAlias = tuple[float, float, float, float]

_WHITE = Color(1, 1, 1)


class Element(Record, kw_only=True, eq=True):
    """The base of all that the overlay draws. It counts changes, so that only they are redrawn."""

    edits: ClassVar[int] = 0  # Of all elements.
    label_edits: ClassVar[int] = 0
    z_edits: ClassVar[int] = 0

    z: float = 0.0

    def __post_init__(self) -> None:
        Element.edits = self._version = Element.edits + 1

    def set_field(self, declared: Field[Any, Any], value: Any) -> None:
        if value != self.get_field(declared):
            super().set_field(declared, value)
            Element.edits = self._version = Element.edits + 1
            Element.label_edits += isinstance(self, Label)
            Element.z_edits += declared.name == "z"


class Widget(Element, kw_only=True):
    """What is placed on the screen: at its `anchor`, `margin` in from the edges, plus `offset`."""

    anchor: AnchorName | Pair = field("top_left", convert=to_anchor)
    offset: Pair = field((0.0, 0.0), convert=to_pair)
    margin: float = 16.0

    @property
    def pivot(self) -> Pair:
        """The anchor as fractions of the screen, and of the element itself."""
        return ANCHORS[self.anchor] if isinstance(self.anchor, str) else self.anchor

    def corner(self, extent: Pair, screen: Pair, ratio: float = 1.0) -> Pair:
        """The top left of a box of `extent` on a `screen`, both in pixels of `ratio`."""
        margin = self.margin * ratio
        x, y = (
            margin + (room - 2 * margin - length) * pivot + offset * ratio
            for room, length, pivot, offset in zip(
                screen, extent, self.pivot, self.offset, strict=True
            )
        )
        return x, y


class Text(Widget):
    """A component: lines of text on the screen, outlined so that they read on any background.

    `anchor` is "top_left", "top", "center", "bottom_right" and so on, or two fractions. `font`
    is a font file. Lines wrap at `width`, and are aligned toward the anchor unless `align` is set.
    """

    text: str = field("", convert=to_text)
    _: KW_ONLY
    font_size: float = field(22.0, above=0)
    color: ColorField = ColorField(_WHITE)
    font: FontField = FontField(None)
    outline: bool = True
    align: Literal["left", "center", "right"] | None = None
    width: float | None = field(None, above=0)


class Picture(Widget):
    """A component: a picture on the screen, tinted by `color`; with no texture, a plain panel.

    `size` is by default the texture's own. With `fill` it covers the whole screen.
    """

    texture: TextureField = TextureField(None)
    _: KW_ONLY
    size: Pair | None = field(None, convert=to_size)
    color: ColorField = ColorField(_WHITE)
    fill: bool = False

    def box(self, screen: Pair) -> Box:
        """Left, top, width and height on a screen of this size."""
        own = self.texture.size if self.texture else (100, 100)
        extent: Pair = self.size or own
        return (0, 0, *screen) if self.fill else (*self.corner(extent, screen), *extent)

    def opacity_at(self, across: float, down: float) -> float:
        """From 0 to 1, at a point given as fractions of the picture."""
        alpha, texture = self.color.a, self.texture
        if texture is None:
            return alpha
        (u, v), (wide, high), (width, height) = texture.offset, texture.scale, texture.size
        row, column = int((v + down * high) * height), int((u + across * wide) * width)
        return alpha * int(texture.image.array[row % height, column % width, 3]) / 255


class Bar(Widget):
    """A component: a gauge on the screen, filled from the left by `value` out of `maximum`."""

    value: float = 1.0
    maximum: float = field(1.0, above=0)
    _: KW_ONLY
    size: Pair = field((200.0, 18.0), convert=to_size)
    color: ColorField = ColorField(Color(0.36, 0.8, 0.42))
    background: ColorField = ColorField(Color(0.0, 0.0, 0.0, 0.6))

    def box(self, screen: Pair) -> Box:
        """Left, top, width and height on a screen of this size."""
        return (*self.corner(self.size, screen), *self.size)


class Button(Widget):
    """A component: a button that emits `Clicked`. With no `size` it fits its text."""

    text: str = field("", convert=to_text)
    _: KW_ONLY
    anchor: AnchorName | Pair = "center"
    size: Pair | None = field(None, convert=to_size)
    font_size: float = field(22.0, above=0)
    color: ColorField = ColorField(_WHITE)
    background: ColorField = ColorField(Color(0.16, 0.36, 0.68))
    font: FontField = FontField(None)
    enabled: bool = True

    def box(self, screen: Pair) -> Box:
        """Left, top, width and height on a screen of this size."""
        extent = self.size
        if extent is None:
            width, height = measure(self.text, self.font, self.font_size)
            extent = width + 2 * self.font_size, height + self.font_size
        return (*self.corner(extent, screen), *extent)


class Label(Element):
    """A component: text that stands over its entity, moved by `offset` metres in world space.

    It keeps its size on the screen, shows through walls, and is not drawn past `max_distance`.
    """

    text: str = field("", convert=to_text)
    _: KW_ONLY
    offset: Vec3Field = Vec3Field((0.0, 0.0, 0.0), unit="m")
    font_size: float = field(18.0, above=0)
    color: ColorField = ColorField(_WHITE)
    font: FontField = FontField(None)
    outline: bool = True
    max_distance: float | None = field(None, above=0, unit="m")
