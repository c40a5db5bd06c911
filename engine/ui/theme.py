"""How the interface looks, wherever an element does not say otherwise."""

from __future__ import annotations

from typing import Any

from engine.model.color import Color
from engine.model.fields import ColorField
from engine.schema import Field, Record, field
from engine.ui.fields import FontField


class Theme(Record, kw_only=True):
    """A resource: a world's fonts, colours and spacing. Change `world.resource(Theme)` at any time.

    An element's field that is not given, or is set to None, reads as the theme's.
    """

    font: FontField = FontField(None)
    font_size: float = field(22.0, above=0, unit="px")
    color: ColorField = ColorField(Color(1, 1, 1), doc="Of text.")
    accent: ColorField = ColorField(Color(0.33, 0.6, 1), doc="Of what is on, chosen or focused.")
    panel: ColorField = ColorField(Color(0.09, 0.105, 0.15, 0.96))
    well: ColorField = ColorField(
        Color(0.16, 0.185, 0.25), doc="Behind values, as in a text field."
    )
    button: ColorField = ColorField(Color(0.16, 0.36, 0.68))
    button_text: ColorField = ColorField(Color(1, 1, 1))
    backdrop: ColorField = ColorField(Color(0.02, 0.02, 0.05, 0.45), doc="Behind a modal panel.")
    radius: float = field(8.0, low=0, unit="px", doc="Of corners.")
    gap: float = field(10.0, low=0, unit="px", doc="Between a container's children.")
    padding: float = field(24.0, low=0, unit="px", doc="Inside a panel's edge.")

    _version = 0

    def set_field(self, declared: Field[Any, Any], value: Any) -> None:
        self._version += value != self.get_field(declared)
        super().set_field(declared, value)
