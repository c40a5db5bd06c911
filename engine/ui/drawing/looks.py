"""What each kind of element looks like."""

from __future__ import annotations

import math

from engine.model.color import Color
from engine.model.texture import Texture
from engine.ui.containers import Container, Panel
from engine.ui.controls import Button, Dropdown, Slider, TextField, Toggle
from engine.ui.drawing.pen import Pen
from engine.ui.elements import Bar, Label, Picture, Text
from engine.ui.fields import SIDES
from engine.ui.layout.arranging import value_box
from engine.ui.layout.node import Activity, LayoutNode
from engine.ui.layout.parts import OptionList, knob_travel, scroll_thumb, text_area
from engine.ui.rect import Rect
from engine.ui.text.carets import Carets
from engine.ui.text.typesetting import LINE_HEIGHT

_WHITE, _SHADOW = Color(1, 1, 1), Color(0, 0, 0, 0.4)


def draw(pen: Pen, node: LayoutNode) -> None:
    """A node without its children."""
    rect = node.rect
    match element := node.element:
        case Label():
            pen.text(element, element.text, rect, element.color, (0.5, 1), outline=element.outline)
        case Text():
            side = SIDES[element.align] if element.align else element.pivot[0] or None
            outline = not node.on_background if element.outline is None else element.outline
            pen.text(element, element.text, rect, element.color, (side, 0), node.wrap, outline)
        case Picture(texture=Texture() as texture):
            pen.picture(texture, rect, element.color)
        case Picture():
            pen.box(rect, element.color)
        case Bar():
            share = min(max(element.value / element.maximum, 0), 1)
            full = rect.inset(min(2, rect.height // 5))
            pen.box(rect, element.background, 5)
            pen.box(full._replace(width=full.width * share), element.color, 3)
        case Container():
            _container(pen, element, node)
        case Button():
            _button(pen, element, rect, node.activity)
        case Slider() | Toggle() | Dropdown() | TextField():
            _captioned(pen, element, node)


def draw_scroll_bar(pen: Pen, node: LayoutNode) -> None:
    """It goes in front of the node's children."""
    strength = 0.55 if node.activity.pressed or node.activity.hovered else 0.28
    pen.box(scroll_thumb(node), _faded(pen.theme.color, strength), 3)


def draw_options(pen: Pen, options: OptionList) -> None:
    """An open drop-down's list."""
    theme, dropdown = pen.theme, options.dropdown
    pen.shadow(options.rect.moved(0, 4), _SHADOW, theme.radius, 12)
    pen.box(options.rect, theme.well._replace(a=1.0), theme.radius)
    pen.box(options.rect, _faded(theme.color, 0.16), theme.radius, border=1)
    for index, row in options.rows():
        if index == options.highlighted:
            pen.box(row, _faded(theme.accent, 0.3), theme.radius - 3)
        mark = row.place((1.6 * dropdown.font_size, row.height), (1, 0))
        with pen.clipped(row._replace(width=row.width - mark.width)):
            inner = row.inset(dropdown.font_size / 2 - 4, 0)
            pen.text(dropdown, str(dropdown.options[index]), inner, dropdown.color, (0, 0.5))
        if dropdown.options[index] == dropdown.value:
            pen.icon("tick", mark.center, 0.7 * dropdown.font_size, theme.accent)
    if thumb := options.thumb():
        pen.box(thumb, _faded(theme.color, 0.35), 2)


def _container(pen: Pen, container: Container, node: LayoutNode) -> None:
    theme, rect = pen.theme, node.rect
    if isinstance(container, Panel) and container.modal and node.area:
        pen.box(node.area, theme.backdrop)
    if isinstance(container, Panel) and not node.parent:
        pen.shadow(rect.moved(0, 6), _faded(_SHADOW, container.background.a), theme.radius, 22)
    radius = theme.radius * (1.5 if isinstance(container, Panel) else 1)
    pen.box(rect, container.background, radius)
    if isinstance(container, Panel):
        pen.box(rect, _faded(theme.color, 0.12 * container.background.a), radius, border=1)


def _button(pen: Pen, button: Button, rect: Rect, activity: Activity) -> None:
    ink, face = button.color, button.background
    if not button.enabled:
        grey = (face.r + face.g + face.b) / 3
        ink, face = _faded(ink, 0.5), Color(grey, grey, grey, face.a)
    elif activity.pressed and activity.hovered:
        face = _mixed(face, Color(0, 0, 0), 0.25)
    elif activity.hovered or activity.focused:
        face = _mixed(face, _WHITE, 0.18)
    pen.box(rect, face, pen.theme.radius)
    if activity.focused:
        pen.box(rect, _faded(pen.theme.color, 0.9), pen.theme.radius, border=2)
    pen.text(button, button.text, rect, ink, (0.5, 0.5), outline=face.a < 0.5)


def _captioned(pen: Pen, control: Slider | Toggle | Dropdown | TextField, node: LayoutNode) -> None:
    activity, box = node.activity, value_box(node)
    pen.opacity = 1.0 if control.enabled else 0.4
    caption = node.rect._replace(width=box.left - node.rect.left - 4).inset(0, -8).moved(-4, 0)
    with pen.clipped(caption):
        bare = not node.on_background
        pen.text(control, control.text, node.rect, control.color, (0, 0.5), outline=bare)
    if isinstance(control, Slider):
        _slider(pen, control, box, activity, bare)
    elif isinstance(control, Toggle):
        _toggle(pen, control, box, activity)
    else:
        theme = pen.theme
        pen.box(box, _mixed(theme.well, theme.color, 0.07 * activity.hovered), theme.radius)
        edge = theme.accent if activity.focused else _faded(theme.color, 0.12)
        pen.box(box, edge, theme.radius, border=2 if activity.focused else 1)
        if isinstance(control, TextField):
            _text_field(pen, control, box, activity)
        else:
            arrow = box.place((1.8 * control.font_size, box.height), (1, 0))
            pen.icon("chevron", arrow.center, 0.6 * control.font_size, _faded(control.color, 0.75))
            with pen.clipped(box._replace(width=box.width - arrow.width)):
                shown = "" if control.value is None else str(control.value)
                pen.text(control, shown, text_area(control, box), control.color, (0, 0.5))


def _slider(pen: Pen, slider: Slider, box: Rect, activity: Activity, outline: bool) -> None:
    theme, em, travel = pen.theme, slider.font_size, knob_travel(slider, box)
    track = travel.inset(-0.45 * em, -0.14 * em)
    at = travel.left + travel.width * slider.fraction
    pen.box(track, _mixed(theme.well, theme.color, 0.14), math.inf)
    pen.box(track._replace(width=at - track.left), theme.accent, math.inf)
    knob = Rect(at, travel.top, 0, 0).place((0.9 * em, 0.9 * em), (0.5, 0.5))
    if activity.focused or activity.hovered or activity.pressed:
        pen.box(knob.inset(-5), _faded(theme.accent, 0.75 if activity.focused else 0.3), math.inf)
    _knob(pen, knob)
    if slider.show_value:
        ink = _faded(slider.color, 0.75)
        pen.text(slider, slider.format(slider.value), box, ink, (1, 0.5), outline=outline)


def _toggle(pen: Pen, toggle: Toggle, box: Rect, activity: Activity) -> None:
    theme = pen.theme
    track = theme.accent if toggle.value else _mixed(theme.well, theme.color, 0.14)
    pen.box(box, _mixed(track, theme.color, 0.12 * activity.hovered), math.inf)
    if activity.focused:
        pen.box(box.inset(-4), theme.accent, math.inf, border=2)
    inner = box.inset(3)
    _knob(pen, inner.place((inner.height, inner.height), (toggle.value, 0.5)))


def _knob(pen: Pen, rect: Rect) -> None:
    pen.shadow(rect.moved(0, 1), _SHADOW, math.inf, 3)
    pen.box(rect, _WHITE, math.inf)


def _text_field(pen: Pen, field: TextField, box: Rect, activity: Activity) -> None:
    em, area = field.font_size, text_area(field, box)
    line = area.place((0, LINE_HEIGHT * em), (0, 0.5)).moved(activity.text_start, 0)
    with pen.clipped(area.inset(-2, 0)):
        if not field.value:
            pen.text(field, field.placeholder, area, _faded(field.color, 0.4), (None, 0.5))
        if not activity.focused:
            return pen.text(field, field.value, area, field.color, (None, 0.5))
        carets = Carets.of(field.value, field.font)
        for left, right in carets.spans(*sorted(activity.selection)):
            span = line.moved(left * em, 0)._replace(width=(right - left) * em)
            pen.box(span, _faded(pen.theme.accent, 0.45))
        pen.text(field, field.value, line, field.color, (0, 0))
        if activity.caret_shows:
            caret = line.moved(carets.x(activity.selection[1]) * em - 1, 0)._replace(width=2)
            pen.box(caret, field.color)


def _faded(color: Color, opacity: float) -> Color:
    return color._replace(a=color.a * opacity)


def _mixed(color: Color, other: Color, share: float) -> Color:
    """Its own alpha is kept."""
    r, g, b = (own + (its - own) * share for own, its in zip(color[:3], other[:3], strict=True))
    return Color(r, g, b, color.a)
