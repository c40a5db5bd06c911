"""Scene files: a world's entities and settings as versioned text."""

from engine.saving.worlds import load_world, save_world

__all__ = ["load_world", "save_world"]
