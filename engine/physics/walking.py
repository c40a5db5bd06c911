"""One fixed step of a character: sweeps of its capsule that slide along what they meet."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import rapier3d as rapier
from pyglm import glm

from engine.physics import shapes
from engine.physics.character import CharacterController
from engine.physics.layers import QUERY_BIT
from engine.physics.records import BodyRecord

_UP, _LEVEL = glm.dvec3(0, 1, 0), glm.dvec3(1, 0, 1)
_SLIDES = 5
_SKIN = 0.04  # Of the radius. The swept capsule is this much thinner, and keeps that far off.


class SweepHit(NamedTuple):
    handle: Any
    travel: float  # How far the sweep can go; negative if it starts inside the skin.
    point: glm.dvec3
    normal: glm.dvec3


class Walk:
    """`met` gathers the handles of the colliders that the character touched."""

    def __init__(
        self,
        solver: rapier.PhysicsWorld,
        actor: BodyRecord,
        character: CharacterController,
        dt: float,
    ) -> None:
        self.solver, self.actor, self.character, self.dt = solver, actor, character, dt
        self.met: set[Any] = set()
        self.radius = min(character.radius, character.height / 2)
        self.skin = _SKIN * self.radius
        self.shape = shapes.capsule(self.radius - self.skin, character.height - 2 * self.skin)
        self.flattest_wall = math.cos(math.radians(character.max_slope + 0.1))
        layers = actor.capsule.collision_groups
        self.groups = shapes.groups(layers.memberships.bits, layers.filter.bits & ~QUERY_BIT)
        self.filter = self._filter(None)
        self.lift = _UP * (character.height / 2 - character.origin_height)
        self.at = glm.dvec3(*actor.native.translation) + self.lift  # The capsule's middle.

    def _filter(self, excluded: Any) -> rapier.QueryFilter:
        flags = rapier.QueryFilterFlags.EXCLUDE_SENSORS
        return rapier.QueryFilter(flags, self.groups, excluded, self.actor.handle)

    def run(self, gravity: float) -> Any:
        """Move. Gives the handle of the collider underfoot, or None."""
        character, dt, native = self.character, self.dt, self.actor.native
        origin, yaw = glm.dvec3(self.at), self._ride()
        self._escape()
        start, walk = glm.dvec3(self.at), glm.dvec3(character._walk)
        gravity *= character.gravity_scale
        if character._jump:
            character._rise = math.sqrt(2 * abs(gravity or 9.81) * character._jump)
            character._jump = 0.0
        climb = (character._rise + walk.y + gravity * dt / 2) * dt
        standing = character.grounded and climb <= 0
        character._rise += gravity * dt
        if standing:
            self._stride(walk * _LEVEL * dt)
        else:
            self._slide((walk + glm.dvec3(character._drift)) * _LEVEL * dt, level=True)
        ground = self._settle(character.step_height + glm.length(walk) * dt) if standing else None
        ground = ground or self._fly(climb)
        self.actor.support = None
        if ground:
            self.met.add(ground.handle)
            self.actor.support = ground.handle, self.solver.colliders[ground.handle].position
            x, y, z = ground.normal
            character._rise, character._normal = 0.0, (x, y, z)
        x, y, z = (self.at - start) / dt
        character._actual = x, y, z
        if glm.distance(self.at, origin) > 1e-3 * self.skin:
            x, y, z = self.at - self.lift
            native.translation = rapier.Vec3(x, y, z)
        if yaw:
            native.rotation = rapier.Rotation3.from_axis_angle((0, 1, 0), yaw) * native.rotation
        return ground and ground.handle

    def _ride(self) -> float:
        """Go along with what is underfoot. Gives the radians that it turned about Y."""
        if self.actor.support is None:
            return 0.0
        handle, was = self.actor.support
        platform, self.character._drift = self.solver.colliders.get(handle), (0.0, 0.0, 0.0)
        if platform is None or platform.position.bitwise_equal(was):
            return 0.0
        motion = platform.position * was.inverse()
        x, y, z = feet = self.at - _UP * self.character.height / 2
        carried = glm.dvec3(*motion.transform_point((x, y, z))) - feet
        self.filter = self._filter(handle)
        self._slide(carried)
        self.filter = self._filter(None)
        self.character._drift = carried.x / self.dt, 0.0, carried.z / self.dt
        return float(motion.rotation.scaled_axis.y)

    def _cast(self, start: glm.dvec3, way: glm.dvec3, reach: float, inside: bool) -> Any:
        options = rapier.ShapeCastOptions(reach, 0.0, inside, True)
        pose = rapier.Isometry3((start.x, start.y, start.z))
        queries = self.solver.query_pipeline
        return queries.cast_shape(pose, (way.x, way.y, way.z), self.shape, options, self.filter)

    def _sweep(self, start: glm.dvec3, way: glm.dvec3, length: float) -> SweepHit | None:
        found = self._cast(start, way, length + 2 * self.skin, False)
        if found is None:
            return None
        handle, hit = found
        normal = glm.dvec3(*hit.normal1)
        travel = hit.time_of_impact - self.skin / max(-glm.dot(normal, way), 0.25)
        if not travel <= length:
            return None
        return SweepHit(handle, travel, glm.dvec3(*hit.witness1), normal)

    def _escape(self) -> None:
        """Get out of whatever moved into the capsule, or whatever it was put inside."""
        for _ in range(_SLIDES):
            found = self._cast(self.at, _UP, 1e-6, True)
            if found is None:
                return
            handle, hit = found
            normal, own = glm.dvec3(*hit.normal1), self.at + glm.dvec3(*hit.witness2)
            depth = glm.dot(glm.dvec3(*hit.witness1) - own, normal)
            if not math.isfinite(depth):
                return
            self.met.add(handle)
            self.at += normal * (max(depth, 0) + self.skin)

    def _slide(self, motion: glm.dvec3, level: bool = False, push: bool = True) -> bool:
        """Move, and say whether a wall was in the way. A `level` move climbs no steep slope."""
        walls: list[glm.dvec3] = []
        wanted = glm.dvec3(motion)
        for _ in range(_SLIDES):
            length = glm.length(motion)
            if length < 1e-7:
                break
            way = motion / length
            contact = self._sweep(self.at, way, length)
            if contact is None:
                self.at += motion
                break
            travel, normal = max(contact.travel, 0), contact.normal
            self.at += way * travel
            motion = way * (length - travel)
            self.met.add(contact.handle)
            if level and normal.y >= self.flattest_wall:
                motion.y = 1e-3 * length - glm.dot(motion * _LEVEL, normal) / normal.y
                continue
            if level and glm.length(normal * _LEVEL) > 1e-3:
                normal = glm.normalize(normal * _LEVEL)
                if push:
                    self._push(contact, normal)
            motion -= normal * (min(glm.dot(motion, normal), 0) - 1e-3 * length)
            for wall in walls:
                crease = glm.cross(wall, normal)
                if glm.dot(motion, wall) < 0 and glm.length(crease) > 1e-2:
                    motion = crease * glm.dot(motion, crease) / glm.length2(crease)
            walls.append(normal)
            if glm.dot(motion, wanted) <= 2e-3 * length * length:
                break
        return bool(walls)

    def _push(self, contact: SweepHit, normal: glm.dvec3) -> None:
        parent = self.solver.colliders[contact.handle].parent
        body = None if parent is None else self.solver.rigid_bodies[parent]
        if body is not None and body.is_dynamic:
            closing = glm.dot(glm.dvec3(*body.linvel) - glm.dvec3(self.character._walk), normal)
            impulse = min(max(closing, 0) * body.mass, self.character.push_force * self.dt)
            x, y, z = -normal * impulse
            body.apply_impulse((x, y, z))

    def _stride(self, motion: glm.dvec3) -> None:
        """Walk along the ground, and over a step if that gets further."""
        start, highest = glm.dvec3(self.at), self.character.step_height
        if not self._slide(motion, level=True) or not highest:
            return
        blocked, met = self.at, set(self.met)
        underfoot = self._sweep(start, -_UP, self.skin)
        floor = underfoot.point.y if underfoot else start.y - self.character.height / 2
        ceiling = self._sweep(start, _UP, highest)
        rise = max(ceiling.travel, 0) if ceiling else highest
        self.at = start + _UP * rise
        self._slide(motion, level=True, push=False)
        landing = self._settle(rise + self.skin)
        gain = glm.dot(self.at - blocked, motion)
        self.met = met
        if not (landing and landing.point.y - floor <= highest + self.skin and gain > 1e-9):
            self.at = blocked

    def _footing(self, contact: SweepHit) -> SweepHit | None:
        """The contact with its surface's normal, if that can be stood on.

        On an edge a capsule's normal slants however level the surface, so a ray looks at that.
        """
        if contact.normal.y < 0.05:
            return None
        x, y, z = contact.point - contact.normal * _LEVEL * self.skin + _UP * 4 * self.skin
        ray, queries = rapier.Ray((x, y, z), (0, -1, 0)), self.solver.query_pipeline
        found = queries.cast_ray_and_get_normal(ray, 8 * self.skin, True, self.filter)
        normals = [glm.dvec3(*found[1].normal)] if found else []
        level = (n for n in (*normals, contact.normal) if n.y >= self.flattest_wall)
        return next((contact._replace(normal=normal) for normal in level), None)

    def _settle(self, reach: float) -> SweepHit | None:
        """Drop onto ground that is within reach."""
        contact = self._sweep(self.at, -_UP, reach)
        ground = contact and self._footing(contact)
        if ground and abs(ground.travel) > 0.05 * self.skin:  # Less is the sweep's own noise.
            self.at.y -= ground.travel
        return ground

    def _fly(self, climb: float) -> SweepHit | None:
        """Rise or fall. Gives the ground if that is reached."""
        if climb <= 0 and (ground := self._settle(-climb)):
            return ground
        contact = self._sweep(self.at, _UP if climb > 0 else -_UP, abs(climb))
        if contact is None:
            self.at.y += climb
            return None
        height = self.at.y
        self._slide(_UP * climb)
        if climb > 0:
            if contact.normal.y < -0.5:
                self.character._rise = min(self.character._rise, 0.0)
            return None
        wedged = height - self.at.y < 0.01 * -climb and contact.normal.y > 0.05
        return contact if wedged else self._settle(self.skin)
