"""Adding playing sounds up into stereo samples, the same on every system."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from engine.audio.playback import Playback
from engine.audio.sound import SoundReader
from engine.geometry.arrays import Floats

RATE = 48_000
MOST_VOICES = 64
_RAMP = 480  # Frames over which a gain changes, since a jump clicks.
_FASTEST = 64  # Frames of a sound for each one that is mixed.
_RECOVERY = 2.0  # Gain that the limiter gives back in a second.
# Catmull-Rom weights of four neighbouring frames (rows), as cubics in the place between two.
_CUBIC = np.array([[0, -1, 2, -1], [2, 0, -5, 3], [0, 1, 4, -3], [0, 0, -1, 1]], np.float32) / 2


class Heard(NamedTuple):
    """How one playing sound reaches the listener after a step."""

    playback: Playback
    gains: tuple[float, float]  # Left and right.
    placed: bool  # Its channels are then joined, to come from one direction.
    held: bool  # By a pause.


class Mixer:
    """Makes samples of what a world's `Audio` hears. The speaker has one, and so has `listen`.

    It keeps its own place in each sound, so that uneven steps cannot be heard.
    """

    def __init__(self) -> None:
        self._channels: dict[tuple[Playback, int], _Channel] = {}
        self._limit = 1.0
        self._begun = False

    def update(self, heard: list[Heard]) -> None:
        """Follow a step."""
        loudest = sorted(heard, key=lambda each: (each.held, -max(each.gains)))[:MOST_VOICES]
        wanted = {(each.playback, each.playback._jumps): each for each in loudest}
        for key, channel in list(self._channels.items()):
            playback, jumps = key
            finishing = playback.done and jumps == playback._jumps  # The device lags the world.
            if key not in wanted and (channel.silent or len(self._channels) > 2 * MOST_VOICES):
                del self._channels[key]
            elif key not in wanted and not finishing:
                channel.held = True
        for key, each in wanted.items():
            if key in self._channels:
                self._channels[key].follow(each)
            elif not each.held and (not each.playback.done or each.playback._advanced):
                self._channels[key] = _Channel(each, ease_in=self._begun)
        self._begun = True

    def mix(self, count: int) -> Floats:
        """The next (count, 2) samples at `RATE`, turned down where they would pass -1 or 1."""
        total = np.zeros((count, 2), np.float32)
        if not count:
            return total
        ramp = np.minimum(np.arange(1, count + 1, dtype=np.float32) / min(count, _RAMP), 1)[:, None]
        for channel in self._channels.values():
            if not channel.silent:
                total += channel.render(ramp)
        peak = max(float(np.abs(total).max()), 1.0)
        before, self._limit = self._limit, min(1 / peak, self._limit + _RECOVERY * count / RATE)
        total *= min(before, self._limit) + ramp * max(self._limit - before, 0)
        return np.clip(total, -1, 1)


class _Channel:
    def __init__(self, heard: Heard, ease_in: bool) -> None:
        playback, sound = heard.playback, heard.playback.sound
        seconds = (playback.time - playback._advanced) % sound.duration
        start = seconds * sound.rate + 1e-6
        self._reader, self._rate = SoundReader(sound, int(start)), sound.rate
        self._frames = np.zeros((1, sound.channels), np.float32)  # From the one before the next.
        self._phase = max(start % 1 - 1e-6, 0.0)
        self.follow(heard)
        self._gains = self._goal * (not ease_in or start < 1)  # A sound's own attack is kept.

    def follow(self, heard: Heard) -> None:
        self.held, self._placed, self._loop = heard.held, heard.placed, heard.playback.loop
        self._goal = np.array(heard.gains, np.float32)
        self._stride = min(heard.playback.pitch * self._rate / RATE, _FASTEST)

    @property
    def silent(self) -> bool:
        ended = not self._loop and self._reader.past_end > len(self._frames)
        return ended or (self.held and not self._gains.any())

    def render(self, ramp: Floats) -> Floats:
        samples = self._resample(len(ramp))
        if self._placed and samples.shape[1] == 2:
            samples = (samples[:, :1] + samples[:, 1:]) / 2
        before, self._gains = self._gains, self._goal * (not self.held)
        return samples * (before + (self._gains - before) * ramp)

    def _resample(self, count: int) -> Floats:
        places = self._phase + self._stride * np.arange(count + 1)
        whole = places.astype(np.intp)
        fresh = self._reader.read(max(whole[-1] + 4 - len(self._frames), 0), self._loop)
        frames = np.concatenate([self._frames, fresh])
        self._frames, self._phase = frames[whole[-1] :], places[-1] % 1
        t = (places - whole)[:-1].astype(np.float32)
        weights = _CUBIC @ np.stack([np.ones_like(t), t, t * t, t * t * t])
        neighbours = frames.take(whole[:-1] + np.arange(4)[:, None], axis=0)
        samples: Floats = np.einsum("kn,knc->nc", weights, neighbours)
        return samples
