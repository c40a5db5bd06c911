"""Finding what a camera sees."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.geometry.arrays import Bools, Bytes, Floats, Ints
from engine.gpu.buffers import Buffer
from engine.gpu.device import Device
from engine.model.material_table import TABLE
from engine.render.batches import DrawList, draw_list, visible_rows
from engine.render.detail import DetailChooser
from engine.render.viewpoint import Viewpoint
from engine.scene.scene import Scene


@dataclass
class VisibleSet:
    """The meshes in one camera's view, ready to draw. It serves until they or the camera change."""

    asked: Viewpoint
    planes: Floats
    version: tuple[int, int]  # Of the drawables, and of the materials' numbers if any blend.
    structure: tuple[int, int]  # The versions of which row draws what, and of the material keys.
    view: Viewpoint  # With a near and a far.
    rows: Ints
    levels: Bytes | None  # Of detail, for each row.
    draws: DrawList
    instances: Buffer


class Culler:
    """Keeps one camera's `VisibleSet` from frame to frame, and redoes only what is stale in it."""

    def __init__(self, device: Device) -> None:
        self._instances = Buffer(device)
        self._last: VisibleSet | None = None
        self._unseen: Bools | None = None
        self.detail = DetailChooser()

    def cull(self, scene: Scene, asked: Viewpoint, unseen: Bools | None) -> VisibleSet:
        drawables, old = scene.graph.drawables, self._last
        alphas = TABLE.version if old and old.draws.sorted else 0
        versions = (drawables.version, alphas), (drawables.structure_version, TABLE.key_version)
        still = old and old.asked is asked and (old.version, old.structure) == versions
        if old and still and unseen is self._unseen and not self.detail.stale:
            return old
        planes = old.planes if old and old.asked is asked else asked.planes()
        view, rows = asked, visible_rows(scene, planes)
        rows, self._unseen = rows if unseen is None else rows[~unseen[rows]], unseen
        if not (view.near if view.perspective else view.far < np.inf):
            view = view.fitted(drawables.spheres.take(rows, axis=0))
        levels = self.detail.for_camera(scene, rows, view)
        alike = old and old.structure == versions[1] and np.array_equal(old.rows, rows)
        alike = old and alike and (levels is old.levels or bool(np.all(levels == old.levels)))
        draws = (
            old.draws
            if old and alike and not old.draws.sorted
            else draw_list(scene, rows, view, levels)
        )
        self._instances.write(draws.instances(scene))
        self._last = VisibleSet(
            asked, planes, *versions, view, rows, levels, draws, self._instances
        )
        return self._last
