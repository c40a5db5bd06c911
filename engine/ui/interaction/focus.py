"""Which control the keyboard and gamepad work, and where they can move to."""

from __future__ import annotations

from collections import deque

from engine.ui.controls import Button, Control, Dropdown, Slider, TextField, Toggle
from engine.ui.events import Clicked, ValueChanged
from engine.ui.interaction.editing import TextEditor
from engine.ui.interaction.picking import covers
from engine.ui.layout.arranging import value_box
from engine.ui.layout.node import LayoutNode
from engine.ui.layout.overlay import Overlay, is_modal
from engine.ui.layout.parts import OptionList
from engine.ui.rect import Pair, Rect


class Focus:
    """The control that has the focus, with its caret or its open list. A world has one."""

    def __init__(self, overlay: Overlay) -> None:
        self.overlay = overlay
        self.node: LayoutNode | None = None
        self.editor: TextEditor | None = None
        self.by_keys = False  # Or else by a click, which gives it only for typing or choosing.
        self._earlier: deque[LayoutNode] = deque(maxlen=32)
        self._checked_at: object = None

    @property
    def in_menu(self) -> bool:
        """Whether the game is out of the player's hands, so that the arrows are free."""
        return self.overlay.scene.paused or any(map(is_modal, self.overlay.roots))

    def move(self, node: LayoutNode | None, by_keys: bool = True) -> None:
        overlay, control = self.overlay, node.control if node else None
        if node is not self.node:
            self._earlier += filter(None, [self.node])
            self.editor = TextEditor(control) if isinstance(control, TextField) else None
        self.node, self.by_keys, overlay.focused, overlay.open_list = node, by_keys, node, None
        if node and by_keys:
            scroll_to(overlay, node)

    def catch_up(self) -> None:
        """Follow `control.focus()`, and leave a control that is gone, hidden or covered."""
        overlay = self.overlay
        if overlay.focused is not self.node:
            self.move(overlay.focused)
        elif self._checked_at == (overlay.version, overlay.follower_version):
            return
        self._checked_at, node = (overlay.version, overlay.follower_version), self.node
        if not node or (node.root.follows and node.showing and node.control.enabled):
            return
        if node not in (others := reachable(overlay)):
            heirs = [*(each for each in reversed(self._earlier) if each in others), *others]
            self.move(heirs[0] if heirs and self.by_keys and self.in_menu else None)
        elif overlay.open_list:
            overlay.open_list.box, overlay.open_list.screen = self._box(node), overlay.screen

    def activate(self, node: LayoutNode, by_keys: bool) -> None:
        """Do what a click on a control does."""
        control, overlay = node.control, self.overlay
        if isinstance(control, Button):
            overlay.scene.emit(Clicked(node.entity))
        elif isinstance(control, Toggle):
            self.change(node, not control.value)
        elif isinstance(control, Dropdown) and control.options:
            self.move(node, by_keys)
            overlay.open_list = OptionList(control, self._box(node), overlay.screen)
            overlay.open_list.highlight(control.options.index(control.value))

    def close_list(self, chosen: int | None = None) -> None:
        node, options = self.node, self.overlay.open_list
        assert node and options
        self.move(node if self.by_keys else None)
        if chosen is not None:
            self.change(node, options.dropdown.options[chosen])

    def change(self, node: LayoutNode, value: object) -> None:
        """Set a control's value for the player."""
        control = node.control
        assert isinstance(control, Slider | Toggle | Dropdown)
        if value != control.value:
            control.value = value
            self.overlay.scene.emit(ValueChanged(node.entity, control.value))

    def _box(self, node: LayoutNode) -> Rect:
        return value_box(node).moved(*self.overlay.origin(node) or (0, 0))


def reachable(overlay: Overlay) -> list[LayoutNode]:
    """The controls that can have the focus, in Tab's order."""
    found: list[LayoutNode] = []
    in_front: list[LayoutNode] = []
    for root in reversed(overlay.roots):
        if overlay.origin(root):
            controls = filter(_takes_focus, root.walk())
            found[:0] = [node for node in controls if not _covered(overlay, node, in_front)]
            if is_modal(root):
                break
            in_front.append(root)
    return found


def _takes_focus(node: LayoutNode) -> bool:
    return isinstance(node.element, Control) and node.element.enabled


def _covered(overlay: Overlay, node: LayoutNode, in_front: list[LayoutNode]) -> bool:
    point = node.visible_rect.center
    return any(
        covers(overlay, other, node, point) for other in in_front if other.rect.contains(point)
    )


def neighbour(node: LayoutNode, candidates: list[LayoutNode], direction: Pair) -> LayoutNode:
    """The nearest in a direction. Past the top or the bottom, it comes round from the other end."""
    axis = int(direction[1] != 0)
    sign, here = direction[axis], node.rect

    def ahead(other: LayoutNode) -> float:
        return (other.rect.center[axis] - here.center[axis]) * sign

    def aside(other: LayoutNode) -> float:
        return max(_gap(here, other.rect, 1 - axis), 0)

    def cost(other: LayoutNode) -> tuple[float, float]:
        return ahead(other) + 3 * aside(other), other.rect[1 - axis]

    apart = [other for other in candidates if _gap(here, other.rect, axis) > -1]
    options = [other for other in apart if ahead(other) > 0 and (axis or not aside(other))]
    return min(options or (apart if axis else []), key=cost, default=node)


def _gap(a: Rect, b: Rect, axis: int) -> float:
    """The distance between two rectangles along an axis; negative where they overlap."""
    return max(a[axis] - b[axis] - b[axis + 2], b[axis] - a[axis] - a[axis + 2])


def scroll_to(overlay: Overlay, node: LayoutNode) -> None:
    """Scroll the containers above a node as little as brings it into sight."""
    for above in list(node.lineage())[1:]:
        if above.overflow:
            axis, rect = above.scroll_axis, node.rect
            inner = above.rect.inset(above.container.padding)
            early = rect[axis] - inner[axis]
            late = early + rect[axis + 2] - inner[axis + 2]
            above.scrolled += min(early, max(late, 0))
            overlay.update()
