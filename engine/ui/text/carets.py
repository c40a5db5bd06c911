"""The places between the letters of one line, for editing it."""

from __future__ import annotations

import bisect
import itertools
from functools import lru_cache
from pathlib import Path

from engine.ui.text.breaks import graphemes
from engine.ui.text.fonts import default_font, load_font
from engine.ui.text.shaping import Paragraph
from engine.ui.text.typesetting import set_line


class Carets:
    """Where a caret can stand in a line, by index and in ems from its left end. `of` makes one."""

    def __init__(self, text: str, font: Path | None) -> None:
        paragraph = Paragraph(text, load_font(font) if font else default_font())
        line = set_line(paragraph, 0, len(text))
        self.width, self.right_to_left = line.width, line.right_to_left
        self.stops = [0, *itertools.accumulate(map(len, graphemes(text)))]
        clusters: dict[int, tuple[float, float]] = {}  # By their first letter: left and right.
        pen = 0.0
        for glyph in line.glyphs:
            letter = bisect.bisect_right(self.stops, glyph.source) - 1
            clusters[letter] = clusters.get(letter, (pen,))[0], (pen := pen + glyph.advance)
        self._letters: list[tuple[float, float]] = []  # Where each begins and ends, as it is read.
        for first, end in itertools.pairwise([*sorted(clusters), len(self.stops) - 1]):
            run = bisect.bisect_right(paragraph.runs, self.stops[first], key=lambda run: run.end)
            start, stop = clusters[first][:: -1 if paragraph.runs[run].level % 2 else 1]
            count = end - first  # The letters of a ligature share it evenly.
            self._letters += itertools.pairwise(
                start + (stop - start) * n / count for n in range(count + 1)
            )

    @staticmethod
    @lru_cache(maxsize=8)
    def of(text: str, font: Path | None) -> Carets:
        """Those of text with no line feed or control character in it."""
        return Carets(text, font)

    def x(self, index: int) -> float:
        """The caret at an index stands at the end of the letter before it."""
        letter = min(bisect.bisect_left(self.stops, index), len(self._letters))
        return (
            self._letters[letter - 1][1] if letter else self._letters[0][0] if self._letters else 0
        )

    def nearest(self, x: float) -> int:
        """The index whose caret is closest to `x`."""
        return min(self.stops, key=lambda index: abs(self.x(index) - x))

    def beside(self, index: int, step: int) -> int:
        """The index one letter later, or earlier if `step` is -1."""
        place = bisect.bisect_left(self.stops, index) + step
        return self.stops[min(max(place, 0), len(self.stops) - 1)]

    def spans(self, start: int, end: int) -> list[tuple[float, float]]:
        """The left and right of what a selection covers: mixed directions split it."""
        first, last = (bisect.bisect_left(self.stops, index) for index in (start, end))
        spans: list[tuple[float, float]] = []
        for left, right in sorted(map(sorted, self._letters[first:last])):
            joined = spans and left - spans[-1][1] < 1e-6
            spans.append((spans.pop()[0] if joined else left, right))
        return spans
