"""Sunlight scattered by the air: the sky's light, and what is left of the sun's.

The air is that of Hillaire, "A Scalable and Production Ready Sky and Atmosphere Rendering
Technique" (2020). Lengths are in kilometres, and the sun gives 1 lux.
"""

from __future__ import annotations

import math
from functools import cache, lru_cache

import numpy as np

from engine.geometry.arrays import Floats

# shaders/atmosphere.glsl has these four too.
ROWS, COLUMNS = 48, 25  # From nadir to zenith, closest at the horizon; from the sun to behind.
BLURS = 4  # Under GGX lobes, evenly up to a roughness of 1.
FORWARD = 0.8  # How strongly haze scatters forward: Henyey and Greenstein's g.

_EARTH, _TOP, _EYE = 6360.0, 6440.0, 6360.002
_WAVELENGTHS = np.array([650, 550, 450])  # Nanometres that stand for red, green and blue.
_RAYLEIGH = 13.558e-3 * (550 / _WAVELENGTHS) ** 4  # Per km at sea level.
_OZONE = np.array([1.5e-3, 1.881e-3, 0.11e-3])  # It only absorbs, and keeps twilight blue.
_HAZE = 0.015  # Per km at sea level.
_GLARE = 0.28  # The share of the haze's light that is shown: with the gain, more would burn out.
_DARK = -18  # Degrees: the end of astronomical twilight.
_NOON_GAIN, _ADAPTATION = 3.5, 0.7  # As a photograph shows a sky, and as eyes get used to dusk.

