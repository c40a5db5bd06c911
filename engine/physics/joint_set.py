"""Keeping the solver's joints up to date with a world's Joint components."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import rapier3d as rapier
from pyglm import glm

from engine.physics import shapes
from engine.physics.events import JointBroke
from engine.physics.hooks import MODIFY
from engine.physics.joint import Frame, Joint
from engine.physics.joint_loads import joint_load, leverage
from engine.physics.poses import Placement, Poses
from engine.physics.records import BodyRecord, ColliderRecord
from engine.physics.values import MOST
from engine.scene.scene import Scene
from engine.scene.transform import Transform

_AXIS, _MASK = rapier.JointAxis, rapier.JointAxesMask
_LOCKED = {
    "hinge": _MASK.LOCKED_REVOLUTE_AXES,
    "ball": _MASK.LOCKED_SPHERICAL_AXES,
    "slider": _MASK.LOCKED_PRISMATIC_AXES,
    "fixed": _MASK.LOCKED_FIXED_AXES,
}
_PASSES, _MOST_PASSES = 8, 256  # More of the solver, each substep. With none, chains stretch.
_MOTOR_GRIP = 1e5  # Per second: how quickly a motor makes up its speed, if it has the force.
_SERVO_RATE = 40.0  # Radians a second: the frequency of the damped spring that seeks a target.


@dataclass(eq=False, slots=True)
class _Record:
    joint: Joint
    handle: Any = None  # The solver's joint, unless it is broken or has lost an end.
    # The world's end, if the joint's entity is below a body. After a step, it no longer follows.
    world_end: rapier.Isometry3 | None = None
    settled: bool = False


class JointSet:
    """A world's joints. `SolverSync` holds it, and tells it what changed."""

    def __init__(
        self,
        scene: Scene,
        solver: rapier.PhysicsWorld,
        poses: Poses,
        parts: dict[int, ColliderRecord],
        actor_over: Callable[[int], BodyRecord | None],
    ) -> None:
        """`actor_over` gives the body at or above a row."""
        self._scene, self._solver, self._poses, self._actor_over = scene, solver, poses, actor_over
        self._records: dict[int, _Record] = {}  # By the joint's entity.
        self._parts = parts
        # By static entity, then by joint: the bodies that are not to collide with it.
        self.apart: dict[int, dict[int, Any]] = {}
        self._watched: dict[int, _Record] = {}  # Those with a motor, or that can break.
        self._new: list[_Record] = []
        self._world: Any = None  # The fixed body, at the origin, that stands for the world.
        self.by_end: dict[int, set[int]] = {}  # The joints that depend on where an entity is.
        self.stale: dict[int, None] = {}
        self._watching = False  # For ends being despawned, which costs every despawn a little.

    def add(self, joint: Joint) -> None:
        if not self._watching:
            self._watching = True
            self._scene.registry.hook(Transform, None, lambda entity, _: self.touch([entity]))
        self._records[joint.entity], self.stale[joint.entity] = _Record(joint), None
        self._new.append(self._records[joint.entity])
        for end in _ends(joint):
            self.by_end.setdefault(end, set()).add(joint.entity)

    def remove(self, entity: int, joint: Joint) -> None:
        self._release(self._records.pop(entity), entity)
        self.stale.pop(entity, None)
        for end in {joint.a or entity, joint.b or entity}:
            self.by_end[end].discard(entity)
            if not self.by_end[end]:
                del self.by_end[end]

    def touch(self, entities: Iterable[int]) -> None:
        """Note entities that were moved, or that gained or lost a body."""
        for entity in entities if self.by_end else ():
            self.stale.update(dict.fromkeys(sorted(self.by_end.get(entity, ()))))

    def bind(self, joint: Joint) -> None:
        """Turn the world-space settings into a frame in the space of each end."""
        places = [self._scene.try_get(end, Transform) for end in _ends(joint)]
        first, second = places[::-1] if joint.b is None else places
        if first is None or second is None or (joint.frame_a and joint.frame_b):
            return
        stretches = joint.kind in ("rope", "spring")
        anchor = glm.dvec3(joint.anchor or (first if stretches else second).world_position)
        if joint.kind == "slider":  # Any point would do, and a motor pulls best at this one.
            anchor = glm.dvec3(second.world_position)
        end = glm.dvec3(joint.end or second.world_position) if stretches else anchor
        if stretches and joint.length is None:
            vars(joint)["length"] = glm.distance(anchor, end)
        turn = glm.dquat(glm.dvec3(1, 0, 0), glm.normalize(glm.dvec3(joint.axis)))  # type: ignore[call-overload]
        frames = [_frame(_shown(place), at, turn) for place, at in ((first, anchor), (second, end))]
        joint.frame_a, joint.frame_b = frames[::-1] if joint.b is None else frames

    def update_world_frame(self, joint: Joint) -> None:
        """A body may have carried the joint's entity away from the world's end."""
        pose, row = self._records[joint.entity].world_end, self._scene.graph.row(joint.entity)
        if pose is not None:
            x, y, z, w = pose.rotation.to_tuple()
            point = glm.dvec3(pose.translation.to_tuple())
            frame = _frame(self._poses.placement(row), point, glm.dquat(w, x, y, z))
            setattr(joint, "frame_b" if joint.a else "frame_a", frame)

    def sync(self) -> None:
        """Make stale joints again. Their bodies must be in place."""
        stale, self.stale = self.stale, {}
        for entity in stale:
            record = self._records[entity]
            joint = record.joint
            self._release(record, entity)
            if joint.broken or not all(self._scene.has(end, Transform) for end in _ends(joint)):
                continue
            self.bind(joint)
            assert joint.frame_a and joint.frame_b
            ends = [
                self._end(record, joint.a, joint.frame_a),
                self._end(record, joint.b, joint.frame_b),
            ]
            (first, frame1), (second, frame2) = ends[::-1] if joint.b is None else ends
            if first != second:
                native = _native(joint)
                native.local_frame1, native.local_frame2 = frame1, frame2
                self._insert(record, first, second, native)

    def _insert(self, record: _Record, first: Any, second: Any, native: Any) -> None:
        joint, solver = record.joint, self._solver
        record.handle, passes = solver.impulse_joints.insert(first, second, native), _PASSES
        if joint.motor is not None or joint.target is not None:
            # A motor sees only the bodies' own inertia, so on a long arm it converges slowly.
            made = solver.impulse_joints[record.handle]
            times = max(leverage(solver, made, _free_axis(joint)[0]), 1.0)
            _power(made.data, joint, times)
            passes = round(min(max(4 * times, _PASSES), _MOST_PASSES))
        for body in map(solver.rigid_bodies.__getitem__, (first, second)):
            if body.is_dynamic:
                body.additional_pgs_iterations = max(body.additional_pgs_iterations, passes)
        if joint.motor or min(joint.break_force, joint.break_torque) < math.inf:
            self._watched[joint.entity] = record
        for part in (self._parts.get(end or 0) for end in (joint.a, joint.b)):
            if part and part.native and not (part.actor or joint.collide):
                part.native.active_hooks = MODIFY
                body = second if first == self._world else first
                self.apart.setdefault(part.entity, {})[joint.entity] = body

    def _end(self, record: _Record, entity: int | None, frame: Frame) -> tuple[Any, Any]:
        """The solver's body at one end, and the frame from that body."""
        row = self._scene.graph.row(entity or record.joint.entity)
        position, rotation, stretch = self._poses.placement(row)
        x, y, z, w = frame[3:]
        position = position + rotation * (stretch * glm.dvec3(*frame[:3]))
        pose = shapes.isometry(position, rotation * glm.normalize(glm.dquat(w, x, y, z)))
        actor = self._actor_over(row)
        if entity and actor:
            origin = shapes.isometry(*self._poses.placement(actor.row)[:2])
            return actor.handle, origin.inverse() * pose
        if not entity:
            pose = (actor and record.settled and record.world_end) or pose
            record.world_end = pose if actor else None
        self._world = self._world or self._solver.add_body(rapier.RigidBody.fixed())
        return self._world, pose

    def _release(self, record: _Record, entity: int) -> None:
        if record.handle is not None:
            joints = self._solver.impulse_joints
            if native := joints.get(record.handle):
                ends = native.body1, native.body2
                joints.remove(record.handle)
                for body in ends:
                    if body != self._world and not list(joints.attached_joints(body)):
                        self._solver.rigid_bodies[body].additional_pgs_iterations = 0
            record.handle = None
            self._watched.pop(entity, None)
            for end in _ends(record.joint):
                if self.apart.get(end, {}).pop(entity, None) and not self.apart[end]:
                    del self.apart[end]

    def _native_of(self, joint: Joint) -> rapier.ImpulseJoint | None:
        handle = self._records[joint.entity].handle
        return None if handle is None else self._solver.impulse_joints.get(handle)

    def position(self, joint: Joint) -> float:
        """See `Joint.position`."""
        if (native := self._native_of(joint)) is None:
            return 0.0
        first, second = (
            self._solver.rigid_bodies[b].position for b in (native.body1, native.body2)
        )
        between = (first * native.data.local_frame1).inverse() * second * native.data.local_frame2
        if joint.kind not in ("hinge", "ball"):
            return float(
                between.translation.x if joint.kind == "slider" else between.translation.norm()
            )
        middle = sum(joint.twist or joint.limits or ()) / 2
        angle = math.degrees(2 * math.atan2(between.rotation.i, between.rotation.w))
        return middle + math.remainder(angle - middle, 360)

    def load(self, joint: Joint) -> tuple[float, float]:
        """The force and torque of the last step."""
        native = self._native_of(joint)
        return (0.0, 0.0) if native is None else joint_load(self._solver, native)

    def end_step(self) -> list[JointBroke]:
        """Keep motors awake, and break the joints that the step asked too much of."""
        for record in self._new:
            record.settled = True
        self._new.clear()
        events = []
        for entity, record in self._watched.items():
            joint, native = record.joint, self._solver.impulse_joints[record.handle]
            bodies = [self._solver.rigid_bodies[body] for body in (native.body1, native.body2)]
            awake = [body for body in bodies if body.is_dynamic and not body.is_sleeping]
            if joint.motor:  # A slow one would be taken to be at rest.
                for body in awake:
                    body.wake_up()
            if awake and min(joint.break_force, joint.break_torque) < math.inf:
                force, torque = joint_load(self._solver, native)
                if force > joint.break_force or torque > joint.break_torque:
                    joint.broken = True
                    events.append(JointBroke(entity, joint.a, joint.b))
        return events


