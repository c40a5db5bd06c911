"""Sounds, what plays them in a world, and the mixer that makes samples of it all."""

from engine.audio.api import Audio, Bus
from engine.audio.playback import PlaySound, SoundSource, Voice
from engine.audio.plugin import PLUGIN as PLUGIN
from engine.audio.sound import Sound

__all__ = ["Audio", "Bus", "PlaySound", "Sound", "SoundSource", "Voice"]
