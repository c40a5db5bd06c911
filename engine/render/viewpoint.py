"""A camera's or a light's view of the world, as numbers."""

from __future__ import annotations

import math
from array import array
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
from pyglm import glm

from engine.geometry.arrays import Bools, Floats
from engine.scene.camera import Camera
from engine.scene.transform import Transform

ROUNDING = 3e-7  # How far off a float32 sphere can be, as a share of its distance from the origin.
_AHEAD = glm.dvec3(0, 0, 1)


@dataclass(eq=False)
class Viewpoint:
    """Where a picture or a shadow map is taken from, and what it takes in, in world space."""

    eye: Floats  # (3,)
    axes: Floats  # (3, 3) float64: right, up and forward, a row each.
    half: tuple[float, float]  # Width and height; at a distance of 1 if `perspective`.
    perspective: bool
    near: float
    far: float
    centre: tuple[float, float] = field(default=(0, 0), kw_only=True)  # The axis, in clip space.
    _numbers: array[float] | None = field(default=None, init=False, repr=False)  # Of `block`.
    _ahead: tuple[Floats, float] | None = field(default=None, init=False, repr=False)

    @staticmethod
    def of(camera: Camera, transform: Transform, aspect: float) -> Viewpoint:
        """With no near or far of its own yet, if the camera has none: see `fitted`."""
        camera.check_range()
        lens = (
            camera.half_extent(aspect),
            camera.height is None,
            camera.near or 0,
            camera.far or math.inf,
        )
        return _view_from(transform.world_matrix.to_bytes(), camera.shift, *lens)

    @property
    def reach(self) -> tuple[float, float]:
        """As `half`, out to the sides that are further from the view axis."""
        return self.half[0] * (1 + abs(self.centre[0])), self.half[1] * (1 + abs(self.centre[1]))

    def points(self, depth: Floats) -> Floats:
        """The world positions of a picture's (height, width) depths; NaN where one is infinite."""
        across, down = (
            ((np.arange(count) * 2 + 1) / count - 1 - shift) * half
            for count, shift, half in zip(depth.shape[::-1], self.centre, self.half, strict=True)
        )
        offsets = across[:, None] * self.axes[0] - down[:, None, None] * self.axes[1]
        ahead = np.where(np.isfinite(depth), depth, np.nan)[..., None]
        spread = ahead if self.perspective else 1
        return np.asarray(self.eye + offsets * spread + ahead * self.axes[2], np.float32)

    def depths(self, spheres: Floats) -> Floats:
        """Of the centres of (n, 4) spheres."""
        if not self._ahead:
            forward = self.axes[2]
            self._ahead = np.array([*forward.tolist(), 0], np.float32), float(forward.dot(self.eye))
        return np.asarray(spheres.dot(self._ahead[0]) - self._ahead[1])

    def fitted(self, spheres: Floats) -> Viewpoint:
        """With a near and far that suit these visible spheres, where they were left open."""
        depths, radii = self.depths(spheres), spheres[:, 3]
        far = min(float((depths + radii).max(initial=0)) or 10.0, self.far)
        if not self.perspective:
            return replace(self, far=2 * max(far, self.near) + 10)
        fronts = depths - radii
        nearest_whole = float(fronts[fronts > 0].min(initial=math.inf))
        near = max(min(far / 1e4, 0.1, nearest_whole / 2), far / 1e7)
        return replace(self, near=max(near, min(float(fronts.min(initial=far)), far) / 50))

    def planes(self, front: bool = True) -> Floats:
        """(k, 5): x, y, z, 1 and a limit. The four sides come first."""
        eye, to_world = glm.dvec3(*self.eye.tolist()), glm.dmat3.from_bytes(self.axes.tobytes())
        planes = _sides(self.half, self.centre, self.perspective)
        planes += ((_AHEAD, -self.near),) * front + ((-_AHEAD, self.far),) * (self.far < math.inf)
        numbers, margin = array("f"), ROUNDING * glm.length(eye)
        for inward, reach in planes:
            normal = to_world * inward
            numbers.extend((normal.x, normal.y, normal.z, 1, glm.dot(normal, eye) - reach - margin))
        return np.ndarray((len(planes), 5), np.float32, numbers)

    def block(self, size: tuple[int, int], exposure: float = 1.0, time: float = 0.0) -> bytes:
        """The contents of shaders/view.glsl's block."""
        self._numbers = self._numbers or self._fixed_numbers()
        numbers = self._numbers[:]  # It has gaps for `time`, `u_pixel` and `u_exposure`.
        numbers[19], numbers[32], numbers[33] = time, 1 / size[0], 1 / size[1]
        numbers[34] = exposure
        return numbers.tobytes()

    def _fixed_numbers(self) -> array[float]:
        (width, height), (x, y), near, far = self.half, self.centre, self.near, self.far
        (right, up, forward), eye = self.axes.tolist(), self.eye.tolist()
        if self.perspective:
            scale = 1.0 if far == math.inf else (far + near) / (far - near)
            last = [0, 0, -near * (scale + 1), 0]
        else:
            scale, last = 2 / (far - near), [x, y, -(far + near) / (far - near), 1]
        numbers: list[float] = []
        for r, u, f, exact, rounded in zip(right, up, forward, eye, array("f", eye), strict=True):
            w = f * self.perspective
            numbers += (column := (r / width + x * w, y * w - u / height, f * scale, w))
            if rounded != exact:  # Far out, a sun's eye is no float32.
                last = [a + b * (rounded - exact) for a, b in zip(last, column, strict=True)]
        numbers += [*last, *eye, 0, *right, width, *up, height]
        return array("f", [*numbers, *forward, self.perspective, 0, 0, 0, 0, x, y, 0, 0])


