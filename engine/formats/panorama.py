"""Equirectangular pictures of the light around a scene: Radiance, OpenEXR and ordinary images."""

import functools
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import AssetError, import_extra
from engine.formats.cache import cached
from engine.formats.files import read_bytes
from engine.geometry.arrays import Bytes, Floats
from engine.model.color import to_linear
from engine.model.pixels import MAX_PIXELS, Pixels

_EXR_MAGIC = b"\x76\x2f\x31\x01"
_MAX_HEADER = 1 << 20  # bytes
_BRIGHTEST = 1e30  # Leaves room to add up a whole panorama in float32.
_RESOLUTION = re.compile(
    rb"\n\r?\n\s*([-+])([XY]) +(\d{1,12}) +([-+])([XY]) +(\d{1,12})[ \r]*\n",
)
_XYZ_TO_RGB = np.array(
    [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]], np.float32
)


def read_panorama(path: Path, cache: bool = True) -> Floats:
    """(height, width, 3) float32 linear light, top row first. Raises `AssetError`."""
    data = read_bytes(path)
    if data.startswith(b"#?"):
        return _radiance(path, data, cache)
    if data.startswith(_EXR_MAGIC):
        return _exr(path, len(data))
    levels = to_linear(np.arange(256) / 255).astype(np.float32)
    return levels[Pixels.decode(data, path).array[..., :3]]


def _check_size(path: Path, width: int, height: int, most: int) -> None:
    if width < 1 or height < 1:
        raise AssetError(path, f"a picture of {width}x{height} has no pixels")
    if width * height > MAX_PIXELS:
        raise AssetError(path, f"{width}x{height} is past the limit of {MAX_PIXELS:,} pixels")
    if width * height > most:
        raise AssetError(
            path, f"{width}x{height} is more than this file can hold: is it cut short?"
        )


def _exr(path: Path, file_size: int) -> Floats:
    exr = import_extra("OpenEXR", "exr", f"{path.name}, an OpenEXR file,")
    try:
        for part in exr.File(str(path), header_only=True).parts:
            (left, top), (right, bottom) = (end.tolist() for end in part.header["dataWindow"])
            most = (2**26 + 16384 * file_size) // len(part.header["channels"])
            _check_size(path, right - left + 1, bottom - top + 1, most)
        channels = exr.File(str(path), separate_channels=True).channels()
        names = "RGB" if channels.keys() >= set("RGB") else "YYY"
        if names[0] not in channels or "RY" in channels:
            raise AssetError(path, f"needs the channels R, G and B, but has {', '.join(channels)}")
        light = np.stack([channels[name].pixels for name in names], axis=-1, dtype=np.float32)
    except AssetError:
        raise
    except Exception as error:  # The library raises many types on damaged data.
        raise AssetError(path, f"unreadable OpenEXR file: {error}") from error
    # A sun too bright for half floats is stored as infinity.
    return np.clip(np.nan_to_num(light, copy=False, posinf=65504), 0, _BRIGHTEST, out=light)


def _radiance(path: Path, data: bytes, cache: bool) -> Floats:
    resolution = _RESOLUTION.search(data, 0, _MAX_HEADER)
    if resolution is None or resolution[2] == resolution[5]:
        raise AssetError(path, "no size such as '-Y 512 +X 1024' follows it", place="header")
    to_rgb, gains = _header(path, data[: resolution.start()].decode("latin-1"))
    lines, length = int(resolution[3]), int(resolution[6])
    packed = np.frombuffer(data, np.uint8, offset=resolution.end())
    _check_size(path, length, lines, 2**22 + 64 * len(packed))

    def unpack() -> tuple[dict[str, Any], dict[str, Any]]:
        rgbe = np.empty((lines, length, 4), np.uint8)
        good_lines = _compiled_unpack()(packed, rgbe)
        if good_lines < lines:
            raise AssetError(path, "damaged or cut short", place=f"scan line {good_lines}")
        return {}, {"rgbe": rgbe}

    rgbe = cached("radiance", data, unpack, cache)[1]["rgbe"]
    for axis, direction in enumerate(
        (resolution[1] + resolution[2], resolution[4] + resolution[5])
    ):
        if direction in (b"+Y", b"-X"):
            rgbe = np.flip(rgbe, axis)
    if resolution[2] == b"X":
        rgbe = rgbe.swapaxes(0, 1)

    exponents = np.arange(256)
    steps = np.where(exponents > 0, 2.0 ** (exponents - 136), 0)
    light = np.empty((*rgbe.shape[:2], 3), np.float32)
    for channel, gain in enumerate(gains):
        step = np.minimum(steps * gain, _BRIGHTEST / 256).astype(np.float32)
        np.multiply(rgbe[..., channel], step.take(rgbe[..., 3]), out=light[..., channel])
    return light if to_rgb is None else np.maximum(light @ to_rgb.T, 0)


