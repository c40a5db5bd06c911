"""People and creatures that walk."""

from __future__ import annotations

from dataclasses import KW_ONLY

from pyglm import glm

from engine.physics import values
from engine.physics.values import MOST, ZERO, Layer, LayersField, Simulated, Triple, retune, vector
from engine.scene.transform import Transform
from engine.schema import Entity, Vec3Field, field
from engine.schema.vectors import Vector, live


class CharacterController(Simulated):
    """An owned component: an upright capsule that walks, climbs steps, falls and rides platforms.

    Its measures are metres whatever the entity's scale. The entity's origin is at the feet, or
    `origin_height` above them. It needs no Collider, and cannot share its entity with a RigidBody.
    """

    requires = (Transform,)
    blocks_camera = False

    height: float = field(1.8, low=1e-3, high=1e4, unit="m", changed=retune)
    radius: float = field(0.3, low=1e-3, high=1e4, unit="m", changed=retune)
    _: KW_ONLY
    step_height: float = field(0.35, low=0, high=1e4, unit="m")
    max_slope: float = field(45.0, low=0, high=89, unit="degrees", changed=retune)
    origin_height: float = field(0.0, low=-MOST, high=MOST, unit="m", changed=retune)
    gravity_scale: float = field(1.0, low=-MOST, high=MOST, doc="At 0, `move` also flies.")
    mass: float = field(80.0, convert=values.positive, unit="kg", doc="Against bodies that hit it.")
    push_force: float = field(
        300.0, low=0, high=MOST, unit="N", doc="The most that it pushes with."
    )
    layer: Layer = field("default", convert=values.layer, changed=retune)
    collides_with: LayersField = field(None, convert=values.layers, changed=retune)
    ignores: LayersField = field(None, convert=values.layers, changed=retune)
    move_velocity: Vec3Field = Vec3Field(ZERO, unit="m/s", convert=vector, formerly=["_walk"])
    vertical_speed: float = field(0.0, low=-MOST, high=MOST, unit="m/s", doc="Of a jump or fall.")
    ground: Entity | None = field(None, readonly=True, doc="What it is on.", formerly=["_ground"])
    ground_normal: Vec3Field = Vec3Field((0.0, 1.0, 0.0), readonly=True, formerly=["_normal"])
    last_velocity: Triple = field(ZERO, convert=vector, internal=True, formerly=["_actual"])
    platform_velocity: Triple = field(ZERO, convert=vector, internal=True, formerly=["_drift"])
    shove_velocity: Triple = field(ZERO, convert=vector, internal=True)
    pending_offset: Triple = field(ZERO, convert=vector, internal=True)
    pending_jump: float = field(0.0, low=0, high=MOST, internal=True, formerly=["_jump"])
    ducked_height: float = field(0.0, low=0, high=1e4, internal=True)  # 0 before it is simulated.

    def __post_init__(self) -> None:
        if self.height < 2 * self.radius and not self.ducked_height:
            raise ValueError("a character's height must be at least twice its radius")
        for each in self.fields.values():  # A step reads them straight from the dictionary.
            self.set_field(each, self.get_field(each))

    def move(self, velocity: Vector) -> None:
        """Walk at this world velocity, in metres a second, until told otherwise."""
        self.move_velocity = velocity

    def displace(self, offset: Vector) -> None:
        """Add this many metres, in world space, to the next fixed step's walk.

        An Animator's root motion arrives here, so walls stop it.
        """
        x, y, z = glm.dvec3(self.pending_offset) + glm.dvec3(vector(offset, "an offset"))
        self.pending_offset = x, y, z

    def jump(self, height: float = 1.0, *, in_air: bool = False) -> bool:
        """Leap `height` metres if `grounded`, or anyway if `in_air`. Returns whether it does."""
        height = values.positive(height, "a jump's height")
        if self.grounded or in_air:
            self.pending_jump = height
        return self.grounded or in_air

    @property
    def velocity(self) -> glm.vec3:
        """How it really moved in the last fixed step, not counting its platform's part.

        Set it to launch the character or knock it back. The ground then brakes it.
        """
        return live(self, "velocity", *self.last_velocity)

    @velocity.setter
    def velocity(self, velocity: Vector) -> None:
        old, self.last_velocity = glm.vec3(self.last_velocity), vector(velocity, "a velocity")
        change = glm.vec3(self.last_velocity) - old
        self.shove_velocity = (
            self.shove_velocity[0] + change.x,
            0.0,
            self.shove_velocity[2] + change.z,
        )
        if change.y:
            self.vertical_speed = self.last_velocity[1] - self.move_velocity.y

    @property
    def grounded(self) -> bool:
        """Whether it stood on something no steeper than `max_slope` after the last fixed step."""
        return self.ground is not None
