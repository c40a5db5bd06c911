"""Reading and writing model files. Each format is imported when it is first needed."""

from engine.formats.loading import load

__all__ = ["load"]
