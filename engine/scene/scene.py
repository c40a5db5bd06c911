"""A hierarchy with things in it to see."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from pyglm import glm

from engine.ecs.kind import Kind
from engine.ecs.simulation import EngineSystem
from engine.geometry.arrays import Floats
from engine.model.color import Color, ColorLike
from engine.model.material import Material
from engine.model.material_columns import MaterialColumns
from engine.model.mesh import Mesh
from engine.model.model import Model
from engine.model.vectors import Bounds, Vector
from engine.scene import queries
from engine.scene.camera import Camera
from engine.scene.deformers import Deformers, require_joints
from engine.scene.drawables import DEFAULT_MATERIAL, Drawables
from engine.scene.environment import Environment, Fog
from engine.scene.hierarchy import Hierarchy
from engine.scene.instance import ModelInstance, instantiate, layout_of
from engine.scene.light import Light
from engine.scene.skeleton import Morph, Skeleton
from engine.scene.transform import Transform
from engine.scene.tree import NO_PARENT

T = TypeVar("T")


@dataclass(frozen=True)
class Hidden:
    """A component that keeps its entity and all below it from being drawn, shining or hit."""


class Scene(Hierarchy):
    """The part of a world that knows meshes, models, lights and cameras."""

    families = (Transform, Mesh, Material, Light, Camera, Skeleton, Model)

    def __init__(self) -> None:
        super().__init__()
        self._environment: Environment | None = Environment()
        self._fog: Fog | None = None
        self.lines: list[tuple[Floats, Color]] = []  # (n, 2, 3) ends; gone at the next step.
        self.drawables = Drawables(self.tree)
        self.deformers = Deformers(
            self.tree, self.drawables, self.kind(Skeleton).components, self.kind(Morph).components
        )
        self.sources[Material] = MaterialColumns()
        self._materials = self.kind(Material).components
        self._hidden = self.kind(Hidden).components
        self._hidden_edited = False
        self._mesh_kind, self._skeleton_kind = self.kind(Mesh), self.kind(Skeleton)
        self._model_kind = self.kind(Model)
        self.kind(Mesh).requires = self.kind(Hidden).requires = (Transform,)
        self.watch(Mesh, self._show, self._unshow)
        self.watch(Material, self._paint, self._unpaint)
        self.watch(Skeleton, self._add_skeleton, self._remove_skeleton)
        self.watch(Morph, self._add_morph, self._remove_morph)
        self.watch(ModelInstance, removed=self._remove_instance)
        self.watch(Hidden, self._rehide, self._rehide)

    @property
    def environment(self) -> Environment | None:
        """The light from all around, and the background. None leaves only the Lights."""
        return self._environment

    @environment.setter
    def environment(self, environment: Environment | None) -> None:
        if not isinstance(environment, Environment | None):
            raise TypeError(f"expected an Environment(...) or None, not {environment!r}")
        self._environment = environment

    @property
    def fog(self) -> Fog | None:
        """Haze with distance, or None."""
        return self._fog

    @fog.setter
    def fog(self, fog: Fog | None) -> None:
        if not isinstance(fog, Fog | None):
            raise TypeError(f"expected a Fog(...) or None, not {fog!r}")
        self._fog = fog

    def spawn(self, *components: object, parent: int | None = None) -> int:
        """Make an entity, under `parent` if given. A `Model` given is built below it.

        A Mesh, Light or Camera without a Transform gets one.
        """
        checked = self._checked(components)
        model, mesh = checked.pop(self._model_kind, None), checked.get(self._mesh_kind)
        layout = model and layout_of(model)
        if parent is not None:
            self.require(parent)
        if mesh is not None and mesh.deforms:
            own = checked.get(self._skeleton_kind)
            require_joints(mesh, own or self.deformers.skeleton_at(self._row_or_none(parent)))
        entity = self._create(checked)
        if parent is not None:
            self.tree.link(self.row(entity), self.row(parent))
        if layout:
            instantiate(self, entity, model, layout)
        return entity

    def _replace(self, entity: int, components: dict[Kind, Any]) -> None:
        model = components.pop(self._model_kind, None)
        layout = model and layout_of(model)
        mesh, skeleton = components.get(self._mesh_kind), components.get(self._skeleton_kind)
        if skeleton or (mesh and mesh.joints is not None):
            row = self._row_or_none(entity)
            if skeleton:
                self.deformers.require_below(row, skeleton)
            mesh = mesh or self._mesh_kind.components.get(entity)
            self.deformers.require_at(row, mesh, skeleton or self.deformers.skeleton_at(row))
        super()._replace(entity, components)
        if layout:
            if self.has(entity, ModelInstance):
                self.remove(entity, ModelInstance)
            instantiate(self, entity, model, layout)

    def remove(self, entity: int, component_type: type[T]) -> T:
        """Take a component off an entity and return it."""
        if self.kind(component_type) is self._skeleton_kind and self.has(entity, Skeleton):
            self._check_skins(entity, self.tree.cells.parent[self._rows[entity]])
        return super().remove(entity, component_type)

    def _check_move(self, entity: int, above: int) -> None:
        if entity in self._rows and entity not in self._skeleton_kind.components:
            self._check_skins(entity, above)

    def _check_skins(self, entity: int, above: int) -> None:
        """Raise unless the Skeleton over a row can serve the meshes on and below an entity."""
        if self.deformers.meshes and (skeleton := self.deformers.skeleton_at(above)):
            row = self._rows[entity]
            self.deformers.require_at(row, self.deformers.meshes.get(row), skeleton)
            self.deformers.require_below(row, skeleton)

    def _show(self, entity: int, mesh: Mesh) -> None:
        row = self._rows[entity]
        self.drawables.show(row, mesh, self._materials.get(entity, DEFAULT_MATERIAL))
        if mesh.deforms:
            self.deformers.track(row, mesh)

    def _unshow(self, entity: int, mesh: Mesh) -> None:
        row = self._rows[entity]
        self.drawables.remove(row)
        if row in self.deformers.meshes:
            self.deformers.track(row, None)

    def _vacate(self, entity: int) -> None:
        self.deformers.unbind(self._rows[entity])
        super()._vacate(entity)

    def _paint(self, entity: int, material: Material) -> None:
        if entity in self._rows:
            self.drawables.paint(self._rows[entity], material)

    def _unpaint(self, entity: int, material: Material) -> None:
        if entity in self._alive:
            self._paint(entity, DEFAULT_MATERIAL)

    def _add_skeleton(self, entity: int, skeleton: Skeleton) -> None:
        skeleton.move_in(self.tree, self._rows[entity])
        if not skeleton.borrowed:
            for row, name in zip(skeleton.rows.tolist(), skeleton.names, strict=True):
                self.name_row(row, name)
        self.deformers.invalidate(self._rows[entity])

    def _remove_skeleton(self, entity: int, skeleton: Skeleton) -> None:
        if not skeleton.borrowed:
            self._clear_own_rows(entity, skeleton.rows.tolist())
        skeleton.move_out()
        self.deformers.invalidate(self._rows[entity])

    def _add_morph(self, entity: int, morph: Morph) -> None:
        if mesh := self.try_get(entity, Mesh):
            morph.fit(mesh)
        self.deformers.add_morph(morph)
        self.deformers.invalidate(self._rows[entity])

    def _remove_morph(self, entity: int, morph: Morph) -> None:
        self.deformers.remove_morph(morph)
        self.deformers.invalidate(self._rows[entity])

    def _remove_instance(self, entity: int, instance: ModelInstance) -> None:
        """The model's nodes go with it, but for those that were moved out from under it."""
        self._clear_own_rows(entity, instance.rows.tolist())
        skeleton = self.try_get(entity, Skeleton)
        if skeleton and skeleton.borrowed:
            self._drop(entity, self._skeleton_kind)
        for row in instance.rows.tolist():
            self.tree.release(row)
        instance.rows = instance.rows[:0]

    def _reparented(self, row: int) -> None:
        self.deformers.invalidate(row)

    def _rehide(self, entity: int, hidden: Hidden) -> None:
        self.tree.relinked.add(self._rows[entity])
        self._hidden_edited = True

    def _update_hidden(self) -> None:
        """Pass changes down the tree for as long as they make a difference."""
        rows = list(self.tree.relinked) if self._hidden or self._hidden_edited else []
        self.tree.relinked.clear()
        self._hidden_edited = False
        flags, cells = self.drawables.hidden, self.tree.cells
        while rows:
            row = rows.pop()
            above = cells.parent[row]
            hidden = cells.entity[row] in self._hidden or (above != NO_PARENT and flags[above])
            if hidden != flags[row]:
                flags[row] = hidden
                rows.extend(self.tree.children.get(row, ()))
                self.drawables.version += 1
                self.drawables.makeup += 1

    def refresh(self) -> None:
        """Bring world matrices, poses and bounds up to date. Whatever reads them calls this."""
        self.exists(0)  # Catches up with plain esper calls.
        if edited := self.drawables.edited_meshes(self.deformers.morph_gain()):
            self.deformers.track_edited(edited)
        self.deformers.lay_out()
        self.tree.propagate()
        self.deformers.pose()
        self._update_hidden()

    def _rows_under(self, entity: int | None) -> Iterable[int]:
        self.refresh()
        if entity is None:
            return np.flatnonzero((self.drawables.slot > 0) & ~self.drawables.hidden).tolist()
        self.require(entity)
        return self.tree.subtree(self._rows[entity]) if entity in self._rows else ()

    def triangles(self, entity: int | None = None) -> Floats:
        """(n, 3, 3) world-space corners of an entity and its descendants, or of all that shows."""
        return queries.triangles(self, self._rows_under(entity))

    def bounds(self, entity: int | None = None) -> Bounds:
        """The world-space box around an entity and its descendants, or around all that shows.

        With no mesh to measure, it is the entity's position.
        """
        box = queries.bounds(self, self._rows_under(entity))
        if box is not None:
            return box
        transform = None if entity is None else self.try_get(entity, Transform)
        point = transform.world_position if transform else (0, 0, 0)
        return Bounds(glm.vec3(point), glm.vec3(point))

    def raycast(
        self,
        origin: Vector,
        direction: Vector,
        max_distance: float = math.inf,
        ignore: int | Iterable[int] | None = None,
    ) -> queries.Hit | None:
        """The nearest triangle along a ray, as posed now. `ignore` skips descendants too."""
        self.refresh()
        entities: Any = [ignore] if not isinstance(ignore, Iterable) else ignore
        rows = {self._rows[entity] for entity in entities if entity in self._rows}
        return queries.raycast(self, origin, direction, max_distance, rows)

    def main_camera(self) -> int | None:
        """The first active camera that draws to the frame, or None."""
        usable = (e for e, camera in self.query(Camera) if camera.active and not camera.target)
        return next(usable, None)

    def draw_line(self, start: ArrayLike, end: ArrayLike, color: ColorLike = "yellow") -> None:
        """Show a line, or (n, 3) of them, in world space until the next step."""
        ends = np.stack(np.broadcast_arrays(np.asarray(start), np.asarray(end)), axis=-2)
        if ends.shape[-1] != 3 or not np.isfinite(ends).all():
            raise ValueError("a line's ends are finite points of three numbers")
        self.lines.append((ends.astype(np.float32).reshape(-1, 2, 3), Color.of(color)))

    def step(self, dt: float = 1 / 60) -> None:
        """Advance by `dt` seconds, running every stage. Needs no window and no GL."""
        self.lines.clear()
        super().step(dt)


class TransformSystem(EngineSystem[Scene]):
    """Computes world matrices, bone palettes and bounds for whatever changed.

    A world does this by itself whenever they are needed, so steps that nobody looks at skip it.
    """

    def process(self, dt: float = 0.0) -> None:
        self.world.refresh()
