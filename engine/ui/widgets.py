"""What each kind of screen element looks like."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from engine.geometry.arrays import Floats
from engine.model.color import Color
from engine.model.pixels import Pixels
from engine.ui import shapes
from engine.ui.atlas import Atlas
from engine.ui.elements import Bar, Button, Picture, Text, Widget
from engine.ui.fields import Pair

Batch: TypeAlias = tuple[Pixels, Floats]

_ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}


def draw(atlas: Atlas, widget: Widget, screen: Pair, ratio: float, glow: float) -> Batch:
    """A widget's quads on a `screen` of real pixels. `glow` lightens or darkens a button."""
    if isinstance(widget, Picture):
        return _image(atlas, widget, screen, ratio)
    if isinstance(widget, Text):
        return atlas.pixels, _text(atlas, widget, screen, ratio)
    if isinstance(widget, Bar):
        return atlas.pixels, _bar(atlas, widget, screen, ratio)
    assert isinstance(widget, Button)
    return atlas.pixels, _button(atlas, widget, screen, ratio, glow)


def _text(atlas: Atlas, text: Text, screen: Pair, ratio: float) -> Floats:
    align = _ALIGNMENTS[text.align] if text.align else text.pivot[0] or None
    quads, extent = shapes.lettering(
        atlas,
        text,
        ratio,
        text.color,
        outline=text.outline,
        align=align,
        width=text.width,
    )
    return shapes.moved(quads, text.corner(extent, screen, ratio))


def _image(atlas: Atlas, image: Picture, screen: Pair, ratio: float) -> Batch:
    texture = image.texture
    width, height = image.size or (texture.size if texture else (100, 100))
    extent = screen if image.fill else (width * ratio, height * ratio)
    corner = (0, 0) if image.fill else image.corner(extent, screen, ratio)
    color = image.color
    if texture is None:
        return atlas.pixels, shapes.box(atlas, corner, extent, 0, color)
    (u, v), (across, down) = texture.offset, texture.scale  # These pick a part of a sprite sheet.
    quad = (0, 0, *map(round, extent), u, v, u + across, v + down, *color)
    return texture.image, shapes.moved(np.array([quad], np.float32), corner)


def _bar(atlas: Atlas, bar: Bar, screen: Pair, ratio: float) -> Floats:
    width, height = (round(length * ratio) for length in bar.size)
    left, top = map(round, bar.corner((width, height), screen, ratio))
    rim = min(round(2 * ratio), height // 5)
    filled = (width - 2 * rim) * min(max(bar.value / bar.maximum, 0), 1)
    track = shapes.box(atlas, (left, top), (width, height), 5 * ratio, bar.background)
    corner, extent = (left + rim, top + rim), (filled, height - 2 * rim)
    return np.concatenate([track, shapes.box(atlas, corner, extent, 3 * ratio, bar.color)])


def _button(atlas: Atlas, button: Button, screen: Pair, ratio: float, glow: float) -> Floats:
    box = button.box((screen[0] / ratio, screen[1] / ratio))
    left, top, width, height = (length * ratio for length in box)
    ink, (*rgb, alpha) = button.color, button.background
    if not button.enabled:
        ink, rgb = ink._replace(a=ink.a / 2), [sum(rgb) / 3] * 3
    r, g, b = (channel + glow * (1 - channel if glow > 0 else channel) for channel in rgb)
    face = shapes.box(atlas, (left, top), (width, height), 8 * ratio, Color(r, g, b, alpha))
    letters, extent = shapes.lettering(atlas, button, ratio, ink, outline=alpha < 0.5)
    corner = left + (width - extent[0]) / 2, top + (height - extent[1]) / 2
    return np.concatenate([face, shapes.moved(letters, corner)])
