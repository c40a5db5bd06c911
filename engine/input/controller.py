"""Buttons, axes and the actions that are bound to them."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager
from types import MappingProxyType
from typing import Any, TypeAlias

from pyglm import glm

from engine.ecs.clock import Clock
from engine.ecs.schedule import Stage
from engine.errors import nearest
from engine.input import controls
from engine.input.changes import Changes
from engine.input.controls import Binding

Pair: TypeAlias = Sequence[float] | glm.vec2
Call: TypeAlias = tuple[Any, ...]  # The name of an injecting method, then its arguments.


class Controller(ABC):
    """What `Input` and each `Gamepad` share: buttons and axes, read by name or through actions."""

    __slots__ = (
        "_actions", "_analog", "_clock", "_consumed", "_fixed", "_frame", "_held", "_now",
        "dead_zone",
    )  # fmt: skip

    def __init__(self, clock: Clock, actions: MutableMapping[str, tuple[Binding, ...]]) -> None:
        self.dead_zone = 0.15  # The part of a stick's travel that counts as none.
        self._clock, self._actions = clock, actions
        self._held: set[str] = set()
        self._consumed: set[str] = set()
        self._analog: dict[str, tuple[float, float]] = {}
        self._frame, self._fixed = Changes(), Changes()
        self._now = self._frame

    # Reading

    def down(self, name: str) -> bool:
        """Whether it is held, or was tapped within this step."""
        return any(map(self._is_down, self._buttons(name)))

    def pressed(self, name: str) -> bool:
        """Whether it went down in this step."""
        return any(b in self._now.pressed and b not in self._consumed for b in self._buttons(name))

    def repeated(self, name: str) -> bool:
        """Whether it went down in this step, or the system repeated it, as in typing."""
        repeats = self._now.repeats - self._consumed
        return self.pressed(name) or not repeats.isdisjoint(self._buttons(name))

    def released(self, name: str) -> bool:
        """Whether it came up in this step; for an action, the last of its buttons."""
        buttons, released = set(self._buttons(name)), self._now.released
        return bool(buttons & released) and not (buttons - released) & self._held

    def axis(self, name: str) -> float:
        """From -1 to 1: a stick's axis, a trigger, a button or an action."""
        return self.vector(name).x

    def vector(self, name: str) -> glm.vec2:
        """A stick or an action, no longer than 1: x is to the right, y is up or forward."""
        self._require(name)
        total = self._value(name)
        return total / max(glm.length(total), 1.0)

    @property
    def held(self) -> frozenset[str]:
        """The names of all that is down or off centre."""
        return frozenset({*self._held, *self._analog})

    def consume(self, name: str) -> None:
        """Hide a press from whatever reads it later, as a button on screen does with its click.

        A stick is hidden until it is next centred.
        """
        buttons = set(self._buttons(name))
        pushed = {b for b in buttons if math.hypot(*self._analog.get(b, ())) > self.dead_zone}
        self._consumed |= pushed | set(filter(self._is_down, buttons))

    @contextmanager
    def unconsumed(self) -> Iterator[None]:
        """Inside, reads also see what was consumed before: for a menu that took a held key."""
        hidden, self._consumed = self._consumed, set()
        try:
            yield
        finally:
            self._consumed |= hidden

    def _is_down(self, button: str) -> bool:
        touched = button in self._held or button in self._now.pressed
        return touched and button not in self._consumed

    def _buttons(self, name: str) -> Iterator[str]:
        self._require(name)
        yield name
        yield from controls.ALIASES.get(name, ())
        for binding in self._actions.get(name, ()):
            for control in (binding,) if isinstance(binding, str) else binding:
                yield from self._buttons(control)

    def _value(self, binding: Binding) -> glm.vec2:
        if not isinstance(binding, str):
            left, right, down, up = (*(self._value(key).x for key in binding), 0.0, 0.0)[:4]
            return glm.vec2(right - left, up - down)
        if binding in controls.STICK_AXES:
            stick, axis = controls.STICK_AXES[binding]
            return glm.vec2(self._value(stick)[axis], 0)
        value = glm.vec2((0, 0) if binding in self._consumed else self._analog.get(binding, (0, 0)))
        if binding in controls.STICKS:  # A round dead zone, with no jump at its edge.
            length, dead = glm.length(value), self.dead_zone
            live = length > dead and dead < 1
            return value * ((min(length, 1) - dead) / (1 - dead) / length if live else 0)
        if binding not in self._analog:
            sides = controls.ALIASES.get(binding, ())
            value.x = any(map(self._is_down, (binding, *sides)))
        for part in self._actions.get(binding, ()):
            value += self._value(part)
        return value

    def _require(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a key, button or action is named by text, such as 'w', not {name!r}")
        if name not in controls.CONTROLS and name not in self._actions:
            known = [*sorted(controls.CONTROLS), *self._actions]
            raise ValueError(
                f"no key, button, axis or action is named {name!r}{nearest(name.lower(), known)}"
            )

    # Actions

    @property
    def actions(self) -> Mapping[str, tuple[Binding, ...]]:
        """Each action's bindings. Change them with `bind`."""
        return MappingProxyType(self._actions)

    def is_bound(self, control: str) -> bool:
        """Internal: whether any action has this control among its bindings."""
        return any(control in self._buttons(action) for action in self._actions)

    def bind(self, action: str, *bindings: Binding) -> None:
        """Make an action, or replace its bindings.

        A binding is a control, a (negative, positive) pair of buttons, or (left, right, down, up).
        """
        if action in controls.CONTROLS:
            raise ValueError(f"{action!r} is the name of a control: give the action another")
        for binding in bindings:
            single = isinstance(binding, str)
            if not single and not (isinstance(binding, tuple) and len(binding) in (2, 4)):
                raise TypeError(f"a binding is a name, or a tuple of 2 or 4 names, not {binding!r}")
            for control in (binding,) if isinstance(binding, str) else binding:
                self._require(control)
                if control not in controls.CONTROLS:
                    raise ValueError(f"{action!r} can be bound to controls, but not to {control!r}")
        self._actions[action] = bindings

    # Injecting

    def press(self, *names: str) -> None:
        """Put keys, buttons or actions down until `release`. Pressing a held one does nothing."""
        self._require_buttons(names)
        self._note("press", *names)
        for name in names:
            self._hold(name, True)

    def release(self, *names: str) -> None:
        """Let keys, buttons or actions up."""
        self._require_buttons(names)
        self._note("release", *names)
        for name in names:
            self._hold(name, False)

    def repeat(self, *names: str) -> None:
        """Repeat held keys, as the system does. Only `repeated` sees it."""
        self._require_buttons(names)
        self._note("repeat", *names)
        for changes in self._listening():
            changes.next_repeats |= {*names}

    def tap(self, *names: str) -> None:
        """Press and release at once. The next step sees it as pressed, down and released."""
        self.press(*names)
        self.release(*names)

    def release_all(self) -> None:
        """Let go of everything, as when the window loses focus."""
        self._note("release_all")
        self._let_go()

    def _let_go(self) -> None:
        self._consumed -= self._analog.keys()
        self._analog.clear()
        for name in list(self._held):
            self._hold(name, False)

    def set_axis(self, name: str, value: float | Pair) -> None:
        """Hold a trigger, a stick's axis or an action at a number, or a stick or action at (x, y).

        Up is positive. A trigger past half way also counts as a button that is down.
        """
        self._require(name)
        if name in controls.BUTTONS - controls.TRIGGERS:
            raise ValueError(f"{name!r} is a button: press or release it")
        both = name in controls.STICKS or (name in self._actions and hasattr(value, "__len__"))
        pair: Any = value if both else (value, 0)
        x, y = finite_pair(pair, name)
        if max(abs(x), abs(y)) > 1.001:
            raise ValueError(f"{name} runs from -1 to 1, not {value!r}")
        call = "set_axis", name, (x, y) if both else x
        if name in controls.STICK_AXES:
            name, axis = controls.STICK_AXES[name]
            old = self._analog.get(name, (0.0, 0.0))
            x, y = (old[0], x) if axis else (x, old[1])
        if (x, y) == self._analog.get(name, (0, 0)):
            return
        self._note(*call)
        self._move(name, x, y)

    def _move(self, name: str, x: float, y: float) -> None:
        self._analog[name] = x, y
        if math.hypot(x, y) <= self.dead_zone and name not in self._held:
            self._consumed.discard(name)
        if not (x or y):
            del self._analog[name]
        if name in controls.TRIGGERS:  # The gap keeps a resting finger from chattering.
            self._hold(name, x > (0.4 if name in self._held else 0.5))

    def _require_buttons(self, names: Sequence[str]) -> None:
        for name in names:
            self._require(name)
            if name in controls.STICKS or name in controls.STICK_AXES:
                raise ValueError(f"{name!r} is no button: use set_axis")

    def _hold(self, name: str, held: bool) -> None:
        if held == (name in self._held):
            return
        if held:
            self._held.add(name)
            self._consumed.discard(name)
        else:
            self._held.remove(name)
        for changes in self._listening():
            counts = changes.next_presses if held else changes.next_releases
            counts[name] = counts.get(name, 0) + 1
        if not held and len(self._listening()) == 1:  # What was held into a pause must come up.
            self._fixed.next_releases.setdefault(name, 1)

    def _listening(self) -> tuple[Changes, ...]:
        """What is done in a pause menu must not happen in the game when it goes on."""
        stopped = self._clock.paused or not self._clock.time_scale
        return (self._frame,) if stopped else (self._frame, self._fixed)

    # Stepping and recording

    @abstractmethod
    def _note(self, *call: Any) -> None:
        """Record an injection."""

    def _state(self) -> list[Call]:
        """The injections that bring a new one to what is held here now."""
        calls: list[Call] = [("press", *sorted(self._held))] if self._held else []
        for name, pair in self._analog.items():
            calls.append(("set_axis", name, pair[0] if name in controls.TRIGGERS else pair))
        return calls

    def _begin(self, stage: Stage | None) -> None:
        """The world calls this as each stage starts, and with None as the step ends."""
        self._now = self._fixed if stage is Stage.FIXED else self._frame
        if stage in (Stage.FIXED, Stage.INPUT):
            self._now.advance()


def finite_pair(value: Pair, what: str) -> tuple[float, float]:
    try:
        x, y = value
        finite = math.isfinite(x) and math.isfinite(y)
    except (TypeError, ValueError):
        raise TypeError(f"{what} cannot be {value!r}: expected numbers, as (x, y)") from None
    if not finite:
        raise ValueError(f"{what} must be finite, not {value!r}")
    return float(x), float(y)
