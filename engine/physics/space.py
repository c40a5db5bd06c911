"""Stepping the solver, and bringing its results back."""

from __future__ import annotations

from operator import attrgetter
from typing import Any, cast

import numpy as np
import rapier3d as rapier

from engine.geometry.arrays import Floats, Ints
from engine.geometry.threads import WORKERS
from engine.physics.body import RigidBody
from engine.physics.driving import Driver
from engine.physics.events import JointBroke, Pair, Touches, solid_pair
from engine.physics.hooks import ContactHooks, find_seams
from engine.physics.layers import LayerBits
from engine.physics.slabs import Slabs
from engine.physics.sync import SolverSync
from engine.physics.values import MOST
from engine.scene.scene import Scene

_INDEX, _POSE = attrgetter("index"), attrgetter("position")
_WARM_UP_STEPS = 4
_WORTH_THREADS = 200  # Awake bodies. With fewer, waking the workers takes longer than the work.


def _read_poses(bodies: list[Any]) -> Floats:
    """(n, 7): rotation, then position. As bytes, they cost a third of what tuples do."""
    packed = b"".join(map(rapier.Isometry3.to_bytes, map(_POSE, bodies)))
    return np.frombuffer(packed, "<f4").reshape(-1, 9)[:, 2:]  # After an 8-byte header.


