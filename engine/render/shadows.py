"""Shadow maps, redrawn only where something changed."""

from __future__ import annotations

import numpy as np

from engine.geometry.arrays import Floats
from engine.gpu.buffers import Buffer
from engine.gpu.device import Device
from engine.gpu.targets import Target
from engine.gpu.textures import GpuTexture
from engine.render import shadow_views
from engine.render.batches import CASTS, draw_list, key_flags, keys_of, visible_rows
from engine.render.context import FrameContext
from engine.render.lights import LENS, POWER, SPOT, SUN, Lights, reach
from engine.render.shadow_damage import Damage
from engine.render.shadow_views import Sphere
from engine.render.variants import Purpose
from engine.render.viewpoint import Viewpoint, inside

_CASTING = Purpose("shadow")
_WHOLE = (-1.0, -1.0, 1.0, 1.0)


class _MapArray:
    """Layers of depth, and the view that each was drawn from."""

    def __init__(self, device: Device, size: int, layers: int, format: str) -> None:
        self.size = size
        self.texture = GpuTexture(device, (size, size), format, shape="array", layers=layers)
        self.targets = [Target(device, [self.texture], layer) for layer in range(layers)]
        self.drawn: dict[int, tuple[bytes, int]] = {}


class Shadows:
    """One camera's shadow maps of one world, kept from frame to frame."""

    def __init__(self, device: Device) -> None:
        self._device, self._damage, self._instances = device, Damage(), Buffer(device)
        self._arrays: dict[str, _MapArray] = {}
        self._whole: tuple[int, Sphere] | None = None

    def update(self, frame: FrameContext, lights: Lights) -> tuple[list[str], Floats]:
        """Draw what is stale and note each light's layers. Returns defines and `u_cascades`."""
        scene, view, rows, textures = frame.world, frame.view, frame.visible.rows, frame.textures
        cascades, defines = np.zeros((4, shadow_views.MOST_CASCADES, 4), np.float32), []
        casting = lights.columns["shadows"].nonzero()[0].tolist()
        if not (casting and len(rows)):
            for array in self._arrays.values():
                array.drawn.clear()
            return [], cascades
        if self._whole is None or self._whole[0] != scene.graph.drawables.version:
            self._whole = scene.graph.drawables.version, shadow_views.scene_sphere(scene)
        whole, damage = self._whole[1], self._damage.spheres(scene)
        suns = [index for index in casting if index < lights.suns]
        spheres = shadow_views.cascade_spheres(scene, view, rows, whole) if suns else []
        views = _sun_views(lights, suns, spheres, view, cascades)
        size = 1024 if frame.size[1] <= 480 else 2048
        textures.sun_shadows = self._refresh("suns", size, frame, views, damage)
        if views:
            defines.append(f"SHADOWED_SUNS {len(suns)}")
        lamps = [index for index in casting if lights.columns["kind"][index] != SUN]
        size = 1024 if len(lamps) <= 2 else 512 if len(lamps) <= 16 else 256
        views = _lamp_views(lights, lamps, whole, size, frame.camera.exposure) if lamps else []
        if len(views) > self._device.capabilities.max_layers:
            raise ValueError(
                f"{len(lamps)} lamps with shadows need {len(views)} maps, and this GPU holds "
                f"{self._device.capabilities.max_layers}: give some of them shadows=False"
            )
        textures.lamp_shadows = self._refresh("lamps", size, frame, views, damage)
        if views:
            defines.append("LAMP_SHADOWS")
        return defines, cascades

    def _refresh(
        self,
        name: str,
        size: int,
        frame: FrameContext,
        views: list[tuple[Viewpoint, int]],
        damage: Floats,
    ) -> GpuTexture | None:
        """Each view comes with the row of its lamp, whose own mesh must not shut the light in."""
        if not views:
            self._arrays.pop(name, None)
            return None
        array = self._arrays.get(name)
        if array is None or array.size != size or len(array.targets) < len(views):
            format = "depth" if views[0][0].perspective else "depth16"
            array = self._arrays[name] = _MapArray(self._device, size, len(views), format)
        drawn, array.drawn = array.drawn, {}
        for layer, (view, own_row) in enumerate(views):
            pose = view.block((size, size)).tobytes(), own_row
            box = _damaged_box(view, damage, size) if drawn.get(layer) == pose else _WHOLE
            if box:
                self._draw(frame, view, array.targets[layer], box, own_row)
            array.drawn[layer] = pose
        return array.texture

    def _draw(
        self,
        frame: FrameContext,
        view: Viewpoint,
        target: Target,
        box: tuple[float, ...],
        own_row: int,
    ) -> None:
        scene, drawer = frame.world, frame.drawer
        rows = visible_rows(scene, view.planes(box, front=view.perspective))
        rows = rows[(key_flags(keys_of(scene, rows)) & CASTS > 0) & (rows != own_row)]
        casters = draw_list(scene, rows)
        self._instances.write(casters.instances(scene))
        drawer.look_from(view, target.size, 1.0, scene.time)
        left, top, right, bottom = (round((edge + 1) * target.size[0] / 2) for edge in box)
        self._device.scissor(None if box == _WHOLE else (left, top, right - left, bottom - top))
        self._device.slope_bias(True)
        self._device.clamp_depth(not view.perspective)  # A sun's casters can be any way off.
        try:
            target.clear(None)
            drawer.draw(scene, casters.opaque, self._instances, _CASTING, frame.textures)
        finally:
            self._device.slope_bias(False)
            self._device.clamp_depth(False)
            self._device.scissor(None)
        drawer.stats.shadow_maps_drawn += 1


