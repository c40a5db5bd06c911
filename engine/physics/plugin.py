"""How physics joins a world."""

from engine.ecs import Plugin, Stage, System
from engine.physics.api import InterpolationSystem, Physics, PhysicsSystem, TruePoseSystem
from engine.physics.body import RigidBody
from engine.physics.character import CharacterController
from engine.physics.collider import Collider

PLUGIN = Plugin(
    "physics",
    components=[RigidBody, Collider, CharacterController],
    resources=[Physics],
    save=lambda world: world.resource(Physics).state() or None,
    load=lambda world, state: world.resource(Physics).restore(state),
    systems=[
        System(TruePoseSystem, Stage.FIXED, "before"),
        System(PhysicsSystem, Stage.FIXED, "after"),
        System(InterpolationSystem, Stage.UPDATE, "before"),
    ],
)
