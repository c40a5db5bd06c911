"""Text, pictures, bars and buttons on the screen, and labels in the world. It needs no GL."""

from engine.ecs.simulation import Stage
from engine.playable import Playable
from engine.ui.buttons import Clicked, press_buttons
from engine.ui.elements import Bar, Button, Label, Picture, Text
from engine.ui.layout import Overlay
from engine.ui.layout import quads as quads

__all__ = ["Bar", "Button", "Clicked", "Label", "Picture", "Text"]


def install(scene: Playable) -> None:
    """Add the overlay's hooks and systems to a new world."""
    scene.resource(Overlay)
    scene.add_system(press_buttons, Stage.INPUT, when="before")
