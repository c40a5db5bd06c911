"""Scene files: a world's entities and settings as versioned text."""

from engine.saving.prefab import Prefab
from engine.saving.worlds import load_world, save_world

__all__ = ["Prefab", "load_world", "save_world"]
