"""Stepping the solver, and bringing its results back."""

from __future__ import annotations

from operator import attrgetter
from typing import Any, cast

import numpy as np
import rapier3d as rapier

from engine.geometry.arrays import Floats, Ints
from engine.geometry.threads import WORKERS
from engine.physics.character import CharacterController
from engine.physics.events import Pair, Touches, solid_pair
from engine.physics.layers import LayerBits
from engine.physics.sync import SolverSync
from engine.physics.walking import Walk
from engine.scene.scene import Scene

_INDEX, _POSE = attrgetter("index"), attrgetter("position")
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
        self._collector = rapier.ChannelEventCollector()
        self.solver.event_handler = cast(Any, self._collector)
        self.solver.set_num_threads(1)
        self._threaded = False
        self._forced: set[int] = set()
        self._walked_into: set[Pair] = set()
        self._listed_version = -1
        self._awake: list[int] | None = None  # The solver's indices, or None for all.
        self._reading: tuple[list[Any], Ints, list[tuple[int, Ints]]] | None = None

    def lasting(self, entity: int, force: tuple[float, float, float]) -> tuple[float, float, float]:
        """A force for one fixed step that does what this one would over the caller's `dt`."""
        self._forced.add(entity)
        clock, share = self.scene.clock, 1.0
        if self.scene._in_step and not self.in_fixed:
            share = 0.0 if clock.paused else clock.real_dt * clock.time_scale / clock.fixed_dt
        return force[0] * share, force[1] * share, force[2] * share

    def queries(self) -> rapier.QueryPipeline:
        """The solver's spatial index, with every change so far."""
        self.sync()
        if self.index_stale:
            self.solver.update_query_pipeline()
            self.index_stale = False
        return self.solver.query_pipeline

    def restore_supports(self) -> None:
        """Let characters that were saved on a platform go along with its next move."""
        self.sync()
        for actor in self.characters.values():
            assert isinstance(actor.component, CharacterController)
            part = self.parts.get(actor.component.ground or 0)
            if part and part.native:
                actor.support = part.handle, part.native.position

    def begin_step(self) -> None:
        self.sync()
        self.poses.begin_step()
        self.in_fixed = True

    def show(self) -> None:
        self.sync()
        self.in_fixed = False
        self.poses.show(min(self.scene.clock.blend, 1.0))

    def step(self, dt: float) -> None:
        self.sync()
        awake = len(self.solver.islands)
        if self.disturbed or awake:
            self._solve(dt, awake)
        self._walk(dt)
        bodies, rows, families = self._to_read()
        self.poses.end_step(rows, _read_poses(bodies), families)
        for actor in self.nested.values():
            if not actor.simulated:
                self.place(actor)
        self.touches.announce(self.scene.emit)

    def _solve(self, dt: float, awake: int) -> None:
        for entity, start in self.kinematic_starts.items():
            native = self.actors[entity].native  # It arrived early, for queries to find it.
            end, native.position = native.position, start
            native.set_next_kinematic_position(end)
        self.kinematic_starts.clear()
        if self._threaded != (awake > _WORTH_THREADS / (1 + self._threaded)):
            self._threaded = not self._threaded
            self.solver.set_num_threads(min(WORKERS, 8) if self._threaded else 1)
        self.solver.integration_parameters.dt = dt
        self.solver.step()
        self.disturbed = self.index_stale = False
        for entity in self._forced & self.actors.keys():
            self.actors[entity].native.reset_forces(False)
            self.actors[entity].native.reset_torques(False)
        self._forced.clear()
        self._count_touches()

    def _count_touches(self) -> None:
        owners, count = self.owners, self.touches.count
        for event in self._collector.drain_collision_events():
            (a, a_triggers), (b, b_triggers) = owners[event.collider1], owners[event.collider2]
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
        met: set[Pair] = set()
        for entity in sorted(self.characters):
            actor = self.characters[entity]
            character, was = actor.component, actor.native.position
            assert isinstance(character, CharacterController)
            walk = Walk(self.solver, actor, character, dt)
            ground = walk.run(self.solver.gravity.y)
            character._ground = None if ground is None else self.owners[ground][0]
            met.update(solid_pair(entity, self.owners[handle][0]) for handle in walk.met)
            if len(walk.met) > 1 or not was.bitwise_equal(actor.native.position):
                self.disturbed = self.index_stale = True
        for pair in met ^ self._walked_into:
            self.touches.count(pair, 1 if pair in met else -1)
        self._walked_into = met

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
        carried = [actor.row for actor in (*self.nested.values(), *self.characters.values())]
        self._always = np.isin(self._rows, carried)