class Space(SolverSync):
    """One world's running simulation."""

    def __init__(self, scene: Scene, layers: LayerBits) -> None:
        super().__init__(scene, layers)
        self.touches = Touches()
        self.slabs = Slabs(self)
        self._collector = rapier.ChannelEventCollector()
        self.solver.event_handler = cast(Any, self._collector)
        self.solver.set_num_threads(1)
        self._threaded = False
        self.solver.integration_parameters.normalized_max_linear_velocity = MOST
        self._hooks = ContactHooks(self.capsules, self.owners, self.faces, self.joints.apart)
        self._walked_into: dict[int, tuple[set[Any], list[Pair]]] = {}  # By character.
        self._listed_version = -1
        self._awake: list[int] | None = None  # The solver's indices, or None for all.
        self._reading: tuple[list[Any], Ints, list[tuple[int, Ints]]] | None = None

    def set_gravity(self, gravity: tuple[float, float, float]) -> None:
        if self.solver.gravity != rapier.Vec3(*gravity):
            self.solver.gravity, self.disturbed = rapier.Vec3(*gravity), True
            self.solver.wake_up_all()

    def queries(self) -> rapier.QueryPipeline:
        """The solver's spatial index, with every change so far."""
        self.sync()
        if self.index_stale:
            self.solver.update_query_pipeline()
            self.index_stale = False
        return self.solver.query_pipeline

    def resume(self) -> None:
        """Regain what a saved scene does not hold: contacts, their forces, and what is underfoot.

        The solver takes a few steps that are each undone. Otherwise it would take every contact
        for a new one, wake what slept, and let it sag.
        """
        self.forces.begin_frame()
        self.sync()
        self._join_tiles(at_once=True)
        natives = [actor.native for actor in self.actors.values() if actor.simulated]
        motions = [(n, n.position, n.linvel, n.angvel) for n in natives]
        self.solver.integration_parameters.dt = self.scene.clock.fixed_dt
        for left in reversed(range(_WARM_UP_STEPS)):
            self.solver.step() if left else self._step_solver()
            for native, position, linear, angular in motions:
                if not native.is_sleeping:
                    native.position, native.linvel, native.angvel = position, linear, angular
        self.solver.update_query_pipeline()
        for walker in self.characters.values():
            if part := self.parts.get(walker.character.ground or 0):
                walker.stand_on(part.handle)

    def begin_step(self) -> None:
        self.sync()
        self.poses.begin_step()
        self.forces.in_fixed = True

    def show(self) -> None:
        self.sync()
        self.forces.begin_frame()
        self.poses.show(min(self.scene.clock.blend, 1.0))

    def step(self, dt: float) -> None:
        self.sync()
        awake = len(self.solver.islands)
        broken: list[JointBroke] = []
        if self.disturbed or awake or self.drivers:
            self._solve(dt, awake)
            broken = self.joints.end_step()
        self._walk(dt)
        bodies, rows, families = self._to_read()
        poses = _read_poses(bodies)
        if len(rows):
            farthest = int(np.abs(poses[:, 4:]).argmax()) // 3
            self.check_distance(self.tree.entity[rows[farthest]], poses[farthest, 4:].tolist())
        self.poses.end_step(rows, poses, families)
        for actor in self.nested.values():
            if not actor.simulated:
                self.place(actor)
        self.scene.emit(*broken, *self.touches.changes())

    def _solve(self, dt: float, awake: int) -> None:
        # The seams of a few new colliders can wait for the step's own index.
        self._join_tiles(at_once=16 * len(self.unjoined) > len(self.parts))
        for entity, start in self.kinematic_starts.items():
            native = self.actors[entity].native  # It arrived early, for queries to find it.
            end, native.position = native.position, start
            native.set_next_kinematic_position(end)
        self.kinematic_starts.clear()
        if self._threaded != (awake > _WORTH_THREADS / (1 + self._threaded)):
            self._threaded = not self._threaded
            self.solver.set_num_threads(min(WORKERS, 8) if self._threaded else 1)
        self.solver.integration_parameters.dt = dt
        forced, drivers = self.forces.apply(self.solver, self.actors, dt), self._drive(dt)
        self.solver.physics_hooks = cast(Any, self._hooks)
        try:
            self._step_solver()
        finally:
            self.solver.physics_hooks = None  # The garbage collector cannot see this reference.
        self._hooks.end_step()
        self.disturbed = self.index_stale = False
        for native in (*forced, *(driver.body for driver in drivers)):
            native.reset_forces(False)
            native.reset_torques(False)
        for driver in drivers:
            driver.pose_wheels()
        self._find_seams()
        self._count_touches()

    def _step_solver(self) -> None:
        """Step, and let the bodies that were told to sleep drop off by the solver's own rule.

        One that is simply put to sleep loses its contacts, and falls into the floor.
        """
        bodies = [self.actors[entity].component for entity in self.drowsy if entity in self.actors]
        drowsy = [b for b in bodies if isinstance(b, RigidBody) and b._sleeping]
        self.drowsy.clear()
        for body in drowsy:
            at_once = rapier.RigidBodyActivation()
            at_once.time_until_sleep = 0
            at_once.linear_threshold = at_once.angular_threshold = MOST
            body._native.activation, body._native.gravity_scale = at_once, 0
        self.solver.step()
        for body in drowsy:
            usual = rapier.RigidBodyActivation()
            usual.sleeping = body._native.is_sleeping
            body._native.gravity_scale = body.gravity_scale
            body._native.activation, body._sleeping = usual, False

    def _drive(self, dt: float) -> list[Driver]:
        """Apply the tyres' forces for every vehicle that has a dynamic body."""
        driving = []
        for entity, driver in sorted(self.drivers.items()):
            actor = self.actors.get(entity)
            if actor and actor.native.is_dynamic and actor.native.is_enabled:
                driver.drive(actor, dt)
                driving.append(driver)
        return driving

    def _join_tiles(self, at_once: bool) -> None:
        if self.slabs.update() or at_once:
            self.solver.update_query_pipeline()
            self._find_seams()

    def _find_seams(self) -> None:
        for handle in self.unjoined:
            find_seams(self.solver.query_pipeline, self.solver.colliders, handle)
        self.unjoined.clear()

    def _count_touches(self) -> None:
        owners, count = self.owners, self.touches.count
        for event in self._collector.drain_collision_events():
            (a, a_triggers), (b, b_triggers) = owners[event.collider1], owners[event.collider2]
            if not (a and b):  # A slab's tiles have events of their own.
                continue
            change = 1 if event.started else -1
            if a_triggers:
                count((a, b, True), change)
            if b_triggers:
                count((b, a, True), change)
            if not (a_triggers or b_triggers):
                count(solid_pair(a, b), change)
        for handle in self.removed_handles:
            del owners[handle]
        self.removed_handles.clear()

    def _walk(self, dt: float) -> None:
        gravity, known = self.solver.gravity.y, self._walked_into
        for entity in known.keys() - self.characters.keys():
            self._meet(entity, set())
            del known[entity]
        for entity in sorted(self.characters):
            walker = self.characters[entity]
            ground = walker.ground
            if walker.step(dt, gravity):
                self.disturbed = self.index_stale = True
            if walker.ground is not ground or ground is None:
                walker.state["ground"] = walker.ground and self.owners[walker.ground][0]
            if entity not in known or walker.met is not known[entity][0]:
                self._meet(entity, walker.met)

    def _meet(self, entity: int, handles: set[Any]) -> None:
        """Count what a character now touches, in place of what it did."""
        old = self._walked_into.get(entity, (None, []))[1]
        new = [solid_pair(entity, self.owners[handle][0]) for handle in handles]
        self._walked_into[entity] = handles, new
        if new != old:
            for pairs, change in ((new, 1), (old, -1)):
                for pair in pairs:
                    self.touches.count(pair, change)

    def _to_read(self) -> tuple[list[Any], Ints, list[tuple[int, Ints]]]:
        """The bodies that may have moved, by row, with their rows and `Poses.families`."""
        if self._listed_version != self.structure_version:
            self._list_actors()
        awake = None
        if len(self.solver.islands) < self._movable:
            awake = list(map(_INDEX, self.solver.active_bodies()))
        if self._reading is None or awake != self._awake:
            chosen = np.ones(len(self._rows), bool)
            if awake is not None:
                is_awake = np.zeros(self._index_limit, bool)
                is_awake[awake] = True
                chosen = is_awake[self._indices] | self._always
            rows = self._rows[chosen]
            self._reading = self._natives[chosen].tolist(), rows, self.poses.families(rows)
            self._awake = awake
        return self._reading

    def _list_actors(self) -> None:
        self._listed_version, self._reading = self.structure_version, None
        everyone = self.actors.values()
        actors = sorted(filter(attrgetter("simulated"), everyone), key=attrgetter("row"))
        self._rows = np.fromiter(map(attrgetter("row"), actors), np.intp)
        self._indices = np.fromiter(map(attrgetter("index"), actors), np.intp)
        self._natives = np.fromiter(map(attrgetter("native"), actors), object)
        self._index_limit = max(map(_INDEX, everyone), default=0) + 1
        self._movable = sum(map(attrgetter("movable"), everyone))
        carried = list(map(self.scene.graph.row, (*self.nested, *self.characters)))
        self._always = np.isin(self._rows, carried)
