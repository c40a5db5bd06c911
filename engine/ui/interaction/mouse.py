"""Working the controls with the mouse."""

from __future__ import annotations

import math

from engine.input.state import Input
from engine.ui.containers import Container
from engine.ui.controls import Slider, TextField
from engine.ui.interaction.focus import Focus
from engine.ui.interaction.picking import pick
from engine.ui.layout.arranging import value_box
from engine.ui.layout.node import LayoutNode
from engine.ui.layout.parts import OptionList, knob_travel, scroll_thumb, scroll_track, text_area
from engine.ui.rect import Pair

_BUTTONS = ("mouse_left", "mouse_right", "mouse_middle")
_WHEEL_PIXELS = 60
_DOUBLE_CLICK_SECONDS = 0.4


class Mouse:
    """What the cursor is on, and what it holds. A world has one."""

    def __init__(self, focus: Focus) -> None:
        self._focus, self._overlay = focus, focus.overlay
        self.hovered: LayoutNode | None = None
        self.pressed: LayoutNode | None = None
        self._point = self._pressed_at = (math.inf, math.inf)
        self._seconds_since_press = math.inf
        self._grip: float | None = None  # How far along a scroll bar it was grabbed.
        self._notches = 0.0  # A touchpad gives parts of one.

    def read(self, player: Input, dt: float) -> None:
        """Do what it did in this step, and keep that from the game."""
        point = player.mouse.x, player.mouse.y
        moved, self._point = point != self._point, point
        self._seconds_since_press += dt
        if player.captured:
            self.hovered = self.pressed = None
            return
        if options := self._overlay.open_list:
            self._choose(options, player, moved)
            taken = True
        else:
            self.hovered, scroller, taken = pick(self._overlay, point)
            if scroller and player.wheel:
                scroller.scrolled -= player.wheel * _WHEEL_PIXELS
            if player.pressed("mouse_left"):
                self._press(player.down("shift"))
            elif moved and self.pressed:
                self._drag(self.pressed, extend=True)
        if player.released("mouse_left"):
            pressed, self.pressed = self.pressed, None
            if pressed and pressed is self.hovered and not isinstance(pressed.element, Container):
                self._focus.activate(pressed, by_keys=False)
        if taken:
            for name in (*filter(player.pressed, _BUTTONS), "wheel"):
                player.consume(name)

    def _choose(self, options: OptionList, player: Input, moved: bool) -> None:
        self.hovered = self.pressed = None
        self._notches += player.wheel
        options.scroll(-int(self._notches))
        self._notches %= math.copysign(1, self._notches)
        under = options.option_at(self._point)
        if under is not None and (moved or player.wheel):
            options.highlighted = under
        if player.pressed("mouse_left"):
            self._focus.close_list(under)

    def _press(self, extend: bool) -> None:
        twice = (
            self._seconds_since_press < _DOUBLE_CLICK_SECONDS and self._point == self._pressed_at
        )
        self._seconds_since_press, self._pressed_at, self._grip = 0.0, self._point, None
        node = self.pressed = self.hovered
        self._focus.move(
            node if node and isinstance(node.element, TextField) else None, by_keys=False
        )
        if not node:
            return
        if isinstance(node.element, Slider) and self._local(node)[0] < value_box(node).left:
            self.pressed = None  # On its caption.
        elif twice and self._focus.editor:
            self._focus.editor.select_word()
        else:
            self._drag(node, extend)

    def _drag(self, node: LayoutNode, extend: bool) -> None:
        element, point = node.element, self._local(node)
        if not node.showing:
            self.pressed = None
        elif isinstance(element, Slider) and element.enabled:
            travel = knob_travel(element, value_box(node))
            self._focus.change(node, element.value_at((point[0] - travel.left) / travel.width))
        elif isinstance(element, TextField) and self._focus.editor:
            self._focus.editor.point(point[0], text_area(element, value_box(node)), extend)
        elif node.overflow:
            axis, track, thumb = node.scroll_axis, scroll_track(node), scroll_thumb(node)
            length = thumb[axis + 2]
            if self._grip is None:
                along = point[axis] - thumb[axis]
                self._grip = along if 0 <= along <= length else length / 2
            share = (point[axis] - self._grip - track[axis]) / max(track[axis + 2] - length, 1)
            node.scrolled = share * node.overflow

    def _local(self, node: LayoutNode) -> Pair:
        x, y = self._overlay.origin(node) or (0, 0)
        return self._point[0] - x, self._point[1] - y
