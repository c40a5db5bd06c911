"""Playing a world's sounds through pyglet."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pyglm import glm

from engine.audio.sound import PlaySound, Sound, SoundSource
from engine.scene.scene import Scene
from engine.scene.transform import Transform

if TYPE_CHECKING:
    from engine.app.voice import Voice

MOST_VOICES = 32  # Of each kind: sounds played once, and sources.


@contextlib.contextmanager
def _quiet_stderr() -> Iterator[None]:
    with contextlib.ExitStack() as undo, Path(os.devnull).open("wb") as nowhere:
        with contextlib.suppress(OSError):  # A windowed program may have no stderr.
            undo.callback(os.close, kept := os.dup(2))
            undo.callback(os.dup2, kept, 2)
            os.dup2(nowhere.fileno(), 2)
        yield


@cache
def _media() -> ModuleType:
    from engine.gpu.backend import configure_pyglet

    configure_pyglet()  # pyglet.media imports pyglet's GL.
    with _quiet_stderr():  # The import opens a driver, and ALSA complains of each missing device.
        import pyglet.media

    return pyglet.media


def _has_device() -> bool:
    return type(_media().get_audio_driver()).__name__ != "SilentDriver"


def decode(path: Path) -> tuple[NDArray[Any], int]:
    """(n, channels) samples and their rate, from any file that pyglet has a decoder for."""
    media = _media()
    try:
        with path.open("rb") as file:
            source = media.load(str(path), file, streaming=False).get_queue_source()
        form = source.audio_format
        data = source.get_audio_data(2**40).data
        kind = {8: "u1", 16: "<i2", 32: "<i4"}[form.sample_size]
    except Exception as error:  # Each of its decoders raises what it likes.
        raise ValueError(f"it is damaged, or has no decoder here; use WAV ({error})") from error
    return np.frombuffer(data, kind).reshape(-1, form.channels), form.sample_rate


class Mixer:
    """Keeps pyglet's players in step with the world. With no audio device it does nothing."""

    def __init__(self) -> None:
        self._world: Scene | None = None
        self._sources: dict[SoundSource, Voice] = {}
        self._shots: list[tuple[PlaySound, Voice, bool]] = []  # The last: begun in a pause.

    def update(self, world: Scene, asked: list[PlaySound]) -> None:
        if not (Sound.in_use and _has_device()):
            return
        if world is not self._world:
            self._stop(self._sources.values())
            self._world, self._sources = world, {}
            self._shots = [(_off_stage(shot), voice, True) for shot, voice, _ in self._shots]
        camera = world.main_camera()
        ear = None if camera is None else world.get(camera, Transform)
        self._play_shots(world, ear, asked)
        self._play_sources(world, ear)

    def _play_shots(self, world: Scene, ear: Transform | None, asked: list[PlaySound]) -> None:
        from engine.app.voice import Voice

        for shot in asked[-MOST_VOICES:]:  # One begun in a pause is a menu's, and is heard.
            voice = Voice(shot.sound, loop=False, mono=shot.position is not None)
            self._shots.append((shot, voice, world.paused))
        playing = [entry for entry in self._shots if not entry[1].ended][-MOST_VOICES:]
        self._stop({entry[1] for entry in self._shots} - {entry[1] for entry in playing})
        self._shots = playing
        for shot, voice, unpausable in playing:
            gain, direction = heard(ear, shot.position, shot.distance)
            voice.set(shot.volume * gain, shot.pitch, direction, unpausable or not world.paused)

    def _play_sources(self, world: Scene, ear: Transform | None) -> None:
        from engine.app.voice import Voice

        wanted = []
        for _, (source, transform) in world.query(SoundSource, Transform):
            if source.playing:
                place = transform.world_position if source.positional else None
                gain, direction = heard(ear, place, source.distance)
                wanted.append((source.volume * gain, direction, source))
        wanted.sort(key=lambda entry: -entry[0])
        old, self._sources = self._sources, {}
        room = MOST_VOICES
        for volume, direction, source in wanted:
            recipe = source.sound, source.loop, source.positional
            voice = old[source] if source in old and old[source].recipe == recipe else None
            if voice and voice.ended:
                self._sources[source] = old.pop(source)  # Kept, so that it does not start again.
            elif room:
                room -= 1
                voice = self._sources[source] = old.pop(source) if voice else Voice(*recipe)
                voice.set(volume, source.pitch, direction, not world.paused)
        self._stop(old.values())

    @staticmethod
    def _stop(voices: Iterable[Voice]) -> None:
        for voice in voices:
            voice.close()

    def close(self) -> None:
        self._stop(self._sources.values())
        self._stop(voice for _, voice, _ in self._shots)
        self._world, self._sources, self._shots = None, {}, []


def _off_stage(shot: PlaySound) -> PlaySound:
    """A sound rings on into the next world, where its position would mean nothing."""
    return shot if shot.position is None else PlaySound(shot.sound, 0.0)


def heard(ear: Transform | None, place: Any, distance: float) -> tuple[float, tuple[float, ...]]:
    """The gain of a sound at `place`, and the unit direction to it in the listener's space."""
    if ear is None or place is None:
        return 1.0, (0.0, 0.0, 0.0)
    offset = glm.vec3(place) - ear.world_position
    length = glm.length(offset) or 1e-9
    direction = (glm.dot(offset, axis) / length for axis in (ear.right, ear.up, -ear.forward))
    return min(distance / length, 1.0), tuple(direction)
