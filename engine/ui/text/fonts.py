"""Font files, and the pictures of their glyphs."""

from __future__ import annotations

import io
import math
import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import uharfbuzz as hb

from engine.errors import AssetError
from engine.geometry.arrays import Bytes


class Font:
    """One typeface, at any size. `load_font` and the search for fallbacks make and keep them."""

    def __init__(self, data: Any) -> None:
        face = hb.Face(data)
        self.shaper = hb.Font(face)
        self._covered: set[str] = set()
        self.units_per_em: int = face.upem
        self.has_color: bool = face.has_color_png or face.has_color_paint or face.has_color_layers
        self.is_drawable = self.has_color or bool({"glyf", "CFF ", "CFF2"} & {*face.table_tags})

    def covers(self, text: str) -> bool:
        """Whether it has a glyph for all that shows of `text`, whole or as letters and marks."""
        return self._covered.issuperset(text) or all(
            self._has(character) or all(map(self._has, unicodedata.normalize("NFD", character)))
            for character in unicodedata.normalize("NFC", text)
        )

    def _has(self, character: str) -> bool:
        if self.shaper.get_nominal_glyph(ord(character)) or _is_blank(character):
            self._covered.add(character)
        return character in self._covered

    def rasterise(
        self, glyph: int, size: int, shift: float, outline: int
    ) -> tuple[Bytes, int, int]:
        """A glyph `shift` of a pixel right of the pen, and its top left relative to the pen.

        It is (height, width) coverage or, for a glyph with colours of its own, RGBA. With an
        `outline` it is the coverage of all that lies within so many pixels of the glyph.
        """
        texels, left, top = self._draw(glyph, size, shift)
        if outline and texels.size:
            coverage = texels if texels.ndim == 2 else texels[..., 3]
            return _dilated(coverage, outline), left - outline, top - outline
        return texels, left, top

    def _draw(self, glyph: int, size: int, shift: float) -> tuple[Bytes, int, int]:
        scale, extents = size / self.units_per_em, self.shaper.get_glyph_extents(glyph)
        if not extents or not 0 < max(abs(extents.width), abs(extents.height)) * scale < 16 * size:
            return np.zeros((0, 0), np.uint8), 0, 0
        if self.has_color and len(png := self.shaper.get_glyph_color_png(glyph)):
            from PIL import Image

            left, top, width, height = (round(length * scale) for length in extents)
            picture = Image.open(io.BytesIO(png.data), formats=["PNG"]).convert("RGBA")
            fitted = picture.resize((max(width, 1), max(-height, 1)), Image.Resampling.LANCZOS)
            return np.asarray(fitted), left, -top
        face = self.shaper.face
        painted = self.has_color and bool(
            face.glyph_has_color_paint(glyph) or face.get_glyph_color_layers(glyph)
        )
        raster = hb.RasterPaint() if painted else hb.RasterDraw()
        raster.transform = scale, 0, 0, scale, shift, 0
        raster.set_glyph_extents(extents)
        (raster.paint_glyph if painted else raster.draw_glyph)(self.shaper, glyph)
        if (image := raster.render()) is None:
            return np.zeros((0, 0), np.uint8), 0, 0
        left, bottom, width, height, stride = image.extents
        rows = np.frombuffer(image.buffer, np.uint8).reshape(height, stride)[::-1]
        pixels = _straight_rgba(rows[:, : 4 * width]) if painted else rows[:, :width]
        return pixels, left, -bottom - height


@lru_cache(maxsize=32)
def load_font(path: Path) -> Font:
    """A TrueType or OpenType file, or the first font of a collection. Raises `AssetError`."""
    from engine.formats.files import read_bytes

    font = Font(read_bytes(path))
    if not font.is_drawable:
        raise AssetError(path, "not a TrueType or OpenType font")
    return font


@cache
def default_font() -> Font:
    """The font that comes with Pillow. It has little but ASCII."""
    from PIL import ImageFont

    bundled: Any = ImageFont.load_default(10)
    return Font(bundled.font_bytes)


def _is_blank(character: str) -> bool:
    """Spaces, joiners, direction marks and variation selectors need no glyph of their own."""
    invisible = unicodedata.category(character) == "Cf" and not "\u0600" <= character <= "\u08ff"
    selector = "\ufe00" <= character <= "\ufe0f" or "\U000e0100" <= character <= "\U000e01ef"
    return invisible or selector or character.isspace()


def _dilated(coverage: Bytes, radius: int) -> Bytes:
    height, width = coverage.shape
    grown = np.zeros((height + 2 * radius, width + 2 * radius), np.uint8)
    smeared, reach = grown[:height].copy(), 0
    for down in range(radius, -1, -1):  # A disc's rows, from the narrowest to the widest.
        while math.hypot(reach, down) <= radius + 0.3:
            for x in {radius - reach, radius + reach}:
                np.maximum(part := smeared[:, x : x + width], coverage, out=part)
            reach += 1
        for y in {radius - down, radius + down}:
            np.maximum(part := grown[y : y + height], smeared, out=part)
    return grown


def _straight_rgba(rows: Bytes) -> Bytes:
    """From rows of premultiplied blue, green, red and alpha."""
    texels = rows.reshape(len(rows), -1, 4)[..., [2, 1, 0, 3]]
    texels[..., :3] = np.minimum(texels[..., :3] * 255.0 / np.maximum(texels[..., 3:], 1), 255)
    return texels
