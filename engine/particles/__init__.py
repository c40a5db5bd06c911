"""Emitters of small, short-lived sprites."""

from engine.particles.emitter import ParticleEmitter, ParticleSystem, install, sprite_batches

__all__ = ["ParticleEmitter", "ParticleSystem", "install", "sprite_batches"]
