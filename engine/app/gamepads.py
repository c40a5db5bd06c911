"""Feeding gamepads to a world's input."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from engine.app.notices import tell
from engine.input.state import MOST_GAMEPADS, Input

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
    """Collects pyglet's controller events, and passes them on once a frame. `Devices` has one."""

    def __init__(self) -> None:
        self._numbers: dict[Any, int] = {}  # Of each of pyglet's controllers that is open.
        self._changes: list[tuple[Any, str, Any]] = []  # Whose control, and a bool or its position.
        self._manager = None
        with _costing_only("gamepads"):
            self._manager = _manager()
            if self._manager:
                self._manager.push_handlers(self)
            for pad in connected_pads():
                self.on_connect(pad)

    def feed(self, target: Input, focused: bool) -> None:
        names = {number: pad.name or "Gamepad" for pad, number in self._numbers.items()}
        for gamepad in target.gamepads:
            if names.get(gamepad.number) != gamepad.name:
                gamepad.disconnect()
        for number, name in names.items():
            if not target.gamepad(number).connected:
                target.gamepad(number).connect(name)
        changes, self._changes = self._changes, []
        for pad, name, value in changes:
            if focused and pad in self._numbers:
                gamepad = target.gamepad(self._numbers[pad])
                if not isinstance(value, bool):
                    gamepad.set_axis(name, value)
                elif value != (name in gamepad.held):
                    (gamepad.press if value else gamepad.release)(name)

    def close(self) -> None:
        for pad in list(self._numbers):
            self.on_disconnect(pad)
        if self._manager:
            self._manager.remove_handlers(self)

    def on_connect(self, pad: Any) -> None:
        if pad not in self._numbers:
            with _costing_only(f"the gamepad {pad.name}"):  # Another program may have it.
                number = min(set(range(MOST_GAMEPADS)) - set(self._numbers.values()))
                pad.open()
                pad.push_handlers(self)
                self._numbers[pad] = number

    def on_disconnect(self, pad: Any) -> None:
        if self._numbers.pop(pad, None) is not None:
            pad.remove_handlers(self)
            with suppress(Exception):  # It may be gone already.
                pad.close()

    def on_button_press(self, pad: Any, button: str, down: bool = True) -> None:
        if button in _BUTTONS:
            self._changes.append((pad, _BUTTONS[button], down))
        elif button.endswith("trigger"):  # Some pads have switches for triggers.
            self.on_trigger_motion(pad, button, float(down))

    def on_button_release(self, pad: Any, button: str) -> None:
        self.on_button_press(pad, button, False)

    def on_stick_motion(self, pad: Any, stick: str, position: Any) -> None:
        x, y = (min(max(float(value), -1.0), 1.0) for value in position)
        self._changes.append((pad, stick.replace("stick", "_stick"), (x, y)))

    def on_trigger_motion(self, pad: Any, trigger: str, value: float) -> None:
        value = min(max(float(value), 0.0), 1.0)
        self._changes.append((pad, trigger.replace("trigger", "_trigger"), value))

    def on_dpad_motion(self, pad: Any, direction: Any) -> None:
        x, y = direction
        now = {"pad_left": x < 0, "pad_right": x > 0, "pad_down": y < 0, "pad_up": y > 0}
        self._changes += [(pad, name, down) for name, down in now.items()]
