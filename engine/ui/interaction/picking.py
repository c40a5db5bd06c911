"""What the mouse is on."""

from __future__ import annotations

from typing import NamedTuple

from engine.model.texture import Texture
from engine.ui.controls import Control
from engine.ui.elements import Bar, Picture
from engine.ui.layout.node import LayoutNode
from engine.ui.layout.overlay import Overlay, is_modal
from engine.ui.layout.parts import scroll_track
from engine.ui.rect import Pair

_CLEAR = 0.02  # A picture that is less opaque than this lets a click through.


class Pick(NamedTuple):
    """What is at a point of the screen."""

    target: LayoutNode | None = None  # An enabled control, or a container by its scroll bar.
    scroller: LayoutNode | None = None  # The container that the wheel moves.
    taken: bool = False  # Whether the game must not see a click.


def pick(overlay: Overlay, point: Pair) -> Pick:
    """Pictures and bars shield a control, but leave a click on nothing else to the game."""
    front: list[tuple[LayoutNode, Pair]] = []
    for node, local in overlay.under(point):
        front.append((node, local))
        if isinstance(node.element, Control) or node.is_solid or node.overflow or is_modal(node):
            scrollers = [
                each for each in node.lineage() if each.overflow and each.rect.contains(local)
            ]
            bar = next((each for each in scrollers if scroll_track(each).contains(local)), None)
            usable = isinstance(node.element, Control) and node.element.enabled
            target = bar or (node if usable else None)
            if any(covers(overlay, other, node, at) for other, at in front):
                return Pick(taken=True)
            return Pick(target, scrollers[0] if scrollers else None, True)
    return Pick()


def covers(overlay: Overlay, front: LayoutNode, back: LayoutNode, point: Pair) -> bool:
    """Whether `front`, which is at the point, hides `back`. A widget's own parts never do."""
    entity: int | None = front.entity
    while entity and entity != back.entity:
        entity = overlay.scene.parent(entity)
    if entity:
        return False
    if not isinstance(element := front.element, Picture):
        return isinstance(element, Bar | Control) or front.is_solid
    opacity, texture, rect = element.color.a, element.texture, front.rect
    if isinstance(texture, Texture):
        (u, v), (wide, high), (width, height) = texture.offset, texture.scale, texture.size
        column = int((u + (point[0] - rect.left) / rect.width * wide) * width)
        row = int((v + (point[1] - rect.top) / rect.height * high) * height)
        opacity *= int(texture.pixels[row % height, column % width, 3]) / 255
    return opacity > _CLEAR
