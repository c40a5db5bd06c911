"""A third-person camera."""

from __future__ import annotations

import math
from dataclasses import dataclass

from pyglm import glm

from engine.cameras.control import STEEPEST, Control, ControlledCamera, ahead, heading, tilted
from engine.cameras.walls import Walls
from engine.scene.transform import Transform
from engine.schema import Entity, Vec3Field, field

_LIFTS = range(0, 150, 4)  # Degrees, tried in turn.
_SETTLED = 0.001  # Degrees of lift that count as none.
_RETURN_SECONDS = 0.25  # To ease back out once a wall is out of the way.


@dataclass(slots=True)
class FollowTrail:
    goal: glm.vec3 | None = None  # The point on the target, as of the last step.
    behind: glm.vec3 | None = None  # From there to the point looked at.
    facing: float = 0.0  # The yaw that is behind the target, as of the last step.
    reach: float = 1.0  # How much of the distance the walls leave.
    lift: float = 0.0  # Degrees by which it has risen, to keep out of the target.
    room: float | None = None  # The least distance from which the target can be seen.


class Follow(Control):
    """A camera control that trails `target` by `lag` seconds, looking at `offset` above it.

    A captured or dragged mouse and the look action swing it round; with `chase` it swings behind
    the target's +Z instead. `distance`, `yaw` and `pitch` left None are taken from the camera's
    Transform if that was placed, and else put it 5 m behind and a little above. With
    `avoid_walls` it comes forward of meshes that would hide the target, and rises where that would
    bring it too near. It passes what is on or under an entity with a component whose
    `blocks_camera` is false: triggers, characters, dynamic bodies.
    """

    target: Entity
    distance: float | None = field(None, above=0, unit="m")
    yaw: float | None = field(None, unit="degrees", periodic=True)
    pitch: float | None = field(None, low=-90, high=90, unit="degrees")
    offset: Vec3Field = Vec3Field((0.0, 1.0, 0.0), unit="m")
    lag: float = field(0.12, low=0, unit="s")
    chase: bool = False
    avoid_walls: bool = False
    sensitivity: float = 0.2
    enabled: bool = True
    trail: FollowTrail = field(factory=FollowTrail, internal=True, formerly=["_trail"])

    def snap(self) -> None:
        """Catch up at once, as after a teleport."""
        self.trail = FollowTrail()

    forget_place = snap

    def drive(self, rig: ControlledCamera) -> None:
        body, trail = rig.scene.try_get(self.target, Transform), self.trail
        if body is None:
            return
        goal = body.world_position + glm.vec3(*self.offset)
        facing = heading(-body.forward)[0]
        if trail.goal is None or trail.behind is None:
            trail.goal, trail.behind, trail.facing = goal, glm.vec3(), facing
        if self.distance is None or self.yaw is None or self.pitch is None:
            self._start(rig, goal, facing)
        assert self.distance and self.yaw is not None and self.pitch is not None
        if rig.dt or not self.lag:
            kept, left = _decay(rig.dt, self.lag)
            trail.behind = trail.behind * kept - (goal - trail.goal) * left
            if self.chase:
                turned = _shortest(facing - trail.facing)
                self.yaw = facing + _shortest(self.yaw - trail.facing) * kept - turned * left
            trail.goal, trail.facing = goal, facing
        if rig.input and self.enabled and not rig.scene.paused:
            turn = rig.turn(self.sensitivity, "mouse_left", "mouse_right")
            self.yaw, self.pitch = self.yaw + turn.x, tilted(self.pitch, turn.y, -80, 60)
        pitch = self.pitch
        eye = trail.goal + trail.behind - ahead(self.yaw, pitch) * self.distance
        if self.avoid_walls:
            trail.room = trail.room or 1.5 * rig.scene.bounds(self.target).radius
            needed = min(trail.room / self.distance, 1)
            if trail.lift or (free := self._free_share(rig, trail.goal, eye)) < needed:
                pitch -= self._lift(rig, trail.goal, self.yaw, pitch, self.distance, needed)
                eye = trail.goal + trail.behind - ahead(self.yaw, pitch) * self.distance
                free = self._free_share(rig, trail.goal, eye)
            # It comes in at once, so that no frame looks from inside a wall, and goes back gently.
            trail.reach = free + min(trail.reach - free, 0) * math.exp(-rig.dt / _RETURN_SECONDS)
            eye = trail.goal + (eye - trail.goal) * trail.reach
        rig.pose(eye, self.yaw, pitch)

    def _start(self, rig: ControlledCamera, goal: glm.vec3, facing: float) -> None:
        sight = goal - rig.transform.world_position
        if rig.unplaced or sight == glm.vec3():
            self.fill(distance=5.0, yaw=facing, pitch=-20.0)
        else:
            yaw, pitch = heading(sight)
            self.fill(distance=glm.length(sight), yaw=yaw, pitch=pitch)

    def _lift(
        self,
        rig: ControlledCamera,
        goal: glm.vec3,
        yaw: float,
        pitch: float,
        distance: float,
        needed: float,
    ) -> float:
        """Degrees to rise by, so that the walls leave the `needed` share of the distance."""
        trail, best, most = self.trail, 0.0, 0.0
        for lift in (each for each in _LIFTS if not each or pitch - each > -STEEPEST):
            free = self._free_share(rig, goal, goal - ahead(yaw, pitch - lift) * distance)
            if free > most * 1.05:
                best, most = lift, free
            if free >= needed:
                break
        excess = (trail.lift - best) * math.exp(-rig.dt / _RETURN_SECONDS)
        trail.lift = best + (excess if excess > _SETTLED else 0.0)
        return trail.lift

    def _free_share(self, rig: ControlledCamera, goal: glm.vec3, eye: glm.vec3) -> float:
        if eye == goal:
            return 1.0
        return rig.scene.resource(Walls).free_share(goal, eye, self.target, rig.entity)


def _decay(dt: float, lag: float) -> tuple[float, float]:
    """How much of an old gap is kept over a step, and how much of the step's motion is left.

    This solves x' = (goal - x) / lag exactly for a goal that moves evenly through the step.
    """
    if not lag:
        return 0.0, 0.0
    return math.exp(-dt / lag), -math.expm1(-dt / lag) * lag / dt


def _shortest(degrees: float) -> float:
    return (degrees + 180) % 360 - 180
