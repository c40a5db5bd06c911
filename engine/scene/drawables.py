"""What there is to draw, as columns beside the transform tree's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import numpy as np

from engine.geometry.arrays import Floats, Ints, as_slice, grown, put_rows, view_rows
from engine.geometry.rotations import to_lanes
from engine.model.material import Material
from engine.model.material_table import TABLE
from engine.model.mesh import Mesh
from engine.scene.cull_index import CullIndex
from engine.scene.tree import Tree

DEFAULT_MATERIAL = Material((0.8, 0.8, 0.8))


class Drawables:
    """Each row's mesh, material and bounding sphere. Slot 0 stands for no mesh."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.slot: Ints = np.zeros(0, np.intp)
        self.material: Ints = np.zeros(0, np.intp)  # Rows of the material table.
        self.spheres: Floats = np.zeros((0, 4), np.float32)  # World centre and radius.
        self.mirrored = np.zeros(0, bool)
        self.any_mirrored = False  # Ever.
        self.hidden = np.zeros(0, bool)
        self._offsets: Floats = np.zeros((0, 4), np.float32)  # As `spheres`, about the origin.
        self.meshes: list[Mesh | None] = [None]
        self.version = 0  # Counts every change that could alter a picture, but for materials'.
        self.structure_version = 0  # Counts changes to which row draws what.
        self.slots_freed = 0  # Ever.
        self.morph_gain = 1.0  # No morph weight is larger.
        self.index = CullIndex()
        self._slots: dict[Mesh, int] = {}
        self._users = [0]
        self._counted: tuple[int, Ints] = -1, self.slot
        self._free: list[int] = []
        self._local: Floats = np.zeros((16, 4), np.float32)  # Each slot's sphere in its own space.
        self.halves: Floats = np.zeros((16, 3), np.float32)  # By slot: half the size of its box.
        self.triangles: Ints = np.zeros(16, np.int64)  # By slot.
        self.most_triangles = 0  # Of any mesh, ever.
        self.rigid = np.zeros(16, bool)  # By slot: whether it has neither bones nor morphs.
        self.stamps: Ints = np.zeros(16, np.int64)  # By slot: new at each edit; 0 if free.
        self._versions: dict[int, int] = {}  # Of each slot's mesh, when last looked at.
        self._unmeasured: set[int] = set()
        self._mesh_edits = Mesh.edits
        self._grow(len(tree.parent))
        tree.on_grown.append(self._grow)
        tree.on_moved.append(self._follow)

    def _grow(self, capacity: int) -> None:
        for name in ("slot", "material", "spheres", "mirrored", "hidden", "_offsets"):
            setattr(self, name, grown(getattr(self, name), capacity))
        self._slot_cells: Any = self.slot.data
        self._material_cells: Any = self.material.data
        self.index.grow(capacity)

    def show(self, rows: Ints, meshes: list[Mesh], materials: Iterable[Material]) -> None:
        for mesh, users in Counter(meshes).items():
            slot = self._slots.get(mesh) or self._new_slot(mesh)
            self._users[slot] += users
        self.slot[rows] = np.fromiter(map(self._slots.__getitem__, meshes), np.intp, len(rows))
        self.material[rows] = np.fromiter(map(attrgetter("row"), materials), np.intp, len(rows))
        self.tree.dirty[rows] = self.tree.turned[rows] = True
        self.index.add(rows)
        self.version += 1
        self.structure_version += 1

    def paint(self, row: int, material: Material) -> None:
        self._material_cells[row] = material.row
        self.version += 1
        self.structure_version += 1

    def remove(self, row: int) -> None:
        slot, self._slot_cells[row] = self._slot_cells[row], 0
        self._users[slot] -= 1
        if not self._users[slot]:
            mesh, self.meshes[slot] = self.meshes[slot], None
            assert mesh
            del self._slots[mesh]
            del self._versions[slot]
            self._unmeasured.discard(slot)
            self._free.append(slot)
            self.stamps[slot] = 0
            self.slots_freed += 1
        self.index.remove(row)
        self.version += 1
        self.structure_version += 1

    def _new_slot(self, mesh: Mesh) -> int:
        if not self._free:
            self._free.append(len(self.meshes))
            self.meshes.append(None)
            self._users.append(0)
            if len(self.meshes) > len(self._local):
                for name in ("_local", "halves", "triangles", "rigid", "stamps"):
                    setattr(self, name, grown(getattr(self, name), 2 * len(self.meshes)))
        slot = self._slots[mesh] = self._free.pop()
        self.meshes[slot] = mesh
        self._unmeasured.add(slot)
        self._versions[slot] = mesh.version
        return slot

    def edited_meshes(self, morph_gain: float) -> list[Mesh]:
        """Have the spheres of edited meshes fitted again. Returns those meshes."""
        edited = []
        if self._mesh_edits != Mesh.edits or morph_gain != self.morph_gain:
            regained = morph_gain != self.morph_gain
            self._mesh_edits, self.morph_gain = Mesh.edits, morph_gain
            edited = [
                mesh
                for mesh, slot in self._slots.items()
                if self._versions[slot] != mesh.version or (regained and mesh.morphs)
            ]
        if edited:
            versions = {self._slots[mesh]: mesh.version for mesh in edited}
            self._versions.update(versions)
            self._unmeasured.update(versions)
            rows = self.rows_of(edited)
            self.tree.dirty[rows] = self.tree.turned[rows] = True
            self.structure_version += 1
        return edited

    def user_counts(self) -> Ints:
        """By slot, how many rows draw its mesh."""
        if self._counted[0] != self.structure_version:
            self._counted = self.structure_version, np.array(self._users)
        return self._counted[1]

    def rows_of(self, meshes: list[Mesh]) -> Ints:
        """The rows that draw any of these meshes."""
        wanted = np.zeros(len(self.meshes), bool)
        wanted[[self._slots[mesh] for mesh in meshes]] = True
        return wanted.take(self.slot[: self.tree.count]).nonzero()[0]

    def _measure(self) -> None:
        while self._unmeasured:
            slot = self._unmeasured.pop()
            mesh = self.meshes[slot]
            assert mesh
            box, reach = mesh.bounds, self.morph_gain * morph_reach(mesh)
            self._local[slot] = (*box.center, box.radius + reach)
            self.halves[slot] = [*(box.size / 2 + reach)]
            self.triangles[slot], self.rigid[slot] = len(mesh.triangles), not mesh.deforms
            self.stamps[slot] = self.version
            self.most_triangles = max(self.most_triangles, len(mesh.triangles))

    def _follow(self, rows: Ints, turned: Ints) -> None:
        self.version += 1
        self._measure()
        count, where = self._drawn(rows)
        if not count:
            return
        if len(turned) and (fitted := self._drawn(turned))[0]:
            self._fit(fitted[1])
        spheres, offsets = view_rows(self.spheres, where), view_rows(self._offsets, where)
        spheres[:] = view_rows(self.tree.matrix, where)[:, :, 3]
        spheres += offsets
        spheres[:, 3] = offsets[:, 3]
        put_rows(self.spheres, where, spheres)
        self.index.moved(where, count)

    def _drawn(self, rows: Ints) -> tuple[int, Ints | slice]:
        """How many of these ascending rows have meshes, and which."""
        slots = self.slot[where := as_slice(rows, ascending=True)]
        if 0 < (count := int(np.count_nonzero(slots))) < len(rows):
            where = as_slice(rows[slots > 0], ascending=True)
        return count, where

    @np.errstate(over="ignore", invalid="ignore")
    def _fit(self, where: Ints | slice) -> None:
        linear = to_lanes(view_rows(self.tree.matrix, where)[:, :3, :3])
        local = self._local.take(self.slot[where], axis=0).T
        local[:3] = np.einsum("ijn,jn->in", linear, local[:3])
        local[3] *= stretch(linear)
        put_rows(self._offsets, where, local.T)
        self._mirror(where, determinants(linear) < 0)

    def _mirror(self, rows: Ints | slice, mirrored: Any) -> None:
        if (self.mirrored[rows] != mirrored).any():
            self.mirrored[rows], self.any_mirrored = mirrored, True
            self.structure_version += 1

    def place(self, rows: Ints, spheres: Floats, mirrored: Any) -> None:
        """Override the spheres of rows whose meshes are deformed."""
        self.spheres[rows] = spheres
        self._mirror(rows, mirrored)
        self.index.moved(rows, len(rows))

    def displaced(self) -> Ints:
        """The rows whose materials move vertices, so that their spheres mean nothing."""
        if not (keys := TABLE.displacing()):
            return np.zeros(0, np.intp)
        count = self.tree.count
        moves = np.isin(TABLE.key_ids.take(self.material[:count]), [key.id for key in keys])
        return np.flatnonzero(moves & (self.slot[:count] > 0))


def morph_reach(mesh: Mesh) -> float:
    """How far a vertex can move with every morph weight at 1."""

    def measure() -> float:
        squares = (
            np.einsum("ij,ij->i", m.positions, m.positions, dtype=float) for m in mesh.morphs
        )
        return float(sum(np.sqrt(lengths.max(initial=0)) for lengths in squares))

    return mesh.derived("morph_reach", measure)


def stretch(linear: Floats) -> Floats:
    """A bound on how much (3, 3, n) matrices lengthen a vector; exact unless they shear."""
    products = np.abs(np.einsum("ijn,ikn->jkn", linear, linear))
    return np.asarray(np.sqrt(products.sum(axis=0).max(axis=0)))  # By Gershgorin's circles.


def determinants(linear: Floats) -> Floats:
    (a, b, c), (d, e, f), (g, h, i) = linear
    return np.asarray(a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g))
