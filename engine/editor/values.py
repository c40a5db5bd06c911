"""A widget for any value, chosen from what its `Field` says and what it holds."""

from __future__ import annotations

import enum
import math
import os
import typing
from dataclasses import MISSING
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from imgui_bundle import imgui
from pyglm import glm

from engine.editor import theme, widgets
from engine.editor.document import Document, replaced
from engine.editor.gui import Gui
from engine.model import Color, Texture
from engine.schema import Entity, Field, fields
from engine.schema.declaration import alternatives

UNCHANGED: Any = object()

_MOST_ITEMS = 64  # Of a list. The rest are counted, not shown.
_DEEPEST = 6
_LABELS = {"Transform.euler": "yaw, pitch, roll"}
_BLANKS = {bool: False, int: 1, float: 1.0, str: "", Color: Color(1, 1, 1), glm.vec3: (0.0,) * 3}
_ANY_FIELD = Field[Any, Any]().bind(object, "value", Any)


class ValueEditor:
    """Makes the inspector's widgets. Each call gives a new value, or else `UNCHANGED`.

    It changes nothing in place, so that whoever calls it can keep the old value for undoing.
    """

    def __init__(self, gui: Gui, document: Document) -> None:
        self._gui, self._document, self._depth = gui, document, 0

    def rows(self, owner: Any, shown: list[Field[Any, Any]]) -> tuple[str, Any] | None:
        """A row for each field. Gives the name and new value of one that was changed."""
        change = None
        if shown and widgets.begin_rows():
            for field in shown:
                imgui.push_id(field.name)
                label = _LABELS.get(field.label, field.name.replace("_", " "))
                if widgets.row(label, f"{field.doc}\nRight-click to reset.") and not field.required:
                    change = field.name, _default(field)
                new = self.value(getattr(owner, field.name, None), field, field.type)
                change = change if new is UNCHANGED else (field.name, new)
                imgui.pop_id()
            imgui.end_table()
        return change

    def value(self, value: Any, field: Field[Any, Any], hint: Any) -> Any:
        kinds = alternatives(hint)
        if field.choices and (value is None or value in field.choices):
            return choose(value, [None] * field.optional + list(field.choices))
        if value is not None and type(None) in kinds:
            cleared = imgui.button(theme.icon("xmark"))
            imgui.set_item_tooltip("Set to None")
            imgui.same_line(0, 2)
            imgui.set_next_item_width(-1)
            if cleared:
                return None
        if Entity in kinds and isinstance(value, int | None):
            return self._entity(value)
        if isinstance(value, Texture) or (value is None and Texture in kinds):
            return self._texture(value)
        if value is None:
            return _unset(field, kinds)
        return self._by_type(value, field, hint)

    def _by_type(self, value: Any, field: Field[Any, Any], hint: Any) -> Any:
        if isinstance(value, enum.Enum):
            return choose(value, list(type(value)))
        if isinstance(value, bool):
            return _if_changed(*imgui.checkbox("##", value))
        if isinstance(value, Real):
            return _number(value, field, is_whole=isinstance(value, int) and hint is not float)
        if isinstance(value, str | Path):
            return _text(str(value), type(value))
        if isinstance(value, Color):
            flags = imgui.ColorEditFlags_.display_hex | imgui.ColorEditFlags_.alpha_bar
            changed, channels = imgui.color_edit4("##", list(value), flags)
            return _if_changed(changed, Color(*channels))
        if _is_vector(value):
            return _vector(value, field)
        if self._depth < _DEEPEST and (fields(value) or type(value) in (list, tuple)):
            return self._nested(value, hint)
        imgui.align_text_to_frame_padding()
        imgui.text_disabled(widgets.literal(_summary(value)))
        return UNCHANGED

    def _nested(self, value: Any, hint: Any) -> Any:
        is_list = isinstance(value, list | tuple)
        if not imgui.tree_node(f"{f'{len(value)} items' if is_list else type(value).__name__}###"):
            return UNCHANGED
        self._depth += 1
        imgui.unindent()
        if is_list:
            new = self._items(value, next(iter(typing.get_args(hint)), Any))
        else:
            change = self.rows(value, list(fields(value)))
            new = replaced(value, *change) if change else UNCHANGED
        imgui.indent()
        self._depth -= 1
        imgui.tree_pop()
        return new

    def _items(self, items: Any, hint: Any) -> Any:
        new = UNCHANGED
        for index, item in enumerate(items[:_MOST_ITEMS]):
            imgui.push_id(index)
            if type(items) is list and widgets.tool("minus", "Remove"):
                new = [*items[:index], *items[index + 1 :]]
            imgui.set_next_item_width(-1)
            if (changed := self.value(item, _ANY_FIELD, hint)) is not UNCHANGED:
                new = type(items)([*items[:index], changed, *items[index + 1 :]])
            imgui.pop_id()
        blank = items[-1] if items else blank_of(hint)
        if type(items) is list and blank is not MISSING and imgui.button(theme.icon("plus")):
            new = [*items, blank]
        return new

    def _entity(self, entity: int | None) -> Any:
        document = self._document
        exists = entity is not None and document.world.exists(entity)
        label = document.name(entity or 0) if exists else "None" if entity is None else "Gone"
        if imgui.button(f"{widgets.literal(label)}###entity", (-1, 0)) and exists:
            document.selection = [entity or 0]
        imgui.set_item_tooltip("Drag an entity here from the tree")
        return (widgets.dropped("entities") or [UNCHANGED])[-1]

    def _texture(self, texture: Texture | None) -> Any:
        if texture:
            side = imgui.get_frame_height()
            imgui.image(self._gui.picture(texture), (side, side))
            imgui.same_line(0, 2)
        path = texture and texture.image.path
        label = path.name if path else "{}x{}".format(*texture.size) if texture else "None"
        imgui.button(f"{widgets.literal(label)}###texture", (-1, 0))
        imgui.set_item_tooltip("Drag a picture here from the assets")
        return Texture(path) if (path := widgets.dropped("picture")) else UNCHANGED


