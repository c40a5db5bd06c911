"""The colliders that no force moves, as triangles, for whatever must know the level's form."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import rapier3d as rapier

from engine.geometry.arrays import Floats
from engine.model.mesh import Mesh
from engine.physics import shapes
from engine.physics.body import RigidBody
from engine.physics.collider import Collider
from engine.physics.records import ColliderRecord
from engine.physics.sync import SolverSync

_TYPES = rapier.ShapeType


@dataclass(eq=False, frozen=True)
class Solid:
    """A collider, or a piece of one: a mesh that the 4x4 `matrix` puts in the world.

    It is filled if `convex`, and otherwise only a surface. It does not follow later changes.
    """

    collider: Collider
    mesh: Mesh
    matrix: Floats
    convex: bool


class _Pieces(list[tuple[Mesh, Floats, bool]]):
    """A shape's meshes, each with its matrix and whether it is convex."""

    def __init__(self, shape: rapier.SharedShape, part: ColliderRecord | None = None) -> None:
        self.shape, kind = shape, shape.shape_type
        if kind == _TYPES.TRIMESH and part and part.mesh and part.placed:  # Spares a copy.
            matrix = np.eye(4)
            matrix.T[:3, :3] = part.placed.stretch.to_list()
            self.append((part.mesh, matrix, False))
        elif compound := shape.as_compound():
            for pose, each in compound.shapes():
                self += [(mesh, _matrix(pose) @ own, convex) for mesh, own, convex in _Pieces(each)]
        elif cuboid := shape.as_cuboid():
            self.append((_cube(), np.diag([*cuboid.half_extents, 1.0]), True))
        else:
            mesh = Mesh(shapes.triangles_of(shape, 32).reshape(-1, 3))
            self.append((mesh, np.eye(4), kind not in (_TYPES.TRIMESH, _TYPES.VOXELS)))


@cache
def _cube() -> Mesh:
    return Mesh.cube(2)


def _matrix(pose: rapier.Isometry3) -> Floats:
    return np.asarray(pose.to_matrix(), np.float64).reshape(4, 4)


class SolidWatcher:
    """Tells of changes to the colliders that are static, fixed or kinematic, and not triggers.

    `Physics.watch_solids` makes one, which listens for as long as its world lasts.
    """

    def __init__(self, space: SolverSync) -> None:
        self._space = space
        self._suspects = set(space.parts)
        self._kinematic: set[int] = set()  # These can move with no word from the Transform.
        self._known: dict[int, tuple[_Pieces, rapier.Isometry3, Collider]] = {}
        self._pieces: weakref.WeakValueDictionary[int, _Pieces] = weakref.WeakValueDictionary()
        space.part_watchers.append(self._suspects)

    def changes(self) -> dict[int, Sequence[Solid]]:
        """The solids of each entity whose collider changed since the last call; none if it went."""
        self._space.sync()
        found: dict[int, Sequence[Solid]] = {}
        for entity in sorted(self._suspects | self._kinematic):
            old, new = self._known.pop(entity, None), self._look_at(entity)
            if new:
                pieces, pose, collider = self._known[entity] = new
                if not (old and old[0] is pieces and old[2] is collider and _same(old[1], pose)):
                    placed = _matrix(pose)
                    found[entity] = [Solid(collider, m, placed @ own, c) for m, own, c in pieces]
                else:  # Or a slow creep would never be told of.
                    self._known[entity] = old
            elif old:
                found[entity] = ()
        self._suspects.clear()
        return found

    def _look_at(self, entity: int) -> tuple[_Pieces, rapier.Isometry3, Collider] | None:
        self._kinematic.discard(entity)
        part = self._space.parts.get(entity)
        if part is None or part.native is None or part.collider.trigger:
            return None
        pose = part.native.position
        if actor := part.actor:
            if not isinstance(actor.component, RigidBody) or actor.component.kind == "dynamic":
                return None
            if actor.component.kind == "kinematic":
                self._kinematic.add(entity)
            pose = actor.native.position * part.native.position_wrt_parent
        shape = self._space.faces[part.handle].shape
        pieces = self._pieces.get(id(shape))
        if pieces is None:
            pieces = self._pieces[id(shape)] = _Pieces(shape, part)
        return pieces, pose, part.collider


def _same(a: Any, b: Any) -> bool:
    return bool(a.bitwise_equal(b) or np.abs(_matrix(a) - _matrix(b)).max() < 1e-5)
