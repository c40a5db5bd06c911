"""The passes that draw particles and the overlay, an instance of one square for each thing."""

from __future__ import annotations

import numpy as np

from engine.model.mesh import Mesh
from engine.render.context import FrameContext
from engine.render.passes import RenderPass

_GLSL = '#include "quad.frag"', '#include "quad.vert"'
_SQUARE = Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)], [(0, 1, 2), (2, 1, 3)], flat=True)


def draw_particles(frame: FrameContext) -> None:
    from engine.particles.emitter import sprite_batches

    batches = [batch for batch in sprite_batches(frame.world) if len(batch.sizes)]
    batches.sort(key=lambda batch: -float((batch.positions @ frame.view.axes[2]).mean()))
    for batch in batches:
        sprites = np.zeros((len(batch.sizes), 16), np.float32)
        sprites[:, :3], sprites[:, 3], sprites[:, 8:12] = batch.positions, batch.sizes, batch.colors
        if not batch.additive:
            sprites = sprites.take((-frame.view.depths(sprites[:, :4])).argsort(), axis=0)
        image = {"u_image": batch.texture and frame.sampled(batch.texture, srgb=True)}
        own = ("TEXTURED",) * bool(batch.texture) + ("ADDITIVE",) * batch.additive
        frame.draw(
            *_GLSL, mesh=_SQUARE, instances=sprites, uniforms=image, defines=own,
            depth="test", blend=True,
        )  # fmt: skip


def draw_overlay(frame: FrameContext) -> None:
    from engine.ui import quads

    for pixels, boxes in quads(frame.world, frame.size, frame.pixel_ratio, *frame.cameras):
        image = frame.upload(pixels)  # A camera's target is decoded regardless.
        own = ("OVERLAY", "TEXTURED") + ("DECODED_IMAGE",) * (image.format == "srgba8")
        uniforms = {"u_image": image, "u_size": frame.size}
        frame.draw(
            *_GLSL, mesh=_SQUARE, instances=boxes, uniforms=uniforms, defines=own, blend=True
        )


PARTICLES = RenderPass("particles", draw_particles, after="transparent")
OVERLAY = RenderPass("overlay", draw_overlay, after="composite")
