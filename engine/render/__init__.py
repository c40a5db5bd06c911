"""Upload, culling, batching and passes. GL is imported only when a renderer is made."""

from engine.render.frame import Frame
from engine.render.renderer import Renderer, RenderSystem
from engine.render.renderer import WindowRenderer as WindowRenderer
from engine.render.stats import FrameStats

__all__ = ["Frame", "FrameStats", "RenderSystem", "Renderer"]
