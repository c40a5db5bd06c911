"""Which meshes of a model lie against which, so that simplifying one can respect the others."""

from __future__ import annotations

import weakref
from functools import cached_property

import numpy as np

from engine.geometry.arrays import Floats
from engine.geometry.rotations import transform_points
from engine.model.mesh import Mesh
from engine.model.model import Model

_REACH = 0.125  # How far from a mesh's box others count, in its longest side.
_MOST_TRIANGLES = 200_000

_assemblies: weakref.WeakKeyDictionary[Mesh, tuple[_Assembly, int]] = weakref.WeakKeyDictionary()


class _Assembly:
    """A model's parts at rest. It outlives the model, and keeps none of its meshes alive."""

    def __init__(self, model: Model) -> None:
        matrices = model.node_matrices()
        self.meshes: list[weakref.ref[Mesh]] = []
        self._palettes: list[Floats] = []  # A rigid part's has one matrix.
        self.skinned: list[bool] = []
        for index, node in enumerate(model.nodes):
            bones = matrices[node.skin.joints] @ node.skin.inverse_binds if node.skin else None
            for part in node.parts:
                skinned = bones is not None and part.mesh.joints is not None
                _assemblies.setdefault(part.mesh, (self, len(self.meshes)))
                self.meshes.append(weakref.ref(part.mesh))
                self._palettes.append(bones if bones is not None and skinned else matrices[[index]])
                self.skinned.append(skinned)

    @cached_property
    def placements(self) -> tuple[Floats, Floats]:
        """Each part's matrix, or its heaviest bone's, and its sphere in the model's space."""
        matrices, spheres = np.zeros((len(self.meshes), 4, 4)), np.zeros((len(self.meshes), 4))
        for index, palette in enumerate(self._palettes):
            if (mesh := self.meshes[index]()) and len(mesh.triangles):
                joints, weights, bone = mesh.joints, mesh.weights, 0
                if self.skinned[index] and joints is not None and weights is not None:
                    bone = int(np.bincount(joints.ravel(), weights.ravel()).argmax())
                matrix = matrices[index] = palette[min(bone, len(palette) - 1)]
                box, scale = mesh.bounds, np.linalg.norm(matrix[:3, :3], axis=0).max()
                spheres[index] = *(matrix @ (*box.center, 1))[:3], box.radius * scale
        return matrices, spheres


def note_neighbours(model: Model) -> None:
    """Remember how its meshes sit together. A mesh keeps the first place that it was given."""
    if sum(len(node.parts) for node in model.nodes) > 1:
        _Assembly(model)


def neighbours(mesh: Mesh) -> Floats:
    """(n, 3, 3): the triangles near a mesh of the other parts of its model, in its own space."""
    found = [np.zeros((0, 3, 3), np.float32)]
    if mesh not in _assemblies:
        return found[0]
    assembly, own = _assemblies[mesh]
    matrices, spheres = assembly.placements
    low, high = np.array(mesh.bounds)
    reach, inward = _REACH * (high - low).max(), np.linalg.pinv(matrices[own])
    gaps = np.linalg.norm(spheres[:, :3] - spheres[own, :3], axis=1) - spheres[:, 3]
    room = _MOST_TRIANGLES
    for index in np.flatnonzero(gaps < (1 + 2 * _REACH) * spheres[own, 3]).tolist():
        if index != own and room > 0 and (other := assembly.meshes[index]()):
            positions, triangles = other.positions, other.triangles
            if not (assembly.skinned[index] and assembly.skinned[own]):  # Those share a bind pose.
                positions = transform_points(inward @ matrices[index], positions)
            corners = positions.take(triangles, axis=0, mode="clip")  # Another thread may edit it.
            near = (corners.max(axis=1) > low - reach) & (corners.min(axis=1) < high + reach)
            found.append(corners[near.all(axis=1)][:room])
            room -= len(found[-1])
    return np.concatenate(found, dtype=np.float32)
