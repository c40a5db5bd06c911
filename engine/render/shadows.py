"""Which shadow maps a camera needs, and which casters each of them does."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from engine.geometry.arrays import Floats, Ints
from engine.gpu.device import Device
from engine.render import shadow_views
from engine.render.batches import rows_passing, visible_rows, world_boxes
from engine.render.context import FrameContext
from engine.render.culling import Culler
from engine.render.lights import FALLOFF, LENS, POWER, SPOT, SUN, Lights, reach
from engine.render.shadow_damage import Casters, Changes
from engine.render.shadow_maps import ShadowMaps
from engine.render.shadow_views import BLEND, RATIO, ShadowView, Sphere
from engine.render.viewpoint import Viewpoint, inside
from engine.scene.scene import Scene

_FILTER_REACH = 5  # Texels from a surface to the farthest one that its lookup can read.
_WIDEST_PENUMBRA = 0.1  # Of a sun's map; shaders/penumbra.glsl has the same.


class Shadows:
    """One camera's shadow maps of one world, kept from frame to frame."""

    def __init__(self, device: Device) -> None:
        self._device, self._casters = device, Casters()
        self._suns: ShadowMaps | None = None
        self._lamps: ShadowMaps | None = None
        self._whole: tuple[int, Sphere] = -1, (np.zeros(3), 1.0)
        self._served: object = None  # What the suns' casters were last chosen for.
        self._detail_error = 0.0  # That the maps were drawn with.

    def update(self, frame: FrameContext, lights: Lights, cascades: Floats) -> list[str]:
        """Draw what is stale, note each light's layers and fill `u_cascades`. Returns defines."""
        scene, textures, defines = frame.world, frame.textures, []
        if self._whole[0] != scene.graph.drawables.version:
            self._whole = scene.graph.drawables.version, shadow_views.scene_sphere(scene)
        if self._detail_error != (error := frame.kept(Culler).detail.error):
            self._detail_error, self._served = error, None
            for array in filter(None, (self._suns, self._lamps)):
                for layer in array.maps:
                    layer.view = None
        changes = self._casters.update(scene)
        suns = [index for index in lights.shadowed if index < lights.suns]
        self._suns = self._update_suns(frame, lights, suns, changes, cascades) if suns else None
        if self._suns:
            textures.sun_shadows, textures.sun_tints = self._suns.depths, self._suns.tints
            defines += [f"SHADOWED_SUNS {len(suns)}", *["SUN_TINTS"] * bool(self._suns.tints)]
        lamps = [index for index in lights.shadowed if lights.columns["kind"][index] != SUN]
        self._lamps = self._update_lamps(frame, lights, lamps, changes) if lamps else None
        if self._lamps:
            textures.lamp_shadows, textures.lamp_tints = self._lamps.depths, self._lamps.tints
            defines += ["LAMP_SHADOWS", *["LAMP_TINTS"] * bool(self._lamps.tints)]
        return defines

    def _at_least(self, old: ShadowMaps | None, size: int, count: int, format: str) -> ShadowMaps:
        form = size, max(count, len(old.maps) if old else 0), format, self._casters.any_see_through
        return old if old and old.form == form else ShadowMaps(self._device, *form)

    def _update_suns(
        self,
        frame: FrameContext,
        lights: Lights,
        suns: list[int],
        changes: Changes,
        cascades: Floats,
    ) -> ShadowMaps:
        scene, camera, casters = frame.world, frame.view, self._casters
        first, spheres = shadow_views.cascades(scene, camera, frame.visible.rows, self._whole[1])
        size = 1024 if frame.size[1] <= 480 else 2048
        array = self._at_least(self._suns, size, len(suns) * len(spheres), "depth16")
        asked = frame.visible, frame.visible.draws, array, lights.records[suns].tobytes()
        idle, self._served = asked == self._served and not len(changes.rows), asked
        share, unused = len(array.maps) // len(suns), set(array.maps)
        for place, sun in enumerate(suns):
            direction = lights.directions[sun]
            lights.records[sun, POWER, 3] = place * share
            lights.records[sun, LENS, :3] = first, first + len(spheres) - 1, share
            views = [shadow_views.sun_view(direction, sphere) for sphere in spheres]
            for index, view in enumerate(views):
                x, y, depth = view.axes @ (view.eye - camera.eye)
                cascades[sun, index] = x, y, -depth, 1 / view.half[0]
            if idle:
                continue
            blur = _FILTER_REACH / size + min(2 * lights.records[sun, FALLOFF, 3], _WIDEST_PENUMBRA)
            margins = np.array([2 * blur * view.half[0] for view in views])
            for index, rows in enumerate(self._sun_casters(frame, direction, first, margins)):
                # A cascade keeps its layer while nearer and farther ones come and go.
                unused.remove(layer := array.maps[place * share + (first + index) % share])
                layer.update(frame, views[index], rows, casters, changes)
        for layer in () if idle else unused:
            layer.view = None
        return array

    def _sun_casters(
        self, frame: FrameContext, direction: Floats, first: int, margins: Floats
    ) -> list[Ints]:
        """For each cascade, the casters whose shadows cross its slice of the view."""
        scene, view, visible, casters = frame.world, frame.view, frame.visible, self._casters
        lowest, farthest = _extent(
            scene, visible.rows if visible.doubtful else visible.draws.rows, view
        )

        starts = RATIO ** (first + np.arange(len(margins)) - 1 - BLEND)
        # Farther cascades have larger texels, so the margin is also a share of the depth.
        least, share = margins[0], max(margins[1:] / starts[1:], default=0)
        ahead, here = view.axes[2], view.axes[2] @ view.eye
        more = (*ahead, 1, here + view.near), (*-ahead, 1, -here - farthest), (0, 1, 0, 1, lowest)
        planes = np.concatenate([visible.planes[:4], more])
        planes += (*share * ahead, share, share * here - least)
        crossing = _crossings(planes, direction)
        rows = rows_passing(scene, lambda spheres: np.less_equal(*crossing(spheres)))
        rows = rows[casters.flags.take(rows) > 0]
        if len(margins) == 1:
            return [rows]
        spheres = casters.spheres.take(rows, axis=0)
        depths, rate = view.depths(spheres), np.float32(ahead @ direction)
        with np.errstate(invalid="ignore", over="ignore"):
            near, far = crossing(spheres)[:: 1 if rate > 0 else -1]
            near, far = depths + rate * near - spheres[:, 3], depths + rate * far + spheres[:, 3]
        cuts = [-np.inf, *(starts[1:] - margins[1:])]
        ends = [*(starts[1:] * RATIO**BLEND + margins[:-1]), np.inf]
        return [rows[~((far < a) | (near > b))] for a, b in zip(cuts, ends, strict=True)]

    def _update_lamps(
        self, frame: FrameContext, lights: Lights, lamps: list[int], changes: Changes
    ) -> ShadowMaps:
        size, casters = 1024 if len(lamps) <= 2 else 512 if len(lamps) <= 16 else 256, self._casters
        views = _lamp_views(lights, lamps, self._whole[1], size, frame.camera.exposure)
        most = self._device.capabilities.max_layers // (1 + casters.any_see_through)
        if len(views) > most:
            raise ValueError(
                f"{len(lamps)} lamps with shadows need {len(views)} maps, and this GPU holds "
                f"{most}: give some of them shadows=False"
            )
        array = self._at_least(self._lamps, size, len(views), "depth")
        damage = np.concatenate([changes.before, casters.spheres.take(changes.rows, axis=0)])
        for layer, view in zip(array.maps, views, strict=False):
            aimed = layer.view is not None and layer.view.key == view.key
            if aimed and not (len(damage) and inside(view.planes(), damage).any()):
                continue
            if inside(frame.visible.planes, view.sphere())[0]:
                rows = visible_rows(frame.world, view.planes())
                # A lamp's own mesh must not shut its light in.
                rows = rows[(casters.flags.take(rows) > 0) & (rows != view.own_row)]
                layer.update(frame, view, rows, casters, changes)
            else:
                layer.view = None
        for layer in array.maps[len(views) :]:
            layer.view = None
        return array


