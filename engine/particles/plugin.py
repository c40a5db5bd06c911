"""How particles join a world."""

from importlib import import_module

from engine.ecs import Plugin, Stage, System
from engine.particles.emitter import ParticleEmitter, ParticleSystem

PLUGIN = Plugin(
    "particles",
    components=[ParticleEmitter],
    systems=[System(ParticleSystem, Stage.LATE, "after")],
    passes=lambda: import_module("engine.particles.drawing").PASSES,
)
