"""How sound joins a world."""

from engine.audio.sound import SoundSource
from engine.ecs import Plugin

PLUGIN = Plugin("audio", components=[SoundSource])
