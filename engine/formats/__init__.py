"""Reading and writing model files. Each format is imported when it is first needed."""

from engine.formats.export import save
from engine.formats.loading import SUFFIXES as SUFFIXES
from engine.formats.loading import load
from engine.model import Model

__all__ = ["load"]

Model.writer = save
