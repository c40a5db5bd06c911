"""The overlay's components. Lengths are logical pixels, x to the right and y down."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeAlias

from engine.model.color import Color, ColorLike
from engine.model.texture import Texture, TextureLike, require_choice
from engine.schema.vectors import Vector, xyz
from engine.ui.text.fonts import load_font
from engine.ui.text.typesetting import measure

Pair: TypeAlias = tuple[float, float]
Box: TypeAlias = tuple[float, float, float, float]
Anchor: TypeAlias = str | Pair
FontPath: TypeAlias = str | Path | None
Align: TypeAlias = Literal["left", "center", "right"]

ANCHORS: dict[str, Pair] = {
    "top_left": (0, 0), "top": (0.5, 0), "top_right": (1, 0),
    "left": (0, 0.5), "center": (0.5, 0.5), "right": (1, 0.5),
    "bottom_left": (0, 1), "bottom": (0.5, 1), "bottom_right": (1, 1),
}  # fmt: skip
MOST_CHARACTERS = 100_000
_WHITE = Color(1, 1, 1)
_UNSET = object()


class Element:
    """Checks each value as it is set, and counts the changes so that the rest is not redrawn."""

    __slots__ = ("_version",)

    edits: ClassVar[int] = 0  # Of all elements.
    label_edits: ClassVar[int] = 0
    z_edits: ClassVar[int] = 0
    _version: int
    z: float

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _CHECKS:
            value = _CHECKS[name](value, f"{type(self).__name__}.{name}")
        if getattr(self, name, _UNSET) != value:
            object.__setattr__(self, name, value)
            Element.edits += 1
            Element.label_edits += isinstance(self, Label)
            Element.z_edits += name == "z"
            object.__setattr__(self, "_version", Element.edits)


@dataclass(slots=True, kw_only=True)
class Widget(Element):
    """What is placed on the screen: at its `anchor`, `margin` in from the edges, plus `offset`."""

    anchor: Anchor = "top_left"
    offset: Pair = (0.0, 0.0)
    margin: float = 16.0
    z: float = 0.0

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


@dataclass(slots=True)
class Text(Widget):
    """A component: lines of text on the screen, outlined so that they read on any background.

    `anchor` is "top_left", "top", "center", "bottom_right" and so on, or two fractions. `font`
    is a font file. Lines wrap at `width`, and are aligned toward the anchor unless `align` is set.
    """

    text: str = ""
    _: KW_ONLY
    font_size: float = 22.0
    color: ColorLike = _WHITE
    font: FontPath = None
    outline: bool = True
    align: Align | None = None
    width: float | None = None


@dataclass(slots=True)
class Picture(Widget):
    """A component: a picture on the screen, tinted by `color`; with no texture, a plain panel.

    `size` is by default the texture's own. With `fill` it covers the whole screen.
    """

    texture: TextureLike | None = None
    _: KW_ONLY
    size: Pair | None = None
    color: ColorLike = _WHITE
    fill: bool = False

    def box(self, screen: Pair) -> Box:
        """Left, top, width and height on a screen of this size."""
        own = self.texture.size if isinstance(self.texture, Texture) else (100, 100)
        extent: Pair = self.size or own
        return (0, 0, *screen) if self.fill else (*self.corner(extent, screen), *extent)

    def opacity_at(self, across: float, down: float) -> float:
        """From 0 to 1, at a point given as fractions of the picture."""
        alpha, texture = Color.of(self.color).a, self.texture
        if not isinstance(texture, Texture):
            return alpha
        (u, v), (wide, high), (width, height) = texture.offset, texture.scale, texture.size
        row, column = int((v + down * high) * height), int((u + across * wide) * width)
        return alpha * int(texture.image.array[row % height, column % width, 3]) / 255


@dataclass(slots=True)
class Bar(Widget):
    """A component: a gauge on the screen, filled from the left by `value` out of `maximum`."""

    value: float = 1.0
    maximum: float = 1.0
    _: KW_ONLY
    size: Pair = (200.0, 18.0)
    color: ColorLike = (0.36, 0.8, 0.42)
    background: ColorLike = (0.0, 0.0, 0.0, 0.6)

    def box(self, screen: Pair) -> Box:
        """Left, top, width and height on a screen of this size."""
        return (*self.corner(self.size, screen), *self.size)


@dataclass(slots=True)
class Button(Widget):
    """A component: a button that emits `Clicked`. With no `size` it fits its text."""

    text: str = ""
    _: KW_ONLY
    anchor: Anchor = "center"
    size: Pair | None = None
    font_size: float = 22.0
    color: ColorLike = _WHITE
    background: ColorLike = (0.16, 0.36, 0.68)
    font: FontPath = None
    enabled: bool = True

    def box(self, screen: Pair) -> Box:
        """Left, top, width and height on a screen of this size."""
        extent = self.size
        if extent is None:
            width, height = measure(
                self.text, Path(self.font) if self.font else None, self.font_size
            )
            extent = width + 2 * self.font_size, height + self.font_size
        return (*self.corner(extent, screen), *extent)


@dataclass(slots=True)
class Label(Element):
    """A component: text that stands over its entity, moved by `offset` metres in world space.

    It keeps its size on the screen, shows through walls, and is not drawn past `max_distance`.
    """

    text: str = ""
    _: KW_ONLY
    offset: Vector = (0.0, 0.0, 0.0)
    font_size: float = 18.0
    color: ColorLike = _WHITE
    font: FontPath = None
    outline: bool = True
    max_distance: float | None = None
    z: float = 0.0


def _number(value: Any, what: str) -> float:
    if isinstance(value, str) or not hasattr(value, "__float__"):
        raise TypeError(f"{what} is a number, not {value!r}")
    if not math.isfinite(value):
        raise ValueError(f"{what} must be finite, not {value!r}")
    return float(value)


def _positive(value: Any, what: str) -> float:
    if _number(value, what) <= 0:
        raise ValueError(f"{what} must be positive, not {value!r}")
    return float(value)


def _pair(value: Any, what: str) -> Pair:
    try:
        x, y = value
    except (TypeError, ValueError):
        raise TypeError(f"{what} is two numbers, not {value!r}") from None
    return _number(x, what), _number(y, what)


def _size(value: Any, what: str) -> Pair | None:
    if value is None and not what.startswith("Bar."):
        return None
    if min(size := _pair(value, what)) < 0:
        raise ValueError(f"{what} cannot be negative: {value!r}")
    return size


def _anchor(value: Any, what: str) -> Anchor:
    if not isinstance(value, str):
        return _pair(value, what)
    require_choice(what, value, tuple(ANCHORS))
    return value


def _align(value: Any, what: str) -> Any:
    require_choice(what, value, (None, "left", "center", "right"))
    return value


def _text(value: Any, what: str) -> str:
    if len(text := str(value)) > MOST_CHARACTERS:
        raise ValueError(f"{what} holds up to {MOST_CHARACTERS:,} characters, not {len(text):,}")
    return text


def _font(value: FontPath, what: str) -> Path | None:
    if value is None:
        return None
    load_font(path := Path(value).absolute())  # A bad file raises here, not when drawn.
    return path


_CHECKS: dict[str, Callable[[Any, str], Any]] = {
    "text": _text,
    "font": _font,
    "anchor": _anchor,
    "align": _align,
    "size": _size,
    "offset": lambda v, what: xyz(v, what) if what.startswith("Label.") else _pair(v, what),
    "texture": lambda v, _: v if v is None or isinstance(v, Texture) else Texture(v),
    **dict.fromkeys(("margin", "z", "value"), _number),
    **dict.fromkeys(("font_size", "maximum"), _positive),
    **dict.fromkeys(("width", "max_distance"), lambda v, w: v if v is None else _positive(v, w)),
    **dict.fromkeys(("color", "background"), lambda v, _: Color.of(v)),
}
