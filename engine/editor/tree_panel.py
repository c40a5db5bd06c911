"""The panel that lists a world's entities by parent."""

from __future__ import annotations

import time
from typing import Any, NamedTuple

from imgui_bundle import imgui

from engine.editor import theme, widgets
from engine.editor.document import Document
from engine.model import Mesh
from engine.scene import Camera, Hidden, Light, ModelInstance, Name, Skeleton, Transform
from engine.scene.tree import NO_PARENT
from engine.world import World

_ICONS = {Light: "lightbulb", Camera: "video", ModelInstance: "cubes", Mesh: "cube"}
_INDENT = 14
_SHARE_OF_TIME = 0.1  # That listing may take, where a game spawns in every frame.


class Row(NamedTuple):
    entity: int
    depth: int
    has_children: bool


def icon_of(world: World, entity: int) -> str:
    found = (name for cls, name in _ICONS.items() if world.has(entity, cls))
    return theme.icon(next(found, "circle_dot" if world.has(entity, Transform) else "tag"))


def list_rows(world: World, expanded: set[int], search: str = "") -> list[Row]:
    """What the tree shows, from the top. A search gives its matches, by name or component."""
    graph, entities = world.graph, world.entities()
    if search := search.strip().lower():
        named = {entity for entity, name in world.query(Name) if search in name.lower()}
        for cls in [cls for cls in world.registry.infos if cls.__name__.lower() == search]:
            named.update(world.registry.by_entity(cls))
        return [Row(entity, 0, False) for entity in sorted(named)]
    tree, rows, found = graph.tree, graph.rows, list[Row]()
    parents, children = tree.parent.tolist(), tree.children

    def below(row: int) -> list[int]:
        """Through bones that are no entities."""
        entities, waiting = [], list(children[row])[::-1]
        while waiting:
            if entity := tree.cells.entity[child := waiting.pop()]:
                entities.append(entity)
            else:
                waiting += list(children.get(child, ()))[::-1]
        return entities

    waiting = [(e, 0) for e in reversed(entities) if e not in rows or parents[rows[e]] == NO_PARENT]
    while waiting:
        entity, depth = waiting.pop()
        found.append(Row(entity, depth, rows.get(entity) in children))
        if entity in expanded and found[-1].has_children:
            waiting += [(child, depth + 1) for child in reversed(below(rows[entity]))]
    return found


