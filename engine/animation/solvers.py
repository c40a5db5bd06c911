"""The geometry of IK, for n chains at once.

A pose is the local positions, rotations and scales of the chains' joints, each (joints, n, 3 or 4).
Points are (n, 3), in the space above the first joint.
"""

from collections.abc import Sequence

import numpy as np

from engine.geometry.arrays import Floats, normalized
from engine.geometry.rotations import about, arc, axis_and_angle, multiply, rotate
from engine.model.sampler import slerp

_TINY = 1e-12


def look_at(
    pose: Sequence[Floats], targets: Floats, axes: Floats, limits: Floats, weights: Floats
) -> Floats:
    """(n, 4) rotations that point `axes` at the targets, by the shortest turn."""
    position, rotation, scale = (values[0] for values in pose)
    axis, angle = axis_and_angle(rotate(rotation, axes * scale), targets - position)
    return multiply(about(axis, np.minimum(angle, limits) * weights), rotation)


def two_bones(pose: Sequence[Floats], targets: Floats, poles: Floats, weights: Floats) -> Floats:
    """(2, n, 4) rotations of the upper and middle joints. A pole of NaN is no pole."""
    positions, rotations, scales = pose
    upper = rotate(rotations[0], scales[0] * positions[1])
    lower = rotate(rotations[0], scales[0] * rotate(rotations[1], scales[1] * positions[2]))
    reach = targets - positions[0]
    poles = np.where(np.isfinite(poles), poles - positions[0], 0)

    # Bend the middle joint about its hinge until the limb is as long as the reach.
    hinge, bend = axis_and_angle(upper, lower)
    a, b = _length(upper), _length(lower)
    cosine = (_dot(reach, reach) - a * a - b * b) / np.maximum(2 * a * b, _TINY)
    flex = about(hinge, np.arccos(np.clip(cosine, -1, 1)) - bend)
    limb = upper + rotate(flex, lower)

    # Swing the limb onto the target, then roll it until the middle joint faces the pole.
    swing = arc(limb, reach)
    line = normalized(reach, (0, 1, 0))
    facing, wanted = np.cross(line, rotate(swing, upper)), np.cross(line, poles)
    roll = np.arctan2(_dot(np.cross(facing, wanted), line), _dot(facing, wanted) + _TINY)
    first = multiply(multiply(about(line, roll), swing), rotations[0])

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
