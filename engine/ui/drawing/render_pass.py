"""The pass that draws the overlay, as instances of one square."""

from __future__ import annotations

from typing import Any

from engine.render import FrameContext, RenderPass
from engine.render.context import SQUARE
from engine.ui.drawing.batching import quads

_GLSL = '#include "quad.frag"', '#include "quad.vert"'


def draw_overlay(frame: FrameContext) -> None:
    for texture, boxes in quads(frame.world, frame.size, frame.pixel_ratio, *frame.cameras):
        image: Any = frame.sampled(texture)  # A camera's target is decoded regardless.
        own = ("OVERLAY", "TEXTURED") + ("DECODED_IMAGE",) * (image[0].format == "srgba8")
        uniforms = {"u_image": image, "u_size": frame.size}
        frame.draw(*_GLSL, mesh=SQUARE, instances=boxes, uniforms=uniforms, defines=own, blend=True)


PASSES = [RenderPass("overlay", draw_overlay, after="composite")]
