"""The node tree, with its transforms, skins, cameras and lights."""

import math

import numpy as np

from engine.formats.gltf import schema
from engine.formats.gltf.accessors import Accessors
from engine.formats.gltf.document import Document
from engine.formats.gltf.extensions import instancing, lights, visibility
from engine.formats.gltf.scenes import Selection
from engine.formats.limits import MAX_NODES, require_within
from engine.geometry import rotations
from engine.geometry.arrays import Floats
from engine.model import CameraData, Mesh, Node, Part, Skin

_SHEAR = 1e-3  # Of a matrix's largest number: past rounding in the file, it is meant.
_PART_BYTES = 200  # Roughly what one more use of a part costs, once it is an entity.


class Tree:
    """`nodes` are the model's; their parts are filled in by `attach`."""

    def __init__(self, document: Document, accessors: Accessors, selection: Selection) -> None:
        self._document, self._accessors = document, accessors
        self.nodes: list[Node] = []
        self.indices: dict[int, int] = {}  # From the file's node index to the model's.
        self.carriers: dict[int, range] = {}  # The nodes that draw a file node's mesh.
        self._skins: dict[int, Skin] = {}
        all_lights = lights.read_all(document)
        factors = _factored(document.json.nodes, selection.order)
        for index in selection.order:
            source, place = document.json.nodes[index], f"nodes[{index}]"
            name = source.name or f"node_{index}"
            parent = self.indices.get(selection.parents[index], -1)
            own = Node(name, parent, source.translation, source.rotation, source.scale)
            for node in factors.get(index, [own]):
                node.name, node.parent, parent = f"{name}_shear", parent, len(self.nodes)
                self.nodes.append(node)
            node.name, node.extras = name, document.extras(source, place)
            node.hidden = visibility.is_hidden(document, source, place)
            self.indices[index] = parent
            if index in selection.shown:
                node.light = lights.read(document, all_lights, source, place)
                node.camera = None if source.camera is None else self._camera(source.camera, place)
                if source.mesh is not None:
                    self.carriers[index] = self._add_instances(source, place)

    def _add_instances(self, source: schema.Node, place: str) -> range:
        document, owner = self._document, len(self.nodes) - 1
        name = self.nodes[owner].name
        copies = instancing.instances(document, self._accessors, source, name, place)
        if copies is None:
            return range(owner, owner + 1)
        for copy in copies:
            copy.parent = owner
        self.nodes += copies
        require_within(document.path, len(self.nodes), MAX_NODES, "nodes", place)
        return range(owner + 1, len(self.nodes))

    def attach(self, parts: dict[int, list[Part]]) -> None:
        """Give the nodes their parts, which are listed by the file's mesh index."""
        document = self._document
        for index, carriers in self.carriers.items():
            source, place = document.json.nodes[index], f"nodes[{index}]"
            assert source.mesh is not None
            drawn = parts[source.mesh]
            count = max((len(part.mesh.morphs) for part in drawn), default=0)
            document.spend((_PART_BYTES * len(drawn) + 8 * count) * max(len(carriers), 1), place)
            stored = source.weights or document.json.meshes[source.mesh].weights
            weights = (stored[:count] + (0.0,) * count)[:count]
            skin = None if source.skin is None else self._skin(source.skin, drawn, place)
            for carrier in carriers:
                node = self.nodes[carrier]
                node.parts, node.weights, node.skin = list(drawn), weights, skin

    def _skin(self, index: int, parts: list[Part], place: str) -> Skin | None:
        highest = max((_highest_joint(part.mesh) for part in parts), default=-1)
        if highest < 0:
            return None
        if index not in self._skins:
            self._skins[index] = self._read_skin(
                self._document.json.skins[index], f"skins[{index}]"
            )
        skin = self._skins[index]
        if highest >= len(skin.joints):
            cause = f"its mesh uses joint {highest}, but skin {index} has {len(skin.joints)}"
            raise self._document.error(place, cause)
        return skin

    def _read_skin(self, skin: schema.Skin, place: str) -> Skin:
        count = len(skin.joints)
        binds: Floats = np.tile(np.eye(4, dtype=np.float32), (count, 1, 1))
        if skin.inverse_bind_matrices is not None:
            rows = self._accessors.floats(skin.inverse_bind_matrices, (16,), place)[:count]
            if len(rows) < count or not np.isfinite(rows).all():
                raise self._document.error(place, f"needs {count} finite inverse bind matrices")
            binds[:, :3] = rows.reshape(-1, 4, 4).swapaxes(1, 2)[:, :3]
        return Skin(np.array([self.indices[joint] for joint in skin.joints], np.int32), binds)

    def _camera(self, index: int, used_at: str) -> CameraData | None:
        document = self._document
        camera = document.item(document.json.cameras, index, "camera", used_at)
        if camera.type == "orthographic" and (box := camera.orthographic):
            data = CameraData(near=box.znear, far=box.zfar, height=2 * abs(box.ymag))
            if box.ymag and 0 <= data.near < data.far:
                return data
        elif lens := camera.perspective:
            data = CameraData(math.degrees(lens.yfov), lens.znear, lens.zfar or math.inf)
            if 0 < data.fov < 180 and 0 < data.near < data.far:
                return data
        document.warn(f"cameras[{index}]", "has no usable projection, and is left out")
        return None


def _highest_joint(mesh: Mesh) -> int:
    joints = mesh.joints
    return (
        -1 if joints is None else mesh.derived("highest joint", lambda: int(joints.max(initial=0)))
    )


def _factored(nodes: list[schema.Node], order: list[int]) -> dict[int, list[Node]]:
    """For each node that has a matrix, nameless nodes, outermost first, that multiply to it."""
    indices = [index for index in order if nodes[index].matrix]
    if not indices:
        return {}
    matrices = np.array([nodes[index].matrix for index in indices]).reshape(-1, 4, 4).swapaxes(1, 2)
    pose = rotations.decompose(matrices)
    errors = np.abs(rotations.compose(*pose) - matrices)[:, :3, :3].max(axis=(1, 2))
    exact = errors <= _SHEAR * np.abs(matrices[:, :3, :3]).max(axis=(1, 2))
    factors = {index: [node] for index, node in zip(indices, _nodes_at(pose), strict=True)}
    for at in np.flatnonzero(~exact):  # glTF forbids shear, but converted files have it.
        pair = np.array(rotations.without_shear(matrices[at]))
        factors[indices[at]] = _nodes_at(rotations.decompose(pair))
    return factors


def _nodes_at(pose: tuple[Floats, Floats, Floats]) -> list[Node]:
    rows = zip(*(column.tolist() for column in pose), strict=True)
    return [Node("", -1, tuple(at), tuple(turn), tuple(scale)) for at, turn, scale in rows]
