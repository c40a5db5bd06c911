"""Cars and other things on sprung wheels."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY
from numbers import Integral
from typing import Any, Literal

from pyglm import glm

from engine.physics.body import RigidBody
from engine.physics.values import Simulated, retune, vector
from engine.scene.transform import Transform
from engine.schema import Entity, checks, field
from engine.schema.vectors import Vector


def _wheels(value: Any, what: str) -> tuple[Any, ...]:
    if not isinstance(value, Iterable) or isinstance(value, str):
        raise TypeError(f"{what} takes a list of points or entities, not {value!r}")
    label = f"each of {what}"
    wheels = tuple((checks.entity if isinstance(w, Integral) else vector)(w, label) for w in value)
    if not 1 <= len(wheels) <= 64:
        raise ValueError(f"{what} takes from 1 to 64 wheels, not {len(wheels)}")
    return wheels


class Vehicle(Simulated):
    """A component that carries its entity's RigidBody on sprung wheels, and drives it toward +Z.

    Each of `wheels` is a hub's place when parked, in the entity's space, or an entity below it
    whose origin is at the hub; those steer, spin and ride up and down. The wheels ahead of the
    middle steer. It handles alike at any mass.
    """

    requires = (Transform, RigidBody)

    wheels: Sequence[Entity | Vector] = field(convert=_wheels, readonly=True)
    radius: float | None = field(
        None, low=1e-3, high=1e3, unit="m", changed=retune, doc="By default, the wheels' own."
    )
    _: KW_ONLY
    throttle: float = field(0.0, low=-1, high=1, doc="Below 0 it reverses.")
    steering: float = field(0.0, low=-1, high=1, doc="1 is full right.")
    brake: float = field(0.0, low=0, high=1)
    acceleration: float = field(7.0, low=0, high=1e3, unit="m/s²", doc="From rest.")
    top_speed: float = field(40.0, low=1e-3, high=1e4, unit="m/s", doc="In reverse, a third.")
    steering_angle: float = field(35.0, low=0, high=80, unit="degrees", doc="Less at speed.")
    grip: float = field(1.4, low=0, high=100, changed=retune, doc="The tyres' friction.")
    suspension: float | None = field(
        None, low=1e-3, high=1e3, unit="m", changed=retune, doc="Its travel; by default the radius."
    )
    drive: Literal["all", "front", "rear"] = "all"
    grounded: bool = field(False, readonly=True, doc="Whether any wheel is on the ground.")
    steered: float = field(0.0, low=-1, high=1, internal=True)  # It follows `steering`.
    spins: list[float] = field(factory=list, internal=True)  # Radians, for each wheel.
    # Each wheel's position and rotation, in its parent's space, before it was first moved.
    rests: list[Any] = field(factory=list, convert=checks.listed(checks.numbers(7)), internal=True)
    fitted_radius: float = field(0.0, low=0, high=1e3, internal=True)

    @property
    def speed(self) -> float:
        """Metres a second along its +Z, so negative in reverse."""
        body = self._space and self._space.scene.try_get(self.entity, RigidBody)
        if not body:
            return 0.0
        ahead = self._space.scene.get(self.entity, Transform).world_rotation * glm.vec3(0, 0, 1)
        return float(glm.dot(glm.vec3(body.velocity), ahead))
