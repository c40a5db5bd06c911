"""Corrections to contacts, which the solver asks for between finding and solving them."""

from __future__ import annotations

import ctypes
import threading
from typing import Any

import rapier3d as rapier
from pyglm import glm

from engine.physics.sweeps import Faces
from engine.physics.walking import Walker

MODIFY = rapier.ActiveHooks.MODIFY_SOLVER_CONTACTS

_GRAZE = 0.005  # Metres. The solver lets resting bodies sink in this far.
_SAME_WAY = 0.99999  # The cosine between normals that count as one.
_FLUSH = 0.02  # Metres between colliders that count as neighbours.
_LEVEL_RUN = 0.25  # Metres that a tile must stay level for, behind a seam.
_SWAY = 0.0049  # A normal that changes by less is the same. Not round, as normals often are.
_NOT_CONVEX = (rapier.ShapeType.TRIMESH, rapier.ShapeType.COMPOUND, rapier.ShapeType.VOXELS)
_thread = threading.local()


class ContactHooks:
    """Lets bodies cross the seams between flush colliders, and shove characters.

    A `Space` has one, and lends it to the solver for each step. It may be called on any thread,
    and cannot query or change the solver.
    """

    def __init__(
        self,
        walkers: dict[Any, Walker],
        owners: dict[Any, Any],
        faces: dict[Any, Faces],
        apart: dict[int, dict[int, Any]],
    ) -> None:
        """These are the tables of the `SolverSync` and its `JointSet`."""
        self._owners, self._faces, self._apart = owners, faces, apart
        self._walkers = walkers  # By the capsule's handle.
        self._sunk: dict[Any, float] = {}  # By collider, how deep a recent landing drove it.
        self._landings: list[tuple[Any, float]] = []

    def modify_solver_contacts(self, contact: rapier.ContactModificationContext) -> None:
        if not hasattr(_thread, "kept"):
            _keep_thread_state()
        # A manifold keeps its `user_data`, so a lasting contact is judged once.
        x, y, z = contact.local_n1.to_tuple()
        mark = hash(((x + 1) // _SWAY, (y + 1) // _SWAY, (z + 1) // _SWAY)) & 0x7FFFFFFF | 1
        if (contact.user_data == mark and not self._apart) or not contact.num_solver_contacts():
            return
        first, second = contact.collider1, contact.collider2
        if walker := self._walkers.get(first) or self._walkers.get(second):
            walker.take_hit(contact)
        elif self._apart and self._jointed(contact):
            contact.clear_solver_contacts()
        elif contact.user_data != mark:
            if self._on_seam(contact):
                contact.clear_solver_contacts()
            else:
                contact.user_data = mark

    def _jointed(self, contact: rapier.ContactModificationContext) -> bool:
        """Whether it is between the ends of a joint, one of which the solver has no body for."""
        static, body = contact.collider1, contact.rigid_body2
        if body is None:
            static, body = contact.collider2, contact.rigid_body1
        return body in self._apart.get(self._owners[static][0], {}).values()

    def end_step(self) -> None:
        """Remember the step's landings, and let older ones fade as the solver undoes them."""
        if self._sunk or self._landings:
            self._sunk = {key: depth * 0.9 for key, depth in self._sunk.items() if depth > _GRAZE}
            for handle, depth in self._landings:
                self._sunk[handle] = max(self._sunk.get(handle, 0.0), depth)
            self._landings.clear()

    def _on_seam(self, contact: rapier.ContactModificationContext) -> bool:
        """Whether a body that only grazes one side of a tile is being stopped by another."""
        ends = [(contact.collider1, contact.rigid_body1), (contact.collider2, contact.rigid_body2)]
        normal: Any = contact.normal
        if ends[0][1] is not None and contact.bodies[ends[0][1]].is_dynamic:
            ends, normal = ends[::-1], -normal
        (tile_handle, carrier), (handle, body) = ends
        if body is None or (carrier is not None and contact.bodies[carrier].is_dynamic):
            return False
        tile, collider = contact.colliders[tile_handle], contact.colliders[handle]
        to_tile, faces = tile.position.inverse(), self._faces[tile_handle]
        other = collider.shape.compute_aabb(to_tile * collider.position)
        (low, high), mins, maxs = faces.box, other.mins.to_tuple(), other.maxs.to_tuple()
        normal, sunk = to_tile.transform_vector(normal).to_tuple(), self._sunk.get(handle, 0.0)
        points = []  # Only a tile that is not convex can have a floor below the top of its box.
        if faces.shape.shape_type in _NOT_CONVEX:
            own = (
                p.point if tile_handle == contact.collider1 else p.point2
                for p in contact.solver_contacts
            )
            points = [to_tile.transform_point(point).to_tuple() for point in own]
        for axis in range(3):
            slack = min(_GRAZE, 0.05 * (maxs[axis] - mins[axis])) + sunk
            for sign, top, sole in ((1, high[axis], mins[axis]), (-1, low[axis], maxs[axis])):
                if sign * normal[axis] >= _SAME_WAY:
                    continue
                if sign * (top - sole) < slack:
                    return True
                grazed = points and all(sign * (point[axis] - sole) < slack for point in points)
                if grazed and _is_level(faces, points[0], normal, axis, sole + sign * 2 * slack):
                    return True
        depth = -min(point.dist for point in contact.solver_contacts)
        if depth > _GRAZE:
            self._landings.append((handle, depth))
        return False


def _is_level(faces: Faces, point: Any, normal: Any, axis: int, height: float) -> bool:
    """Whether a contact is at a tile's border, and nothing of the tile behind it is this high."""
    others = [each for each in range(3) if each != axis]
    if not any(abs(point[each] - side[each]) < _FLUSH for each in others for side in faces.box):
        return False
    way, start = -glm.dvec3(normal), glm.dvec3(point)
    way[axis], start[axis] = 0, height
    if glm.length(way) < 1e-3:
        return False
    way = glm.normalize(way)
    ray = rapier.Ray(list(start - way * _FLUSH), list(way))
    return faces.whole.cast_ray(ray, _LEVEL_RUN, True) is None


def _keep_thread_state() -> None:
    """Python would make and drop a state for the solver's thread at each call, at ten times
    the cost of the call. One more hold on it keeps it for as long as the thread lives."""
    _thread.kept = True
    ctypes.pythonapi.PyGILState_Ensure()


def find_seams(index: rapier.QueryPipeline, colliders: rapier.ColliderSet, handle: Any) -> None:
    """Ask for `ContactHooks` on a collider and its neighbours, where they could form a seam."""
    collider, near = colliders[handle], list[Any]()
    box = collider.compute_aabb()
    around = rapier.Aabb(box.mins + (-_FLUSH,) * 3, box.maxs + (_FLUSH,) * 3)
    flags = rapier.QueryFilterFlags.EXCLUDE_SENSORS | rapier.QueryFilterFlags.EXCLUDE_DYNAMIC
    index.intersect_aabb_conservative(around, near.append, rapier.QueryFilter(flags))
    for other in map(colliders.__getitem__, (each for each in near if each != handle)):
        if not other.solver_groups.memberships.bits:  # A slab stands in for it.
            continue
        if collider.active_hooks.is_empty() or other.active_hooks.is_empty():
            other_box = other.compute_aabb()
            if not _holds(box, other_box):
                collider.active_hooks = MODIFY
            if not _holds(other_box, box):
                other.active_hooks = MODIFY


def _holds(box: rapier.Aabb, other: rapier.Aabb) -> bool:
    """Whether `other` stands on `box` away from its edges, as a prop does on a floor."""
    return all(
        box.mins[axis] + _FLUSH < other.mins[axis] and other.maxs[axis] < box.maxs[axis] - _FLUSH
        for axis in (0, 2)
    )
