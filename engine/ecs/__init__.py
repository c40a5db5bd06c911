"""Entities, systems, events, plugins and packed columns. It knows nothing of 3D."""

from engine.ecs.clock import Clock
from engine.ecs.packed import Column, Packed
from engine.ecs.plugin import Plugin, System
from engine.ecs.schedule import EngineSystem, Stage
from engine.ecs.views import View

__all__ = ["Clock", "Column", "EngineSystem", "Packed", "Plugin", "Stage", "System", "View"]
