"""Square patterns that tile, and the arithmetic that paints with them."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from engine import Color

Array: TypeAlias = NDArray[Any]


def coordinates(size: int) -> tuple[Array, Array]:
    """Each texel's u and v, from 0 to 1, with v down."""
    steps = (np.arange(size) + 0.5) / size
    u, v = np.meshgrid(steps, steps)
    return u, v


def noise(size: int, seed: int, waves: float, falloff: float = 1.6, stretch: float = 1) -> Array:
    """Fractal noise with a deviation of 1. About `waves` of its largest features fit across.

    A greater `falloff` is smoother, and `stretch` draws the features out along v.
    """
    cycles = np.fft.fftfreq(size, 1 / size)
    frequency = np.hypot(cycles[None], cycles[:, None] * stretch) / waves
    gain = frequency / (1 + frequency**2) ** ((falloff + 1) / 2)
    white = np.random.default_rng(seed).random((size, size))
    field = np.fft.ifft2(np.fft.fft2(white) * gain).real
    return np.asarray(field / field.std())


class Cells(NamedTuple):
    edge: Array  # The distance to the nearest border, in cells.
    shade: Array  # A random number from 0 to 1 for each cell.
    offset: Array  # (size, size, 2) from the cell's site, in cells.


def cells(u: Array, v: Array, across: int, down: int, seed: int) -> Cells:
    """The Voronoi cells of a jittered grid."""
    sites = np.random.default_rng(seed).random((down, across, 3))
    point = np.stack([u * across, v * down], -1)
    around = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
    squares = np.floor(point).astype(int) + around[:, None, None]  # (9, size, size, 2)
    site = sites[squares[..., 1] % down, squares[..., 0] % across]
    offsets = point - (squares + 0.12 + 0.76 * site[..., :2])
    squared = (offsets**2).sum(-1)
    nearest = squared.argmin(0)[None, ..., None]
    offset = np.take_along_axis(offsets, nearest, 0)[0]
    apart = np.linalg.norm(offsets - offset, axis=-1)
    borders = np.where(apart > 0, (squared - squared.min(0)) / (2 * apart + 1e-9), np.inf)
    return Cells(borders.min(0), np.take_along_axis(site, nearest, 0)[0, ..., 2], offset)


def ramp(value: Array, low: float, high: float) -> Array:
    """0 at `low`, rising smoothly to 1 at `high`."""
    t = np.clip((value - low) / (high - low), 0, 1)
    return np.asarray(t * t * (3 - 2 * t))


def mix(first: Array | str, second: Array | str, share: Array) -> Array:
    """sRGB colours, from `first` where `share` is 0 to `second` where it is 1."""
    a, b = (np.array(Color.of(c)[:3]) if isinstance(c, str) else c for c in (first, second))
    return np.asarray(a + (b - a) * np.clip(share, 0, 1)[..., None])
