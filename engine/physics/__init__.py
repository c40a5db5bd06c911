"""Rigid bodies, colliders, triggers, casts and characters, on rapier3d."""

from engine.physics.body import RigidBody
from engine.physics.character import CharacterController
from engine.physics.collider import Collider
from engine.physics.events import CollisionEnded, CollisionStarted, TriggerEntered, TriggerExited
from engine.physics.front import Physics, PhysicsSystem
from engine.physics.front import install as install
from engine.physics.results import Contact, PhysicsHit

__all__ = [
    "CharacterController",
    "Collider",
    "CollisionEnded",
    "CollisionStarted",
    "Contact",
    "Physics",
    "PhysicsHit",
    "PhysicsSystem",
    "RigidBody",
    "TriggerEntered",
    "TriggerExited",
]
