"""A hierarchy with things in it to see."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pyglm import glm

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
from engine.scene.deformers import Deformers
from engine.scene.drawables import Drawables
from engine.scene.environment import Environment, Fog
from engine.scene.hierarchy import Hierarchy
from engine.scene.instance import ModelInstance, instantiate
from engine.scene.light import Light
from engine.scene.skeleton import Morph, Skeleton
from engine.scene.transform import Transform


@dataclass(frozen=True)
class Hidden:
    """A component that keeps its entity and all below it from being drawn, shining or hit."""


class Scene(Hierarchy):
    """The part of a world that knows meshes, models, lights and cameras."""

    families = (Transform, Mesh, Material, Light, Camera, Skeleton, Model)

    def __init__(self) -> None:
        super().__init__()
        self.environment: Environment | None = Environment()
        self.fog: Fog | None = None
        self.lines: list[tuple[Floats, Color]] = []  # (n, 2, 3) ends; gone at the next step.
        self.drawables = Drawables(self.tree)
        self.deformers = Deformers(self)
        self.sources[Material] = MaterialColumns()
        self._materials = self.kind(Material).components
        self._hidden = self.kind(Hidden).components
        self._hidden_as_of: tuple[int, int] | None = (0, 0)
        self.kind(Mesh).requires = self.kind(Hidden).requires = (Transform,)
        self.watch(Mesh, self._show, self._unshow)
        self.watch(Material, self._paint, lambda entity, _: self._paint(entity, None))
        self.watch(Skeleton, self._add_skeleton, self._remove_skeleton)
        self.watch(Morph, self._add_morph, self._remove_morph)
        self.watch(ModelInstance, removed=self._remove_instance)
        self.watch(Hidden, self._rehide, self._rehide)
        self.watch(Transform, removed=self._leave)

    def spawn(self, *components: object, parent: int | None = None) -> int:
        """Make an entity, under `parent` if given. A `Model` given is built below it.

        A Mesh, Light or Camera without a Transform gets one.
        """
        model, checked = None, self._checked(components)
        if self._kinds.get(Model) in checked:
            model = checked.pop(self._kinds[Model])
        if parent is not None:
            self.require(parent)
        entity = self._create(checked)
        if parent is not None:
            self.tree.link(self.row(entity), self.row(parent))
        if model is not None:
            instantiate(self, entity, model)
        return entity

    def add(self, entity: int, *components: object) -> None:
        """Give an entity components, replacing any of the same type, a `Model` included."""
        super().add(entity, *[c for c in components if not isinstance(c, Model)])
        for model in components:
            if isinstance(model, Model):
                if self.has(entity, ModelInstance):
                    self.remove(entity, ModelInstance)
                instantiate(self, entity, model)

    def _show(self, entity: int, mesh: Mesh) -> None:
        row = self._rows[entity]
        self.drawables.show(row, mesh, self._materials.get(entity))
        if mesh.morphs or mesh.joints is not None:
            self.deformers.track(row, mesh)

    def _unshow(self, entity: int, mesh: Mesh) -> None:
        row = self._rows[entity]
        self.drawables.remove(row)
        self.deformers.track(row, None)

    def _leave(self, entity: int, transform: Transform) -> None:
        if entity not in self._alive:
            self.deformers.unbind(transform.row)

    def _paint(self, entity: int, material: Material | None) -> None:
        if entity in self._rows:
            self.drawables.paint(self._rows[entity], material)

    def _add_skeleton(self, entity: int, skeleton: Skeleton) -> None:
        skeleton.move_in(self.tree, self._rows[entity])
        if not skeleton.borrowed:
            self.latent.update(zip(skeleton.rows.tolist(), skeleton.names, strict=True))
        self.deformers.invalidate()

    def _remove_skeleton(self, entity: int, skeleton: Skeleton) -> None:
        if not skeleton.borrowed:
            for root in skeleton.rows[skeleton.parents < 0].tolist():
                self.clear_rows(list(self.tree.subtree(root)))
        skeleton.move_out()
        self.deformers.invalidate()

    def _add_morph(self, entity: int, morph: Morph) -> None:
        if mesh := self.try_get(entity, Mesh):
            morph.fit(mesh)
        self.deformers.invalidate()

    def _remove_morph(self, entity: int, morph: Morph) -> None:
        morph.values, morph.start = morph.values.copy(), -1
        self.deformers.invalidate()

    def _remove_instance(self, entity: int, instance: ModelInstance) -> None:
        """The model's nodes go with it, but for those that were moved out from under it."""
        own = set(instance.rows.tolist())
        for top in [row for row in self.tree.children.get(self._rows[entity], ()) if row in own]:
            self.clear_rows(list(self.tree.subtree(top)))
        skeleton = self.try_get(entity, Skeleton)
        if skeleton and skeleton.borrowed:
            self._drop(entity, self.kind(Skeleton))
        for row in instance.rows.tolist():
            self.latent.pop(row, None)
            self.tree.release(row)
        instance.rows = instance.rows[:0]

    def _reparented(self, row: int) -> None:
        if any(below in self.deformers.meshes for below in self.tree.subtree(row)):
            self.deformers.invalidate()

    def _rehide(self, entity: int, hidden: Hidden) -> None:
        self._hidden_as_of = None

    def _update_hidden(self) -> None:
        as_of = (self.tree.links, len(self._hidden)) if self._hidden else (0, 0)
        if as_of != self._hidden_as_of:
            self._hidden_as_of = as_of
            rows = [row for e in self._hidden for row in self.tree.subtree(self._rows[e])]
            self.drawables.hidden[:] = False
            self.drawables.hidden[rows] = True
            self.drawables.version += 1
            self.drawables.makeup += 1

    def refresh(self) -> None:
        """Bring world matrices, poses and bounds up to date. Whatever reads them calls this."""
        self.exists(0)  # Catches up with plain esper calls.
        self.deformers.lay_out()
        for mesh in self.drawables.edited_meshes(self.deformers.morph_gain()):
            if mesh.morphs or mesh.joints is not None or mesh in self.deformers.meshes.values():
                for entity, held in self.query(Mesh):
                    if held is mesh:
                        self.deformers.track(self._rows[entity], mesh)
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
    """Computes world matrices, bone palettes and bounds for whatever changed."""

    def process(self, dt: float = 0.0) -> None:
        self.world.refresh()
