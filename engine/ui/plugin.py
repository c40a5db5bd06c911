"""How the interface joins a world."""

from importlib import import_module

from engine.ecs import Plugin, Stage, System
from engine.ui.buttons import press_buttons
from engine.ui.elements import Bar, Button, Label, Picture, Text
from engine.ui.layout import Overlay

PLUGIN = Plugin(
    "ui",
    components=[Bar, Button, Label, Picture, Text],
    resources=[Overlay],
    systems=[System(press_buttons, Stage.INPUT, "before")],
    passes=lambda: import_module("engine.ui.drawing").PASSES,
)
