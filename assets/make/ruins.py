"""Stonework. Each piece stands on its origin, except floors, whose top is there."""

import numpy as np

from engine import Model
from engine.assets.make import surfaces
from engine.assets.make.noise import Array
from engine.assets.make.shapes import Shape, box, joined, lathe, mapped_from_above, model


def wall() -> Model:
    """A block of 2 by 1 by 1 metres."""
    return model("wall", box((2, 1, 1), 0.05, tile=2).placed((0, 0.5, 0)).part(surfaces.bricks()))


def floor() -> Model:
    """A slab 3 metres square."""
    slab = box((3, 0.5, 3), 0.08, tile=3).placed((0, -0.25, 0))
    return model("floor", slab.part(surfaces.paving()))


def plaza() -> Model:
    """A paved round, 4 metres in radius, inside a kerb."""
    paved = mapped_from_above(lathe([(3.8, 0), (0, 0)], 28), tile=3.4)
    stone = box((0.98, 0.3, 0.4), 0.04, tile=1.5).placed((0, -0.12, 3.85))
    kerb = [_shifted(stone, i).placed(turn=(0, i * 360 / 25, 0)) for i in range(25)]
    return model("plaza", paved.part(surfaces.paving()), joined(*kerb).part(surfaces.limestone()))


def column() -> Model:
    """3.6 metres tall."""
    shaft = lathe([(0.36, 0.4), (0.35, 1.6), (0.3, 3.15)], 42, (2, 0.8), _fluted)
    neck = lathe([(0.29, 3.1), (0.36, 3.14), (0.32, 3.2), (0.44, 3.32), (0.45, 3.4)], 16, (2, 0.8))
    top = box((1, 0.22, 1), tile=1.3).placed((0, 3.49, 0))
    return model("column", joined(_base(), shaft, neck, top).part(surfaces.limestone()))


def stump() -> Model:
    """A column that broke off at about 1.3 metres."""

    def broken(points: Array) -> Array:
        x, y, z = np.moveaxis(points, -1, 0)
        jagged = 0.35 * x + 0.05 * np.sin(14 * z) + 0.04 * np.sin(17 * x)
        return _fluted(np.stack([x, y + (y > 1) * jagged, z], -1))

    profile = [(0.36, 0.4), (0.35, 1.3), (0.35, 1.3), (0.2, 1.36), (0, 1.3)]
    shaft = lathe(profile, 42, (2, 0.8), broken)
    return model("stump", joined(_base(), shaft).part(surfaces.limestone()))


def arch() -> Model:
    """A gateway along Z: 2.4 metres wide, and round above a height of 2."""
    piers, trim = [], []
    for x in (-1.6, 1.6):
        piers.append(box((0.8, 2, 0.9), 0.04, tile=1.6).placed((x, 1, 0)))
        trim += [box((1, 0.24, 1.1), tile=1.3).placed((x, y, 0)) for y in (0.12, 2)]
    for i, degrees in enumerate(np.linspace(-80, 80, 9)):
        depth = 0.95 if i == 4 else 0.68  # The keystone stands proud.
        stone = _shifted(box((0.5, depth, 0.24 + depth), 0.04, tile=1.3), i)
        x, y, z = stone.placed((0, 1.2 + depth / 2, 0)).positions.T
        wedge = stone.having(positions=np.stack([x * y * 0.715, y, z], -1))
        trim.append(wedge.placed((0, 2.11, 0), (0, 0, degrees)))
    stonework = joined(*piers).part(surfaces.bricks()), joined(*trim).part(surfaces.limestone())
    return model("arch", *stonework)


def _base() -> Shape:
    ring = lathe([(0.44, 0.22), (0.49, 0.3), (0.44, 0.38), (0.34, 0.45)], 16, (2, 0.8))
    return joined(box((1.05, 0.24, 1.05), tile=1.3).placed((0, 0.12, 0)), ring)


def _fluted(points: Array) -> Array:
    """Every third column of points is drawn in, as a groove."""
    grooves = 1 - 0.13 * (np.arange(points.shape[1]) % 3 == 1)[:, None] * np.array([1, 0, 1])
    return np.asarray(points * grooves)


def _shifted(stone: Shape, number: int) -> Shape:
    """With another part of the texture, so that no two stones look alike."""
    return stone.having(uvs=stone.vertices["uvs"] + number * np.array([0.37, 0.61]))
