"""Putting a part of a world back as it was, with the same entity numbers, as undoing needs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from engine.saving.capture import capture_entities
from engine.saving.restore import Builder
from engine.saving.snapshot import Place, SceneMemory
from engine.scene import ModelInstance, Skeleton
from engine.scene.scene import Scene
from engine.scene.tree import NO_PARENT


class Subtrees:
    """Some entities as they are now, with all below them and the whole of any model they are in.

    It keeps their components, not copies: make one just before a change that adds, removes or
    moves entities or components, and `restore` it at most once. `plain` is `World`.
    """

    def __init__(self, scene: Scene, entities: Iterable[int], plain: Callable[[], Scene]) -> None:
        self._scene, self.entities = scene, _closure(scene, entities)
        self._snapshot = capture_entities(scene, plain, sorted(self.entities))
        tree, rows = scene.graph.tree, scene.graph.rows
        above = {tree.cells.parent[rows[entity]] for entity in self.entities if entity in rows}
        outside = {tree.cells.entity[row] for row in above - {NO_PARENT}} - self.entities - {0}
        # By parent: its children in order, as entities or, for bare bones, as rows.
        self._siblings = {
            parent: [(tree.cells.entity[row], row) for row in tree.children[rows[parent]]]
            for parent in outside
        }

    def restore(self, instead_of: Iterable[int]) -> None:
        """Despawn these entities, and bring back the ones that it has."""
        scene, esper = self._scene, self._scene.registry.esper
        first_free = esper.next_number
        with scene.registry.callbacks:
            for entity in sorted(instead_of):
                scene.despawn(entity)
                scene.resource(SceneMemory).lost.pop(entity, None)
            Builder(scene, self._snapshot, Place(Path()), lambda note: None).build(
                int, first_free, None
            )
        for parent, order in self._siblings.items():
            siblings = scene.graph.tree.children[scene.graph.rows[parent]]
            for row in (scene.graph.rows.get(entity, row) for entity, row in order):
                if row in siblings:
                    siblings[row] = siblings.pop(row)


def _closure(scene: Scene, entities: Iterable[int]) -> set[int]:
    """A model or a skeleton, and the entities that come with it, are spawned only together."""
    tree, together = scene.graph.tree, dict[int, list[int]]()
    owners: list[tuple[int, Any]] = [*scene.query(ModelInstance), *scene.query(Skeleton)]
    for root, owner in owners:
        brought = [*tree.entity[owner.rows].tolist(), *dict(getattr(owner, "parts", ()))]
        together.setdefault(root, []).extend(brought)
        for entity in brought:
            together.setdefault(entity, []).append(root)
    found, waiting = set[int](), list(entities)
    while waiting:
        if (top := waiting.pop()) not in found and scene.exists(top):
            below = {top, *scene.descendants(top)} - found
            found |= below
            waiting += [other for entity in below for other in together.get(entity, ())]
    return found
