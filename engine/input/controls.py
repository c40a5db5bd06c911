"""The names of keys, buttons and axes, and the actions that every world starts with."""

import string
from typing import TypeAlias

# A control, or keys as (negative, positive) or as (left, right, down, up).
Binding: TypeAlias = str | tuple[str, str] | tuple[str, str, str, str]

# Names that stand for either of two keys.
ALIASES = {key: (f"left_{key}", f"right_{key}") for key in ("shift", "ctrl", "alt", "meta")}
ALIASES["plus"] = ("equal", "num_add")

# The keys that a layout gives other characters, and what each types on a US keyboard.
US_LAYOUT = {key: key for key in string.ascii_lowercase + string.digits} | {
    "minus": "-", "equal": "=", "comma": ",", "period": ".", "slash": "/", "backslash": "\\",
    "semicolon": ";", "apostrophe": "'", "grave": "`", "left_bracket": "[", "right_bracket": "]",
    "intl_backslash": "<",
}  # fmt: skip

KEYS = frozenset({
    *US_LAYOUT, *(f"f{n}" for n in range(1, 25)),
    *ALIASES, *(key for keys in ALIASES.values() for key in keys),
    "space", "enter", "escape", "tab", "backspace", "delete", "insert", "home", "end", "page_up",
    "page_down", "left", "right", "up", "down", "caps_lock", "num_lock", "scroll_lock",
    "pause_break", "print_screen", "context_menu", *(f"num_{key}" for key in string.digits),
    "num_add", "num_subtract", "num_multiply", "num_divide", "num_decimal", "num_enter",
})  # fmt: skip

MOUSE_BUTTONS = frozenset({"mouse_left", "mouse_right", "mouse_middle", "mouse_4", "mouse_5"})

PAD_BUTTONS = frozenset({
    "pad_a", "pad_b", "pad_x", "pad_y", "pad_start", "pad_back", "pad_guide", "pad_up", "pad_down",
    "pad_left", "pad_right", "pad_left_shoulder", "pad_right_shoulder", "pad_left_stick",
    "pad_right_stick",
})  # fmt: skip

TRIGGERS = frozenset({"left_trigger", "right_trigger"})
STICKS = frozenset({"left_stick", "right_stick"})
STICK_AXES = {f"{stick}_{'xy'[axis]}": (stick, axis) for stick in STICKS for axis in (0, 1)}

BUTTONS = KEYS | MOUSE_BUTTONS | PAD_BUTTONS | TRIGGERS
CONTROLS = BUTTONS | STICKS | frozenset(STICK_AXES)

DEFAULT_ACTIONS: dict[str, tuple[Binding, ...]] = {
    "move": (("a", "d", "s", "w"), ("left", "right", "down", "up"), "left_stick"),
    "look": ("right_stick",),
    "jump": ("space", "pad_a"),
    "sprint": ("shift", "pad_left_stick"),
    "rise": (("q", "e"), ("left_trigger", "right_trigger")),
}
