"""People and creatures that walk."""

from __future__ import annotations

from typing import Any, Self

from pyglm import glm

from engine.physics import values
from engine.physics.values import Layer, Layers, Setting, Tuned, vector
from engine.scene.transform import Transform
from engine.schema.vectors import Vector, live


class CharacterController(Tuned):
    """An owned component: an upright capsule that walks, climbs steps, falls and rides platforms.

    `height`, `radius` and `step_height` are metres whatever the entity's scale. The entity's
    origin is at the feet, or `origin_height` above them. `max_slope` is in degrees, and
    `push_force`, in newtons, is the most that it pushes dynamic bodies with. It needs no
    Collider, and cannot share its entity with a RigidBody.
    """

    __slots__ = (
        "_actual",
        "_drift",
        "_ground",
        "_jump",
        "_normal",
        "_offset",
        "_rise",
        "_room",
        "_shove",
        "_walk",
    )

    requires = (Transform,)
    blocks_camera = False

    height: Setting[float] = Setting(values.number(1e-3, 1e4))
    radius: Setting[float] = Setting(values.number(1e-3, 1e4))
    step_height: Setting[float] = Setting(values.number(0, 1e4))
    max_slope: Setting[float] = Setting(values.number(0, 89))
    origin_height: Setting[float] = Setting(values.signed)
    gravity_scale: Setting[float] = Setting(values.signed)
    mass: Setting[float] = Setting(values.positive)
    push_force: Setting[float] = Setting(values.not_negative)
    layer: Setting[Layer] = Setting(values.layer)
    collides_with: Setting[tuple[Layer, ...] | None] = Setting(values.layers)
    ignores: Setting[tuple[Layer, ...] | None] = Setting(values.layers)

    motion = (
        "_walk",
        "vertical_speed",
        "_actual",
        "_drift",
        "_ground",
        "_jump",
        "_normal",
        "_offset",
        "_room",
        "_shove",
    )

    def __init__(
        self,
        height: float = 1.8,
        radius: float = 0.3,
        *,
        step_height: float = 0.35,
        max_slope: float = 45.0,
        origin_height: float = 0.0,
        gravity_scale: float = 1.0,
        push_force: float = 300.0,
        mass: float = 80.0,
        layer: Layer = "default",
        collides_with: Layers | None = None,
        ignores: Layers | None = None,
    ) -> None:
        super().__init__()
        self.height, self.radius, self.origin_height = height, radius, origin_height
        if height < 2 * radius:
            raise ValueError("a character's height must be at least twice its radius")
        self.step_height, self.max_slope = step_height, max_slope
        self.gravity_scale, self.push_force, self.mass = gravity_scale, push_force, mass
        self.layer, self.collides_with, self.ignores = layer, collides_with, ignores
        self._offset: Any = (0.0, 0.0, 0.0)
        self._shove: Any = (0.0, 0.0, 0.0)
        self._walk = self._actual = (0.0, 0.0, 0.0)
        self._room = 0.0  # The height of its capsule, once it has one.
        self._drift = (0.0, 0.0, 0.0)  # The velocity of the platform that it last stood on.
        self._normal = (0.0, 1.0, 0.0)
        self._rise = self._jump = 0.0
        self._ground: int | None = None

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """A new controller from what `state` gave."""
        character = super().from_state(state)
        for name in ("_walk", "_actual", "_drift", "_normal", "_offset", "_shove"):
            setattr(character, name, vector(getattr(character, name), name))
        character._jump = values.not_negative(character._jump, "a jump's height")
        character._ground = character._ground and int(character._ground)
        return character

    def move(self, velocity: Vector) -> None:
        """Walk at this world velocity, in metres a second, until told otherwise."""
        self.move_velocity = velocity

    def displace(self, offset: Vector) -> None:
        """Add this many metres, in world space, to the next fixed step's walk.

        An Animator's root motion arrives here, so walls stop it.
        """
        self._offset = tuple(glm.dvec3(self._offset) + glm.dvec3(vector(offset, "an offset")))

    def jump(self, height: float = 1.0, *, in_air: bool = False) -> bool:
        """Leap `height` metres if `grounded`, or anyway if `in_air`. Returns whether it does."""
        height = values.positive(height, "a jump's height")
        if self.grounded or in_air:
            self._jump = height
        return self.grounded or in_air

    @property
    def move_velocity(self) -> glm.vec3:
        """The velocity that `move` asked for. A vertical part flies, where gravity is off."""
        return live(self, "move_velocity", *self._walk)

    @move_velocity.setter
    def move_velocity(self, velocity: Vector) -> None:
        self._walk = vector(velocity, "a velocity")

    @property
    def vertical_speed(self) -> float:
        """Of jumping and falling, in metres a second upward. Set it to launch the character."""
        return self._rise

    @vertical_speed.setter
    def vertical_speed(self, speed: float) -> None:
        self._rise = values.signed(speed, "vertical_speed")

    @property
    def velocity(self) -> glm.vec3:
        """How it really moved in the last fixed step, not counting its platform's part.

        Set it to launch the character or knock it back. The ground then brakes it.
        """
        return live(self, "velocity", *self._actual)

    @velocity.setter
    def velocity(self, velocity: Vector) -> None:
        old, self._actual = glm.vec3(self._actual), vector(velocity, "a velocity")
        change = glm.vec3(self._actual) - old
        self._shove = self._shove[0] + change.x, 0.0, self._shove[2] + change.z
        if change.y:
            self._rise = self._actual[1] - self._walk[1]

    @property
    def grounded(self) -> bool:
        """Whether it stood on something no steeper than `max_slope` after the last fixed step."""
        return self._ground is not None

    @property
    def ground(self) -> int | None:
        """The entity that it stands on."""
        return self._ground

    @property
    def ground_normal(self) -> glm.vec3:
        """Of the surface that it last stood on."""
        return glm.vec3(self._normal)
