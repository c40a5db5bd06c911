"""How the interface joins a world."""

from importlib import import_module

from engine.ecs import Plugin, Stage, System
from engine.ui.interaction.system import work_controls
from engine.ui.layout.overlay import KINDS, Overlay
from engine.ui.theme import Theme

PLUGIN = Plugin(
    "ui",
    components=KINDS,
    resources=[Theme, Overlay],
    systems=[System(work_controls, Stage.INPUT, "before")],
    passes=lambda: import_module("engine.ui.drawing.render_pass").PASSES,
)
