"""A sound's samples, held whole or decoded as they play."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.errors import AssetError
from engine.geometry.arrays import Floats

_STREAMED_PAST = 2**19  # Frames: about 11 seconds.
_HIGHEST_RATE = 768_000


class Sound:
    """Audio from a file, or from (n,) or (n, 2) samples at `rate` a second, floats from -1 to 1.

    It reads WAV, Ogg Vorbis, MP3 and FLAC, and raises `AssetError`. A long file is `streamed`:
    kept as it is, and decoded as it plays. Any number of voices and worlds can share one.
    """

    shared = True
    not_a_component = "give it to a SoundSource, or to world.audio.play"
    blank_content: ClassVar[Floats] = np.zeros(4410, np.float32)  # For a scene that lacks its file.

    def __init__(self, source: str | os.PathLike[str] | ArrayLike, rate: int = 44100) -> None:
        self.path: Path | None = None
        self._encoded, self._frames = b"", 0
        if isinstance(source, str | os.PathLike):
            try:
                self._read(Path(source))
            except ValueError as error:
                raise AssetError(source, f"not a sound that can be played: {error}") from error
        else:
            self._take(np.asarray(source), rate)

    def _read(self, path: Path) -> None:
        from engine.audio.decoding import Decoder
        from engine.formats.files import read_bytes

        decoder = Decoder(data := read_bytes(path))
        self._take(decoder.read(_STREAMED_PAST + 1), decoder.rate)
        if self._frames > _STREAMED_PAST:
            del self.samples
            self._encoded, self._frames = data, max(decoder.count_frames(), self._frames)
        self.path = path.absolute()

    def _take(self, samples: NDArray[Any], rate: int) -> None:
        """Integer samples span their type's range."""
        samples = samples[:, None] if samples.ndim == 1 else samples
        if samples.ndim != 2 or samples.shape[1] not in (1, 2) or not len(samples):
            raise ValueError(f"samples are (n,) or (n, 2) with n > 0, not {samples.shape}")
        if not 1 <= rate <= _HIGHEST_RATE:
            raise ValueError(f"a rate is from 1 to {_HIGHEST_RATE:,} samples a second, not {rate}")
        if samples.dtype.kind in "iu" and samples.itemsize <= 4:
            half = np.float32(2 ** (8 * samples.itemsize - 1))
            samples = samples / half - (samples.dtype.kind == "u")
        if not np.isfinite(samples).all():
            raise ValueError("samples must be finite")
        self.samples = np.clip(samples, -1, 1).astype(np.float32)
        self.samples.flags.writeable = False
        self.rate, (self._frames, self.channels) = int(rate), samples.shape

    @cached_property
    def samples(self) -> Floats:
        """Read-only (n, channels) floats. Asking for a streamed sound's decodes all of it."""
        samples = SoundReader(self, 0).read(self._frames, loop=False)
        samples.flags.writeable = False
        return samples

    @property
    def duration(self) -> float:
        """In seconds."""
        return float(self._frames / self.rate)

    @property
    def streamed(self) -> bool:
        """Whether it is decoded as it plays."""
        return bool(self._encoded)

    def content(self) -> Floats:
        """Internal: a `source` that needs no file."""
        return self.samples

    @property
    def settings(self) -> dict[str, Any]:
        """Internal: the constructor's other keywords."""
        return {"rate": self.rate}

    def __repr__(self) -> str:
        return f"<Sound {self.duration:.3g} s, {self.path or 'in memory'}>"


class SoundReader:
    """Gives a sound's frames in order, from `start`. The mixer has one for each that it plays."""

    def __init__(self, sound: Sound, start: int) -> None:
        self._sound, self._next, self._decoder = sound, start, None
        if sound.streamed:
            from engine.audio.decoding import Decoder

            self._decoder = Decoder(sound._encoded)
            self._decoder.seek(start)

    @property
    def past_end(self) -> int:
        """How many frames of silence it has given."""
        return int(max(self._next - self._sound._frames, 0))

    def read(self, count: int, loop: bool) -> Floats:
        """Exactly `count` frames: past the end it starts again, or gives silence."""
        sound, start = self._sound, self._next
        self._next = (start + count) % sound._frames if loop else start + count
        if self._decoder:
            block = self._decoder.read(count)
            if loop and len(block) < count:
                self._decoder.seek(0)
                self._next = count - len(block)
                block = np.concatenate([block, self._decoder.read(self._next)])
        else:
            block = sound.samples[start : start + count]
            if loop and len(block) < count:
                block = sound.samples[np.arange(start, start + count) % sound._frames]
        return block if len(block) == count else np.pad(block, ((0, count - len(block)), (0, 0)))