def _extent(scene: Scene, rows: Ints, view: Viewpoint) -> tuple[float, float]:
    """The least height and the greatest depth of these meshes: no shadow matters past either."""
    if not len(rows) or len(scene.graph.drawables.displaced()):
        return -1e30, min(view.far, 1e30)
    spheres = scene.graph.drawables.spheres.take(rows, axis=0)
    farthest = min(float((view.depths(spheres) + spheres[:, 3]).max()), view.far)
    bottoms = spheres[:, 1] - spheres[:, 3]
    low = bottoms.argpartition(min(8, len(rows) - 1))[:8]  # A floor's box is far tighter.
    matrices, halves = world_boxes(scene, rows.take(low))
    bottoms[low] = matrices[:, 1, 3] - (np.abs(matrices[:, 1, :3]) * halves).sum(axis=1)
    return float(bottoms.min()), farthest


def _crossings(planes: Floats, direction: Floats) -> Callable[[Floats], tuple[Floats, Floats]]:
    """A function of (n, 4) spheres: how far along the light each enters all planes, and leaves."""
    rates = planes[:, :3] @ direction
    order, leaving = rates.argsort(), np.count_nonzero(rates <= 1e-9)
    rates = np.where(rates > 1e-9, rates, np.minimum(rates, -1e-9))
    with np.errstate(over="ignore"):
        scaled = (planes / -rates[:, None])[order].astype(np.float32)

    def crossing(spheres: Floats) -> tuple[Floats, Floats]:
        with np.errstate(invalid="ignore", over="ignore"):
            times = scaled[:, :4] @ spheres.T
            times -= scaled[:, 4:]
        return times[leaving:].max(axis=0, initial=0), times[:leaving].min(axis=0)

    return crossing


def _lamp_views(
    lights: Lights, lamps: list[int], whole: Sphere, size: int, exposure: float
) -> list[ShadowView]:
    views: list[ShadowView] = []
    extents = reach(lights.records[lamps], exposure).clip(1e-6).tolist()
    for lamp, extent in zip(lamps, extents, strict=True):
        angle = lights.columns["outer_angle"][lamp] if lights.columns["kind"][lamp] == SPOT else 180
        place, direction, row = lights.positions[lamp], lights.directions[lamp], lights.rows[lamp]
        faces = shadow_views.lamp_views(place, direction, angle, extent, whole, size, int(row))
        lights.records[lamp, POWER, 3] = len(views)
        lights.records[lamp, LENS] = faces[0].half[0], faces[0].near, faces[0].far, len(faces) > 1
        views += faces
    return views
