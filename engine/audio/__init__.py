"""Sounds, what plays them in a world, and the mixer that makes samples of it all."""

from engine.audio.api import Audio as Audio
from engine.audio.api import Bus as Bus
from engine.audio.playback import PlaySound, SoundSource
from engine.audio.playback import Voice as Voice
from engine.audio.plugin import PLUGIN as PLUGIN
from engine.audio.sound import Sound

__all__ = ["PlaySound", "Sound", "SoundSource"]
