"""Rigid bodies, colliders, triggers, casts and characters, on rapier3d."""

from engine.physics.api import Physics, PhysicsSystem
from engine.physics.body import RigidBody
from engine.physics.character import CharacterController
from engine.physics.collider import Collider
from engine.physics.events import (
    CollisionEnded,
    CollisionStarted,
    Contact,
    TriggerEntered,
    TriggerExited,
)
from engine.physics.plugin import PLUGIN as PLUGIN

__all__ = [
    "CharacterController",
    "Collider",
    "CollisionEnded",
    "CollisionStarted",
    "Contact",
    "Physics",
    "PhysicsSystem",
    "RigidBody",
    "TriggerEntered",
    "TriggerExited",
]
