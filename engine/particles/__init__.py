"""Emitters of small, short-lived sprites."""

from engine.particles.emitter import ParticleEmitter, ParticleSystem
from engine.particles.plugin import PLUGIN as PLUGIN

__all__ = ["ParticleEmitter", "ParticleSystem"]
