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
    numbers: list[float] = []  # Plain floats: for a short text, numpy's calls cost more.
    for radius, tint in [*layers, (0, color)]:
        plain, emoji = tuple(tint), (1.0, 1.0, 1.0, tint.a)  # Emoji keep their hues.
        for glyph, x, phase, baseline in placed:
            key = glyph.font, glyph.id, size, phase / phases, radius
            region = atlas.regions.get(key) or atlas.add(key, partial(Font.rasterise, *key))
            left, top, right, bottom, u0, v0, u1, v1, has_colors = region
            if left < right:
                y = baseline + round(glyph.y * pitch)
                numbers += left + x, top + y, right + x, bottom + y, u0, v0, u1, v1
                numbers += emoji if has_colors else plain
    quads = np.array(numbers, np.float32).reshape(-1, 12)
    if stretch != 1:
        quads[:, :4] *= stretch
    extent = widest * em, max(len(lines), 1) * LINE_HEIGHT * em
    side = bool(lines and lines[0].right_to_left) if align is None else align
    return quads, extent, side


def _contrast(color: Color) -> Color:
    grey = 0.0 if 0.3 * color.r + 0.59 * color.g + 0.11 * color.b > 0.25 else 1.0
    # Faded text loses its outline first, which would otherwise show through it.
    return Color(grey, grey, grey, 0.85 * color.a**2)
