"""Turning a model into entities."""

from __future__ import annotations

import math
import operator
import weakref
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.ecs.owned import Owned
from engine.errors import nearest
from engine.geometry.arrays import Ints
from engine.model.material import Material
from engine.model.model import Model
from engine.model.nodes import Node, Part, Skin
from engine.scene.camera import Camera
from engine.scene.hierarchy import Name
from engine.scene.light import Light
from engine.scene.skeleton import Morph, Skeleton
from engine.scene.transform import Transform

if TYPE_CHECKING:
    from engine.scene.scene import Scene


@dataclass(frozen=True)
class Extras:
    """A component: the custom data that a node had in its file."""

    value: Any


class ModelInstance(Owned):
    """An owned component on the root of a spawned model.

    `rows` has each node's row in the world's tree, `morphs` the weights of nodes that have them,
    and `parts` each part of the model with the entity that draws it.
    """

    requires = (Transform,)

    def __init__(self, scene: Scene, model: Model, rows: Ints) -> None:
        self.model, self.rows = model, rows
        self.morphs: dict[int, Morph] = {}
        self.parts: list[tuple[int, Part]] = []
        self._scene = scene
        self._variant: str | None = None

    @property
    def variant(self) -> str | None:
        """Which of `model.variants` the materials come from; None for the model's own."""
        return self._variant

    @variant.setter
    def variant(self, name: str | None) -> None:
        if name is not None and name not in self.model.variants:
            raise ValueError(f"there is no variant {name!r}{nearest(name, self.model.variants)}")
        self._variant = name
        for entity, part in self.parts:
            if part.variants and self._scene.exists(entity):
                material: Material = part.variants.get(name or "", part.material)
                self._scene.add(entity, material)


class _Layout:
    """What all instances of a model have in common."""

    def __init__(self, model: Model) -> None:
        model.check()
        for node in model.nodes:
            _components(node)  # Raises now, and not with half of the model spawned.
        self.made_from = _fields(model)
        self.parents = [node.parent for node in model.nodes]
        self.pose = model.rest_pose()
        skins: dict[Skin, None] = {node.skin: None for node in model.nodes if node.skin}
        binds = {
            joint: bind
            for skin in reversed(skins)
            for joint, bind in zip(skin.joints.tolist(), skin.inverse_binds, strict=True)
        }
        joints = list(dict.fromkeys(j for skin in skins for j in skin.joints.tolist()))
        self.joints = np.array(joints, np.intp)
        self.is_bone = set(joints)
        bone_of = {joint: bone for bone, joint in enumerate(joints)}
        above = {-1: -1}  # The nearest bone at or above each node.
        for index, parent in enumerate(self.parents):
            above[index] = bone_of.get(index, above[parent])
        self.skeleton = (
            tuple(model.nodes[joint].name for joint in joints),
            np.array([above[self.parents[joint]] for joint in joints], np.intp),
            tuple(column[self.joints] for column in self.pose),
            np.array([binds[joint] for joint in joints], np.float32),
        )


_layouts: weakref.WeakKeyDictionary[Model, _Layout] = weakref.WeakKeyDictionary()


def _fields(model: Model) -> list[object]:
    return [field for node in model.nodes for field in vars(node).values()]


def layout_of(model: Model) -> _Layout:
    """Raises `ValueError` if a model cannot be spawned. Its nodes may have been edited."""
    layout, fields = _layouts.get(model), _fields(model)
    if not (
        layout
        and len(fields) == len(layout.made_from)
        and all(map(operator.is_, fields, layout.made_from))
    ):
        layout = _layouts[model] = _Layout(model)
    return layout


def instantiate(scene: Scene, root: int, model: Model, layout: _Layout) -> None:
    """Build a model's nodes under `root`. Bones that carry nothing stay rows until asked for."""
    rows = scene.tree.allocate_tree(layout.parents, layout.pose, scene.row(root))
    instance = ModelInstance(scene, model, rows)
    for index, (node, row) in enumerate(zip(model.nodes, rows.tolist(), strict=True)):
        carried = _components(node)
        if index in layout.is_bone and not (carried or node.parts):
            scene.name_row(row, node.name)
            continue
        targets = max((part.mesh.morphs for part in node.parts), key=len, default=())
        if targets:
            weights = [*node.weights, *[0.0] * len(targets)][: len(targets)]
            instance.morphs[index] = Morph(weights, [target.name for target in targets])
            carried.append(instance.morphs[index])
        if len(node.parts) == 1:
            carried += [node.parts[0].mesh, node.parts[0].material]
        entity = scene.spawn_at(row, Name(node.name), *carried)
        for part in node.parts:
            holder = entity
            if len(node.parts) > 1:
                holder = scene.spawn(part.mesh, part.material)  # No outer Skeleton is asked to fit.
                scene.tree.link(scene.row(holder), row)
            instance.parts.append((holder, part))
            if node.skin and part.mesh.joints is not None:
                scene.deformers.bind(scene.row(holder), node.skin, rows[node.skin.joints])
            elif part.mesh.joints is not None:
                scene.deformers.bind(scene.row(holder), None, rows[:0])
    bones = [Skeleton.of_model(layout.skeleton, rows[layout.joints])] if layout.is_bone else []
    scene.add(root, *bones, instance)


def _components(node: Node) -> list[object]:
    components: list[object] = []
    if node.light:
        components.append(Light(**vars(node.light)))
    if lens := node.camera:
        far = None if lens.far == math.inf else lens.far
        components.append(Camera(lens.fov, lens.near, far, height=lens.height, active=False))
    if node.extras is not None:
        components.append(Extras(node.extras))
    return components
