"""Hovering over buttons and clicking them."""

from __future__ import annotations

from dataclasses import dataclass

from engine.playable import Playable
from engine.ui.elements import Button
from engine.ui.layout import Overlay


@dataclass(frozen=True)
class Clicked:
    """An event: the left mouse button went down and came up on this entity's `Button`."""

    entity: int


def press_buttons(scene: Playable, dt: float) -> None:
    """Emit `Clicked`, and keep a press on a button from reaching the game or the camera."""
    overlay, controls = scene.resource(Overlay), scene.input
    if not scene.kind(Button).components or controls.captured:
        overlay.hovered = overlay.pressed = None
        return
    under = _button_at(overlay, controls.mouse.x, controls.mouse.y, controls.size)
    overlay.hovered = under if under and scene.get(under, Button).enabled else None
    if controls.pressed("mouse_left"):
        overlay.pressed = overlay.hovered
        if under:
            controls.consume("mouse_left")
    if controls.released("mouse_left"):
        pressed, overlay.pressed = overlay.pressed, None
        if pressed and pressed == overlay.hovered:
            scene.emit(Clicked(pressed))


def _button_at(overlay: Overlay, x: float, y: float, screen: tuple[float, float]) -> int | None:
    for entity, (left, top, width, height) in overlay.buttons(screen):
        if left <= x < left + width and top <= y < top + height:
            return entity
    return None
