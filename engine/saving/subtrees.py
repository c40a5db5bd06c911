"""Putting a part of a world back as it was, with the same entity numbers, as undoing needs."""

from __future__ import annotations

from collections.abc import Iterable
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
    moves entities or components, and `restore` it at most once.
    """

    def __init__(self, scene: Scene, entities: Iterable[int]) -> None:
        self._scene, self.entities = scene, _closure(scene, entities)
        self._snapshot = capture_entities(scene, sorted(self.entities))
        tree, rows = scene.graph.tree, scene.graph.rows
        above = {tree.cells.parent[rows[entity]] for entity in self.entities if entity in rows}
        outside = {tree.cells.entity[row] for row in above - {NO_PARENT}} - self.entities - {0}
        self._places: dict[int, list[tuple[int, int]]] = {}  # By parent: index and child.
        for parent in outside:
            children = enumerate(tree.cells.entity[row] for row in tree.children[rows[parent]])
            self._places[parent] = [(at, child) for at, child in children if child in self.entities]

    def restore(self, instead_of: Iterable[int]) -> None:
        """Despawn these entities, and bring back the ones that it has."""
        scene, esper = self._scene, self._scene.registry.esper
        first_free = max(esper.next_number, max(self.entities, default=0) + 1)
        with scene.registry.callbacks:
            for entity in sorted(instead_of):
                scene.despawn(entity)
                scene.resource(SceneMemory).lost.pop(entity, None)
            builder = Builder(scene, self._snapshot, Place(Path()), lambda note: None)
            builder.build(int, first_free, None)
        rows = scene.graph.rows
        for parent, places in self._places.items():
            siblings, own = scene.graph.tree.children[rows[parent]], {rows[e] for _, e in places}
            order = [row for row in siblings if row not in own]
            for index, child in places:
                order.insert(index, rows[child])
            siblings.clear()
            siblings.update(dict.fromkeys(order))


def _closure(scene: Scene, entities: Iterable[int]) -> set[int]:
    """A model or a skeleton is spawned only with all its rows, the despawned ones included."""
    graph, cells = scene.graph, scene.graph.tree.cells
    owners: list[tuple[int, Any]] = [*scene.query(ModelInstance), *scene.query(Skeleton)]
    together: dict[int, list[int]] = {}  # By row.
    for root, owner in owners:
        holders = (graph.rows.get(entity) for entity, _ in getattr(owner, "parts", ()))
        for row in (*owner.rows.tolist(), *(row for row in holders if row is not None)):
            together.setdefault(graph.rows[root], []).append(row)
            together.setdefault(row, []).append(graph.rows[root])
            if not cells.entity[row] and cells.parent[row] != NO_PARENT:
                together[row].append(cells.parent[row])  # It has no number to be found by.
    found = set(filter(scene.exists, entities))
    rows, waiting = set[int](), [graph.rows[entity] for entity in found if entity in graph.rows]
    while waiting:
        if (row := waiting.pop()) not in rows:
            rows.add(row)
            waiting += [*graph.tree.children.get(row, ()), *together.get(row, ())]
    return (found | {cells.entity[row] for row in rows}) - {0}
