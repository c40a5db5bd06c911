"""X11, and Wayland through XWayland."""

import ctypes
from typing import Any

from pyglet.libs.x11 import xlib as _xlib

from engine.app.platforms.base import KeyHandler, Platform, listen
from engine.app.platforms.keys import PC_CODES, SYMBOLS
from engine.input.controls import US_LAYOUT

xlib: Any = _xlib
_FIRST_KEYCODE = 8  # X11 adds this to the kernel's codes.
_GROUP_BITS = 0x6000  # Of a key event's state: which of the player's layouts is on.


class X11(Platform):
    """The keyboard and mouse of an X11 window."""

    bottom_row = -1

    def __init__(self, window: Any, on_key: KeyHandler) -> None:
        super().__init__(window, on_key)
        for handlers in (window._event_handlers, window._view_event_handlers):
            for kind in (xlib.KeyPress, xlib.KeyRelease):
                listen(handlers, kind, self._key)

    def _key(self, event: Any) -> None:
        code = event.xkey.keycode
        unshifted = xlib.XLookupKeysym(event.xkey, 0)
        if name := PC_CODES.get(code - _FIRST_KEYCODE) or SYMBOLS.get(unshifted):
            self.on_key(name, event.type == xlib.KeyPress)

    def layout(self) -> dict[str, str]:
        event = xlib.XKeyEvent(type=xlib.KeyPress, display=self.window._x_display)
        event.state = self._state() & _GROUP_BITS
        typed = {}
        for code, name in PC_CODES.items():
            if name in US_LAYOUT:
                event.keycode = code + _FIRST_KEYCODE
                typed[name] = self._text(event)
        return typed

    def _state(self) -> int:
        state, window, number = ctypes.c_uint(), xlib.Window(), ctypes.c_int()
        unused = [window] * 2 + [number] * 4
        xlib.XQueryPointer(self.window._x_display, self.window._window, *unused, state)
        return state.value

    def _text(self, event: Any) -> str:
        text, symbol = ctypes.create_string_buffer(16), xlib.KeySym()
        if context := self.window._x_ic:
            xlib.Xutf8LookupString(context, event, text, len(text) - 1, symbol, ctypes.c_int())
        else:
            xlib.XLookupString(event, text, len(text) - 1, symbol, None)
        return text.value.decode(errors="ignore")

    def captured_scale(self, dragging: bool) -> float:
        return float(1 / self.window.scale)
