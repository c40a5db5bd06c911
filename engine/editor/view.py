"""The editor's own camera, which is on no entity, and so in no scene."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray
from pyglm import glm

from engine.input.state import Input
from engine.model import Bounds
from engine.model.color import ColorLike
from engine.scene import Camera, Transform
from engine.scene.framing import framing

_DEGREES_A_PIXEL = 0.3
_ZOOM = 0.85  # The distance left after one notch.
_GRID_LINES = 20  # On each side of the middle.
_AXES = {"#e5534b": (1, 0, 0), "#57ab5a": (0, 1, 0), "#539bf5": (0, 0, 1)}


class View:
    """It looks at `pivot` from `distance`. Each viewport has one."""

    def __init__(self) -> None:
        self.camera, self.pivot = Camera(), glm.vec3(0, 0.5, 0)
        self.yaw, self.pitch, self.distance = 30.0, -25.0, 10.0

    @property
    def eye(self) -> Transform:
        eye = Transform(euler=(self.yaw, self.pitch, 0))
        eye.position = self.pivot - eye.forward * self.distance
        return eye

    def frame(self, box: Bounds, aspect: float) -> None:
        self.pivot = glm.vec3(box.center)
        if box.radius:
            eye = framing(box, aspect, self.camera.fov, self.yaw, self.pitch)
            self.distance = 1.3 * glm.distance(eye.position, self.pivot)

    def steer(self, controls: Input, height: float, dt: float, dragging: bool) -> None:
        """The right button looks about and flies; the middle one orbits or, with Shift, pans."""
        eye, delta = self.eye, controls.mouse_delta
        self.distance = min(max(self.distance * _ZOOM**controls.wheel, 1e-3), 1e6)
        if not dragging:
            return
        if controls.down("shift") and not controls.down("mouse_right"):
            metres = 2 * self.camera.half_extent(1)[1] * self.distance / height  # Of a pixel.
            self.pivot += (eye.up * delta.y - eye.right * delta.x) * metres
            return
        self.yaw -= delta.x * _DEGREES_A_PIXEL
        self.pitch = min(max(self.pitch - delta.y * _DEGREES_A_PIXEL, -89.9), 89.9)
        if controls.down("mouse_right"):
            move = controls.vector("move")
            speed = self.distance * (3 if controls.down("shift") else 1)
            way = eye.right * move.x + eye.forward * move.y + glm.vec3(0, controls.axis("rise"), 0)
            self.pivot = eye.position + way * speed * dt + self.eye.forward * self.distance

    def matrices(self, aspect: float) -> tuple[glm.mat4x4, glm.mat4x4]:
        """The view's and the projection's."""
        near, far = self.distance / 100, self.distance * 1000
        projection = glm.perspective(math.radians(self.camera.fov), aspect, near, far)
        return glm.inverse(self.eye.world_matrix), projection

    def grid(self) -> list[tuple[NDArray[np.float64], NDArray[np.float64], ColorLike]]:
        """Starts, ends and a colour: lines on the ground, a power of ten apart, and the axes."""
        step = 10.0 ** math.floor(math.log10(self.distance / 3))
        middle = np.round(np.array(self.pivot) / step) * step * (1, 0, 1)
        offsets = np.arange(-_GRID_LINES, _GRID_LINES + 1)[:, None] * step
        reach, (x, _, z) = _GRID_LINES * step, np.eye(3)
        lines: list[tuple[NDArray[np.float64], NDArray[np.float64], ColorLike]] = []
        for along, across in ((x, z), (z, x)):
            centres = middle + offsets * across
            centres = centres[np.abs(centres @ across) > step / 2]  # An axis is there.
            lines.append(
                (centres - along * reach, centres + along * reach, (0.3, 0.32, 0.36, 0.45))
            )
        for color, axis in _AXES.items():
            centre, half = middle * axis, np.array(axis) * reach
            ends = (
                (centre, centre + half / _GRID_LINES) if axis[1] else (centre - half, centre + half)
            )
            lines.append((*ends, color))
        return lines
