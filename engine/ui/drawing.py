"""The pass that draws the overlay, as instances of one square."""

from __future__ import annotations

from engine.model.mesh import Mesh
from engine.render import FrameContext, RenderPass
from engine.ui.layout import quads

_GLSL = '#include "quad.frag"', '#include "quad.vert"'
_SQUARE = Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)], [(0, 1, 2), (2, 1, 3)], flat=True)


def draw_overlay(frame: FrameContext) -> None:
    for pixels, boxes in quads(frame.world, frame.size, frame.pixel_ratio, *frame.cameras):
        image = frame.upload(pixels)  # A camera's target is decoded regardless.
        own = ("OVERLAY", "TEXTURED") + ("DECODED_IMAGE",) * (image.format == "srgba8")
        uniforms = {"u_image": image, "u_size": frame.size}
        frame.draw(
            *_GLSL, mesh=_SQUARE, instances=boxes, uniforms=uniforms, defines=own, blend=True
        )


PASSES = [RenderPass("overlay", draw_overlay, after="composite")]
