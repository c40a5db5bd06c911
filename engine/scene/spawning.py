"""Giving entities components and models, and taking them away. A refusal changes nothing."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pyglm import glm

from engine.ecs.registry import Checked
from engine.geometry.arrays import Floats
from engine.model.material import Material
from engine.model.mesh import Mesh
from engine.model.model import Model
from engine.scene.deformers import require_joints
from engine.scene.graph import Hidden, SceneGraph
from engine.scene.hierarchy import Name
from engine.scene.instance import Blueprint, ModelInstance, ModelLayout, layout_of, node_components
from engine.scene.skeleton import Morph, Skeleton
from engine.scene.transform import Transform
from engine.scene.tree import NO_PARENT, Tree
from engine.schema import Component
from engine.schema.copying import copy_component
from engine.schema.vectors import with_w_last


class Spawner:
    """Does a world's `spawn`, `add` and `remove`. The world makes one and keeps it for life."""

    def __init__(self, world: object, graph: SceneGraph) -> None:
        self._world, self._graph, self._registry = world, graph, graph.registry
        self._meshes, self._models = map(graph.registry.info, (Mesh, Model))
        # Adding one of these can bring nodes or bones, or need them.
        self._with_rows = self._meshes, self._models, graph.instances, graph.skeletons

    def spawn(self, components: tuple[Any, ...], parent: int | None) -> int:
        graph, registry = self._graph, self._registry
        checked = registry.checked(components)
        if parent is not None:
            registry.require(parent)
        if isinstance(checked.get(self._models), Blueprint):
            return self._spawn_blueprint(components, checked[self._models], parent)
        instance, layout = self._take_model(checked)
        skeleton = _bones(layout, checked.get(graph.skeletons))
        if mesh := checked.get(self._meshes):
            require_joints(mesh, skeleton or graph.deformers.skeleton_at(graph.row_or_none(parent)))
        with registry.callbacks:
            entity = registry.create(checked)
            if parent is not None:
                graph.tree.link(graph.row(entity), graph.row(parent))
            if instance and layout:
                self._instantiate(entity, instance, layout)
        return entity

    def _spawn_blueprint(self, given: tuple[Any, ...], model: Blueprint, parent: int | None) -> int:
        with self._registry.callbacks:
            root = self.spawn(tuple(each for each in given if each is not model), parent)
            try:
                model.build(self._world, root)
            except BaseException:
                self._graph.despawn(root)
                raise
        return root

    def spawn_many(
        self, components: tuple[Any, ...], columns: dict[str, ArrayLike], parent: int | None
    ) -> list[int]:
        graph, registry, tree = self._graph, self._registry, self._graph.tree
        values = _pose_columns(tree, columns)
        count = len(values["position"])
        each = [c if type(c) is list else _repeated(c, count) for c in components]
        if any(len(column) != count for column in each):
            raise ValueError(f"a list of components needs one for each of the {count} entities")
        for column in each:
            distinct = dict(zip(map(id, column), column, strict=True))
            for component in distinct.values():
                registry.checked([component])
                if len(distinct) < count and isinstance(component, Component):
                    raise ValueError(f"each entity needs its own {type(component).__name__}")
        each.insert(0, [Transform() for _ in range(count)])
        entities: list[int] = []
        with registry.callbacks:
            try:
                for given in zip(*each, strict=True):
                    entities.append(self.spawn(given, parent))
                    archetype = registry.archetypes.get(tuple(map(type, given)))
                    is_plain = parent is None and archetype and Skeleton not in archetype.types
                    if archetype and is_plain and len(entities) == 1 < count and _alike(each):
                        entities += registry.insert_many(archetype, [c[1:] for c in each])
                        break
            except BaseException:
                for entity in entities:
                    graph.despawn(entity)
                raise
            rows = np.fromiter(map(graph.rows.__getitem__, entities), np.intp, count)
            for name in values:
                tree.write(name, rows, values[name])
        return entities

    def add(self, entity: int, components: Iterable[object]) -> None:
        graph, registry = self._graph, self._registry
        held = set(map(id, registry.held_by(entity).values()))
        checked = registry.checked([c for c in components if id(c) not in held])
        if checked.keys().isdisjoint(self._with_rows):
            return registry.replace(entity, checked)
        is_blueprint = isinstance(checked.get(self._models), Blueprint)
        blueprint = checked.pop(self._models) if is_blueprint else None
        instance, layout = self._take_model(checked)
        mesh, skeleton = checked.get(self._meshes), _bones(layout, checked.get(graph.skeletons))
        if skeleton or (mesh and mesh.joints is not None):
            row = graph.row_or_none(entity)
            if skeleton:
                graph.deformers.require_below(row, skeleton)
            mesh = mesh or graph.meshes.get(entity)
            graph.deformers.require_at(row, mesh, skeleton or graph.deformers.skeleton_at(row))
        with registry.callbacks:
            if blueprint:
                blueprint.build(self._world, entity)
            registry.replace(entity, checked)
            if instance and layout:
                self._drop(entity, graph.instances)
                if entity in registry.alive:  # A watcher may have despawned it.
                    self._instantiate(entity, instance, layout)

    def remove(self, entity: int, cls: type) -> None:
        graph, family = self._graph, self._registry.info(cls).family
        for other in map(self._registry.info, self._registry.held_by(entity)):
            if family.type in other.requires:
                name = family.type.__name__
                raise ValueError(f"entity {entity} needs its {name} for its {other.type.__name__}")
        if family is graph.skeletons:
            graph.check_skins(entity, graph.tree.cells.parent[graph.rows[entity]])
        if family is graph.transforms:
            row = graph.rows[entity]
            if row in graph.tree.children or graph.tree.cells.parent[row] != NO_PARENT:
                raise ValueError(f"entity {entity} needs its Transform for its parent or children")
        self._drop(entity, family)

    def _drop(self, entity: int, family: Any) -> None:
        with self._registry.callbacks:
            self._registry.announce_removal(lambda: [(entity, family)])
            self._registry.drop(entity, family)
            self._registry.esper.acknowledge()

    def _take_model(self, checked: Checked) -> tuple[ModelInstance | None, ModelLayout | None]:
        model, instance = checked.pop(self._models, None), checked.pop(self._graph.instances, None)
        if model and instance:
            raise ValueError("an entity can have only one Model")
        instance = ModelInstance(model) if model else instance
        return instance, layout_of(instance.model) if instance else None

    def _instantiate(self, root: int, instance: ModelInstance, layout: ModelLayout) -> None:
        """Build a model's nodes under `root`. Bare bones stay rows until they are asked for."""
        graph, registry = self._graph, self._registry
        rows = graph.tree.allocate_tree(layout.parents, layout.pose, graph.row(root))
        instance.place(registry, rows, None if root in graph.meshes else graph.materials.get(root))
        for index, (node, row) in enumerate(zip(instance.model.nodes, rows.tolist(), strict=True)):
            carried = [*node_components(node), Hidden()] if node.hidden else node_components(node)
            if index in layout.is_bone and not (carried or node.parts):
                graph.name_row(row, node.name)
                continue
            for each in carried:
                if isinstance(each, Morph):
                    instance.morphs[index] = each
            drawn = [(part.mesh, instance.material_of(part)) for part in node.parts]
            entity = graph.spawn_at(
                row, Name(node.name), *carried, *(drawn[0] if len(drawn) == 1 else ())
            )
            for part, components in zip(node.parts, drawn, strict=True):
                holder = entity
                if len(drawn) > 1:
                    holder = registry.create(registry.checked(components))
                    graph.tree.link(graph.rows[holder], row)
                instance.parts.append((holder, part))
                if part.mesh.joints is not None:
                    joints = rows[node.skin.joints] if node.skin else rows[:0]
                    graph.deformers.bind(graph.rows[holder], node.skin, joints)
        bones = [Skeleton.of_model(layout.skeleton, rows[layout.joints])] if layout.is_bone else []
        registry.replace(root, registry.checked([*bones, instance]))


