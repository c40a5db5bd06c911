"""The light that comes from all around, and the air in between."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import KW_ONLY
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from engine.geometry.arrays import Floats
from engine.model.color import Color, ColorLike, color_or_grey
from engine.model.fields import ColorField, to_color
from engine.model.texture import Texture, TextureLike
from engine.schema import Component, Field, Record, checks, field


def _background(value: Any, label: str) -> Any:
    is_named = isinstance(value, str) and value in ("sky", "transparent")
    return value if is_named else to_color(value, label)


_ambient = checks.naming(color_or_grey)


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


_Pictures: TypeAlias = "TextureLike | Sequence[TextureLike] | None"


class _Backdrop(Field[Texture | list[Texture] | None, _Pictures]):
    """One picture, or a cube's six."""

    def check(self, value: Any) -> Any:
        if value is None:
            return None
        several = isinstance(value, list | tuple)
        if several and len(value) != 6:
            raise ValueError(
                f"{self.label} is one picture or a list of six (right, left, top, bottom, front, "
                f"back), not of {len(value)}"
            )
        pictures = value if several else [value]
        textures = [each if isinstance(each, Texture) else Texture(each) for each in pictures]
        return textures if several else textures[0]


class Environment(Record):
    """A panorama that lights the scene: a .hdr or .exr file, an array, or the built-in sky.

    An array is (height, width, 3) linear light. `background` is "sky", "transparent" or a colour,
    which shows exactly as given. `rotation` turns the panorama about Y. An `ambient` colour lights
    evenly in the sky's place. A `backdrop` shows in the background's place, and lights nothing: a
    photograph that fills the view, or a cube map's right, left, top, bottom, front and back.
    """

    not_a_component = "set world.environment"
    shared = True
    blank_content = None

    source: str | os.PathLike[str] | Floats | None = field(None, convert=_source, readonly=True)
    background: ColorLike = field("sky", convert=_background)
    intensity: float = 1.0
    rotation: float = field(0.0, unit="degrees", periodic=True)
    _: KW_ONLY
    ambient: Field[Color | None, ColorLike | float | None] = field(None, convert=_ambient)
    backdrop: _Backdrop = _Backdrop(None)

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

    @property
    def pictures(self) -> list[Texture]:
        """Internal: those of the backdrop, which has none, one or six."""
        return [self.backdrop] if isinstance(self.backdrop, Texture) else self.backdrop or []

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


class Atmosphere(Component, eq=True, kw_only=True):
    """Air around the world, for the entity of a `Light.sun()`: turn that for day, dusk and night.

    It becomes the environment's sky, and colours the sunlight and the fog. Stars turn with the sun.
    """

    haze: float = field(1.0, low=0, high=50, doc="Dust and damp: 0 is pure air, 10 a murky day.")
    ground: ColorField = ColorField(Color(0.45, 0.45, 0.42), doc="Of the land below the horizon.")
    night: ColorField = ColorField(Color(0.13, 0.16, 0.26), doc="The sky's glow without the sun.")
    stars: float = field(1.0, low=0, doc="How bright they are.")
    sun_size: float = field(1.5, low=0, high=90, unit="degrees", doc="The width of the disc.")


class Fog(Record, eq=True):
    """Haze for `world.fog`: past `start` metres, each further `distance` hides 95% of a thing.

    Under an `Atmosphere` it has the horizon's colours, tinted by any `color` but the usual.
    """

    not_a_component = "set world.fog"

    color: ColorField = ColorField(Color(200 / 255, 212 / 255, 224 / 255))
    distance: float = field(100.0, above=0, high=math.inf, unit="m")
    start: float = field(0.0, low=0, unit="m")
