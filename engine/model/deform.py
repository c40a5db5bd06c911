"""Morphing and skinning on the CPU; shaders/deform.glsl is the GPU's twin."""

import numpy as np

from engine.geometry import rotations
from engine.geometry.arrays import Floats, Ints
from engine.model.mesh import Mesh


def morphed(mesh: Mesh, weights: Floats | None) -> Floats:
    """(n, 3) positions with the mesh's morph targets added."""
    positions = mesh.positions
    for target, weight in zip(mesh.morphs, () if weights is None else weights, strict=False):
        if weight:
            positions = positions + target.positions * weight
    return positions


def skinned(mesh: Mesh, positions: Floats, palette: Floats, dual_quaternion: bool) -> Floats:
    """(n, 3) `positions` moved by the (bones, 4, 4) matrices that the mesh's joints index."""
    joints, weights = mesh.joints, mesh.weights
    assert joints is not None and weights is not None
    if not dual_quaternion:
        return _linear(joints, weights, positions, palette)
    dual = _dual(joints, weights, positions, palette)
    if (share := mesh.arrays.get("linear_share")) is not None:
        dual += share * (_linear(joints, weights, positions, palette) - dual)
    return dual


def _linear(joints: Ints, weights: Floats, positions: Floats, palette: Floats) -> Floats:
    blended = np.einsum("nk,nkij->nij", weights, palette[:, :3][joints])
    return np.asarray(np.einsum("nij,nj->ni", blended[..., :3], positions) + blended[..., 3])


def _dual(joints: Ints, weights: Floats, positions: Floats, palette: Floats) -> Floats:
    bones = dual_quaternions(palette)[joints]  # (n, k, 3, 4)
    turns = bones[:, :, 0]
    heaviest = turns[np.arange(len(joints)), weights.argmax(axis=1)]
    signed = np.where(np.einsum("nki,ni->nk", turns, heaviest) < 0, -weights, weights)
    real, dual = np.einsum("nk,nkri->rni", signed, bones[:, :, :2])
    length = np.linalg.norm(real, axis=1, keepdims=True)
    real, dual = real / length, dual / length
    scale = np.einsum("nk,nki->ni", weights, bones[:, :, 2, :3])
    shift = 2 * rotations.multiply(dual, real * (-1, -1, -1, 1))[:, :3]
    return np.asarray(rotations.rotate(real, positions * scale) + shift, np.float32)


def dual_quaternions(palette: Floats) -> Floats:
    """(bones, 3, 4): each matrix's rotation, its dual part and its scale (Kavan et al. 2008)."""
    shift, real, scale = rotations.decompose(palette)
    padding = ((0, 0), (0, 1))
    dual = rotations.multiply(np.pad(shift, padding), real) / 2
    return np.stack([real, dual, np.pad(scale, padding)], axis=1).astype(np.float32)
