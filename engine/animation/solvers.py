"""The geometry of IK, for n chains at once.

A pose is the local positions, rotations and scales of the chains' joints, each (joints, n, 3 or 4).
Points are (n, 3), in the space above the first joint.
"""

from collections.abc import Sequence

import numpy as np

from engine.animation.sampler import slerp
from engine.geometry.arrays import Floats, normalized
from engine.geometry.rotations import multiply, rotate

_TINY = 1e-12


def look_at(
    pose: Sequence[Floats], targets: Floats, axes: Floats, limits: Floats, weights: Floats
) -> Floats:
    """(n, 4) rotations that point `axes` at the targets, by the shortest turn."""
    position, rotation, scale = (values[0] for values in pose)
    axis, angle = _arc(rotate(rotation, axes * scale), targets - position)
    return multiply(_turn(axis, np.minimum(angle, limits) * weights), rotation)


def two_bones(pose: Sequence[Floats], targets: Floats, poles: Floats, weights: Floats) -> Floats:
    """(2, n, 4) rotations of the upper and middle joints. A pole of NaN is no pole."""
    positions, rotations, scales = pose
    upper = rotate(rotations[0], scales[0] * positions[1])
    lower = rotate(rotations[0], scales[0] * rotate(rotations[1], scales[1] * positions[2]))
    reach = targets - positions[0]
    poles = np.where(np.isfinite(poles), poles - positions[0], 0)

    # Bend the middle joint about its hinge until the limb is as long as the reach.
    hinge, bend = _arc(upper, lower)
    a, b = _length(upper), _length(lower)
    cosine = (_dot(reach, reach) - a * a - b * b) / np.maximum(2 * a * b, _TINY)
    flex = _turn(hinge, np.arccos(np.clip(cosine, -1, 1)) - bend)
    limb = upper + rotate(flex, lower)

    # Swing the limb onto the target, then roll it until the middle joint faces the pole.
    swing = _turn(*_arc(limb, reach))
    line = normalized(reach, (0, 1, 0))
    facing, wanted = np.cross(line, rotate(swing, upper)), np.cross(line, poles)
    roll = np.arctan2(_dot(np.cross(facing, wanted), line), _dot(facing, wanted) + _TINY)
    first = multiply(multiply(_turn(line, roll), swing), rotations[0])

    local_flex = multiply(multiply(rotations[0] * (-1, -1, -1, 1), flex), rotations[0])
    signs = np.where(scales[0] < 0, -1, 1)  # Under a mirror, the same turn has another axis.
    local_flex[:, :3] *= signs * signs.prod(axis=1, keepdims=True)
    solved = np.concatenate([first, multiply(local_flex, rotations[1])])
    mixed = slerp(rotations[:2].reshape(-1, 4).T, solved.T, np.tile(weights, 2))
    return mixed.T.reshape(2, -1, 4)


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("ni,ni->n", a, b))


def _length(vectors: Floats) -> Floats:
    return np.sqrt(_dot(vectors, vectors))


def _arc(start: Floats, end: Floats) -> tuple[Floats, Floats]:
    """The unit axis and the angle of the shortest turn from one direction to another."""
    axes = np.cross(start, end)
    sines = _length(axes)
    angles = np.arctan2(sines, _dot(start, end) + 0.0)
    in_line = sines <= 1e-6 * _length(start) * _length(end)
    if in_line.any():  # Any axis at right angles would do: take the one nearest to up.
        along = normalized(start[in_line], (0, 0, 1))
        hint = np.where(np.abs(along[:, 1:2]) < 0.9, (0.0, 1.0, 0.0), (1.0, 0.0, 0.0))
        axes[in_line] = hint - along * _dot(hint, along)[:, None]
    return normalized(axes, (0, 1, 0)), angles


def _turn(axes: Floats, angles: Floats) -> Floats:
    return np.column_stack([axes * np.sin(angles / 2)[:, None], np.cos(angles / 2)])
