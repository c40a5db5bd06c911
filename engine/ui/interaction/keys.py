"""Working the controls with the keyboard and a gamepad."""

from __future__ import annotations

from engine.input.controls import KEYS
from engine.input.state import Input
from engine.ui.controls import Button, Dropdown, Slider
from engine.ui.events import Submitted, ValueChanged
from engine.ui.interaction.editing import TextEditor, is_held
from engine.ui.interaction.focus import Focus, neighbour, reachable
from engine.ui.layout.node import LayoutNode
from engine.ui.layout.parts import OptionList

_DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_PAD_DIRECTIONS = [f"pad_{name}" for name in _DIRECTIONS]
_ENTER, _CANCEL = ("enter", "num_enter", "pad_a"), ("escape", "pad_b")
_MENU_KEYS = {*_DIRECTIONS, *_PAD_DIRECTIONS, *_ENTER, "space", "tab", "left_stick"}
_TYPING_KEYS = _MENU_KEYS | KEYS - {f"f{number}" for number in range(1, 25)}
_FIRST_REPEAT, _NEXT_REPEAT = 0.4, 0.1  # Seconds. A keyboard repeats by itself; a pad does not.


class Keys:
    """Moves the focus and works what has it. A world has one."""

    def __init__(self, focus: Focus) -> None:
        self._focus, self._overlay = focus, focus.overlay
        self._pad_direction: str | None = None
        self._repeat_in = 0.0

    def read(self, player: Input, dt: float) -> None:
        """Do what was pressed in this step, and keep the keys that are in use from the game."""
        focus, node = self._focus, self._focus.node
        if not (node or focus.in_menu or any(map(player.down, ("tab", *_PAD_DIRECTIONS)))):
            self._pad_direction = None
            return
        by_pad = self._read_pad(player, dt)
        direction = by_pad or next(filter(player.repeated, _DIRECTIONS), None)
        if not node:
            if (direction or player.pressed("tab")) and not player.captured:
                self._begin(player, direction)
            taken = _MENU_KEYS if focus.node else set()
        elif self._overlay.open_list:
            self._choose(self._overlay.open_list, player, direction)
            taken = _MENU_KEYS | {*_CANCEL}
        elif focus.editor:
            self._type(node, focus.editor, player)
            leaves = by_pad or direction in ("up", "down")  # Left and right move the caret.
            self._navigate(node, player, direction if leaves else None)
            taken = _TYPING_KEYS
        else:
            if any(map(player.pressed, (*_ENTER, "space"))):
                focus.activate(node, by_keys=True)
            else:
                self._navigate(node, player, direction)
            taken = _MENU_KEYS
        for name in taken:
            player.consume(name)

    def _read_pad(self, player: Input, dt: float) -> str | None:
        x, y = player.vector("left_stick")
        leaning = [name for name, (dx, dy) in _DIRECTIONS.items() if x * dx - y * dy > 0.6]
        held = [name for name in _DIRECTIONS if player.down(f"pad_{name}")]
        before, self._pad_direction = self._pad_direction, next(iter(held + leaning), None)
        fresh = self._pad_direction != before or any(map(player.pressed, _PAD_DIRECTIONS))
        self._repeat_in -= dt
        if not fresh and self._repeat_in > 0:
            return None
        self._repeat_in = _FIRST_REPEAT if fresh else _NEXT_REPEAT
        return self._pad_direction

    def _begin(self, player: Input, direction: str | None) -> None:
        """Take the focus only with keys that the game has no use for now."""
        key = f"pad_{direction}" if direction else "tab"
        if self._focus.in_menu or (player.pressed(key) and not player.is_bound(key)):
            for node in reachable(self._overlay):
                # A button that stands alone may be in a menu that the program steers by itself.
                if node.parent or not direction or not isinstance(node.element, Button):
                    return self._focus.move(node)

    def _navigate(self, node: LayoutNode, player: Input, direction: str | None) -> None:
        focus, control = self._focus, node.control
        across = _DIRECTIONS[direction][0] if direction else 0
        if any(map(player.pressed, _CANCEL)):
            focus.move(None)
        elif across and isinstance(control, Slider):
            share = (control.step or 0) / (control.maximum - control.minimum) or 0.05
            focus.change(node, control.value_at(control.fraction + across * share))
        elif across and isinstance(control, Dropdown) and control.options:
            index = control.options.index(control.value) + across
            focus.change(node, control.options[index % len(control.options)])
        elif (direction or player.repeated("tab")) and node in (others := reachable(self._overlay)):
            step = -1 if is_held(player, "shift") else 1
            following = others[(others.index(node) + step) % len(others)]
            focus.move(neighbour(node, others, _DIRECTIONS[direction]) if direction else following)

    def _choose(self, options: OptionList, player: Input, direction: str | None) -> None:
        if direction:
            options.highlight(options.highlighted + _DIRECTIONS[direction][1])
        if any(map(player.pressed, (*_ENTER, "space"))):
            self._focus.close_list(options.highlighted)
        elif any(map(player.pressed, (*_CANCEL, "tab"))):
            self._focus.close_list()

    def _type(self, node: LayoutNode, editor: TextEditor, player: Input) -> None:
        before, emit = editor.field.value, self._overlay.scene.emit
        editor.read_keys(player)
        if (value := editor.field.value) != before:
            emit(ValueChanged(node.entity, value))
        if any(map(player.pressed, _ENTER)):
            self._focus.move(node if self._focus.by_keys and self._focus.in_menu else None)
            emit(Submitted(node.entity, value))