class TreePanel:
    """Only the rows in sight are made, and the list is kept until the world changes."""

    def __init__(self, attempt: widgets.Attempt) -> None:
        self._attempt, self._search = attempt, ""
        self._expanded: set[int] = set()
        self._rows: list[Row] = []
        self._listed: tuple[Any, Any] = None, None  # What the user did, and what a game did.
        self._next_listing, self._shown, self._renaming = 0.0, 0, 0
        self._starts_renaming, self._version = False, 0

    def rename(self, entity: int) -> None:
        self._renaming, self._starts_renaming, self._shown = entity, True, 0

    def show(self, document: Document) -> None:
        imgui.set_next_item_width(-1)
        hint = f"{theme.icon('magnifying_glass')} Name or component"
        _, self._search = imgui.input_text_with_hint("##search", hint, self._search)
        selection = document.selection
        reveal = selection[-1] if selection and selection[-1] != self._shown else 0
        self._expanded.update(document.lineage(reveal)[1:] if reveal else ())
        self._list(document)
        imgui.begin_child("rows")
        clipper, chosen = imgui.ListClipper(), set(selection)
        clipper.begin(len(self._rows))
        for index in (i for i, row in enumerate(self._rows if reveal else ()) if row[0] == reveal):
            clipper.include_item_by_index(index)
        while clipper.step():
            for index in range(clipper.display_start, clipper.display_end):
                imgui.push_id(str(self._rows[index].entity))
                self._row(document, index, chosen, reveal)
                imgui.pop_id()
        self._shown = selection[-1] if selection else 0
        if not self._rows:
            widgets.note("No match." if self._search else "Empty. Use Add, or drag in an asset.")
        room = imgui.get_content_region_avail()
        if imgui.invisible_button("rest", (max(room.x, 1), max(room.y, 24))):
            document.selection = []
        if entities := widgets.dropped("entities"):
            self._attempt(document.reparent, entities, None)
        imgui.end_child()

    def _list(self, document: Document) -> None:
        world, started = document.world, time.perf_counter()
        version, esper = document.history.version, world.registry.esper
        asked = document, self._search, self._search and version, frozenset(self._expanded)
        made = world.graph.tree.links, esper.next_number, len(world.registry.alive)
        is_due = started > self._next_listing or version != self._version
        if asked != self._listed[0] or (made != self._listed[1] and is_due):
            self._rows, self._listed = list_rows(world, self._expanded, self._search), (asked, made)
            self._next_listing = started + (time.perf_counter() - started) / _SHARE_OF_TIME
        self._version = version

    def _row(self, document: Document, index: int, chosen: set[int], reveal: int) -> None:
        (entity, depth, has_children), world = self._rows[index], document.world
        if not world.exists(entity):
            return imgui.text_disabled("Gone")
        left, width = imgui.get_cursor_pos_x(), imgui.get_content_region_avail().x
        overlap = imgui.SelectableFlags_.allow_overlap
        clicked, _ = imgui.selectable("##row", entity in chosen, overlap)
        if entity == reveal and not imgui.is_item_visible():
            imgui.set_scroll_here_y()
        if clicked:
            self._select(document, index)
        if imgui.is_item_hovered() and imgui.is_mouse_double_clicked(0):
            self.rename(entity)
        moved = document.topmost() if entity in chosen and imgui.is_item_active() else [entity]
        widgets.drag("entities", moved, document.name(entity))
        if entities := widgets.dropped("entities"):
            self._attempt(document.reparent, entities, entity)
            self._expanded.add(entity)
        if imgui.begin_popup_context_item("menu"):
            document.selection = document.selection if entity in chosen else [entity]
            self.menu(document)
            imgui.end_popup()
        if not world.exists(entity):
            return None
        hidden, at = world.has(entity, Hidden), left + depth * _INDENT
        caret = "caret_down" if entity in self._expanded else "caret_right"
        if has_children and _glyph_button(caret, at, theme.TEXT):
            self._expanded ^= {entity}
        imgui.same_line(at + 16)
        if entity == self._renaming:
            return self._name_field(document, entity)
        imgui.text_colored(
            theme.rgba(theme.DIM if hidden else theme.ACCENT), icon_of(world, entity)
        )
        imgui.same_line()
        name = widgets.literal(document.name(entity))
        imgui.text_colored(theme.rgba(theme.DIM if hidden else theme.TEXT), name)
        eye = "eye_slash" if hidden else "eye"
        if world.has(entity, Transform) and _glyph_button(eye, left + width - 18, theme.DIM):
            self._attempt(document.hide, [entity])

    def _select(self, document: Document, index: int) -> None:
        io, entity = imgui.get_io(), self._rows[index].entity
        anchor = next((i for i, row in enumerate(self._rows) if row[0] == self._shown), None)
        if io.key_shift and anchor is not None:
            between = self._rows[min(anchor, index) : max(anchor, index) + 1]
            others = (row.entity for row in between if row.entity != self._shown)
            document.selection = [*others, self._shown]
        elif io.key_ctrl:
            document.toggle(entity)
        else:
            document.selection = [entity]

    def _name_field(self, document: Document, entity: int) -> None:
        if self._starts_renaming:
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(-1)
        imgui.push_style_var(imgui.StyleVar_.frame_padding, (2, 0))
        name = widgets.text_field(
            "name", document.name(entity), "", imgui.InputTextFlags_.auto_select_all
        )
        imgui.pop_style_var()
        if name is not None:
            self._attempt(document.rename, entity, name)
        if imgui.is_item_deactivated():
            self._renaming = 0
        self._starts_renaming = False

    def menu(self, document: Document) -> None:
        """The commands for the selection."""
        selection, attempt = document.selection, self._attempt
        if imgui.menu_item_simple("Rename", "F2", enabled=bool(selection)):
            self.rename(selection[-1])
        commands = {
            "Duplicate": ("Ctrl+D", document.duplicate),
            "Delete": ("Del", document.delete),
            "Hide or show": ("H", lambda: document.hide(selection)),
            "Drop onto the surface": ("End", document.drop),
        }
        for label, (keys, command) in commands.items():
            if imgui.menu_item_simple(label, keys, enabled=bool(selection)):
                attempt(command)
        has_bones = bool(selection) and document.world.has(selection[-1], Skeleton)
        if has_bones and imgui.menu_item_simple("Show bones"):
            attempt(document.reveal_bones, selection[-1])


def _glyph_button(icon: str, x: float, color: str) -> bool:
    imgui.same_line(max(x, 0.001))
    corner = imgui.get_cursor_screen_pos()
    clicked = imgui.invisible_button(icon, (16, imgui.get_text_line_height()))
    imgui.get_window_draw_list().add_text(corner, theme.packed(color), theme.icon(icon))
    return clicked
