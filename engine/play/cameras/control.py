"""What the camera controls share."""

from __future__ import annotations

import math
from dataclasses import dataclass

from pyglm import glm

from engine.play.checked import Checked
from engine.play.input import Input
from engine.scene.camera import Camera
from engine.scene.orientation import from_euler
from engine.scene.scene import Scene
from engine.scene.transform import Transform

STICK_DEGREES = 150.0  # Turned each second by a stick at full tilt.
STEEPEST = 89.0


@dataclass(slots=True)
class Rig:
    """A controlled camera in one step. With no `input`, it is only being placed."""

    scene: Scene
    entity: int
    transform: Transform
    camera: Camera
    aspect: float
    input: Input | None
    dt: float

    def pose(self, position: glm.vec3, yaw: float, pitch: float) -> None:
        """Put the camera there in world space. One that stays put is not marked as changed."""
        transform, rotation = self.transform, from_euler(yaw, pitch, 0)
        if transform.world_position != position:
            transform.world_position = position
        if glm.length(transform.world_rotation - rotation) > 2e-7:
            transform.world_rotation = rotation

    def turn(self, sensitivity: float, *drag_buttons: str) -> glm.vec2:
        """Degrees of (yaw, pitch) asked for by the look action and a captured or dragged mouse."""
        assert self.input
        turn = self.input.vector("look") * glm.vec2(-1, 1) * STICK_DEGREES * self.dt
        if self.input.captured or dragging(self.input, *drag_buttons):
            turn -= self.input.mouse_delta * sensitivity
        return turn


class Control(Checked):
    """A component that moves its entity's camera."""

    __slots__ = ()

    def drive(self, rig: Rig) -> None:
        """Read the input, if there is any, and pose the camera."""
        raise NotImplementedError


def dragging(controls: Input, *buttons: str) -> bool:
    return any(map(controls.down, buttons))


def heading(direction: glm.vec3) -> tuple[float, float]:
    """The yaw and pitch that point -Z along a direction."""
    x, y, z = direction
    level = math.hypot(x, z)
    yaw = math.atan2(-x, -z) if level > 1e-7 * abs(y) else 0.0
    return math.degrees(yaw), math.degrees(math.atan2(y, level))


def ahead(yaw: float, pitch: float) -> glm.vec3:
    return glm.vec3(from_euler(yaw, pitch, 0) * glm.vec3(0, 0, -1))


def tilted(pitch: float, by: float, low: float = -STEEPEST, high: float = STEEPEST) -> float:
    """A pitch after a turn. One that was set past a limit may stay there, but go no further."""
    return min(max(pitch + by, min(low, pitch)), max(high, pitch))
