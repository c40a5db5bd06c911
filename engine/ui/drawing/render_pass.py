"""The pass that draws the overlay, as instances of one square."""

from __future__ import annotations

from typing import Any

from engine.model.mesh import Mesh
from engine.render import FrameContext, RenderPass
from engine.ui.drawing.batching import quads

_GLSL = '#include "quad.frag"', '#include "quad.vert"'
_SQUARE = Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)], [(0, 1, 2), (2, 1, 3)], flat=True)


def draw_overlay(frame: FrameContext) -> None:
    for texture, boxes in quads(frame.world, frame.size, frame.pixel_ratio, *frame.cameras):
        image: Any = frame.sampled(texture)  # A camera's target is decoded regardless.
        own = ("OVERLAY", "TEXTURED") + ("DECODED_IMAGE",) * (image[0].format == "srgba8")
        uniforms = {"u_image": image, "u_size": frame.size}
        frame.draw(
            *_GLSL, mesh=_SQUARE, instances=boxes, uniforms=uniforms, defines=own, blend=True
        )


PASSES = [RenderPass("overlay", draw_overlay, after="composite")]
