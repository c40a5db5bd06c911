"""Scene files: a world's entities and settings as versioned text."""

from engine.saving.reader import read_scene
from engine.saving.writer import write_scene

__all__ = ["read_scene", "write_scene"]
