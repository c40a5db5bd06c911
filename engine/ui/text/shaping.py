"""Cutting a paragraph into runs of one direction, script and font, and shaping each."""

from __future__ import annotations

import itertools
import locale
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import uharfbuzz as hb

from engine.ui.text import bidi, fallback
from engine.ui.text.breaks import graphemes
from engine.ui.text.fonts import Font, default_font

_NARROWEST_SPACE = 0.3  # Ems, in the default font: outlines would close its own narrower gap.


class Run(NamedTuple):
    """The characters of a paragraph from `start` to `end`. An odd `level` runs leftward."""

    start: int
    end: int
    level: int
    script: str
    font: Font


class Glyph(NamedTuple):
    """A font's glyph for the text from the index `source` on. Lengths are ems, right and down."""

    font: Font
    id: int
    source: int
    x: float
    y: float
    advance: float


class Paragraph:
    """Text with no line feed in it, cut into runs. One is made to set its lines."""

    def __init__(self, text: str, font: Font) -> None:
        self.text, self._language = text, _language(text)
        self._code_points = list(map(ord, text))
        if text.isascii() and font.covers(text):
            self.level, self.runs = 0, [Run(0, len(text), 0, "Latn", font)]
        else:
            self.level, levels = bidi.resolve_levels(text)
            self.runs = self._cut(levels, font)

    def _cut(self, levels: list[int], chosen: Font) -> list[Run]:
        letters = graphemes(self.text)
        starts = itertools.accumulate(map(len, letters), initial=0)
        scripts = [_script(letter[0]) for letter in letters]
        scripts = ["Hani" if each in ("Hira", "Kana") else each for each in scripts]  # One font.
        # Spaces, digits and punctuation belong to the script that they follow.
        current = next(filter(None, scripts), "Zyyy")
        filled = [current := script or current for script in scripts]
        usual = dict.fromkeys(filled, chosen)
        if chosen is default_font():  # It has no accents, and one word in two fonts looks broken.
            for script in {*filled} - {"Zyyy"}:
                own = {each[0] for each, its in zip(letters, scripts, strict=True) if its == script}
                usual[script] = self._font("".join(sorted(own)), chosen, chosen)
        runs: list[Run] = []
        for start, letter, script in zip(starts, letters, filled, strict=False):
            style = levels[start], script, self._font(letter, usual[script], chosen)
            if runs and runs[-1][2:] == style:
                runs[-1] = Run(runs[-1].start, start + len(letter), *style)
            else:
                runs.append(Run(start, start + len(letter), *style))
        return runs

    def _font(self, letter: str, usual: Font, chosen: Font) -> Font:
        if usual.covers(letter) and (usual is chosen or not fallback.is_emoji(letter)):
            if "\ufe0f" not in letter or usual.has_color:
                return usual
        elif chosen.covers(letter):
            return chosen
        found = fallback.font_for(letter, self._language)
        return found or fallback.font_for(letter[0], self._language) or usual

    def shape(self, run: Run, pen: float) -> tuple[list[Glyph], float]:
        """A run's glyphs from left to right, starting at `pen`, and where the pen is then."""
        around = max(run.start - 5, 0)  # Letters join across runs; HarfBuzz looks five each way.
        buffer = hb.Buffer()
        context = self._code_points[around : run.end + 5]
        buffer.add_codepoints(context, run.start - around, run.end - run.start)
        buffer.direction = "rtl" if run.level % 2 else "ltr"
        buffer.script, buffer.language = run.script, self._language
        font, plain = run.font, run.font is default_font()
        hb.shape(font.shaper, buffer, {"liga": False} if plain else None)
        glyphs: list[Glyph] = []
        em = font.units_per_em
        for info, place in zip(buffer.glyph_infos, buffer.glyph_positions or (), strict=True):
            index, glyph, advance = around + info.cluster, info.codepoint, place.x_advance / em
            if self.text[index] == " " and (plain or advance > 1):  # Emoji fonts' are very wide.
                advance = _NARROWEST_SPACE
            elif not glyph:  # With no font for a letter, it is better bare than a box.
                bare = unicodedata.normalize("NFD", self.text[index])[0]
                if glyph := font.shaper.get_nominal_glyph(ord(bare)) or 0:
                    if glyphs and glyphs[-1].source == index:
                        continue
                    advance = font.shaper.get_glyph_h_advance(glyph) / em
            x, y = pen + place.x_offset / em, -place.y_offset / em
            glyphs.append(Glyph(font, glyph, index, x, y, advance))
            pen += advance
        return glyphs, pen


@lru_cache(maxsize=4096)
def _script(character: str) -> str | None:
    """Its ISO 15924 code, or None if all scripts use it."""
    buffer = hb.Buffer()
    buffer.add_str(character)
    buffer.guess_segment_properties()
    return buffer.script or None


def _language(text: str) -> str:
    """Which forms of Chinese characters to draw: as the text hints, or else as the user reads."""
    scripts = set() if text.isascii() else set(map(_script, {*text}))
    if not scripts.isdisjoint(("Hira", "Kana")):
        return "ja"
    if "Hang" in scripts:
        return "ko"
    if "Hani" not in scripts:
        return "und"
    users = (locale.getlocale()[0] or "").lower()[:2]  # "ja_JP" or, on Windows, "Japanese_Japan".
    return users if users in ("ja", "ko") else "zh"
