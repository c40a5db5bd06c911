"""Where the parts of controls are, which drawing and the mouse must agree on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from engine.ui.containers import Row
from engine.ui.controls import Dropdown, Slider, TextField
from engine.ui.layout.node import LayoutNode
from engine.ui.rect import Pair, Rect

_MOST_ROWS = 8
_LIST_PADDING = 4


def knob_travel(slider: Slider, box: Rect) -> Rect:
    """The line along which the middle of a slider's knob runs. The number stands right of it."""
    em = slider.font_size
    longest = max(len(slider.format(value)) for value in (slider.minimum, slider.maximum))
    number = (0.62 * max(longest, 4) + 0.6) * em if slider.show_value else 0
    return Rect(box.left + em / 2, box.center[1], max(box.width - em - number, 1), 0)


def text_area(control: Dropdown | TextField, box: Rect) -> Rect:
    return box.inset(control.font_size / 2, 0)


def scroll_track(node: LayoutNode) -> Rect:
    """The strip along a scrolling container's edge in which its bar can be grabbed."""
    if isinstance(node.element, Row):
        return node.rect.place((node.rect.width - 16, 12), (0.5, 1))
    return node.rect.place((12, node.rect.height - 16 * node.is_solid), (1, 0.5))


def scroll_thumb(node: LayoutNode) -> Rect:
    track, at = scroll_track(node), node.scrolled / node.overflow
    if isinstance(node.element, Row):
        return track.place((_thumb_length(track.width, node.overflow), 6), (at, 0.5))
    return track.place((6, _thumb_length(track.height, node.overflow)), (0.5, at))


def _thumb_length(track: float, overflow: float) -> float:
    return max(track * track / (track + overflow), min(24, track / 2))


@dataclass
class OptionList:
    """An open drop-down's list. It hangs below `box`, or above it where there is more room."""

    dropdown: Dropdown
    box: Rect
    screen: Rect
    highlighted: int = 0
    first: int = 0  # The top row's option.

    @property
    def _row_height(self) -> int:
        return round(1.7 * self.dropdown.font_size)

    @property
    def count(self) -> int:
        """How many rows show."""
        room = max(self.screen.bottom - self.box.bottom, self.box.top) - 4 * _LIST_PADDING
        return min(len(self.dropdown.options), _MOST_ROWS, max(int(room / self._row_height), 1))

    @property
    def rect(self) -> Rect:
        height = self.count * self._row_height + 2 * _LIST_PADDING
        top = self.box.bottom + _LIST_PADDING
        if top + height > self.screen.bottom:
            top = self.box.top - _LIST_PADDING - height
        return Rect(self.box.left, top, self.box.width, height)

    def rows(self) -> Iterator[tuple[int, Rect]]:
        """Each option that shows, by its index."""
        top = self.rect.inset(_LIST_PADDING)._replace(height=self._row_height)
        for row in range(self.count):
            yield self.first + row, top.moved(0, row * self._row_height)

    def option_at(self, point: Pair) -> int | None:
        return next((index for index, row in self.rows() if row.contains(point)), None)

    def thumb(self) -> Rect | None:
        """The scroll bar, if some options do not show."""
        track, hidden = self.rect.inset(2, 8), len(self.dropdown.options) - self.count
        length = _thumb_length(track.height, hidden * self._row_height)
        return track.place((4, length), (1, self.first / hidden)) if hidden else None

    def scroll(self, rows: int) -> None:
        self.first = max(min(self.first + rows, len(self.dropdown.options) - self.count), 0)

    def highlight(self, index: int) -> None:
        """Scrolling it into view."""
        self.highlighted = index = min(max(index, 0), len(self.dropdown.options) - 1)
        self.first = max(min(self.first, index), index - self.count + 1)
