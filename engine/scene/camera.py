"""Points of view."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from pyglm import glm

from engine.geometry.arrays import Floats
from engine.model.shader import Effect
from engine.model.texture import Texture
from engine.scene.transform import Transform
from engine.schema import Component, TakesFields, checks, field
from engine.schema.vectors import Vec3

ToneMap: TypeAlias = Literal["neutral", "aces", "none"]
DebugView: TypeAlias = Literal["wireframe", "normals", "tangents", "uvs", "bounds", "bones"]
_SIZE = checks.numbers(2, checks.positive)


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
    shift: tuple[float, float] = field(
        (0.0, 0.0),
        convert=checks.numbers(2),
        doc="Where the view axis meets the picture: right and down from its middle, in fractions.",
    )
    pixel_aspect: float = field(1.0, above=0, doc="A pixel's width over its height.")

    def __post_init__(self) -> None:
        self.check_range()
        for each in self.fields.values():  # Defaults are slower to read, and each frame reads all.
            self.set_field(each, self.get_field(each))

    def shows(self, layer: str) -> bool:
        """Whether it draws this layer. What has no `RenderLayer` is on "default"."""
        return (self.layers is None or layer in self.layers) and layer not in self.ignores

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

    @classmethod
    def from_intrinsics(cls, matrix: ArrayLike, size: tuple[int, int], **settings: Any) -> Self:
        """From OpenCV's 3x3 matrix K, for pictures of (width, height) or of that shape.

        As there, the centre of the top left pixel is (0, 0). It takes no skew or distortion.
        """
        k, (width, height) = np.asarray(matrix, float), _SIZE(size, "a picture's size")
        if k.shape != (3, 3) or not np.allclose(k.flat[[1, 3, 6, 7, 8]], (0, 0, 0, 0, 1)):
            raise ValueError(f"intrinsics are [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], not {k}")
        fx, fy = (checks.positive(focal, "a focal length") for focal in k.diagonal()[:2])
        shift = (k[0, 2] + 0.5) / width - 0.5, (k[1, 2] + 0.5) / height - 0.5
        fov = math.degrees(2 * math.atan(height / 2 / fy))
        return cls(fov=fov, shift=shift, pixel_aspect=fy / fx, **settings)

    def intrinsics(self, size: tuple[int, int]) -> Floats:
        """OpenCV's 3x3 matrix K for a frame of (width, height): see `from_intrinsics`."""
        if self.height is not None:
            raise ValueError("an orthographic camera has no intrinsics")
        (fx, fy), (cx, cy) = self._pixel_map(size)
        return np.array([[fx, 0, cx - 0.5], [0, fy, cy - 0.5], [0, 0, 1]])

    def half_extent(self, aspect: float) -> tuple[float, float]:
        """Half the width and height seen: at a distance of 1, or at any if orthographic."""
        half = math.tan(math.radians(self.fov) / 2) if self.height is None else self.height / 2
        return half * aspect * self.pixel_aspect, half

    def _pixel_map(self, size: tuple[float, float]) -> tuple[Floats, Floats]:
        """Pixels for each unit off the view axis, and its place from the top left corner."""
        size = _SIZE(size, "a picture's size")
        corner, extent = np.reshape(self.viewport or (0, 0, 1, 1), (2, 2)) * size
        scale = extent / 2 / self.half_extent(extent[0] / extent[1])
        return scale, corner + extent * np.add(self.shift, 0.5)

    def rays(
        self, transform: Transform, size: tuple[int, int], pixels: ArrayLike | None = None
    ) -> tuple[Floats, Floats]:
        """World origins and unit directions through (..., 2) pixels, or through (height, width).

        Pixels are (column, row) as in OpenCV: the centre of the top left one is (0, 0).
        """
        if pixels is None:
            pixels = np.indices(size[::-1])[::-1].transpose(1, 2, 0)
        (scale, centre), (eye, axes) = self._pixel_map(size), _eye_and_axes(transform)
        offsets = (_rows_of(2, pixels) + 0.5 - centre) / scale @ axes[:2]
        if self.height is not None:
            return eye + offsets, np.broadcast_to(axes[2], offsets.shape)
        offsets += axes[2]
        directions = offsets / np.linalg.norm(offsets, axis=-1, keepdims=True)
        return np.broadcast_to(eye, offsets.shape), directions

    def project_points(
        self, transform: Transform, points: ArrayLike, size: tuple[int, int]
    ) -> Floats:
        """The pixels, as `rays` takes them, of (..., 3) world points; NaN behind the camera."""
        (scale, centre), (eye, axes) = self._pixel_map(size), _eye_and_axes(transform)
        seen = (_rows_of(3, points) - eye) @ axes.T
        depth = seen[..., 2:]
        divisor = np.where(depth > 0, depth if self.height is None else 1.0, np.nan)
        return np.asarray(seen[..., :2] / divisor * scale + centre - 0.5)

    def ray(
        self, transform: Transform, point: tuple[float, float], size: tuple[Any, Any]
    ) -> tuple[glm.vec3, glm.vec3]:
        """The world origin and unit direction through a point, from the frame's top left corner."""
        origin, direction = self.rays(transform, size, (point[0] - 0.5, point[1] - 0.5))
        return Vec3(*origin), Vec3(*direction)

    def project(
        self, transform: Transform, point: glm.vec3, size: tuple[Any, Any]
    ) -> tuple[float, float] | None:
        """Where a world point shows, from the frame's top left corner; None if it is behind."""
        x, y = (self.project_points(transform, tuple(point), size) + 0.5).tolist()
        return None if math.isnan(x) else (x, y)


def _eye_and_axes(transform: Transform) -> tuple[Floats, Floats]:
    """Right, down and ahead in world space, a row each."""
    axes = transform.right, -transform.up, transform.forward
    return np.array(tuple(transform.world_position)), np.array([tuple(axis) for axis in axes])


def _rows_of(length: int, values: ArrayLike) -> Floats:
    array = np.asarray(values, float)
    if array.shape[-1:] != (length,):
        raise ValueError(f"expected an array of (..., {length}), not {array.shape}")
    return array
