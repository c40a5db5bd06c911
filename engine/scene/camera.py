"""Points of view."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal, Self, TypeAlias

from pyglm import glm

from engine.model.shader import Effect
from engine.model.texture import Texture
from engine.scene.transform import Transform
from engine.schema import Component, TakesFields, checks, field
from engine.schema.vectors import Vec3

ToneMap: TypeAlias = Literal["neutral", "aces", "none"]
DebugView: TypeAlias = Literal["wireframe", "normals", "tangents", "uvs", "bounds", "bones"]


def _viewport(box: Any, label: str) -> tuple[float, ...]:
    left, top, width, height = box = checks.numbers(4, checks.not_negative)(box, label)
    if not (left < left + width <= 1.001 and top < top + height <= 1.001):
        raise ValueError(f"{label} is (left, top, width, height) within 0 to 1, not {box!r}")
    return left, top, width, height


def _names(value: Any, label: str) -> tuple[str, ...]:
    return tuple(
        checks.listed(checks.instance(str))([value] if type(value) is str else value, label)
    )


class Camera(Component):
    """An owned component that looks down its entity's -Z.

    `near` and `far` fit what is in view unless they are given. A camera that is not `active`, such
    as one from a model, draws only when it is asked for by entity.
    """

    requires = (Transform,)

    fov: float = field(45.0, above=0, below=180, unit="degrees", doc="Vertical.")
    near: float | None = field(None, unit="m")
    far: float | None = field(None, above=0, high=math.inf, unit="m")
    tone_map: ToneMap = "neutral"
    exposure: float = field(1.0, low=0)
    height: float | None = field(None, above=0, unit="m", doc="Makes it orthographic.")
    viewport: tuple[float, float, float, float] | None = field(
        None, convert=_viewport, doc="Left, top, width and height, as fractions of the frame."
    )
    target: Texture | None = field(None, doc="A texture to draw on, in place of the frame.")
    active: bool = True
    ambient_occlusion: float = field(0.0, low=0, doc="0 is off, and 1 is usual.")
    bloom: float = field(0.0, low=0, doc="0 is off, and 1 is usual.")
    effects: list[Effect] = field(factory=list)
    debug: DebugView | None = None
    detail_error: float = field(
        1.0, low=0, unit="pixels", doc="How far simplified meshes may stray; 0 draws them whole."
    )
    layers: Sequence[str] | None = field(None, convert=_names, doc="The only layers that it shows.")
    ignores: Sequence[str] = field((), convert=_names, doc="`RenderLayer`s that it leaves out.")

    def shows(self, layer: str) -> bool:
        """Whether it draws this layer. What has no `RenderLayer` is on "default"."""
        return (self.layers is None or layer in self.layers) and layer not in self.ignores

    def __post_init__(self) -> None:
        self.check_range()

    def check_range(self) -> None:
        """Internal: raise unless `near` and `far` make sense together."""
        if self.near is not None and self.near <= 0 and self.height is None:
            raise ValueError(f"a perspective camera's near must be positive, not {self.near}")
        if self.near is not None and self.far is not None and self.far <= self.near:
            raise ValueError(f"a camera's far ({self.far}) must be past its near ({self.near})")

    @TakesFields
    @classmethod
    def orthographic(cls, height: float = 10.0, **settings: Any) -> Self:
        """A camera without perspective that sees `height` metres from bottom to top."""
        return cls(height=height, **settings)

    def half_extent(self, aspect: float) -> tuple[float, float]:
        """Half the width and height seen: at a distance of 1, or at any if orthographic."""
        half = math.tan(math.radians(self.fov) / 2) if self.height is None else self.height / 2
        return half * aspect, half

    def ray(
        self, transform: Transform, point: tuple[float, float], size: tuple[float, float]
    ) -> tuple[glm.vec3, glm.vec3]:
        """The world origin and unit direction through a pixel, from the top left of the frame."""
        left, top, width, height = self.viewport or (0, 0, 1, 1)
        across, upward = self.half_extent(size[0] * width / (size[1] * height))
        x = (2 * (point[0] / size[0] - left) / width - 1) * across
        y = (1 - 2 * (point[1] / size[1] - top) / height) * upward
        offset, eye = transform.right * x + transform.up * y, glm.vec3(transform.world_position)
        if self.height is None:
            return Vec3(eye), Vec3(glm.normalize(transform.forward + offset))
        return Vec3(eye + offset), transform.forward

    def project(
        self, transform: Transform, point: glm.vec3, size: tuple[float, float]
    ) -> tuple[float, float] | None:
        """The pixel at which a world point shows, or None if it is behind the camera."""
        left, top, width, height = self.viewport or (0, 0, 1, 1)
        across, upward = self.half_extent(size[0] * width / (size[1] * height))
        offset = glm.vec3(point) - transform.world_position
        depth = glm.dot(offset, transform.forward)
        if depth <= 0:
            return None
        depth = depth if self.height is None else 1.0
        x = glm.dot(offset, transform.right) / (depth * across)
        y = glm.dot(offset, transform.up) / (depth * upward)
        return (left + width * (1 + x) / 2) * size[0], (top + height * (1 - y) / 2) * size[1]
