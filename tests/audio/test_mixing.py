"""What a world sounds like, against formulas."""

import numpy as np
import pytest

from engine import Camera, PlaySound, Sound, SoundSource, Transform, World
from engine.audio import Audio
from engine.audio.mixer import MOST_VOICES

RATE = Audio.rate
STEADY = Sound(np.full(100, 0.5), rate=8000)
RAMP = Sound(np.arange(8000) / 8000, rate=8000)  # Each sample is its own time.


def tone(hertz, seconds, rate):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def level(world):
    """Left and right, once a change has settled."""
    return tuple(world.audio.listen(0.05)[-1].tolist())


@pytest.mark.parametrize("seed", range(6))
def test_pitch_is_exact_at_any_rate_and_step_and_a_loop_has_no_seam(seed):
    rng = np.random.default_rng(seed)
    rate, pitch = int(rng.choice([22050, 44100, 48000, 96000])), rng.uniform(0.3, 3)
    samples = np.tile(tone(400, 0.1, rate)[:, None], 1 + seed % 2)
    world = World()
    world.audio.play(Sound(samples, rate), pitch=pitch, loop=True)
    heard = world.audio.listen(0.5, dt=rng.uniform(0.001, 0.1))
    for channel in heard.T:
        np.testing.assert_allclose(channel[20:], tone(400 * pitch, 0.5, RATE)[20:], atol=1e-3)


def test_an_event_plays_once_however_short():
    world = World()
    world.emit(PlaySound(Sound([0.25, -0.5, 1], RATE), volume=0.5))
    heard = world.audio.listen(0.1)[:, 0]
    assert heard[:3].tolist() == [0.125, -0.25, 0.5] and not heard[3:].any()
    assert not world.audio.voices


def test_a_source_is_heard_from_the_camera_or_the_listener():
    world = World()
    world.spawn(Camera(), Transform((1, 0, 0), euler=(90, 0, 0)))  # Facing -X: -Z is to its right.
    hum = world.spawn(source := SoundSource(STEADY, volume=0.8), place := Transform((1, 0, -20)))
    assert level(world) == pytest.approx((0, 0.1), abs=1e-4)
    place.position = (-9, 0, 0)
    assert level(world) == pytest.approx((0.2, 0.2), abs=1e-4)
    world.audio.listener = world.spawn(Transform((-7, 0, 0)))
    assert level(world) == pytest.approx((0.4, 0), abs=1e-4)
    source.positional = False
    assert level(world) == pytest.approx((0.4, 0.4))
    world.after(0.02, world.despawn, hum)
    assert level(world) == (0, 0)


def test_volumes_multiply():
    world = World()
    world.audio.play(STEADY, 0.5, bus="music", loop=True)
    world.audio.play(STEADY, 0.1, loop=True)
    world.audio.volume, world.audio.bus("music").volume = 0.5, 0.4
    assert level(world)[0] == pytest.approx(0.5 * 0.5 * (0.5 * 0.4 + 0.1))
    world.audio.bus("effects").muted = True
    assert level(world)[0] == pytest.approx(0.5 * 0.5 * 0.5 * 0.4)
    world.audio.muted = True
    assert level(world) == (0, 0)


def test_fades_are_linear_and_nothing_clicks():
    world = World()
    voice = world.audio.play(STEADY, loop=True, fade_in=0.5)
    world.after(1, voice.stop, 0.25)
    heard = world.audio.listen(1.5)[:, 0]
    expected = np.interp(np.arange(len(heard)) / RATE, [0, 0.5, 1, 1.25], [0, 0.5, 0.5, 0])
    np.testing.assert_allclose(heard, expected, atol=0.05)
    assert np.abs(np.diff(heard[5:])).max() < 1e-3 and voice.done and not heard[-1000:].any()


def test_a_handle_pauses_seeks_and_ends():
    world = World()
    voice = world.audio.play(RAMP)
    assert level(world)[0] == pytest.approx(0.05, abs=1e-3) == voice.time
    voice.paused = True
    assert level(world) == (0, 0) and voice.time == pytest.approx(0.05)
    voice.paused = False
    world.after(0.02, setattr, voice, "time", 0.9)
    assert level(world)[0] == pytest.approx(voice.time, abs=1e-3) and 0.9 < voice.time < 0.95
    world.step(0.1)
    assert voice.done and level(world) == (0, 0)


def test_a_source_that_has_ended_stays_so_until_it_is_started_again():
    world = World()
    world.spawn(source := SoundSource(RAMP, loop=False))
    assert not world.audio.listen(1.2)[RATE + 20 :].any() and source.done and source.playing
    source.playing = False
    source.playing = True
    assert level(world)[0] == pytest.approx(0.05, abs=1e-3)


def test_sounds_pause_with_the_world_but_a_menu_is_heard():
    world = World()
    world.spawn(source := SoundSource(STEADY, volume=0.1))
    world.audio.play(STEADY, 0.2, bus="music", loop=True)
    world.audio.bus("music").pausable = False
    world.paused = True
    world.audio.play(STEADY, 0.4, loop=True)
    assert level(world)[0] == pytest.approx(0.3) and source.time == 0
    world.paused = False
    assert level(world)[0] == pytest.approx(0.35)


def test_the_loudest_are_mixed_and_a_crowd_is_turned_down_and_not_clipped():
    world = World()
    for volume in [0.001] * 10 + [0.01] * MOST_VOICES:
        world.audio.play(STEADY, volume, loop=True)
    assert level(world)[0] == pytest.approx(0.5 * 0.01 * MOST_VOICES, rel=1e-4)
    world = World()
    world.audio.play(Sound(tone(400, 0.1, RATE), RATE), volume=8)
    np.testing.assert_allclose(world.audio.listen(0.1)[:, 0], 2 * tone(400, 0.1, RATE), atol=1e-3)


def test_a_scene_holds_the_volumes_and_each_sources_place(tmp_path):
    world = World()
    world.spawn(SoundSource(RAMP, bus="music", fade_in=1))
    world.audio.volume, world.audio.bus("music").volume = 0.5, 0.4
    world.step(0.3)
    world.save(tmp_path / "a.scene")
    heard = World.load(tmp_path / "a.scene").audio.listen(0.1)
    np.testing.assert_allclose(heard, world.audio.listen(0.1), atol=1e-4)
    assert heard[-1, 0] == pytest.approx(0.4 * 0.4 * 0.2, abs=1e-3)
