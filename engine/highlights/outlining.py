"""The pass that draws each `Outline`, by widening the picture of its meshes alone."""

import itertools

import numpy as np

from engine.highlights.components import Outline
from engine.render import FrameContext, RenderPass
from engine.render.context import SQUARE

_GLSL = '#include "outline.frag"', '#include "outline.vert"'
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))


def draw_outlines(frame: FrameContext) -> None:
    graph, alike = frame.world.graph, dict[tuple[object, ...], tuple[Outline, list[int]]]()
    for entity, outline in frame.world.query(Outline):
        key = outline.color, outline.width, outline.through_walls
        alike.setdefault(key, (outline, []))[1].extend(graph.tree.subtree(graph.rows[entity]))
    for outline, below in alike.values():
        rows = frame.in_view(np.unique(below))
        if len(rows) and outline.width:
            width = outline.width * frame.pixel_ratio * frame.size[1] / frame.frame_size[1]
            uniforms = {
                "u_geometry": frame.geometry_of(rows),
                "color": np.array([*outline.color.linear, outline.color.a], np.float32),
                "width": max(width, 1.0),
            }
            cover = _cover(frame, graph.drawables.spheres[rows], width)
            frame.draw(
                *_GLSL, mesh=SQUARE, instances=[cover],
                uniforms=uniforms, depth="off" if outline.through_walls else "test", blend=True,
            )  # fmt: skip


def _cover(frame: FrameContext, spheres: np.ndarray, margin: float) -> list[float]:
    """What holds these spheres in the picture: left, top, right and bottom, from 0 to 1."""
    view = frame.view
    centres = (spheres[:, :3] - view.eye) @ view.axes.T
    across, upward, depth = (centres[:, None] + _CORNERS * spheres[:, None, 3:]).reshape(-1, 3).T
    if view.perspective and depth.min() <= 0:
        return [0, 0, 1, 1]
    extent = np.array(view.half)[:, None] * (depth if view.perspective else 1)
    places = (np.array([across, -upward]) / extent + np.array(view.centre)[:, None] + 1) / 2
    border = (margin + 2) / np.array(frame.size)
    return [*(places.min(axis=1) - border), *(places.max(axis=1) + border)]


PASSES = [RenderPass("outlines", draw_outlines, after="transparent")]
