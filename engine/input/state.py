"""Keyboard, mouse and gamepad state. The window and tests feed it through the same methods."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol, TypeAlias

from pyglm import glm

from engine.ecs.clock import Clock
from engine.ecs.schedule import Stage
from engine.input import controls
from engine.input.controller import Call, Controller, finite_pair
from engine.input.controller import Pair as Pair
from engine.input.gamepad import Gamepad
from engine.scene.scene import Scene
from engine.schema import checks

Step: TypeAlias = tuple[float, list[Call]]
MOST_GAMEPADS = 64
_PAD_NUMBER = checks.whole(0, MOST_GAMEPADS - 1)


class Clipboard(Protocol):
    """The system's clipboard, which an App lends to the `Input` of the world that it shows."""

    def get_clipboard_text(self) -> str: ...
    def set_clipboard_text(self, text: str) -> None: ...


class Input(Controller):
    """`world.input`: what the player is doing, by the name of a control or of an action.

    What is held shows at once. Presses, releases, motion and text show in the next step, and in
    exactly one `FIXED` step unless the world is paused.
    """

    __slots__ = (
        "_captured", "_clipboard", "_gamepads", "_layout", "_mouse", "_recorders", "_size",
        "_stepping", "system_clipboard",
    )  # fmt: skip

    def __init__(self, clock: Clock | None = None) -> None:
        super().__init__(clock or Clock(), dict(controls.DEFAULT_ACTIONS))
        self.system_clipboard: Clipboard | None = None
        self._clipboard = ""
        self._gamepads: dict[int, Gamepad] = {}
        self._layout: dict[str, str] = {}  # Where it differs from the US one.
        self._recorders: list[tuple[list[Step], list[Call]]] = []
        self._mouse: tuple[float, float] | None = None
        self._size = (1280.0, 720.0)
        self._captured = self._stepping = False

    def gamepad(self, number: int) -> Gamepad:
        """One gamepad on its own, counted from 0. It need not be plugged in yet."""
        if _PAD_NUMBER(number, "a gamepad's number") not in self._gamepads:
            self._gamepads[number] = Gamepad(self, number, self._gamepads.values())
        return self._gamepads[number]

    @property
    def gamepads(self) -> list[Gamepad]:
        """Those that are plugged in, by number."""
        return [pad for _, pad in sorted(self._gamepads.items()) if pad.connected]

    # Reading

    def shortcut(self, character: str) -> bool:
        """Whether Ctrl or Command is down, and the key printed `character` is `repeated`."""
        layout = controls.US_LAYOUT | self._layout
        keys = [key for key, typed in layout.items() if typed == character.lower()]
        repeated = any(map(self.repeated, keys or [character.lower()]))  # As in a Cyrillic layout.
        command = any(self.down(key) or self.released(key) for key in ("ctrl", "meta"))
        return repeated and command and not self.down("alt")  # Windows sends AltGr as Ctrl and Alt.

    def label(self, name: str) -> str:
        """What to call a control on screen: "w" is "Z" on a French keyboard, and "jump" "Space"."""
        self._require(name)
        if bindings := self._actions.get(name):
            first = bindings[0]
            return "/".join(map(self.label, (first,) if isinstance(first, str) else first))
        typed = self._layout.get(name) or controls.US_LAYOUT.get(name, name)
        return typed if len(typed) == 1 < len(typed.upper()) else typed.replace("_", " ").title()

    @property
    def mouse(self) -> glm.vec2:
        """The cursor, in logical pixels from the top left. It starts in the middle."""
        return glm.vec2(self._mouse) if self._mouse else glm.vec2(self._size) / 2

    @property
    def mouse_delta(self) -> glm.vec2:
        """Pixels that the mouse moved in this step, right and down, also while it is captured."""
        return glm.vec2(self._now.delta)

    @property
    def wheel(self) -> float:
        """Notches scrolled in this step; away from the player is positive."""
        return self._now.scroll

    @property
    def text(self) -> str:
        """What was typed in this step."""
        return self._now.text

    @property
    def size(self) -> tuple[float, float]:
        """The view's (width, height) in logical pixels. The window sets it."""
        return self._size

    @size.setter
    def size(self, size: Pair) -> None:
        self.resize(size)

    @property
    def captured(self) -> bool:
        """Whether the window hides the cursor and keeps it in. Set it for mouse look."""
        return self._captured

    @captured.setter
    def captured(self, captured: bool) -> None:
        self.capture(captured)

    @property
    def clipboard(self) -> str:
        """The text that was last copied. In a window it is the system's; set it to copy."""
        if self.system_clipboard:
            text = self.system_clipboard.get_clipboard_text()
            if text != self._clipboard:
                self._clipboard = text
                for steps, calls in self._recorders:  # A replay must have it by this same step.
                    (steps[-1][1] if self._stepping and steps else calls).append(
                        ("set_clipboard", text)
                    )
        return self._clipboard

    @clipboard.setter
    def clipboard(self, text: str) -> None:
        self.set_clipboard(text)

    def consume(self, name: str) -> None:
        """Hide a press from whatever reads it later, as a button on screen does with its click.

        A stick is hidden until it is next centred, and "wheel" for this step.
        """
        if name == "wheel":
            self._now.scroll = self._fixed.next_scroll = 0.0
            return
        super().consume(name)
        for pad in self._gamepads.values():
            pad.consume(name)

    # Injecting

    def click(self, position: Pair | None = None, button: str = "mouse_left") -> None:
        """Tap a mouse button, at a pixel if one is given."""
        if position is not None:
            self.move_mouse(position, by=(0, 0))
        self.tap(button)

    def move_mouse(self, to: Pair | None = None, by: Pair | None = None) -> None:
        """Move the mouse `to` a pixel or `by` some. Given one, the other follows from it.

        A captured cursor stays put under `by`, and the first `to` of all counts as no motion.
        """
        if to is None and by is None:
            raise TypeError("move_mouse needs a pixel to go to, or by=(right, down)")
        place = None if to is None else finite_pair(to, "a mouse position")
        motion = None if by is None else finite_pair(by, "a mouse motion")
        self._note("move_mouse", place, motion)
        x, y = self._mouse or place or self.mouse
        if motion is None:
            assert place
            motion = place[0] - x, place[1] - y
        elif place is None and not self._captured:
            place = x + motion[0], y + motion[1]
        self._mouse = place or self._mouse
        for changes in self._listening():
            x, y = changes.next_delta
            changes.next_delta = x + motion[0], y + motion[1]

    def scroll(self, notches: float) -> None:
        """Turn the wheel; away from the player is positive."""
        if not math.isfinite(notches):
            raise ValueError(f"a scroll must be finite, not {notches!r}")
        self._note("scroll", float(notches))
        for changes in self._listening():
            changes.next_scroll += float(notches)

    def type_text(self, text: str) -> None:
        """Type characters. This presses no keys."""
        if not isinstance(text, str):
            raise TypeError(f"expected text, not {text!r}")
        self._note("type_text", text)
        for changes in self._listening():
            changes.next_text += text

    def resize(self, size: Pair) -> None:
        """Set `size`."""
        width, height = finite_pair(size, "a view's size")
        if min(width, height) <= 0:
            raise ValueError(f"a view's size must be positive, not {size!r}")
        if (width, height) != self._size:
            self._note("resize", (width, height))
            self._size = width, height

    def capture(self, captured: bool = True) -> None:
        """Internal: set `captured`."""
        if bool(captured) != self._captured:
            self._note("capture", bool(captured))
            self._captured = bool(captured)

    def set_clipboard(self, text: str) -> None:
        """Set `clipboard`."""
        if not isinstance(text, str):
            raise TypeError(f"the clipboard holds text, not {text!r}")
        self._note("set_clipboard", text)
        self._clipboard = text
        if self.system_clipboard:
            self.system_clipboard.set_clipboard_text(text)

    def set_layout(self, layout: Mapping[str, str]) -> None:
        """Say what keys type where that differs from a US keyboard, as in {"w": "z", "z": "w"}."""
        changed = {}
        for key, typed in dict(layout).items():
            if key not in controls.US_LAYOUT or not isinstance(typed, str):
                raise ValueError(
                    f"a layout gives text for character keys, not {typed!r} for {key!r}"
                )
            if typed.isprintable() and typed.lower() not in ("", controls.US_LAYOUT[key]):
                changed[key] = typed.lower()
        if changed != self._layout:
            self._note("set_layout", changed)
            self._layout = changed

    def _hold(self, name: str, held: bool) -> None:
        super()._hold(name, held)
        for pad in self._gamepads.values():
            pad._borrow(name, held)

    def _let_go(self) -> None:
        for pad in self._gamepads.values():
            pad._let_go()
        super()._let_go()

    # Stepping and recording

    def _note(self, *call: Any) -> None:
        if not self._stepping:  # What a system injects, it will inject again in a replay.
            for _, calls in self._recorders:
                calls.append(call)

    @contextmanager
    def recording(self, steps: list[Step]) -> Iterator[None]:
        """Internal: add to `steps` each step's length, with what was injected before it."""
        self._recorders.append((steps, self._state()))
        try:
            yield
        finally:
            self._recorders = [entry for entry in self._recorders if entry[0] is not steps]

    def _state(self) -> list[Call]:
        """The injections that bring a new Input to what is held here now."""
        calls: list[Call] = [("resize", self._size)]
        calls += [("set_layout", self._layout)] if self._layout else []
        calls += [("capture", True)] if self._captured else []
        calls += [("move_mouse", self._mouse, (0.0, 0.0))] if self._mouse else []
        for number, pad in self._gamepads.items():
            calls += [("gamepad", number, *call) for call in pad._state()]
        return calls + super()._state()

    def _begin(self, stage: Stage | None) -> None:
        super()._begin(stage)
        for pad in self._gamepads.values():
            pad._begin(stage)
        self._stepping = stage is not None
        if stage is Stage.INPUT:
            for steps, calls in self._recorders:
                steps.append((self._clock.real_dt, calls.copy()))
                calls.clear()


def input_of(world: Scene) -> Input:
    """The resource that is a world's `input`."""
    made = Input(world.clock)
    world.schedule.on_stage.append(made._begin)
    return made