@lru_cache(maxsize=16)
def _view_from(matrix: bytes, shift: tuple[float, float], *lens: Any) -> Viewpoint:
    """The same object for as long as a camera stands still. Its scale plays no part."""
    numbers = array("f", matrix).tolist()
    up, back = glm.dvec3(*numbers[4:7]), glm.dvec3(*numbers[8:11])
    right = glm.cross(up, back)
    if not glm.length2(right):
        raise ValueError("a camera cannot see with a scale of zero")
    right, forward = glm.normalize(right), -glm.normalize(back)
    rows = right.to_bytes() + glm.cross(right, forward).to_bytes() + forward.to_bytes()
    eye, axes = np.array(numbers[12:15]), np.ndarray((3, 3), float, rows)
    return Viewpoint(eye, axes, *lens, centre=(2 * shift[0], 2 * shift[1]))


@lru_cache(maxsize=64)
def _sides(
    half: tuple[float, float], centre: tuple[float, float], perspective: bool
) -> tuple[tuple[glm.dvec3, float], ...]:
    """Each one's inward normal along the view's axes, and its distance from the eye."""
    (width, height), (x, y), right, up = half, centre, glm.dvec3(1, 0, 0), glm.dvec3(0, 1, 0)
    sides = [(right, width + x * width), (-right, width - x * width)]
    sides += [(-up, height + y * height), (up, height - y * height)]
    if perspective:
        sides = [(glm.normalize(inward + reach * _AHEAD), 0.0) for inward, reach in sides]
    return tuple(sides)


@np.errstate(invalid="ignore", over="ignore")
def inside(planes: Floats, spheres: Floats) -> Bools:
    """Which (n, 4) spheres are not wholly behind any plane."""
    passed: Bools = np.logical_and.reduce(planes[:, :4] @ spheres.T >= planes[:, 4:])
    return passed


def axes_along(forward: Floats) -> Floats:
    """Right, up and forward for a light; `basis_around` in shaders/common.glsl gives the same."""
    ahead = glm.dvec3(forward.tolist())
    hint = glm.dvec3(0, 1, 0) if abs(ahead.y) < 0.99 else glm.dvec3(1, 0, 0)
    right = glm.normalize(glm.cross(ahead, hint))
    return np.array([*right, *glm.cross(right, ahead), *ahead]).reshape(3, 3)
