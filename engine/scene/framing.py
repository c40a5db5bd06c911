"""Placing a camera so that it sees a box."""

import itertools
import math

from pyglm import glm

from engine.model.bounds import Bounds
from engine.scene.transform import Transform


def framing(
    bounds: Bounds, aspect: float, fov: float = 45.0, yaw: float = 25.0, pitch: float = -20.0
) -> Transform:
    """A camera transform that looks at a box's centre from just far enough to see all of it."""
    eye = Transform(euler=(yaw, pitch, 0))
    to_view = glm.conjugate(eye.rotation)
    upward = math.tan(math.radians(fov) / 2) / 1.1  # Leaves a margin.
    signs = itertools.product((-0.5, 0.5), repeat=3)
    corners = [to_view * (bounds.size * glm.vec3(*sign)) for sign in signs]
    distance = max(c.z + max(abs(c.x) / aspect, abs(c.y)) / upward for c in corners)
    eye.position = bounds.center - eye.forward * (distance or 3.0)
    return eye
