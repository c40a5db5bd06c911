"""Keys' names, from the numbers that window systems give them."""

from pyglet.window import key

from engine.input import controls


def _runs(rows: dict[int, str]) -> dict[int, str]:
    """Each row lists the keys that have consecutive codes from its first; `-` skips one."""
    named = (item for first, row in rows.items() for item in enumerate(row.split(), first))
    return {code: name for code, name in named if name != "-"}


# PC scan codes (set 1), which are Linux's event codes too. Only keys whose meaning depends on the
# layout or on Num Lock are here.
PC_CODES = _runs({
    0x02: "1 2 3 4 5 6 7 8 9 0 minus equal",
    0x10: "q w e r t y u i o p left_bracket right_bracket",
    0x1E: "a s d f g h j k l semicolon apostrophe grave",
    0x2B: "backslash z x c v b n m comma period slash",
    0x47: "num_7 num_8 num_9 num_subtract num_4 num_5 num_6 num_add num_1 num_2 num_3 num_0",
    0x53: "num_decimal - - intl_backslash",
})  # fmt: skip

# The kVK_ANSI_ and kVK_ISO_ constants of macOS's HIToolbox/Events.h.
MAC_CODES = _runs({
    0x00: "a s d f h g z x c v intl_backslash b q w e r y t 1 2 3 4 6 5 equal 9 7 minus 8 0",
    0x1E: "right_bracket o u left_bracket i p - l j apostrophe k semicolon backslash comma slash",
    0x2D: "n m period - - grave",
})  # fmt: skip

# The other keys mean the same in every layout, and go by pyglet's symbols (X11's keysyms).
_PYGLET_NAMES = {
    "enter": "RETURN", "page_up": "PAGEUP", "page_down": "PAGEDOWN", "caps_lock": "CAPSLOCK",
    "num_lock": "NUMLOCK", "scroll_lock": "SCROLLLOCK", "print_screen": "PRINT",
    "pause_break": "PAUSE", "context_menu": "MENU",
    "left_shift": "LSHIFT", "right_shift": "RSHIFT", "left_ctrl": "LCTRL", "right_ctrl": "RCTRL",
    "left_alt": "LALT LOPTION", "right_alt": "RALT ROPTION",
    "left_meta": "LMETA LWINDOWS LCOMMAND", "right_meta": "RMETA RWINDOWS RCOMMAND",
}  # fmt: skip
_ALT_GR = 0xFE03  # ISO_Level3_Shift
SYMBOLS: dict[int, str] = {_ALT_GR: "right_alt"} | {
    getattr(key, symbol): name
    for name in controls.KEYS - controls.ALIASES.keys() - controls.US_LAYOUT.keys()
    for symbol in _PYGLET_NAMES.get(name, name.upper()).split()
}
