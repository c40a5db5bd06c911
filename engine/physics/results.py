"""What questions to the physics give back."""

from dataclasses import dataclass

from pyglm import glm


@dataclass(frozen=True)
class PhysicsHit:
    """Where a cast met `entity`'s collider, in world space, after `distance` metres.

    `root` has the body that the collider is part of; for a static one it is `entity`.
    """

    entity: int
    root: int
    point: glm.vec3
    normal: glm.vec3
    distance: float


@dataclass(frozen=True)
class Contact:
    """Where `entity` pressed in the last fixed step, along `normal`, with `impulse` in N s."""

    entity: int
    point: glm.vec3
    normal: glm.vec3
    impulse: float