def _pose_columns(tree: Tree, given: dict[str, ArrayLike]) -> dict[str, Floats]:
    """Checked columns, each with a row for every position."""
    count, columns = len(np.atleast_2d(given["position"])) if np.size(given["position"]) else 0, {}
    for name, value in given.items():
        column, width = np.asarray(with_w_last(value), np.float32), 4 if name == "rotation" else 3
        is_vector = isinstance(value, tuple | glm.vec3) and len(value) == 3
        if column.shape == (count,) and (not count or (name == "scale" and not is_vector)):
            column = column[:, None]
        elif name != "scale" and column.shape[-1:] != (width,):
            raise ValueError(f"{name}s have {width} numbers each, not the shape {column.shape}")
        columns[name] = np.broadcast_to(column, (count, width))
        if not tree.valid(name, columns[name]):
            raise ValueError(f"{name}s must be finite{', and not zero' * (name == 'rotation')}")
    return columns


def _alike(columns: list[list[Any]]) -> bool:
    return all(len(set(map(type, column))) == 1 for column in columns)


def _repeated(component: object, count: int) -> list[Any]:
    if isinstance(component, Model | Mesh | Material):
        return [component] * count
    return [copy_component(component, {}) for _ in range(count)]


def _bones(layout: ModelLayout | None, skeleton: Skeleton | None) -> Any:
    """The bones that an entity is about to be given: its model's, or else its own Skeleton."""
    return layout.is_bone if layout and layout.is_bone else skeleton
