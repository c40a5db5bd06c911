import random
import struct
import subprocess
import wave

import imageio_ffmpeg
import numpy as np
import pytest

from engine import AssetError, PlaySound, Sound, SoundSource, Transform, World

STEREO = np.stack([np.sin(np.arange(400) / 7) * 0.9, np.linspace(-0.9, 0.9, 400)], axis=1)


def riff(form, data):
    chunks = [(b"LIST", b"odd"), (b"fmt ", form), (b"data", data)]
    body = b"".join(n + struct.pack("<I", len(c)) + c + b"\0" * (len(c) % 2) for n, c in chunks)
    return b"RIFF" + struct.pack("<I", len(body) + 4) + b"WAVE" + body


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_wav_files_of_every_depth(tmp_path, width):
    half = 2 ** (8 * width - 1)
    numbers = np.round(STEREO * half).astype(int).ravel() + (128 if width == 1 else 0)
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((2, width, 8000, 0, "NONE", ""))
        file.writeframes(
            b"".join(int(n).to_bytes(width, "little", signed=width > 1) for n in numbers)
        )
    sound = Sound(tmp_path / "a.wav")
    assert (sound.rate, sound.duration, sound.path) == (8000, 0.05, tmp_path / "a.wav")
    np.testing.assert_allclose(sound.samples, STEREO, atol=max(1.5 / half, 1e-6))


@pytest.mark.parametrize("extensible", [False, True])
def test_float_wav_files(tmp_path, extensible):
    form = struct.pack("<HHIIHH", 0xFFFE if extensible else 3, 2, 48000, 384000, 8, 32)
    form += struct.pack("<HHIH14x", 22, 32, 3, 3) * extensible
    (tmp_path / "a.wav").write_bytes(riff(form, STEREO.astype("<f4").tobytes()))
    np.testing.assert_allclose(Sound(tmp_path / "a.wav").samples, STEREO, atol=1e-6)


def test_a_damaged_wav_is_an_asset_error(tmp_path):
    rng = random.Random(3)
    good = riff(struct.pack("<HHIIHH", 1, 1, 8000, 16000, 2, 16), bytes(40))
    refused = 0
    for _ in range(300):
        data = bytearray(good[: rng.randrange(12, len(good) + 40)])
        data[rng.randrange(len(data))] = rng.choice([0, 1, 3, 255])
        (tmp_path / "a.wav").write_bytes(data)
        try:
            assert Sound(tmp_path / "a.wav").duration > 0
        except AssetError as error:
            refused += "a.wav" in str(error)
    assert refused > 50
    with pytest.raises(AssetError, match="no such file"):
        Sound(tmp_path / "none.wav")


def encoded(path, seconds, *options):
    """A rising tone, written by FFmpeg; and its samples, by formula."""
    source = f"aevalsrc=0.5*sin(2*PI*(200+10*t)*t):s=48000:d={seconds}"
    command = imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-f", "lavfi", "-i", source
    subprocess.run([*command, *options, path], check=True, stdin=subprocess.DEVNULL)
    t = np.arange(seconds * 48000) / 48000
    return 0.5 * np.sin(2 * np.pi * (200 + 10 * t) * t)


@pytest.mark.parametrize("suffix", ["ogg", "mp3", "flac", "wav"])
def test_long_files_stream_seek_and_loop(tmp_path, suffix):
    expected = encoded(path := tmp_path / f"thème.{suffix}", 12)
    sound, world = Sound(path), World()
    assert sound.streamed and (sound.duration, sound.rate, sound.channels) == (12, 48000, 1)
    world.audio.play(sound, loop=True).time = 11.75
    heard = world.audio.listen(0.5)[:, 0]
    assert "samples" not in vars(sound)
    assert np.std(heard - np.roll(expected, 12000)[:24000]) < 0.02
    assert np.std(sound.samples[:, 0] - expected) < 0.02


def test_short_surround_and_unplayable_files(tmp_path):
    encoded(tmp_path / "six.flac", 1, "-ac", "6")  # All of it is in the centre channel.
    sound = Sound(tmp_path / "six.flac")
    left, right = sound.samples.std(axis=0)
    assert not sound.streamed and sound.duration == 1 and left == pytest.approx(right, rel=0.05)
    assert left == pytest.approx(0.25, rel=0.05)
    encoded(tmp_path / "a.opus", 1)
    with pytest.raises(AssetError, match="Opus; save it as Ogg Vorbis"):
        Sound(tmp_path / "a.opus")
    encoded(tmp_path / "six.ogg", 1, "-ac", "6")
    with pytest.raises(AssetError, match="save it in stereo"):
        Sound(tmp_path / "six.ogg")
    (tmp_path / "a.ogg").write_bytes(b"OggS" + bytes(50))
    with pytest.raises(AssetError, match=r"a\.ogg: not a sound"):
        Sound(tmp_path / "a.ogg")


def test_arrays_are_copied_and_scaled():
    samples = np.array([0.5, -3.0])
    sound = Sound(samples, rate=2)
    samples[0] = 0
    assert sound.samples.tolist() == [[0.5], [-1]] and sound.duration == 1
    assert Sound(np.array([16384], np.int16)).samples.tolist() == [[0.5]]
    for bad in ([], [np.nan], np.zeros((4, 3))):
        with pytest.raises(ValueError):
            Sound(bad)


def test_a_test_sees_what_would_be_heard():
    world, coin = World(), Sound([0.1, 0.2])
    world.add_system(lambda world, dt: world.emit(PlaySound(coin, position=(1, 2, 3))))
    hum = world.spawn(SoundSource(coin))
    world.step()
    assert world.events(PlaySound) == [PlaySound(coin, position=(1, 2, 3))]
    assert world.has(hum, Transform)


def test_mistakes_raise_where_they_are_made():
    with pytest.raises(TypeError, match="takes a Sound"):
        PlaySound("coin.wav")
    with pytest.raises(ValueError, match=r"SoundSource\.pitch"):
        SoundSource(Sound([0.0])).pitch = 0


def test_a_source_survives_saving(tmp_path):
    world = World()
    hum = world.spawn(SoundSource(Sound(STEREO, 8000), volume=0.5))
    world.save(tmp_path / "a.scene")
    source = World.load(tmp_path / "a.scene").get(hum, SoundSource)
    assert (source.volume, source.sound.rate) == (0.5, 8000)
    np.testing.assert_allclose(source.sound.samples, STEREO, atol=1e-4)
