"""A camera's or a light's view of the world, as numbers."""

from __future__ import annotations

import math
from array import array
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from pyglm import glm

from engine.geometry.arrays import Bools, Floats
from engine.scene.camera import Camera
from engine.scene.transform import Transform

ROUNDING = 3e-7  # How far off a float32 sphere can be, as a share of its distance from the origin.


@dataclass(eq=False)
class Viewpoint:
    """Where a picture or a shadow map is taken from, and what it takes in, in world space."""

    eye: Floats  # (3,)
    axes: Floats  # (3, 3): right, up and forward, a row each.
    half: tuple[float, float]  # Width and height; at a distance of 1 if `perspective`.
    perspective: bool
    near: float
    far: float
    centre: tuple[float, float] = field(default=(0, 0), kw_only=True)  # The axis, in clip space.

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
        return _view_from(transform.world_matrix.to_tuple(), camera.shift, *lens)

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
        forward, start = self._depth_plane
        return spheres @ forward - start

    @cached_property
    def _depth_plane(self) -> tuple[Floats, np.float32]:
        forward = self.axes[2]
        return np.array([*forward.tolist(), 0], np.float32), np.float32(forward @ self.eye)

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
        (width, height), (x, y), eye = self.half, self.centre, glm.dvec3(self.eye.tolist())
        right, up, forward = map(glm.dvec3, self.axes.tolist())
        planes = [(right, width + x * width), (-right, width - x * width)]
        planes += [(-up, height + y * height), (up, height - y * height)]
        if self.perspective:
            planes = [(glm.normalize(inward + reach * forward), 0.0) for inward, reach in planes]
        planes += [(forward, -self.near)] * front + [(-forward, self.far)] * (self.far < math.inf)
        margin = ROUNDING * glm.length(eye)
        return np.array([(*n, 1, glm.dot(n, eye) - d - margin) for n, d in planes], np.float32)

    def block(self, size: tuple[int, int], exposure: float = 1.0, time: float = 0.0) -> bytes:
        """The contents of shaders/view.glsl's block."""
        (width, height), (x, y), near, far = self.half, self.centre, self.near, self.far
        right, up, forward = self.axes.tolist()
        if self.perspective:
            scale = 1.0 if far == math.inf else (far + near) / (far - near)
            last = glm.dvec4(0, 0, -near * (scale + 1), 0)
        else:
            scale, last = 2 / (far - near), glm.dvec4(x, y, -(far + near) / (far - near), 1)
        numbers: list[float] = []
        eye = self.eye.tolist()
        for r, u, f, exact, rounded in zip(right, up, forward, eye, array("f", eye), strict=True):
            w = f * self.perspective
            numbers += (column := (r / width + x * w, y * w - u / height, f * scale, w))
            last += glm.dvec4(column) * (rounded - exact)  # Far out, a sun's eye is no float32.
        numbers += [*last, *eye, time, *right, width, *up, height]
        numbers += [*forward, self.perspective, 1 / size[0], 1 / size[1], exposure, 0, x, y, 0, 0]
        return array("f", numbers).tobytes()


@lru_cache(maxsize=16)
def _view_from(columns: Any, shift: tuple[float, float], *lens: Any) -> Viewpoint:
    """The same object for as long as a camera stands still. Its scale plays no part."""
    _, up, back, eye = (glm.dvec3(column[:3]) for column in columns)
    right = glm.cross(up, back)
    if not glm.length2(right):
        raise ValueError("a camera cannot see with a scale of zero")
    right, forward = glm.normalize(right), -glm.normalize(back)
    axes = np.array([*right, *glm.cross(right, forward), *forward]).reshape(3, 3)
    return Viewpoint(np.array([*eye]), axes, *lens, centre=(2 * shift[0], 2 * shift[1]))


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
