"""Copying an entity and all below it."""

from __future__ import annotations

from engine.scene.graph import SceneGraph
from engine.scene.instance import ModelInstance
from engine.scene.skeleton import Morph, Skeleton
from engine.scene.spawning import Spawner
from engine.scene.transform import Transform
from engine.schema.copying import copy_component


def clone(graph: SceneGraph, spawner: Spawner, root: int) -> int:
    """Models and skeletons are spawned afresh, and their nodes then made to match the originals."""
    registry, parent = graph.registry, graph.parent(root)
    originals = [root, *graph.descendants(root)]
    copies: dict[int, int] = {}  # By original entity.
    rows: dict[int, int] = {}  # The copy of each row.
    with registry.callbacks:
        try:
            for entity in originals:
                _make_counterpart(graph, spawner, entity, copies, rows)
            _match_tree(graph, root, copies, rows)
            graph.set_parent(copies[root], parent)
            for entity in originals:
                _match_components(graph, spawner, entity, copies)
        except BaseException:
            for copy in copies.values():
                graph.despawn(copy)
            raise
    return copies[root]


def _make_counterpart(
    graph: SceneGraph, spawner: Spawner, entity: int, copies: dict[int, int], rows: dict[int, int]
) -> None:
    held, row = graph.registry.held_by(entity), graph.rows.get(entity)
    if entity not in copies:
        brought = row in rows and graph.entity_at(rows[row])  # By a model or skeleton above.
        copies[entity] = brought or spawner.spawn((), None)
    copy = copies[entity]
    if row is None:
        return
    rows[row] = graph.row(copy)
    for cls in (ModelInstance, Skeleton):
        if cls in held and not getattr(held[cls], "borrowed", False):
            made = copy_component(held[cls], {})
            spawner.add(copy, [made])
            rows.update(zip(held[cls].rows.tolist(), made.rows.tolist(), strict=False))
            if cls is ModelInstance:
                for (old, _), (new, _) in zip(held[cls].parts, made.parts, strict=False):
                    copies.setdefault(old, new)


def _match_tree(graph: SceneGraph, root: int, copies: dict[int, int], rows: dict[int, int]) -> None:
    """Copy poses and parents, and despawn the nodes and parts that the original has lost."""
    tree = graph.tree
    if root not in graph.rows:
        return
    below = [row for row in tree.subtree(graph.rows[root]) if row in rows]
    kept = [rows[row] for row in below]
    spawned = {*rows.values(), *(graph.rows[copy] for copy in copies.values())}
    for row in spawned - {kept[0]}:
        tree.link(row, -1)  # First, or nodes that swapped would form a cycle.
    for row in below[1:]:
        tree.link(rows[row], rows.get(tree.cells.parent[row], kept[0]))
    gone = [rows[row] for row in below if not (tree.cells.entity[row] or row in graph.latent)]
    wanted = set(kept)
    for old in [old for old, copy in copies.items() if graph.rows[copy] not in wanted]:
        del copies[old]
    graph.clear_rows(list({*gone, *(spawned - wanted)}))
    for column in (tree.position, tree.rotation, tree.scale):
        column[kept] = column[below]
    tree.dirty[kept] = tree.turned[kept] = True


def _match_components(
    graph: SceneGraph, spawner: Spawner, entity: int, copies: dict[int, int]
) -> None:
    registry, copy = graph.registry, copies[entity]
    held, brought = registry.held_by(entity), registry.held_by(copy)
    for key, component in held.items():
        if key is Morph and key in brought:
            brought[key].weights = component.weights  # Clips know the model's own Morph.
        elif key is Transform and type(component) is Transform:
            brought[key].angles = component.angles
        elif key not in (ModelInstance, Skeleton) and brought.get(key) is not component:
            made = copy_component(component, copies)
            if key is registry.info(type(made)).family.type:
                spawner.add(copy, [made])
            else:
                registry.add_as(copy, key, made)
    for key in [key for key in brought if key not in held]:
        spawner.remove(copy, key)
