"""Points of view."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self, TypeAlias, get_args

from pyglm import glm

from engine.ecs.owned import Owned
from engine.model.shader import Effect
from engine.model.texture import Texture, require_choice
from engine.scene.transform import Transform

ToneMap: TypeAlias = Literal["neutral", "aces", "none"]
DebugView: TypeAlias = Literal["wireframe", "normals", "tangents", "uvs", "bounds", "bones"]


@dataclass(slots=True, eq=False)
class Camera(Owned):
    """An owned component that looks down its entity's -Z.

    `fov` is vertical, in degrees; a `height` in metres makes the camera orthographic instead.
    `near` and `far` fit what is in view unless they are given. `viewport` is (left, top, width,
    height) as fractions of the frame; `target` is a texture to draw on instead. A camera that is
    not `active`, such as one from a model, draws only when it is asked for by entity.
    `ambient_occlusion` and `bloom` are strengths, where 0 is off and 1 is usual.
    """

    requires = (Transform,)

    fov: float = 45.0
    near: float | None = None
    far: float | None = None
    tone_map: ToneMap = "neutral"
    exposure: float = 1.0
    height: float | None = None
    viewport: tuple[float, float, float, float] | None = None
    target: Texture | None = None
    active: bool = True
    ambient_occlusion: float = 0.0
    bloom: float = 0.0
    effects: list[Effect] = field(default_factory=list)
    debug: DebugView | None = None

    def __post_init__(self) -> None:
        self.check_range()

    def check_range(self) -> None:
        """Raise unless `near` and `far` make sense together."""
        if self.near is not None and self.near <= 0 and self.height is None:
            raise ValueError(f"a perspective camera's near must be positive, not {self.near}")
        if self.near is not None and self.far is not None and self.far <= self.near:
            raise ValueError(f"a camera's far ({self.far}) must be past its near ({self.near})")

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "tone_map":
            require_choice(name, value, get_args(ToneMap))
        elif name == "debug":
            require_choice(name, value, (None, *get_args(DebugView)))
        elif name in _RULES and not _RULES[name][0](value):
            raise ValueError(f"a camera's {name} is {_RULES[name][1]}, not {value!r}")
        object.__setattr__(self, name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        settings = {each.name: getattr(self, each.name) for each in fields(self)}
        settings["effects"] = list(self.effects)
        return type(self), tuple(settings.values())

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
            return eye, glm.normalize(transform.forward + offset)
        return eye + offset, transform.forward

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


def _is_viewport(box: Any) -> bool:
    left, top, width, height = box or (0, 0, 1, 1)
    return bool(0 <= left < left + width <= 1.001 and 0 <= top < top + height <= 1.001)


_STRENGTH = (lambda value: 0 <= value < math.inf, "finite and not negative")
_RULES: dict[str, tuple[Any, str]] = {
    "fov": (lambda value: 0 < value < 180, "between 0 and 180 degrees"),
    "near": (lambda value: value is None or math.isfinite(value), "a finite distance or None"),
    "far": (lambda value: value is None or value > 0, "a positive distance or None"),
    "height": (lambda value: value is None or 0 < value < math.inf, "positive or None"),
    "viewport": (_is_viewport, "(left, top, width, height) within 0 to 1"),
    "target": (lambda value: isinstance(value, Texture | None), "a Texture or None"),
    "effects": (lambda value: all(isinstance(e, Effect) for e in value), "a list of Effects"),
    "exposure": _STRENGTH,
    "ambient_occlusion": _STRENGTH,
    "bloom": _STRENGTH,
}
