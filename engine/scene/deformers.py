"""The bone palettes and morph weights of a whole world, each kept in one array."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sized
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from engine.geometry.arrays import Floats, Ints, as_slice, grown, put_rows, ranges, view_rows
from engine.geometry.rotations import from_lanes, lane_product, to_lanes
from engine.model.deform import dual_quaternions, morphed, skinned
from engine.model.mesh import Mesh
from engine.model.nodes import Skin
from engine.scene.drawables import Drawables, determinants, morph_reach, stretch
from engine.scene.pool import Pool
from engine.scene.skeleton import Morph, Skeleton
from engine.scene.tree import Tree

T = TypeVar("T")

STATIC, LINEAR, DUAL = 0, 1, 2
_DUAL_BULGE = 1.5  # An arc of half a turn strays up to sqrt(2) radii from a sphere around its ends.


@dataclass(frozen=True, eq=False)
class SkinBinding:
    """A skin, with the row of each of its joints."""

    skin: Skin
    rows: Ints

    @property
    def key(self) -> tuple[Skin, bytes]:
        """Bindings with the same key share a palette, as the meshes of one instance do."""
        return self.skin, self.rows.tobytes()


class _JointSpheres(NamedTuple):
    """The joint spheres of some skinned rows, end to end. Animation refits them every frame."""

    rows: Ints
    counts: Ints
    firsts: Ints
    entries: Ints  # Each sphere's place in the palette.
    spheres: Floats  # (4, n) in bind space


class Deformers:
    """Keeps a world's bone palettes and morph weights, and where each mesh's are among them.

    A scene makes one and keeps it for life. The renderer uploads `palette` and `weights`.
    """

    def __init__(
        self,
        tree: Tree,
        drawables: Drawables,
        skeletons: Mapping[int, Skeleton],
        morphs: Mapping[int, Morph],
    ) -> None:
        """`skeletons` and `morphs` are the world's live tables of those components, by entity."""
        self._tree, self._drawables = tree, drawables
        self._skeletons, self._morph_owners = skeletons, morphs
        self.skinning = np.zeros(0, np.uint8)  # By row: STATIC, LINEAR or DUAL.
        self.starts: Ints = np.zeros((0, 2), np.int32)  # By row: into `palette` and `weights`.
        self.palette: Floats = np.zeros((0, 3, 4), np.float32)  # Bind space to world space.
        self.weights: Floats = np.zeros(0, np.float32)
        self.version = 0  # Counts changes to `palette` and `weights`.
        self.layout = 0  # Counts changes to where things are in them.
        self.meshes: dict[int, Mesh] = {}  # By row.
        self._users: Counter[Mesh] = Counter()
        self._pending: dict[int, None] = {}  # Rows to lay out again.
        self._from_models: dict[int, SkinBinding | None] = {}
        self._bindings: dict[int, SkinBinding] = {}
        self._rows: Ints = np.zeros(0, np.intp)  # Those of `_bindings`.
        self._palettes: dict[tuple[Skin, bytes], tuple[int, int]] = {}  # Start and users.
        matrices, whole, flags = np.zeros((0, 4, 4), np.float32), self._rows, np.zeros(0, bool)
        self._bones = Pool(
            palette=self.palette, matrix=self.palette, bind=matrices, row=whole, start=whole,
            used=flags, dual=flags,
        )  # fmt: skip
        self._joint_spheres = Pool(entry=whole, sphere=np.zeros((0, 4), np.float32))
        self._sphere_spans: Ints = np.zeros((0, 2), np.intp)  # By row: start and count.
        self._fit: _JointSpheres | None = None
        self._binds: tuple[object, Floats] = None, matrices  # As lanes, of the bones last posed.
        self._weights = Pool(weight=self.weights)
        self._known_weights = self.weights
        self._placed: dict[Morph, int] = {}  # How many weights each has in the pool.
        self._morphs: dict[int, Morph] = {}
        self._stand_ins: dict[int, Morph] = {}  # Zeros, for rows that have no Morph.
        self._moved = flags
        self._any_moved = False
        self._grow(len(self._tree.parent))
        self._tree.on_grown.append(self._grow)
        self._tree.on_moved.append(self._note_moved)

    def _grow(self, capacity: int) -> None:
        for name in ("skinning", "starts", "_sphere_spans", "_moved"):
            setattr(self, name, grown(getattr(self, name), capacity))

    def _note_moved(self, rows: Ints, turned: Ints) -> None:
        if self._bindings:
            self._moved[rows] = self._any_moved = True

    def invalidate(self, top: int | None = None) -> None:
        """Look again for the Skeleton and Morph of meshes on and below a row, or of all."""
        if self.meshes:
            rows = self.meshes if top is None else self._tree.subtree(top)
            self._pending.update({row: None for row in rows if row in self.meshes})

    def track(self, row: int, mesh: Mesh | None) -> None:
        """Note which mesh a row has now."""
        if old := self.meshes.pop(row, None):
            self._users[old] -= 1
            if not self._users[old]:
                del self._users[old]
            self._pending[row] = None
        if mesh is not None and mesh.deforms:
            self.meshes[row], self._pending[row] = mesh, None
            self._users[mesh] += 1

    def track_edited(self, meshes: list[Mesh]) -> None:
        if meshes := [mesh for mesh in meshes if mesh.deforms or mesh in self._users]:
            for row in self._drawables.rows_of(meshes).tolist():
                self.track(row, self._drawables.meshes[self._drawables.slot[row]])

    def bind(self, row: int, skin: Skin | None, joint_rows: Ints) -> None:
        """Give a row its model's skin, or none, in place of the nearest Skeleton's."""
        self._tree.hold(joint_rows)
        self._from_models[row] = SkinBinding(skin, joint_rows) if skin else None
        self._pending[row] = None

    def unbind(self, row: int) -> None:
        if binding := self._from_models.pop(row, None):
            for joint_row in binding.rows.tolist():
                self._tree.release(joint_row)

    def skeleton_at(self, row: int) -> Skeleton | None:
        """The nearest Skeleton on or above a row."""
        return self._nearest(self._skeletons, row)

    def _nearest(self, owners: Mapping[int, T], row: int) -> T | None:
        entities = map(self._tree.cells.entity.__getitem__, self._tree.ancestry(row))
        return next((owners[e] for e in entities if e in owners), None) if owners else None

    def require_at(self, row: int, mesh: Mesh | None, skeleton: Skeleton | None) -> None:
        """Raise unless a row could have this mesh while it is under this skeleton."""
        if row not in self._from_models:
            require_joints(mesh, skeleton)
        elif binding := self._from_models[row]:
            require_joints(mesh, binding.rows)

    def require_below(self, top: int, skeleton: Skeleton) -> None:
        """Raise unless a skeleton fits the meshes below a row that have no nearer one."""
        rows = list(self._tree.children.get(top, ())) if self.meshes else []
        while rows:
            row = rows.pop()
            if self._tree.cells.entity[row] not in self._skeletons:
                if row in self.meshes and row not in self._from_models:
                    require_joints(self.meshes[row], skeleton)
                rows.extend(self._tree.children.get(row, ()))

    def add_morph(self, morph: Morph) -> None:
        """Move a morph's weights into `weights`."""
        capacity, count = self._weights.capacity, len(morph.values)
        morph.start, self._placed[morph] = self._weights.add(count, weight=morph.values), count
        self._laid_out()
        for each in [morph] if capacity == self._weights.capacity else self._placed:
            each.values = self.weights[each.start :][: len(each.values)]

    def remove_morph(self, morph: Morph) -> None:
        morph.values = morph.values.copy()
        self._weights.remove(morph.start)
        morph.start = -1
        del self._placed[morph]
        self._laid_out()

    def _laid_out(self) -> None:
        self.palette, self.weights = self._bones["palette"], self._weights["weight"]
        self.layout += 1
        self.version += 1
        self._drawables.structure_version += 1

    def lay_out(self) -> None:
        """Find places for the rows whose mesh, Skeleton or Morph changed; the others stay put."""
        if not self._pending:
            return
        rows, self._pending, refusals = self._pending, {}, []
        for row in rows:
            self._release(row)
        for row in filter(self.meshes.__contains__, rows):
            mesh = self.meshes[row]
            if mesh.morphs:
                self._place_weights(row, mesh)
            try:
                self._place_bones(row, mesh)
            except ValueError as error:  # An edit outgrew the bones: the mesh stays unposed.
                refusals.append(ValueError(f"entity {self._tree.entity[row]}: {error}"))
        self._rows, self._fit = (self.skinning != STATIC).nonzero()[0], None
        self._laid_out()
        if refusals:
            raise refusals[0]

    def _release(self, row: int) -> None:
        self._morphs.pop(row, None)
        if row in self._stand_ins:
            self.remove_morph(self._stand_ins.pop(row))
        if binding := self._bindings.pop(row, None):
            start, users = self._palettes.pop(binding.key)
            if users > 1:
                self._palettes[binding.key] = start, users - 1
            else:
                self._bones.remove(start)
            self._joint_spheres.remove(int(self._sphere_spans[row, 0]))
            if self._drawables.slot[row]:  # It may need the sphere of an unposed mesh again.
                self._tree.dirty[row] = self._tree.turned[row] = True
        self.skinning[row], self.starts[row] = STATIC, 0

    def _place_weights(self, row: int, mesh: Mesh) -> None:
        morph = self._nearest(self._morph_owners, row)
        if morph is None:
            morph = self._stand_ins[row] = Morph(np.zeros(len(mesh.morphs)))
            self.add_morph(morph)
        morph.fit(mesh)
        if len(morph.values) != self._placed[morph]:
            self.remove_morph(morph)
            self.add_morph(morph)
            self.starts[[r for r, m in self._morphs.items() if m is morph], 1] = morph.start
        self._morphs[row], self.starts[row, 1] = morph, morph.start

    def _place_bones(self, row: int, mesh: Mesh) -> None:
        if mesh.joints is None:
            return
        binding = self._from_models.get(row)
        if row not in self._from_models and (skeleton := self.skeleton_at(row)):
            binding = SkinBinding(skeleton.skin, skeleton.rows)
        if binding is None:
            return
        require_joints(mesh, binding.rows)
        skin, count = binding.skin, len(binding.rows)
        start, users = self._palettes.get(binding.key, (0, 0))
        if not users:
            start = self._bones.add(
                count, bind=skin.inverse_binds, row=binding.rows, used=True,
                dual=skin.dual_quaternion,
            )  # fmt: skip
            self._bones["start"][start : start + count] = start
            self._moved[binding.rows] = True
        self._palettes[binding.key], self._bindings[row] = (start, users + 1), binding
        self.starts[row, 0], self.skinning[row] = start, DUAL if skin.dual_quaternion else LINEAR
        joints, spheres = _joint_spheres(mesh)
        spheres = np.add(spheres, (0, 0, 0, morph_reach(mesh) * self._drawables.morph_gain))
        first = self._joint_spheres.add(len(joints), entry=joints + start, sphere=spheres)
        self._sphere_spans[row] = first, len(joints)
        self._moved[row] = self._any_moved = True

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
        bones = self._bones
        entries = (self._moved.take(bones["row"]) & bones["used"]).nonzero()[0]
        where, posed = as_slice(entries), np.zeros(bones.size, bool)
        posed[bones["start"][where]] = True
        rows = self._rows[posed.take(self.starts[self._rows, 0]) | self._moved.take(self._rows)]
        self._moved[:], self._any_moved = False, False
        with np.errstate(over="ignore", invalid="ignore"):
            if len(entries):
                placed = to_lanes(self._tree.matrix.take(bones["row"][where], axis=0)[:, :3])
                if self._binds[0] != (key := (self.layout, entries.tobytes())):
                    self._binds = key, to_lanes(view_rows(bones["bind"], where))
                matrices = from_lanes(lane_product(placed, self._binds[1]))
                put_rows(bones["matrix"], where, matrices)
                put_rows(self.palette, where, matrices)
                if len(dual := entries[bones["dual"][where]]):
                    self.palette[dual] = dual_quaternions(bones["matrix"][dual])
                self.version += 1
            if len(rows):
                self._fit_spheres(self._fit_of(rows))

    def _fit_of(self, rows: Ints) -> _JointSpheres:
        if self._fit is None or not np.array_equal(self._fit.rows, rows):
            starts, counts = self._sphere_spans[rows].T
            places = ranges(starts, counts)
            entries = self._joint_spheres["entry"].take(places)
            spheres = self._joint_spheres["sphere"].take(places, axis=0).T.copy()
            self._fit = _JointSpheres(rows, counts, np.cumsum(counts) - counts, entries, spheres)
        return self._fit

    def _fit_spheres(self, fit: _JointSpheres) -> None:
        """A skinned vertex lies in the hull of its joints' spheres, so one around them holds it."""
        lanes = to_lanes(self._bones["matrix"].take(fit.entries, axis=0))
        centres = np.einsum("ijn,jn->in", lanes[:, :3], fit.spheres[:3]) + lanes[:, 3]
        middles = np.add.reduceat(centres, fit.firsts, axis=1) / fit.counts.astype(np.float32)
        centres -= np.repeat(middles, fit.counts, axis=1)
        reach = np.sqrt(np.einsum("in,in->n", centres, centres))
        reach += fit.spheres[3] * stretch(lanes[:, :3])
        radii = np.maximum.reduceat(reach, fit.firsts)
        radii[self.skinning[fit.rows] == DUAL] *= _DUAL_BULGE
        mirrored = determinants(lanes[:, :3].take(fit.firsts, axis=2)) < 0
        self._drawables.place(fit.rows, np.column_stack([*middles, radii]), mirrored)

    def posing(self, row: int) -> tuple[Morph | None, SkinBinding | None]:
        """The weights and the bones that shape a row's mesh."""
        return self._morphs.get(row), self._bindings.get(row)

    def posed(self, row: int, mesh: Mesh) -> tuple[Floats, bool]:
        """A row's (n, 3) positions as posed, and whether they are in world space already."""
        morph, binding = self.posing(row)
        positions = morphed(mesh, morph.values if morph else None)
        if binding is None:
            return positions, False
        palette = self._bones["matrix"][self.starts[row, 0] :][: len(binding.rows)]
        return skinned(mesh, positions, palette, binding.skin.dual_quaternion), True


def require_joints(mesh: Mesh | None, bones: Sized | None) -> None:
    """Raise if a mesh names a joint past these bones."""
    if mesh is not None and bones is not None and (joints := mesh.joints) is not None:
        highest = mesh.derived("highest_joint", lambda: int(joints.max(initial=0)))
        if highest >= len(bones):
            raise ValueError(f"{mesh} uses joint {highest}, but there are only {len(bones)} bones")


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
