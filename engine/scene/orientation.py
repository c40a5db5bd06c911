"""Rotations from angles and directions, one at a time."""

import math
from functools import lru_cache

from pyglm import glm

from engine.schema.vectors import nonzero_xyz

UP = (0.0, 1.0, 0.0)
HALF_RADIAN = math.pi / 360  # From degrees to a quaternion's half angle.
_Y, _Z = glm.vec3(0, 1, 0), glm.vec3(0, 0, 1)


def euler_to_xyzw(yaw: float, pitch: float, roll: float) -> tuple[float, float, float, float]:
    """Degrees about Y, then the turned X, then the turned Z."""
    sy, cy = math.sin(yaw * HALF_RADIAN), math.cos(yaw * HALF_RADIAN)
    sp, cp = math.sin(pitch * HALF_RADIAN), math.cos(pitch * HALF_RADIAN)
    sr, cr = math.sin(roll * HALF_RADIAN), math.cos(roll * HALF_RADIAN)
    x, y, z, w = cy * sp, sy * cp, -sy * sp, cy * cp
    return x * cr + y * sr, y * cr - x * sr, z * cr + w * sr, w * cr - z * sr


def from_euler(yaw: float, pitch: float, roll: float) -> glm.quat:
    x, y, z, w = euler_to_xyzw(yaw, pitch, roll)
    return glm.quat(w, x, y, z)


def euler_of(rotation: glm.quat) -> tuple[float, float, float]:
    """The inverse of `from_euler`. Straight up or down, the turn counts as yaw."""
    right, up, back = glm.mat3_cast(rotation)
    level = math.hypot(back.x, back.z)
    pitch = math.atan2(-back.y, level)
    if level > 1e-4:
        yaw, roll = math.atan2(back.x, back.z), math.atan2(right.y, up.y)
    else:
        yaw, roll = math.atan2(-right.z, right.x), 0.0
    return math.degrees(yaw), math.degrees(pitch), math.degrees(roll)


@lru_cache(maxsize=256)
def half_turn_about(axis: tuple[float, ...], local: bool) -> glm.mat4x4:
    """What turns a rotation, as a `vec4`, by 180 degrees. Any turn is a mix of that and none."""
    x, y, z = nonzero_xyz(axis, "an axis")
    length = math.hypot(x, y, z)
    x, y, z = x / length, y / length, z / length
    a, b, c = (-x, -y, -z) if local else (x, y, z)  # The order of a product signs its cross term.
    return glm.mat4(0, c, -b, -x, -c, 0, a, -y, b, -a, 0, -z, x, y, z, 0)


def aim(direction: glm.vec3, up: glm.vec3) -> glm.quat:
    """The rotation that points -Z along `direction`, with +Y as near to `up` as it can be."""
    back = -glm.normalize(direction / max(glm.abs(direction)))
    for hint in (up, _Z * -back.y, _Y):  # Looking straight down, north (-Z) is up.
        right = glm.cross(hint, back)
        if glm.length2(right) > 1e-12 * glm.length2(hint):
            break
    right = glm.normalize(right)
    return glm.quat_cast(glm.mat3(*right, *glm.cross(back, right), *back))
