"""What readers and writers do with images."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from engine.errors import AssetError
from engine.formats.files import read_bytes
from engine.geometry.arrays import normalized
from engine.geometry.threads import in_parallel
from engine.model.pixels import Pixels
from engine.model.texture import Texture

_SIGNATURES = {b"\x89PNG\r\n\x1a\n": ".png", b"\xff\xd8\xff": ".jpg"}
_BUMP_HEIGHT = 0.01  # Of white over black, as a fraction of the image's size,
_LEAST_BUMP_PIXELS = 8  # but enough to show on a small one.


def read_image(path: Path) -> Pixels:
    """Decode an image file that a model names. Raises `AssetError`."""
    pixels = Pixels.decode(read_bytes(path), path)
    pixels.path = path.absolute()
    return pixels


def decode_all(jobs: Sequence[Callable[[], Pixels]]) -> list[Pixels | AssetError]:
    """Run the jobs on threads. One that fails gives its error in place of its image."""

    def attempt(job: Callable[[], Pixels]) -> Pixels | AssetError:
        try:
            return job()
        except AssetError as error:
            return error

    return in_parallel(attempt, jobs)


def is_cut_out(opacity: Texture) -> bool:
    """Whether an opacity map is nearly all clear or solid, so that it needs no blending."""
    coverage = opacity.pixels[::4, ::4, ["rgba".index(opacity.channel or "r")] * 2]
    return Pixels(coverage).alpha_mode == "mask"


def is_normal_map(pixels: Pixels) -> bool:
    """Whether the image holds tangent-space normals, which on average point straight out."""
    height, width = pixels.array.shape[:2]
    sample = pixels.array[:: height // 128 + 1, :: width // 128 + 1, :3].reshape(-1, 3)
    tinted = np.ptp(sample, axis=1) > 16  # Greys are heights, or an atlas's background.
    if tinted.mean() < 0.02:
        return False
    vectors = sample[tinted] / 127.5 - 1
    unit = np.abs(np.linalg.norm(vectors, axis=1) - 1) < 0.25
    x, y, z = vectors.mean(axis=0)
    return bool((unit & (vectors[:, 2] > 0)).mean() > 0.8 or z > 0.3 + 2 * np.hypot(x, y))


def normal_map_from_bump(pixels: Pixels, strength: float = 1) -> Pixels:
    """A normal map as it is; or the normals of a height map, its slopes times `strength`."""
    if is_normal_map(pixels):
        return pixels
    heights = pixels.array[..., :3].sum(axis=2, dtype=np.float32) / 765
    relief = strength * max(_BUMP_HEIGHT * max(heights.shape), _LEAST_BUMP_PIXELS)
    gain = np.float32(np.clip(relief / 2, -1e6, 1e6))  # The differences below span two pixels.
    normals = np.ones((*heights.shape, 3), np.float32)
    normals[..., 0] = (np.roll(heights, 1, axis=1) - np.roll(heights, -1, axis=1)) * gain
    normals[..., 1] = (np.roll(heights, -1, axis=0) - np.roll(heights, 1, axis=0)) * gain
    return Pixels((normalized(normals) * 127.5 + 128).astype(np.uint8))


def image_file(pixels: Pixels) -> tuple[bytes, str]:
    """The bytes and suffix of a PNG or JPEG file; the original's, if it was one of those."""
    for signature, suffix in _SIGNATURES.items():
        if pixels.encoded is not None and pixels.encoded[: len(signature)] == signature:
            return bytes(pixels.encoded), suffix
    from PIL import Image

    image, file = Image.fromarray(pixels.array), io.BytesIO()
    image = image.convert("RGB") if pixels.alpha_mode == "opaque" else image
    image.save(file, "PNG", compress_level=3)
    return file.getvalue(), ".png"
