"""Decoded images, shared by every texture that samples them."""

from __future__ import annotations

import io
import warnings
import weakref
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.errors import AssetError
from engine.geometry.arrays import Bytes

if TYPE_CHECKING:
    from PIL import Image

MAX_PIXELS = 178_956_970  # Pillow's own limit.

# Only decoders that run no outside program: Pillow hands EPS to Ghostscript, for one.
_FORMATS = [
    "PNG",
    "JPEG",
    "GIF",
    "BMP",
    "PPM",
    "WEBP",
    "DDS",
    "TIFF",
    "PSD",
    "SGI",
    "QOI",
    "PCX",
    "TGA",
]
_decoded: weakref.WeakValueDictionary[bytes, Bytes] = weakref.WeakValueDictionary()


class _Dependent(Protocol):
    def refresh_key(self) -> None: ...


class Pixels:
    """An (height, width, 4) uint8 image, top row first, with straight alpha.

    `path` is the file it came from and `encoded` that file's bytes, until it is updated.
    """

    edits: ClassVar[int] = 0  # Of all images, so that a still frame need look at none of them.

    def __init__(
        self,
        source: ArrayLike | Image.Image,
        path: Path | None = None,
        encoded: bytes | None = None,
        *,
        copy: bool = True,
    ) -> None:
        self.array: Bytes = _rgba(source, copy)
        self.path, self.encoded = path, encoded
        self.foreign: Path | None = None  # A file outside its model's tree, which no export takes.
        self.version = 0
        self.dependents: weakref.WeakSet[_Dependent] = weakref.WeakSet()  # On `alpha_mode`.

    @staticmethod
    def read(path: Path) -> Pixels:
        """Decode an image file. Raises `AssetError`."""
        if not path.is_file():
            raise AssetError(path, "no such image file")
        try:
            data = path.read_bytes()
        except OSError as error:
            raise AssetError(path, error.strerror or str(error)) from error
        pixels = Pixels.decode(data, path)
        pixels.path = path.absolute()
        return pixels

    @staticmethod
    def decode(data: bytes, origin: str | Path, place: str = "") -> Pixels:
        """Decode an image file's bytes; `origin` and `place` name it in an `AssetError`.

        Files of a kit often embed the same image, and then they share its read-only array.
        """
        data = bytes(data)
        if (array := _decoded.get(data)) is not None:
            return Pixels(array, encoded=data, copy=False)
        pixels = Pixels._decode(data, origin, place)
        _decoded[data] = pixels.array
        return pixels

    @staticmethod
    def _decode(data: bytes, origin: str | Path, place: str) -> Pixels:
        from PIL import Image, UnidentifiedImageError

        warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
        try:
            with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
                require_plausible_size(*image.size, len(data))
                if image.format == "JPEG" and image.mode == "RGB":
                    return Pixels(_colour_jpeg(data, image.size), encoded=data, copy=False)
                if image.mode == "RGB" and "transparency" not in image.info:
                    image.putalpha(255)  # In place, where converting would copy.
                return Pixels(image, encoded=data)
        except UnidentifiedImageError as error:
            raise AssetError(origin, "not an image of a known format", place=place) from error
        except Exception as error:  # Pillow's decoders raise many types on damaged data.
            raise AssetError(origin, f"unreadable image: {error}", place=place) from error

    def update(self, source: ArrayLike | Image.Image) -> None:
        self.array = _rgba(source)
        self.path = self.encoded = self.foreign = None
        before = self.__dict__.pop("alpha_mode", None)
        self.version += 1
        Pixels.edits += 1
        if self.dependents and self.alpha_mode != before:
            for material in list(self.dependents):
                material.refresh_key()

    def __reduce__(self) -> tuple[Any, ...]:
        return Pixels, (self.array, self.path, self.encoded), {"foreign": self.foreign}

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.array.shape[1], self.array.shape[0]

    @cached_property
    def alpha_mode(self) -> str:
        """What the alpha channel asks for: "opaque", "mask" (a cut-out) or "blend"."""
        if self.array[..., 3].min() == 255:
            return "opaque"
        return "mask" if self.is_two_tone("a") else "blend"

    def is_two_tone(self, channel: str) -> bool:
        """Whether nine tenths of a channel ("r", "g", "b" or "a") are nearly 0 or nearly full."""
        values = self.array[..., "rgba".index(channel)]
        return bool(np.count_nonzero((values > 25) & (values < 230)) < 0.1 * values.size)


def require_plausible_size(width: int, height: int, file_size: int) -> None:
    """No lossless format packs more than about 8,000 one-bit pixels into a byte."""
    if width * height > min(MAX_PIXELS, 2**24 + 8192 * file_size):
        raise ValueError(f"{width}x{height} is too large for this file")


def _rgba(source: ArrayLike | Image.Image, copy: bool = True) -> Bytes:
    image: Any = source
    if not hasattr(image, "getbands"):
        array = _expand(np.array(image, copy=copy))
    elif image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip, not scale.
        array = _expand(np.clip(np.asarray(image), 0, 65535).astype(np.uint16))
    elif image.mode == "F":
        array = _expand(np.asarray(image))
    else:
        # Pasted into the array's own memory: np.asarray would copy twice more, holding the GIL.
        array, view = _blank(image.size, "RGBA")
        view.paste(image)
    array.flags.writeable = False
    return array


def _colour_jpeg(data: bytes, size: tuple[int, int]) -> Bytes:
    """Decoded straight into the array, which saves a second image's worth of fresh memory."""
    array, view = _blank(size, "RGBX")
    view.frombytes(data, "jpeg", "RGB", "")
    array[..., 3] = 255
    return array


def _blank(size: tuple[int, int], mode: str) -> tuple[Bytes, Image.Image]:
    """An array of four channels, and a Pillow image that writes to it."""
    from PIL import Image

    array = np.empty((size[1], size[0], 4), np.uint8)
    view = Image.frombuffer(mode, size, array, "raw", mode, 0, 1)
    view.readonly = False
    return array, view


def _expand(array: NDArray[Any]) -> Bytes:
    """RGBA from grey, grey and alpha, RGB or RGBA; floats run from 0 to 1."""
    array = array[..., None] if array.ndim == 2 else array
    if array.ndim != 3 or not 1 <= array.shape[2] <= 4 or not array.size:
        raise ValueError(f"pixels have the shape (height, width[, 1 to 4]), not {array.shape}")
    if array.dtype == np.uint16:
        array = array / 65535
    if array.dtype.kind in "fb":
        if not np.isfinite(array).all():
            raise ValueError("pixels must be finite")
        array = np.clip(array, 0, 1) * 255.0 + 0.5
    elif array.dtype != np.uint8 and (array.min() < 0 or array.max() > 255):
        raise ValueError("integer pixels run from 0 to 255")
    elif array.dtype != np.uint8 and array.max() == 1:
        raise ValueError(
            "integer pixels run from 0 to 255, so these zeros and ones would all look black: give "
            "floats (1.0 is full) or, if that is meant, a uint8 array"
        )
    channels = array.shape[2]
    if channels == 4:
        return np.ascontiguousarray(array, np.uint8)
    rgba = np.empty((*array.shape[:2], 4), np.uint8)
    rgba[..., :3] = array if channels == 3 else array[..., :1]
    rgba[..., 3] = array[..., 1] if channels == 2 else 255
    return rgba
