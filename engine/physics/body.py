"""Things that the simulation moves."""

from __future__ import annotations

import math
from typing import Any, Literal, Self, TypeAlias, get_args

from pyglm import glm

from engine.model.texture import require_choice
from engine.physics import values
from engine.physics.values import Setting, Tuned, vector
from engine.scene.transform import Transform
from engine.schema.vectors import Vector, live

BodyKind: TypeAlias = Literal["dynamic", "kinematic", "fixed"]


def _kind(value: Any, what: str) -> Any:
    require_choice(what, value, get_args(BodyKind))
    return value


def _axes(value: Any, what: str) -> str:
    if isinstance(value, bool):
        return "xyz" if value else ""
    if not isinstance(value, str) or set(value) - set("xyz"):
        raise ValueError(f"{what} takes True, False or axes such as 'xz', not {value!r}")
    return value


class RigidBody(Tuned):
    """An owned component that moves its entity and the Colliders on it and below it.

    A "dynamic" body falls and is pushed; writing to its Transform teleports it. A "kinematic" one
    goes where its Transform or its velocity says, and pushes others. A "fixed" one stays put.
    `mass` is in kilograms. Locks name world axes, such as "xz", or are True for all. `ccd` keeps
    a fast body from passing through others. Vectors are in world space.
    """

    __slots__ = ("_force", "_held", "_native", "_torque")

    requires = (Transform,)
    motion = ("velocity", "angular_velocity", "sleeping", "_force", "_torque")

    kind: Setting[BodyKind] = Setting(_kind)
    mass: Setting[float] = Setting(values.positive)
    damping: Setting[float] = Setting(values.not_negative)
    angular_damping: Setting[float] = Setting(values.not_negative)
    gravity_scale: Setting[float] = Setting(values.signed)
    lock_position: Setting[str] = Setting(_axes)
    lock_rotation: Setting[str] = Setting(_axes)
    ccd: Setting[bool] = Setting(values.flag)

    def __init__(
        self,
        kind: BodyKind = "dynamic",
        *,
        mass: float = 1.0,
        velocity: Vector = (0.0, 0.0, 0.0),
        angular_velocity: Vector = (0.0, 0.0, 0.0),
        damping: float = 0.0,
        angular_damping: float = 0.0,
        gravity_scale: float = 1.0,
        lock_position: str | bool = "",
        lock_rotation: str | bool = "",
        ccd: bool = False,
    ) -> None:
        super().__init__()
        self._native: Any = None
        self._force: Any = (0.0, 0.0, 0.0)  # For the next fixed step.
        self._torque: Any = (0.0, 0.0, 0.0)
        self._held: dict[str, Any] = {"is_sleeping": False}  # Motion, under the solver's names.
        self.kind, self.mass, self.gravity_scale, self.ccd = kind, mass, gravity_scale, ccd
        self.damping, self.angular_damping = damping, angular_damping
        self.lock_position, self.lock_rotation = lock_position, lock_rotation
        self.velocity, self.angular_velocity = velocity, angular_velocity

    @classmethod
    def dynamic(cls, **settings: Any) -> Self:
        """A body that falls and is pushed."""
        return cls("dynamic", **settings)

    @classmethod
    def kinematic(cls, **settings: Any) -> Self:
        """A body that nothing stops: a platform or a door."""
        return cls("kinematic", **settings)

    @classmethod
    def fixed(cls, **settings: Any) -> Self:
        """A body that stays put until its `kind` is changed."""
        return cls("fixed", **settings)

    @property
    def blocks_camera(self) -> bool:
        """Whether `Follow` takes it for a wall: unless it is dynamic."""
        return self.kind != "dynamic"

    def _read(self, name: str) -> Any:
        if self._native is not None and self._native.is_dynamic:
            return getattr(self._native, name)
        return self._held[name]

    def _write(self, name: str, value: tuple[float, ...]) -> None:
        self._held[name], self._held["is_sleeping"] = value, False
        if self._native is not None and self._native.is_dynamic:
            setattr(self._native, name, value)
            self._native.wake_up()
            self._space.disturbed = True
        elif self._space:
            self._space.retune(self._entity, self._settings)

    def state(self) -> dict[str, Any]:
        """Its settings and motion, as `from_state` takes them."""
        spin = tuple(map(math.degrees, self._read("angvel")))  # A vec3 would round these.
        return super().state() | {"angular_velocity": spin}

    def _keep_motion(self) -> None:
        """Copy the velocities out of the solver."""
        self._held.update({name: tuple(self._read(name)) for name in ("linvel", "angvel")})

    @property
    def velocity(self) -> glm.vec3:
        """Metres a second. `body.velocity.y = 5` writes through."""
        return live(self, "velocity", *self._read("linvel"))

    @velocity.setter
    def velocity(self, value: Vector) -> None:
        self._write("linvel", vector(value, "a velocity"))

    @property
    def angular_velocity(self) -> glm.vec3:
        """Degrees a second about the world's X, Y and Z."""
        return live(self, "angular_velocity", *map(math.degrees, self._read("angvel")))

    @angular_velocity.setter
    def angular_velocity(self, value: Vector) -> None:
        self._write("angvel", tuple(map(math.radians, vector(value, "an angular velocity"))))

    @property
    def sleeping(self) -> bool:
        """Whether it has come to rest. It then costs nothing until something disturbs it."""
        return bool(self._held["is_sleeping"] or self._read("is_sleeping"))

    @sleeping.setter
    def sleeping(self, value: bool) -> None:
        if values.flag(value, "sleeping"):
            self.velocity = self.angular_velocity = (0, 0, 0)
        self._held["is_sleeping"] = bool(value)
        if self._native is not None:
            self._native.wake_up()
            self._space.drowsy[self._entity] = None
            self._space.disturbed = True

    def _pushed(self) -> Any:
        if self.kind != "dynamic":
            raise ValueError(f"only a dynamic body can be pushed, and this one is {self.kind}")
        if not self._space:
            raise ValueError("spawn a RigidBody before pushing it, or give it a velocity")
        self._space.sync()
        if self._native is None:
            raise ValueError(f"entity {self._entity} is moved by its CharacterController")
        self._space.disturbed, self._held["is_sleeping"] = True, False
        return self._native

    def apply_impulse(self, impulse: Vector, at: Vector | None = None) -> None:
        """Change the momentum at once, in newton seconds, at a world point or the centre."""
        impulse = vector(impulse, "an impulse")
        if at is None:
            self._pushed().apply_impulse(impulse)
        else:
            self._pushed().apply_impulse_at_point(impulse, vector(at, "a point"))

    def apply_torque_impulse(self, impulse: Vector) -> None:
        """Change the angular momentum at once, in newton metre seconds."""
        self._pushed().apply_torque_impulse(vector(impulse, "an impulse"))

    def apply_force(self, force: Vector, at: Vector | None = None) -> None:
        """Push, in newtons, for the `dt` of the calling system: call it each time that runs."""
        body = self._pushed()
        push = glm.dvec3(self._space.lasting(self._entity, vector(force, "a force")))
        if at is not None:
            arm = glm.dvec3(vector(at, "a point")) - glm.dvec3(body.center_of_mass.to_tuple())
            self._torque = tuple(glm.dvec3(self._torque) + glm.cross(arm, push))
        self._force = tuple(glm.dvec3(self._force) + push)

    def apply_torque(self, torque: Vector) -> None:
        """Twist, in newton metres, for the `dt` of the calling system."""
        self._pushed()
        twist = self._space.lasting(self._entity, vector(torque, "a torque"))
        self._torque = tuple(glm.dvec3(self._torque) + glm.dvec3(twist))
