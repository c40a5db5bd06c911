"""Text and boxes as quads: (n, 12) rows of x0 y0 x1 y1, u0 v0 u1 v1, r g b a, in real pixels."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from engine.geometry.arrays import Bytes, Floats
from engine.model.color import Color
from engine.ui.atlas import Atlas
from engine.ui.elements import Button, Label, Text
from engine.ui.fields import Pair
from engine.ui.text.fonts import Font
from engine.ui.text.typesetting import BASELINE, LINE_HEIGHT, typeset

NO_QUADS: Floats = np.zeros((0, 12), np.float32)


def lettering(
    atlas: Atlas,
    element: Text | Label | Button,
    ratio: float,
    color: Color,
    *,
    outline: bool,
    align: float | None = 0.5,
    width: float | None = None,
) -> tuple[Floats, Pair]:
    """An element's text with its top left at the origin, and its extent.

    `align` is from 0 (left) to 1 (right); None puts each line on the side where it begins.
    """
    em = element.font_size * ratio
    size = min(max(round(em), 1), atlas.largest_glyph)
    stretch = em / size if size == atlas.largest_glyph else 1.0
    lines = typeset(element.text, element.font, width and width / element.font_size)
    widest, pitch = max((line.width for line in lines), default=0.0), em / stretch
    phases = 3 if size < 32 else 1  # Small text needs places between pixels to be evenly spaced.
    placed = [
        (glyph, *divmod(round((glyph.x * pitch + indent) * phases), phases), baseline)
        for row, line in enumerate(lines)
        for side in [line.right_to_left if align is None else align]
        for indent in [round((widest - line.width) * pitch * side)]
        for baseline in [round((row * LINE_HEIGHT + BASELINE) * pitch)]
        for glyph in line.glyphs
    ]
    layers = [(max(round(size / 14), 1), _contrast(color))] if outline else []
    quads = np.empty((len(layers) + 1, len(placed), 12), np.float32)
    if placed:
        for layer, (radius, tint) in zip(quads, [*layers, (0, color)], strict=True):
            layer[:, :9] = [
                atlas.sprites.get(key := (glyph.font, glyph.id, size, phase / phases, radius))
                or atlas.add(key, partial(Font.rasterise, *key))
                for glyph, _, phase, _ in placed
            ]
            layer[:, 8:] = np.where(
                layer[:, 8:9], (1, 1, 1, tint.a), tint
            )  # Emoji keep their hues.
        pens = np.array([(x, y + round(glyph.y * pitch)) for glyph, x, _, y in placed])
        quads[..., :4] = (quads[..., :4] + np.tile(pens, 2)) * stretch
    return quads[quads[..., 0] < quads[..., 2]], (widest * em, len(lines) * LINE_HEIGHT * em)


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
    texels = np.array([(0, r), (r + 1.5, r + 1.5), (r + 3, 2 * r + 3)])
    quads = np.empty((3, 3, 12), np.float32)
    quads[..., 0:4:2] = left + np.array([(0, r), (r, width - r), (width - r, width)])
    quads[..., 1:4:2] = top + np.array([(0, r), (r, height - r), (height - r, height)])[:, None]
    quads[..., 4:8:2] = u + texels / atlas.width
    quads[..., 5:8:2] = v + texels[:, None] / atlas.height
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


def clipped(quads: Floats, edges: Sequence[float]) -> Floats:
    """The parts of quads that lie within a left, top, right and bottom edge."""
    left, top, right, bottom = edges
    boxes = quads[:, :4].clip((left, top, left, top), (right, bottom, right, bottom))
    showing = (boxes[:, :2] < boxes[:, 2:]).all(axis=1)
    kept, boxes = quads[showing], boxes[showing]
    uv_per_pixel = (kept[:, 6:8] - kept[:, 4:6]) / (kept[:, 2:4] - kept[:, :2])
    kept[:, 4:8] += (boxes - kept[:, :4]) * np.tile(uv_per_pixel, 2)
    kept[:, :4] = boxes
    return kept


def outside(quads: Floats, edges: Sequence[float]) -> Floats:
    """The parts of quads that `clipped` leaves out."""
    (left, top, right, bottom), far = edges, 1e9
    around = [
        (-far, -far, far, top), (-far, bottom, far, far),
        (-far, top, left, bottom), (right, top, far, bottom),
    ]  # fmt: skip
    return np.concatenate([clipped(quads, side) for side in around])
