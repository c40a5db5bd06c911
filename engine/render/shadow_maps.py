"""Shadow maps that keep what they have drawn.

Depths only ever get nearer, so a map can gain casters one by one, as their shadows come into view.
Casters that move are drawn over a copy of the still ones. When a sun's map follows the camera, its
texels slide along, and only the strip that is new needs drawing.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from engine.geometry.arrays import Bools, Bytes, Floats, Ints, grown
from engine.gpu.device import Device
from engine.gpu.targets import Renderbuffer, Target
from engine.gpu.textures import GpuTexture
from engine.render.batches import SEE_THROUGH, draw_list, has_solid_parts
from engine.render.context import FrameContext
from engine.render.culling import Culler
from engine.render.shadow_damage import Casters, Changes
from engine.render.shadow_views import STEPS, ShadowView
from engine.render.variants import Purpose

# How much of a caster is in a map.
_NONE, _SOME, _ALL, _MOVING = range(4)
_MOST_BOXES = 4  # More casters than this are erased with one box around them all.
_LONGEST_WAIT = 8  # Frames for which a still caster may be drawn among the moving ones.


class ShadowMaps:
    """The maps of a camera's suns or of its lamps, as layers of arrays. `form` says what it holds.

    If `tinted`, the second half of `depths` has each map's nearest see-through surfaces, and
    `tints` the share of light that gets through all such surfaces.
    """

    def __init__(self, device: Device, size: int, count: int, format: str, tinted: bool) -> None:
        self.form, square = (size, count, format, tinted), (size, size)
        self.depths = GpuTexture(device, square, format, shape="array", layers=count * (1 + tinted))
        self.tints: GpuTexture | None = None
        self.maps = [ShadowMap(Target(device, [self.depths], layer)) for layer in range(count)]
        if tinted:
            self.tints = GpuTexture(device, square, "rgba8", shape="array", layers=count)
            for layer, each in enumerate(self.maps):
                nearest = Target(device, [self.depths], count + layer)
                each.glass = nearest, Target(device, [self.tints], layer)


class ShadowMap:
    """One layer of `ShadowMaps`, and which casters are in it."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.glass: tuple[Target, Target] | None = None  # The nearest depths, and the tints.
        self.view: ShadowView | None = None  # None if nothing in it can be trusted.
        self._held: Bytes = np.zeros(0, np.uint8)  # By row.
        self._movers: Ints = np.zeros(0, np.intp)
        self._glass_rows: Ints | None = None
        self._backed_up = False  # Whether `_backup` has the still casters as they now are.
        self._waited = 0  # Updates since still casters were last added to it.

    @cached_property
    def _backup(self) -> Target:
        device, format = self.target.device, self.target.attachments[0].format
        return Target(device, [Renderbuffer(device, self.target.size, format)])

    def update(
        self, frame: FrameContext, view: ShadowView, rows: Ints, casters: Casters, changes: Changes
    ) -> None:
        """Make it hold these casters, as they are now and as this view sees them."""
        if len(self._held) < len(casters.flags):
            self._held = grown(self._held, len(casters.flags))
        old, flags, solid = self.view, casters.flags.take(rows), rows
        stayed = old is not None and (old.key, old.cell) == (view.key, view.cell)
        drawn = False
        if self.glass:
            solid = rows[has_solid_parts(frame.world, rows, flags)]
            drawn = self._update_glass(frame, view, rows[flags & SEE_THROUGH > 0], changes, stayed)
        stale = self._held.take(changes.rows)
        if not stayed or stale.any() or self._held.take(solid).min(initial=_ALL) < _ALL:
            erased = changes.before[(stale == _SOME) | (stale == _ALL)]
            if boxes := self._keep_still_casters(view, changes.rows, erased):
                self._fill(frame, view, boxes, solid, casters)
            self._add(frame, view, solid, casters.moving(solid))
            drawn = True
        self.view = view
        frame.drawer.stats.shadow_maps_drawn += drawn

    def _add(self, frame: FrameContext, view: ShadowView, rows: Ints, moving: Bools) -> None:
        """Draw the still casters that it lacks, and then all that move."""
        held, movers = self._held.take(rows), rows[moving]
        new = rows[(held < _ALL) & ~moving]
        # As the camera moves, a few are new in every frame. That is not worth a new backup.
        self._waited += 1
        if 4 * len(new) < len(movers) and self._waited < _LONGEST_WAIT and _SOME not in held:
            movers = np.concatenate([movers, new])
        elif len(new):
            _draw(frame, view, self.target, new, Purpose("shadow"))
            self._held[new], self._backed_up, self._waited = _ALL, False, 0
        if len(movers):
            self._back_up()
            _draw(frame, view, self.target, movers, Purpose("shadow"))
            self._held[movers], self._movers = _MOVING, movers

    def _back_up(self) -> None:
        if not self._backed_up:
            self.target.copy_depth_to(self._backup)
            self._backed_up = True

    def _keep_still_casters(
        self, view: ShadowView, changed: Ints, erased: Floats
    ) -> list[list[int]]:
        """Leave what has not changed, where the new view has it. Returns the gaps, as boxes."""
        old, size = self.view or view, self.target.size[0]
        x, y = ((a - b) * size // STEPS for a, b in zip(old.cell, view.cell, strict=True))
        movers, self._movers = self._movers, self._movers[:0]
        whole = view.perspective and len(erased)  # A lamp's map is not worth erasing in part.
        if not self.view or old.key != view.key or max(abs(x), abs(y)) >= size or whole:
            self.target.clear(None)
            self._held[:], self._backed_up = _NONE, False
            return []
        self._held[movers] = self._held[changed] = _NONE
        if x or y:
            self._back_up()
            self.target.clear(None)
        if x or y or len(movers):
            self._backup.copy_depth_to(self.target, (x, y))
        gaps = [[(size + x) * (x < 0), 0, x if x > 0 else size, size]] * bool(x)
        gaps += [[0, (size + y) * (y < 0), size, y if y > 0 else size]] * bool(y)
        if not len(erased):
            return gaps
        boxes = view.texel_boxes(erased, size).clip(0, size).astype(int)
        if len(boxes) > _MOST_BOXES:
            boxes = np.hstack([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])[None]
        return [*gaps, *boxes.tolist()]

    def _fill(
        self,
        frame: FrameContext,
        view: ShadowView,
        gaps: list[list[int]],
        wanted: Ints,
        casters: Casters,
    ) -> None:
        """Clear these boxes, and draw in them again those of the map's casters that are wanted."""
        held, device = (self._held == _ALL).nonzero()[0], self.target.device
        spans = view.texel_boxes(casters.spheres.take(held, axis=0), self.target.size[0]).T
        is_wanted, self._backed_up = np.zeros(len(self._held), bool), False
        is_wanted[wanted] = True
        for left, top, right, bottom in gaps:
            rows = held[
                (spans[0] < right) & (spans[1] < bottom) & (spans[2] > left) & (spans[3] > top)
            ]
            self._held[rows[~is_wanted[rows]]] = _SOME
            device.scissor((left, top, right - left, bottom - top))
            self.target.clear(None)
            _draw(frame, view, self.target, rows[is_wanted[rows]], Purpose("shadow"))
        device.scissor(None)

    def _update_glass(
        self, frame: FrameContext, view: ShadowView, rows: Ints, changes: Changes, stayed: bool
    ) -> bool:
        """Tints multiply, so they are all drawn afresh or not at all. Returns whether they were."""
        assert self.glass
        old, (nearest, tint) = self._glass_rows, self.glass
        if old is not None and (
            not (len(old) or len(rows))
            or (stayed and np.isin(rows, old).all() and not np.isin(changes.rows, old).any())
        ):
            return False
        self._glass_rows = rows
        nearest.clear(None)
        tint.clear((1, 1, 1, 1))
        _draw(frame, view, nearest, rows, Purpose("shadow"), late=True)
        tint.device.blend_as("multiply")
        _draw(frame, view, tint, rows, Purpose("tint"), late=True)
        tint.device.blend_as()
        return True


def _draw(
    frame: FrameContext,
    view: ShadowView,
    target: Target,
    rows: Ints,
    purpose: Purpose,
    late: bool = False,
) -> None:
    scene, drawer, device = frame.world, frame.drawer, target.device
    levels = frame.kept(Culler).detail.for_shadows(scene, rows, view, target.size[1])
    draws = draw_list(scene, rows, levels=levels)
    drawer.look_from(view, target.size, 1.0, scene.time)
    target.use()
    device.slope_bias(True)
    device.clamp_depth(not view.perspective)  # A sun's casters can be any way off.
    drawer.draw(scene, draws.opaque, draws.instances(scene), purpose, frame.textures, late=late)
    device.slope_bias(False)
    device.clamp_depth(False)
