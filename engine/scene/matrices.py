"""Poses that users give as 4x4 matrices."""

from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike
from pyglm import glm

from engine.geometry.arrays import Floats
from engine.geometry.rotations import compose, decompose
from engine.schema import checks

Matrix: TypeAlias = ArrayLike | glm.mat4x4
Axes: TypeAlias = Literal["opengl", "opencv"]


def checked_matrix(matrix: Matrix) -> Floats:
    array = np.array(matrix, float)
    if array.shape != (4, 4) or not np.isfinite(array).all():
        raise ValueError(f"a Transform's matrix is 4 by 4 finite numbers, not {matrix!r}")
    if not np.allclose(array[3], (0, 0, 0, 1), atol=1e-5):
        raise ValueError(f"a matrix's last row is 0, 0, 0, 1, not {array[3]}: is it transposed?")
    return array


def axes_flip(axes: Axes) -> Floats:
    """Turns a pose in these axes into one in ours, and back."""
    flip = -1.0 if checks.choice(*get_args(Axes))(axes, "axes") == "opencv" else 1.0
    return np.diag([1, flip, flip, 1])


def pose_of(matrix: Floats) -> list[Floats]:
    """Position, rotation and scale. Rounding is forgiven, but not a shear, which would be lost."""
    pose = decompose(matrix[None])
    if np.abs(compose(*pose)[0, :3, :3] - matrix[:3, :3]).max() > 0.01 * np.abs(pose[2]).max():
        raise ValueError("this matrix shears, and a Transform can only move, turn and scale")
    return [column[0] for column in pose]
