"""Tints, flashes and outlines on whole models."""

from engine.highlights.components import Outline, Tint
from engine.highlights.plugin import PLUGIN as PLUGIN

__all__ = ["Outline", "Tint"]
