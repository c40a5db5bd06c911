"""How physics joins a world."""

from engine.ecs import Plugin, Stage, System
from engine.physics.api import (
    InterpolationSystem,
    Physics,
    PhysicsSystem,
    TruePoseSystem,
    draw_outlines,
)
from engine.physics.body import RigidBody
from engine.physics.character import CharacterController
from engine.physics.collider import Collider
from engine.physics.joint import Joint
from engine.physics.ragdoll import Ragdoll, pose_ragdolls, setup_ragdolls
from engine.physics.vehicle import Vehicle

PLUGIN = Plugin(
    "physics",
    components=[RigidBody, Collider, CharacterController, Joint, Vehicle, Ragdoll],
    resources=[Physics],
    setup=setup_ragdolls,
    save=lambda world: world.resource(Physics).state() or None,
    load=lambda world, state: world.resource(Physics).restore(state),
    systems=[
        System(TruePoseSystem, Stage.FIXED, "before"),
        System(PhysicsSystem, Stage.FIXED, "after"),
        System(InterpolationSystem, Stage.UPDATE, "before"),
        System(pose_ragdolls, Stage.LATE, "before", after=["animation"]),
        System(draw_outlines, Stage.LATE, "after"),
    ],
)
