"""Small pieces that the panels share."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from imgui_bundle import imgui

from engine.editor import theme

Attempt = Callable[..., bool]  # Calls a function with arguments, and reports what it raises.

_dragged: dict[str, Any] = {}  # By kind. ImGui's own payloads hold only numbers.
_typed: dict[int, str] = {}  # By the identifier of a text field.


def tool(icon: str, tip: str, on: bool = False, enabled: bool = True) -> bool:
    """A button with an icon, lit while `on`. What follows goes beside it."""
    imgui.push_style_color(imgui.Col_.button, theme.rgba("#2f5e9e" if on else "#363b45"))
    imgui.begin_disabled(not enabled)
    clicked = imgui.button(f"{theme.icon(icon)}##{tip}")
    imgui.end_disabled()
    imgui.pop_style_color()
    imgui.set_item_tooltip(tip)
    imgui.same_line()
    return clicked


def note(text: str, color: str = theme.DIM) -> None:
    """Wrapped text."""
    imgui.push_style_color(imgui.Col_.text, theme.rgba(color))
    imgui.push_text_wrap_pos(0)
    imgui.text_unformatted(text)
    imgui.pop_text_wrap_pos()
    imgui.pop_style_color()


def literal(text: str) -> str:
    """A label that shows a user's text as it is: ImGui hides what follows "##"."""
    parted = re.sub("#(?=#)", "# ", text)
    return " ".join(parted.encode(errors="replace").decode().splitlines())


def text_field(key: str, text: str, hint: str = "", flags: int = 0) -> str | None:
    """Gives the new text once it is entered: half of a name or a path is no edit."""
    shown = text.encode(errors="replace").decode()
    changed, typed = imgui.input_text_with_hint(f"##{key}", hint, shown, flags)
    if changed:
        _typed[imgui.get_item_id()] = typed
    entered = _typed.pop(imgui.get_item_id(), shown) if imgui.is_item_deactivated() else shown
    return None if entered == shown else entered


def drag(kind: str, value: Any, label: str) -> None:
    """Let the last item be dragged."""
    if imgui.begin_drag_drop_source():
        _dragged[kind] = value
        imgui.set_drag_drop_payload_py_id(kind, 0)
        imgui.text_unformatted(label)
        imgui.end_drag_drop_source()


def dropped(kind: str) -> Any:
    """What was just dropped on the last item, or None."""
    if not imgui.begin_drag_drop_target():
        return None
    accepted = imgui.accept_drag_drop_payload_py_id(kind)
    imgui.end_drag_drop_target()
    return _dragged[kind] if accepted else None


def begin_rows() -> bool:
    """A table of labels and widgets. If it gives True, `imgui.end_table` must follow."""
    if not imgui.begin_table("rows", 2):
        return False
    imgui.table_setup_column("", imgui.TableColumnFlags_.width_stretch, 0.38)
    imgui.table_setup_column("", imgui.TableColumnFlags_.width_stretch, 0.62)
    return True


def row(label: str, tip: str = "") -> bool:
    """A label, with room for a widget. Gives whether the label was right-clicked."""
    imgui.table_next_column()
    imgui.align_text_to_frame_padding()
    imgui.text_unformatted(label)
    imgui.set_item_tooltip(f"{label}\n{tip.strip()}".strip())
    clicked = imgui.is_item_clicked(1)
    imgui.table_next_column()
    imgui.set_next_item_width(-1)
    return clicked
