"""Quaternions (x, y, z, w) and 4x4 matrices in bulk. Matrices act on column vectors.

"Lanes" are matrices laid out as (4, 4, n), which numpy multiplies five times as fast as (n, 4, 4).
"""

import numpy as np

from engine.geometry.arrays import Floats, normalized

IDENTITY = (0.0, 0.0, 0.0, 1.0)

# Less the identity, a rotation matrix is linear in nine products of a quaternion's components. No
# element is a sum of more than two, so each has the very bits that `glm.mat4_cast` gives it.
_X, _Y, _Z, _W = np.eye(4, dtype=np.float32)
_FACTORS = np.array([_X, _Y, _Z, _X, _X, _Y, _W, _W, _W, _X, _Y, _Z, _Y, _Z, _Z, _X, _Y, _Z])
_XX, _YY, _ZZ, _XY, _XZ, _YZ, _WX, _WY, _WZ = 2 * np.eye(9, dtype=np.float32)
_PRODUCTS_TO_MATRIX = np.zeros((16, 9), np.float32)
_PRODUCTS_TO_MATRIX.reshape(4, 4, 9)[:3, :3] = [
    (-_YY - _ZZ, _XY - _WZ, _XZ + _WY),
    (_XY + _WZ, -_XX - _ZZ, _YZ - _WX),
    (_XZ - _WY, _YZ + _WX, -_XX - _YY),
]


def compose(positions: Floats, rotations: Floats, scales: Floats) -> Floats:
    """(n, 4, 4) float32 matrices that scale, then turn by unit quaternions, then translate."""
    return from_lanes(compose_lanes(positions, rotations, scales))


def compose_lanes(positions: Floats, rotations: Floats, scales: Floats) -> Floats:
    """As `compose`, but as lanes."""
    lanes: Floats = np.empty((16, len(rotations)), np.float32)
    # A larger product would wake OpenBLAS's threads, which then spin on the cores that draw.
    for start in range(0, len(rotations), 1024):
        parts = np.matmul(_FACTORS, rotations[start : start + 1024].T, dtype=np.float32)
        np.matmul(_PRODUCTS_TO_MATRIX, parts[:9] * parts[9:], out=lanes[:, start : start + 1024])
    lanes[::5] += 1
    matrices = lanes.reshape(4, 4, -1)
    matrices[:3, :3] *= scales.T.copy()
    matrices[:3, 3] = positions.T
    return matrices


def to_lanes(matrices: Floats) -> Floats:
    return matrices.transpose(1, 2, 0).copy()


def from_lanes(lanes: Floats) -> Floats:
    return lanes.transpose(2, 0, 1).copy()


def lane_product(left: Floats, right: Floats) -> Floats:
    """(3, 4, n): of the products of affine matrices, the rows that are not always the same."""
    return np.asarray(np.einsum("ijn,jkn->ikn", left[:3], right))


def decompose(matrices: Floats) -> tuple[Floats, Floats, Floats]:
    """Positions, rotations and scales of (n, 4, 4) matrices. A mirror shows as a negative x."""
    linear = matrices[:, :3, :3].astype(np.float64)
    scales = np.linalg.norm(linear, axis=1)
    scales[:, 0] *= np.where(np.linalg.det(linear) < 0, -1, 1)
    axes = linear / np.where(scales == 0, 1, scales)[:, None]
    for axis in range(3):  # An axis that is scaled to nothing follows from the other two.
        lost = scales[:, axis] == 0
        axes[lost, :, axis] = np.cross(axes[lost, :, axis - 2], axes[lost, :, axis - 1])
    return matrices[:, :3, 3].copy(), from_matrices(axes), scales


def without_shear(matrix: Floats) -> list[Floats]:
    """A (4, 4) matrix, or two whose product it is, that `decompose` loses nothing of.

    Shear is a scale between two rotations: the second matrix is the inner rotation.
    """
    linear = matrix[:3, :3]
    error = np.abs(compose(*decompose(matrix[None]))[0, :3, :3] - linear).max()
    if error <= 1e-4 * abs(linear).max():
        return [matrix]
    left, stretch, right = np.linalg.svd(linear)
    if np.linalg.det(right) < 0:
        right[0], stretch[0] = -right[0], -stretch[0]
    outer, inner = matrix.copy(), np.eye(4)
    outer[:3, :3], inner[:3, :3] = left * stretch, right
    return [outer, inner]


def from_matrices(m: Floats) -> Floats:
    """Quaternions of (n, 3, 3) rotation matrices, by Shepperd's largest-pivot rule."""
    trace = np.trace(m, axis1=1, axis2=2)
    outer = np.empty((len(m), 4, 4), m.dtype)  # 4 q q^T
    outer[:, :3, :3] = m + m.transpose(0, 2, 1) + (1 - trace)[:, None, None] * np.eye(3)
    outer[:, 3, :3] = outer[:, :3, 3] = m[:, [2, 0, 1], [1, 2, 0]] - m[:, [1, 2, 0], [2, 0, 1]]
    outer[:, 3, 3] = 1 + trace
    pivots = np.diagonal(outer, axis1=1, axis2=2).argmax(axis=1)
    return normalized(outer[np.arange(len(m)), pivots], IDENTITY)


def multiply(a: Floats, b: Floats) -> Floats:
    """The Hamilton product along the last axis: `b` first, then `a`."""
    vector = a[..., 3:] * b[..., :3] + b[..., 3:] * a[..., :3] + np.cross(a[..., :3], b[..., :3])
    scalar = a[..., 3:] * b[..., 3:] - (a[..., :3] * b[..., :3]).sum(axis=-1, keepdims=True)
    return np.concatenate([vector, scalar], axis=-1)


def rotate(rotations: Floats, vectors: Floats) -> Floats:
    """`vectors` turned by unit quaternions."""
    twice = 2 * np.cross(rotations[..., :3], vectors)
    return np.asarray(vectors + rotations[..., 3:] * twice + np.cross(rotations[..., :3], twice))


def transform_points(matrices: Floats, points: Floats) -> Floats:
    """(n, 3) points under one (4, 4) matrix, or under each of (k, 4, 4) as (k, n, 3)."""
    return np.asarray(points @ matrices[..., :3, :3].swapaxes(-1, -2) + matrices[..., None, :3, 3])


def about(axes: Floats, angles: Floats) -> Floats:
    """(n, 4) turns about unit axes, by radians."""
    return np.column_stack([axes * np.sin(angles / 2)[:, None], np.cos(angles / 2)])


def axis_and_angle(start: Floats, end: Floats) -> tuple[Floats, Floats]:
    """The unit axes and the angles of the shortest turns between (n, 3) directions."""
    axes = np.cross(start, end)
    sines, cosines = np.linalg.norm(axes, axis=1), np.einsum("ni,ni->n", start, end) + 0.0
    in_line = sines <= 1e-6 * np.abs(cosines)
    if in_line.any():  # Any axis at right angles would do: take the one nearest to up.
        along = normalized(start[in_line], (0, 0, 1))
        hint = np.where(np.abs(along[:, 1:2]) < 0.9, (0.0, 1.0, 0.0), (1.0, 0.0, 0.0))
        axes[in_line] = hint - along * (hint * along).sum(axis=1, keepdims=True)
    return normalized(axes, (0, 1, 0)), np.arctan2(sines, cosines)


def arc(start: Floats, end: Floats) -> Floats:
    """(n, 4): the shortest turns between (n, 3) directions."""
    return about(*axis_and_angle(start, end))
