"""Where the probes go: one grid over a small world, or finer and coarser ones around the camera."""

from typing import NamedTuple

import numpy as np

from engine.geometry.arrays import Floats, Ints

MOST_GRIDS = 4  # shaders/probes.glsl has the same.
_ALONE, _NESTED = 24_000, 11_000  # Probes of a grid that covers the world, and of one of several.
_GROWTH = 2.5  # From one grid's cell to the next's.
_SHAPE = np.array([1, 0.45, 1])
_STEP = 4  # Cells by which a grid follows the camera.


class Grid(NamedTuple):
    """Probes at `(start + index + 0.5) * cell`, so that a grid that moves keeps those it shares."""

    cell: float
    start: tuple[int, ...]
    shape: tuple[int, ...]

    @property
    def indices(self) -> Ints:
        """(n, 3), from the world's origin. The last axis runs fastest."""
        return np.indices(self.shape).reshape(3, -1).T + self.start

    @property
    def nodes(self) -> Floats:
        return ((self.indices + 0.5) * self.cell).astype(np.float32)


def lay_out(low: Floats, high: Floats, eye: Floats, spacing: float) -> tuple[Grid, ...]:
    """Finest first, for a world in this box. Near the eye, cells are no more than `spacing`."""
    size = np.maximum(high - low, 1e-6)
    # Cells come in steps, so that a world that grows a little keeps its probes.
    cell = spacing * 2 ** (np.floor(4 * np.log2(size.max() / 100 / spacing)) / 4)
    while np.prod(np.ceil(size / cell) + 6) > _ALONE * 1.6:
        cell *= 2**0.25
    if cell <= spacing * 1.01:
        return (Grid(float(cell), *(tuple(a.tolist()) for a in _span(low, high, cell))),)
    grids: list[Grid] = []
    for cell in (spacing * _GROWTH ** np.arange(MOST_GRIDS)).tolist():
        first, whole = _span(low, high, cell)
        shapes = np.minimum(np.ceil(np.arange(8, 100)[:, None] * _SHAPE), whole).astype(int)
        shape = shapes[shapes.prod(axis=1) <= _NESTED][-1]
        start = np.round((eye / cell - shape / 2) / _STEP) * _STEP
        start = start.clip(first, first + whole - shape).astype(int)
        grids.append(Grid(cell, tuple(start.tolist()), tuple(shape.tolist())))
        if (shape == whole).all():
            break
    return tuple(grids)


def _span(low: Floats, high: Floats, cell: float) -> tuple[Ints, Ints]:
    """The start and shape of a grid around a box, with a cell to spare in which it fades out."""
    first = np.floor(low / cell - 1.7).astype(int)
    return first, np.ceil(high / cell + 0.7).astype(int) - first + 1
