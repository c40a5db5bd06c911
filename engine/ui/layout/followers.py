"""Placing, all at once, the labels and widgets that stand over entities in the world."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from engine.geometry.arrays import Floats, Ints
from engine.scene.camera import Camera
from engine.scene.framing import framing
from engine.scene.scene import Scene
from engine.scene.transform import Transform
from engine.ui.layout.node import LayoutNode
from engine.ui.rect import Rect


class Sighting(NamedTuple):
    """The followers that a camera sees, the furthest first, and the pixel that each stands on."""

    viewport: Rect
    indices: Ints
    points: Floats  # (n, 2)


def viewport_of(lens: Camera, screen: Rect) -> Rect:
    left, top, width, height = lens.viewport or (0, 0, 1, 1)
    across, down = screen.width, screen.height
    return Rect(left * across, top * down, width * across, height * down)


class Followers:
    """The trees that follow entities, as columns. The `Overlay` makes it anew on a change."""

    def __init__(self, roots: list[LayoutNode]) -> None:
        self.roots = roots
        self._rows = np.array([root.row for root in roots], np.intp)
        stands = np.array([root.stand for root in roots]).reshape(-1, 6)
        self._offsets, (self._reach, self._z, self._cameras) = stands[:, :3], stands[:, 3:].T
        self._sightings: dict[int | None, tuple[object, Sighting]] = {}

    def seen_by(self, scene: Scene, camera: int | None, screen: Rect) -> Sighting:
        """The same object for as long as nothing moves. With no camera, the scene is framed."""
        lens = Camera() if camera is None else scene.get(camera, Camera)
        left_out = scene.unseen_by(lens)
        optics = lens.half_extent(1), lens.shift, lens.height, lens.viewport
        layers = left_out is None or left_out[self._rows].tobytes()
        as_of = scene.graph.drawables.version, screen, optics, layers
        if self._sightings.get(camera, (None,))[0] != as_of:
            self._sightings[camera] = as_of, self._project(scene, camera, lens, screen)
        return self._sightings[camera][1]

    def _project(self, scene: Scene, camera: int | None, lens: Camera, screen: Rect) -> Sighting:
        view = viewport_of(lens, screen)
        aspect = view.width / view.height
        eye = framing(scene.bounds(), aspect) if camera is None else scene.get(camera, Transform)
        points = scene.graph.tree.matrix[self._rows, :3, 3] + self._offsets
        axes = np.array([tuple(eye.right), tuple(-eye.up), tuple(eye.forward)])
        seen = (points - tuple(eye.world_position)) @ axes.T  # (n, 3): right, down, ahead.
        depth = seen[:, 2]
        spread = np.maximum(depth, 1e-9)[:, None] if lens.height is None else 1.0
        across = seen[:, :2] / spread / lens.half_extent(aspect)
        across += np.multiply(lens.shift, 2)  # From -1 to 1.
        shown = np.flatnonzero(
            (depth > 0)
            & (np.abs(across).max(axis=1) <= 2)  # Part of it may still show.
            & (np.linalg.norm(seen, axis=1) <= self._reach)
            & ((self._cameras == 0) | (self._cameras == (camera or 0)))
        )
        if (left_out := scene.unseen_by(lens)) is not None:
            shown = shown[~left_out[self._rows[shown]]]
        shown = shown[np.lexsort((-depth[shown], self._z[shown]))]
        return Sighting(view, shown, view[:2] + (across[shown] + 1) / 2 * view[2:])
