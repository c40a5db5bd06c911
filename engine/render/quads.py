"""Things that are not meshes: particles, debug lines and the overlay."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from engine.geometry.arrays import Floats
from engine.gpu.buffers import Buffer, Geometry, unit_line, unit_quad
from engine.gpu.device import Device
from engine.gpu.targets import Target
from engine.model.color import Color
from engine.model.pixels import Pixels
from engine.render.drawing import MeshDrawer
from engine.render.image_uploads import ImageUploads
from engine.render.program_cache import ProgramCache
from engine.render.shader_source import Recipe
from engine.render.views import View
from engine.scene.scene import Scene


class QuadDrawer:
    def __init__(self, drawer: MeshDrawer) -> None:
        self._drawer, self._device = drawer, drawer.device
        self._images, self._instances = drawer.device.shared(ImageUploads), Buffer(drawer.device)

    def particles(self, scene: Scene, view: View, defines: tuple[str, ...]) -> None:
        if not scene.uses("engine.particles"):
            return
        from engine.particles import sprite_batches

        batches = [batch for batch in sprite_batches(scene) if len(batch.sizes)]
        batches.sort(key=lambda batch: -float((batch.positions @ view.axes[2]).mean()))
        for batch in batches:
            instances = np.zeros((len(batch.sizes), 4, 4), np.float32)
            instances[:, 0, :3], instances[:, 0, 3] = batch.positions, batch.sizes
            instances[:, 2] = batch.colors
            if not batch.additive:
                instances = instances.take((-view.depths(instances[:, 0])).argsort(), axis=0)
            image = batch.texture and self._images.sampled(batch.texture, srgb=True)
            own = ("TEXTURED",) * bool(image) + ("ADDITIVE",) * batch.additive
            self._device.mode("test", blend=True)
            self._draw(unit_quad, instances, defines + own, {"u_image": image})

    def lines(
        self, lines: Sequence[tuple[Floats, Color]], defines: tuple[str, ...], on_top: bool = False
    ) -> None:
        if not lines:
            return
        ends = np.concatenate([ends for ends, _ in lines])
        instances = np.zeros((len(ends), 4, 4), np.float32)
        instances[:, :2, :3] = ends
        colors = [(*color.linear, color.a) for _, color in lines]
        instances[:, 2] = np.repeat(colors, [len(ends) for ends, _ in lines], axis=0)
        self._device.mode("off" if on_top else "test", blend=True)
        self._draw(unit_line, instances, (*defines, "LINES"), {})

    def overlay(self, quads: Sequence[tuple[Pixels, Floats]], target: Target, linear: bool) -> None:
        """Blended in sRGB, as fonts are designed to be; or as the scene was, if alpha is kept."""
        target.use()
        self._device.encode_srgb(linear)
        self._device.mode("off", blend=True)
        for pixels, boxes in quads:
            instances = np.zeros((len(boxes), 16), np.float32)
            instances[:, :12] = boxes
            image = self._images.image(pixels, srgb=False)  # A camera's target is sRGB regardless.
            own = ("DECODED_IMAGE",) * (image.format == "srgba8") + ("LINEAR_BLEND",) * linear
            inputs = {"u_image": image, "u_size": target.size}
            self._draw(unit_quad, instances, ("OVERLAY", "TEXTURED", *own), inputs)

    def _draw(
        self,
        shape: Callable[[Device], Geometry],
        instances: Floats,
        defines: tuple[str, ...],
        inputs: dict[str, object],
    ) -> None:
        self._instances.write(instances)
        self._device.shared(ProgramCache).get(Recipe("quad.vert", "quad.frag", defines)).use(inputs)
        self._device.faces("both")
        self._device.shared(shape).draw(self._instances, 0, len(instances))
        self._drawer.stats.draw_calls += 1
