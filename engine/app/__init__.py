"""The window: its loop, input devices, audio and reloading."""

from engine.app.app import App

__all__ = ["App"]
