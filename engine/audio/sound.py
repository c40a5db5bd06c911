"""Sounds, as data and events. An `App` plays them; without one they are silent."""

from __future__ import annotations

import importlib
import math
import os
import struct
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.errors import AssetError
from engine.geometry.arrays import Floats
from engine.scene.transform import Transform
from engine.schema.record import Owned
from engine.schema.vectors import Vector, xyz

__all__ = ["PlaySound", "Sound", "SoundSource"]

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE  # A WAV file's format tags.


class Sound:
    """Audio from a file, or from (n,) or (n, 2) samples at `rate` a second, floats from -1 to 1.

    WAV files always load; other formats do where pyglet has a decoder. Raises `AssetError`.
    """

    in_use: ClassVar[bool] = False  # A program that makes no Sound never opens the audio device.
    blank_content: ClassVar[Floats] = np.zeros(4410, np.float32)  # For a scene that lacks its file.

    def __init__(self, source: str | os.PathLike[str] | ArrayLike, rate: int = 44100) -> None:
        Sound.in_use = True
        self.path: Path | None = None
        if isinstance(source, str | os.PathLike):
            from engine.formats.files import read_bytes

            path = Path(source)
            try:
                samples, rate = _read_wav(read_bytes(path)) or _decode(path)
                self.samples, self.rate = _checked(samples[:, :2], rate)
            except (ValueError, struct.error) as error:
                raise AssetError(path, f"not a sound that can be played: {error}") from error
            self.path = path.absolute()
        else:
            self.samples, self.rate = _checked(np.asarray(source), rate)

    @property
    def duration(self) -> float:
        """In seconds."""
        return len(self.samples) / self.rate

    def content(self) -> Floats:
        """A `source` that needs no file."""
        return self.samples

    @property
    def settings(self) -> dict[str, Any]:
        """The constructor's other keywords."""
        return {"rate": self.rate}

    def __repr__(self) -> str:
        return f"<Sound {self.duration:.3g} s, {self.path or 'in memory'}>"


def _checked(samples: NDArray[Any], rate: int) -> tuple[Floats, int]:
    """Read-only (n, channels) floats. Integer samples span their type's range."""
    samples = samples[:, None] if samples.ndim == 1 else samples
    if samples.ndim != 2 or samples.shape[1] not in (1, 2) or not len(samples):
        raise ValueError(f"samples have the shape (n,) or (n, 2) with n > 0, not {samples.shape}")
    if not 1 <= rate <= 768_000:
        raise ValueError(f"a rate is from 1 to 768,000 samples a second, not {rate}")
    if samples.dtype.kind in "iu" and samples.itemsize <= 4:
        half = np.float32(2 ** (8 * samples.itemsize - 1))
        samples = samples / half - (samples.dtype.kind == "u")
    if not np.isfinite(samples).all():
        raise ValueError("samples must be finite")
    floats = np.clip(samples, -1, 1).astype(np.float32)
    floats.flags.writeable = False
    return floats, int(rate)


def _decode(path: Path) -> Any:
    """By name and late: pyglet's decoders come with its GL, which only the upper layers set up."""
    return importlib.import_module("engine.app.audio").decode(path)


def _read_wav(data: bytes) -> tuple[NDArray[Any], int] | None:
    """None unless it is an uncompressed WAV. (`wave` reads no floats, nor extensible headers.)"""
    if data[:4] != b"RIFF" or data[8:12] != b"WAVE":
        return None
    chunks: dict[bytes, memoryview] = {}
    at = 12
    while not {b"fmt ", b"data"} <= chunks.keys():
        if at + 8 > len(data):
            raise ValueError("the file ends before its samples")
        name, length = struct.unpack_from("<4sI", data, at)
        chunks[name] = memoryview(data)[at + 8 : at + 8 + length]
        at += 8 + length + length % 2
    tag, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", chunks[b"fmt "])
    if tag == _EXTENSIBLE:
        (tag,) = struct.unpack_from("<H", chunks[b"fmt "], 24)
    if tag not in (_PCM, _FLOAT):
        return None
    if not channels or bits not in ((8, 16, 24, 32) if tag == _PCM else (32, 64)):
        raise ValueError(f"it has {channels} channels of {bits} bits")
    raw, width = np.frombuffer(chunks[b"data"], np.uint8), bits // 8
    raw = raw[: len(raw) - len(raw) % (width * channels)].reshape(-1, width)
    if bits == 24:
        raw, width = np.pad(raw, ((0, 0), (1, 0))), 4
    kind = "f" if tag == _FLOAT else "u" if bits == 8 else "i"
    return raw.view(f"<{kind}{width}").reshape(-1, channels), rate


def _check(owner: object, name: str, value: Any) -> None:
    what = f"{type(owner).__name__}.{name}"
    if name == "sound" and not isinstance(value, Sound):
        raise TypeError(f"{what} is a Sound, such as Sound('coin.wav'), not {value!r}")
    if name == "volume" and not 0 <= value < math.inf:
        raise ValueError(f"{what} must be finite and not negative, not {value!r}")
    if name in ("pitch", "distance") and not 0 < value < math.inf:
        raise ValueError(f"{what} must be finite and positive, not {value!r}")


@dataclass(frozen=True, slots=True)
class PlaySound:
    """An event that plays a sound once: `world.emit(PlaySound(coin))`.

    With a `position` it comes from there in the world, and fades past `distance` metres.
    """

    sound: Sound
    volume: float = 1.0
    pitch: float = 1.0
    position: Vector | None = None
    distance: float = 5.0

    def __post_init__(self) -> None:
        for name in ("sound", "volume", "pitch", "distance"):
            _check(self, name, getattr(self, name))
        if self.position is not None:
            object.__setattr__(self, "position", xyz(self.position, "a sound's position"))


@dataclass(slots=True, eq=False)
class SoundSource(Owned):
    """An owned component that plays a sound from its entity, as heard by the main camera.

    It has its full `volume` within `distance` metres, and half at twice that. Music is not
    `positional`. Clearing `playing` stops it, and setting that again starts it from the top.
    """

    requires = (Transform,)

    sound: Sound
    _: KW_ONLY
    loop: bool = True
    volume: float = 1.0
    pitch: float = 1.0
    positional: bool = True
    distance: float = 5.0
    playing: bool = True

    def __setattr__(self, name: str, value: Any) -> None:
        _check(self, name, value)
        object.__setattr__(self, name, value)
