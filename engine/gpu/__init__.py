"""The only package that calls OpenGL. Importing it does not; asking for a context does."""

from engine.gpu.backend import driver_report, has_display, offscreen_device, open_window

__all__ = ["driver_report", "has_display", "offscreen_device", "open_window"]
