"""Things that the simulation moves."""

from __future__ import annotations

import copy
import math
from dataclasses import KW_ONLY
from typing import Any, Literal, Self

from pyglm import glm

from engine.physics.frame_force import FrameForce
from engine.physics.values import LEAST, MOST, ZERO, Simulated, Triple, retune, vector
from engine.scene.transform import Transform
from engine.schema import Field, TakesFields, Vec3Field, checks, field, private
from engine.schema.vectors import Vector

_MOTION = ("velocity", "angular_velocity", "sleeping")


def _axes(value: Any, what: str) -> str:
    if isinstance(value, bool):
        return "xyz" if value else ""
    if not isinstance(value, str) or set(value) - set("xyz"):
        raise ValueError(f"{what} takes True, False or axes such as 'xz', not {value!r}")
    return value


def _own_copy(value: Any, what: str) -> Any:
    return copy.deepcopy(checks.instance(FrameForce)(value, what))


class RigidBody(Simulated):
    """An owned component that moves its entity and the Colliders on it and below it.

    A "dynamic" body falls and is pushed; writing to its Transform teleports it. A "kinematic" one
    goes where its Transform or its velocity says, and pushes others. A "fixed" one stays put.
    Locks name world axes, such as "xz", or are True for all. Vectors are in world space.
    """

    requires = (Transform,)
    _native: Any = private()
    _velocity, _angular_velocity, _sleeping = ZERO, ZERO, False  # While the solver has none.

    kind: Literal["dynamic", "kinematic", "fixed"] = field("dynamic", changed=retune)
    _: KW_ONLY
    mass: float = field(1.0, low=LEAST, high=MOST, unit="kg", changed=retune)
    velocity: Vec3Field = Vec3Field(ZERO, unit="m/s", convert=vector)
    angular_velocity: Vec3Field = Vec3Field(ZERO, unit="degrees/s", convert=vector)
    damping: float = field(0.0, low=0, high=MOST, unit="1/s", changed=retune)
    angular_damping: float = field(0.0, low=0, high=MOST, unit="1/s", changed=retune)
    gravity_scale: float = field(1.0, low=-MOST, high=MOST, changed=retune)
    lock_position: Field[str, str | bool] = field("", convert=_axes, changed=retune)
    lock_rotation: Field[str, str | bool] = field("", convert=_axes, changed=retune)
    ccd: bool = field(False, doc="Keeps a fast body from passing through others.", changed=retune)
    sleeping: bool = field(False, doc="At rest, it costs nothing until something disturbs it.")
    pending_force: Triple = field(ZERO, convert=vector, internal=True)
    pending_torque: Triple = field(ZERO, convert=vector, internal=True)
    frame_force: FrameForce | None = field(None, convert=_own_copy, internal=True)
    frame_torque: FrameForce | None = field(None, convert=_own_copy, internal=True)

    @TakesFields
    @classmethod
    def dynamic(cls, **settings: Any) -> Self:
        """A body that falls and is pushed."""
        return cls("dynamic", **settings)

    @TakesFields
    @classmethod
    def kinematic(cls, **settings: Any) -> Self:
        """A body that nothing stops: a platform or a door."""
        return cls("kinematic", **settings)

    @TakesFields
    @classmethod
    def fixed(cls, **settings: Any) -> Self:
        """A body that stays put until its `kind` is changed."""
        return cls("fixed", **settings)

    @property
    def blocks_camera(self) -> bool:
        """Whether `Follow` takes it for a wall: unless it is dynamic."""
        return self.kind != "dynamic"

    def forget_place(self) -> None:
        self.sleeping, self.frame_force, self.frame_torque = False, None, None

    def get_field(self, declared: Field[Any, Any]) -> Any:
        """Internal: a dynamic body's motion is read from the solver."""
        name, native = declared.name, self._native
        if name not in _MOTION:
            return super().get_field(declared)
        held = getattr(self, f"_{name}")
        if native is None or not native.is_dynamic:
            return held
        if name == "sleeping":
            return held or native.is_sleeping
        values = native.linvel if name == "velocity" else map(math.degrees, native.angvel)
        return tuple(min(max(value, -MOST), MOST) for value in values)  # Or it would not load.

    def set_field(self, declared: Field[Any, Any], value: Any) -> None:
        """Internal: motion goes straight to the solver."""
        name, native = declared.name, self._native
        if name not in _MOTION:
            return super().set_field(declared, value)
        if name == "sleeping" and value:
            self.velocity = self.angular_velocity = ZERO
        vars(self).update({"_sleeping": self._sleeping and value == ZERO, f"_{name}": value})
        if native is None or not native.is_dynamic:
            return retune(self)
        if name == "velocity":
            native.linvel = value
        elif name == "angular_velocity":
            native.angvel = tuple(map(math.radians, value))
        else:
            self._space.drowsy[self.entity] = None
        native.wake_up()
        self._space.disturbed = True

    def _keep_motion(self) -> None:
        """Copy the velocities out of the solver."""
        vars(self).update({f"_{name}": self.get_field(self.fields[name]) for name in _MOTION[:2]})

    def _pushed(self) -> Any:
        if self.kind != "dynamic":
            raise ValueError(f"only a dynamic body can be pushed, and this one is {self.kind}")
        if not self._space:
            raise ValueError("spawn a RigidBody before pushing it, or give it a velocity")
        self._space.sync()
        if self._native is None:
            raise ValueError(f"entity {self.entity} is moved by its CharacterController")
        self._space.disturbed, self._sleeping = True, False
        return self._native

    def _moment(self, push: Triple, at: Vector) -> Triple:
        x, y, z = glm.cross(self._space.forces.arm(self, vector(at, "a point")), glm.dvec3(push))
        return x, y, z

    def apply_impulse(self, impulse: Vector, at: Vector | None = None) -> None:
        """Change the momentum at once, in newton seconds, at a world point or the centre."""
        impulse = vector(impulse, "an impulse")
        native = self._pushed()
        if at is not None:
            native.apply_torque_impulse(self._moment(impulse, at))
        native.apply_impulse(impulse)

    def apply_torque_impulse(self, impulse: Vector) -> None:
        """Change the angular momentum at once, in newton metre seconds."""
        self._pushed().apply_torque_impulse(vector(impulse, "an impulse"))

    def apply_force(self, force: Vector, at: Vector | None = None) -> None:
        """Push, in newtons, for the `dt` of the calling system: call it each time that runs."""
        self._pushed()
        force, forces = vector(force, "a force"), self._space.forces
        if at is not None:
            forces.add(self, "torque", self._moment(force, at))
        forces.add(self, "force", force)

    def apply_torque(self, torque: Vector) -> None:
        """Twist, in newton metres, for the `dt` of the calling system."""
        self._pushed()
        self._space.forces.add(self, "torque", vector(torque, "a torque"))
