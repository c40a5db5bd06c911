"""How tints and outlines join a world."""

from importlib import import_module

from engine.ecs import Plugin
from engine.highlights.components import Outline, Tint
from engine.highlights.tinting import TintedMaterials

PLUGIN = Plugin(
    "highlights",
    components=[Outline, Tint],
    before_view=lambda scene, aspect: scene.resource(TintedMaterials).update(),
    passes=lambda: import_module("engine.highlights.outlining").PASSES,
)
