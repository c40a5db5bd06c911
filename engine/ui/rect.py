"""Rectangles on the screen."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

Pair: TypeAlias = tuple[float, float]


class Rect(NamedTuple):
    """A rectangle in logical pixels, from the top left of the frame, as `widget.rect` gives it."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        """The x of its right edge."""
        return self.left + self.width

    @property
    def bottom(self) -> float:
        """The y of its bottom edge."""
        return self.top + self.height

    @property
    def center(self) -> Pair:
        """Its middle, as `world.input.click` takes it."""
        return self.left + self.width / 2, self.top + self.height / 2

    def contains(self, point: Pair) -> bool:
        """Whether a point is in it. The right and bottom edges are not."""
        return self.left <= point[0] < self.right and self.top <= point[1] < self.bottom

    def moved(self, right: float, down: float) -> Rect:
        """Internal: the same rectangle elsewhere."""
        return Rect(self.left + right, self.top + down, self.width, self.height)

    def inset(self, across: float, down: float | None = None) -> Rect:
        """Internal: with each edge moved inward: the top and bottom by `down`, if that is given."""
        down = across if down is None else down
        width, height = max(self.width - 2 * across, 0), max(self.height - 2 * down, 0)
        return Rect(self.left + across, self.top + down, width, height)

    def intersection(self, other: Rect | None) -> Rect:
        """Internal: the part that is in `other` too, which may have no area."""
        if other is None:
            return self
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Rect(left, top, max(right - left, 0), max(bottom - top, 0))

    def place(self, size: Pair, pivot: Pair) -> Rect:
        """Internal: a box placed inside this one, by an anchor's fractions."""
        spare = self.width - size[0], self.height - size[1]
        return Rect(self.left + spare[0] * pivot[0], self.top + spare[1] * pivot[1], *size)
