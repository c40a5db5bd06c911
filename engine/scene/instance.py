"""Turning a model into entities."""

from __future__ import annotations

import math
import operator
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.ecs.registry import Registry
from engine.errors import nearest
from engine.geometry.arrays import Ints
from engine.model.assembly import note_neighbours
from engine.model.material import Material
from engine.model.model import Model
from engine.model.nodes import Node, Part, Skin
from engine.scene.camera import Camera
from engine.scene.light import Light
from engine.scene.skeleton import Morph
from engine.scene.transform import Transform
from engine.schema import Component, field, private

_NO_ROWS = np.zeros(0, np.intp)


@dataclass(frozen=True)
class Extras:
    """A component: the custom data that a node had in its file."""

    value: Any


class ModelInstance(Component):
    """An owned component on the root of a spawned model. Spawning one spawns its model."""

    requires = (Transform,)

    model: Model = field(readonly=True)
    variant: str | None = field(
        None,
        changed=lambda self: self.dress(self._material, only_variants=True),
        doc="Which of `model.variants` the materials come from; None for the model's own.",
    )

    rows: Ints = field(None, internal=True, saved=False)  # By node.
    morphs: dict[int, Morph] = field(None, internal=True, saved=False)  # By node.
    parts: list[tuple[int, Part]] = field(None, internal=True, saved=False)  # With their entities.
    _registry: Registry | None = private()
    _material: Material | None = private()  # Of its root.

    def __post_init__(self) -> None:
        self._check_variant()
        self.place(None, _NO_ROWS, None)

    def place(self, registry: Registry | None, rows: Ints, material: Material | None) -> None:
        """Internal: note each node's row in the world's tree. Spawning then fills in the rest."""
        vars(self).update(_registry=registry, _material=material, rows=rows, morphs={}, parts=[])

    def material_of(self, part: Part) -> Material:
        """Internal: what a part is drawn with until its own entity is given another."""
        return self._material or part.variants.get(self.variant or "", part.material)

    def dress(self, material: Material | None, only_variants: bool = False) -> None:
        """Internal: give every part this material or, with None, its own."""
        self._check_variant()
        self._material, registry = material, self._registry
        for entity, part in self.parts:
            if registry and registry.exists(entity) and (part.variants or not only_variants):
                registry.replace(entity, registry.checked([self.material_of(part)]))

    def _check_variant(self) -> None:
        if (name := self.variant) is not None and name not in self.model.variants:
            raise ValueError(f"there is no variant {name!r}{nearest(name, self.model.variants)}")


class Blueprint(Model):
    """The base of a model that builds entities of its own under a root, as a `Prefab` does."""

    def build(self, world: Any, root: int) -> None:
        raise NotImplementedError


class ModelLayout:
    """What all instances of a model have in common. It is kept until the model's nodes change."""

    def __init__(self, model: Model) -> None:
        model.check()
        note_neighbours(model)
        for node in model.nodes:
            node_components(node)  # Raises now, and not with half of the model spawned.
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


_layouts: weakref.WeakKeyDictionary[Model, ModelLayout] = weakref.WeakKeyDictionary()


def _fields(model: Model) -> list[object]:
    return [value for node in model.nodes for value in vars(node).values()]


def layout_of(model: Model) -> ModelLayout:
    """Raises `ValueError` if a model cannot be spawned. Its nodes may have been edited."""
    layout, fields = _layouts.get(model), _fields(model)
    if not (
        layout
        and len(fields) == len(layout.made_from)
        and all(map(operator.is_, fields, layout.made_from))
    ):
        layout = _layouts[model] = ModelLayout(model)
    return layout


def node_components(node: Node) -> list[object]:
    components: list[object] = []
    if node.light:
        components.append(Light(**vars(node.light)))
    if lens := node.camera:
        far = None if lens.far == math.inf else lens.far
        components.append(Camera(lens.fov, lens.near, far, height=lens.height, active=False))
    if morphed := [part.mesh.morphs for part in node.parts if part.mesh.morphs]:
        targets = max(morphed, key=len)
        weights = [*node.weights, *[0.0] * len(targets)][: len(targets)]
        components.append(Morph(weights, [target.name for target in targets]))
    if node.extras is not None:
        components.append(Extras(node.extras))
    return components
