"""Text, pictures, bars and labels, and what all elements share. Lengths are logical pixels."""

from __future__ import annotations

import weakref
from dataclasses import KW_ONLY
from pathlib import Path
from typing import Any, Literal, Protocol, Self

from engine.model.color import Color, ColorLike
from engine.model.fields import ColorField, TextureField
from engine.schema import Entity, Field, Record, Vec3Field, field, private
from engine.schema.declaration import Read, Written
from engine.ui.fields import AnchorName, pivot_of, to_anchor, to_pair, to_size, to_text
from engine.ui.rect import Pair, Rect
from engine.ui.theme import Theme

_WHITE = Color(1, 1, 1)
_DEFAULT_THEME = Theme()


class Host(Protocol):
    """What an element needs of the world that shows it."""

    @property
    def theme(self) -> Theme: ...
    def changed(self, element: Element, entity: int, name: str) -> None: ...
    def rect(self, element: Element, entity: int) -> Rect | None: ...
    def focus(self, element: Element, entity: int) -> None: ...
    def has_focus(self, element: Element) -> bool: ...


class Element(Record, kw_only=True, eq=True):
    """The base of all that the overlay draws. Several entities, or worlds, can share one."""

    z: float = field(0.0, doc="Higher is in front.")
    camera: Entity | None = field(
        None, doc="Keeps it, and its children, to this camera's viewport."
    )
    max_distance: float | None = field(
        None, above=0, unit="m", doc="Of one that follows its entity."
    )

    _hosts: tuple[tuple[weakref.ref[Host], int], ...] = private(default=())  # With entities.

    def _host(self) -> tuple[Host, int] | None:
        """The one that it was last given to."""
        for reference, entity in reversed(self._hosts):
            if host := reference():
                return host, entity
        return None

    def set_field(self, declared: Field[Any, Any], value: Any) -> None:
        if value != self.get_field(declared):
            super().set_field(declared, value)
            for reference, entity in self._hosts:
                if host := reference():
                    host.changed(self, entity, declared.name)

    @property
    def rect(self) -> Rect | None:
        """Where it is in a frame of `world.input.size`; None if it is hidden or out of view."""
        place = self._host()
        return place[0].rect(self, place[1]) if place else None


class Themed(Field[Read, Written]):
    """A field that is read as the `Theme`'s field `source` for as long as it holds None."""

    def __init__(self, source: str) -> None:
        like = Theme.fields[source]
        super().__init__(None, None, like.low, like.high, like.above, unit=like.unit)
        self.convert, self.source = like.convert, source
        self.doc = f"By default the theme's `{source}`."

    def bind(self, owner: type, name: str, annotation: Any) -> Self:
        super().bind(owner, name, Theme.fields[self.source].type | None)
        self.key = f"_{name}"
        return self

    def shown(self, owner: Any, value: Any) -> Any:
        if value is not None:
            return value
        place = owner._host()
        return getattr(place[0].theme if place else _DEFAULT_THEME, self.source)


ThemedColor = Themed[Color, ColorLike | None]
ThemedFont = Themed[Path | None, str | Path | None]
ThemedLength = Themed[float, float | None]


class Widget(Element, kw_only=True):
    """What is placed on the screen: by the container above it, or else by its own fields.

    The point `anchor` of it goes on that point of the screen, `margin` in from the edges. With
    `follow` it stands over its entity in the world instead. `offset` then moves it right and down.
    """

    anchor: AnchorName | Pair = field("top_left", convert=to_anchor)
    offset: Pair = field((0.0, 0.0), convert=to_pair, unit="px")
    margin: float = field(16.0, unit="px")
    grow: float = field(0.0, low=0, doc="Its share of the room that its container has spare.")
    follow: Vec3Field = Vec3Field(None, unit="m", doc="From its entity, in world space.")

    @property
    def pivot(self) -> Pair:
        """Internal: the anchor as fractions of the screen, and of the element itself."""
        return pivot_of(self.anchor)


class Text(Widget):
    """A component: lines of text on the screen.

    `anchor` is "top_left", "top", "center", "bottom_right" and so on, or two fractions. `font`
    is a font file. Lines wrap at `width`, and are aligned toward the anchor unless `align` is set.
    Unless it is on a panel, it has an `outline`, so that it reads on any background.
    """

    text: str = field("", convert=to_text)
    _: KW_ONLY
    font_size: ThemedLength = Themed("font_size")
    color: ThemedColor = Themed("color")
    font: ThemedFont = Themed("font")
    outline: bool | None = None
    align: Literal["left", "center", "right"] | None = None
    width: float | None = field(None, above=0, unit="px")


class Picture(Widget):
    """A component: a picture on the screen, tinted by `color`; with no texture, a plain box.

    `size` is by default the texture's own. With `fill` it covers the whole screen.
    """

    texture: TextureField = TextureField(None)
    _: KW_ONLY
    size: Pair | None = field(None, convert=to_size, unit="px")
    color: ColorField = ColorField(_WHITE)
    fill: bool = False


class Bar(Widget):
    """A component: a gauge on the screen, filled from the left by `value` out of `maximum`."""

    value: float = 1.0
    maximum: float = field(1.0, above=0)
    _: KW_ONLY
    size: Pair = field((200.0, 18.0), convert=to_size, unit="px")
    color: ColorField = ColorField(Color(0.36, 0.8, 0.42))
    background: ColorField = ColorField(Color(0.0, 0.0, 0.0, 0.6))


class Label(Element):
    """A component: text that stands over its entity, moved by `offset` metres in world space.

    It keeps its size on the screen, shows through walls, and is not drawn past `max_distance`.
    """

    text: str = field("", convert=to_text)
    _: KW_ONLY
    offset: Vec3Field = Vec3Field((0.0, 0.0, 0.0), unit="m")
    font_size: float = field(18.0, above=0, unit="px")
    color: ColorField = ColorField(_WHITE)
    font: ThemedFont = Themed("font")
    outline: bool = True
