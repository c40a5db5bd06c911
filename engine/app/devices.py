"""Feeding a window's keyboard and mouse to a world's input. Import this once a window is open."""

from __future__ import annotations

from typing import Any

import pyglet
from pyglet.window import key, mouse
from pyglm import glm

from engine.app.gamepads import Gamepads
from engine.input import controls
from engine.input.state import Input, Pair

# pyglet's names, where they are not ours in capitals.
_ALIASES = {
    "enter": "RETURN", "page_up": "PAGEUP", "page_down": "PAGEDOWN", "caps_lock": "CAPSLOCK",
    "num_lock": "NUMLOCK", "scroll_lock": "SCROLLLOCK", "print_screen": "PRINT",
    "pause_break": "PAUSE", "context_menu": "MENU",
    "left_shift": "LSHIFT", "right_shift": "RSHIFT", "left_ctrl": "LCTRL", "right_ctrl": "RCTRL",
    "left_alt": "LALT LOPTION", "right_alt": "RALT ROPTION",
    "left_meta": "LMETA LWINDOWS LCOMMAND", "right_meta": "RMETA RWINDOWS RCOMMAND",
    # X11 reports the shifted symbol, so a key could go down as one thing and come up as another.
    "1": "_1 EXCLAMATION", "2": "_2 AT", "3": "_3 HASH", "4": "_4 DOLLAR", "5": "_5 PERCENT",
    "6": "_6 ASCIICIRCUM", "7": "_7 AMPERSAND", "8": "_8 ASTERISK", "9": "_9 PARENLEFT",
    "0": "_0 PARENRIGHT", "minus": "MINUS UNDERSCORE", "comma": "COMMA LESS",
    "period": "PERIOD GREATER", "slash": "SLASH QUESTION", "backslash": "BACKSLASH BAR",
    "semicolon": "SEMICOLON COLON", "apostrophe": "APOSTROPHE DOUBLEQUOTE",
    "grave": "GRAVE ASCIITILDE", "left_bracket": "BRACKETLEFT BRACELEFT",
    "right_bracket": "BRACKETRIGHT BRACERIGHT",
    "num_0": "NUM_0 NUM_INSERT", "num_1": "NUM_1 NUM_END", "num_2": "NUM_2 NUM_DOWN",
    "num_3": "NUM_3 NUM_PAGE_DOWN", "num_4": "NUM_4 NUM_LEFT", "num_5": "NUM_5 NUM_BEGIN",
    "num_6": "NUM_6 NUM_RIGHT", "num_7": "NUM_7 NUM_HOME", "num_8": "NUM_8 NUM_UP",
    "num_9": "NUM_9 NUM_PAGE_UP", "num_decimal": "NUM_DECIMAL NUM_DELETE",
}  # fmt: skip
KEY_NAMES: dict[int, str] = {
    getattr(key, symbol): name
    for name in controls.KEYS - controls.EITHER_SIDE.keys()
    for symbol in _ALIASES.get(name, name.upper()).split()
}
_ONE_KEY = {"plus": "equal", "equal": "plus"}  # On many keyboards, by shift.
_BUTTON_NAMES = {
    mouse.LEFT: "mouse_left",
    mouse.RIGHT: "mouse_right",
    mouse.MIDDLE: "mouse_middle",
    mouse.MOUSE4: "mouse_4",
    mouse.MOUSE5: "mouse_5",
}


class Devices:
    """A window's event handlers. Those that return True keep pyglet's own from running."""

    def __init__(self, window: Any, target: Input) -> None:
        self.closed, self.visible = False, True
        self._window, self._input = window, target
        self._held: set[str] = set()
        self._captured, self._focused = False, True
        self._hover = glm.vec2()  # Motion with no button down, held back until the frame's end.
        self._loop = pyglet.app.platform_event_loop
        self._loop.start()
        self._gamepads = Gamepads()
        self._measure()
        window.push_handlers(self)

    def feed(self, target: Input) -> None:
        """Give `target` all that has happened since the last call."""
        if target is not self._input:  # A new world must not see a press that was for the old.
            target.move_mouse(self._input.mouse, by=(0, 0))
            self._release_all()
            self._input = target
        if target.captured != self._captured:
            self._captured = target.captured
            self._window.set_exclusive_mouse(self._captured)
        pyglet.clock.tick()
        self._loop.step(0)
        self._window.dispatch_events()
        if self._hover != glm.vec2():
            target.move_mouse(target.mouse, by=self._hover)
        self._hover = glm.vec2()
        self._measure()
        target.resize(self._size)
        self._gamepads.feed(target, self._focused)

    def close(self) -> None:
        self._release_all()
        self._gamepads.close()
        self._window.set_exclusive_mouse(False)
        self._window.remove_handlers(self)
        self._loop.stop()

    def _measure(self) -> None:
        width, height = (max(length, 1) for length in self._window.get_framebuffer_size())
        self._size = width / self._window.scale, height / self._window.scale
        # Mouse events come in pyglet's window units, from the bottom left.
        self._unit = self._size[0] / max(self._window.width, 1)

    def _release_all(self) -> None:
        self._input.release_all()
        self._held.clear()

    def on_close(self) -> bool:
        self.closed = True
        return True

    def on_resize(self, width: int, height: int) -> None:
        self._measure()

    def on_show(self) -> None:
        self.visible = True

    def on_hide(self) -> None:
        self.visible = False

    def on_activate(self) -> None:
        self._focused = True

    def on_deactivate(self) -> None:
        self._focused = False
        self._release_all()
        self._unstick(set(KEY_NAMES.values()))

    def _unstick(self, names: set[str]) -> None:
        """On X11, pyglet takes a press for a repeat unless it saw that very symbol come up."""
        if down := getattr(self._window, "pressed_keys", None):
            down -= {symbol for symbol in down if KEY_NAMES.get(symbol) in names}

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        if name := KEY_NAMES.get(symbol):
            self._held.add(name)
            self._input.press(name)
        return True

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        if name := KEY_NAMES.get(symbol):
            name = name if name in self._held else _ONE_KEY.get(name, name)
            self._held.discard(name)
            self._unstick({name})
            self._input.release(name)

    def on_text(self, text: str) -> None:
        if text.isprintable():
            self._input.type_text(text)

    def _place(self, x: float, y: float) -> tuple[float, float]:
        return x * self._unit, self._size[1] - (y + 1) * self._unit

    def _move(self, x: float, y: float, by: Pair = (0, 0)) -> None:
        self._input.move_mouse(None if self._captured else self._place(x, y), by)

    def _motion(self, dx: float, dy: float) -> tuple[float, float]:
        return dx * self._unit, -dy * self._unit

    def on_mouse_drag(self, x: float, y: float, dx: float, dy: float, *_: int) -> None:
        self._move(x, y, self._motion(dx, dy))

    def on_mouse_motion(self, x: float, y: float, dx: float, dy: float) -> None:
        if self._captured:
            self._move(x, y, self._motion(dx, dy))
        else:
            self._move(x, y)
            self._hover += glm.vec2(self._motion(dx, dy))

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> None:
        if button in _BUTTON_NAMES:
            self._hover = glm.vec2()  # The way here is not part of a drag: a touch jumps it.
            self._move(x, y)
            self._input.press(_BUTTON_NAMES[button])

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        if button in _BUTTON_NAMES:
            self._input.release(_BUTTON_NAMES[button])

    def on_mouse_scroll(self, x: float, y: float, across: float, notches: float) -> None:
        self._input.scroll(notches)
