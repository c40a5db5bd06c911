"""Land and plants."""

import numpy as np

from engine import Material, Model
from engine.assets.make import surfaces
from engine.assets.make.noise import Array, mix
from engine.assets.make.shapes import (
    Shape,
    ball,
    joined,
    lathe,
    lumps,
    model,
    sheet,
)


def island() -> Model:
    """A floating rock with a level lawn at its origin, about 6 metres in radius."""

    def coast(points: Array) -> Array:
        angle = np.arctan2(points[..., :1], points[..., 2:])
        bays = 0.025 * np.sin(3 * angle) + 0.02 * np.sin(5 * angle + 1) + 0.012 * np.sin(11 * angle)
        return np.asarray(points * (1 + bays * (1, 0, 1)))

    def crags(points: Array) -> Array:
        wildness = np.clip(-0.2 - points[..., 1:2] * 0.6, 0, 1)
        return coast(points + wildness * (lumps(1, 0.085, 1.7)(points) - points))

    def fringe(points: Array) -> Array:
        points[0, :, 1] -= 0.14 * np.sin(np.linspace(0, 26 * np.pi, points.shape[1]))
        return coast(points)

    depths = np.linspace(1, 0, 11)
    underside = np.stack([5.95 * (1 - depths**1.35), -0.2 - 5.2 * depths], -1)
    turf = [(5.95, -0.5), (6.15, -0.24), (6.08, -0.07), (5.85, 0), (5.6, 0), (0, 0)]
    lawn = lathe(turf, 48, warp=fringe)
    spread = lawn.positions[:, ::2] * (1 - lawn.positions[:, 1:2] / 6)  # Unrolls the overhang.
    return model(
        "island",
        lawn.having(uvs=spread / 5).part(surfaces.grass()),
        lathe(underside, 48, (7, 0.22), crags).part(surfaces.cliff()),
    )


def rock() -> Model:
    """A boulder about 1.5 metres across, sunk a little below its origin."""
    planes = np.random.default_rng(2).uniform(-1, 1, (3, 22))
    planes /= np.linalg.norm(planes, axis=0)
    boulder = ball(18, warp=lambda p: p / np.maximum((p @ planes).max(-1)[..., None] / 0.8, 1))
    boulder = boulder.placed((0, 0.3, 0), scale=(0.9, 0.75, 0.75))
    # Unrolled from the top, which leaves the one pinch in the texture underground.
    way = boulder.positions - (0, -0.9, 0)
    boulder = boulder.having(uvs=0.55 * way[:, ::2] / way[:, 1:2])
    return model("rock", boulder.part(surfaces.cliff()))


def tree() -> Model:
    """In autumn leaf, about 5 metres tall."""

    def bent(points: Array) -> Array:
        return np.asarray(points + np.sin(points[..., 1:2] * 1.6) * (0.12, 0, 0.05))

    trunk = lathe(
        [(0.5, -0.05), (0.3, 0.25), (0.23, 0.9), (0.2, 1.7), (0.14, 3.2)], 9, (2, 0.7), bent
    )
    bough = lathe([(0.12, 0), (0.06, 1.4)], 6, (1, 0.7))
    wood = [
        trunk,
        bough.placed((0.05, 1.7, 0), (0, 0, 42)),
        bough.placed((0, 1.9, 0), (15, 0, -45)),
    ]
    clumps = [
        ((0, 3.9, 0), 1.25), ((-1.1, 3.05, 0.1), 0.9), ((1.1, 3.2, 0.3), 0.92),
        ((0.1, 3.1, -1), 0.9), ((-0.1, 3.25, 1), 0.78),
    ]  # fmt: skip
    crown = [
        _clump(seed, size).placed(at, scale=(1, 0.85, 1)) for seed, (at, size) in enumerate(clumps)
    ]
    leaves = Material(name="leaves", roughness=0.85, double_sided=True)
    return model("tree", joined(*wood).part(surfaces.bark()), joined(*crown).part(leaves))


def _clump(seed: int, radius: float) -> Shape:
    """Leaves hung like shingles on a darker ball."""
    chance, count = np.random.default_rng(seed), round(150 * radius**2)
    points = np.array([[(0, 0.06, 0.27), (-0.14, 0, 0.02)], [(0.14, 0, 0.02), (0, 0, -0.2)]])
    leaf = sheet(points[::-1], points[..., :2])
    shapes = [ball(9).placed(scale=0.9 * radius).painted("#b8481f")]
    for number, height in enumerate(np.linspace(1, -0.85, count)):
        twist, lift, shade = chance.uniform(-1, 1, 3)
        hung = leaf.placed((0, radius * (0.96 + 0.05 * lift), 0), (-10 * lift - 8, 50 * twist, 0))
        hung = hung.placed(turn=(np.degrees(np.arccos(height)), 137.5 * number, 0))
        color = mix("#e05a24", "#ffbe3c", np.full((4,), 0.45 + 0.3 * height + 0.3 * shade))
        shapes.append(hung.having(colors=color))
    return joined(*shapes)


def tuft() -> Model:
    return model("tuft", _blades(3, 7).part(_greenery()))


def flowers() -> Model:
    petals = lathe([(0.075, 0.015), (0, 0)], 10, warp=_starred).painted("#fff8f0")
    heart = lathe([(0.026, 0.012), (0, 0.035)], 5).painted("#ffc21f")
    stem = lathe([(0.007, -0.4), (0.007, 0)], 3).painted("#5f9a34")
    heads = [((0.12, 0.32, 0), -16), ((-0.12, 0.25, 0.08), 20), ((0, 0.38, -0.12), 4)]
    blooms = [joined(petals, heart, stem).placed(at, (10, 0, lean)) for at, lean in heads]
    return model("flowers", joined(_blades(4, 4), *blooms).part(_greenery()))


def _starred(points: Array) -> Array:
    return np.asarray(points * (1 - 0.35 * (np.arange(points.shape[1]) % 2)[:, None]))


def _greenery() -> Material:
    return Material(name="greenery", roughness=0.9)


def _blades(seed: int, count: int) -> Shape:
    """Both sides have normals that point up, so that they are lit like the lawn."""
    outline = [(0.028, 0, 0.04), (0.022, 0.17, 0.08), (0, 0.32, 0.2)]
    points = np.array([[(-x, y, z), (x, y, z)] for x, y, z in outline])
    blade = joined(*(sheet(side, side[..., :2]) for side in (points, points[:, ::-1])))
    blade = blade.painted(lambda p: mix("#5a9032", "#b4d455", p[:, 1] / 0.32))
    sizes = np.random.default_rng(seed).uniform(0.6, 1.2, count)
    clump = joined(*(blade.placed(turn=(0, 137 * i, 0), scale=s) for i, s in enumerate(sizes)))
    return clump.having(normals=np.broadcast_to([0.0, 1.0, 0.0], clump.positions.shape))
