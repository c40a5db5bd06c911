"""Where widgets go: sizes are measured from the leaves up, then places are given from the root."""

from __future__ import annotations

import math

from engine.model.texture import Texture
from engine.ui.containers import Container, Grid, Row
from engine.ui.controls import Button, Control, Dropdown, Slider, TextField, Toggle
from engine.ui.elements import Bar, Label, Picture, Text, Widget
from engine.ui.fields import SIDES
from engine.ui.layout.node import LayoutNode
from engine.ui.rect import Pair, Rect
from engine.ui.text.typesetting import measure as measure_text

_SCROLL_BAR_ROOM = 14.0
_NARROWEST = 40.0  # Nothing is squeezed further.


def lay_out(root: LayoutNode, area: Rect) -> None:
    """Set the `rect` and `clip` of a tree. One that follows its entity stands on the origin."""
    if root.follows:
        rect = Rect(0, 0, 0, 0).place(_measure(root, math.inf), (0.5, 1))
        offset = (0, 0) if isinstance(root.element, Label) else root.widget.offset
        _arrange(root, rect.moved(*offset), None)
    else:
        _anchor(root, area, area if root.camera else None)


def value_box(node: LayoutNode) -> Rect:
    """The part of a control that holds its value; its caption has what is left of that."""
    control, rect = node.control, node.rect
    if isinstance(control, Toggle):
        return rect.place((2 * control.font_size, 1.1 * control.font_size), (1, 0.5))
    if not isinstance(control, Slider | Dropdown | TextField):
        return rect
    width = min(control.width, rect.width) if control.text else rect.width
    return rect.place((width, rect.height), (1, 0))


def _anchor(node: LayoutNode, area: Rect, clip: Rect | None) -> None:
    widget = node.widget
    if isinstance(widget, Picture) and widget.fill:
        return _arrange(node, area, clip)
    inner = area.inset(widget.margin)
    wraps = isinstance(widget, Container) or node.parent is not None
    width, height = _measure(node, inner.width if wraps else math.inf)
    if isinstance(widget, Container):  # What does not fit scrolls.
        width += _gutter(widget) if height > inner.height and not widget.width else 0
        width, height = min(width, inner.width), min(height, inner.height)
    margin = widget.margin
    inner = Rect(inner.left, inner.top, area.width - 2 * margin, area.height - 2 * margin)
    _arrange(node, inner.place((width, height), widget.pivot).moved(*widget.offset), clip)


def _measure(node: LayoutNode, room: float) -> Pair:
    """The size that a node wants, if it may be as wide as `room`."""
    if room not in node.sizes:
        if len(node.sizes) > 8:
            node.sizes.clear()
        node.sizes[room] = _natural_size(node, room)
    return node.sizes[room]


def _natural_size(node: LayoutNode, room: float) -> Pair:
    match element := node.element:
        case Container():
            padding, gap = 2 * element.padding, element.gap
            widths = _column_widths(node, element, (element.width or room) - padding)
            height = padding + _span(_row_heights(node, widths), gap)
            gutter = _gutter(element) if height > (element.height or math.inf) else 0
            return element.width or padding + _span(widths, gap) + gutter, element.height or height
        case Text():
            node.wrap = min(element.width or math.inf, max(room, _NARROWEST))
            return measure_text(element.text, element.font, element.font_size, node.wrap)
        case Label():
            return measure_text(element.text, element.font, element.font_size)
        case Picture():
            texture = element.texture
            return element.size or (texture.size if isinstance(texture, Texture) else (100, 100))
        case Bar():
            return element.size
    assert isinstance(element, Control)
    em = element.font_size
    width, height = measure_text(element.text, element.font, em)
    if isinstance(element, Button):
        return element.size or (width + 2 * em, height + em)
    assert isinstance(element, Slider | Toggle | Dropdown | TextField)
    own = 2 * em if isinstance(element, Toggle) else element.width
    return (width + 2 * em if element.text else 0) + own, height + 0.65 * em


def _column_widths(node: LayoutNode, container: Container, room: float) -> list[float]:
    children = node.children
    count = container.columns if isinstance(container, Grid) else 1
    if not isinstance(container, Row):
        share = (room - container.gap * (count - 1)) / count
        columns = (children[first::count] for first in range(min(count, len(children))))
        return [max(_measure(child, share)[0] for child in column) for column in columns]
    widths = [_measure(child, room)[0] for child in children]
    giving = [child.widget.grow or isinstance(child.widget, Text) for child in children]
    return _shared(widths, giving, min(room - _span(widths, container.gap), 0))


