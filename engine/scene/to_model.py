"""Turning entities back into a model, to be exported or spawned elsewhere."""

from __future__ import annotations

import copy
import dataclasses
import math
from collections.abc import Mapping

import numpy as np

from engine.model import CameraData, Clip, LightData, Model, Node, Part, Skin, Track
from engine.model.track import bare_name
from engine.scene.camera import Camera
from engine.scene.drawables import DEFAULT_MATERIAL
from engine.scene.graph import Hidden
from engine.scene.instance import Extras, ModelInstance
from engine.scene.light import Light
from engine.scene.scene import Scene
from engine.scene.tree import NO_PARENT


def to_model(scene: Scene, root: int | None, clips: Mapping[int, Mapping[str, Clip]]) -> Model:
    """`root` and all below it, or everything, as posed now. `clips` are each animated entity's."""
    scene.graph.refresh()
    export = _Export(scene, root)
    bound = [
        Clip(name, export.tracks(entity, clip), clip.duration, clip.marks)
        for entity, named in clips.items()
        if scene.graph.rows[entity] in export.places
        for name, clip in named.items()
    ]
    return Model(export.nodes, [clip for clip in bound if clip.tracks], name="world")


class _Export:
    """A node for each row that is asked for, and an empty one for each row that those need."""

    def __init__(self, scene: Scene, root: int | None) -> None:
        self._scene, graph = scene, scene.graph
        self._tree = tree = graph.tree
        if root is None:
            tops = [row for _, row in sorted(graph.rows.items()) if tree.parent[row] == NO_PARENT]
        else:
            scene.registry.require(root)
            tops = [graph.rows[root]] if root in graph.rows else []
        rows = [row for top in tops for row in tree.subtree(top)]
        self.nodes: list[Node] = []
        self.places: dict[int, int] = {}  # Each row's node.
        self._skins: dict[object, Skin] = {}
        self._morphed: dict[int, list[int]] = {}  # By the row of a Morph: the nodes that it shapes.
        self._parts = {e: part for _, one in scene.query(ModelInstance) for e, part in one.parts}
        for row in rows:
            self._place(row)
        for row in rows:
            if entity := int(tree.entity[row]):
                self._fill(self.nodes[self.places[row]], entity, row)

    def _place(self, row: int) -> int:
        tree, missing = self._tree, []
        for each in tree.ancestry(row):
            if each in self.places:
                break
            missing.append(each)
        for each in reversed(missing):
            name = self._scene.graph.name_at(each)
            pose = (tuple(c[each].tolist()) for c in (tree.position, tree.rotation, tree.scale))
            self.places[each] = len(self.nodes)
            parent = self.places.get(int(tree.parent[each]), -1)
            self.nodes.append(Node(str(name or f"node_{len(self.nodes)}"), parent, *pose))  # type: ignore[arg-type]
        return self.places[row]

    def _fill(self, node: Node, entity: int, row: int) -> None:
        scene, graph = self._scene, self._scene.graph
        node.hidden = scene.has(entity, Hidden)
        if extras := scene.try_get(entity, Extras):
            node.extras = extras.value
        if light := scene.try_get(entity, Light):
            node.light = LightData(*(getattr(light, f.name) for f in dataclasses.fields(LightData)))
            if light.kind == "area":  # Files have none, and from afar this spot is much the same.
                node.light = dataclasses.replace(
                    node.light, kind="spot", inner_angle=0.0, outer_angle=90.0
                )
        if camera := scene.try_get(entity, Camera):
            far = camera.far or math.inf
            near = min(CameraData.near, far / 1000) if camera.near is None else camera.near
            node.camera = CameraData(camera.fov, near, far, camera.height)
        if (mesh := graph.meshes.get(entity)) is None:
            return
        material, original = graph.materials.get(entity, DEFAULT_MATERIAL), self._parts.get(entity)
        variants = original.variants if original and original.mesh is mesh else {}
        node.parts = [Part(mesh, material, dict(variants))]
        morph, binding = graph.deformers.posing(row)
        if morph is not None:
            node.weights = tuple(morph.values[: len(mesh.morphs)].tolist())
            self._morphed.setdefault(graph.rows.get(morph.entity, row), []).append(self.places[row])
        if binding is not None:
            if binding.key not in self._skins:
                joints = np.array([self._place(joint) for joint in binding.rows.tolist()])
                self._skins[binding.key] = dataclasses.replace(binding.skin, joints=joints)
            node.skin = self._skins[binding.key]

    def tracks(self, entity: int, clip: Clip) -> list[Track]:
        """A clip's tracks, bound to the nodes that they drive when this entity plays it."""
        rows = self._tree.subtree(self._scene.graph.rows[entity])
        below = [row for row in rows if row in self.places]
        names = {row: self.nodes[self.places[row]].name for row in reversed(below)}
        by_name = {bare_name(name): row for row, name in names.items()}
        by_name |= {name: row for row, name in names.items()}
        own: dict[tuple[int | None, str], int] = {}  # As in the model: an entity can be renamed.
        if instance := self._scene.try_get(entity, ModelInstance):
            pairs = zip(instance.model.nodes, instance.rows.tolist(), strict=False)
            own = {(index, node.name): row for index, (node, row) in enumerate(pairs)}
        bound = []
        for track in clip.tracks:
            named = by_name.get(track.target, by_name.get(bare_name(track.target), -1))
            row = own.get((track.node, track.target), named)
            nodes: list[int | None] = [self.places[row]] if row in names else []
            if track.property.startswith("material."):
                nodes = [None]
            elif track.property.startswith("weights"):
                nodes = [*self._morphed.get(row, ())]
            for node in nodes:
                bound.append(made := copy.copy(track))
                made.node = node
                made.target = track.target if node is None else self.nodes[node].name
        return bound
