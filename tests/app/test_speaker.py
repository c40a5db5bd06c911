"""The speaker on miniaudio's null device, which asks for samples as a real one does."""

from contextlib import closing

import miniaudio
import numpy as np
import pytest
from virtual_display import eventually

from engine import PlaySound, Sound, SoundSource, World
from engine.app import speaker

RAMP = Sound(np.arange(1, 9601) / 9600, rate=48000)


@pytest.fixture
def played(monkeypatch):
    """The left channel of each block that the device has taken."""
    blocks = []

    class Tapped(miniaudio.PlaybackDevice):
        def __init__(self, *settings):
            super().__init__(*settings[:-1], [miniaudio.Backend.NULL])

        def start(self, source):
            def tap():
                count = yield b""
                while True:
                    blocks.append(np.frombuffer(block := source.send(count), np.float32)[::2])
                    count = yield block

            next(tapped := tap())
            super().start(tapped)

    monkeypatch.setattr(miniaudio, "PlaybackDevice", Tapped)
    return blocks


def test_the_device_gets_every_sample_however_steps_fall_and_across_worlds(played):
    world, second = World(), World()
    world.audio.play(RAMP)
    with closing(speaker.Speaker()) as output:
        for shown, dt in ((world, 0.001), (world, 0.03), (second, 0.1), (second, 0.1), (second, 0)):
            shown.step(dt)
            output.update(shown)
        eventually(lambda: sum(map(len, played)) > 12000)
    heard = np.concatenate(played)
    np.testing.assert_allclose(heard[:9600], RAMP.samples[:, 0], atol=1e-6)
    assert not heard[9600:].any() and not world.audio.voices


def test_a_source_stays_in_its_world(played):
    world = World()
    world.spawn(SoundSource(RAMP))
    world.step()
    with closing(speaker.Speaker()) as output:
        output.update(world)
        eventually(lambda: played and played[-1].any())
        output.update(World())
        eventually(lambda: not played[-1].any())


def test_a_broken_device_costs_only_the_sound(monkeypatch, capsys):
    monkeypatch.setattr(speaker, "open_device", lambda: 1 / 0)
    world = World()
    with closing(speaker.Speaker()) as output:
        for _ in range(3):
            world.emit(PlaySound(RAMP))
            world.audio.listen(0.01)
            output.update(world)
    assert capsys.readouterr().err == "sound will not work: ZeroDivisionError: division by zero\n"