def _gutter(container: Container) -> float:
    """What a scroll bar needs at the right, beyond the padding."""
    return 0 if isinstance(container, Row) else max(_SCROLL_BAR_ROOM - container.padding, 0)


def _rows(node: LayoutNode, columns: int) -> list[list[LayoutNode]]:
    return [node.children[at : at + columns] for at in range(0, len(node.children), columns or 1)]


def _row_heights(node: LayoutNode, widths: list[float]) -> list[float]:
    return [
        max(_measure(child, width)[1] for child, width in zip(row, widths, strict=False))
        for row in _rows(node, len(widths))
    ]


def _span(lengths: list[float], gap: float) -> float:
    return sum(lengths) + gap * max(len(lengths) - 1, 0)


def _shared(lengths: list[float], weights: list[float], spare: float) -> list[float]:
    """Lengths with `spare`, which may be negative, shared out by weight."""
    total = sum(weights) or math.inf
    return [
        max(length + spare * weight / total, min(length, _NARROWEST))
        for length, weight in zip(lengths, weights, strict=True)
    ]


def _arrange(node: LayoutNode, rect: Rect, clip: Rect | None) -> None:
    node.rect, node.clip = rect, clip
    if isinstance(node.element, Container):
        _arrange_cells(node, node.element)
    else:
        for child in node.children:
            _anchor(child, rect, clip)


def _tracks(node: LayoutNode, container: Container, inner: Rect) -> tuple[list[float], list[float]]:
    """The columns' widths and the rows' heights, grown or shrunk to fit where they can be."""
    widths, gap = _column_widths(node, container, inner.width), container.gap
    spare = inner.width - _span(widths, gap)
    if isinstance(container, Row):
        widths = _shared(widths, [child.widget.grow for child in node.children], max(spare, 0))
        return widths, [inner.height] * bool(widths)
    widths = _shared(widths, [1.0] * len(widths), spare)
    heights = _row_heights(node, widths)
    weights = [max(child.widget.grow for child in row) for row in _rows(node, len(widths))]
    return widths, _shared(heights, weights, inner.height - _span(heights, gap))


def _arrange_cells(node: LayoutNode, container: Container) -> None:
    inner, gap = node.rect.inset(container.padding), container.gap
    sideways = isinstance(container, Row)
    widths, heights = _tracks(node, container, inner)
    spare = inner.width - _span(widths, gap) if sideways else inner.height - _span(heights, gap)
    if spare < -0.5 and _gutter(container):
        inner = inner._replace(width=inner.width - _gutter(container))
        widths, heights = _tracks(node, container, inner)
        spare = inner.height - _span(heights, gap)
    node.overflow = -spare if spare < -0.5 else 0.0
    clip = node.clip
    if node.overflow:
        clip = node.rect.inset(min(container.padding, 1)).intersection(clip)
    start = max(spare, 0) * SIDES[container.justify] - node.scrolled
    top = inner.top + (0 if sideways else start)
    for row, height in zip(_rows(node, len(widths)), heights, strict=True):
        left = inner.left + (start if sideways else 0)
        for child, width in zip(row, widths, strict=False):
            rect = _in_cell(child, container, Rect(left, top, width, height))
            _arrange(child, rect.moved(*child.widget.offset), clip)
            left += width + gap
        top += height + gap


def _in_cell(node: LayoutNode, container: Container, cell: Rect) -> Rect:
    """A child's place in its cell, by the container's `align`."""
    widget, (width, height) = node.widget, _measure(node, cell.width)
    if isinstance(widget, Text):
        node.wrap = min(widget.width or math.inf, max(cell.width, _NARROWEST))
    stretch, side = container.align == "stretch", SIDES.get(container.align, 0.5)
    wide, high = _stretches(widget)
    if isinstance(container, Row):
        return cell.place((cell.width, cell.height if stretch and high else height), (0, side))
    if isinstance(widget, Picture) and width > cell.width:
        height *= cell.width / width
    width = cell.width if stretch and wide else min(width, cell.width)
    return cell.place((width, cell.height if high or widget.grow else height), (side, 0.5))


def _stretches(widget: Widget) -> tuple[bool, bool]:
    """Whether it may be made wider, and higher. A size that was asked for is kept."""
    if isinstance(widget, Container):
        return widget.width is None, widget.height is None
    if isinstance(widget, Button):
        return (widget.size is None,) * 2
    return (widget.fill,) * 2 if isinstance(widget, Picture) else (True, False)
