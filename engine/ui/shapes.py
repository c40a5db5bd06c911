"""Text and boxes as quads: (n, 12) rows of x0 y0 x1 y1, u0 v0 u1 v1, r g b a, in real pixels."""

from __future__ import annotations

from functools import partial

import numpy as np

from engine.geometry.arrays import Bytes, Floats
from engine.model.color import Color
from engine.ui import fonts
from engine.ui.atlas import Atlas
from engine.ui.elements import Button, Label, Pair, Text

NO_QUADS: Floats = np.zeros((0, 12), np.float32)


def lettering(
    atlas: Atlas,
    element: Text | Label | Button,
    ratio: float,
    color: Color,
    *,
    outline: bool,
    align: float = 0.5,
    width: float | None = None,
) -> tuple[Floats, Pair]:
    """An element's text with its top left at the origin, and its extent."""
    wanted = max(round(element.font_size * ratio), 1)
    size = min(wanted, atlas.largest_glyph)
    face, stretch = fonts.face(element.font, size), wanted / size
    lines = list(face.lines(element.text, width and width * ratio / stretch))
    widest = max((pens[-1] for _, pens in lines), default=0.0)
    phases = 3 if size < 32 else 1  # Small text needs places between pixels to be evenly spaced.
    placed = [
        (glyph, *divmod(round((pen + indent) * phases), phases), baseline)
        for row, (glyphs, pens) in enumerate(lines)
        for indent in [round((widest - pens[-1]) * align)]
        for baseline in [round((row * fonts.LINE_HEIGHT + fonts.BASELINE) * size)]
        for glyph, pen in zip(glyphs, pens, strict=False)
        if glyph != " "
    ]
    layers = [(max(round(size / 14), 1), _contrast(color))] if outline else []
    quads = np.empty((len(layers) + 1, len(placed), 12), np.float32)
    if placed:
        for layer, (stroke, tint) in zip(quads, [*layers, (0, color)], strict=True):
            layer[:, :8] = [
                atlas.sprites.get(key := (element.font, size, glyph, stroke, phase))
                or atlas.add(key, partial(face.rasterise, glyph, stroke, phase / phases))
                for glyph, _, phase, _ in placed
            ]
            layer[:, 8:] = tint
        quads[..., :4] += [(x, y, x, y) for _, x, _, y in placed]
        quads[..., :4] *= stretch
    return quads.reshape(-1, 12), (widest * stretch, len(lines) * fonts.LINE_HEIGHT * wanted)


def _contrast(color: Color) -> Color:
    grey = 0.0 if 0.3 * color.r + 0.59 * color.g + 0.11 * color.b > 0.25 else 1.0
    # Faded text loses its outline first, which would otherwise show through it.
    return Color(grey, grey, grey, 0.85 * color.a**2)


def box(atlas: Atlas, corner: Pair, extent: Pair, radius: float, color: Color) -> Floats:
    """A box with round corners, on whole pixels: a disc cut in nine, with its middle stretched."""
    left, top, width, height = map(round, (*corner, *extent))
    if width <= 0 or height <= 0:
        return NO_QUADS
    r = min(round(radius), width // 2, height // 2, 64)
    u, v = atlas.add(r, partial(_disc, r))[4:6]
    texels = np.array([(0, r), (r + 1.5, r + 1.5), (r + 3, 2 * r + 3)]) / atlas.side
    quads = np.empty((3, 3, 12), np.float32)
    quads[..., 0:4:2] = left + np.array([(0, r), (r, width - r), (width - r, width)])
    quads[..., 1:4:2] = top + np.array([(0, r), (r, height - r), (height - r, height)])[:, None]
    quads[..., 4:8:2] = u + texels
    quads[..., 5:8:2] = v + texels[:, None]
    quads[..., 8:] = color
    return quads.reshape(-1, 12) if r else quads[1, 1:2]


def _disc(radius: int) -> tuple[Bytes, int, int]:
    """Four quarter discs around a solid cross three texels wide."""
    outward = np.maximum(np.abs(np.arange(2 * radius + 3) - (radius + 1)) - 1.5, 0)
    distance = np.hypot(outward, outward[:, None])
    coverage = np.where(distance > 0, np.clip(radius + 0.5 - distance, 0, 1), 1)
    return (coverage * 255 + 0.5).astype(np.uint8), 0, 0


def moved(quads: Floats, corner: Pair) -> Floats:
    """Quads shifted, in place, by a whole number of pixels, so that glyphs stay sharp."""
    x, y = map(round, corner)
    quads[:, :4] += (x, y, x, y)
    return quads
