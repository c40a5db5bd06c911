"""The system that gives the player's input to the interface, before the game sees it."""

from __future__ import annotations

from dataclasses import replace

from engine.input.state import input_of
from engine.scene.scene import Scene
from engine.ui.interaction.focus import Focus
from engine.ui.interaction.keys import Keys
from engine.ui.interaction.mouse import Mouse
from engine.ui.layout.arranging import value_box
from engine.ui.layout.node import IDLE, Activity, LayoutNode
from engine.ui.layout.overlay import Overlay
from engine.ui.layout.parts import text_area


class Interaction:
    """A resource: what the player is doing to a world's interface."""

    def __init__(self, scene: Scene) -> None:
        self._overlay = scene.resource(Overlay)
        self.focus = Focus(self._overlay)
        self._mouse, self._keys = Mouse(self.focus), Keys(self.focus)
        self._lit: set[LayoutNode] = set()  # Those that are not idle.
        self._list_shown: object = None

    def step(self, dt: float) -> None:
        overlay, player = self._overlay, self._overlay.scene.resource(input_of)
        overlay.update()
        self.focus.catch_up()
        if self.focus.editor:
            self.focus.editor.still_seconds += dt
        with player.unconsumed():
            self._mouse.read(player, dt)
            self._keys.read(player, dt)
        self._show()

    def _show(self) -> None:
        overlay = self._overlay
        lit = {node for node in (self._mouse.hovered, self._mouse.pressed, self.focus.node) if node}
        for node in self._lit | lit:
            if node.activity != (activity := self._activity(node) if node in lit else IDLE):
                node.activity = activity
                overlay.redraw(node)
        self._lit = lit
        if self._list_shown != overlay.open_list:
            self._list_shown = overlay.open_list and replace(overlay.open_list)
            overlay.version += 1

    def _activity(self, node: LayoutNode) -> Activity:
        activity = Activity(
            node is self._mouse.hovered, node is self._mouse.pressed, node is self.focus.node
        )
        if not (activity.focused and (editor := self.focus.editor)):
            return activity
        start = editor.text_start(text_area(editor.field, value_box(node)))
        return Activity(*activity[:3], (editor.anchor, editor.caret), start, editor.caret_shows)
