"""Placing the things that stand still. The level and the showcase are both made of these."""

import math
import random
from typing import TypeAlias

from engine import Light, ParticleEmitter, Transform, World
from engine.game import library

Point: TypeAlias = tuple[float, float, float]

ISLAND_RADIUS = 6.0  # Of the model, in metres.


def place(
    world: World,
    file: str,
    at: Point,
    *more: object,
    yaw: float = 0,
    scale: float | Point = 1,
    parent: int | None = None,
) -> int:
    """Spawn a model with any further components."""
    transform = Transform(at, scale=scale, euler=(yaw, 0, 0))
    return world.spawn(library.model(file), transform, *more, parent=parent)


def daylight(world: World) -> None:
    world.environment = library.sky()
    world.spawn(Light.sun("#ffe6c4", 3.6), Transform.looking_at((0, 0, 0), position=(-6, 6, 4)))


def island(world: World, at: Point, radius: float, *more: object, bare: float = 0) -> int:
    """An island with grass and flowers everywhere but within `bare` metres of its middle."""
    chance, (x, y, z) = random.Random(str(at)), at
    for _ in range(round(1.2 * (radius**2 - bare**2))):
        reach = math.sqrt(chance.uniform(bare**2, (0.9 * radius) ** 2))
        angle = chance.uniform(0, math.tau)
        spot = (x + reach * math.cos(angle), y, z + reach * math.sin(angle))
        plant = "flowers.glb" if chance.random() < 0.25 else "tuft.glb"
        place(world, plant, spot, yaw=chance.uniform(0, 360), scale=chance.uniform(0.7, 1.2))
    scale = radius / ISLAND_RADIUS
    return place(world, "island.glb", at, *more, yaw=chance.uniform(0, 360), scale=scale)


def far_island(world: World, at: Point, radius: float) -> None:
    """One for the view, with a tree and a ruin."""
    x, y, z = at
    place(world, "island.glb", at, yaw=x * z, scale=radius / ISLAND_RADIUS)
    place(world, "tree.glb", (x - radius / 3, y, z), yaw=x * z, scale=radius / 4.5)
    place(world, "column.glb", (x + radius / 2, y, z + radius / 4), scale=radius / 6)


def brazier(world: World, at: Point, *more: object) -> None:
    flames = ParticleEmitter(
        rate=36,
        lifetime=(0.5, 0.85),
        speed=(0.5, 1.0),
        spread=12,
        radius=0.17,
        gravity=(0, 1, 0),
        size=(0.45, 0.42, 0.08),
        color=["#ffe680", "#ff8a1ee6", "#e0301000"],
    )
    world.spawn(flames, Transform((0, 1.3, 0)), parent=place(world, "brazier.glb", at, *more))
