"""Drawing navigation meshes and agents' routes."""

from __future__ import annotations

from itertools import cycle

import numpy as np

from engine.geometry.arrays import Floats
from engine.navigation.crowd import Crowd
from engine.navigation.layout import DEFAULT, LOST, TILE
from engine.navigation.level import Level
from engine.navigation.tiles import Tile
from engine.scene.scene import Scene
from engine.scene.transform import Transform

_COLORS = ("#19c8ff", "#5cff7a", "#ff7ae0", "#ffa040")
_ABOVE = np.array([0, 0.06, 0])  # Or the ground would hide the lines.


def draw_debug_lines(world: Scene) -> None:
    """Each mesh that is in use, or else the default one, until the next step."""
    level, crowd = world.resource(Level), world.resources.get(Crowd)
    level.update()
    meshes = list(level.meshes.values()) or [level.mesh(DEFAULT)]
    camera = world.main_camera()
    eye = world.get(camera, Transform).world_position if camera else (0, 0, 0)
    for mesh, color in zip(sorted(meshes, key=lambda each: each.cell), cycle(_COLORS)):
        mesh.refresh()
        mesh.build_around(mesh.to_cells(eye), 2 * TILE)
        for tile in mesh.tiles.values():
            if tile.outline is None:
                tile.outline = mesh.to_metres(_outlines(tile)) + _ABOVE
        lines = np.concatenate(
            [tile.outline for tile in mesh.tiles.values()] or [np.zeros((0, 2, 3))]
        )
        world.draw_line(lines[:, 0], lines[:, 1], color)
    for row, route in zip(crowd.table, crowd.routes, strict=True) if crowd else ():
        if row["active"] and row["plan"] != LOST and not row["arrived"]:
            here = row["x"], row["y"], row["z"]
            points = np.vstack([here, route[row["next"] : row["count"]]]) + 2 * _ABOVE
            world.draw_line(points[:-1], points[1:], "yellow" if row["complete"] else "red")


def _outlines(tile: Tile) -> Floats:
    """(n, 2, 3) lines round each polygon, through the middles of its outermost cells."""
    runs, lines = tile.runs, [np.zeros((0, 2, 3))]
    for rows in np.split(runs, np.flatnonzero(np.diff(runs["polygon"])) + 1) if len(runs) else ():
        top, bottom, each = rows[0], rows[-1], np.arange(len(rows))
        north, south = np.arange(top["x0"], top["x1"]), np.arange(bottom["x0"], bottom["x1"])[::-1]
        x = np.concatenate([north, rows["x1"] - 1, south, rows["x0"][::-1]])
        run = rows[np.concatenate([0 * north, each, 0 * south + each[-1], each[::-1]])]
        y = tile.heights[run["start"] + run["stride"] * (x - run["x0"])]
        ring = np.stack([x + 0.5, y, run["z"] + 0.5], axis=1)
        bends = np.abs(np.roll(ring, 1, axis=0) + np.roll(ring, -1, axis=0) - 2 * ring).max(axis=1)
        ring = ring[bends > 1e-3]
        lines.append(np.stack([ring, np.roll(ring, 1, axis=0)], axis=1))
    return np.concatenate(lines)
