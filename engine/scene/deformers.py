"""The bone palettes and morph weights of a whole world, each kept in one array."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from engine.geometry.arrays import Floats, Ints, grown, put_rows
from engine.model.deform import dual_quaternions, morphed, skinned
from engine.model.mesh import Mesh
from engine.model.nodes import Skin
from engine.scene.drawables import determinants, lanes_of, morph_reach, stretch
from engine.scene.skeleton import Morph, Skeleton

if TYPE_CHECKING:
    from engine.scene.scene import Scene

STATIC, LINEAR, DUAL = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Binding:
    """A skin, with the row of each of its joints."""

    skin: Skin
    rows: Ints


class Deformers:
    """Knows, for each row whose mesh has joints or morph targets, where its numbers are."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._tree, self._drawables = scene, scene.tree, scene.drawables
        self.skinning = np.zeros(0, np.uint8)  # By row: STATIC, LINEAR or DUAL.
        self.starts: Ints = np.zeros((0, 2), np.int32)  # By row: into `palette` and `weights`.
        self.palette: Floats = np.zeros((0, 3, 4), np.float32)  # Bind space to world space.
        self.weights: Floats = np.zeros(0, np.float32)
        self.version = 0  # Counts changes to `palette` and `weights`.
        self.layout = 0  # Counts changes to where things are in them.
        self.meshes: dict[int, Mesh] = {}  # By row.
        self._stale = False
        self._from_models: dict[int, Binding | None] = {}
        self._bindings: dict[int, Binding] = {}
        self._morphs: dict[int, Morph] = {}
        self._known_weights = self.weights
        self._moved = np.zeros(0, bool)
        self._any_moved = False
        self._grow(len(self._tree.parent))
        self._tree.on_grown.append(self._grow)
        self._tree.on_moved.append(self._note_moved)

    def _grow(self, capacity: int) -> None:
        self.skinning = grown(self.skinning, capacity)
        self.starts = grown(self.starts, capacity)
        self._moved = grown(self._moved, capacity)

    def _note_moved(self, rows: Ints, turned: bool) -> None:
        if self._bindings:
            self._moved[rows] = self._any_moved = True

    def invalidate(self) -> None:
        self._stale = True

    def track(self, row: int, mesh: Mesh | None) -> None:
        """Note which mesh a row has now."""
        if mesh is not None and (mesh.morphs or mesh.joints is not None):
            self.meshes[row], self._stale = mesh, True
        elif self.meshes.pop(row, None):
            self.skinning[row], self.starts[row], self._stale = STATIC, 0, True

    def bind(self, row: int, skin: Skin | None, joint_rows: Ints) -> None:
        """Give a row its model's skin, or none, in place of the nearest Skeleton's."""
        self._tree.hold(joint_rows)
        self._from_models[row] = Binding(skin, joint_rows) if skin else None
        self._stale = True

    def unbind(self, row: int) -> None:
        if binding := self._from_models.pop(row, None):
            for joint_row in binding.rows.tolist():
                self._tree.release(joint_row)

    def lay_out(self) -> None:
        """Pack the arrays again if meshes, skeletons or morphs came or went."""
        if not self._stale:
            return
        self._lay_out_weights()
        self._lay_out_bones()
        self._stale = False
        self.layout += 1
        self.version += 1
        self._drawables.makeup += 1

    def _lay_out_weights(self) -> None:
        owners = self._scene.kind(Morph).components
        self._morphs = {}
        for row, mesh in self.meshes.items():
            above = (self._tree.entity[r] for r in self._tree.ancestry(row) if mesh.morphs)
            if morph := next(filter(None, map(owners.get, above)), None):
                self._morphs[row] = morph
                morph.fit(mesh)
        # Meshes that have no weights read the zeros at the start.
        start = max((len(mesh.morphs) for mesh in self.meshes.values()), default=0)
        parts = [np.zeros(start, np.float32), *(morph.values for morph in owners.values())]
        self.weights = np.concatenate(parts)
        for morph in owners.values():
            morph.start, start = start, start + len(morph.values)
            morph.values = self.weights[morph.start : start]
        for row in self.meshes:
            self.starts[row, 1] = self._morphs[row].start if row in self._morphs else 0

    def _binding(self, row: int, mesh: Mesh) -> Binding | None:
        if mesh.joints is None:
            return None
        if row in self._from_models:
            binding = self._from_models[row]
        else:
            skeletons = self._scene.kind(Skeleton).components
            above = (skeletons.get(self._tree.entity[r]) for r in self._tree.ancestry(row))
            skeleton = next(filter(None, above), None)
            binding = skeleton and Binding(skeleton.skin, skeleton.rows)
        if binding:
            require_joints(mesh, len(binding.rows), int(self._tree.entity[row]))
        return binding

    def _lay_out_bones(self) -> None:
        found = {row: self._binding(row, mesh) for row, mesh in self.meshes.items()}
        for row in self._bindings.keys() & {row for row, binding in found.items() if not binding}:
            self.skinning[row] = STATIC
            self._tree.dirty[row] = self._tree.turned[row] = True
        self._bindings = {row: binding for row, binding in found.items() if binding}
        self.palette = self.palette[:0]
        if not self._bindings:
            return
        starts: dict[tuple[Skin, bytes], int] = {}  # Meshes of one instance share a palette.
        distinct, size = [], 0
        for row, binding in self._bindings.items():
            key = binding.skin, binding.rows.tobytes()
            if key not in starts:
                starts[key], size = size, size + len(binding.rows)
                distinct.append(binding)
            self.starts[row, 0] = starts[key]
            self.skinning[row] = DUAL if binding.skin.dual_quaternion else LINEAR
        self._joint_rows = np.concatenate([binding.rows for binding in distinct])
        self._binds = np.concatenate([b.skin.inverse_binds for b in distinct], dtype=np.float32)
        duals, lengths = [b.skin.dual_quaternion for b in distinct], [len(b.rows) for b in distinct]
        self._dual = np.repeat(duals, lengths)
        self._matrices: Floats = np.zeros((size, 4, 4), np.float32)
        self.palette = np.zeros((size, 3, 4), np.float32)
        self._lay_out_bounds()
        self._moved[self._joint_rows] = self._any_moved = True

    def _lay_out_bounds(self) -> None:
        self._rows = np.fromiter(self._bindings, np.intp)
        spheres = [_joint_spheres(self.meshes[row]) for row in self._bindings]
        self._counts = np.array([len(joints) for joints, _ in spheres])
        self._firsts = np.cumsum(self._counts) - self._counts
        joints = np.concatenate([joints for joints, _ in spheres])
        self._entries = joints + np.repeat(self.starts[self._rows, 0], self._counts)
        self._spheres = np.concatenate([local for _, local in spheres]).T.copy()
        reach = [morph_reach(self.meshes[row]) for row in self._bindings]
        self._spheres[3] += np.repeat(reach, self._counts) * self._drawables.morph_gain

    def morph_gain(self) -> float:
        """Note any change to the weights; give a round number that none of them exceeds."""
        if not len(self.weights) or np.array_equal(self.weights, self._known_weights):
            return self._drawables.morph_gain
        self._known_weights = self.weights.copy()
        self.version += 1
        self._drawables.version += 1
        return max(self._drawables.morph_gain, math.ceil(np.abs(self.weights).max()))

    def pose(self) -> None:
        """Bring the palette, and the spheres of skinned meshes, level with the tree."""
        if not (self._any_moved and self._bindings):
            return
        entries = self._moved.take(self._joint_rows).nonzero()[0]
        refit = len(entries) or self._moved.take(self._rows).any()
        self._moved[:], self._any_moved = False, False
        with np.errstate(over="ignore", invalid="ignore"):
            if len(entries):
                where = slice(None) if len(entries) == len(self._binds) else entries
                matrices = self._tree.matrix.take(self._joint_rows[where], 0) @ self._binds[where]
                put_rows(self._matrices, where, matrices)
                put_rows(self.palette, where, matrices[:, :3])
                if len(dual := entries[self._dual[where]]):
                    self.palette[dual] = dual_quaternions(self._matrices[dual])
                self.version += 1
            if refit:
                self._fit_spheres()

    def _fit_spheres(self) -> None:
        """A skinned vertex lies in the hull of its joints' spheres, so one around them holds it."""
        lanes = np.ascontiguousarray(
            self._matrices.take(self._entries, axis=0)[:, :3].transpose(1, 2, 0)
        )
        centres = np.einsum("ijn,jn->in", lanes[:, :3], self._spheres[:3]) + lanes[:, 3]
        middles = np.add.reduceat(centres, self._firsts, axis=1) / self._counts.astype(np.float32)
        centres -= np.repeat(middles, self._counts, axis=1)
        reach = np.sqrt(np.einsum("in,in->n", centres, centres))
        reach += self._spheres[3] * stretch(lanes[:, :3])
        radii = np.maximum.reduceat(reach, self._firsts)
        radii[self.skinning[self._rows] == DUAL] *= 1.25  # These bulge past the hull.
        mirrored = determinants(lanes_of(self._matrices, self._entries[self._firsts])) < 0
        self._drawables.place(self._rows, np.column_stack([*middles, radii]), mirrored)

    def posed(self, row: int, mesh: Mesh) -> tuple[Floats, bool]:
        """A row's (n, 3) positions as posed, and whether they are in world space already."""
        morph, binding = self._morphs.get(row), self._bindings.get(row)
        positions = morphed(mesh, morph.values if morph else None)
        if binding is None:
            return positions, False
        palette = self._matrices[self.starts[row, 0] :][: len(binding.rows)]
        return skinned(mesh, positions, palette, binding.skin.dual_quaternion), True


def require_joints(mesh: Mesh, bones: int, entity: int) -> None:
    highest = int(_joint_spheres(mesh)[0][-1])
    if highest >= bones:
        raise ValueError(f"the mesh of entity {entity} uses joint {highest} of only {bones} bones")


def _joint_spheres(mesh: Mesh) -> tuple[Ints, Floats]:
    """The joints in use, and for each a sphere (k, 4) in bind space around what it moves."""

    def measure() -> tuple[Ints, Floats]:
        assert mesh.joints is not None and mesh.weights is not None
        vertices, places = mesh.weights.nonzero()
        if not len(vertices):
            return np.zeros(1, np.intp), np.zeros((1, 4), np.float32)
        joints = mesh.joints[vertices, places]
        order = np.argsort(joints, kind="stable")
        used, firsts = np.unique(joints[order], return_index=True)
        points = mesh.positions[vertices[order]]
        low, high = np.minimum.reduceat(points, firsts), np.maximum.reduceat(points, firsts)
        radii = np.linalg.norm(high - low, axis=1) / 2
        return used.astype(np.intp), np.column_stack([(low + high) / 2, radii])

    return mesh.derived("joint_spheres", measure)
