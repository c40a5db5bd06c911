"""Moving platforms."""

import math

from pyglm import glm

from engine import Collider, RigidBody, Transform, World
from engine.game.components import Ferry
from engine.game.scenery import place


def spawn(world: World, ferry: Ferry, parent: int | None = None) -> int:
    body = Collider(layer="ferry"), RigidBody.kinematic()
    return place(world, "floor.obj", ferry.start, ferry, *body, parent=parent)


def sail(world: World, dt: float) -> None:
    """A kinematic body carries whoever stands on it, so moving its Transform is enough."""
    for _, (ferry, transform) in world.query(Ferry, Transform):
        ferry.time += dt
        swing = -math.cos(math.tau * ferry.time / ferry.period)
        progress = glm.smoothstep(-0.85, 0.85, swing)  # It rests for a moment at each end.
        transform.position = glm.mix(glm.vec3(ferry.start), glm.vec3(ferry.end), progress)
