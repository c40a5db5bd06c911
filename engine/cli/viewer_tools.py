"""The viewer's aids: a grid on the ground, and saying what was clicked on."""

from __future__ import annotations

import math

import numpy as np

from engine.errors import printable
from engine.highlights import Outline
from engine.model import Bounds, Material, Mesh
from engine.scene import Hit, Name
from engine.ui import Panel, Text
from engine.world import World

_AXES = {"#f0554d": (1, 0, 0), "#6fd455": (0, 1, 0), "#4d8df5": (0, 0, 1)}


def grid_spacing(box: Bounds) -> float:
    """A power of ten, in metres, of which the box is from 2 to 20 across."""
    return float(10 ** math.floor(math.log10((max(box.size) or 10) / 2)))


def draw_grid(world: World, box: Bounds) -> None:
    """For this step: squares at the box's foot, and the origin's axes in red, green and blue."""
    spacing = grid_spacing(box)
    count = math.ceil(max(box.size) / spacing) or 10
    middle = np.round(np.array(box.center) / spacing) * spacing
    middle[1] = box.min.y
    places = np.arange(-count, count + 1)[:, None] * spacing
    for along, across in (np.eye(3)[[0, 2]], np.eye(3)[[2, 0]]):
        centres, half = middle + places * across, along * count * spacing
        world.draw_line(centres - half, centres + half, (0.2, 0.2, 0.22, 0.6))
    for color, axis in _AXES.items():
        world.draw_line((0, 0, 0), np.multiply(axis, count * spacing), color)


class Identifier:
    """A system that outlines and describes the part under a click. Each preview has one."""

    def __init__(self, parent: int | None = None) -> None:
        self._parent = parent  # Of the panel that it shows.
        self._dragged = 0.0  # Pixels since the button went down.
        self._outlined: int | None = None
        self._card: int | None = None

    def __call__(self, world: World, dt: float) -> None:
        player = world.input
        self._dragged = 0 if player.pressed("mouse_left") else self._dragged
        self._dragged += math.hypot(*player.mouse_delta)
        if not player.released("mouse_left") or self._dragged > 4:
            return
        if self._outlined:
            world.try_remove(self._outlined, Outline)
        if self._card:
            world.despawn(self._card)
        self._outlined = self._card = None
        if hit := world.pick():
            if not world.has(hit.entity, Outline):
                world.add(hit.entity, Outline(through_walls=True))
                self._outlined = hit.entity
            card = Panel(anchor="top_left", margin=12, padding=12, z=100)
            self._card = world.spawn(card, parent=self._parent)
            world.spawn(Text(describe(world, hit), font_size=16, width=420), parent=self._card)


def describe(world: World, hit: Hit) -> str:
    """The names down to a part, its mesh and material, and the point that was hit."""
    names: list[Name] = []
    entity = hit.entity
    while entity:
        names += filter(None, [world.try_get(entity, Name)])
        entity = world.parent(entity) or 0
    mesh, material = world.get(hit.entity, Mesh), world.try_get(hit.entity, Material)
    size = " × ".join(f"{length:.4g}" for length in world.bounds(hit.entity).size)
    lines = [
        " / ".join(str(name)[:60] for name in names[3::-1]) or f"Entity {hit.entity}",
        f"Material: {(material and material.name) or 'unnamed'}"[:80],
        f"{len(mesh.triangles):,} triangles, {len(mesh.positions):,} vertices",
        f"Size: {size} m",
        f"Point: {', '.join(f'{at:z.4g}' for at in hit.point)}",
    ]
    return "\n".join(map(printable, lines))
