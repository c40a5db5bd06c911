"""macOS."""

import ctypes
from functools import cache
from typing import Any

import pyglet
from pyglet.libs.darwin import cocoapy as _cocoapy
from pyglet.window import key, mouse

from engine.app.platforms.base import KeyHandler, Platform
from engine.app.platforms.keys import MAC_CODES, SYMBOLS

cocoapy: Any = _cocoapy
_TERMINATE_CANCEL = 0
_DISPLAY, _NO_DEAD_KEYS = 3, 1  # kUCKeyActionDisplay, kUCKeyTranslateNoDeadKeysMask


class MacOS(Platform):
    """The keyboard, mouse and Quit command of a Cocoa window."""

    def __init__(self, window: Any, on_key: KeyHandler) -> None:
        super().__init__(window, on_key)
        self._application = cocoapy.ObjCClass("NSApplication").sharedApplication()
        self._delegate = self._application.delegate()
        window.push_handlers(self)
        # Once the loop runs: pyglet's delegate has to hear of the launch first.
        pyglet.clock.schedule_once(self._intercept_quit, 0)

    def _intercept_quit(self, dt: float) -> None:
        self._application.setDelegate_(_closing_delegate()[0])

    def close(self) -> None:
        pyglet.clock.unschedule(self._intercept_quit)
        self._application.setDelegate_(self._delegate)

    def _current_event(self, *kinds: int) -> Any:
        """The event that pyglet is handling. AppKit raises if one is asked for another's fields."""
        event = self._application.currentEvent()
        return event if event is not None and event.type() in kinds else None

    def _name(self, symbol: int) -> str | None:
        event = self._current_event(cocoapy.NSKeyDown, cocoapy.NSKeyUp)
        return SYMBOLS.get(symbol) or (None if event is None else MAC_CODES.get(event.keyCode()))

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        if name := self._name(symbol):
            self.on_key(name, True)
            typed = self._current_event(cocoapy.NSKeyDown) is not None
            if typed and modifiers & key.MOD_COMMAND:
                self.on_key(name, False)  # No key reports its release while Command is down.

    def on_text_motion(self, motion: int) -> None:
        """Editing keys' auto-repeats reach pyglet only as these."""
        event = self._current_event(cocoapy.NSKeyDown)
        if event is not None and event.isARepeat() and (name := SYMBOLS.get(motion)):
            self.on_key(name, True)

    on_text_motion_select = on_text_motion

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        if name := self._name(symbol):
            self.on_key(name, False)

    def layout(self) -> dict[str, str]:
        carbon, pointer = _carbon(), ctypes.c_void_p
        source = pointer(carbon.TISCopyCurrentKeyboardLayoutInputSource())
        wanted = pointer.in_dll(carbon, "kTISPropertyUnicodeKeyLayoutData")
        data = pointer(carbon.TISGetInputSourceProperty(source, wanted) if source else None)
        typed = {}
        for code, name in MAC_CODES.items() if data else ():
            text, length, dead = (ctypes.c_uint16 * 4)(), ctypes.c_ulong(), ctypes.c_uint32()
            carbon.UCKeyTranslate(
                pointer(carbon.CFDataGetBytePtr(data)), code, _DISPLAY, 0, carbon.LMGetKbdType(),
                _NO_DEAD_KEYS, ctypes.byref(dead), ctypes.c_ulong(4), ctypes.byref(length), text,
            )  # fmt: skip
            typed[name] = bytes(text)[: 2 * length.value].decode("utf-16-le", "replace")
        if source:
            carbon.CFRelease(source)
        return typed

    def captured_scale(self, dragging: bool) -> float:
        """pyglet reports drags in points, and other motion in the screen's pixels."""
        return 1.0 if dragging else float(1 / self.window.scale)

    def button(self, reported: int) -> int:
        """pyglet takes every button past the second for the middle one."""
        event = self._current_event(25, 26)  # NSEventTypeOtherMouseDown and Up
        extra = {3: mouse.MOUSE4, 4: mouse.MOUSE5}
        return reported if event is None else extra.get(event.buttonNumber(), reported)


@cache
def _carbon() -> Any:
    carbon = ctypes.CDLL("/System/Library/Frameworks/Carbon.framework/Carbon")
    carbon.TISCopyCurrentKeyboardLayoutInputSource.restype = ctypes.c_void_p
    carbon.TISGetInputSourceProperty.restype = carbon.CFDataGetBytePtr.restype = ctypes.c_void_p
    carbon.LMGetKbdType.restype = ctypes.c_uint8
    return carbon


@cache
def _closing_delegate() -> tuple[Any, Any]:
    """A delegate under which Quit closes the windows, and its class, which owns the callback.

    AppKit would end the process without unwinding Python.
    """

    def applicationShouldTerminate_(self: Any, sender: Any) -> int:
        for window in list(pyglet.app.windows):
            window.dispatch_event("on_close")
        return _TERMINATE_CANCEL

    subclass = cocoapy.ObjCSubclass("NSObject", "SceneEngineDelegate")
    subclass.method(cocoapy.NSUIntegerEncoding + b"@")(applicationShouldTerminate_)
    return cocoapy.ObjCClass("SceneEngineDelegate").alloc().init(), subclass
