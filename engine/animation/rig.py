"""The rows and morph weights that one animator writes to."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from engine.animation.properties import AnimatedProperty, PropertyKey
from engine.animation.targets import ClipTargets
from engine.geometry.arrays import Floats, Ints
from engine.geometry.rotations import IDENTITY
from engine.model.curves import PROPERTIES, WEIGHTS, WIDTHS
from engine.model.material import Material
from engine.model.model import Model
from engine.scene.instance import ModelInstance
from engine.scene.scene import Scene
from engine.scene.skeleton import Morph, Skeleton

_of_models: weakref.WeakKeyDictionary[Model, ClipTargets] = weakref.WeakKeyDictionary()


class AnimationRig:
    """The rows and morph weights that one animator writes. Its stack makes one when it first plays.

    It holds its rows until `release`, so that a despawned node's can never be another entity's.
    Bones and a model's nodes have a rest pose. Other slots are `loose`: they rest wherever they
    were when a clip took them over.
    """

    def __init__(self, scene: Scene, entity: int) -> None:
        self._scene, self._entity = scene, entity
        self._survey: object = None
        if instance := scene.try_get(entity, ModelInstance):
            self.rows: Ints = np.append(instance.rows, scene.graph.row(entity))
            self.targets, morphs = _model_targets(instance), instance.morphs
            self._surfaces = [entity for entity, _ in instance.parts]
            self.loose = frozenset(range(3 * self.targets.root, 3 * self.targets.root + 3))
        else:
            morphs = self._from_hierarchy()
            self._surfaces = scene.graph.tree.entity[self.rows].tolist()
        self._morphs = dict(morphs)
        self.places: Ints = self.rows.take(self.targets.nodes[: len(self.targets.rest)])
        self.rest: Floats = self.targets.rest.copy()  # By slot, as `places` are rows of the tree.
        self.properties: dict[range, AnimatedProperty] = {}  # Those being driven, by their slots.
        self._copies: dict[Material, Material] = {}
        self.driven: frozenset[int] = frozenset()
        scene.graph.tree.hold(self.rows)

    def _look(self) -> tuple[list[int], list[str], dict[int, tuple[Morph, int]]]:
        scene, morphs = self._scene, self._scene.registry.by_entity(Morph)
        top, *rows = scene.graph.tree.subtree(scene.graph.row(self._entity))
        rows.append(top)
        found = enumerate(morphs.get(entity) for entity in scene.graph.tree.entity[rows].tolist())
        sized = {node: (morph, len(morph.values)) for node, morph in found if morph}
        return rows, [str(scene.graph.name_at(row) or "") for row in rows], sized

    def _from_hierarchy(self) -> dict[int, Morph]:
        tree, skeletons = self._scene.graph.tree, self._scene.registry.by_entity(Skeleton)
        self._scene.graph.deformers.lay_out()  # Gives each Morph room for its meshes' targets.
        rows, names, morphs = self._survey = self._look()
        self.rows = np.array(rows, np.intp)
        node_at = {row: node for node, row in enumerate(rows)}
        parents = [node_at.get(row, -1) for row in tree.parent[rows].tolist()]
        pose = tree.position[rows], tree.rotation[rows], tree.scale[rows]
        bones = set()
        for skeleton in filter(None, map(skeletons.get, tree.entity[rows].tolist())):
            for bone, row in enumerate(skeleton.rows.tolist()):
                if row in node_at:
                    bones.add(node_at[row])
                    for column, rest in zip(pose, skeleton.rest, strict=True):
                        column[node_at[row]] = rest[bone]
        weights = {node: morph.values.tolist() for node, (morph, _) in morphs.items()}
        materials = (self._scene.try_get(e, Material) for e in tree.entity[rows].tolist())
        surfaces = [(node, [each] if each else []) for node, each in enumerate(materials)]
        self.targets = ClipTargets(names, parents, pose, weights, surfaces)
        slots = range(len(self.targets.nodes))
        self.loose = frozenset(slot for slot in slots if slot // 3 not in bones)
        return {node: morph for node, (morph, _) in morphs.items()}

    @property
    def hand_built(self) -> bool:
        """Whether the nodes are whatever is below the entity, and not those of a model."""
        return self._survey is not None

    def outdated(self) -> bool:
        """Whether a hierarchy built by hand has changed since this was made."""
        return self.hand_built and self._survey != self._look()

    def drive(self, slots: frozenset[int]) -> None:
        """Note which slots clips move now. Those let go return to rest."""
        if self.targets.property_slots:
            self._drive_properties(slots)
        for slot, value in self._cells((slots - self.driven) & self.loose):
            self.rest[slot, : len(value)] = value
        if freed := list(self.driven - slots):
            for slot, value in self._cells(freed):
                value[:] = self.rest[slot, : len(value)]
            rows = self.places.take(freed)
            self._scene.graph.tree.dirty[rows] = self._scene.graph.tree.turned[rows] = True
        self.driven = slots

    def _drive_properties(self, slots: frozenset[int]) -> None:
        more = len(self.targets.nodes) - len(self.places)
        if more and max(slots, default=0) >= len(self.places):
            self.places = self.rows.take(self.targets.nodes)
            self.rest = np.pad(self.rest, ((0, more), (0, 0)))
        for key, own in self.targets.property_slots.items():
            rest = self.rest[own.start : own.stop]
            if own.start in slots and own not in self.properties:
                self.properties[own] = self._property(key)
                rest[:] = self.properties[own].rest(len(own))
            elif own.start not in slots and own.start in self.driven:
                self.properties.pop(own).write(rest[:, 0], rest[0, 1])

    def _property(self, key: PropertyKey) -> AnimatedProperty:
        scene, first, stand_in = self._scene, key.holders[0], None
        if key.property.startswith("material."):
            entities = [self._surfaces[surface] for surface in key.holders]
            stand_in = next(
                (m for m in self.targets.surfaces[first][1] if m.name == key.name), None
            )
        else:
            entities = [scene.graph.entity_at(self.rows.item(first))]
        return AnimatedProperty(scene, key, entities, self._copies, stand_in)

    def _cells(self, slots: Iterable[int]) -> Iterable[tuple[int, Floats]]:
        """Each slot with a view of its value."""
        for slot in slots:
            what, node = int(self.targets.properties[slot]), int(self.targets.nodes[slot])
            if what != WEIGHTS:
                yield slot, getattr(self._scene.graph.tree, PROPERTIES[what])[self.places[slot]]
            elif slot < len(self.targets.rest) and (morph := self._morph(node)):
                part = slot - self.targets.morph_slots[node].start
                yield slot, morph.values[part : part + WIDTHS[WEIGHTS]]

    def _morph(self, node: int) -> Morph | None:
        """A node's Morph, unless it has been taken off."""
        morph = self._scene.try_get(self._scene.graph.tree.entity.item(self.rows[node]), Morph)
        return morph if morph is self._morphs[node] else None

    def _loose_addresses(self) -> Iterator[tuple[int, tuple[str, str, int]]]:
        """The loose slots that clips move, each with its target's name, property and place."""
        targets = self.targets
        for slot in sorted(self.driven & self.loose):
            node, what = int(targets.nodes[slot]), int(targets.properties[slot])
            part = slot - targets.morph_slots[node].start if what == WEIGHTS else 0
            name = "" if node == targets.root else targets.names[node]
            yield slot, (name, PROPERTIES[what], part)
        for key, own in sorted(targets.property_slots.items()):
            for part, slot in enumerate(own if own in self.properties else ()):
                yield slot, (key.name, key.property, part)

    def saved_rest(self) -> list[Any]:
        """Where the loose slots that clips move will return to, as plain data."""
        return [[*address, self.rest[slot].tolist()] for slot, address in self._loose_addresses()]

    def restore_rest(self, rest: Iterable[Any]) -> None:
        """Take a `saved_rest`, since slots that were saved in mid-clip are not at rest."""
        values: dict[tuple[Any, ...], list[Any]] = {}  # Namesakes share an address.
        for *address, value in rest:
            values.setdefault(tuple(address), []).append(value)
        for slot, own in self._loose_addresses():
            if values.get(own):
                self.rest[slot] = values[own].pop(0)

    def weight_places(self) -> Ints:
        """By slot: where a morph weight is in the world's pool of them, or -1."""
        places = np.full(len(self.places), -1)
        for node, slots in self.targets.morph_slots.items():
            if morph := self._morph(node):
                places[slots.start : slots.stop] = range(morph.start, morph.start + len(slots))
        return places

    def release(self) -> None:
        self.drive(frozenset())
        for row in self.rows.tolist():
            self._scene.graph.tree.release(row)


def _model_targets(instance: ModelInstance) -> ClipTargets:
    model, root = instance.model, len(instance.rows)
    targets = _of_models.get(model)
    if targets is None or targets.root != root:
        nodes = model.nodes[:root]
        position, rotation, scale = (
            np.vstack([column[:root], last], dtype=np.float32)
            for column, last in zip(model.rest_pose(), ([0] * 3, IDENTITY, [1] * 3), strict=True)
        )
        targets = _of_models[model] = ClipTargets(
            [*(node.name for node in nodes), ""],
            [*(root if node.parent < 0 else node.parent for node in nodes), -1],
            (position, rotation, scale),
            {
                node: [*nodes[node].weights, *[0.0] * len(morph.values)][: len(morph.values)]
                for node, morph in instance.morphs.items()
            },
            [(i, [p.material, *p.variants.values()]) for i, n in enumerate(nodes) for p in n.parts],
        )
    return targets