def _header(path: Path, header: str) -> tuple[Floats | None, list[float]]:
    """The matrix to RGB, if one is needed, and what undoes each channel's stored exposure."""
    to_rgb, gains = None, [1.0, 1.0, 1.0]
    for number, line in enumerate(header.split("\n"), 1):
        key, _, value = (part.strip() for part in line.partition("="))
        if key == "FORMAT":
            if value not in ("32-bit_rle_rgbe", "32-bit_rle_xyze"):
                raise AssetError(path, f"unknown pixel format {value[:40]!r}", number)
            to_rgb = _XYZ_TO_RGB if value.endswith("xyze") else None
        elif key in ("EXPOSURE", "COLORCORR"):
            try:
                factors = [float(word) for word in value.split() * (3 if key == "EXPOSURE" else 1)]
                # Some programs write an exposure of 0 to mean none.
                gains = [gain / (factor or 1) for gain, factor in zip(gains, factors, strict=True)]
            except ValueError:
                gains = [math.nan]
            if not all(1e-30 < gain < 1e30 for gain in gains):
                raise AssetError(path, f"{key} cannot be {value[:40]!r}", number)
    return to_rgb, gains


@functools.cache
def _compiled_unpack() -> Callable[[Bytes, Bytes], int]:
    from engine.geometry.kernels import kernel, reads, writes  # Loads numba.

    return kernel(reads(np.uint8), writes(np.uint8, 3))(_unpack)


def _unpack(packed: Bytes, rgbe: Bytes) -> int:
    """Fill (lines, length, 4) `rgbe`. Returns how many scan lines were whole."""
    lines, length, _ = rgbe.shape
    at, end = 0, len(packed)
    for y in range(lines):
        if at + 4 > end:
            return y
        if 8 <= length < 32768 and packed[at] == 2 and packed[at + 1] == 2 and packed[at + 2] < 128:
            # Each channel in turn, as runs of one byte and stretches of literal bytes.
            if int(packed[at + 2]) * 256 + int(packed[at + 3]) != length:
                return y
            at += 4
            for channel in range(4):
                x = 0
                while x < length:
                    if at >= end:
                        return y
                    is_run = packed[at] > 128
                    count = np.int64(packed[at]) - (128 if is_run else 0)
                    stored = 1 if is_run else count
                    if count == 0 or x + count > length or at + 1 + stored > end:
                        return y
                    for step in range(count):
                        rgbe[y, x + step, channel] = packed[at + 1 + (0 if is_run else step)]
                    x, at = x + int(count), at + 1 + int(stored)
            continue
        # Whole pixels, where (1, 1, 1, n) repeats the last; n grows a byte with each in a row.
        x = shift = 0
        while x < length:
            if at + 4 > end:
                return y
            repeats = packed[at] == 1 and packed[at + 1] == 1 and packed[at + 2] == 1 and x + y > 0
            count = np.int64(packed[at + 3]) << shift if repeats else np.int64(1)
            if shift > 32 or x + count > length:
                return y
            last_line = y if x else y - 1
            for channel in range(4):
                value = rgbe[last_line, x - 1, channel] if repeats else packed[at + channel]
                for step in range(count):
                    rgbe[y, x + step, channel] = value
            x, at, shift = x + int(count), at + 4, shift + 8 if repeats else 0
    return int(lines)
