"""Flat things in the world: billboards and sprite sheets, text, and trails."""

from engine.sprites.components import Sprite, WorldText
from engine.sprites.plugin import PLUGIN as PLUGIN
from engine.sprites.trails import Trail

__all__ = ["Sprite", "Trail", "WorldText"]
