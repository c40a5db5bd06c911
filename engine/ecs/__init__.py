"""Entities, components, stages, events and packed columns. It knows nothing of 3D."""

from engine.ecs.clock import Clock
from engine.ecs.packed import Column, Packed
from engine.ecs.simulation import Stage
from engine.ecs.views import View

__all__ = ["Clock", "Column", "Packed", "Stage", "View"]
