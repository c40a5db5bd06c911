"""One gamepad apart from the others, for a game with several players."""

from __future__ import annotations

import math
from collections import ChainMap
from collections.abc import Iterable
from typing import Any

from engine.input import controls
from engine.input.controller import Call, Controller
from engine.input.controls import Binding
from engine.schema import checks

_DESK = controls.KEYS | controls.MOUSE_BUTTONS


class Gamepad(Controller):
    """One player's gamepad, from `world.input.gamepad(number)`. It lasts as long as the world.

    It is read and injected as `world.input` is, which goes on seeing all gamepads as one. It has
    that one's actions until `bind` gives it its own, and hears only the keys that those name.
    """

    __slots__ = ("_all", "_keys", "_name", "_number", "_peers")

    def __init__(self, everything: Controller, number: int, peers: Iterable[Gamepad]) -> None:
        super().__init__(everything._clock, ChainMap({}, everything._actions))
        self.dead_zone = everything.dead_zone
        self._all, self._number, self._peers = everything, number, peers
        self._name = ""
        self._keys: dict[str, frozenset[str]] = {}  # By action: its keys and mouse buttons.

    @property
    def number(self) -> int:
        """From 0. A gamepad that is plugged in takes the lowest that is free."""
        return self._number

    @property
    def name(self) -> str:
        """What the device calls itself; empty while none is plugged in."""
        return self._name

    @property
    def connected(self) -> bool:
        """Whether one is plugged in."""
        return bool(self._name)

    def connect(self, name: str = "Gamepad") -> None:
        """Plug it in. A test can inject without this."""
        self._name = checks.instance(str)(name, "a gamepad's name") or "Gamepad"
        self._note("connect", self._name)

    def disconnect(self) -> None:
        """Unplug it, which lets go of everything."""
        self._note("disconnect")
        self._name = ""
        self._let_go()

    def bind(self, action: str, *bindings: Binding) -> None:
        """Make an action for this player alone. It can name keys too, for one with no gamepad."""
        super().bind(action, *bindings)
        self._keys[action] = _DESK.intersection(self._buttons(action))

    def _borrow(self, name: str, held: bool) -> None:
        """Follow a key of the keyboard, if one of this player's own actions has it."""
        bound = any(name in keys for keys in self._keys.values())
        if name in _DESK and (bound or not held):
            super()._hold(name, held)

    def _shared(self, name: str) -> bool:
        return name not in _DESK and (name in controls.CONTROLS or name in self._all._actions)

    def _hold(self, name: str, held: bool) -> None:
        super()._hold(name, held)
        if self._shared(name):
            self._all._hold(name, any(name in pad._held for pad in self._peers))

    def _move(self, name: str, x: float, y: float) -> None:
        super()._move(name, x, y)
        if self._shared(name):
            places = (pad._analog.get(name, (0.0, 0.0)) for pad in self._peers)
            self._all._move(name, *max(places, key=lambda place: math.hypot(*place)))

    def _let_go(self) -> None:
        for name in list(self._analog):
            self._move(name, 0.0, 0.0)
        super()._let_go()

    def _note(self, *call: Any) -> None:
        self._all._note("gamepad", self._number, *call)

    def _state(self) -> list[Call]:
        return [("connect", self._name)] * self.connected + super()._state()
