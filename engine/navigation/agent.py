"""Things that find their own way."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY
from numbers import Number
from typing import Any

from pyglm import glm

from engine.physics.values import MOST, Triple, vector
from engine.scene.transform import Transform
from engine.schema import Component, Entity, checks, field, private
from engine.schema.vectors import Vec3, Vector


def _target(value: Any, label: str) -> int | Triple:
    return checks.entity(value, label) if isinstance(value, Number) else vector(value, label)


def _retarget(agent: NavAgent) -> None:
    if agent.target != agent._last_target:
        vars(agent).update(_last_target=agent.target, arrived=False, reachable=True)
        if agent._crowd:
            agent._crowd.retargeted.add(agent.entity)


def _retune(agent: NavAgent) -> None:
    if agent._crowd:
        agent._crowd.retuned.add(agent.entity)


class NavAgent(Component):
    """An owned component that walks its entity to `target`, round walls and other agents.

    The target is a point in world space, an entity to follow, or None to leave the entity alone.
    With a `CharacterController` it calls `move`, and has that one's size and layers. Without, it
    moves the Transform, which keeps its height above the ground.
    """

    requires = (Transform,)

    target: Entity | Vector | None = field(None, convert=_target, changed=_retarget)
    speed: float = field(3.0, low=0, high=1e3, unit="m/s", changed=_retune)
    _: KW_ONLY
    stop_distance: float = field(
        0.1, low=0, high=MOST, unit="m", changed=_retune,
        doc="How near is near enough. For a character or agent, it is the gap between the two.",
    )  # fmt: skip
    turn_speed: float = field(
        720.0, low=0, high=math.inf, unit="degrees/s", changed=_retune,
        doc="How quickly +Z turns to the way ahead; 0 leaves the rotation alone.",
    )  # fmt: skip
    avoid: bool = field(True, changed=_retune, doc="Whether it and other agents keep apart.")
    radius: float = field(0.3, low=1e-3, high=1e4, unit="m", changed=_retune)
    height: float = field(1.8, low=1e-3, high=1e4, unit="m", changed=_retune)
    arrived: bool = field(False, readonly=True, doc="As of the last fixed step.")
    reachable: bool = field(
        True, readonly=True, doc="False once no way is found. It then goes as near as it can."
    )
    _crowd: Any = private()
    _last_target: Any = private()

    def __post_init__(self) -> None:
        self._last_target = self.target

    def forget_place(self) -> None:
        vars(self).update(arrived=False, reachable=True)

    @property
    def velocity(self) -> glm.vec3:
        """How it meant to move over the ground in the last fixed step."""
        state = self._crowd and self._crowd.state_of(self.entity)
        return Vec3(state["vx"], 0, state["vz"]) if state else Vec3(0, 0, 0)

    @property
    def distance(self) -> float:
        """Metres of its path that are left, as seen from above; infinite while it has none."""
        state = self._crowd and self._crowd.state_of(self.entity)
        return float(state["remaining"]) if state else math.inf
