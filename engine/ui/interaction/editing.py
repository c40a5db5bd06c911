"""Typing in a text field."""

from __future__ import annotations

import re
from collections import deque

from engine.input.state import Input
from engine.ui.controls import TextField, one_line
from engine.ui.rect import Rect
from engine.ui.text.breaks import graphemes
from engine.ui.text.carets import Carets

_WORD = re.compile(r"\S+")
_BLINK_SECONDS = 0.53


class TextEditor:
    """The caret, selection and undo history of a text field, for as long as it has the focus."""

    def __init__(self, field: TextField) -> None:
        self.field = field
        self.anchor, self.caret = 0, len(field.value)  # The selection lies between them.
        self.still_seconds = 0.0
        self._start = 0.0
        self._undo: deque[tuple[str, int, int]] = deque(maxlen=100)
        self._redo: list[tuple[str, int, int]] = []
        self._typing_at: int | None = None  # Letters typed in a row are undone together.

    @property
    def caret_shows(self) -> bool:
        return self.still_seconds % (2 * _BLINK_SECONDS) < _BLINK_SECONDS

    @property
    def _carets(self) -> Carets:
        return Carets.of(self.field.value, self.field.font)

    def text_start(self, area: Rect) -> float:
        """Where the text begins, from the left of its area, so that the caret is in sight."""
        em, carets = self.field.font_size, self._carets
        spare, caret = area.width - carets.width * em, carets.x(self.caret) * em
        if spare >= 0:
            self._start = spare * carets.right_to_left
        else:
            self._start = min(max(self._start, -caret, spare), area.width - caret, 0)
        return self._start

    def point(self, x: float, area: Rect, extend: bool) -> None:
        """Put the caret where the mouse is."""
        ems = (x - area.left - self.text_start(area)) / self.field.font_size
        self._move(self._carets.nearest(ems), extend)

    def select_word(self) -> None:
        for word in _WORD.finditer(self.field.value):
            if word.start() <= self.caret <= word.end():
                self.anchor, self.caret = word.span()

    def read_keys(self, keys: Input) -> None:
        """Do what was pressed and typed in this step."""
        length = len(self.field.value)  # The program may have changed it.
        self.anchor, self.caret = min(self.anchor, length), min(self.caret, length)
        extend, by_word = is_held(keys, "shift"), is_held(keys, "ctrl") or is_held(keys, "alt")
        forward = -1 if self._carets.right_to_left else 1
        for key, step in (("left", -forward), ("right", forward)):
            if keys.repeated(key) and self.anchor != self.caret and not (extend or by_word):
                self._move((min if step < 0 else max)(self.anchor, self.caret), False)
            elif keys.repeated(key):
                self._move(self._beside(step, by_word), extend)
        for key, index in (("home", 0), ("end", length)):
            if keys.repeated(key):
                self._move(index, extend)
        for key, step in (("backspace", -1), ("delete", 1)):
            if keys.repeated(key):
                self._replace(
                    "", self._beside(step, by_word) if self.anchor == self.caret else None
                )
        self._read_shortcuts(keys)
        if keys.text:
            follows = self._typing_at == self.caret == self.anchor and " " not in keys.text
            self._replace(keys.text, remember=not follows)
            self._typing_at = self.caret

    def _read_shortcuts(self, keys: Input) -> None:
        start, end = sorted((self.anchor, self.caret))
        if keys.shortcut("a"):
            self.anchor, self.caret = 0, len(self.field.value)
        elif (cut := keys.shortcut("x")) or keys.shortcut("c"):
            if start < end:
                keys.clipboard = self.field.value[start:end]
            if cut:
                self._replace("")
        elif keys.shortcut("v"):
            self._replace(keys.clipboard.strip("\r\n"))
        elif (redo := keys.shortcut("y")) or keys.shortcut("z"):
            redo = redo or is_held(keys, "shift")
            source, sink = (self._redo, self._undo) if redo else (self._undo, self._redo)
            if source:
                sink.append((self.field.value, self.anchor, self.caret))
                self.field.value, self.anchor, self.caret = source.pop()
                self._typing_at = None

    def _beside(self, step: int, by_word: bool) -> int:
        if not by_word:
            return self._carets.beside(self.caret, step)
        words = list(_WORD.finditer(text := self.field.value))
        if step < 0:
            return max((word.start() for word in words if word.start() < self.caret), default=0)
        return min((word.end() for word in words if word.end() > self.caret), default=len(text))

    def _move(self, index: int, extend: bool) -> None:
        self.anchor, self.caret = self.anchor if extend else index, index
        self.still_seconds, self._typing_at = 0.0, None

    def _replace(self, text: str, other_end: int | None = None, remember: bool = True) -> None:
        """Put text in place of the selection, or of what is between the caret and `other_end`."""
        old = self.field.value
        start, end = sorted((self.anchor if other_end is None else other_end, self.caret))
        room = max(self.field.max_length - len(old) + end - start, 0)
        text = one_line(text[: room + 1])
        if len(text) > room:
            text = "".join(graphemes(text)[:-1])
        if (new := old[:start] + text + old[end:]) != old:
            if remember:
                self._undo.append((old, self.anchor, self.caret))
            self._redo.clear()
            self.field.value = new
        self._move(start + len(text), False)


def is_held(keys: Input, modifier: str) -> bool:
    """In a slow frame, a key can go down and its modifier come up within one step."""
    return keys.down(modifier) or keys.released(modifier)
