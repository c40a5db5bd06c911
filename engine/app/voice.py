"""One sound as it plays. Import this only once `audio` has imported pyglet.media."""

from __future__ import annotations

from typing import Any
from weakref import WeakKeyDictionary

from pyglet.media import Player
from pyglet.media.codecs.base import AudioData, AudioFormat, Source

from engine.audio.sound import Sound

_pcm: WeakKeyDictionary[Sound, dict[int, bytes]] = WeakKeyDictionary()  # By channel count.


class Stream(Source):
    """16-bit samples. It loops by itself, since a Player leaves a gap each time round."""

    def __init__(self, sound: Sound, loop: bool, mono: bool) -> None:
        channels = 1 if mono else sound.samples.shape[1]  # Drivers place only mono sounds.
        known = _pcm.setdefault(sound, {})
        if channels not in known:
            samples = sound.samples.mean(axis=1) if mono else sound.samples
            known[channels] = (samples * 32767).round().astype("=i2").tobytes()
        self._data, self._loop, self._at = known[channels], loop, 0
        self.audio_format: Any = AudioFormat(channels, 16, sound.rate)
        self._duration: Any = None if loop else sound.duration

    def is_precise(self) -> bool:
        return True

    def seek(self, timestamp: float) -> None:
        self._at = self.audio_format.align(int(timestamp * self.audio_format.bytes_per_second))

    def get_audio_data(self, num_bytes: int, compensation_time: float = 0.0) -> AudioData | None:
        start = self._at % len(self._data) if self._loop else self._at
        data = self._data[start : start + num_bytes]
        if self._loop:
            turns, rest = divmod(num_bytes - len(data), len(self._data))
            data += self._data * turns + self._data[:rest]
        rate, time = self.audio_format.bytes_per_second, self._at
        self._at += len(data)
        return AudioData(data, len(data), time / rate, len(data) / rate) if data else None


class Voice:
    def __init__(self, sound: Sound, loop: bool, mono: bool) -> None:
        self.recipe = sound, loop, mono
        self.player = Player()
        self.player.queue(Stream(sound, loop, mono))

    @property
    def ended(self) -> bool:
        return self.player.source is None

    def set(self, volume: float, pitch: float, direction: tuple[float, ...], playing: bool) -> None:
        """The driver only pans: at a unit `direction` it fades nothing, so `volume` is final."""
        player = self.player
        for name, value in (("volume", volume), ("pitch", pitch), ("position", direction)):
            if getattr(player, name) != value:
                setattr(player, name, value)
        if playing != player.playing:
            (player.play if playing else player.pause)()

    def close(self) -> None:
        self.player.pause()
        self.player.delete()
