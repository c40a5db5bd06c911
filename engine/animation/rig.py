"""The rows and morph weights that one animator writes to."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.animation.curves import PROPERTIES, WEIGHTS, WIDTHS
from engine.animation.targets import ClipTargets
from engine.geometry.arrays import Floats, Ints
from engine.geometry.rotations import IDENTITY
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
            self.rows: Ints = np.append(instance.rows, scene.row(entity))
            self.targets, morphs = _model_targets(instance), instance.morphs
            self.loose = frozenset(range(3 * self.targets.root, 3 * self.targets.root + 3))
        else:
            morphs = self._from_hierarchy()
        self._morphs = dict(morphs)
        self.places: Ints = self.rows.take(self.targets.nodes)  # By slot: its row in the tree.
        self.rest: Floats = self.targets.rest.copy()
        self.driven: frozenset[int] = frozenset()
        scene.tree.hold(self.rows)

    def _look(self) -> tuple[list[int], list[str], dict[int, tuple[Morph, int]]]:
        scene, morphs = self._scene, self._scene.kind(Morph).components
        top, *rows = scene.tree.subtree(scene.row(self._entity))
        rows.append(top)
        found = enumerate(morphs.get(entity) for entity in scene.tree.entity[rows].tolist())
        sized = {node: (morph, len(morph.values)) for node, morph in found if morph}
        return rows, [str(scene.name_at(row) or "") for row in rows], sized

    def _from_hierarchy(self) -> dict[int, Morph]:
        tree, skeletons = self._scene.tree, self._scene.kind(Skeleton).components
        self._scene.deformers.lay_out()  # Gives each Morph room for its meshes' targets.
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
        self.targets = ClipTargets(names, parents, pose, weights)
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
        for slot, value in self._cells((slots - self.driven) & self.loose):
            self.rest[slot, : len(value)] = value
        if freed := list(self.driven - slots):
            for slot, value in self._cells(freed):
                value[:] = self.rest[slot, : len(value)]
            rows = self.places.take(freed)
            self._scene.tree.dirty[rows] = self._scene.tree.turned[rows] = True
        self.driven = slots

    def _cells(self, slots: Iterable[int]) -> Iterable[tuple[int, Floats]]:
        """Each slot with a view of its value."""
        for slot in slots:
            what, node = int(self.targets.properties[slot]), int(self.targets.nodes[slot])
            if what != WEIGHTS:
                yield slot, getattr(self._scene.tree, PROPERTIES[what])[self.places[slot]]
            elif morph := self._morph(node):
                part = slot - self.targets.morph_slots[node].start
                yield slot, morph.values[part : part + WIDTHS[WEIGHTS]]

    def _morph(self, node: int) -> Morph | None:
        """A node's Morph, unless it has been taken off."""
        morph = self._scene.try_get(self._scene.tree.entity.item(self.rows[node]), Morph)
        return morph if morph is self._morphs[node] else None

    def _address(self, slot: int) -> tuple[str, str, int]:
        """A slot as its node's name, its property and its morph target."""
        targets = self.targets
        node, what = int(targets.nodes[slot]), int(targets.properties[slot])
        part = slot - targets.morph_slots[node].start if what == WEIGHTS else 0
        return "" if node == targets.root else targets.names[node], PROPERTIES[what], part

    def saved_rest(self) -> list[Any]:
        """Where the loose slots that clips move will return to, as plain data."""
        return [
            [*self._address(s), self.rest[s].tolist()] for s in sorted(self.driven & self.loose)
        ]

    def restore_rest(self, rest: Iterable[Any]) -> None:
        """Take a `saved_rest`, since slots that were saved in mid-clip are not at rest."""
        values = {tuple(address): value for *address, value in rest}
        for slot in self.driven & self.loose:
            self.rest[slot] = values.get(self._address(slot), self.rest[slot])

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
            self._scene.tree.release(row)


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
        )
    return targets
