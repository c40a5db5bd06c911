"""Choosing what an animator plays from states, transitions and parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from engine.animation import conditions
from engine.animation.animator import Animator
from engine.animation.blend_space import BlendSpace, one_or_more_names
from engine.animation.events import StateEntered
from engine.animation.layer import AnimationLayer
from engine.errors import nearest
from engine.scene.scene import Scene
from engine.schema import Component, Record, checks, field

ANY = "*"
_FADE = 0.2


def _motion(value: Any, label: str) -> Any:
    if not isinstance(value, str | BlendSpace):
        raise TypeError(f"{label} is the name of a clip or a BlendSpace, not {value!r}")
    return value


class AnimationState(Record, eq=True):
    """A state of a `StateMachine`: what plays in it, and how."""

    clip: str | BlendSpace = field(convert=_motion, readonly=True)
    loop: bool = True
    speed: float = 1.0


def _condition(value: Any, label: str) -> Any:
    checks.naming(conditions.parse)(checks.instance(str)(value, label), label)
    return value


class Transition(Record, eq=True):
    """A way from one state of a `StateMachine`, or several, to another. "*" is any other state.

    It is taken as soon as `when` holds, such as "speed > 0.1 and not grounded". With `at_end`, or
    with no `when`, it also waits for the state's clip to end.
    """

    source: str | Sequence[str] = field(convert=one_or_more_names, readonly=True)
    target: str = field(readonly=True)
    when: str = field("", convert=_condition, readonly=True)
    _: KW_ONLY
    fade: float = field(_FADE, low=0, unit="s")
    at_end: bool = False


def _states(value: Any, label: str) -> dict[str, AnimationState]:
    return {
        checks.instance(str)(name, f"each key of {label}"): (
            state if isinstance(state, AnimationState) else AnimationState(state)
        )
        for name, state in checks.instance(Mapping)(value, label).items()
    }


def _values(value: Any, label: str) -> dict[str, float]:
    given = checks.instance(Mapping)(value, label)
    return {name: _number(number, f"{label}[{name!r}]") for name, number in given.items()}


def _number(value: Any, label: str) -> float:
    return float(checks.finite(bool(value) if isinstance(value, np.bool_) else value, label))


def _checked(machine: StateMachine) -> None:
    machine.__post_init__()


class StateMachine(Component):
    """An owned component that tells its entity's `Animator` what to play.

    Set parameters with `machine["speed"] = 2`, or for one step with `machine.trigger("jump")`. In
    each step it takes the first of `transitions` that applies, if any does.
    """

    requires = (Animator,)

    states: Mapping[str, AnimationState | BlendSpace | str] = field(
        convert=_states, changed=_checked, doc="By name. A clip's name or a `BlendSpace` loops."
    )
    transitions: Sequence[Transition] = field(
        factory=list, convert=checks.listed(checks.instance(Transition)), changed=_checked
    )
    _: KW_ONLY
    state: str = field("", changed=_checked, doc="At first, the first. Setting it fades there.")
    parameters: Mapping[str, float] = field(
        factory=dict, convert=_values, changed=_checked, doc="Those that are not given are 0."
    )
    layer: str = field("", readonly=True, doc="The animator's layer that it plays on.")
    triggers: list[str] = field(factory=list, internal=True)
    entered: str = field("", internal=True)  # The state that the animator was last told of...
    blended_at: list[float] = field(factory=list, internal=True)  # ...and where in its space.
    fade_left: float = field(0.0, internal=True)

    def __post_init__(self) -> None:
        if not self.states:
            raise ValueError("a StateMachine needs a state")
        vars(self)["state"] = self.state or next(iter(self.states))
        sources = (name for each in self.transitions for name in each.source if name != ANY)
        for name in (self.state, *sources, *(each.target for each in self.transitions)):
            if name not in self.states:
                raise ValueError(f"there is no state {name!r}{nearest(name, self.states)}")
        for each in (each for each in self.transitions if each.at_end or not each.when):
            for name in (name for name in each.source if name != ANY and self._state(name).loop):
                raise ValueError(
                    f"the transition from {name!r} waits for an end, but that state loops: "
                    "give it a `when`, or the state AnimationState(clip, loop=False)"
                )
        self._known = self._parameter_names()
        for name in self.parameters:
            self._require(name)

    def _state(self, name: str) -> AnimationState:
        state = self.states[name]
        return state if isinstance(state, AnimationState) else AnimationState(state)

    def _parameter_names(self) -> set[str]:
        spaces = (self._state(name).clip for name in self.states)
        names = {name for s in spaces if isinstance(s, BlendSpace) for name in s.parameters}
        terms = (terms for each in self.transitions for terms in conditions.parse(each.when))
        return names | {term.parameter for own in terms for term in own}

    def _require(self, name: str) -> None:
        if name not in self._known:
            self._known = self._parameter_names()  # States or transitions may have been appended.
        if name not in self._known:
            raise ValueError(
                f"no state or transition has a parameter {name!r}{nearest(name, self._known)}"
            )

    def __getitem__(self, parameter: str) -> float:
        self._require(parameter)
        return self.parameters.get(parameter, 0.0)

    def __setitem__(self, parameter: str, value: float) -> None:
        self._require(parameter)
        vars(self)["parameters"] = {**self.parameters, parameter: _number(value, parameter)}

    def trigger(self, parameter: str) -> None:
        """Make a parameter true for the next step in which time passes, and no longer."""
        self._require(parameter)
        self.triggers = sorted({*self.triggers, parameter})

    def _transition(self, layer: AnimationLayer) -> Transition | None:
        values = {**self.parameters, **dict.fromkeys(self.triggers, 1.0)}
        for each in self.transitions:
            if self.state in each.source or (ANY in each.source and self.state != each.target):
                if (each.at_end or not each.when) and not self._ended(layer):
                    continue
                if conditions.holds(each.when, values):
                    return each
        return None

    def _ended(self, layer: AnimationLayer) -> bool:
        return self.entered == self.state and layer.current is not None and not layer.playing

    def _advance(self, animator: Animator, dt: float) -> StateEntered | None:
        layer, previous = animator.layer(self.layer) if self.layer else animator, self.entered
        if layer.paused:
            return None
        fade = _FADE if previous else 0.0
        way = self._transition(layer) if self.state == previous or not previous else None
        if way:
            vars(self)["state"], fade = way.target, way.fade if previous else 0.0
        if self.triggers and (dt or way):
            self.triggers = []
        entering, state = bool(way) or self.state != previous, self._state(self.state)
        space = state.clip if isinstance(state.clip, BlendSpace) else None
        point = [self.parameters.get(name, 0.0) for name in space.parameters] if space else []
        steering = point != self.blended_at and not self._ended(layer)
        fade = fade if entering else self.fade_left
        vars(self).update(entered=self.state, blended_at=point, fade_left=max(fade - dt, 0.0))
        if entering or steering:
            # A loop that is still fading out carries on. Times past the end are the end.
            start = None if state.loop or not entering else 1e9 * (state.speed < 0)
            weights = space.weights(*point) if space else {str(state.clip): 1.0}
            layer.blend(
                weights, start, state.loop, state.speed, fade, sync=bool(space and space.sync)
            )
        return StateEntered(self.entity, self.state, previous) if entering else None


def run_state_machines(scene: Scene, dt: float) -> None:
    """Take each machine's transition, and tell its animator what to play."""
    events = []
    try:
        for _, (machine, animator) in scene.query(StateMachine, Animator):
            events.append(machine._advance(animator, dt))
    finally:
        scene.emit(*filter(None, events))
