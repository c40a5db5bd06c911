"""What a solver is asked and what it answers, and that answer as shaders/probes.glsl reads it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from engine.geometry.arrays import Floats, Ints
from engine.render.indirect.grids import Grid
from engine.render.indirect.stage import Stage, digest_of
from engine.render.lights import POWER, Lights

SKY_SIZE = 32, 16  # Texels of equal area: around Y, and down from the zenith.
_SCALES = np.ldexp(1 + np.arange(256) % 16 / 16, np.arange(256) // 16 - 10)  # See `rough_exp2`.


class Problem(NamedTuple):
    """All that the light at the probes depends on."""

    stage: Stage
    grids: tuple[Grid, ...]
    lights: Lights  # As seen from the world's origin.
    sky: Floats  # (texels, 3)

    def digest(self) -> bytes:
        """The same in every process."""
        return (
            self.stage.digest()
            + repr(self.grids).encode()
            + light_digest(self.lights)
            + digest_of(self.sky)
        )


class Field(NamedTuple):
    """The light at the probes of some grids, one grid after another: see `kernels`."""

    grids: tuple[Grid, ...]
    faces: Floats  # (probes, 6, 3)
    walls: Floats  # (probes, 3, 4)
    openness: Floats  # (probes, 2): the shares of sky above and below.
    sky: Floats  # (6, 3): the faces of a probe in the open.

    def faces_from(self, old: Field) -> Floats:
        """Its faces as an earlier field had them, where that had the same probes."""
        faces = self.faces.copy()
        before = {
            g.cell: (g, part)
            for g, part in zip(old.grids, _by_grid(old.grids, old.faces), strict=True)
        }
        for grid, part in zip(self.grids, _by_grid(self.grids, faces), strict=True):
            if grid.cell in before:
                earlier, theirs = before[grid.cell]
                places = grid.indices - earlier.start
                shared = ((places >= 0) & (places < earlier.shape)).all(axis=1)
                part[shared] = theirs[np.ravel_multi_index(tuple(places[shared].T), earlier.shape)]
        return faces

    def texels(self) -> Ints:
        """(2 * probes, 4) uint32: 18 bytes of roots of light, their scale, openness, 3 walls."""
        faces, packed = (
            self.faces.reshape(-1, 18).clip(0, 3800),
            np.zeros((len(self.faces), 32), np.uint8),
        )
        roots = np.sqrt(faces)
        scales = np.searchsorted(_SCALES, roots.max(axis=1, keepdims=True))
        packed[:, :18] = np.rint(255 * roots / _SCALES[scales])
        packed[:, 18:19] = scales
        packed[:, 19] = np.rint(15 * self.openness.clip(0, 1)) @ (1, 16)
        packed[:, 20:] = (
            np.rint(self.walls * (127, 127, 127, 63) + 127).clip(0, 255).reshape(-1, 12)
        )
        return packed.view("<u4").reshape(-1, 4)


def layout_of(grids: tuple[Grid, ...]) -> Floats:
    """(grids, 8): see `kernels`."""
    firsts = np.cumsum([0, *(np.prod(grid.shape) for grid in grids)])
    rows = [
        (*(np.add(g.start, 0.5) * g.cell), g.cell, *g.shape, n)
        for g, n in zip(grids, firsts, strict=False)
    ]
    return np.array(rows, np.float32).reshape(-1, 8)


def sky_texels(directions: Floats) -> Ints:
    """The texel of the sky in each direction."""
    (width, height), (x, y, z) = SKY_SIZE, np.moveaxis(directions, -1, 0)
    columns = (np.arctan2(z, x) / (2 * np.pi) * width % width).astype(int).clip(max=width - 1)
    return np.asarray(((1 - y) / 2 * height).astype(int).clip(max=height - 1) * width + columns)


def light_digest(lights: Lights) -> bytes:
    """Of all that bounces; not where their shadow maps are."""
    columns = (lights.columns[name] for name in sorted(lights.columns))
    return digest_of(
        lights.records[:, POWER, :3], lights.positions, lights.directions, lights.rows, *columns
    )


def _by_grid(grids: tuple[Grid, ...], array: Floats) -> list[Floats]:
    return np.split(array, layout_of(grids)[1:, 7].astype(int))