def _sun_views(
    lights: Lights, suns: list[int], spheres: list[Sphere], camera: Viewpoint, cascades: Floats
) -> list[tuple[Viewpoint, int]]:
    views: list[tuple[Viewpoint, int]] = []
    for sun in suns:
        lights.records[sun, POWER, 3], lights.records[sun, LENS, 0] = len(views), len(spheres) - 1
        for index, sphere in enumerate(spheres):
            view = shadow_views.sun_view(lights.directions[sun], sphere)
            x, y, depth = view.axes @ (view.eye - camera.eye)
            cascades[sun, index:] = x, y, -depth, 1 / view.half[0]
            views.append((view, -1))
    return views


def _lamp_views(
    lights: Lights, lamps: list[int], whole: Sphere, size: int, exposure: float
) -> list[tuple[Viewpoint, int]]:
    views: list[tuple[Viewpoint, int]] = []
    extents = reach(lights.records[lamps], exposure).clip(1e-6).tolist()
    for lamp, extent in zip(lamps, extents, strict=True):
        angle = lights.columns["outer_angle"][lamp] if lights.columns["kind"][lamp] == SPOT else 180
        place, direction = lights.positions[lamp], lights.directions[lamp]
        faces = shadow_views.lamp_views(place, direction, angle, extent, whole, size)
        lights.records[lamp, POWER, 3] = len(views)
        lights.records[lamp, LENS] = faces[0].half[0], faces[0].near, faces[0].far, len(faces) > 1
        views += [(face, int(lights.rows[lamp])) for face in faces]
    return views


def _damaged_box(view: Viewpoint, damage: Floats, size: int) -> tuple[float, ...] | None:
    """The part of a map, in whole texels of clip space, that these spheres touch."""
    if not len(damage):
        return None
    damage = damage.compress(inside(view.planes(front=view.perspective), damage), axis=0)
    if not len(damage) or view.perspective:
        return _WHOLE if len(damage) else None
    scale = size / 2 / view.half[0]
    centres = (view.axes[:2] * [[scale], [-scale]]) @ (damage[:, :3] - view.eye).T
    radii = damage[:, 3].astype(float) * scale + 1
    corners = [np.floor((centres - radii).min(axis=1)), np.ceil((centres + radii).max(axis=1))]
    return tuple((np.concatenate(corners) * 2 / size).clip(-1, 1).tolist())
