"""Boxes around things."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.geometry.arrays import Floats
from engine.schema.vectors import Vec3


class Bounds(NamedTuple):
    """An axis-aligned box."""

    min: glm.vec3
    max: glm.vec3

    @staticmethod
    def around(points: Floats) -> Bounds:
        """The box around (..., 3) points; of none, the empty box at the origin."""
        if not points.size:
            return Bounds(Vec3(), Vec3())
        lanes = np.ascontiguousarray(points.reshape(-1, 3).T)  # Far quicker to reduce.
        return Bounds(Vec3(*lanes.min(axis=1).tolist()), Vec3(*lanes.max(axis=1).tolist()))

    @property
    def center(self) -> glm.vec3:
        """Halfway between `min` and `max`."""
        return Vec3((self.min + self.max) / 2)

    @property
    def size(self) -> glm.vec3:
        """The lengths along x, y and z."""
        return Vec3(self.max - self.min)

    @property
    def radius(self) -> float:
        """Of the sphere around the box."""
        return math.hypot(*self.size) / 2
