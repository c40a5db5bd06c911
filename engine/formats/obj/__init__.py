"""Wavefront OBJ, with its MTL materials."""

from engine.formats.obj.reader import read

__all__ = ["read"]
