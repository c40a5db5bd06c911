"""Components that change how an entity and all below it look, and leave its materials alone."""

from dataclasses import KW_ONLY

from engine.model import Color, ColorField
from engine.scene import Transform
from engine.schema import Component, field


class Tint(Component):
    """An owned component that colours, fades or flashes its entity and all below it.

    Of several above a mesh, the nearest counts.
    """

    requires = (Transform,)

    color: ColorField = ColorField(Color(1.0, 1.0, 1.0), doc="Multiplies each material's.")
    _: KW_ONLY
    opacity: float = field(1.0, low=0, high=1)
    flash: float = field(0.0, low=0, high=1, doc="How far it has turned to `flash_color`.")
    flash_color: ColorField = ColorField(Color(1.0, 1.0, 1.0))


class Outline(Component):
    """An owned component that draws a line around its entity and all below it, as posed."""

    requires = (Transform,)

    color: ColorField = ColorField(Color(1.0, 0.6, 0.1))
    width: float = field(3.0, low=0, high=16, unit="logical pixels")
    _: KW_ONLY
    through_walls: bool = field(False, doc="Whether it shows where something hides the entity.")
