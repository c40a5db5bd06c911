"""A rendered picture, as arrays."""

from __future__ import annotations

import io
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.geometry.arrays import Bytes, Floats, Ints
from engine.model.color import to_linear, to_srgb


@dataclass(eq=False)
class Frame:
    """`color` is (height, width, 4) uint8 sRGB with straight alpha, top row first.

    When they were asked for, `depth` is metres along the view axis (`inf` where empty) and `ids`
    is the entity at each pixel (0 where empty). A notebook shows a Frame as its picture.
    """

    color: Bytes
    depth: Floats | None = None
    ids: Ints | None = None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture, atomically, in the format that the suffix names."""
        from engine.formats.files import write_atomically

        write_atomically({Path(path): self._encoded(Path(path).suffix)})

    def _encoded(self, suffix: str) -> bytes:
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
        return self._encoded(".png")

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
