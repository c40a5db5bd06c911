"""What the camera controls share."""

from __future__ import annotations

import math
from dataclasses import dataclass

from pyglm import glm

from engine.input.state import Input
from engine.scene.assets import Loads
from engine.scene.camera import Camera
from engine.scene.orientation import euler_of, from_euler
from engine.scene.scene import Scene
from engine.scene.transform import Transform
from engine.schema import Component
from engine.schema.vectors import Vec3

STICK_DEGREES = 150.0  # Turned each second by a stick at full tilt.
STEEPEST = 89.0


@dataclass(slots=True)
class ControlledCamera:
    """A controlled camera in one step. With no `input`, it is only being placed."""

    scene: Scene
    entity: int
    transform: Transform
    camera: Camera
    aspect: float
    input: Input | None
    dt: float

    @property
    def unplaced(self) -> bool:
        return self.transform.position == glm.vec3() and self.transform.rotation == glm.quat()

    @property
    def loading(self) -> bool:
        loads = self.scene.resource(Loads)
        return bool(loads.asked or loads.jobs)

    def move(self, position: glm.vec3) -> None:
        """Put the camera there in world space. One that stays put is not marked as changed."""
        if self.transform.world_position != position:
            self.transform.world_position = position

    def pose(self, position: glm.vec3, yaw: float, pitch: float) -> None:
        self.move(position)
        transform, rotation = self.transform, from_euler(yaw, pitch, 0)
        if math.dist(transform.world_rotation.to_tuple(), rotation.to_tuple()) > 2e-7:
            transform.world_rotation = rotation

    def turn(self, sensitivity: float, *drag_buttons: str) -> glm.vec2:
        """Degrees of (yaw, pitch) asked for by the look action and a captured or dragged mouse."""
        assert self.input
        turn = self.input.vector("look") * glm.vec2(-1, 1) * STICK_DEGREES * self.dt
        if self.input.captured or dragging(self.input, *drag_buttons):
            turn -= self.input.mouse_delta * sensitivity
        return turn


class Control(Component):
    """A component that moves its entity's camera."""

    requires = (Transform,)

    def drive(self, rig: ControlledCamera) -> None:
        """Internal: read the input, if there is any, and pose the camera."""
        raise NotImplementedError

    def fill(self, **settings: object) -> None:
        """Internal: set those of these settings that are None."""
        for name, value in settings.items():
            if getattr(self, name) is None:
                setattr(self, name, value)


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


def level_direction(camera: Transform, move: glm.vec2) -> glm.vec3:
    """A (right, forward) move as the camera sees it, as a level direction in world space."""
    yaw = euler_of(camera.world_rotation)[0]
    return Vec3(from_euler(yaw, 0, 0) * glm.vec3(move.x, 0, -move.y))
