"""Widgets that place the widgets of their child entities, in the order of those entities."""

from __future__ import annotations

from typing import Literal

from engine.model.color import Color
from engine.model.fields import ColorField
from engine.schema import field
from engine.ui.elements import Themed, ThemedColor, ThemedLength, Widget
from engine.ui.fields import AnchorName
from engine.ui.rect import Pair


class Container(Widget, kw_only=True):
    """The base of rows, stacks, grids and panels. It fits its children, or scrolls if it cannot."""

    width: float | None = field(None, above=0, unit="px")
    height: float | None = field(None, above=0, unit="px")
    gap: ThemedLength = Themed("gap")
    align: Literal["stretch", "start", "center", "end"] = field(
        "stretch", doc="Where children go across the way that they follow each other."
    )
    justify: Literal["start", "center", "end"] = field(
        "start", doc="Where children go along that way, if they leave room."
    )
    scroll: float = field(0.0, low=0, unit="px", doc="Anything past the end shows the end.")
    padding: float = field(0.0, low=0, unit="px")
    background: ColorField = ColorField(Color(0, 0, 0, 0))


class Row(Container):
    """A component: puts its children side by side, from the left."""


class Stack(Container):
    """A component: puts its children in a column, from the top."""


class Grid(Container):
    """A component: puts its children in rows of so many `columns`."""

    columns: int = field(2, low=1)


class Panel(Container, kw_only=True):
    """A component: a column on the theme's background, in the middle of the screen by default.

    A `modal` one dims what is behind it, and keeps the mouse and the focus from that.
    """

    anchor: AnchorName | Pair = "center"
    padding: ThemedLength = Themed("padding")
    background: ThemedColor = Themed("panel")
    modal: bool = False
