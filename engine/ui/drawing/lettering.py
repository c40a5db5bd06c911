"""Text as quads."""

from __future__ import annotations

import struct
from functools import partial
from pathlib import Path

import numpy as np

from engine.geometry.arrays import Floats
from engine.model.color import Color
from engine.ui.drawing.atlas import Atlas
from engine.ui.rect import Pair
from engine.ui.text.fonts import Font
from engine.ui.text.typesetting import BASELINE, LINE_HEIGHT, typeset

_QUAD = struct.Struct("12f")
_MOST_KEPT = 4096
_GlyphKey = tuple[Font, int, int, float, int]  # The arguments of `Font.rasterise`.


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
    rim, edge = max(round(size / 14), 1) * outline, _contrast(color)
    # A text that changes has most of its glyphs where they were, so their quads are kept.
    style, kept = (size, rim, *color), atlas.placed
    if len(kept) > _MOST_KEPT:
        kept.clear()
    outlines, letters = bytearray(), bytearray()  # Bytes join faster than arrays.
    for row, line in enumerate(lines):
        side = line.right_to_left if align is None else align
        indent = round((widest - line.width) * pitch * side)
        baseline = round((row * LINE_HEIGHT + BASELINE) * pitch)
        for face, glyph, _, x, y, _ in line.glyphs:
            across, down = round((x * pitch + indent) * phases), baseline + round(y * pitch)
            key = face, glyph, across, down, style
            if not (both := kept.get(key)):
                left, shift = across // phases, across % phases / phases
                both = kept[key] = (
                    _quad(atlas, (face, glyph, size, shift, rim), left, down, edge) if rim else b"",
                    _quad(atlas, (face, glyph, size, shift, 0), left, down, color),
                )
            outlines += both[0]
            letters += both[1]
    quads = np.frombuffer(outlines + letters, np.float32).reshape(-1, 12)
    if stretch != 1:
        quads[:, :4] *= stretch
    extent = widest * em, max(len(lines), 1) * LINE_HEIGHT * em
    side = bool(lines and lines[0].right_to_left) if align is None else align
    return quads, extent, side


def _quad(atlas: Atlas, key: _GlyphKey, x: int, y: int, tint: Color) -> bytes:
    """Nothing for a blank glyph."""
    region = atlas.regions.get(key) or atlas.add(key, partial(Font.rasterise, *key))
    left, top, right, bottom, u0, v0, u1, v1, has_colors = region
    if left == right:
        return b""
    r, g, b, a = (1, 1, 1, tint.a) if has_colors else tint  # Emoji keep their hues.
    return _QUAD.pack(left + x, top + y, right + x, bottom + y, u0, v0, u1, v1, r, g, b, a)


def _contrast(color: Color) -> Color:
    grey = 0.0 if 0.3 * color.r + 0.59 * color.g + 0.11 * color.b > 0.25 else 1.0
    # Faded text loses its outline first, which would otherwise show through it.
    return Color(grey, grey, grey, 0.85 * color.a**2)
