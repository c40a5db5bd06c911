"""Where text may be cut: between characters as readers count them, and between lines.

ICU does it, with dictionaries for Thai, Lao, Khmer and Burmese, which put no spaces between
words. It is large, so Latin text does without it.
"""

from __future__ import annotations

import itertools
import re

_FIRST_COMBINING_MARK = "\u0300"
_LATIN_PIECE = re.compile(r".+?(?: +|(?<=\w-)(?=[^\W\d])|(?<=\xad)(?! )|$)")


def graphemes(text: str) -> list[str]:
    """Each letter with its marks, each syllable that joins, and each whole emoji."""
    if max(text, default="") < _FIRST_COMBINING_MARK:
        return list(text)
    return _pieces(text, "CharacterBreaker")


def line_breaks(paragraph: str) -> list[int]:
    """The indices at which a line may end, the paragraph's length being the last."""
    if max(paragraph, default="") < _FIRST_COMBINING_MARK:
        return [piece.end() for piece in _LATIN_PIECE.finditer(paragraph)]
    return list(itertools.accumulate(map(len, _pieces(paragraph, "LineBreaker"))))


def _pieces(text: str, breaker: str) -> list[str]:
    # `breakers` imports `locale` from C, where PyInstaller would not see it.
    from icu4py import breakers, locale

    return list(getattr(breakers, breaker)(text, locale.Locale("en")))
