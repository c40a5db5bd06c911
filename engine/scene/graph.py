"""A hierarchy with things in it to see."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.ecs.registry import Registry
from engine.geometry.arrays import Floats
from engine.model.color import Color
from engine.model.material import Material, MaterialColumns
from engine.model.mesh import Mesh
from engine.scene.deformers import Deformers
from engine.scene.drawables import DEFAULT_MATERIAL, Drawables
from engine.scene.hierarchy import Hierarchy
from engine.scene.instance import ModelInstance
from engine.scene.skeleton import Morph, Skeleton
from engine.scene.transform import Transform
from engine.scene.tree import NO_PARENT

_MOST_UNSHOWN = 1000  # More would no longer be in the processor's cache when they are taken in.


@dataclass(frozen=True)
class Hidden:
    """A component that keeps its entity and all below it from being drawn, shining or hit."""


class SceneGraph(Hierarchy):
    """Keeps a world's meshes, materials, bones and morphs as columns beside its `tree`.

    A world makes one and keeps it for life. Call `refresh` before reading the columns.
    """

    def __init__(self, registry: Registry) -> None:
        super().__init__(registry)
        self.lines: list[tuple[Floats, Color]] = []  # (n, 2, 3) ends; gone at the next step.
        self.meshes, self.materials = registry.by_entity(Mesh), registry.by_entity(Material)
        self.skeletons, self.instances = map(registry.info, (Skeleton, ModelInstance))
        self._drawables = Drawables(self.tree)
        self._unshown: dict[int, Mesh] = {}  # By entity: meshes are taken in together, when needed.
        morphs = registry.by_entity(Morph)
        self.deformers = Deformers(self.tree, self._drawables, self.skeletons.components, morphs)
        self._hidden = registry.by_entity(Hidden)
        self._hidden_edited, self._mesh_edits = False, Mesh.edits
        registry.info(Material).columns = MaterialColumns()
        registry.info(Mesh).requires = registry.info(Hidden).requires = (Transform,)
        registry.hook(Mesh, self._show, self._unshow)
        registry.hook(Material, self._paint, self._unpaint)
        registry.hook(Skeleton, self._add_skeleton, self._remove_skeleton)
        registry.hook(Morph, self._add_morph, self._remove_morph)
        registry.hook(ModelInstance, removed=self._remove_instance)
        registry.hook(Hidden, self._rehide, self._rehide)

    @property
    def drawables(self) -> Drawables:
        """Each row's mesh, material and bounding sphere."""
        if self._unshown:
            self._take_in_meshes()
        return self._drawables

    def _take_in_meshes(self) -> None:
        new = self._unshown
        materials = map(self.materials.get, new, itertools.repeat(DEFAULT_MATERIAL))
        rows = np.fromiter(map(self.rows.__getitem__, new), np.intp, len(new))
        self._drawables.show(rows, list(new.values()), materials)
        if self._mesh_edits != Mesh.edits:  # One may have gained or lost its joints meanwhile.
            for row, mesh in zip(rows.tolist(), new.values(), strict=True):
                self.deformers.track(row, mesh)
        self._mesh_edits = Mesh.edits
        new.clear()

    @property
    def hides(self) -> bool:
        """Whether any entity is `Hidden`."""
        return bool(self._hidden)

    def refresh(self) -> None:
        """Bring world matrices, poses and bounds up to date."""
        self.registry.sync()
        if edited := self.drawables.edited_meshes(self.deformers.morph_gain()):
            self.deformers.track_edited(edited)
        self.deformers.lay_out()
        self.tree.propagate()
        self.deformers.pose()
        self._update_hidden()

    def _check_move(self, entity: int, above: int) -> None:
        if entity in self.rows and entity not in self.skeletons.components:
            self.check_skins(entity, above)

    def check_skins(self, entity: int, above: int) -> None:
        """Raise unless the Skeleton over a row can serve the meshes on and below an entity."""
        if self.deformers.meshes and (skeleton := self.deformers.skeleton_at(above)):
            row = self.rows[entity]
            self.deformers.require_at(row, self.deformers.meshes.get(row), skeleton)
            self.deformers.require_below(row, skeleton)

    def _show(self, entity: int, mesh: Mesh) -> None:
        self._unshown[entity] = mesh
        if mesh.deforms:
            self.deformers.track(self.rows[entity], mesh)
        if len(self._unshown) > _MOST_UNSHOWN:
            self._take_in_meshes()

    def _unshow(self, entity: int, mesh: Mesh) -> None:
        row = self.rows[entity]
        if self._unshown.pop(entity, None) is None:
            self._drawables.remove(row)
        if row in self.deformers.meshes:
            self.deformers.track(row, None)

    def _vacate(self, entity: int) -> None:
        self.deformers.unbind(self.rows[entity])
        super()._vacate(entity)

    def _paint(self, entity: int, material: Material | None) -> None:
        if entity in self._unshown:
            return
        if entity in self.rows:
            self._drawables.paint(self.rows[entity], material or DEFAULT_MATERIAL)
        if entity in self.instances.components and entity not in self.meshes:
            self.instances.components[entity].dress(material)

    def _unpaint(self, entity: int, material: Material) -> None:
        if entity in self.registry.alive:
            self._paint(entity, None)

    def _add_skeleton(self, entity: int, skeleton: Skeleton) -> None:
        skeleton.move_in(self.tree, self.rows[entity])
        if not skeleton.borrowed:
            for row, name in zip(skeleton.rows.tolist(), skeleton.names, strict=True):
                self.name_row(row, name)
        self.deformers.invalidate(self.rows[entity])

    def _remove_skeleton(self, entity: int, skeleton: Skeleton) -> None:
        if not skeleton.borrowed:
            self._clear_own_rows(entity, skeleton.rows.tolist())
        skeleton.move_out()
        self.deformers.invalidate(self.rows[entity])

    def _add_morph(self, entity: int, morph: Morph) -> None:
        if mesh := self.meshes.get(entity):
            morph.fit(mesh)
        self.deformers.add_morph(morph)
        self.deformers.invalidate(self.rows[entity])

    def _remove_morph(self, entity: int, morph: Morph) -> None:
        self.deformers.remove_morph(morph)
        self.deformers.invalidate(self.rows[entity])

    def _remove_instance(self, entity: int, instance: ModelInstance) -> None:
        """The model's nodes go with it, but for those that were moved out from under it."""
        self._clear_own_rows(entity, instance.rows.tolist())
        skeleton = self.skeletons.components.get(entity)
        if skeleton and skeleton.borrowed:
            self.registry.announce_removal(lambda: [(entity, self.skeletons)])
            self.registry.drop(entity, self.skeletons)
        for row in instance.rows.tolist():
            self.tree.release(row)
        instance.__post_init__()

    def _reparented(self, row: int) -> None:
        self.deformers.invalidate(row)

    def _rehide(self, entity: int, hidden: Any) -> None:
        self.tree.relinked.add(self.rows[entity])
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
                self.drawables.structure_version += 1