def _default(field: Field[Any, Any]) -> Any:
    return (0.0, 0.0, 0.0) if field.label == "Transform.euler" else field.new_default()


def blank_of(hint: Any) -> Any:
    """A first value for a type, or `MISSING` if there is none."""
    kinds = alternatives(hint)
    for kind in kinds:
        if kind == Entity:
            return 1
        if (origin := typing.get_origin(kind)) is tuple and ... not in typing.get_args(kind):
            return tuple(map(blank_of, typing.get_args(kind)))
        if origin in (list, dict, set):
            return origin()
        if isinstance(kind, type) and issubclass(kind, enum.Enum):
            return next(iter(kind))
        if isinstance(kind, type) and kind in _BLANKS:
            return _BLANKS[kind]
    return MISSING


def _if_changed(changed: bool, value: Any) -> Any:
    return value if changed else UNCHANGED


def _text(text: str, kind: Any, hint: str = "") -> Any:
    entered = widgets.text_field("text", text, hint)
    return UNCHANGED if entered is None else kind(entered)


def _unset(field: Field[Any, Any], kinds: tuple[Any, ...]) -> Any:
    if Path in kinds or os.PathLike[str] in kinds:
        return _text("", Path, "None")
    blank = next((b for b in map(blank_of, kinds) if b is not MISSING), MISSING)
    imgui.begin_disabled(blank is MISSING)
    clicked = imgui.button("None", (-1, 0))
    imgui.end_disabled()
    if clicked and field.name == "viewport":
        blank = 0.0, 0.0, 1.0, 1.0
    return _if_changed(clicked, blank)


def choose(value: Any, choices: list[Any]) -> Any:
    labels = [widgets.literal(str(getattr(each, "name", each))) for each in choices]
    changed, index = imgui.combo("##", choices.index(value) if value in choices else -1, labels)
    return _if_changed(changed, choices[index])


def _format(field: Field[Any, Any], digits: str = "%.4g") -> str:
    unit = field.unit.replace("%", "%%")
    return f"{digits}°" if unit == "degrees" else f"{digits} {unit}".strip()


def _number(value: Any, field: Field[Any, Any], is_whole: bool) -> Any:
    low = next((limit for limit in (field.low, field.above) if limit is not None), -1e30)
    high = next((limit for limit in (field.high, field.below) if limit is not None), 1e30)
    flags = imgui.SliderFlags_.always_clamp | imgui.SliderFlags_.no_round_to_format
    if is_whole and abs(value) < 2**31:
        limits = int(max(low, -(2**30))), int(min(high, 2**30))
        return _if_changed(*imgui.drag_int("##", value, 0.2, *limits, _format(field, "%d"), flags))
    if high - low <= 360:
        changed, new = imgui.slider_float("##", float(value), low, high, _format(field), flags)
    else:
        speed = 0.5 if field.unit == "degrees" else 0.01 * min(max(abs(value), 1), 100)
        limits_ = max(low, -3e38), min(high, 3e38)
        changed, new = imgui.drag_float("##", float(value), speed, *limits_, _format(field), flags)
    return _if_changed(changed and math.isfinite(new), _short(new))


def _short(number: float) -> float:
    """ImGui's numbers have 32 bits: 0.1 must not be saved as 0.10000000149."""
    return float(str(np.float32(number)))


def _is_vector(value: Any) -> bool:
    if isinstance(value, tuple):
        return 2 <= len(value) <= 4 and all(type(each) is float for each in value)
    return isinstance(value, glm.vec2 | glm.vec3 | glm.vec4)


def _vector(value: Any, field: Field[Any, Any]) -> Any:
    before = [float(each) for each in value]
    speed = 0.5 if field.unit == "degrees" else 0.01
    drag = getattr(imgui, f"drag_float{len(before)}")
    shown = [0.0 if abs(each) < 1e-5 else each for each in before]
    changed, after = drag("##", shown, speed, 0, 0, "%.4g", imgui.SliderFlags_.no_round_to_format)
    numbers = [
        a if _short(s) == _short(b) else _short(b)
        for a, s, b in zip(before, shown, after, strict=True)
    ]
    if isinstance(value, tuple):
        return _if_changed(changed, getattr(type(value), "_make", tuple)(numbers))
    return _if_changed(changed, getattr(glm, f"vec{len(numbers)}")(*numbers))


def _summary(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"array {value.shape}"
    return f"{len(value)} items" if isinstance(value, dict | set) else repr(value)[:200]
