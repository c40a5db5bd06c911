"""Meshes on the GPU: uploaded once, shared, and freed with the Mesh."""

from __future__ import annotations

import weakref

import numpy as np

from engine.geometry.arrays import Floats
from engine.gpu.buffers import Geometry
from engine.gpu.device import Device
from engine.gpu.textures import Table
from engine.model.color import to_linear
from engine.model.mesh import Mesh
from engine.render.variants import Layout

MOST_INFLUENCES = 8

_LOCATIONS = {"positions": 0, "normals": 1, "tangents": 2, "uvs": 3, "uvs2": 4, "colors": 5}
_LOCATIONS |= {"linear_share": 10, "custom": 11}


def vertex_arrays(mesh: Mesh) -> tuple[dict[int, Floats], Layout]:
    """Its attributes by location, and what they are."""
    arrays = mesh.arrays
    if mesh.flat:
        arrays.pop("normals", None)
    elif mesh.topology == "triangles":
        arrays["normals"] = mesh.normals
    if mesh.colors is not None and not mesh.linear_colors:
        arrays["colors"] = np.hstack([to_linear(mesh.colors[:, :3]), mesh.colors[:, 3:]])
    if mesh.custom is not None:  # GL would fill a missing fourth number with 1.
        arrays["custom"] = np.pad(mesh.custom, ((0, 0), (0, 4 - mesh.custom.shape[1])))
    attributes = {at: arrays[name] for name, at in _LOCATIONS.items() if name in arrays}
    joints, weights = _strongest_influences(mesh)
    for first in range(0, joints.shape[1], 4):
        attributes[6 + first // 2] = joints[:, first : first + 4]
        attributes[7 + first // 2] = weights[:, first : first + 4]
    return attributes, Layout(
        mesh.topology,
        "normals" in arrays,
        "tangents" in arrays,
        ("uvs" in arrays, "uvs2" in arrays),
        "colors" in arrays,
        joints.shape[1],
        0,
        "linear_share" in arrays,
        custom="custom" in arrays,
    )


class GpuMesh:
    """One version of a Mesh as vertex arrays, with the uniforms that its morphs need."""

    def __init__(self, device: Device, mesh: Mesh) -> None:
        self.version, self.triangles = mesh.version, len(mesh.triangles)
        attributes, layout = vertex_arrays(mesh)
        self.geometry = Geometry(device, attributes, mesh.indices, mesh.topology)
        self.inputs: dict[str, object] = {}
        self.layout = layout._replace(morph_texels=self._upload_morphs(device, mesh))

    def _upload_morphs(self, device: Device, mesh: Mesh) -> int:
        """Returns the texels for each vertex of each target."""
        if not mesh.morphs:
            return 0
        order = ("positions", "normals", "tangents")
        texels = 1 + max(order.index(name) for morph in mesh.morphs for name in morph.arrays)
        offsets = np.zeros((len(mesh.morphs), len(mesh.positions), texels, 4), np.float32)
        for target, morph in zip(offsets, mesh.morphs, strict=True):
            for name, array in morph.arrays.items():
                target[:, order.index(name), :3] = array
        table = Table(device)
        table.write(offsets.reshape(-1, 4))
        self.inputs = {
            "u_morphs": table.texture,
            "u_morph_count": len(mesh.morphs),
            "u_vertex_count": len(mesh.positions),
        }
        return texels


def _strongest_influences(mesh: Mesh) -> tuple[Floats, Floats]:
    """Joints and weights, heaviest first, with no more columns than some vertex uses."""
    if mesh.joints is None or mesh.weights is None:
        return np.zeros((0, 0)), np.zeros((0, 0))
    used = int(np.count_nonzero(mesh.weights, axis=1).max(initial=1))
    order = np.argsort(-mesh.weights, axis=1, kind="stable")[:, : min(used, MOST_INFLUENCES)]
    weights = np.take_along_axis(mesh.weights, order, axis=1)
    joints = np.take_along_axis(mesh.joints, order, axis=1)
    joints = np.where(weights > 0, joints, joints[:, :1])  # An unused one could be any number.
    return joints.astype(np.float32), weights / weights.sum(axis=1, keepdims=True)


class MeshUploads:
    """The `GpuMesh` of every Mesh drawn. A context has one, which all its renderers share."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._meshes: weakref.WeakKeyDictionary[Mesh, GpuMesh] = weakref.WeakKeyDictionary()

    def get(self, mesh: Mesh) -> GpuMesh:
        uploaded = self._meshes.get(mesh)
        if uploaded is None or uploaded.version != mesh.version:
            uploaded = self._meshes[mesh] = GpuMesh(self.device, mesh)
        return uploaded
