"""Rigid bodies, colliders, triggers, casts, characters, joints and vehicles, on rapier3d."""

from engine.physics.api import Physics, PhysicsSystem
from engine.physics.body import RigidBody
from engine.physics.character import CharacterController
from engine.physics.collider import Collider
from engine.physics.events import (
    CollisionEnded,
    CollisionStarted,
    Contact,
    JointBroke,
    TriggerEntered,
    TriggerExited,
)
from engine.physics.joint import Joint
from engine.physics.plugin import PLUGIN as PLUGIN
from engine.physics.ragdoll import Ragdoll
from engine.physics.vehicle import Vehicle

__all__ = [
    "CharacterController",
    "Collider",
    "CollisionEnded",
    "CollisionStarted",
    "Contact",
    "Joint",
    "JointBroke",
    "Physics",
    "PhysicsSystem",
    "Ragdoll",
    "RigidBody",
    "TriggerEntered",
    "TriggerExited",
    "Vehicle",
]
