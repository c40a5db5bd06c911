"""Placing all of a world's labels on the screen at once."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from engine.geometry.arrays import Floats
from engine.scene.camera import Camera
from engine.scene.framing import framing
from engine.scene.scene import Scene
from engine.scene.transform import Transform
from engine.ui import shapes
from engine.ui.atlas import Atlas
from engine.ui.elements import Label
from engine.ui.fields import Pair


def draw(atlas: Atlas, label: Label, ratio: float) -> Floats:
    """A label's quads, with the middle of their bottom edge at the origin."""
    color = label.color
    quads, (width, height) = shapes.lettering(atlas, label, ratio, color, outline=label.outline)
    return shapes.moved(quads, (-width / 2, -height))


class Labels:
    """Drawn labels as columns, given each one's tree row, component and quads."""

    def __init__(self, drawn: list[tuple[int, Label, Floats]]) -> None:
        self.rows = np.array([row for row, _, _ in drawn], np.intp)
        self.offsets = np.array([label.offset for _, label, _ in drawn], np.float32)
        self.reach = np.array([label.max_distance or math.inf for _, label, _ in drawn])
        self.z = np.array([label.z for _, label, _ in drawn])
        self.counts = np.array([len(quads) for _, _, quads in drawn], np.intp)
        self.starts = np.cumsum(self.counts) - self.counts
        self.quads = np.concatenate([quads for _, _, quads in drawn])
        self._as_of: object = None
        self._placed = shapes.NO_QUADS

    def place(self, scene: Scene, cameras: Sequence[int | None], screen: Pair) -> Floats:
        """The quads of those that each camera sees. With no camera, the scene is framed."""
        lenses = [Camera() if camera is None else scene.get(camera, Camera) for camera in cameras]
        seen = [(lens.fov, lens.height, lens.viewport) for lens in lenses]
        if (as_of := (scene.graph.drawables.version, cameras, screen, seen)) != self._as_of:
            placed = shapes.NO_QUADS
            for camera, lens in zip(cameras, lenses, strict=True):
                if camera is None:
                    eye = framing(scene.bounds(), screen[0] / screen[1])
                else:
                    eye = scene.get(camera, Transform)
                view = np.reshape(lens.viewport or (0, 0, 1, 1), (2, 2)) * screen  # Corner, extent.
                edges = np.rint([*view[0], *view.sum(axis=0)]).tolist()
                own = self._project(scene, lens, eye, view)
                if lens.viewport or len(placed):
                    own = np.concatenate(
                        [shapes.outside(placed, edges), shapes.clipped(own, edges)]
                    )
                placed = own
            self._as_of, self._placed = as_of, placed
        return self._placed

    def _project(self, scene: Scene, lens: Camera, eye: Transform, view: Floats) -> Floats:
        """The quads of those in view, the furthest first."""
        points = scene.graph.tree.matrix[self.rows, :3, 3] + self.offsets
        axes = np.array([tuple(eye.right), tuple(-eye.up), tuple(eye.forward)])
        seen = (points - tuple(eye.world_position)) @ axes.T  # (n, 3): right, down, ahead.
        depth = seen[:, 2]
        spread = np.maximum(depth, 1e-9)[:, None] if lens.height is None else 1.0
        across = seen[:, :2] / spread / lens.half_extent(view[1, 0] / view[1, 1])  # -1 to 1.
        shown = np.flatnonzero(
            (depth > 0)
            & (np.abs(across).max(axis=1) <= 1.5)  # Part of it may still show.
            & (np.linalg.norm(seen, axis=1) <= self.reach)
            & ~scene.graph.drawables.hidden[self.rows]
        )
        shown = shown[np.lexsort((-depth[shown], self.z[shown]))]
        counts = self.counts[shown]
        firsts = np.repeat(self.starts[shown] - (np.cumsum(counts) - counts), counts)
        quads: Floats = self.quads.take(firsts + np.arange(len(firsts)), axis=0)
        pixels = np.rint(view[0] + view[1] * (across[shown] + 1) / 2)
        quads[:, :4] += np.repeat(np.tile(pixels, 2), counts, axis=0)
        return quads
