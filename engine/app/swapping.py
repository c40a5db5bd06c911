"""Giving an instance a new version of its model, and keeping what the program did to the old."""

from __future__ import annotations

from collections import Counter
from typing import TypeAlias

from engine.model.material import Material
from engine.model.mesh import Mesh
from engine.model.model import Model
from engine.scene.camera import Camera
from engine.scene.hierarchy import Name
from engine.scene.instance import Extras, ModelInstance
from engine.scene.light import Light
from engine.scene.scene import Scene
from engine.scene.skeleton import Morph
from engine.scene.transform import Transform

_FROM_FILE = (Transform, Name, Mesh, Material, Morph, Light, Camera, Extras)

# A node's name, how many of that name come before it, and 0 for itself or 1, 2... for its parts.
_Place: TypeAlias = tuple[str, int, int]


def swap_model(world: Scene, root: int, model: Model) -> None:
    """Nodes are matched by name. What hung from one that is gone moves to the root."""
    old = world.get(root, ModelInstance)
    variant, rows = old.variant, _rows(world, old)
    own = set(rows.values())
    supplied = {e: (part.material, *part.variants.values()) for e, part in old.parts}
    children: dict[_Place, list[int]] = {}
    components: dict[_Place, list[object]] = {}
    for place, row in rows.items():
        below = [
            int(world.graph.tree.entity[r])
            for r in world.graph.tree.children.get(row, ())
            if r not in own
        ]
        for child in filter(None, below):
            children.setdefault(place, []).append(child)
            world.set_parent(child, root)
        if entity := int(world.graph.tree.entity[row]):
            components[place] = _added(world, entity, supplied.get(entity))

    world.add(root, model)

    new = world.get(root, ModelInstance)
    new.variant = variant if variant in model.variants else None
    for place, row in _rows(world, new).items():
        if place in children or components.get(place):
            world.find_all(place[0], root)  # Makes an entity of a bone.
            entity = int(world.graph.tree.entity[row])
            world.add(entity, *components.get(place, ()))
            for child in children.get(place, ()):
                world.set_parent(child, entity)


def _added(world: Scene, entity: int, supplied: tuple[Material, ...] | None) -> list[object]:
    """The components that the program gave one of a model's entities."""
    held = world.components(entity)
    added = [c for c in held if not isinstance(c, _FROM_FILE)]
    added += [c for c in held if isinstance(c, Material) and c not in (supplied or ())]
    return added + [c for c in held if isinstance(c, Camera) and c.active]


def _rows(world: Scene, instance: ModelInstance) -> dict[_Place, int]:
    rows: dict[_Place, int] = {}
    seen: Counter[str] = Counter()
    holders = iter(instance.parts)
    for node, row in zip(instance.model.nodes, instance.rows.tolist(), strict=True):
        rows[node.name, seen[node.name], 0] = row
        for number, (_, (holder, _)) in enumerate(zip(node.parts, holders, strict=False), 1):
            if len(node.parts) > 1 and world.exists(holder):
                rows[node.name, seen[node.name], number] = world.graph.row(holder)
        seen[node.name] += 1
    return rows
