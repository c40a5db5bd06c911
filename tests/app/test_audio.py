"""The mixer against pyglet's real players, on its silent driver."""

import numpy as np
import pytest
from virtual_display import eventually, python

from engine import Camera, PlaySound, Sound, SoundSource, Transform, World
from engine.app import audio

RAMP = Sound(np.arange(100) / 128, rate=8000)
LONG = Sound(np.zeros((8000 * 600, 2)), rate=8000)


@pytest.fixture
def mixer(monkeypatch):
    import pyglet

    monkeypatch.setattr(pyglet.options, "audio", ("silent",))
    audio._media()
    monkeypatch.setattr(audio, "_has_device", lambda: True)
    mixer = audio.Mixer()
    yield mixer
    mixer.close()


def test_a_source_is_heard_from_the_camera(mixer):
    world = World()
    world.spawn(Camera(), Transform((1, 0, 0), euler=(90, 0, 0)))  # Facing -X: -Z is to its right.
    entity = world.spawn(source := SoundSource(LONG, volume=0.8, pitch=2), Transform((1, 0, -20)))
    mixer.update(world, [])
    player = mixer._sources[source].player
    assert player.playing and (player.volume, player.pitch) == (pytest.approx(0.2), 2)
    assert player.position == pytest.approx((1, 0, 0), abs=1e-5)
    assert player.source.audio_format.channels == 1
    source.positional = False
    mixer.update(world, [])
    assert not player.playing
    player = mixer._sources[source].player
    assert player.volume == 0.8 and player.source.audio_format.channels == 2
    world.despawn(entity)
    mixer.update(world, [])
    assert not player.playing and not mixer._sources


def test_sounds_pause_with_the_world_but_a_menu_is_heard(mixer):
    world = World()
    world.spawn(source := SoundSource(LONG))
    mixer.update(world, [PlaySound(LONG)])
    world.paused = True
    mixer.update(world, [PlaySound(LONG)])
    voices = [mixer._sources[source], *(voice for _, voice, _ in mixer._shots)]
    assert [voice.player.playing for voice in voices] == [False, False, True]
    world.paused = False
    mixer.update(world, [])
    assert all(voice.player.playing for voice in voices)
    mixer.update(World(), [])
    assert not voices[0].player.playing


def test_voices_are_limited_and_let_go(mixer):
    import pyglet.app

    world = World()
    world.spawn(Camera())
    sources = [SoundSource(RAMP, loop=False) for _ in range(40)]
    for number, source in enumerate(sources):
        world.spawn(source, Transform((50 - number, 0, 0)))
    mixer.update(world, [PlaySound(RAMP)] * 100)
    assert len(mixer._shots) == audio.MOST_VOICES and set(mixer._sources) == set(sources[8:])
    first = mixer._sources[sources[-1]]

    def all_ended():
        pyglet.app.platform_event_loop.dispatch_posted_events()
        mixer.update(world, [])
        return not mixer._shots and first.ended

    eventually(all_ended)
    assert mixer._sources[sources[-1]] is first


def test_a_loop_has_no_seam(mixer):
    from engine.app.voice import Stream

    stream = Stream(RAMP, loop=True, mono=False)
    data = b"".join(bytes(stream.get_audio_data(size).data) for size in (60, 540, 200))
    heard = np.frombuffer(data, np.int16) / 32767
    np.testing.assert_allclose(heard, np.tile(RAMP.samples[:, 0], 4), atol=1e-4)


def test_an_undecodable_file_is_one_error_and_no_noise(tmp_path):
    (tmp_path / "a.ogg").write_bytes(b"OggS" + bytes(50))
    code = "from engine import *\ntry: Sound('a.ogg')\nexcept AssetError as error: print(error)"
    result = python("-c", code, cwd=tmp_path)
    assert result.stdout.startswith("a.ogg: not a sound") and not result.stderr
