"""How sound joins a world."""

from engine.audio.api import Audio, advance_sounds, attach
from engine.audio.playback import SoundSource
from engine.ecs import Plugin, Stage, System

PLUGIN = Plugin(
    "audio",
    components=[SoundSource],
    resources=[Audio],
    systems=[System(advance_sounds, Stage.LATE, "after")],
    setup=attach,
)
