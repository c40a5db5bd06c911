"""Finding what a camera sees."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from engine.geometry.arrays import Bools, Bytes, Floats, Ints
from engine.gpu.device import Device
from engine.gpu.queries import Condition
from engine.model.material_table import TABLE
from engine.render.batches import DrawList, Instances, draw_list, near_first, visible_rows
from engine.render.detail import DetailChooser
from engine.render.viewpoint import Viewpoint
from engine.scene.scene import Scene


@dataclass(eq=False)
class VisibleSet:
    """The meshes in one camera's view, ready to draw. It serves until they or the camera change."""

    asked: Viewpoint
    planes: Floats
    version: tuple[int, int]  # Of the drawables, and of the materials' numbers if any blend.
    structure: tuple[int, int]  # The versions of which row draws what, and of the material keys.
    view: Viewpoint  # With a near and a far.
    rows: Ints  # In the frustum, hidden or not.
    levels: Bytes | None  # Of detail, for each row.
    draws: DrawList = field(init=False)  # Of the rows that were not found hidden.
    instances: Instances = field(init=False)
    # Rows that were hidden of late, and whether the GPU finds that any shows now.
    doubtful: tuple[DrawList, Instances, Condition] | None = None


class Culler:
    """Keeps one camera's `VisibleSet` from frame to frame, and redoes only what is stale in it."""

    def __init__(self, device: Device) -> None:
        self._shown, self._doubtful = _KeptDraws(), _KeptDraws()
        self._last: VisibleSet | None = None
        self._unseen: Bools | None = None
        self.detail = DetailChooser()

    def cull(self, scene: Scene, asked: Viewpoint, unseen: Bools | None) -> VisibleSet:
        """What is in the frustum. Call `batch` next."""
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
        rows = near_first(scene, rows, view)
        levels = self.detail.for_camera(scene, rows, view)
        self._last = VisibleSet(asked, planes, *versions, view, rows, levels)
        return self._last

    def batch(self, scene: Scene, hidden: Bools | None, unless: Condition | None) -> None:
        """Give that set its draws, but for the `hidden` rows; those wait on `unless`, if given."""
        visible = self._last
        assert visible
        shown = None if hidden is None else ~hidden
        visible.draws, visible.instances = self._shown.of(scene, visible, shown)
        visible.doubtful = None
        if hidden is not None and unless:
            visible.doubtful = *self._doubtful.of(scene, visible, hidden), unless


class _KeptDraws:
    def __init__(self) -> None:
        self._last: tuple[VisibleSet, Ints, Bytes | None, DrawList, Instances] | None = None

    def of(
        self, scene: Scene, visible: VisibleSet, part: Bools | None
    ) -> tuple[DrawList, Instances]:
        rows, levels = visible.rows, visible.levels
        if part is not None:
            rows, levels = rows[part], None if levels is None else levels[part]
        draws = None
        if self._last and self._last[0].structure == visible.structure:
            old, old_rows, old_levels, old_draws, instances = self._last
            if old_rows is rows or np.array_equal(old_rows, rows):
                if old is visible:
                    return old_draws, instances
                if not old_draws.sorted and (levels is old_levels or np.all(levels == old_levels)):
                    draws = old_draws
        draws = draws or draw_list(scene, rows, visible.view, levels)
        instances = draws.instances(scene)
        if instances.matrices.base is not None and any(each.passes for each in scene.plugins):
            # A plugin's pass may move things, which must not show before they are culled again.
            instances = Instances(instances.matrices.copy(), instances.tags)
        self._last = visible, rows, levels, draws, instances
        return self._last[3:]
