"""A rendered picture, as arrays."""

from __future__ import annotations

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from engine.geometry.arrays import Bools, Bytes, Floats, Ints
from engine.model.color import to_linear, to_srgb
from engine.render.viewpoint import Viewpoint
from engine.schema import checks


@dataclass(eq=False)
class Frame:
    """`color` is (height, width, 4) uint8 sRGB with straight alpha, top row first.

    When they were asked for, `depth` is metres along the view axis (`inf` where empty) and `ids`
    is the entity at each pixel (0 where empty). `normals` are unit vectors in world space (0 where
    empty), and `linear` is float RGBA: the light before exposure, tone mapping and effects. A
    notebook shows a Frame as its picture.
    """

    color: Bytes
    depth: Floats | None = None
    ids: Ints | None = None
    normals: Floats | None = None
    linear: Floats | None = None
    _tree: tuple[Ints, Ints] | None = field(default=None, init=False)  # Rows' entities and parents.
    _views: Sequence[tuple[tuple[int, ...], Viewpoint]] = field(default=(), init=False)

    def mask(self, entity: int) -> Bools:
        """(height, width): the pixels of an entity and all that was below it. It needs `ids`."""
        if self.ids is None or self._tree is None:
            raise ValueError("a mask or a box needs a frame that was rendered with ids=True")
        entities, parents = self._tree
        inside = np.append(entities == checks.entity(entity, "mask"), False)  # The last: no parent.
        while (joining := inside[parents] & ~inside[:-1]).any():
            inside[:-1] |= joining
        members = entities[inside[:-1] & (entities > 0)]
        return self.ids == members[0] if len(members) == 1 else np.isin(self.ids, members)

    def box(self, entity: int) -> tuple[int, int, int, int] | None:
        """(left, top, right, bottom) around `mask(entity)`, as slices take them; None if unseen."""
        mask = self.mask(entity)
        columns, rows = (np.flatnonzero(mask.any(axis)).tolist() for axis in (0, 1))
        return (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1) if rows else None

    def points(self) -> Floats:
        """(height, width, 3): each pixel's place in world space, NaN if empty. It needs `depth`."""
        if self.depth is None or not self._views:
            raise ValueError("points need a frame that was rendered with depth=True")
        points = np.full((*self.depth.shape, 3), np.nan, np.float32)
        for (x, y, width, height), view in self._views:
            part = np.s_[y : y + height, x : x + width]
            points[part] = view.points(self.depth[part])
        return points

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture, atomically, in the format that the suffix names."""
        from engine.formats.files import write_atomically

        write_atomically({Path(path): self.encoded(Path(path).suffix)})

    def encoded(self, suffix: str = ".png") -> bytes:
        """Internal: the picture as the bytes of such a file."""
        from PIL import Image

        Image.preinit()
        format = Image.EXTENSION.get(suffix.lower()) or Image.registered_extensions().get(
            suffix.lower()
        )
        if format not in Image.SAVE:
            raise ValueError(f"cannot save a picture as {suffix!r}: use .png, .jpg or .webp")
        image, data = Image.fromarray(self.color), io.BytesIO()
        if format == "JPEG":
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert(
                "RGB"
            )
        image.save(data, format, quality=92, compress_level=3)
        return data.getvalue()

    def _repr_png_(self) -> bytes:
        return self.encoded(".png")

    def __repr__(self) -> str:
        return f"<Frame {self.color.shape[1]}x{self.color.shape[0]}>"


def straighten(color: Bytes) -> None:
    """Undo, in place, the premultiplication of a picture that was blended in linear light."""
    pixels = color.reshape(-1, 4)
    partial = ((pixels[:, 3] < 255) & (pixels.view(np.uint32)[:, 0] > 0)).nonzero()[0]
    values = pixels[partial] / np.float32(255)
    light = to_linear(values[:, :3])
    alpha = np.maximum(values[:, 3], light.max(axis=1, initial=0))  # A glow has light but no cover.
    pixels[partial, :3] = to_srgb(light / alpha[:, None]) * 255 + 0.5
    pixels[partial, 3] = alpha * 255 + 0.5
