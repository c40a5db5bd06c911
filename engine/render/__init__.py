"""Upload, culling, batching and passes. GL is loaded only when a renderer is made."""

from engine.render.context import FrameContext
from engine.render.frame import Frame
from engine.render.passes import RenderPass
from engine.render.renderer import Renderer, RenderSystem
from engine.render.renderer import WindowRenderer as WindowRenderer
from engine.render.stats import FrameStats
from engine.render.views import render_views

__all__ = [
    "Frame",
    "FrameContext",
    "FrameStats",
    "RenderPass",
    "RenderSystem",
    "Renderer",
    "render_views",
]
