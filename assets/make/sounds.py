"""Synthesised effects and a loop of music, as 16-bit mono WAV files."""

import wave
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from engine.assets.make.noise import Array

RATE = 16000


def write(folder: Path) -> None:
    sounds = {
        "jump": _sweep(280, 680, 0.18),
        "hurt": _sweep(380, 90, 0.35, grit=0.5),
        "stomp": _sweep(220, 60, 0.22, grit=0.25),
        "gem": _tune([19, 24, 28], 0.06, ring=0.45),
        "gate": _tune([0, 7, 12, 14, 19, 24], 0.09, ring=0.9),
        "win": _tune([0, 4, 7, 12, 7, 12, 16, 19, 24], 0.12, ring=1),
        "lose": _tune([7, 3, 0, -1, -5], 0.24, ring=0.9),
        "music": _music(),
    }
    for name, samples in sounds.items():
        with wave.open(str(folder / f"{name}.wav"), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes((samples / abs(samples).max() * 26000).round().astype("<i2").tobytes())


def _times(seconds: float) -> Array:
    return np.arange(round(seconds * RATE)) / RATE


def _envelope(seconds: float) -> Array:
    """Starts and ends at nothing, so that no sound clicks."""
    t = _times(seconds)
    return np.asarray(np.minimum(t / 0.005, 1) * (1 - t / seconds) ** 3)


def _sweep(start: float, end: float, seconds: float, grit: float = 0) -> Array:
    """A glide between two frequencies in hertz, with a share of noise."""
    envelope = _envelope(seconds)
    phase = 2 * np.pi * np.cumsum(np.geomspace(start, end, len(envelope))) / RATE
    hiss = np.random.default_rng(0).uniform(-1, 1, len(envelope))
    return np.asarray((np.sin(phase) + 0.3 * np.sin(2 * phase) + grit * hiss) * envelope**0.6)


def _tune(semitones: Sequence[int], beat: float, ring: float) -> Array:
    """Plucked notes, counted from middle C, that each sound for `ring` seconds."""
    t, step = _times(ring), round(beat * RATE)
    samples = np.zeros(step * (len(semitones) - 1) + len(t))
    for number, semitone in enumerate(semitones):
        phase = 2 * np.pi * 261.63 * 2 ** (semitone / 12) * t
        note = np.sin(phase + 1.2 * np.exp(-9 * t) * np.sin(2 * phase))
        samples[number * step :][: len(t)] += note * _envelope(ring)
    return samples


def _music() -> Array:
    """Four bars of broken chords. What rings on past the end is folded onto the start."""
    chords = [(0, 7, 12, 16, 19), (-3, 4, 12, 16, 21), (-7, 5, 9, 12, 17), (-5, 2, 11, 14, 19)]
    notes = [chord[i] for chord in chords for i in (0, 1, 2, 3, 4, 2, 3, 1)]
    beat = 0.3
    voices = [_tune(notes, beat, 1.3), _tune([chord[0] - 12 for chord in chords], 8 * beat, 3)]
    loop = np.zeros(round(len(notes) * beat * RATE))
    for voice in voices:
        np.add.at(loop, np.arange(len(voice)) % len(loop), voice)
    return loop
