"""Feeding gamepads to a world's input. All that are plugged in act as one."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from engine.app.notices import tell
from engine.input.state import Input

_BUTTONS = {
    **{name: f"pad_{name}" for name in ("a", "b", "x", "y", "start", "back", "guide")},
    "leftshoulder": "pad_left_shoulder",
    "rightshoulder": "pad_right_shoulder",
    "leftstick": "pad_left_stick",
    "rightstick": "pad_right_stick",
}


@cache
def _manager() -> Any:
    """One for the process, as pyglet's cannot be closed; None where there is no input system."""
    needs = ("/proc/bus/input/devices", "/dev/input") if sys.platform == "linux" else ()
    if not all(os.access(path, os.R_OK) for path in needs):  # As in a container.
        return None
    import pyglet.input

    return pyglet.input.ControllerManager()


def connected_pads() -> list[Any]:
    """pyglet's controllers. A back end that cannot start raises what it likes."""
    manager = _manager()
    return list(manager.get_controllers()) if manager else []


@contextmanager
def _costing_only(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Drivers and pyglet's back ends fail with a dozen types.
        tell(f"{what} will not work: {type(error).__name__}: {error}")


class Gamepads:
    """Collects pyglet's controller events, and passes them on once a frame."""

    def __init__(self) -> None:
        self._pads: list[Any] = []
        self._changes: list[tuple[str, Any]] = []  # A control, and a bool or its position.
        self._dpad: dict[str, bool] = {}
        self._manager = None
        with _costing_only("gamepads"):
            self._manager = _manager()
            if self._manager:
                self._manager.push_handlers(self)
            for pad in connected_pads():
                self.on_connect(pad)

    def feed(self, target: Input, focused: bool) -> None:
        changes, self._changes = self._changes, []
        for name, value in changes if focused else ():
            if isinstance(value, bool):
                (target.press if value else target.release)(name)
            else:
                target.set_axis(name, value)

    def close(self) -> None:
        for pad in list(self._pads):
            self.on_disconnect(pad)
        if self._manager:
            self._manager.remove_handlers(self)

    def on_connect(self, pad: Any) -> None:
        with _costing_only(f"the gamepad {pad.name}"):  # Another program may have it.
            pad.open()
            pad.push_handlers(self)
            self._pads.append(pad)

    def on_disconnect(self, pad: Any) -> None:
        if pad in self._pads:
            self._pads.remove(pad)
            pad.remove_handlers(self)
            with suppress(Exception):  # It may be gone already.
                pad.close()
            self.on_dpad_motion(pad, (0, 0))
            self._changes += [(name, False) for name in _BUTTONS.values()]
            for side in ("left", "right"):
                self._changes += [(f"{side}_stick", (0.0, 0.0)), (f"{side}_trigger", 0.0)]

    def on_button_press(self, pad: Any, button: str, down: bool = True) -> None:
        if button in _BUTTONS:
            self._changes.append((_BUTTONS[button], down))
        elif button.endswith("trigger"):  # Some pads have switches for triggers.
            self.on_trigger_motion(pad, button, float(down))

    def on_button_release(self, pad: Any, button: str) -> None:
        self.on_button_press(pad, button, False)

    def on_stick_motion(self, pad: Any, stick: str, position: Any) -> None:
        x, y = (min(max(float(value), -1.0), 1.0) for value in position)
        self._changes.append((stick.replace("stick", "_stick"), (x, y)))

    def on_trigger_motion(self, pad: Any, trigger: str, value: float) -> None:
        value = min(max(float(value), 0.0), 1.0)
        self._changes.append((trigger.replace("trigger", "_trigger"), value))

    def on_dpad_motion(self, pad: Any, direction: Any) -> None:
        x, y = direction
        now = {"pad_left": x < 0, "pad_right": x > 0, "pad_down": y < 0, "pad_up": y > 0}
        self._changes += [(k, down) for k, down in now.items() if down != self._dpad.get(k, False)]
        self._dpad = now
