"""One image that holds every glyph and shape in use, so that a whole HUD is one draw."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TypeAlias

import numpy as np

from engine.geometry.arrays import Bytes
from engine.model.pixels import Pixels
from engine.model.texture import Texture

# A box about the pen in pixels, the same box in the atlas as UVs, and whether it has colours.
Region: TypeAlias = tuple[float, float, float, float, float, float, float, float, bool]

_USUAL_SIDE = 1024  # It grows past this only if one frame needs more.
_LARGEST_SIDE = 4096
_LARGEST_GLYPH = 512


class AtlasFullError(Exception):
    """Call `Atlas.start_over` and draw everything again."""


class Atlas:
    """Regions packed in shelves, a clear texel apart. All but emoji are white.

    With a `margin` of clear texels around each, the texture has mipmaps.
    """

    def __init__(self, margin: int = 0) -> None:
        self._margin = margin
        self.largest_glyph = _LARGEST_GLYPH  # Larger text is drawn at this size, and stretched.
        self._clear(256, 256)

    def _clear(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.regions: dict[Hashable, Region] = {}
        self.placed: dict[Hashable, tuple[bytes, bytes]] = {}  # Quads that `lettering` keeps.
        self._image = np.full((height, width, 4), (255, 255, 255, 0), np.uint8)
        pixels = Pixels(self._image[:], copy=False)  # A view, which shows each new region.
        self.texture = Texture(pixels, wrap="clamp", mipmaps=self._margin > 0)
        self._shelves: dict[int, tuple[int, int]] = {}  # By height: the next free x, and y.
        self._bottom = 1

    def start_over(self, again: bool) -> None:
        """Forget every region. `again` says that one frame's alone did not fit."""
        if not again:
            self.largest_glyph = _LARGEST_GLYPH
        elif self.height == _LARGEST_SIDE:
            if self.largest_glyph <= 4:
                raise ValueError("the overlay has more different glyphs than fit in a texture")
            self.largest_glyph //= 2
        limit = _LARGEST_SIDE if again else _USUAL_SIDE
        grown = min(2 * self.height, limit)  # The width and the height double in turn.
        self._clear(max(self.width, grown), max(self.height, min(self.width, limit)))

    def add(self, key: Hashable, make: Callable[[], tuple[Bytes, int, int]]) -> Region:
        """The region of `key`. If it is new, `make` gives its coverage or RGBA, and top left."""
        if key not in self.regions:
            texels, left, top = make()
            if (margin := self._margin) and texels.size:
                texels = np.pad(texels, [(margin, margin)] * 2 + [(0, 0)] * (texels.ndim - 2))
                left, top = left - margin, top - margin
            (height, width), colored = texels.shape[:2], texels.ndim == 3
            # On a grid, so that a region's mipmaps are the same wherever it lands.
            x, y = self._room((width + 8) // 8 * 8, (height + 8) // 8 * 8)
            self._image[y : y + height, x : x + width, slice(4) if colored else 3] = texels
            self.texture.image.version += 1
            u0, u1 = x / self.width, (x + width) / self.width
            v0, v1 = y / self.height, (y + height) / self.height
            self.regions[key] = (left, top, left + width, top + height, u0, v0, u1, v1, colored)
        return self.regions[key]

    def _room(self, width: int, height: int) -> tuple[int, int]:
        x, y = self._shelves.get(height, (self.width, 0))
        if x + width > self.width:
            x, y = 1, self._bottom
            self._bottom += height
            if self._bottom > self.height or x + width > self.width:
                raise AtlasFullError
        self._shelves[height] = x + width, y
        return x, y
