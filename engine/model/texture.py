"""An image and the way it is sampled."""

from __future__ import annotations

import math
import operator
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from engine.geometry.arrays import Bytes, Floats
from engine.model.pixels import Pixels
from engine.schema.checks import require_choice

if TYPE_CHECKING:
    from PIL import Image

Wrap: TypeAlias = Literal["repeat", "clamp", "mirror"]
Filter: TypeAlias = Literal["linear", "nearest"]
Channel: TypeAlias = Literal["r", "g", "b", "a"]
TextureLike: TypeAlias = "Texture | Pixels | str | os.PathLike[str] | Image.Image | ArrayLike"


class Texture:
    """An image for a material, from a path, a Pillow image or an array (top row first).

    UV (0, 0) is the image's top left. UVs are scaled, turned anticlockwise by `rotation` degrees,
    then offset. `channel` picks what a one-number map reads, in place of glTF's convention. The
    material's slot decides whether the image is sRGB. `max_mipmap` is the most times that it is
    halved for distance: 4 keeps an atlas's tiles of 16 pixels apart. Settings are fixed: see
    `replace`.
    """

    not_a_component = "give it to a Material, as color_map= or another map"

    def __init__(
        self,
        source: TextureLike,
        *,
        wrap: Wrap | tuple[Wrap, Wrap] = "repeat",
        filter: Filter = "linear",
        mipmaps: bool = True,
        max_mipmap: int | None = None,
        uv_set: int = 0,
        offset: tuple[float, float] = (0.0, 0.0),
        scale: float | tuple[float, float] = (1.0, 1.0),
        rotation: float = 0.0,
        channel: Channel | None = None,
    ) -> None:
        self.image = _pixels(source)
        self.wrap = (wrap, wrap) if isinstance(wrap, str) else (wrap[0], wrap[1])
        self.filter, self.mipmaps, self.uv_set, self.channel = filter, mipmaps, uv_set, channel
        self.max_mipmap = None if max_mipmap is None else operator.index(max_mipmap)
        self.offset = (float(offset[0]), float(offset[1]))
        width, height = np.broadcast_to(scale, 2).tolist()
        self.scale = (float(width), float(height))
        self.rotation = float(rotation)
        for mode in self.wrap:
            require_choice("wrap", mode, get_args(Wrap))
        require_choice("filter", filter, get_args(Filter))
        require_choice("uv_set", uv_set, (0, 1))
        require_choice("channel", channel, (None, *get_args(Channel)))
        if (self.max_mipmap or 0) < 0:
            raise ValueError(f"max_mipmap is a number of halvings, or None, not {max_mipmap}")
        if not math.isfinite(sum((*self.offset, *self.scale, rotation))):
            raise ValueError("a texture's offset, scale and rotation must be finite")
        self._fixed = True

    def __setattr__(self, name: str, value: object) -> None:
        if "_fixed" in self.__dict__:
            raise AttributeError(f"a Texture's settings are fixed: use replace({name}=...)")
        self.__dict__[name] = value

    @staticmethod
    def blank(size: tuple[int, int]) -> Texture:
        """A clear texture of (width, height), for a camera to draw on."""
        return Texture(np.zeros((size[1], size[0], 4), np.uint8), wrap="clamp")

    @property
    def pixels(self) -> Bytes:
        """The read-only (height, width, 4) uint8 image."""
        return self.image.array

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.image.size

    @property
    def settings(self) -> dict[str, Any]:
        """The keyword arguments that make this texture again."""
        return {k: v for k, v in self.__dict__.items() if k not in ("image", "_fixed")}

    @property
    def uv_matrix(self) -> Floats | None:
        """The (2, 3) map from a mesh's UVs to the image's, or None if they are the same."""
        if (self.offset, self.scale, self.rotation) == ((0, 0), (1, 1), 0):
            return None
        cos, sin = math.cos(math.radians(self.rotation)), math.sin(math.radians(self.rotation))
        (u, v), (x, y) = self.scale, self.offset
        return np.array([[cos * u, sin * v, x], [-sin * u, cos * v, y]], np.float32)

    def update(self, pixels: ArrayLike | Image.Image) -> None:
        """Change the image, for every texture and material that shares it."""
        self.image.update(pixels)

    def replace(self, **changes: Any) -> Texture:
        """A texture that shares this image and samples it differently."""
        return Texture(self.image, **self.settings | changes)

    def __repr__(self) -> str:
        return f"<Texture {self.size[0]}x{self.size[1]} {self.image.path or 'in memory'}>"


def _pixels(source: TextureLike) -> Pixels:
    if isinstance(source, Texture):
        return source.image
    if isinstance(source, Pixels):
        return source
    if isinstance(source, str | os.PathLike):
        return Pixels.read(Path(source))
    return Pixels(source)
