"""The interface: text, HUDs and menus on the screen, and labels over entities. It needs no GL."""

from engine.ui.containers import Grid, Panel, Row, Stack
from engine.ui.controls import Button, Dropdown, Slider, TextField, Toggle
from engine.ui.drawing.batching import quads as quads
from engine.ui.elements import Bar, Label, Picture, Text
from engine.ui.events import Clicked, Submitted, ValueChanged
from engine.ui.plugin import PLUGIN as PLUGIN
from engine.ui.rect import Rect
from engine.ui.theme import Theme

__all__ = [
    "Bar", "Button", "Clicked", "Dropdown", "Grid", "Label", "Panel", "Picture", "Rect", "Row",
    "Slider", "Stack", "Submitted", "Text", "TextField", "Theme", "Toggle", "ValueChanged",
]  # fmt: skip
