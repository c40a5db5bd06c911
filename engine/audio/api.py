"""`world.audio`: volumes, buses, and everything that is playing."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np
from pyglm import glm

from engine.audio.mixer import RATE, Heard, Mixer
from engine.audio.playback import Playback, PlaySound, SoundSource, Voice
from engine.audio.sound import Sound
from engine.geometry.arrays import Floats
from engine.scene.scene import Scene
from engine.scene.transform import Transform
from engine.schema import Entity, Record, checks, field
from engine.schema.vectors import Vector

_HEAD = 0.5  # Metres. A sound that is nearer than this moves to the middle.


class Bus(Record, eq=True):
    """A group of sounds, such as music, with settings for all. `world.audio.bus(name)` gives it."""

    not_a_component = "use world.audio.bus(name)"

    volume: float = field(1.0, low=0)
    muted: bool = False
    pausable: bool = field(True, doc="Whether its sounds stand still while the world is paused.")


def _named_buses(buses: Any, label: str) -> dict[str, Bus]:
    items = checks.instance(dict)(buses, label).items()
    return {checks.instance(str)(k, label): checks.instance(Bus)(v, label) for k, v in items}


class Audio(Record):
    """`world.audio`: the master volume, the buses, and what is playing. Each world has one."""

    not_a_component = "every world has one, as world.audio"

    volume: float = field(1.0, low=0, doc="The master volume.")
    muted: bool = False
    listener: Entity | None = field(None, doc="Whose ears hear; by default the main camera's.")
    buses: dict[str, Bus] = field(factory=dict, convert=_named_buses)
    rate: ClassVar[int] = RATE

    def __post_init__(self) -> None:
        self._voices: list[Voice] = []
        self._world: Scene  # The plugin's setup gives it.

    def bus(self, name: str) -> Bus:
        """The bus of that name, made on first use. Sounds play through "effects" by default."""
        if checks.instance(str)(name, "a bus's name") not in self.buses:
            self.buses[name] = Bus()
        return self.buses[name]

    def play(
        self,
        sound: Sound,
        volume: float = 1.0,
        pitch: float = 1.0,
        position: Vector | None = None,
        distance: float = 5.0,
        bus: str = "effects",
        *,
        loop: bool = False,
        fade_in: float = 0.0,
    ) -> Voice:
        """Start a sound, and give a handle on it. One begun in a pause, as a menu's, is heard."""
        voice = Voice(
            sound, volume=volume, pitch=pitch, distance=distance, bus=bus, loop=loop,
            fade_in=fade_in,
        )  # fmt: skip
        if position is not None:
            voice.position = position
        voice._through_pause = self._world.paused
        self._voices.append(voice)
        return voice

    @property
    def voices(self) -> list[Voice]:
        """What `play` and `PlaySound` began, and is not yet done."""
        return [voice for voice in self._voices if not voice.done]

    def listen(self, seconds: float, dt: float = 1 / 60) -> Floats:
        """Step the world for so long, and give what would be heard: (n, 2) samples at `rate`."""
        total = round(checks.not_negative(seconds, "seconds") * RATE)
        steps = math.ceil(seconds / checks.positive(dt, "dt") - 1e-6)
        samples, mixer = np.zeros((total, 2), np.float32), Mixer()
        for step in range(steps):
            self._world.step(min(dt, seconds - step * dt))
            mixer.update(heard_in(self._world))
            block = samples[round(step * dt * RATE) : round((step + 1) * dt * RATE)]
            block[:] = mixer.mix(len(block))
        return samples

    def _holds(self, playback: Playback) -> bool:
        stopped = self._world.paused and not playback._through_pause
        return playback.paused or (stopped and self.bus(playback.bus).pausable)


def attach(world: Scene) -> None:
    world.resource(Audio)._world = world


def advance_sounds(world: Scene, dt: float) -> None:
    """Start what `PlaySound` asks for, and move every sound on by the step's real time."""
    audio = world.resource(Audio)
    audio._voices = audio.voices
    for event in world.events(PlaySound):
        audio.play(**event.to_state())
    for playback in (*audio._voices, *world.registry.by_entity(SoundSource).values()):
        vars(playback)["_advanced"] = 0.0
        if not audio._holds(playback):
            playback._advance(world.clock.real_dt)


def hand_over(old: Scene, new: Scene) -> None:
    """Let short sounds ring on into the next world, except where their place would be wrong."""
    leaving, arriving = old.resource(Audio), new.resource(Audio)
    for voice in [each for each in leaving.voices if not (each.loop or leaving._holds(each))]:
        leaving._voices.remove(voice)
        if voice.position is None:
            voice._through_pause = True
            arriving._voices.append(voice)
        else:
            voice.stop()


def heard_in(world: Scene) -> list[Heard]:
    """Each sound that played in the last step or is held, as the listener hears it."""
    audio = world.resource(Audio)
    listener = audio.listener if audio.listener and world.exists(audio.listener) else None
    ear = world.try_get(listener or world.main_camera() or 0, Transform)
    places: list[tuple[Playback, glm.vec3 | None]] = [(v, v.position) for v in audio._voices]
    places += [
        (source, transform.world_position if source.positional else None)
        for _, (source, transform) in world.query(SoundSource, Transform)
    ]
    heard = []
    for playback, place in places:
        if playback.playing and (playback._advanced or not playback.done):
            bus = audio.bus(playback.bus)
            level = playback._level() * bus.volume * audio.volume * (not bus.muted | audio.muted)
            left, right = _panned(ear, place, playback.distance)
            gains = min(left * level, 1e6), min(right * level, 1e6)
            heard.append(Heard(playback, gains, place is not None, audio._holds(playback)))
    return heard


def _panned(ear: Transform | None, place: glm.vec3 | None, distance: float) -> tuple[float, float]:
    """Left and right gains. The nearer ear has the full level; the other follows a sine law."""
    if ear is None or place is None:
        return 1.0, 1.0
    offset = place - ear.world_position
    length = math.hypot(*offset)
    side = min(max(glm.dot(offset, ear.right) / max(length, _HEAD), -1), 1)
    gain = distance / max(length, distance)
    far = gain * math.sqrt(2) * math.sin((1 - abs(side)) * math.pi / 4)
    return (far, gain) if side > 0 else (gain, far)
