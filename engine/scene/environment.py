"""The light that comes from all around, and the air in between."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from engine.geometry.arrays import Floats
from engine.model.color import Color, ColorLike
from engine.model.fields import ColorField, to_color
from engine.schema import Record, field


def _background(value: Any, label: str) -> Any:
    is_named = isinstance(value, str) and value in ("sky", "transparent")
    return value if is_named else to_color(value, label)


def _source(value: Any, label: str) -> Path | Floats:
    if isinstance(value, str | os.PathLike):
        return Path(value).absolute()
    panorama = np.array(value, np.float32)
    if panorama.shape[2:] != (3,) or not panorama.size:
        raise ValueError(f"a panorama is (height, width, 3), not {panorama.shape}")
    if not 0 <= panorama.min() <= panorama.max() < math.inf:
        raise ValueError("a panorama's light must be finite and not negative")
    panorama.flags.writeable = False  # Renderers keep what they made of it.
    return panorama


class Environment(Record):
    """A panorama that lights the scene: a .hdr or .exr file, an array, or the built-in sky.

    An array is (height, width, 3) linear light. `background` is "sky", "transparent" or a colour,
    which shows exactly as given. `rotation` turns the panorama about Y.
    """

    not_a_component = "set world.environment"
    shared = True
    blank_content = None

    source: str | os.PathLike[str] | Floats | None = field(None, convert=_source, readonly=True)
    background: ColorLike = field("sky", convert=_background)
    intensity: float = 1.0
    rotation: float = field(0.0, unit="degrees", periodic=True)

    def __post_init__(self) -> None:
        self._panorama = self.source if isinstance(self.source, np.ndarray) else None
        if self.path:
            from engine.formats.panorama import read_panorama

            self._panorama = read_panorama(self.path)

    @property
    def path(self) -> Path | None:
        """The panorama's file, if it came from one."""
        return self.source if isinstance(self.source, Path) else None

    @property
    def panorama(self) -> Floats | None:
        """The light from each direction; None for the built-in sky."""
        return self._panorama

    def __reduce__(self) -> tuple[Any, ...]:
        return object.__new__, (type(self),), vars(self)  # With the panorama, to need no file.

    def content(self) -> Floats | None:
        """Internal: a `source` that needs no file."""
        return self._panorama

    @property
    def settings(self) -> dict[str, Any]:
        """Internal: the constructor's other keywords."""
        return {name: value for name, value in self.to_state().items() if name != "source"}


class IndirectLight(Record, eq=True):
    """Bounced and blocked light, for `world.indirect_light`. There is nothing to place or bake."""

    not_a_component = "set world.indirect_light"

    spacing: float = field(
        0.4,
        above=0,
        unit="m",
        doc="The most between probes near the camera. They reach 200 times as far.",
    )


class Fog(Record, eq=True):
    """Haze for `world.fog`: past `start` metres, each further `distance` hides 95% of a thing."""

    not_a_component = "set world.fog"

    color: ColorField = ColorField(Color(200 / 255, 212 / 255, 224 / 255))
    distance: float = field(100.0, above=0, high=math.inf, unit="m")
    start: float = field(0.0, low=0, unit="m")
