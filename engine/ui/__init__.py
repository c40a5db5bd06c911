"""Text, pictures, bars and buttons on the screen, and labels in the world. It needs no GL."""

from engine.ui.buttons import Clicked
from engine.ui.elements import Bar, Button, Label, Picture, Text
from engine.ui.layout import quads as quads
from engine.ui.plugin import PLUGIN as PLUGIN

__all__ = ["Bar", "Button", "Clicked", "Label", "Picture", "Text"]