_EDGES = np.linspace(-1, 1, 2 * ROWS + 1)
_ELEVATIONS = (_EDGES * abs(_EDGES) * np.pi / 2)[1::2]
_BANDS = np.diff(np.sin(_EDGES * abs(_EDGES) * np.pi / 2)[::2]) / 2  # Shares of the sphere.
_AZIMUTHS = np.linspace(0, np.pi, COLUMNS)
_ARCS = np.r_[0.5, np.ones(COLUMNS - 2), 0.5] / (COLUMNS - 1)  # Shares of a circle.
_SKY = slice(ROWS // 2, None)


def sunlight(height: float, haze: float) -> Floats:
    """The sun's red, green and blue where its elevation's sine is `height`; 1 when overhead."""
    columns = _rays(np.array(_EYE), np.array([max(height, 0.0), 1.0]))[2].sum(axis=-2)
    depths = columns @ _extinction(haze)
    risen = min(max(0.5 + height / 0.02, 0.0), 1.0)  # The share of its disc above the horizon.
    return np.asarray(np.exp(depths[1] - depths[0]) * risen)


def sky_table(height: float, haze: float, ground: tuple[float, ...]) -> Floats:
    """(2 + BLURS, ROWS, COLUMNS, 3): the haze's light without its phase, the rest, and blurs.

    Tables are worked out at whole degrees and kept, so a moving sun costs one blend of two.
    """
    degrees = math.degrees(math.asin(min(max(height, -1.0), 1.0)))
    below = min(max(math.floor(degrees), _DARK), 89)
    low, high = (_log_table(each, haze, ground) for each in (below, below + 1))
    fade = min(max((degrees - _DARK) / 8, 0.0), 1.0)
    return np.asarray(np.exp(low + (high - low) * max(degrees - below, 0.0)) * fade**2)


def horizon(table: Floats, height: float, turns: Floats) -> Floats:
    """(n, 3): the light from just above the horizon, at (n,) half turns from the sun."""
    nearness = (1 - abs(turns[:, None] * (COLUMNS - 1) - np.arange(COLUMNS))).clip(0)
    glow, rest = nearness @ table[:2, _SKY.start]
    cosines = math.sqrt(max(1 - height * height, 0)) * np.cos(np.pi * turns)
    return np.asarray(rest + glow * _haze_phase(cosines)[:, None])


@cache
def night_glow() -> Floats:
    """For all layers but the table's first: about 1, most at the horizon, and least below it."""
    rows = np.linspace(-1, 1, ROWS)[:, None, None] * np.ones((COLUMNS, 3))
    sharp = np.where(rows < 0, 0.4 + 1.6 * np.exp(-22 * rows**2), 0.8 + 1.2 * np.exp(-7 * rows**2))
    return np.array([sharp, *_blurred(sharp)])


@lru_cache(128)
def _log_table(degrees: int, haze: float, ground: tuple[float, ...]) -> Floats:
    glow, rest, whole = _scattered(degrees, haze, ground)
    noon = _noon_brightness(haze, ground)
    gain = _NOON_GAIN * max(noon / max(_mean(whole[_SKY], _SKY).sum(), 1e-30), 1) ** _ADAPTATION
    for layer in (glow, rest, whole):
        layer *= gain
    # The ground is lit as the scene is, and fades into the horizon.
    sun = math.sin(math.radians(degrees))
    lux = sunlight(sun, haze) * max(sun, 0) + np.pi * _blurred(whole)[-1, -1, 0]
    near = 1 - np.exp(np.sin(_ELEVATIONS[: _SKY.start, None, None]) * 14)
    for layer, own in ((glow, 0), (rest, 1), (whole, 1)):
        layer[: _SKY.start] = layer[_SKY.start] * (1 - near) + own * near * lux * ground / np.pi
    return np.log(np.maximum([glow, rest, *_blurred(whole)], 1e-20), dtype=np.float32)


@lru_cache(8)
def _noon_brightness(haze: float, ground: tuple[float, ...]) -> float:
    return float(_mean(_scattered(45, haze, ground)[2][_SKY], _SKY).sum())


def _scattered(degrees: float, haze: float, ground: tuple[float, ...]) -> Floats:
    """(3, ROWS, COLUMNS, 3), black below the horizon: the table's first two layers, and both."""
    sun, up = math.radians(degrees), _ELEVATIONS[_SKY, None]
    cosines = np.sin(up) * math.sin(sun) + np.cos(up) * math.cos(sun) * np.cos(_AZIMUTHS)
    along, radii, columns = _rays(np.array(_EYE), np.sin(up))  # (rows, 1, steps)
    depths = columns @ _extinction(haze)
    seen = np.exp(depths - depths.cumsum(axis=-2)) * -np.expm1(-depths) / depths
    heights = (_EYE * math.sin(sun) + along * cosines[..., None]) / radii  # Of the sun, there.
    lit = seen * np.exp(-_columns_to_space(radii, heights) @ _extinction(haze))
    by_air, by_haze = columns[..., :1] * _RAYLEIGH, columns[..., 1:2] * _HAZE * haze
    layers = np.zeros((3, ROWS, COLUMNS, 3))
    glow, rest, whole = layers[:, _SKY]
    glow += (lit * by_haze).sum(axis=-2) * _GLARE
    rest += (lit * by_air).sum(axis=-2) * (3 / (16 * np.pi) * (1 + cosines**2))[..., None]
    aureole = glow * _haze_phase(cosines)[..., None]
    # Later bounces: all the air is taken to be lit evenly, by what the eye has around it.
    again = (seen * (by_air + by_haze)).sum(axis=-2)
    floor = np.multiply(ground, sunlight(math.sin(sun), haze)) * max(math.sin(sun), 0) / np.pi
    around = _mean(rest + aureole, _SKY) + floor / 2
    rest += again * around / (1 - _mean(again + 0 * rest, _SKY))
    whole += rest + aureole
    return layers


def _mean(light: Floats, rows: slice) -> Floats:
    """Over the sphere, of which these rows are a part."""
    return np.asarray(_BANDS[rows] @ (_ARCS @ light))


def _haze_phase(cosines: Floats) -> Floats:
    return (1 - FORWARD**2) / (4 * np.pi * (1 + FORWARD**2 - 2 * FORWARD * cosines) ** 1.5)


def _extinction(haze: float) -> Floats:
    return np.array([_RAYLEIGH, np.full(3, _HAZE * haze), _OZONE])


def _rays(radius: Floats, height: Floats, steps: int = 24) -> tuple[Floats, Floats, Floats]:
    """Steps out to space: how far each is, its radius, and its km of air, haze and ozone."""
    radius, height = radius[..., None], height[..., None]
    length = np.sqrt(_TOP**2 - radius**2 * (1 - height**2)) - radius * height
    ends = length * np.linspace(0, 1, steps + 1) ** 2
    along = (ends[..., 1:] + ends[..., :-1]) / 2
    radii = np.sqrt(radius**2 + along * (along + 2 * radius * height))
    above = np.maximum(radii - _EARTH, 0)
    densities = np.exp(-above / 8), np.exp(-above / 1.2), np.maximum(1 - abs(above - 25) / 15, 0)
    return along, radii, np.stack(densities, axis=-1) * np.diff(ends)[..., None]


def _horizon_height(radii: Floats) -> Floats:
    return np.asarray(-np.sqrt(np.maximum(1 - (_EARTH / radii) ** 2, 0)))


@cache
def _column_table() -> Floats:
    """By the roots of altitude and of the sine's share of the way from horizon to zenith."""
    roots = np.linspace(0, 1, 48)
    radii = _EARTH + (_TOP - _EARTH - 0.01) * roots[:, None] ** 2
    lowest = _horizon_height(radii)
    return np.asarray(_rays(radii, lowest + (1 - lowest) * roots**2, 32)[2].sum(axis=-2))


def _columns_to_space(radii: Floats, heights: Floats) -> Floats:
    """(..., 3) km of air, haze and ozone toward the sun; very many in the Earth's shadow."""
    table, lowest = _column_table(), _horizon_height(radii)
    last, share = len(table) - 1, (heights - lowest) / (1 - lowest)
    rows = np.rint(np.sqrt((radii - _EARTH) / (_TOP - _EARTH)) * last).astype(int)
    part, column = np.modf(np.sqrt(share.clip(0, 0.9999)) * last)
    low, high = (table[rows, column.astype(int) + step] for step in (0, 1))
    return np.asarray(low + (high - low) * part[..., None] - 4e4 * share.clip(max=0)[..., None])


@cache
def _lobes() -> Floats:
    """(COLUMNS, BLURS * ROWS, ROWS): GGX lobes from row to row, as spectra around the zenith."""
    turns = np.cos(np.r_[_AZIMUTHS, _AZIMUTHS[-2:0:-1]])[:, None, None, None]
    sines, cosines = np.sin(_ELEVATIONS), np.cos(_ELEVATIONS)
    facing = np.outer(sines, sines) + np.outer(cosines, cosines) * turns
    a2 = np.linspace(0, 1, BLURS + 1)[1:, None, None] ** 4
    weights = facing.clip(0) * _BANDS / ((1 + facing) / 2 * (a2 - 1) + 1) ** 2
    weights /= weights.sum(axis=(0, 3), keepdims=True)
    return np.fft.rfft(weights, axis=0).real.reshape(COLUMNS, -1, ROWS).copy()


def _blurred(light: Floats) -> Floats:
    """(BLURS, ROWS, COLUMNS, 3). The last is the cosine lobe: what a white matt surface shows."""
    spectra = np.fft.hfft(light, axis=1)[:, :COLUMNS].swapaxes(0, 1)
    around = np.fft.irfft(_lobes() @ spectra, axis=0)[:COLUMNS]
    return around.swapaxes(0, 1).reshape(BLURS, ROWS, COLUMNS, 3)
