"""Sounds, and the components and events that play them."""

from engine.audio.plugin import PLUGIN as PLUGIN
from engine.audio.sound import PlaySound, Sound, SoundSource

__all__ = ["PlaySound", "Sound", "SoundSource"]
