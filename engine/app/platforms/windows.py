"""Windows."""

import threading
from typing import Any

import pyglet.app
from pyglet.libs.win32 import _user32, constants, winkey

from engine.app.platforms.base import KeyHandler, Platform, listen
from engine.app.platforms.keys import PC_CODES, SYMBOLS
from engine.input.controls import US_LAYOUT

_DOWN = constants.WM_KEYDOWN, constants.WM_SYSKEYDOWN
_UP = constants.WM_KEYUP, constants.WM_SYSKEYUP
_SCAN_TO_KEY, _KEY_TO_CHARACTER, _KEY_TO_SCAN = 1, 2, 4  # Modes of MapVirtualKey.
_EXTENDED = 0xE000
# These have no virtual key of their own, or none that pyglet knows.
_CODES = PC_CODES | {
    0x36: "right_shift", 0xE036: "right_shift", 0xE01C: "num_enter", 0xE01D: "right_ctrl",
    0xE038: "right_alt", 0xE037: "print_screen", 0x54: "print_screen",
}  # fmt: skip


class Windows(Platform):
    """The keyboard and mouse of a Win32 window."""

    def __init__(self, window: Any, on_key: KeyHandler) -> None:
        super().__init__(window, on_key)
        for message in (*_DOWN, *_UP):
            listen(window._event_handlers, message, self._key)
        # pyglet turns vsync off in a window and leaves it to the compositor, which does not wait.
        with window.current():
            window.context.set_vsync(window.vsync)
        # It would also refuse to run on any thread but the one that first imported it.
        loop: Any = pyglet.app.platform_event_loop
        loop._event_thread = threading.get_native_id()

    def _key(self, message: int, virtual: int, flags: int) -> None:
        code = flags >> 16 & 0xFF or _user32.MapVirtualKeyW(virtual, _KEY_TO_SCAN)
        code |= _EXTENDED * (flags >> 24 & 1)
        name = _CODES.get(code) or SYMBOLS.get(winkey.keymap.get(virtual, 0))
        if message in _DOWN and name:
            self.on_key(name, True)
        elif virtual == constants.VK_SHIFT:  # If both were down, only the last one reports.
            self.on_key("left_shift", False)
            self.on_key("right_shift", False)
        elif name:
            if name == "print_screen":  # Only its release is reported.
                self.on_key(name, True)
            self.on_key(name, False)

    def layout(self) -> dict[str, str]:
        convert = _user32.MapVirtualKeyW
        return {
            name: chr(convert(convert(code, _SCAN_TO_KEY), _KEY_TO_CHARACTER) & 0xFFFF)
            for code, name in PC_CODES.items()
            if name in US_LAYOUT
        }

    def captured_scale(self, dragging: bool) -> float:
        """A count of the mouse is a logical pixel. pyglet scales drags, and not other motion."""
        return float(1 / self.window.scale) if dragging else 1.0
