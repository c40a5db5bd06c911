"""Feeding a window's keyboard and mouse to a world's input. Import this once a window is open."""

from __future__ import annotations

import time
import unicodedata
from typing import Any

from pyglet.window import mouse
from pyglm import glm

from engine.app.gamepads import Gamepads
from engine.app.platforms import platform_for
from engine.input.state import Input

_BUTTON_NAMES = {
    mouse.LEFT: "mouse_left",
    mouse.RIGHT: "mouse_right",
    mouse.MIDDLE: "mouse_middle",
    mouse.MOUSE4: "mouse_4",
    mouse.MOUSE5: "mouse_5",
}
_LAYOUT_EVERY = 1.0  # Seconds between looks at the keyboard's layout; pyglet reports no change.


class Devices:
    """The event handlers of an App's window, for as long as it is open.

    Those that return True keep pyglet's own from running.
    """

    def __init__(self, window: Any, target: Input) -> None:
        self.closed, self.visible = False, True
        self._window, self._input = window, target
        self._captured, self._focused = False, True
        self._cursor: glm.vec2 | None = None  # Unknown until a free cursor is seen in the window.
        self._hover = glm.vec2()  # Motion with no button down, held back until the frame's end.
        self._half_character = ""
        self._layout_due = 0.0
        self._measure()
        window.push_handlers(self)
        self._platform = platform_for(window, self._key)
        self._gamepads = Gamepads()

    def feed(self, target: Input) -> None:
        """Finish giving `target` what has happened since the last frame."""
        if self._hover != glm.vec2():
            target.move_mouse(target.mouse, by=self._hover)
        self._hover = glm.vec2()
        self._measure()
        target.resize(self._size)
        target.system_clipboard = self._window
        if time.monotonic() >= self._layout_due:
            self._layout_due = time.monotonic() + _LAYOUT_EVERY
            target.set_layout(self._platform.layout())
        self._gamepads.feed(target, self._focused)

    def follow(self, target: Input) -> None:
        """Send the coming events to `target`, and capture the mouse if it asks for that."""
        if target is not self._input:  # A new world must not see a press that was for the old.
            target.move_mouse(self._input.mouse, by=(0, 0))
            self._leave_input()
            self._input, self._layout_due = target, 0.0
        if target.captured != self._captured:
            self._captured, self._cursor = target.captured, None
            self._window.set_exclusive_mouse(self._captured)

    def close(self) -> None:
        self._leave_input()
        self._gamepads.close()
        self._platform.close()
        if self._window.context:  # Unless the program has closed it.
            self._window.set_exclusive_mouse(False)
        self._window.remove_handlers(self)

    def _leave_input(self) -> None:
        self._input.release_all()
        self._input.system_clipboard = None

    def _measure(self) -> None:
        pixels = (max(length, 1) for length in self._window.get_framebuffer_size())
        self._size = glm.vec2(*pixels) / self._window.scale

    def on_close(self) -> bool:
        self.closed = True
        return True

    def on_resize(self, width: int, height: int) -> None:
        self._measure()
        if self._captured:  # On X11, pyglet would go on centring the cursor as for the old size.
            self._window.set_exclusive_mouse(False)
            self._window.set_exclusive_mouse(True)

    def on_show(self) -> None:
        self.visible = True

    def on_hide(self) -> None:
        self.visible = False

    def on_activate(self) -> None:
        self._focused = True

    def on_deactivate(self) -> None:
        self._focused = False
        self._input.release_all()

    def _key(self, name: str, down: bool) -> None:
        if name not in self._input.held:
            if down:
                self._input.press(name)
        elif down:
            self._input.repeat(name)
        else:
            self._input.release(name)

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        return True  # pyglet would close the window on Escape.

    def on_text(self, text: str) -> None:
        if "\ud800" <= text < "\udc00":  # Windows sends an emoji as two UTF-16 surrogates.
            self._half_character = text
            return
        halves, self._half_character = self._half_character + text, ""
        text = halves.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        untyped = "Cc", "Co"  # Controls, and private use, where macOS has its function keys.
        if text := "".join(each for each in text if unicodedata.category(each) not in untyped):
            self._input.type_text(text)

    def _move_cursor(self, x: float, y: float) -> glm.vec2:
        """Put a free cursor at pyglet's pixel, from the bottom left. Gives how far it moved."""
        scale = self._window.scale
        place = glm.vec2(x / scale, self._size.y - (y - self._platform.bottom_row) / scale)
        before, self._cursor = self._cursor, place
        return glm.vec2() if before is None else place - before

    def _move(self, x: float, y: float, dx: float, dy: float, dragging: bool) -> None:
        if self._captured:
            self._input.move_mouse(by=glm.vec2(dx, -dy) * self._platform.captured_scale(dragging))
        elif dragging:  # From positions: pyglet's deltas differ in scale between systems.
            motion = self._move_cursor(x, y)
            self._input.move_mouse(self._cursor, by=motion)
        else:
            self._hover += self._move_cursor(x, y)
            self._input.move_mouse(self._cursor, by=(0, 0))

    def on_mouse_enter(self, x: float, y: float) -> None:
        if not any(name in self._input.held for name in _BUTTON_NAMES.values()):
            self._cursor = None

    def on_mouse_drag(self, x: float, y: float, dx: float, dy: float, *_: int) -> None:
        self._move(x, y, dx, dy, dragging=True)

    def on_mouse_motion(self, x: float, y: float, dx: float, dy: float) -> None:
        self._move(x, y, dx, dy, dragging=False)

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> None:
        if name := _BUTTON_NAMES.get(self._platform.button(button)):
            self._move(x, y, 0, 0, dragging=False)
            self._hover = glm.vec2()  # The way here is not part of a drag: a touch jumps it.
            self._input.press(name)

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        if name := _BUTTON_NAMES.get(self._platform.button(button)):
            self._input.release(name)

    def on_mouse_scroll(self, x: float, y: float, across: float, notches: float) -> None:
        self._input.scroll(notches)
