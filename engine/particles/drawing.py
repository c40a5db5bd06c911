"""The pass that draws particles, each as an instance of one square."""

from __future__ import annotations

import numpy as np

from engine.particles.emitter import sprite_batches
from engine.render import FrameContext, RenderPass
from engine.render.context import SQUARE

_GLSL = '#include "quad.frag"', '#include "quad.vert"'


def draw_particles(frame: FrameContext) -> None:
    batches = sprite_batches(frame.world, frame.camera)
    batches.sort(key=lambda batch: -float((batch.positions @ frame.view.axes[2]).mean()))
    for batch in batches:
        sprites = np.zeros((len(batch.sizes), 16), np.float32)
        sprites[:, :3], sprites[:, 3], sprites[:, 8:12] = batch.positions, batch.sizes, batch.colors
        if not batch.additive:
            sprites = sprites.take((-frame.view.depths(sprites[:, :4])).argsort(), axis=0)
        image = {"u_image": batch.texture and frame.sampled(batch.texture, srgb=True)}
        own = ("TEXTURED",) * bool(batch.texture) + ("ADDITIVE",) * batch.additive
        frame.draw(
            *_GLSL, mesh=SQUARE, instances=sprites, uniforms=image, defines=own,
            depth="test", blend=True,
        )  # fmt: skip


PASSES = [RenderPass("particles", draw_particles, after="transparent")]
