"""The nodes of a model's instance and the bones of a Skeleton: rows that an entity brings along.

A file names them, and holds only how they differ from what making that entity again gives.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from engine.geometry.arrays import Floats
from engine.model import Material, Mesh, Model, Node, Part
from engine.saving.outline import Outline, distinct
from engine.scene import Camera, Extras, Light, ModelInstance, Morph, Name, Skeleton
from engine.scene.instance import layout_of

REMADE = object()  # Stands for a component that a node comes with, and that is always saved.


class Frames(NamedTuple):
    """`kind` is "node" or "bone". `keys` are `names` made distinct; `parents` index them."""

    kind: str
    names: list[str]
    keys: list[str]
    parents: list[int]
    rest: tuple[Floats, Floats, Floats]

    @staticmethod
    def of_model(model: Model, outline: Outline) -> Frames:
        names, layout = [node.name for node in model.nodes], layout_of(model)
        return Frames("node", names, outline.keys, layout.parents, layout.pose)

    @staticmethod
    def of_skeleton(skeleton: Skeleton) -> Frames:
        names = list(skeleton.names)
        return Frames("bone", names, distinct(names), skeleton.parents.tolist(), skeleton.rest)


@dataclass
class Lost:
    """What a scene says of one instance that its model had no place for. A save says it again.

    `records` are of the empty entities that stand in for nodes, `notes` of the root, and `marker`
    is what shows in place of a missing model.
    """

    model: Model
    records: dict[int, dict[str, Any]] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)
    marker: dict[type, Any] = field(default_factory=dict)
    variant: str | None = None


class LostNodes(dict[int, Lost]):
    """A resource of a loaded world: by the root of each instance, what is `Lost` of it."""

    def __init__(self, world: object) -> None:
        super().__init__()


def spawn_order(model: Model) -> list[tuple[int, int | None]]:
    """The entities that spawning a model makes: each one's node, and its part if it is one."""
    bones, order = layout_of(model).is_bone, list[tuple[int, int | None]]()
    for index, node in enumerate(model.nodes):
        if index not in bones or node.parts or _carried(node):
            order.append((index, None))
        if len(node.parts) > 1:
            order += [(index, part) for part in range(len(node.parts))]
    return order


def _carried(node: Node) -> dict[type, Any]:
    carried: dict[type, Any] = {Light: REMADE} if node.light else {}
    if node.camera:
        carried[Camera] = REMADE
    if node.extras is not None:
        carried[Extras] = Extras(node.extras)
    return carried


def part_components(instance: ModelInstance, part: Part) -> dict[type, Any]:
    return {Mesh: part.mesh, Material: part.variants.get(instance.variant or "", part.material)}


def node_components(instance: ModelInstance, index: int) -> dict[type, Any]:
    """What a node's entity is spawned with, besides its Transform."""
    node = instance.model.nodes[index]
    components = {Name: Name(node.name)} | _carried(node)
    if index in instance.morphs:
        components[Morph] = REMADE
    if len(node.parts) == 1:
        components |= part_components(instance, node.parts[0])
    return components
