"""Fonts, and breaking text into lines of glyphs."""

from __future__ import annotations

import io
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import AssetError
from engine.geometry.arrays import Bytes

# A glyph is a character with its accents, or a run in a script whose letters join or reorder.
_GLYPH = re.compile(r"[\u0590-\u109f][\u0590-\u109f ]{0,47}|.[\u0300-\u036f]*")
_UNDRAWN = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
# Tried in turn for a character that the chosen font lacks: the built-in one has little but ASCII.
_SYSTEM_FONTS = (
    "DejaVuSans.ttf", "NotoSans-Regular.ttf", "arial.ttf", "Arial Unicode.ttf",
    "NotoSansCJK-Regular.ttc", "msyh.ttc", "malgun.ttf", "seguisym.ttf",
)  # fmt: skip
LINE_HEIGHT = 1.25  # In ems, as is the next.
BASELINE = 0.98  # Below a line's top; it centres capitals.


class Face:
    """A font at one size in pixels."""

    def __init__(self, font: Any, size: int) -> None:
        self.font, self.size = font, size
        self._fonts: dict[str, tuple[Any, str]] = {}
        self._advances: dict[tuple[str, str], float] = {}

    def _resolve(self, glyph: str) -> tuple[Any, str]:
        """The font that can draw a glyph; failing that, its letter without accents."""
        if glyph not in self._fonts:
            found = self.font, glyph
            if not _has(self.font, glyph[0]):
                others = (font.font_variant(size=self.size) for font in _system_fonts())
                font = next((font for font in others if _has(font, glyph[0])), None)
                found = (
                    (font, glyph) if font else (found[0], unicodedata.normalize("NFD", glyph)[0])
                )
            self._fonts[glyph] = found
        return self._fonts[glyph]

    def advance(self, glyph: str, following: str) -> float:
        """How far the pen moves past a glyph, kerning included."""
        pair = glyph, following
        if pair not in self._advances:
            if len(self._advances) > 20_000:
                self._advances.clear()
                self._fonts.clear()
            font, drawn = self._resolve(glyph)
            after = following if (drawn + following).isascii() else ""
            plain = {"features": ["-liga"]} if font.layout_engine else {}  # Drawn one by one.
            self._advances[pair] = font.getlength(drawn + after, **plain) - font.getlength(after)
            if glyph == " ":  # Outlines would close a narrower gap.
                self._advances[pair] = max(self._advances[pair], 0.3 * self.size)
        return self._advances[pair]

    def rasterise(self, glyph: str, stroke: int, shift: float) -> tuple[Bytes, int, int]:
        """Coverage `shift` of a pixel right of the pen, and its top left relative to the pen."""
        from PIL import Image, ImageDraw

        font, drawn = self._resolve(glyph)
        left, top, right, bottom = font.getbbox(drawn, anchor="ls", stroke_width=stroke)
        image = Image.new("L", (right - left + 1, max(bottom - top, 1)))
        ImageDraw.Draw(image).text(
            (shift - left, -top), drawn, 255, font, "ls", stroke_width=stroke, stroke_fill=255
        )
        return np.asarray(image), left, top

    def lines(self, text: str, width: float | None) -> Iterator[tuple[list[str], list[float]]]:
        """Each line's glyphs, and the pen's place before each of them and after the last."""
        for paragraph in unicodedata.normalize("NFC", text).expandtabs(4).splitlines():
            glyphs = _GLYPH.findall(_UNDRAWN.sub("", paragraph))
            pens, start, space = [0.0], 0, -1
            for index, (glyph, following) in enumerate(
                zip(glyphs, [*glyphs[1:], ""], strict=False)
            ):
                pens.append(pens[-1] + self.advance(glyph, following))
                if glyph == " ":
                    space = index
                elif width is not None and index > start and pens[-1] - pens[start] > width:
                    end, after = (space, space + 1) if space > start else (index, index)
                    yield glyphs[start:end], [pen - pens[start] for pen in pens[start : end + 1]]
                    start = after
            yield glyphs[start:], [pen - pens[start] for pen in pens[start:]]


@lru_cache(maxsize=64)
def face(path: str | Path | None, size: int) -> Face:
    """A font file, or the built-in font, at a size in pixels. Raises `AssetError`."""
    from PIL import ImageFont

    if path is None:
        return Face(ImageFont.load_default(size), size)
    try:
        return Face(ImageFont.truetype(io.BytesIO(_file(Path(path))), size), size)
    except OSError as error:
        raise AssetError(path, f"not a TrueType or OpenType font: {error}") from error


@lru_cache(maxsize=256)
def measure(text: str, path: str | Path | None, size: float) -> tuple[float, float]:
    """The width and height of unwrapped text."""
    widths = [pens[-1] for _, pens in face(path, 64).lines(text, None)]
    return max(widths, default=0) * size / 64, max(len(widths), 1) * LINE_HEIGHT * size


@lru_cache(maxsize=8)
def _file(path: Path) -> bytes:
    from engine.formats.files import read_bytes

    return read_bytes(path)


@lru_cache(maxsize=1)
def _system_fonts() -> list[Any]:
    from PIL import ImageFont

    found = []
    for name in _SYSTEM_FONTS:
        try:
            found.append(ImageFont.truetype(name))
        except OSError:
            continue
    return found


def _has(font: Any, character: str) -> bool:
    """Pillow cannot be asked, but what a font lacks is drawn just as a noncharacter is."""
    return character == " " or bytes(font.getmask(character)) != bytes(font.getmask("\uffff"))