def _ends(joint: Joint) -> tuple[int, int]:
    return joint.a or joint.entity, joint.b or joint.entity


def _shown(transform: Transform) -> Placement:
    """Where a Transform is in the world, as the user who picked an anchor saw it."""
    turn, matrix = transform.world_rotation, glm.dmat4(glm.mat4(transform.world_matrix))
    rotation = glm.dquat(turn.w, turn.x, turn.y, turn.z)
    stretch = glm.mat3_cast(glm.conjugate(rotation)) * glm.dmat3(matrix)
    return Placement(glm.dvec3(matrix[3]), rotation, stretch)


def _frame(place: Placement, point: glm.dvec3, turn: glm.dquat) -> Frame:
    """A world point and rotation, in the space of something at `place`."""
    undo = glm.conjugate(place.rotation)
    unstretch = glm.inverse(place.stretch) if glm.determinant(place.stretch) else glm.dmat3(0)
    own = undo * turn
    return *(unstretch * (undo * (point - place.position))), own.x, own.y, own.z, own.w


def _native(joint: Joint) -> rapier.GenericJoint:
    """All of the solver's joint but its frames and motor."""
    if joint.kind == "rope":
        native = rapier.RopeJoint(joint.length or 0).data
    elif joint.kind == "spring":
        native = rapier.SpringJoint(joint.length or 0, joint.stiffness, joint.damping).data
    else:
        native = rapier.GenericJoint(_LOCKED[joint.kind])
    native.contacts_enabled = joint.collide
    axis, unit = _free_axis(joint)
    if limits := joint.twist if joint.kind == "ball" else joint.limits:
        native.set_limits(axis, limits[0] * unit, limits[1] * unit)
    if joint.kind == "ball" and joint.limits:
        native.coupled_axes = _MASK.ANG_Y | _MASK.ANG_Z
        native.set_limits(_AXIS.ANG_Y, 0, max(map(abs, joint.limits)) * unit)
    return native


def _power(native: rapier.GenericJoint, joint: Joint, times: float) -> None:
    """Give it a motor, for a load that is `times` the bodies' own inertia."""
    axis, unit = _free_axis(joint)
    if joint.target is None:
        native.set_motor_velocity(axis, (joint.motor or 0) * unit, _MOTOR_GRIP * times)
    else:
        stiffness, damping = _SERVO_RATE**2 * times, 2 * _SERVO_RATE * times
        native.set_motor_position(axis, joint.target * unit, stiffness, damping)
    native.set_motor_max_force(axis, min(joint.motor_force, MOST * MOST))


def _free_axis(joint: Joint) -> tuple[Any, float]:
    """The solver's axis for it, and the solver's units in one of the joint's."""
    return (_AXIS.LIN_X, 1.0) if joint.kind == "slider" else (_AXIS.ANG_X, math.radians(1))
