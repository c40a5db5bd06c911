"""Cameras that the player looks through and moves: flying and walking."""

from __future__ import annotations

from pyglm import glm

from engine.cameras.control import Control, ControlledCamera, level_direction, tilted
from engine.scene.framing import framing
from engine.scene.orientation import euler_of
from engine.scene.transform import Transform
from engine.schema import Entity, field

_SPRINT = 2.5


def _look(rig: ControlledCamera, sensitivity: float) -> None:
    turn = rig.turn(sensitivity, "mouse_left", "mouse_right")
    if turn != glm.vec2():
        yaw, pitch, _ = euler_of(rig.transform.world_rotation)
        rig.pose(rig.transform.world_position, yaw + turn.x, tilted(pitch, turn.y))


def _travel(rig: ControlledCamera, direction: glm.vec3, speed: float) -> None:
    assert rig.input
    speed *= _SPRINT if rig.input.down("sprint") else 1
    if speed * rig.dt and direction != glm.vec3():
        stride = direction / max(glm.length(direction), 1) * speed * rig.dt
        rig.transform.world_position = rig.transform.world_position + stride


class Fly(Control):
    """A camera control: the move action flies, rise goes up and down, and a drag looks about.

    Scrolling changes `speed`, which is chosen from the scene's size if None. A camera that was
    not placed starts by framing the scene. It moves in a paused world too.
    """

    speed: float | None = field(None, low=0, unit="m/s")
    sensitivity: float = 0.15
    enabled: bool = True
    placed: bool = field(False, internal=True, formerly=["_placed"])

    def drive(self, rig: ControlledCamera) -> None:
        transform, controls = rig.transform, rig.input
        if self.speed is None or not self.placed:
            if rig.loading and (rig.unplaced or self.speed is None):
                return  # There is nothing to measure yet.
            box = rig.scene.bounds()
            if rig.unplaced and box.radius and not self.placed:
                eye = framing(box, rig.aspect, rig.camera.fov)
                rig.pose(eye.position, eye.yaw, eye.pitch)
            self.speed = (box.radius / 2 or 5.0) if self.speed is None else self.speed
            self.placed = True
        if controls and self.enabled:
            if rig.scene.paused:
                rig.dt = rig.scene.clock.real_dt
            self.speed = min(self.speed * 1.2 ** min(controls.wheel, 100), 1e9)
            _look(rig, self.sensitivity)
            move, rise = controls.vector("move"), glm.vec3(0, controls.axis("rise"), 0)
            _travel(rig, transform.right * move.x + transform.forward * move.y + rise, self.speed)


class FirstPerson(Control):
    """A camera control: the mouse and the look action turn it, and the move action walks it.

    With a `target`, it sits `eye_height` above that entity and leaves moving it to you. With
    `capture`, it takes the mouse at the start and at each click, and escape gives it back.
    """

    target: Entity | None = None
    eye_height: float = field(1.6, unit="m")
    speed: float = field(3.0, low=0, unit="m/s")
    sensitivity: float = 0.15
    capture: bool = True
    enabled: bool = True
    placed: bool = field(False, internal=True, formerly=["_placed"])
    _started = False  # The capture is not saved, so neither is this.

    def drive(self, rig: ControlledCamera) -> None:
        controls, eyes = rig.input, glm.vec3(0, self.eye_height, 0)
        body = None if self.target is None else rig.scene.try_get(self.target, Transform)
        if not self.placed and rig.unplaced:
            rig.transform.position = eyes
        self.placed = True
        if controls and self.enabled and not rig.scene.paused:
            if self.capture and not self._started:
                controls.captured = True
            if self.capture and controls.pressed("escape"):
                controls.captured = False
            self._started = True
            _look(rig, self.sensitivity)
            if self.target is None:
                _travel(rig, level_direction(rig.transform, controls.vector("move")), self.speed)
        if body and body is not rig.transform:
            rig.move(body.world_position + eyes)
