"""Parts as glTF meshes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import AssetError
from engine.formats.gltf import schema
from engine.formats.gltf.extensions import variants
from engine.formats.gltf.writer.materials import MaterialWriter
from engine.formats.gltf.writer.output import INDICES, VERTICES, Output, append, text
from engine.geometry.arrays import Floats, Ints, normalized
from engine.model import Material, Mesh, Part
from engine.model.color import to_linear

_MODES = {"points": schema.POINTS, "lines": schema.LINES, "triangles": schema.TRIANGLES}
_NAMES = {ours: glTF for glTF, ours in schema.ATTRIBUTES.items()}


class MeshWriter:
    def __init__(self, output: Output, variant_names: list[str]) -> None:
        self._output, self.materials = output, MaterialWriter(output)
        self._variants = {name: index for index, name in enumerate(variant_names)}
        self._meshes: dict[object, int] = {}
        self._geometry: dict[object, schema.Primitive] = {}

    def index(self, parts: Sequence[Part], skinned: bool) -> int:
        """The glTF mesh of these parts. Joints are written only if it is `skinned`."""
        key = (skinned, *((p.mesh, p.material, *p.variants.items()) for p in parts))
        if key not in self._meshes:
            morphs = max((part.mesh.morphs for part in parts), key=len)
            mesh = schema.Mesh([self._primitive(part, skinned, len(morphs)) for part in parts])
            mesh.name = text(parts[0].mesh.name)
            mesh.extras = {"targetNames": [text(m.name) or "" for m in morphs]} if morphs else None
            self._meshes[key] = append(self._output.json.meshes, mesh)
        return self._meshes[key]

    def _primitive(self, part: Part, skinned: bool, morph_count: int) -> schema.Primitive:
        materials = [part.material, *part.variants.values()]
        uv_sets = max((t.uv_set + 1 for m in materials for _, t in m.key.maps), default=0)
        key = (part.mesh, skinned, morph_count, uv_sets, any(map(_needs_tangents, materials)))
        if key not in self._geometry:
            self._geometry[key] = self._shape(*key)
        shape = self._geometry[key]
        others = {self._variants[n]: self.materials.index(m) for n, m in part.variants.items()}
        return schema.Primitive(
            shape.attributes,
            shape.indices,
            self.materials.index(part.material),
            shape.mode,
            shape.targets,
            extensions=self._output.extensions(variants.write_materials(others)),
        )

    def _shape(
        self, mesh: Mesh, skinned: bool, morph_count: int, uv_sets: int, needs_tangents: bool
    ) -> schema.Primitive:
        output = self._output
        if mesh.custom is not None or mesh.levels:
            output.note("a mesh's custom numbers and levels are left out")
        if needs_tangents:
            mesh = (_faceted(mesh) if mesh.flat else mesh).with_tangents()
        columns = self._columns(mesh, uv_sets)
        named = {_NAMES[name]: column for name, column in columns.items()}
        if skinned:
            named |= self._influences(mesh)
        attributes = {
            k: output.accessor(a, VERTICES, bounds=k == "POSITION") for k, a in named.items()
        }
        # Every primitive of a mesh must have the same number of targets.
        offsets = [morph.arrays for morph in mesh.morphs]
        offsets += [{"positions": np.zeros_like(mesh.positions)}] * (morph_count - len(offsets))
        targets = [
            {
                _NAMES[name]: output.accessor(a, VERTICES, bounds=name == "positions", sparse=True)
                for name, a in target.items()
                if name in columns
            }
            for target in offsets
        ]
        small = len(mesh.positions) <= 0xFFFF  # The highest index of a type is reserved.
        indices = mesh.indices.reshape(-1, 1).astype(np.uint16 if small else np.uint32, copy=False)
        return schema.Primitive(
            attributes, output.accessor(indices, INDICES), None, _MODES[mesh.topology], targets
        )

    def _columns(self, mesh: Mesh, uv_sets: int) -> dict[str, NDArray[Any]]:
        """By `Mesh`'s names. glTF shades a mesh that has no normals flat."""
        given, columns = mesh.arrays, {"positions": mesh.positions}
        if not mesh.flat and (mesh.topology == "triangles" or "normals" in given):
            columns["normals"] = mesh.normals
            if "tangents" in given:
                directions = normalized(mesh.tangents[:, :3].astype(np.float64), (1, 0, 0))
                signs = np.where(mesh.tangents[:, 3:] < 0, -1, 1)
                columns["tangents"] = np.concatenate([directions, signs], axis=1, dtype=np.float32)
        if uv_sets or given.keys() & {"uvs", "uvs2"}:
            columns["uvs"] = given.get("uvs", np.zeros((len(mesh.positions), 2), np.float32))
        if uv_sets > 1 or "uvs2" in given:
            columns["uvs2"] = given.get("uvs2", columns["uvs"])
        if mesh.colors is not None:
            colors = np.clip(mesh.colors, 0, 1)
            if np.abs(colors - mesh.colors).max() > 1e-4:
                self._output.note("vertex colours are clamped to between 0 and 1")
            if not mesh.linear_colors:
                colors[:, :3] = np.minimum(to_linear(colors[:, :3]), 1)
            columns["colors"] = colors
        return columns

    def _influences(self, mesh: Mesh) -> dict[str, NDArray[Any]]:
        assert mesh.joints is not None and mesh.weights is not None
        if mesh.joints.max() > 0xFFFF:
            raise AssetError(self._output.path, f"mesh {mesh.name!r} has more than 65,536 joints")
        joints, weights = _heaviest_first(mesh.joints, mesh.weights)
        sets = -(-int(np.count_nonzero(weights.any(axis=0))) // 4)
        padding = ((0, 0), (0, 3))
        joints, weights = np.pad(joints, padding), np.pad(weights, padding)
        return {
            f"{name}_{number}": array[:, 4 * number : 4 * number + 4]
            for number in range(sets)
            for name, array in (("JOINTS", joints.astype(np.uint16)), ("WEIGHTS", weights))
        }


def _heaviest_first(joints: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """Each joint at most once in a row, as glTF demands; many viewers read only the first four."""
    weights = weights.astype(np.float64)
    for later in range(1, joints.shape[1]):
        for earlier in range(later):
            rows = np.flatnonzero(joints[:, earlier] == joints[:, later])
            weights[rows, earlier] += weights[rows, later]
            weights[rows, later] = 0
    order = np.argsort(-weights, axis=1, kind="stable")
    weights = np.take_along_axis(weights, order, axis=1) / weights.sum(axis=1, keepdims=True)
    joints = np.where(weights > 0, np.take_along_axis(joints, order, axis=1), 0)
    return joints, weights.astype(np.float32)


def _needs_tangents(material: Material) -> bool:
    """A reader makes tangents for a normal map, but anisotropy without one has to bring them."""
    anisotropic = material.anisotropy or material.anisotropy_rotation or material.anisotropy_map
    return bool(anisotropic or material.clearcoat_normal_map) and material.normal_map is None


def _faceted(mesh: Mesh) -> Mesh:
    """A flat mesh as one whose faces share no vertex, so that its normals are the faces'."""
    corners, remade = mesh.indices.ravel(), ("indices", "normals", "tangents")
    arrays = {name: array[corners] for name, array in mesh.arrays.items() if name not in remade}
    morphs = [morph.take(corners) for morph in mesh.morphs]
    settings: dict[str, Any] = arrays | mesh.settings | {"flat": False, "morphs": morphs}
    return Mesh(**settings)
