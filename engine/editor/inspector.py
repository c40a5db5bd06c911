"""The panel that shows and changes the fields of the selected entity, or else of the world."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import MISSING, is_dataclass
from functools import partial
from typing import Any

from imgui_bundle import imgui

from engine.animation import Animator
from engine.ecs.plugin import BUILT_IN, PLUGINS, built_in_plugin
from engine.editor import theme, widgets
from engine.editor.document import Document, is_fixed, replaced
from engine.editor.gui import Gui
from engine.editor.values import UNCHANGED, ValueEditor, blank_of, choose
from engine.model import Material, Mesh
from engine.saving.snapshot import UnknownComponents
from engine.scene import (
    Camera,
    Environment,
    Fog,
    Light,
    ModelInstance,
    Morph,
    Name,
    Skeleton,
    Transform,
)
from engine.schema import Entity, Field, Record, fields

_SETTINGS = {"environment": Environment, "fog": Fog}
_MANY_FIELDS = 16  # Past these, fields that are at their defaults wait behind "More".
_OPEN = imgui.TreeNodeFlags_.default_open


class Inspector:
    """It is built from `fields` alone, but for a model's clips, variants and morph weights."""

    def __init__(self, gui: Gui, attempt: widgets.Attempt) -> None:
        self._gui, self._attempt, self._search = gui, attempt, ""
        self._usual: dict[type, set[Field[Any, Any]]] = {}  # The fields behind "More".

    def show(self, document: Document) -> None:
        self._document, self._values = document, ValueEditor(self._gui, document)
        imgui.push_style_color(imgui.Col_.header, theme.rgba("#31363f"))
        if selection := document.selection:
            imgui.push_id(str(selection[-1]))
            self._entity(selection[-1], len(selection))
            imgui.pop_id()
        else:
            self._world()
        imgui.pop_style_color()

    def _entity(self, entity: int, selected: int) -> None:
        document, world = self._document, self._document.world
        imgui.set_next_item_width(-1)
        named, hint = world.try_get(entity, Name) or "", widgets.literal(document.name(entity))
        if (name := widgets.text_field("name", named, hint)) is not None:
            self._attempt(document.rename, entity, name)
        widgets.note(f"Entity {entity}" + f", the last of {selected} selected" * (selected > 1))
        held = dict(world.registry.held_by(entity))
        for key in sorted(held.keys() - {Name}, key=lambda k: (k is not Transform, k.__name__)):
            imgui.push_id(f"{key.__module__}.{key.__qualname__}")
            self._component(entity, key, held[key])
            imgui.pop_id()
        imgui.spacing()
        if imgui.button(f"{theme.icon('plus')} Add component", (-1, 0)):
            self._search = ""
            imgui.open_popup("add")
        if imgui.begin_popup("add"):
            self._add_menu(entity, held)
            imgui.end_popup()

    def _component(self, entity: int, key: type, component: Any) -> None:
        document = self._document
        if key is UnknownComponents:
            names = ", ".join(component.by_name)
            return widgets.note(f"Kept as they are: {names}. Give --game to edit them.")
        is_open, kept = imgui.collapsing_header(type(component).__name__, True, _OPEN)
        if not kept:
            self._attempt(document.remove, entity, key)
        if not (is_open and kept):
            return None
        if isinstance(component, Animator):
            self._clips(entity, component)
        if isinstance(component, Morph):
            return self._morph(entity, component)
        if isinstance(component, ModelInstance):
            return self._instance(entity, component)
        if isinstance(component, Mesh | Skeleton):
            widgets.note(repr(component).strip("<>"))
        if isinstance(component, Skeleton) and imgui.small_button("Show bones in the tree"):
            self._attempt(document.reveal_bones, entity)
        if isinstance(component, Material) and imgui.small_button("Make its own"):
            self._attempt(document.put, entity, component.replace(), "Copy material")
        if isinstance(component, Material):
            imgui.set_item_tooltip("A material is shared. This gives the entity a copy to change.")
        self._fields(component, partial(document.set_field, entity, key))

    def _fields(self, owner: Any, write: Callable[[str, Any], None]) -> None:
        shown = [each for each in fields(owner) if _is_editable(owner, each)]
        if isinstance(owner, Transform):
            shown = [owner.fields["euler"] if each.name == "rotation" else each for each in shown]
        rest = shown[_MANY_FIELDS // 2 + 4 :] if len(shown) > _MANY_FIELDS else []
        if rest and not imgui.is_any_item_active():  # A row must not move while it is dragged.
            self._usual[type(owner)] = {f for f in rest if getattr(owner, f.name) == f.default}
        rest = [each for each in rest if each in self._usual.get(type(owner), ())]
        change = self._values.rows(owner, [each for each in shown if each not in rest])
        if rest and imgui.tree_node("More"):
            imgui.unindent()
            change = self._values.rows(owner, rest) or change
            imgui.indent()
            imgui.tree_pop()
        if change:
            self._attempt(write, *change)

    def _instance(self, entity: int, instance: ModelInstance) -> None:
        widgets.note(repr(instance.model).strip("<>"))
        if (names := instance.model.variants) and widgets.begin_rows():
            widgets.row("variant")
            if (name := choose(instance.variant, [None, *names])) is not UNCHANGED:
                self._attempt(self._document.set_variant, entity, name)
            imgui.end_table()

    def _morph(self, entity: int, morph: Morph) -> None:
        weights = morph.weights.tolist()
        if weights and widgets.begin_rows():
            for index, weight in enumerate(weights):
                widgets.row(morph.names[index] if index < len(morph.names) else str(index))
                changed, weights[index] = imgui.slider_float(f"##{index}", weight, 0, 1)
                if changed:
                    self._attempt(self._document.set_field, entity, Morph, "weights", weights)
            imgui.end_table()

    def _clips(self, entity: int, animator: Animator) -> None:
        names, current = list(animator.clips), animator.current
        if not (names and widgets.begin_rows()):
            return
        widgets.row("clip", "It plays from this time when the scene starts.")
        if (name := choose(current, [None, *names])) is not UNCHANGED:
            self._attempt(self._document.pose, entity, name, 0.0)
        elif current in names and current is not None:
            widgets.row("time")
            duration = animator.clips[current].duration
            changed, time = imgui.slider_float("##time", animator.time, 0, duration, "%.2f s")
            if changed:
                self._attempt(
                    self._document.pose, entity, current, min(time, duration * (1 - 1e-6))
                )
        imgui.end_table()

    def _add_menu(self, entity: int, held: dict[type, Any]) -> None:
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        _, self._search = imgui.input_text_with_hint("##find", "Search", self._search)
        entered = imgui.is_key_pressed(imgui.Key.enter)
        classes = [cls for cls in addable(self._document) if cls not in held]
        found = [cls for cls in classes if self._search.lower() in cls.__name__.lower()]
        found.sort(key=lambda cls: not cls.__name__.lower().startswith(self._search.lower()))
        imgui.begin_child("found", (0, 240))
        for cls in found:
            if imgui.selectable(f"{cls.__name__}##{id(cls)}", False)[0] or (
                entered and cls is found[0]
            ):
                self._attempt(lambda cls=cls: self._document.put(entity, first_of(cls, entity)))
                imgui.close_current_popup()
        imgui.end_child()

    def _world(self) -> None:
        document, world = self._document, self._document.world
        widgets.note("The world. Select an entity to see its components.")
        for name, cls in _SETTINGS.items():
            imgui.push_id(name)
            if (setting := getattr(world, name)) is None:
                if imgui.button(f"{theme.icon('plus')} Add {name}", (-1, 0)):
                    self._attempt(document.write, lambda: world, name, cls())
            elif (header := imgui.collapsing_header(cls.__name__, True, _OPEN))[1] is False:
                self._attempt(document.write, lambda: world, name, None)
            elif header[0]:
                self._fields(setting, partial(self._set_setting, name))
            imgui.pop_id()
        for number, resource in enumerate(list(world.resources.values())):
            imgui.push_id(number)
            is_declared = isinstance(resource, Record) or _is_users_dataclass(type(resource))
            title = type(resource).__name__
            if is_declared and fields(resource) and imgui.collapsing_header(title):
                self._fields(resource, partial(self._write, resource))
            imgui.pop_id()

    def _set_setting(self, setting: str, name: str, value: Any) -> None:
        document, world = self._document, self._document.world
        if is_fixed(old := getattr(world, setting), name):
            document.write(lambda: world, setting, replaced(old, name, value))
        else:
            self._write(old, name, value)

    def _write(self, owner: Any, name: str, value: Any) -> None:
        self._document.write(lambda: owner, name, value, (id(owner), name))


def _is_users_dataclass(cls: type) -> bool:
    return is_dataclass(cls) and not cls.__module__.startswith("engine.")


def _is_editable(owner: Any, field: Field[Any, Any]) -> bool:
    """What only reports, or holds the data of a model, is left out."""
    return field.name != "world" and (not field.readonly or (owner.shared and field.saved))


def addable(document: Document) -> list[type]:
    """The components that can be made with no more than numbers, text and entities."""
    plugins = [*map(built_in_plugin, BUILT_IN), *PLUGINS.values()]
    declared = (cls for each in plugins for cls in each.components if issubclass(cls, Record))
    classes = {Camera, Light, Material, Transform, *declared, *document.components}
    usable = (
        c for c in classes if all(blank_of(f.type) is not MISSING for f in fields(c) if f.required)
    )
    return sorted((c for c in usable if not issubclass(c, tuple)), key=lambda cls: cls.__name__)


def first_of(cls: Any, entity: int) -> Any:
    if issubclass(cls, enum.Enum):
        return next(iter(cls))
    needed = (field for field in fields(cls) if field.required)
    return cls(**{f.name: entity if f.type == Entity else blank_of(f.type) for f in needed})
