"""One fixed step of a vehicle, on the solver's ray-cast wheels."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import rapier3d as rapier
from pyglm import glm

from engine.geometry.arrays import Floats
from engine.physics import shapes
from engine.physics.layers import EVERY_BIT, QUERY_BIT
from engine.physics.poses import Poses
from engine.physics.records import BodyRecord
from engine.physics.vehicle import Vehicle
from engine.scene.scene import Scene
from engine.scene.transform import Transform

_UP, _AXLE = glm.dvec3(0, 1, 0), glm.dvec3(1, 0, 0)
_GRAVITY = 9.81  # Springs are made for this, so that a car stands taller on the Moon.
_USUAL_RADIUS = 0.35
_SAG = 0.35  # The part of the suspension's travel that the vehicle's weight takes up.
_LEAST_INERTIA = 0.35  # Of what the body would have with all its mass at the hubs.
_DAMPING_RATIO = 0.5
_STEERING_RATE = 5.0  # Of full lock, each second.
_ROLLING = 0.5  # Metres a second squared that it slows by with no throttle.


class Driver:
    """Applies one Vehicle's tyre and spring forces, and poses its wheels.

    `SolverSync` keeps one for as long as an entity has a Vehicle.
    """

    def __init__(
        self, scene: Scene, solver: rapier.PhysicsWorld, poses: Poses, vehicle: Vehicle
    ) -> None:
        self._scene, self._solver, self._poses, self.vehicle = scene, solver, poses, vehicle
        self.stale = True  # Whether the solver's wheels must be made again.
        self._dt = 0.0
        self._native: Any = None

    def _build(self, actor: BodyRecord, dt: float) -> None:
        """Make the solver's wheels for the vehicle's settings, and the body's size."""
        vehicle, count = self.vehicle, len(self.vehicle.wheels)
        self._row, self.body, self.stale, self._dt = actor.row, actor.native, False, dt
        if len(vehicle.rests) != count or len(vehicle.spins) != count:
            self._measure()
        # A wheel that has been despawned is gone from the suspension too.
        self._present = [
            i for i, w in enumerate(vehicle.wheels) if not isinstance(w, int) or self._place(w)
        ]
        self._hubs = [self._hub(vehicle.wheels[i], vehicle.rests[i]) for i in self._present]
        self._radius = vehicle.radius or vehicle.fitted_radius or _USUAL_RADIUS
        travel = vehicle.suspension or self._radius
        # Each spring is per kilogram. A stiffer one than a step can follow would shake.
        rate = min(math.sqrt(_GRAVITY / (_SAG * travel)), 0.3 / dt)
        damping = 2 * _DAMPING_RATIO * rate
        sag = _GRAVITY * (1 - damping * dt) / rate**2  # The damper bears a step's fall as well.
        self._parked = (1 - _SAG) * travel  # From a spring's top to its hub.
        tuning = rapier.WheelTuning(
            suspension_stiffness=rate**2 / count,
            suspension_compression=damping / count,
            suspension_damping=damping / count,
            max_suspension_travel=self._parked + sag + self._radius,
            side_friction_stiffness=min(3 / count, 1),
            friction_slip=vehicle.grip,
            max_suspension_force=1e18,
        )
        self._native = rapier.DynamicRayCastVehicleController(actor.handle)
        for x, y, z in self._hubs:
            top, length = (x, y + self._parked, z), self._parked + sag
            self._native.add_wheel(top, (0, -1, 0), (-1, 0, 0), length, self._radius, tuning)
        self._steady()
        along = [hub.z for hub in self._hubs] or [0.0]
        self._wheelbase = max(along) - min(along)
        self._front = [z > (max(along) + min(along)) / 2 for _, _, z in self._hubs]
        self._turned = [0.0] * count  # The solver's count of each wheel's spin.
        self._angle = 0.0

    def _steady(self) -> None:
        """Give the body enough inertia for its wheels, or their forces would overshoot and grow."""
        mass = self.body.mass_properties
        axes, centre = mass.principal_inertia_local_frame, mass.local_com.coords
        arms = [
            axes.inverse().transform_vector(-centre + list(hub)).to_tuple() for hub in self._hubs
        ]
        if arms:
            spread = np.mean(np.square(arms), axis=0)
            least = _LEAST_INERTIA * mass.mass * (spread.sum() - spread)
            inertia = np.maximum(mass.principal_inertia.to_tuple(), least).tolist()
            self.body.set_additional_mass_properties(
                rapier.MassProperties(centre, mass.mass, inertia, axes)
            )
            self.body.recompute_mass_properties_from_colliders(self._solver.colliders)

    def _place(self, wheel: Any) -> Transform | None:
        return self._scene.try_get(wheel, Transform) if isinstance(wheel, int) else None

    def _measure(self) -> None:
        """Note where the wheels' entities are, before they are first moved."""
        vehicle, rests, heights = self.vehicle, [], []
        for wheel in vehicle.wheels:
            place = self._place(wheel)
            rests.append((*place.position, *place.rotation) if place else (0,) * 7)
            if place and len(corners := self._scene.triangles(place.entity)):
                up = list(self._scene.get(vehicle.entity, Transform).world_rotation * glm.vec3(_UP))
                heights.append(float((corners @ up).max() - (corners @ up).min()))
        vehicle.rests, vehicle.spins = rests, [0.0] * len(rests)
        vehicle.fitted_radius = min(max(heights, default=0) / 2, 1e3)

    def _mount(self, wheel: int) -> tuple[glm.dvec3, glm.dquat, glm.dmat3x3]:
        """The position, rotation and linear part of a wheel's parent, from the body."""
        tree = self._scene.graph.tree
        origin, turn, _ = self._poses.placement(self._row)
        above = self._poses.placement(tree.cells.parent[self._scene.graph.row(wheel)])
        undo = glm.conjugate(turn)
        rotation = undo * above.rotation
        return undo * (above.position - origin), rotation, glm.mat3_cast(rotation) * above.stretch

    def _hub(self, wheel: Any, rest: Any) -> glm.dvec3:
        if not isinstance(wheel, int):
            return self._poses.placement(self._row).stretch * glm.dvec3(wheel)
        position, _, linear = self._mount(wheel)
        return position + linear * glm.dvec3(*rest[:3])

    def drive(self, actor: BodyRecord, dt: float) -> None:
        """Push the body for the coming step. Its forces must be reset after that."""
        if self.stale or dt != self._dt:
            self._build(actor, dt)
        vehicle, body, native = self.vehicle, actor.native, self._native
        speed, mass = body.linvel.dot(body.rotation.transform_vector((0, 0, 1))), body.mass
        turn = vehicle.steering - vehicle.steered
        vehicle.steered += math.copysign(min(abs(turn), _STEERING_RATE * dt), turn)
        # Full lock asks a little more of the tyres than they can give.
        useful = math.atan2(1.2 * vehicle.grip * _GRAVITY * self._wheelbase, speed * speed)
        self._angle = -vehicle.steered * min(math.radians(vehicle.steering_angle), useful)
        wanted = vehicle.drive == "front"
        driven = [vehicle.drive == "all" or front == wanted for front in self._front]
        push, slowing = self._pedals(speed)
        for index, front in enumerate(self._front):
            native.set_steering(index, self._angle * front)
            native.apply_engine_force(index, driven[index] and mass * push / sum(driven))
            native.set_brake(index, mass * slowing * dt / len(driven))
        # Its weight acts first, so that the tyres can hold all of it on a slope.
        weight = self._solver.gravity * (mass * body.gravity_scale)
        body.apply_impulse(weight * dt)
        body.add_force(-weight)
        solver = self._solver
        native.update_vehicle(
            dt, solver.rigid_bodies, solver.colliders, solver.query_pipeline, self._filter(actor)
        )
        if not push and vehicle.grounded:
            self._hold_still(slowing * dt, vehicle.grip * _GRAVITY * dt)

    def _hold_still(self, along: float, across: float) -> None:
        """Stop the creep that the solver's tyres allow, where it is within these speeds."""
        turn = self.body.rotation
        x, y, z = turn.inverse().transform_vector(self.body.linvel)
        if math.hypot(x, z) < across:
            self.body.linvel = turn.transform_vector((0, y, z if abs(z) > along else 0))

    def _pedals(self, speed: float) -> tuple[float, float]:
        """The engine's and the brakes' parts, in metres a second squared."""
        vehicle = self.vehicle
        throttle = vehicle.throttle
        brake = max(vehicle.brake, abs(throttle) if throttle * speed < -0.5 * abs(throttle) else 0)
        if brake or not throttle:
            return 0.0, _ROLLING + brake * vehicle.grip * _GRAVITY
        top = vehicle.top_speed / (1 if throttle > 0 else 3)
        drag = math.copysign((speed / top) ** 2, speed)
        return vehicle.acceleration * max(min(throttle - drag, 1), -1), 0.0

    def _filter(self, actor: BodyRecord) -> rapier.QueryFilter:
        """The wheels meet what the body's first solid collider does."""
        solid = (p.native for p in actor.parts.values() if p.native and not p.collider.trigger)
        found = next((part.collision_groups for part in solid), None)
        own, meets = (
            (found.memberships.bits, found.filter.bits) if found else (QUERY_BIT, EVERY_BIT)
        )
        groups = shapes.groups(own, meets & ~QUERY_BIT)
        return rapier.QueryFilter(
            rapier.QueryFilterFlags.EXCLUDE_SENSORS, groups, None, actor.handle
        )

    def pose_wheels(self) -> None:
        """Steer, spin and raise the wheels' entities, after a step."""
        vehicle, wheels = self.vehicle, self._native.wheels()
        vars(vehicle)["grounded"] = any(wheel.raycast_info.is_in_contact for wheel in wheels)
        for index, wheel, front in zip(self._present, wheels, self._front, strict=True):
            if (place := self._place(vehicle.wheels[index])) is None:
                self.stale |= isinstance(vehicle.wheels[index], int)
                continue
            spin = vehicle.spins[index] + wheel.rotation - self._turned[index]
            vehicle.spins[index], self._turned[index] = spin % math.tau, wheel.rotation
            _, rotation, linear = self._mount(place.entity)
            x, y, z, i, j, k, w = vehicle.rests[index]
            turn = glm.angleAxis(self._angle * front, _UP) * glm.angleAxis(spin, _AXLE)
            rise = self._parked - max(wheel.raycast_info.suspension_length, 0)
            if glm.determinant(linear):
                place.position = list(glm.dvec3(x, y, z) + glm.inverse(linear) * (_UP * rise))
            place.rotation = glm.conjugate(rotation) * turn * rotation * glm.dquat(w, i, j, k)

    def reset_wheels(self) -> None:
        """Put the wheels' entities back as they were found."""
        for wheel, rest in zip(self.vehicle.wheels, self.vehicle.rests, strict=False):
            if place := self._place(wheel):
                place.position, place.rotation = rest[:3], rest[3:]

    def rims(self) -> list[Floats]:
        """For each wheel, points round its rim in world space."""
        turns, rims = np.linspace(0, math.tau, 17)[:, None], []
        for wheel in self._native.wheels() if self._native else ():
            down, top = wheel.suspension.to_ndarray(), wheel.raycast_info.hard_point_ws.to_ndarray()
            rim = np.cos(turns) * down + np.sin(turns) * np.cross(down, wheel.axle.to_ndarray())
            rims.append(top + down * wheel.raycast_info.suspension_length + self._radius * rim)
        return rims
