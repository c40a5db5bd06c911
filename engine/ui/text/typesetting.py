"""Text as lines of placed glyphs. Lengths are ems, so one result serves every size."""

from __future__ import annotations

import bisect
import itertools
import math
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from engine.ui.text import bidi
from engine.ui.text.breaks import graphemes, line_breaks
from engine.ui.text.fonts import Font, default_font, load_font
from engine.ui.text.shaping import Glyph, Paragraph, Run

LINE_HEIGHT = 1.25
BASELINE = 0.98  # Below a line's top; it centres capitals.

UNDRAWN = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_SOFT_HYPHEN = "\xad"
_HANGING = " \u3000"  # Spaces that take no room at the end of a wrapped line.


class Line(NamedTuple):
    """Glyphs from left to right, placed from the left end of the baseline."""

    glyphs: list[Glyph]
    width: float
    right_to_left: bool


def typeset(text: str, font: Path | None, width: float = math.inf) -> list[Line]:
    """The lines of `text` in a font file or the default font, wrapped at `width`."""
    return (_typeset_short if len(text) < 100 else _typeset_long)(text, font, width)


def _typeset(text: str, font: Path | None, width: float) -> list[Line]:
    face = load_font(font) if font else default_font()
    lines = []
    for raw in text.expandtabs(4).splitlines():
        paragraph = Paragraph(UNDRAWN.sub("", raw), face)
        whole = set_line(paragraph, 0, len(paragraph.text))
        if whole.width <= width + 1e-6:
            lines.append(whole)
        else:
            lines += _wrap(paragraph, whole, width, face)
    return lines


# A crowd's labels are all kept, but a log that grows must not fill the memory with its past.
_typeset_short, _typeset_long = lru_cache(2048)(_typeset), lru_cache(16)(_typeset)


def set_line(paragraph: Paragraph, start: int, end: int) -> Line:
    """A part of a paragraph, shaped and put in the order in which it is seen."""
    if len(paragraph.runs) == 1 and end - start == len(paragraph.text):  # As most text is.
        return Line(*paragraph.shape(paragraph.runs[0], 0.0), paragraph.level == 1)
    first = bisect.bisect_right(paragraph.runs, start, key=lambda run: run.end)
    last = bisect.bisect_left(paragraph.runs, end, key=lambda run: run.start)
    runs = [
        Run(max(run.start, start), min(run.end, end), run.level, run.script, run.font)
        for run in paragraph.runs[first:last]
    ]
    glyphs, pen = [], 0.0
    for place in bidi.visual_order([run.level for run in runs]):
        shaped, pen = paragraph.shape(runs[place], pen)
        glyphs += shaped
    return Line(glyphs, pen, paragraph.level == 1)


def _wrap(paragraph: Paragraph, whole: Line, width: float, font: Font) -> Iterator[Line]:
    text = paragraph.text
    advances = [0.0] * len(text)
    for glyph in whole.glyphs:
        advances[glyph.source] += glyph.advance
    pens = [0.0, *itertools.accumulate(advances)]
    hyphen = set_line(Paragraph("-", font), 0, 1)

    def trimmed(start: int, end: int) -> int:
        return start + len(text[start:end].rstrip(_HANGING))

    def fits(start: int, end: int) -> bool:
        extra = hyphen.width if text[end - 1] == _SOFT_HYPHEN else 0
        return pens[trimmed(start, end)] - pens[start] + extra <= width + 1e-6

    def finish(start: int, end: int) -> Line:
        line = set_line(paragraph, start, trimmed(start, end))
        if text[end - 1] != _SOFT_HYPHEN or line.right_to_left:
            return line
        dash = hyphen.glyphs[0]._replace(source=end - 1, x=line.width)
        return Line([*line.glyphs, dash], line.width + hyphen.width, False)

    start = 0
    for word, end in itertools.pairwise([0, *line_breaks(text)]):
        if word > start and not fits(start, end):
            yield finish(start, word)
            start = word
        if not fits(start, end):  # A word too long for any line is cut between its letters.
            letters = graphemes(text[word : trimmed(word, end)])
            cuts = itertools.accumulate(map(len, letters), initial=word)
            for cut, following in itertools.pairwise(cuts):
                if cut > start and not fits(start, following):
                    yield finish(start, cut)
                    start = cut
    yield finish(start, len(text))


def measure(
    text: str, font: Path | None, size: float, wrap: float = math.inf
) -> tuple[float, float]:
    """The width and height of text of `size` pixels to the em, wrapped at `wrap` pixels."""
    lines = typeset(text, font, wrap / size)
    widest = max((line.width for line in lines), default=0)
    return widest * size, max(len(lines), 1) * LINE_HEIGHT * size
