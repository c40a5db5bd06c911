"""The light that comes from all around, and the air in between."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from engine.geometry.arrays import Floats
from engine.model.color import Color, ColorLike


class Environment:
    """A panorama that lights the scene: a .hdr or .exr file, an array, or the built-in sky.

    An array is (height, width, 3) linear light. `background` is "sky", "transparent" or a colour,
    which shows exactly as given. `rotation` turns the panorama about Y, in degrees.
    """

    __slots__ = ("__weakref__", "background", "intensity", "panorama", "path", "rotation")

    def __init__(
        self,
        source: str | os.PathLike[str] | Floats | None = None,
        background: ColorLike = "sky",
        intensity: float = 1.0,
        rotation: float = 0.0,
    ) -> None:
        self.background, self.intensity, self.rotation = background, intensity, rotation
        self.path: Path | None = None
        self.panorama: Floats | None = None
        if isinstance(source, str | os.PathLike):
            from engine.formats.panorama import read_panorama

            self.path = Path(source).absolute()
            self.panorama = read_panorama(Path(source))
        elif source is not None:
            self.panorama = np.array(source, np.float32)
            if self.panorama.shape[2:] != (3,) or not self.panorama.size:
                raise ValueError(f"a panorama is (height, width, 3), not {self.panorama.shape}")
            if not 0 <= self.panorama.min() <= self.panorama.max() < math.inf:
                raise ValueError("a panorama's light must be finite and not negative")

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "background" and not (
            isinstance(value, str) and value in ("sky", "transparent")
        ):
            value = Color.of(value)
        elif name in ("intensity", "rotation") and not math.isfinite(value):
            raise ValueError(f"an environment's {name} must be finite, not {value!r}")
        object.__setattr__(self, name, value)


@dataclass(frozen=True)
class Fog:
    """Haze for `world.fog`: past `start` metres, each further `distance` hides 95% of a thing."""

    color: ColorLike = "#c8d4e0"
    distance: float = 100.0
    start: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "color", Color.of(self.color))
        if not (self.distance > 0 and 0 <= self.start < math.inf):
            raise ValueError("a fog's distance must be positive, and its start not negative")
