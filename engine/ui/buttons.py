"""Hovering over buttons and clicking them."""

from __future__ import annotations

from dataclasses import dataclass

from engine.input.state import input_of
from engine.scene.scene import Scene
from engine.ui.elements import Button, Picture
from engine.ui.layout import Overlay

_CLEAR = 0.02  # A picture that is less opaque than this lets a click through.


@dataclass(frozen=True)
class Clicked:
    """An event: the left mouse button went down and came up on this entity's `Button`."""

    entity: int


def press_buttons(scene: Scene, dt: float) -> None:
    """Emit `Clicked`, and keep a press on a button from reaching the game or the camera."""
    overlay, controls = scene.resource(Overlay), scene.resource(input_of)
    if not scene.registry.by_entity(Button) or controls.captured:
        overlay.hovered = overlay.pressed = None
        return
    under, covered = _button_at(overlay, controls.mouse.x, controls.mouse.y, controls.size)
    overlay.hovered = under if under and not covered and scene.get(under, Button).enabled else None
    if controls.pressed("mouse_left"):
        overlay.pressed = overlay.hovered
        if under:
            controls.consume("mouse_left")
    if controls.released("mouse_left"):
        pressed, overlay.pressed = overlay.pressed, None
        if pressed and pressed == overlay.hovered:
            scene.emit(Clicked(pressed))


def _button_at(
    overlay: Overlay, x: float, y: float, screen: tuple[float, float]
) -> tuple[int | None, bool]:
    """The front button at a point, and whether something other than its own icon covers it."""
    covers: list[int] = []
    for entity, solid, (left, top, width, height) in overlay.solids(screen):
        if left <= x < left + width and top <= y < top + height:
            if isinstance(solid, Button):
                return entity, bool({*covers} - {entity, *overlay.scene.descendants(entity)})
            at = (x - left) / width, (y - top) / height
            if not isinstance(solid, Picture) or solid.opacity_at(*at) > _CLEAR:
                covers.append(entity)
    return None, False
