"""One fixed step of a character: sweeps of its capsule that slide along what they meet."""

from __future__ import annotations

import math
from typing import Any

import rapier3d as rapier
from pyglm import glm

from engine.physics import shapes
from engine.physics.character import CharacterController
from engine.physics.layers import QUERY_BIT
from engine.physics.records import BodyRecord
from engine.physics.sweeps import Faces, Sweeper, SweepHit
from engine.physics.values import ZERO

_UP, _LEVEL = glm.dvec3(0, 1, 0), glm.dvec3(1, 0, 1)
_DOWN = (0.0, -1.0, 0.0)  # The solver takes a tuple more quickly than its own vector.
_SLIDES = 5
_SKIN = 0.04  # Of the radius. The swept capsule is this much thinner, and keeps that far off.
_FOOTING = 8.0  # Metres a second squared: how quickly a shove dies away on the ground.
_SOLIDS = rapier.QueryFilterFlags.EXCLUDE_SENSORS
_EXACT_RAYS = (rapier.ShapeType.CUBOID, rapier.ShapeType.TRIMESH)


class Walker:
    """Moves one character's capsule through the solver's colliders.

    `SolverSync` keeps one for as long as an entity has a CharacterController. After each `step`,
    `met` has the handles of the colliders that it touched.
    """

    def __init__(
        self, solver: rapier.PhysicsWorld, faces: dict[Any, Faces], actor: BodyRecord, handle: Any
    ) -> None:
        """`handle` is the capsule's."""
        assert isinstance(actor.component, CharacterController)
        self.solver, self.faces, self.actor, self.character = solver, faces, actor, actor.component
        self.index, self._colliders = solver.query_pipeline, solver.colliders
        self.handle, self.capsule = handle, solver.colliders[handle]
        self.state = vars(self.character)  # Results are written here, unchecked.
        self.met: set[Any] = set()
        self.ground: Any = None  # The handle of the collider underfoot.
        self._support: Any = None  # That collider, unless the character has been teleported.
        self._support_pose: Any = None  # As it was a step ago.
        self._open_ground: tuple[bool, Any] | None = None  # What `_judge_ground` says of it.
        self._pinned = False  # Whether it could not get out of something.
        self._hits: list[tuple[int, Any, Any, Any, glm.dvec3, float]] = []
        self.at = glm.dvec3()  # The capsule's middle, during a step.
        self.dt = self.height = self.origin_height = 0.0

    def configure(self, own: int, meets: int) -> None:
        """Take in the character's settings, and its layers as bits."""
        character, native = self.character, self.actor.native
        self.radius = min(character.radius, character.height / 2)
        self.skin = _SKIN * self.radius
        self.flattest_wall = math.cos(math.radians(character.max_slope + 0.1))
        self.capsule.collision_groups = self.capsule.solver_groups = shapes.groups(own, meets)
        self._groups = shapes.groups(own, meets & ~QUERY_BIT)
        self.filter = rapier.QueryFilter(_SOLIDS, self._groups, None, self.actor.handle)
        self.sweeper = self._all = self._sweeper()
        self._immovable = self._sweeper(_SOLIDS | rapier.QueryFilterFlags.EXCLUDE_DYNAMIC)
        if self._support is not None:  # The feet stay on the ground.
            native.translation += (0, character.origin_height - self.origin_height, 0)
        self._open_ground = None
        self.origin_height, self.full_height = character.origin_height, character.height
        # It grows in a step, as far as there is room.
        room = character.ducked_height or character.height
        self._resize(max(min(room, character.height), 2 * self.radius))

    def _sweeper(self, flags: Any = _SOLIDS, without: Any = None) -> Sweeper:
        return Sweeper(
            self.solver,
            self.faces,
            self.radius,
            flags=flags,
            groups=self._groups,
            exclude_collider=without,
            exclude_rigid_body=self.actor.handle,
        )

    def _resize(self, height: float) -> None:
        """The feet stay where they are."""
        self.at.y += (height - self.height) / 2
        self.height = self.state["ducked_height"] = height
        self.shape = shapes.capsule(self.radius - self.skin, height - 2 * self.skin)
        self.capsule.shape = shapes.safe_with_voxels(shapes.capsule(self.radius, height))
        self.stand_upright()

    def stand_upright(self) -> None:
        """Undo the entity's rotation for the capsule."""
        pose = self.actor.native.position
        undo = pose.rotation.inverse()
        middle = undo.transform_vector((0, self.height / 2 - self.origin_height, 0))
        self.capsule.position_wrt_parent = own = rapier.Isometry3(middle, undo)
        self.capsule.position = pose * own

    def teleported(self) -> None:
        """Leave behind the platform that it was on."""
        self._support, self.state["platform_velocity"] = None, ZERO

    def stand_on(self, handle: Any) -> None:
        """Go along with this collider's next move, or with nothing."""
        if handle != self.ground:
            self.ground, self._open_ground = handle, None
        self._support = None if handle is None else self._colliders.get(handle)
        self._support_pose = self._support and self._support.position

    def step(self, dt: float, gravity: float) -> bool:
        """Move, and say whether anything changed."""
        character, self.dt = self.character, dt
        walk: Any = self.state["_move_velocity"]
        if character.pending_offset != ZERO:
            walk = tuple(glm.dvec3(walk) + glm.dvec3(character.pending_offset) / dt)
            self.state["pending_offset"] = ZERO
        gravity *= character.gravity_scale
        if self._support is not None and self.ground not in self._colliders:
            self._support = None
        busy = (
            self._hits
            or character.pending_jump
            or character.vertical_speed
            or character.shove_velocity != ZERO
        )
        if self._support is None or busy or not self._cross_open_ground(walk, gravity):
            return self._step_with_care(glm.dvec3(walk), gravity)
        return character.last_velocity != ZERO

    def _cross_open_ground(self, walk: tuple[float, ...], gravity: float) -> bool:
        """The usual step, over still and even ground with nothing in the way.

        Gives False, having not moved, if it is not such a step.
        """
        dt, radius, height = self.dt, self.radius, self.height
        if walk[1] + gravity * dt / 2 > 0 or height != self.full_height:
            return False
        if not self._support.position.bitwise_equal(self._support_pose):
            return False
        x, y, z = self.actor.native.translation.to_tuple()
        dx, dz, feet = walk[0] * dt, walk[2] * dt, y - self.origin_height
        ray = rapier.Ray((x + dx, feet + radius, z + dz), _DOWN)
        found = self.index.cast_ray_and_get_normal(ray, 3 * radius, True, self.filter)
        if found is None:
            return False
        normal = nx, ny, nz = found[1].normal.to_tuple()
        if found[0] != self.ground:
            if abs(found[1].toi - radius) > 0.05 * self.skin or ny != 1:
                return False
            self.stand_on(found[0])  # The next tile of a level floor.
            self.met = {self.ground}
        rays_work, others = self._open_ground or self._judge_ground()
        if ny < self.flattest_wall or not rays_work:
            return False
        dy = radius / ny - found[1].toi  # On a slope, a capsule touches beside its lowest point.
        run = math.hypot(dx, dz)
        if abs(dy + (dx * nx + dz * nz) / ny) > 0.25 * (self.skin + run):
            return False
        if abs(dy) < 0.05 * self.skin and (not run or ny == 1):
            dy = 0.0
        length = math.hypot(run, dy)
        wide = radius + run
        low = x - wide, feet + self.skin - run * (ny < 1), z - wide
        high = x + wide, feet + height + run, z + wide
        if others is None or self.index.test_aabb(rapier.Aabb(low, high), others):
            way = (dx / length, dy / length, dz / length) if length else (0.0, 1.0, 0.0)
            start = rapier.Isometry3.from_translation(x, feet + height / 2, z)
            if self._all.cast(
                self.shape, start, way, length + 2 * self.skin if length else 1e-6, True
            ):
                return False
        if length:
            self.actor.native.translation = (x + dx, y + dy, z + dz)  # type: ignore[assignment]
        state = self.state
        state["last_velocity"], state["_ground_normal"] = (walk[0], dy / dt, walk[2]), normal
        state["platform_velocity"], self._pinned = ZERO, False
        if len(self.met) != 1:
            self.met = {self.ground}
        return True

    def _judge_ground(self) -> tuple[bool, Any]:
        """Whether rays are exact on it; and if it is a box, a filter for everything else.

        A box cannot rise through the plane of its own face, so it needs no sweep.
        """
        kind, faces = self._support.shape.shape_type, self.faces.get(self.ground)
        exact = kind in _EXACT_RAYS or faces is None or faces.span <= self._all.largest
        others = rapier.QueryFilter(_SOLIDS, self._groups, self.ground, self.actor.handle)
        self._open_ground = exact, others if kind == rapier.ShapeType.CUBOID else None
        return self._open_ground

    def _step_with_care(self, walk: glm.dvec3, gravity: float) -> bool:
        character, dt, native = self.character, self.dt, self.actor.native
        origin, height = glm.dvec3(native.translation.to_tuple()), self.height
        self.at = origin + _UP * (height / 2 - self.origin_height)
        self.met, self._walk = set(), walk
        yaw = self._ride()
        self._exchange_momentum()
        self._make_room()
        start, shove = glm.dvec3(self.at), glm.dvec3(character.shove_velocity)
        if character.pending_jump:
            self.state["vertical_speed"] = math.sqrt(
                2 * abs(gravity or 9.81) * character.pending_jump
            )
            self.state["pending_jump"] = 0.0
        climb = (character.vertical_speed + walk.y + gravity * dt / 2) * dt
        standing = character.grounded and climb <= 0
        self.state["vertical_speed"] += gravity * dt
        if standing:
            walls = self._stride((walk + shove) * _LEVEL * dt)
        else:
            walls = self._slide(
                (walk + shove + glm.dvec3(character.platform_velocity)) * _LEVEL * dt, True
            )
        reach = character.step_height + glm.length(walk + shove) * dt
        ground = (self._settle(reach) if standing else None) or self._fly(climb)
        self.stand_on(ground and ground.handle)
        if ground:
            self.met.add(ground.handle)
            x, y, z = ground.normal
            self.state.update(vertical_speed=0.0, _ground_normal=(x, y, z))
        if character.shove_velocity != ZERO:
            self._brake(shove, walls, ground is not None or not gravity)
        x, y, z = (self.at - start) / dt
        self.state["last_velocity"] = x, y, z
        x, y, z = end = self.at - _UP * (self.height / 2 - self.origin_height)
        moved = glm.distance(end, origin) > 1e-3 * self.skin
        if moved:
            native.translation = rapier.Vec3(x, y, z)
        if yaw:
            native.rotation = rapier.Rotation3.from_axis_angle((0, 1, 0), yaw) * native.rotation
        return moved or bool(yaw) or len(self.met) > 1 or height != self.height

    def _ride(self) -> float:
        """Go along with what is underfoot. Gives the radians that it turned about Y."""
        if self._support is None:
            return 0.0
        self.state["platform_velocity"] = ZERO
        if self._support.position.bitwise_equal(self._support_pose):
            return 0.0
        motion = self._support.position * self._support_pose.inverse()
        x, y, z = feet = self.at - _UP * self.height / 2
        carried = glm.dvec3(*motion.transform_point((x, y, z))) - feet
        lift = _UP * max(carried.y, 0)  # No ceiling may leave the feet inside a rising floor.
        self.at += lift
        self.sweeper = self._sweeper(without=self.ground)
        self._slide(carried - lift)
        self.sweeper = self._all
        self.state["platform_velocity"] = carried.x / self.dt, 0.0, carried.z / self.dt
        return float(motion.rotation.scaled_axis.y)

    def take_hit(self, contact: rapier.ContactModificationContext) -> None:
        """Take from the solver a contact with a body that is heavy enough to shove the character.

        To the solver the capsule is immovable, which is right only where it has nowhere to go.
        """
        first = contact.collider1 == self.handle
        other = contact.collider2 if first else contact.collider1
        parent = contact.rigid_body2 if first else contact.rigid_body1
        normal = glm.dvec3(contact.normal.to_tuple()) * (-1 if first else 1)
        points = contact.solver_contacts
        if not points or parent is None or self._pinned or abs(normal.y) > 0.9:
            return
        body, normal = contact.bodies[parent], glm.normalize(normal * _LEVEL)
        if other == self.ground or body.mass < self.character.mass / 10:
            return
        point = points[0].point.to_tuple()
        if self._closing(body, point, normal) > 0.05:
            self._hits.append((other.index, other, parent, point, normal, contact.restitution))
            contact.clear_solver_contacts()

    def _closing(self, body: Any, point: Any, normal: glm.dvec3) -> float:
        own = glm.dvec3(self.character.shove_velocity) + glm.dvec3(self.character.platform_velocity)
        return glm.dot(glm.dvec3(body.velocity_at_point(point).to_tuple()) - own, normal)

    def _exchange_momentum(self) -> None:
        hits, self._hits = sorted(self._hits, key=lambda hit: hit[0]), []
        for _, handle, parent, point, normal, bounce in hits:
            body, mass = self.solver.rigid_bodies[parent], self.character.mass
            closing = max(self._closing(body, point, normal), 0)
            impulse = normal * (1 + bounce) * closing / (1 / mass + 1 / body.mass)
            body.apply_impulse(list(-impulse))
            self.state["shove_velocity"] = tuple(
                glm.dvec3(self.character.shove_velocity) + impulse / mass
            )
            self.met.add(handle)

    def _brake(self, shove: glm.dvec3, walls: list[glm.dvec3], has_footing: bool) -> None:
        for wall in walls:
            shove -= wall * min(glm.dot(shove, wall), 0)
        speed = glm.length(shove)
        left = max(speed - _FOOTING * self.dt * has_footing, 0)
        self.state["shove_velocity"] = tuple(shove * left / speed) if left else ZERO

    def _cast(self, start: glm.dvec3, way: glm.dvec3, reach: float, inside: bool) -> Any:
        pose = rapier.Isometry3.from_translation(start.x, start.y, start.z)
        return self.sweeper.cast(self.shape, pose, (way.x, way.y, way.z), reach, inside)

    def _sweep(self, start: glm.dvec3, way: glm.dvec3, length: float) -> SweepHit | None:
        """The hit's `travel` leaves room for the skin, and is negative if it starts inside that."""
        hit = self._cast(start, way, length + 2 * self.skin, False)
        if hit is None:
            return None
        travel = hit.travel - self.skin / max(-glm.dot(hit.normal, way), 0.25)
        return SweepHit(hit.handle, travel, *hit[2:]) if travel <= length else None

    def _make_room(self) -> None:
        """Get out of whatever overlaps the capsule; if that cannot be done, duck under it."""
        overlap = self._cast(self.at, _UP, 1e-6, True)
        if overlap and self._support is None:
            self._step_out_of_floor()
        self._pinned = overlap is not None and not self._escape()
        if not self._pinned and self.height == self.full_height:
            return
        self.sweeper = self._immovable  # The solver moves dynamic bodies out of the way.
        overlap = self._cast(self.at, _UP, 1e-6, True)
        if overlap and abs(overlap.normal.y) > 0.5:
            self._resize(2 * self.radius)
            self._escape()
        if missing := self.full_height - self.height:
            ceiling = self._sweep(self.at, _UP, missing)
            if ceiling is None:
                self._resize(self.full_height)
            elif ceiling.travel > 0.05 * self.skin:
                self._resize(self.height + ceiling.travel)
        self.sweeper = self._all

    def _step_out_of_floor(self) -> None:
        """Lift feet that were put below a floor, where the shortest way out might be down."""
        ray = rapier.Ray(list(self.at), _DOWN)
        found = self.index.cast_ray_and_get_normal(ray, self.height / 2, True, self.filter)
        if found and found[1].toi and found[1].normal.y >= self.flattest_wall:
            lift = self.height / 2 - found[1].toi
            self.at.y += lift + self.radius * (1 / found[1].normal.y - 1)

    def _escape(self) -> bool:
        """Leave each overlap by the shortest way, but through nothing else. Says if it is free."""
        for _ in range(_SLIDES):
            hit = self._cast(self.at, _UP, 1e-6, True)
            if hit is None:
                return True
            depth = glm.dot(hit.point - self.at - glm.dvec3(*hit.own_point), hit.normal)
            if not math.isfinite(depth):
                break
            self.met.add(hit.handle)
            start = glm.dvec3(self.at)
            way_out = hit.normal * (max(depth, 0) + self.skin)
            if self.height < min(self.full_height, 2.01 * self.radius) and hit.normal.y > 0.5:
                self.at += way_out  # It can duck no further, and a floor outranks a ceiling.
            else:
                self._slide(way_out)
            if glm.distance(start, self.at) < 0.05 * self.skin:
                break
        return False

    def _slide(self, motion: glm.dvec3, level: bool = False, push: bool = True) -> list[glm.dvec3]:
        """Move, and give the normals of the walls in the way. `level` climbs no steep slope."""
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
        return walls

    def _push(self, contact: SweepHit, normal: glm.dvec3) -> None:
        parent = self.solver.colliders[contact.handle].parent
        body = None if parent is None else self.solver.rigid_bodies[parent]
        if body is not None and body.is_dynamic:
            closing = glm.dot(glm.dvec3(*body.linvel) - self._walk, normal)
            impulse = min(max(closing, 0) * body.mass, self.character.push_force * self.dt)
            x, y, z = -normal * impulse
            body.apply_impulse((x, y, z))

    def _stride(self, motion: glm.dvec3) -> list[glm.dvec3]:
        """Walk along the ground, and over a step if that gets further. Gives the walls met."""
        start, highest = glm.dvec3(self.at), self.character.step_height
        walls = self._slide(motion, level=True)
        if not highest or all(map(self._too_tall, walls)):
            return walls
        blocked, met = self.at, set(self.met)
        underfoot = self._sweep(start, -_UP, self.skin)
        floor = underfoot.point.y if underfoot else start.y - self.height / 2
        ceiling = self._sweep(start, _UP, highest)
        rise = max(ceiling.travel, 0) if ceiling else highest
        self.at = start + _UP * rise
        self._slide(motion, level=True, push=False)
        landing = self._settle(rise + self.skin)
        gain = glm.dot(self.at - blocked, motion)
        self.met = met
        if landing and landing.point.y - floor <= highest + self.skin and gain > 1e-9:
            return []
        self.at = blocked
        return walls

    def _too_tall(self, wall: glm.dvec3) -> bool:
        """Whether a wall that it touches, with this normal, still stands above `step_height`."""
        x, y, z = self.at + _UP * (self.character.step_height + 2 * self.skin - self.height / 2)
        ray = rapier.Ray((x, y, z), (-wall.x, -wall.y, -wall.z))
        return self.index.cast_ray(ray, self.radius + 2 * self.skin, True, self.filter) is not None

    def _footing(self, contact: SweepHit) -> SweepHit | None:
        """The contact with its surface's normal, if that can be stood on.

        On an edge a capsule's normal slants however level the surface, so a ray looks at that.
        """
        if contact.normal.y < 0.05:
            return None
        x, y, z = contact.point - contact.normal * _LEVEL * self.skin + _UP * 4 * self.skin
        ray = rapier.Ray((x, y, z), _DOWN)
        found = self.index.cast_ray_and_get_normal(ray, 8 * self.skin, True, self.filter)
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
                self.state["vertical_speed"] = min(self.character.vertical_speed, 0.0)
            return None
        wedged = height - self.at.y < 0.01 * -climb and contact.normal.y > 0.05
        return contact if wedged else self._settle(self.skin)
