"""Handing a step's forces to the solver so that they add no energy."""

from __future__ import annotations

from typing import Any, Literal

import rapier3d as rapier
from pyglm import glm

from engine.physics.body import RigidBody
from engine.physics.frame_force import ForceSample, FrameForce
from engine.physics.values import ZERO, Triple
from engine.scene.scene import Scene
from engine.scene.transform import Transform

_STILL = 0.1  # Of the speed that a force would add in one step.


class Forces:
    """Gathers the forces on a world's bodies for the next fixed step. `SolverSync` holds it."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.bodies: dict[int, RigidBody] = {}  # Those that have a force, by entity.
        self.in_fixed = False
        self._shown_at = self._lag = 0.0
        self._read_true: set[int | None] = set()  # Whose true poses this frame has asked for.

    def begin_frame(self) -> None:
        """Note the time of the poses that are on show from now until the next fixed step."""
        clock = self._scene.clock
        self._shown_at, self._lag = clock.time, max(1 - clock.blend, 1e-6) * clock.fixed_dt
        self.in_fixed = False
        self._read_true.clear()

    @property
    def _in_frame(self) -> bool:
        return self._scene.schedule.stepping and not self.in_fixed

    def note_true_read(self, *entities: int | None) -> None:
        """Take this frame's later forces on these to come from their true poses."""
        if self._in_frame:
            self._read_true.update(entities)

    def _lag_of(self, body: RigidBody) -> float:
        """Seconds by which the pose that the calling system has read is behind."""
        return self._lag if self._in_frame and body.entity not in self._read_true else 0.0

    def centre_of_mass(self, body: RigidBody) -> glm.dvec3:
        """In world space, at the pose that the calling system sees."""
        if not self._lag_of(body):
            return glm.dvec3(body._native.center_of_mass.to_tuple())
        shown = self._scene.get(body.entity, Transform)
        own = glm.vec3(body._native.mass_properties.local_com.to_tuple())
        return glm.dvec3(shown.world_position) + glm.dvec3(shown.world_rotation * own)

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

    def apply(self, solver: rapier.PhysicsWorld, dt: float) -> list[Any]:
        """Act for the next step. Gives the solver's bodies, whose forces must then be reset."""
        bodies, self.bodies, frame = list(self.bodies.values()), {}, self._scene.clock.steps
        for body in bodies:
            force, torque = glm.dvec3(body.pending_force), glm.dvec3(body.pending_torque)
            body.pending_force = body.pending_torque = ZERO
            for total, given in ((force, body.frame_force), (torque, body.frame_torque)):
                if given and given.lasts_into(frame):
                    total += given.next_step(dt)
                    self.bodies[body.entity] = body
            if any((*force, *torque)):
                _act(solver, body._native, force, torque, dt)
        return [body._native for body in bodies]


def _act(
    solver: rapier.PhysicsWorld, body: rapier.RigidBody, force: Any, torque: Any, dt: float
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
    elif touching:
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
