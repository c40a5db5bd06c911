"""Text as quads."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np

from engine.geometry.arrays import Floats
from engine.model.color import Color
from engine.ui.drawing.atlas import Atlas
from engine.ui.rect import Pair
from engine.ui.text.fonts import Font
from engine.ui.text.typesetting import BASELINE, LINE_HEIGHT, typeset


def lettering(
    atlas: Atlas,
    text: str,
    font: Path | None,
    em: float,
    color: Color,
    align: float | None,
    wrap: float,
    outline: bool,
) -> tuple[Floats, Pair, float]:
    """Text of `em` pixels with its top left at the origin, its extent, and the side it keeps to.

    Lines wrap at `wrap` ems. `align` is from 0 (left) to 1; None is the side where each begins.
    """
    size = min(max(round(em), 1), atlas.largest_glyph)
    stretch = em / size if size == atlas.largest_glyph else 1.0
    lines = typeset(text, font, wrap)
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
                atlas.regions.get(key := (glyph.font, glyph.id, size, phase / phases, radius))
                or atlas.add(key, partial(Font.rasterise, *key))
                for glyph, _, phase, _ in placed
            ]
            layer[:, 8:] = np.where(
                layer[:, 8:9], (1, 1, 1, tint.a), tint
            )  # Emoji keep their hues.
        quads[..., :4] += [(x, y + round(glyph.y * pitch)) * 2 for glyph, x, _, y in placed]
        quads[..., :4] *= stretch
    extent = widest * em, max(len(lines), 1) * LINE_HEIGHT * em
    side = bool(lines and lines[0].right_to_left) if align is None else align
    return quads[quads[..., 0] < quads[..., 2]], extent, side


def _contrast(color: Color) -> Color:
    grey = 0.0 if 0.3 * color.r + 0.59 * color.g + 0.11 * color.b > 0.25 else 1.0
    # Faded text loses its outline first, which would otherwise show through it.
    return Color(grey, grey, grey, 0.85 * color.a**2)
