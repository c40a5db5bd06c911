"""The built-in panorama: a clear day with soft clouds, over neutral ground."""

from functools import cache

import numpy as np

from engine.geometry.arrays import Floats

_ZENITH, _HORIZON = (0.10, 0.22, 0.52), (0.56, 0.66, 0.78)
_GROUND, _GLOW = (0.20, 0.22, 0.25), (1.0, 0.84, 0.62)

# Bright patches (direction, tightness, strength) give shapes form and metals something to mirror.
_PATCHES = [
    ((0.45, 0.70, 0.55), 16, 2.8),
    ((-0.75, 0.55, 0.30), 12, 0.6),
    ((0.1, 0.9, -0.4), 8, 0.25),
]


@cache
def default_panorama(height: int = 96) -> Floats:
    """(height, 2 * height, 3) linear light."""
    down = (np.arange(height, dtype=np.float32)[:, None] + 0.5) * np.float32(np.pi / height)
    around = (np.arange(2 * height, dtype=np.float32) + 0.5 - height) * np.float32(np.pi / height)
    x, y, z = np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)
    clear = 1 - np.exp(-4 * np.maximum(y, 0))
    land = 1 - np.exp(4 * np.minimum(y, 0))
    gradient = (
        _HORIZON + clear * np.subtract(_ZENITH, _HORIZON) + land * np.subtract(_GROUND, _HORIZON)
    )
    glow = np.zeros_like(x)
    for (a, b, c), tightness, strength in _PATCHES:
        alignment = (a * x + b * y + c * z) / (a * a + b * b + c * c) ** 0.5
        glow += strength * np.exp(tightness * (alignment - 1))
    return np.asarray(gradient[:, None] + (glow * (1 - land))[..., None] * _GLOW, np.float32)
