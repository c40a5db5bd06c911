"""One entity's body, or its collider, inside the solver."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import rapier3d as rapier

from engine.model.mesh import Mesh
from engine.physics.body import RigidBody
from engine.physics.character import CharacterController
from engine.physics.collider import Collider
from engine.physics.poses import Placement

_TYPES = rapier.RigidBodyType
_PAIRS = rapier.ActiveCollisionTypes
_TRIGGER_PAIRS = _PAIRS.all() - _PAIRS.FIXED_FIXED


@dataclass(eq=False, slots=True)
class BodyRecord:
    """A RigidBody or a CharacterController. `native` is the solver's body."""

    entity: int
    row: int
    component: RigidBody | CharacterController
    handle: rapier.RigidBodyHandle
    index: int  # The handle's.
    native: rapier.RigidBody
    parts: dict[int, ColliderRecord] = field(default_factory=dict)  # By entity.
    simulated: bool = False  # Whether the solver, and not the Transform, says where it is.
    movable: bool = True  # Whether it can be awake.


@dataclass(eq=False, slots=True)
class ColliderRecord:
    """A Collider. Without a `handle` it has nothing to be fitted to yet."""

    entity: int
    collider: Collider
    actor: BodyRecord | None
    mesh: Mesh | None
    version: int = 0  # Of the mesh.
    waiting: bool = False  # For a model to load.
    handle: Any = None
    native: Any = None
    placed: Placement | None = None  # Relative to the actor.
    middle: Any = None  # Of the shape, from the entity's origin.


def configure(actor: BodyRecord, body: RigidBody) -> None:
    """Give the solver a body's settings and motion."""
    body._keep_motion()
    native, linear, angular = actor.native, body._velocity, body._angular_velocity
    driven = body.kind == "kinematic" and any((*linear, *angular))
    actor.simulated = driven or body.kind == "dynamic"
    actor.movable = body.kind != "fixed"
    native.body_type = {
        "dynamic": _TYPES.DYNAMIC,
        "fixed": _TYPES.FIXED,
        "kinematic": _TYPES.KINEMATIC_VELOCITY_BASED if driven else _TYPES.KINEMATIC_POSITION_BASED,
    }[body.kind]
    native.linear_damping, native.angular_damping = body.damping, body.angular_damping
    native.gravity_scale, native.ccd_enabled = body.gravity_scale, body.ccd
    x, y, z = (axis not in body.lock_position for axis in "xyz")
    native.enabled_translations = x, y, z
    x, y, z = (axis not in body.lock_rotation for axis in "xyz")
    native.enabled_rotations = x, y, z
    native.allow_fast_rotation = True
    if actor.simulated:
        native.linvel = rapier.Vec3(*linear)
        native.angvel = rapier.Vec3(*map(math.radians, angular))
    native.wake_up()
    body._native = native


def builder(
    shape: rapier.SharedShape, groups: rapier.InteractionGroups, collider: Collider
) -> rapier.ColliderBuilder:
    made = rapier.Collider.new(shape).density(0).collision_groups(groups).solver_groups(groups)
    made = made.friction(collider.friction).restitution(collider.bounce)
    made = made.restitution_combine_rule(rapier.CoefficientCombineRule.MAX)
    made = made.active_events(rapier.ActiveEvents.COLLISION_EVENTS)
    return made.sensor(True).active_collision_types(_TRIGGER_PAIRS) if collider.trigger else made
