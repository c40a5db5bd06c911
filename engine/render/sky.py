"""The built-in panorama: a clear day with soft clouds, over neutral ground."""

from functools import cache

import numpy as np

from engine.geometry.arrays import Floats

_ZENITH, _HORIZON = (0.22, 0.38, 0.72), (0.66, 0.72, 0.80)
_GROUND, _GLOW = (0.20, 0.19, 0.18), (1.0, 0.92, 0.80)

# Bright patches (direction, tightness, strength) give shapes form and metals something to mirror.
_PATCHES = [
    ((0.45, 0.70, 0.55), 14, 4.2),
    ((-0.75, 0.45, 0.30), 9, 0.8),
    ((0.1, 0.8, -0.6), 7, 0.5),
]


@cache
def default_panorama(height: int = 96) -> Floats:
    """(height, 2 * height, 3) linear light."""
    down = (np.arange(height, dtype=np.float32)[:, None] + 0.5) * np.float32(np.pi / height)
    around = (np.arange(2 * height, dtype=np.float32) + 0.5 - height) * np.float32(np.pi / height)
    x, y, z = np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)
    clear = 1 - np.exp(-3.5 * np.maximum(y, 0))
    land = 1 - np.exp(7 * np.minimum(y, 0))
    gradient = (
        _HORIZON + clear * np.subtract(_ZENITH, _HORIZON) + land * np.subtract(_GROUND, _HORIZON)
    )
    glow = np.zeros_like(x)
    for (a, b, c), tightness, strength in _PATCHES:
        alignment = (a * x + b * y + c * z) / (a * a + b * b + c * c) ** 0.5
        glow += strength * np.exp(tightness * (alignment - 1))
    return np.asarray(gradient[:, None] + (glow * (1 - land))[..., None] * _GLOW, np.float32)
