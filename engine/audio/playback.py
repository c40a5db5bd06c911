"""Sounds as they play in a world: from an entity, from a handle, or once from an event."""

from __future__ import annotations

from dataclasses import KW_ONLY

from engine.audio.sound import Sound
from engine.scene.transform import Transform
from engine.schema import Component, Record, checks, field
from engine.schema.declaration import Vec3Field
from engine.schema.vectors import Vector, xyz


def _jump(playback: Playback) -> None:
    vars(playback).update(_jumps=playback._jumps + 1, _advanced=0.0)


def _rewind_if_stopped(playback: Playback) -> None:
    if not playback.playing:
        vars(playback).update(time=0.0, age=0.0, fade_out=0.0)
        _jump(playback)


def _start_again(playback: Playback) -> None:
    vars(playback).update(time=0.0, age=0.0)
    _jump(playback)


class Playback(Record):
    """What a `Voice` and a `SoundSource` share: one sound's settings, and how far it has got.

    It moves on with its world's steps, so it is the same with a sound device and without one.
    """

    sound: Sound = field(changed=_start_again)
    _: KW_ONLY
    loop: bool = False
    volume: float = field(1.0, low=0)
    pitch: float = field(1.0, above=0, doc="2 is an octave higher, and twice as fast.")
    distance: float = field(5.0, above=0, unit="m", doc="Past this, a placed sound gets quieter.")
    bus: str = field("effects", doc="The name of the `Bus` that it plays through.")
    fade_in: float = field(0.0, low=0, unit="s")
    playing: bool = field(True, changed=_rewind_if_stopped, doc="Clear it to stop and rewind.")
    paused: bool = field(False, doc="It keeps its place.")
    time: float = field(0.0, low=0, unit="s", changed=_jump, doc="Its place; set it to seek.")
    age: float = field(0.0, internal=True)  # Seconds that it has played.
    fade_out: float = field(0.0, internal=True)  # Seconds that `stop` was given.
    fade_left: float = field(0.0, internal=True)
    _jumps = 0  # Counts changes of place that the mixer has to follow.
    _advanced = 0.0  # What the last step added to `time`.
    _through_pause = False

    @property
    def done(self) -> bool:
        """Whether it was stopped or has reached its end."""
        return not self.playing or (not self.loop and self.time >= self.sound.duration)

    def stop(self, fade_out: float = 0.0) -> None:
        """Stop it now, or once it has faded out over so many seconds."""
        if checks.not_negative(fade_out, "fade_out") and not self.done:
            level = self.fade_left / self.fade_out if self.fade_out else 1.0
            vars(self).update(fade_out=fade_out / level, fade_left=fade_out)
        else:
            self.playing = False

    def _level(self) -> float:
        rising = min(self.age / self.fade_in, 1.0) if self.fade_in else 1.0
        return self.volume * rising * (self.fade_left / self.fade_out if self.fade_out else 1.0)

    def _advance(self, seconds: float) -> None:
        if self.done:
            return
        duration, time = self.sound.duration, self.time + seconds * self.pitch
        time = time if self.loop else min(time, duration)
        vars(self).update(
            _advanced=time - self.time,
            time=time % duration if self.loop else time,
            age=self.age + seconds,
            fade_left=max(self.fade_left - seconds, 0.0),
        )
        if self.fade_out and not self.fade_left:
            self.playing = False


class Voice(Playback, kw_only=True):
    """A handle on a playing sound, from `world.audio.play`. Set its fields, or `stop` it.

    The world lets go of it once it is `done`, and does not save it.
    """

    not_a_component = "to play a sound from an entity, give that a SoundSource"

    position: Vec3Field = Vec3Field(None, unit="m", doc="In world space; None has no place.")


class SoundSource(Playback, Component, kw_only=True):
    """A component that plays a sound from its entity, as heard by the main camera.

    It has its full `volume` within `distance` metres, and half at twice that. Music is not
    `positional`. Clearing `playing` stops it, and setting that again starts it from the top.
    """

    requires = (Transform,)

    loop: bool = True
    positional: bool = True


class PlaySound(Record, eq=True):
    """An event that plays a sound once: `world.emit(PlaySound(coin))`.

    With a `position` it comes from there in the world, and fades past `distance` metres.
    """

    sound: Sound = field(readonly=True)
    volume: float = field(1.0, low=0, readonly=True)
    pitch: float = field(1.0, above=0, readonly=True)
    position: Vector | None = field(None, convert=xyz, readonly=True)
    distance: float = field(5.0, above=0, unit="m", readonly=True)
    bus: str = field("effects", readonly=True)
