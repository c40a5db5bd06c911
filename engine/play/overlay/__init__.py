"""Text, pictures, bars and buttons on the screen, and labels in the world. It needs no GL."""

from engine.ecs.simulation import Stage
from engine.play.overlay.buttons import Clicked, press_buttons
from engine.play.overlay.elements import Bar, Button, Label, Picture, Text
from engine.play.overlay.layout import Overlay
from engine.play.overlay.layout import quads as quads
from engine.play.playable import Playable

__all__ = ["Bar", "Button", "Clicked", "Label", "Picture", "Text"]


def install(scene: Playable) -> None:
    """Add the overlay's hooks and systems to a new world."""
    scene.resource(Overlay)
    scene.add_system(press_buttons, Stage.INPUT, when="before")
