"""The nodes of a model's instance and the bones of a Skeleton: rows that an entity brings along.

A scene names them, and holds only how they differ from what making that entity again gives.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from engine.geometry.arrays import Floats
from engine.model import Model, Node
from engine.saving.outline import Outline, distinct
from engine.scene import Hidden, Morph, Skeleton
from engine.scene.instance import layout_of, node_components
from engine.schema import Record


class Rows(NamedTuple):
    """`kind` is "node" or "bone". `keys` are `names` made distinct; `parents` index them."""

    kind: str
    names: list[str]
    keys: list[str]
    parents: list[int]
    rest: tuple[Floats, Floats, Floats]

    @staticmethod
    def of_model(model: Model, outline: Outline) -> Rows:
        names, layout = [node.name for node in model.nodes], layout_of(model)
        return Rows("node", names, outline.keys, layout.parents, layout.pose)

    @staticmethod
    def of_skeleton(skeleton: Skeleton) -> Rows:
        names = list(skeleton.names)
        return Rows("bone", names, distinct(names), skeleton.parents.tolist(), skeleton.rest)


def spawn_order(model: Model, outline: Outline) -> list[tuple[str, int | None]]:
    """The entities that spawning a model makes: each one's node, and its part if it is one."""
    bones, order = layout_of(model).is_bone, list[tuple[str, int | None]]()
    for index, (node, key) in enumerate(zip(model.nodes, outline.keys, strict=True)):
        if index not in bones or node.parts or carried_by(node):
            order.append((key, None))
        if len(node.parts) > 1:
            order += [(key, part) for part in outline.parts[index]]
    return order


def carried_by(node: Node) -> dict[type, Any]:
    """What a node's entity is spawned with, besides its Name, Transform, Mesh and Material."""
    carried = node_components(node) + [Hidden()] * node.hidden
    return {type(component): component for component in carried}


def editable_state(component: Record) -> dict[str, Any]:
    """Its fields; of a Morph, the weights by name, as a new export may have them in any order."""
    if isinstance(component, Morph):
        return dict(zip(distinct(component.names), component.values.tolist(), strict=False))
    return component.to_state()
