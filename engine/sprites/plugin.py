"""How sprites, world text and trails join a world."""

from importlib import import_module

from engine.ecs import Plugin, Stage, System
from engine.sprites.components import Sprite, WorldText, animate_sprites
from engine.sprites.trails import Trail, extend_trails

PLUGIN = Plugin(
    "sprites",
    components=[Sprite, Trail, WorldText],
    systems=[
        System(animate_sprites, Stage.LATE, "before"),
        System(extend_trails, Stage.LATE, "after", after=["cameras"]),
    ],
    passes=lambda: import_module("engine.sprites.drawing").PASSES,
)
