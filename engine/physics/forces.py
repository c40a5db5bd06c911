"""Handing a step's forces to the solver so that they add no energy."""

from __future__ import annotations

from typing import Any, Literal

import rapier3d as rapier
from pyglm import glm

from engine.physics.body import RigidBody
from engine.physics.frame_force import ForceSample, FrameForce
from engine.physics.records import BodyRecord
from engine.physics.values import ZERO, Triple
from engine.physics.vehicle import Vehicle
from engine.scene.scene import Scene
from engine.scene.transform import Transform

_HELD_LAG = 3 / 8  # Of a step: the mean of the moments at which its four substeps begin.
_STILL = 0.1  # Of the speed that a force would add in one step.


class Forces:
    """Gathers the forces on a world's bodies for the next fixed step. `SolverSync` holds it."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.bodies: dict[int, RigidBody] = {}  # Those that have a force, by entity.
        self.in_fixed = False
        self._shown_at = self._lag = 0.0
        self._held: dict[int, tuple[glm.dvec3, glm.dvec3]] = {}  # On jointed bodies, a step ago.
        self._hit: set[int] = set()  # The bodies on which this frame's queries have found a point.
        self._read_true: set[int | None] = set()  # Whose true poses this frame has asked for.

    def begin_frame(self) -> None:
        """Note the time of the poses that are on show from now until the next fixed step."""
        clock = self._scene.clock
        self._shown_at, self._lag = clock.time, max(1 - clock.blend, 1e-6) * clock.fixed_dt
        self.in_fixed = False
        self._read_true.clear()
        self._hit.clear()

    @property
    def _in_frame(self) -> bool:
        return self._scene.schedule.stepping and not self.in_fixed

    def note_true_read(self, *entities: int | None) -> None:
        """Take this frame's later forces on these to come from their true poses."""
        if self._in_frame:
            self._read_true.update(entities)

    def note_hit(self, entity: int) -> None:
        """Take the points of this frame's later pushes on a body to be on its true pose."""
        if self._in_frame:
            self._hit.add(entity)

    def _lag_of(self, body: RigidBody) -> float:
        """Seconds by which the pose that the calling system has read is behind."""
        return self._lag if self._in_frame and body.entity not in self._read_true else 0.0

    def arm(self, body: RigidBody, point: Triple) -> glm.dvec3:
        """To a world point from the centre of mass, at the pose that the calling system saw."""
        if not self._lag_of(body) or body.entity in self._hit:
            return glm.dvec3(point) - glm.dvec3(*body._native.center_of_mass)
        shown = self._scene.get(body.entity, Transform)
        own = glm.vec3(body._native.mass_properties.local_com.to_tuple())
        return glm.dvec3(point) - glm.dvec3(shown.world_position + shown.world_rotation * own)

    def add(self, body: RigidBody, part: Literal["force", "torque"], value: Triple) -> None:
        """Have it act for the calling system's `dt`, or outside a system for one fixed step."""
        clock, share = self._scene.clock, 1.0
        if self._in_frame:
            share = 0.0 if clock.paused else clock.real_dt * clock.time_scale / clock.fixed_dt
        self.bodies[body.entity] = body
        if lag := self._lag_of(body):
            if getattr(body, name := f"frame_{part}") is None:
                setattr(body, name, FrameForce())
            getattr(body, name).add(clock.steps, ForceSample(self._shown_at, lag, share, value))
        else:
            total = glm.dvec3(value) * share + getattr(body, f"pending_{part}")
            setattr(body, f"pending_{part}", total)

    def apply(
        self, solver: rapier.PhysicsWorld, actors: dict[int, BodyRecord], dt: float
    ) -> list[Any]:
        """Act for the next step. Gives the solver's bodies, whose forces must then be reset."""
        bodies, self.bodies, frame = list(self.bodies.values()), {}, self._scene.clock.steps
        before, self._held = self._held, {}
        for body in bodies:
            force, torque = glm.dvec3(body.pending_force), glm.dvec3(body.pending_torque)
            body.pending_force = body.pending_torque = ZERO
            for total, given in ((force, body.frame_force), (torque, body.frame_torque)):
                if given and given.lasts_into(frame):
                    total += given.next_step(dt)
                    self.bodies[body.entity] = body
            if not any((*force, *torque)):
                continue
            if list(solver.impulse_joints.attached_joints(actors[body.entity].handle)):
                self._held[body.entity] = force, torque
                _hold(body._native, force, torque, *before.get(body.entity, (force, torque)), dt)
            else:
                _kick(
                    solver, body._native, force, torque, dt, self._scene.has(body.entity, Vehicle)
                )
        return [body._native for body in bodies]


def _hold(
    body: rapier.RigidBody, force: Any, torque: Any, old_force: Any, old_torque: Any, dt: float
) -> None:
    """Act all through the next step, as joints report only what they bear at its end.

    That is late, on the whole, so a share of the change since the last step comes first.
    """
    body.add_force(list(force))
    body.add_torque(list(torque))
    body.apply_impulse(list((force - old_force) * _HELD_LAG * dt))
    body.apply_torque_impulse(list((torque - old_torque) * _HELD_LAG * dt))


def _kick(
    solver: rapier.PhysicsWorld,
    body: rapier.RigidBody,
    force: Any,
    torque: Any,
    dt: float,
    on_wheels: bool,
) -> None:
    """Act on a body for the next step.

    Held through the solver's substeps, a force that depends on position would act late, and so
    add energy. The whole impulse comes first instead, which is symplectic Euler. Only a body that
    friction may be holding still gets a steady force, since a kick would make it creep.
    """
    force, torque = rapier.Vec3(*force), rapier.Vec3(*torque)
    pairs = (pair for own in body.colliders for pair in solver.narrow_phase.contact_pairs_with(own))
    touching = any(pair.has_any_active_contact for pair in pairs)
    if touching and body.linvel.norm() * body.mass < _STILL * force.norm() * dt:
        body.add_force(force)
    elif touching or on_wheels:  # A `Driver` sees to the weight.
        body.apply_impulse(force * dt)
    elif force.norm():  # Its weight must act at the same moment, or what hovers would drift.
        weight = solver.gravity * (body.mass * body.gravity_scale)
        body.apply_impulse((force + weight) * dt)
        body.add_force(-weight)
    inertia = min(body.mass_properties.principal_inertia)
    if touching and body.angvel.norm() * inertia < _STILL * torque.norm() * dt:
        body.add_torque(torque)
    else:
        body.apply_torque_impulse(torque * dt)
