"""Casts, overlaps and contacts, asked of the solver."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import rapier3d as rapier
from pyglm import glm

from engine.physics import shapes, values
from engine.physics.collider import Collider
from engine.physics.events import Contact
from engine.physics.layers import EVERY_BIT, QUERY_BIT
from engine.physics.space import Space
from engine.physics.sweeps import Sweeper
from engine.scene.queries import Hit
from engine.schema import checks
from engine.schema.vectors import Rotation, Vec3, Vector, xyzw


class Query:
    """Questions about the colliders that pass one filter."""

    def __init__(
        self,
        space: Space,
        layers: values.Layers | None,
        ignore: int | Iterable[int] | None,
        triggers: bool,
    ) -> None:
        self.space, self.index, scene = space, space.queries(), space.scene
        names = None if layers is None else values.layers(layers, "layers")
        groups = shapes.groups(QUERY_BIT, EVERY_BIT if names is None else space.layers.known(names))
        flags = None if triggers else rapier.QueryFilterFlags.EXCLUDE_SENSORS
        tops = () if ignore is None else ignore if isinstance(ignore, Iterable) else [ignore]
        skipped = {e for top in tops if scene.exists(top) for e in (top, *scene.descendants(top))}

        def wanted(handle: Any, collider: Any) -> bool:
            return space.owners[handle][0] not in skipped

        predicate = wanted if skipped else None
        self.filter = rapier.QueryFilter(flags, groups, predicate=predicate)
        self._accepts: Any = {"flags": flags, "groups": groups, "wanted": predicate}

    def ray(self, origin: Vector, direction: Vector, limit: float) -> Hit | None:
        start, way = values.vector(origin, "an origin"), _unit(direction)
        ray = rapier.Ray(start, (way.x, way.y, way.z))
        found = self.index.cast_ray_and_get_normal(ray, _reach(limit), True, self.filter)
        if found is None:
            return None
        handle, hit = found
        normal = Vec3(*hit.normal) if hit.toi else Vec3(-way)
        return self._hit(handle, Vec3(glm.dvec3(start) + way * hit.toi), normal, hit.toi)

    def cast(
        self, shape: Collider, at: Vector, turn: Rotation | None, direction: Vector, limit: float
    ) -> Hit | None:
        (native, pose), way = _posed(shape, at, turn), _unit(direction)
        radius = max(min(native.compute_aabb(rapier.Isometry3()).half_extents), 0.05)
        sweeper = Sweeper(self.space.solver, self.space.faces, radius, **self._accepts)
        hit = sweeper.cast(native, pose, (way.x, way.y, way.z), _reach(limit), True)
        return hit and self._hit(hit.handle, Vec3(hit.point), Vec3(hit.normal), hit.travel)

    def overlap(self, shape: Collider, at: Vector, turn: Rotation | None) -> list[int]:
        (native, pose), handles = _posed(shape, at, turn), list[Any]()
        self.index.intersect_shape(pose, native, handles.append, self.filter)
        return sorted({self.space.owners[handle][0] for handle in handles})

    def _hit(self, handle: Any, point: glm.vec3, normal: glm.vec3, distance: float) -> Hit:
        entity = self.space.owners[handle][0]
        part = self.space.parts.get(entity)
        body = part.actor.entity if part and part.actor else entity
        self.space.forces.note_hit(body)
        return Hit(entity, body, point, normal, distance)


class _Manifold(NamedTuple):
    other: Any  # A collider's handle.
    point: glm.vec3
    normal: glm.vec3
    impulse: float


def contacts(space: Space, entity: int) -> list[Contact]:
    space.sync()
    space.forces.note_hit(entity)
    actor, part, found = space.actors.get(entity), space.parts.get(entity), []
    own = actor.native.colliders if actor else [part.handle] if part and part.handle else []
    for handle in own:
        for other, point, normal, impulse in _manifolds(space, handle):
            met = space.owners[other][0]
            if slab := space.slabs.over.get(entity) or space.slabs.over.get(met):
                # The slab bore the load, which is shared among the tiles that press the same way.
                pressing = _manifolds(space, handle if actor else other)
                alike = [each for each in pressing if abs(glm.dot(each.normal, normal)) > 0.99]
                borne = [each.impulse for each in alike if each.other == slab.handle]
                if not borne:  # The side of a tile, inside the slab.
                    continue
                slabs = [space.slabs.over.get(space.owners[each.other][0]) for each in alike]
                impulse = sum(borne) / slabs.count(slab)
            if met:
                found.append(Contact(met, Vec3(point), Vec3(normal), impulse))
    return sorted(found, key=lambda contact: contact.entity)


def _manifolds(space: Space, handle: Any) -> Iterator[_Manifold]:
    bodies = space.solver.rigid_bodies
    for pair in space.solver.narrow_phase.contact_pairs_with(handle):
        first = pair.collider1 == handle
        other = pair.collider2 if first else pair.collider1
        for manifold in pair.manifolds if other in space.solver.colliders else ():
            data = manifold.data
            points = [data.solver_contact_world_points(c, bodies) for c in data.solver_contacts]
            if points:
                middle = sum((glm.vec3(*p[0]) for p in points), glm.vec3()) / len(points)
                normal = glm.vec3(*data.normal) * (-1 if first else 1)
                yield _Manifold(other, middle, normal, sum(p.impulse for p in manifold.points))


def _unit(direction: Vector) -> glm.dvec3:
    way = glm.dvec3(values.vector(direction, "a direction"))
    if not glm.length(way):
        raise ValueError("a direction cannot be zero")
    return glm.normalize(way)


def _reach(limit: float) -> float:
    return float(checks.number(0)(min(limit, values.MOST), "max_distance"))


def _posed(shape: Collider, position: Vector, rotation: Rotation | None) -> tuple[Any, Any]:
    if not isinstance(shape, Collider) or shape.fitted or shape.shape in ("mesh", "voxels"):
        raise TypeError("the shape is a convex Collider with its measures, as Collider.sphere(1)")
    x, y, z, w = (0, 0, 0, 1) if rotation is None else xyzw(rotation)
    turn, at = glm.dquat(w, x, y, z), glm.dvec3(values.vector(position, "a position"))
    native, middle = shapes.shape_for(shape, shape.source, glm.dmat3())
    return native, shapes.isometry(at + turn * middle, turn)
