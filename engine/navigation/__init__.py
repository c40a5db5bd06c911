"""Paths over a world's colliders, and agents that walk them."""

from engine.navigation.agent import NavAgent
from engine.navigation.api import Navigation
from engine.navigation.plugin import PLUGIN as PLUGIN

__all__ = ["NavAgent", "Navigation"]
