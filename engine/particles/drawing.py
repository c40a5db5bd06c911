"""The pass that draws particles, each as an instance of one square."""

from __future__ import annotations

import numpy as np

from engine.model.mesh import Mesh
from engine.particles.emitter import sprite_batches
from engine.render import FrameContext, RenderPass

_GLSL = '#include "quad.frag"', '#include "quad.vert"'
_SQUARE = Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)], [(0, 1, 2), (2, 1, 3)], flat=True)


def draw_particles(frame: FrameContext) -> None:
    batches = [batch for batch in sprite_batches(frame.world, frame.camera) if len(batch.sizes)]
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


PASSES = [RenderPass("particles", draw_particles, after="transparent")]
