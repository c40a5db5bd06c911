"""An element's place among the others, and on the screen."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from engine.ui.containers import Container, Row
from engine.ui.controls import Control
from engine.ui.elements import Element, Label, Widget
from engine.ui.quad_batches import QuadBatch
from engine.ui.rect import Pair, Rect


class Activity(NamedTuple):
    """What the player is doing to a widget, as far as it shows."""

    hovered: bool = False
    pressed: bool = False
    focused: bool = False
    selection: tuple[int, int] = (0, 0)  # In a text field: where it began, and the caret.
    text_start: float = 0.0  # From the field's left, in pixels.
    caret_shows: bool = False


IDLE = Activity()


class LayoutNode:
    """The `Overlay` has one for each element, for as long as that is in the world.

    `children` are those that it places and that are not hidden. `rect` is in logical pixels, from
    the frame's top left or, in a tree that `follows` an entity, from that entity's point.
    """

    def __init__(self, entity: int, element: Element) -> None:
        self.entity, self.element = entity, element
        self.parent: LayoutNode | None = None
        self.children: list[LayoutNode] = []
        self.showing = False
        self.row = -1  # Its entity's, in the transform tree.
        self.read_placement()
        self.activity = IDLE
        # From layout.
        self.sizes: dict[float, Pair] = {}  # By the width that was offered.
        self.rect = Rect(0, 0, 0, 0)
        self.clip: Rect | None = None
        self.area: Rect | None = None  # Of a root: the frame or viewport that it was laid out in.
        self.wrap = math.inf  # Of text.
        self.overflow = 0.0  # How far a container can scroll.
        # From drawing, each with what it depended on: its own quads, and a root's whole tree.
        self.drawn: tuple[object, list[QuadBatch]] | None = None
        self.tree_drawn: list[QuadBatch] | None = None

    def read_placement(self) -> None:
        """Note whose viewport it keeps to, and whether it follows its entity."""
        element = self.element
        lift = element.offset if isinstance(element, Label) else self.widget.follow
        self.camera, self.follows = element.camera, lift is not None
        # Its row of `Followers`: the metres to its point, the furthest that it shows, z and camera.
        self.stand = (
            (*lift, element.max_distance or math.inf, element.z, self.camera or 0)
            if self.follows
            else ()
        )

    @property
    def widget(self) -> Widget:
        """The element of any node that has a parent or children."""
        assert isinstance(self.element, Widget)
        return self.element

    @property
    def control(self) -> Control:
        assert isinstance(self.element, Control)
        return self.element

    @property
    def container(self) -> Container:
        assert isinstance(self.element, Container)
        return self.element

    @property
    def scroll_axis(self) -> int:
        """0 for a row, which scrolls sideways, and 1 for any other container."""
        return int(not isinstance(self.element, Row))

    @property
    def scrolled(self) -> float:
        """A container's `scroll`, kept within what there is to scroll."""
        return min(self.container.scroll, self.overflow)

    @scrolled.setter
    def scrolled(self, pixels: float) -> None:
        self.container.scroll = min(max(pixels, 0), self.overflow)

    @property
    def root(self) -> LayoutNode:
        return self.parent.root if self.parent else self

    @property
    def visible_rect(self) -> Rect:
        """What scrolling and the viewport leave of `rect`."""
        return self.rect.intersection(self.clip)

    @property
    def is_solid(self) -> bool:
        """Whether it is a container with a background."""
        return isinstance(self.element, Container) and self.element.background.a > 0

    @property
    def on_background(self) -> bool:
        return self.is_solid or bool(self.parent and self.parent.on_background)

    def lineage(self) -> Iterator[LayoutNode]:
        """Itself, then its parent, and so on."""
        node: LayoutNode | None = self
        while node:
            yield node
            node = node.parent

    def walk(self) -> Iterator[LayoutNode]:
        """Itself and all below it, in the order of their entities."""
        yield self
        for child in self.children:
            yield from child.walk()

    def painted(self) -> Iterator[LayoutNode]:
        """Itself and all below it that is not scrolled out of sight, from back to front."""
        yield self
        for child in sorted(self.children, key=lambda child: child.element.z):
            if child.clip is None or min(child.visible_rect[2:]) > 0:
                yield from child.painted()

    def invalidate(self) -> LayoutNode:
        """Have it drawn again, and its tree laid out again. Gives the root."""
        self.drawn = None
        for node in self.lineage():
            node.sizes.clear()
        node.area = node.tree_drawn = None
        return node
