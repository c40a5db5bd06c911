"""What counts as a vector or a rotation, and boxes around things."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from pyglm import glm

from engine.geometry.arrays import Floats

Vector: TypeAlias = Sequence[float] | Floats | glm.vec3
Rotation: TypeAlias = Sequence[float] | Floats | glm.quat | glm.dquat

QUATS = (glm.quat, glm.dquat)  # These list w first.
LARGEST = 3.0e38  # Anything larger becomes infinite as a float32.


def xyz(value: Vector, what: str = "a vector") -> tuple[float, float, float]:
    """Three finite floats, or an error that names `what`."""
    try:
        x, y, z = value
        finite = -LARGEST < x < LARGEST and -LARGEST < y < LARGEST and -LARGEST < z < LARGEST
    except (TypeError, ValueError):
        raise TypeError(f"{what} takes three numbers, not {value!r}") from None
    if not finite:
        raise ValueError(f"{what} must be finite, not {value!r}")
    return float(x), float(y), float(z)


def xyzw(value: Rotation) -> tuple[float, float, float, float]:
    """A unit quaternion from a `glm.quat` or from four numbers in the order x, y, z, w."""
    try:
        x, y, z, w = (value.x, value.y, value.z, value.w) if isinstance(value, QUATS) else value
        length = math.hypot(x, y, z, w)
    except (TypeError, ValueError):
        raise TypeError(
            f"a rotation is a glm.quat or (x, y, z, w), not {value!r}; for angles use euler"
        ) from None
    if not 0 < length < LARGEST:
        raise ValueError(f"a rotation must be finite and not zero, not {value!r}")
    return float(x / length), float(y / length), float(z / length), float(w / length)


class Bounds(NamedTuple):
    """An axis-aligned box."""

    min: glm.vec3
    max: glm.vec3

    @staticmethod
    def around(points: Floats) -> Bounds:
        """The box around (..., 3) points; of none, the empty box at the origin."""
        if not points.size:
            return Bounds(glm.vec3(), glm.vec3())
        lanes = np.ascontiguousarray(points.reshape(-1, 3).T)  # Far quicker to reduce.
        return Bounds(glm.vec3(*lanes.min(axis=1).tolist()), glm.vec3(*lanes.max(axis=1).tolist()))

    @property
    def center(self) -> glm.vec3:
        """Halfway between `min` and `max`."""
        return (self.min + self.max) / 2

    @property
    def size(self) -> glm.vec3:
        """The lengths along x, y and z."""
        return self.max - self.min

    @property
    def radius(self) -> float:
        """Of the sphere around the box."""
        return math.hypot(*self.size) / 2
