"""The panel that shows the world, where things are picked and placed."""

from __future__ import annotations

import typing
from pathlib import Path
from typing import Any

import numpy as np
from imgui_bundle import imgui, imguizmo
from pyglm import glm

from engine.editor import theme, widgets
from engine.editor.document import Document
from engine.editor.gui import Gui
from engine.editor.tree_panel import icon_of
from engine.editor.view import View
from engine.geometry.rotations import decompose
from engine.input.state import Input
from engine.model import Bounds, Color, Texture
from engine.render import Renderer
from engine.scene import Camera, Light, ModelInstance, Transform
from engine.scene.camera import DebugView

_gizmo = imguizmo.im_guizmo
# By key: the gizmo, its icon and name, and its first snapping step.
_TOOLS = {
    "w": (_gizmo.OPERATION.translate, "up_down_left_right", "Move", 0.25),
    "e": (_gizmo.OPERATION.rotate, "rotate", "Turn", 15.0),
    "r": (_gizmo.OPERATION.scale, "up_right_and_down_left_from_center", "Scale", 0.1),
}
_DEBUG_VIEWS = [None, *typing.get_args(DebugView)]
_ICON_RADIUS, _MOST_ICONS = 12, 300
_LEAST_BOX = 4  # Pixels. A shorter drag is a click.


class Viewport:
    """The world is drawn offscreen, and again only when it or the view has changed.

    `mouse` is the cursor's pixel in the picture, if it is over it.
    """

    def __init__(self, gui: Gui, controls: Input, attempt: widgets.Attempt) -> None:
        self._gui, self._input, self._attempt = gui, controls, attempt
        self.view, self.renderer = View(), Renderer((1, 1))
        self.stats = self.renderer.stats  # Of the picture, whatever else the renderer draws.
        self.size, self.corner = (1.0, 1.0), (0.0, 0.0)
        self.mouse: tuple[float, float] | None = None
        self.tool, self.is_steering = "w", False
        self._steps = {key: tool[3] for key, tool in _TOOLS.items()}
        self._snapping, self._local, self._grid = False, False, True
        self._picture = Texture(np.zeros((1, 1, 4), np.uint8), mipmaps=False, wrap="clamp")
        self._drawn: object = None
        self._box_start: tuple[float, float] | None = None
        self._gesture: tuple[Any, glm.mat4x4, dict[int, glm.mat4x4]] | None = None

    @property
    def camera(self) -> tuple[Camera, Transform]:
        return self.view.camera, self.view.eye

    def frame(self, document: Document, everything: bool = False) -> None:
        """Look at the selection, or else at everything."""
        entities: Any = (not everything and document.movable()) or [None]
        boxes = list(map(document.world.bounds, entities))
        self.view.frame(Bounds.around(np.array(boxes)), self.size[0] / self.size[1])

    def point_at(self, document: Document, pixel: tuple[float, float] | None = None) -> glm.vec3:
        """On the surface or the ground at a pixel, by default the middle; or else the pivot."""
        pixel = pixel or (self.size[0] / 2, self.size[1] / 2)
        origin, direction = self.view.camera.ray(self.view.eye, pixel, self.size)
        if hit := document.world.raycast(origin, direction):
            point = glm.vec3(hit.point)
        elif 0 < (reach := -origin.y / (direction.y or 1e-9)) < 20 * self.view.distance:
            point = (origin + direction * reach) * glm.vec3(1, 0, 1)
        else:
            point = glm.vec3(self.view.pivot)
        if self._snapping:
            point.x, point.z = (
                round(each / self._steps["w"]) * self._steps["w"] for each in point.xz
            )
        return point

    def toolbar(self) -> None:
        for key, (_, icon, name, _) in _TOOLS.items():
            if widgets.tool(icon, f"{name} ({key.upper()})", self.tool == key):
                self.tool = key
        self._local ^= widgets.tool("cube", "Use the entity's own axes", self._local)
        self._snapping ^= widgets.tool("magnet", "Snap (or hold Ctrl)", self._snapping)
        imgui.set_next_item_width(52)
        unit, step = {"w": "%.3g m", "e": "%.3g°"}.get(self.tool, "%.3g"), self._steps[self.tool]
        clamp = imgui.SliderFlags_.always_clamp
        self._steps[self.tool] = imgui.drag_float(
            "##step", step, step / 50, 1e-3, 1e3, unit, clamp
        )[1]
        imgui.same_line()
        self._grid ^= widgets.tool("border_all", "Grid and axes", self._grid)
        imgui.set_next_item_width(96)
        labels = [(name or "shaded").capitalize() for name in _DEBUG_VIEWS]
        _, index = imgui.combo("##debug", _DEBUG_VIEWS.index(self.view.camera.debug), labels)
        self.view.camera.debug = _DEBUG_VIEWS[index]
        imgui.same_line()

    def show(self, document: Document, dt: float, as_game: bool) -> Path | None:
        """`as_game` shows the world's own cameras. Gives the asset that was dropped on it."""
        room, corner = imgui.get_content_region_avail(), imgui.get_cursor_screen_pos()
        self.size, self.corner = (max(room.x, 8), max(room.y, 8)), (corner.x, corner.y)
        imgui.image(self._gui.picture(self._picture), self.size)  # It is drawn after all is done.
        x, y = imgui.get_mouse_pos() - corner
        flags = imgui.HoveredFlags_.allow_when_blocked_by_active_item
        self.mouse = (x, y) if imgui.is_item_hovered(flags) else None
        asset = widgets.dropped("model")
        if not as_game:
            self._steer(dt)
            self._manipulate(document)
            self._pick(document, (x, y), self._icons(document))
        return typing.cast(Path | None, asset)

    def _steer(self, dt: float) -> None:
        controls = self._input
        buttons = ["mouse_right", "mouse_middle", *["mouse_left"] * controls.down("alt")]
        started = self.mouse is not None and any(map(controls.pressed, buttons))
        self.is_steering = started or (self.is_steering and any(map(controls.down, buttons)))
        if self.mouse or self.is_steering:
            self.view.steer(controls, self.size[1], dt, self.is_steering)

    def draw(self, document: Document, as_game: bool) -> None:
        """Bring the picture up to date."""
        world, ratio, view = document.world, self._gui.pixel_ratio, self.view
        self.renderer.size = round(self.size[0] * ratio), round(self.size[1] * ratio)
        state = (
            document, document.history.version, world.clock.steps, document.selection, as_game,
            self.renderer.size, self._grid, view.camera.debug, view.eye.world_matrix,
        )  # fmt: skip
        if state == self._drawn:
            return
        self._drawn, lines = state, len(world.graph.lines)
        for line in view.grid() if self._grid and not as_game else ():
            world.draw_line(*line)
        try:
            selected = [e for top in document.topmost() for e in (top, *world.descendants(top))]
            frame = self.renderer.render(
                world, None if as_game else self.camera, ids=bool(selected)
            )
        finally:
            del world.graph.lines[lines:]
        if frame.ids is not None:
            _outline(frame.color, np.isin(frame.ids, selected), round(2 * ratio))
        self._picture.update(frame.color)
        self.stats = self.renderer.stats

    def _on_screen(self, pixel: Any) -> tuple[float, float]:
        return self.corner[0] + float(pixel[0]), self.corner[1] + float(pixel[1])

    def _icons(self, document: Document) -> dict[int, tuple[float, float]]:
        """Draw lights and cameras, and give their pixels."""
        world, eye, places = document.world, self.view.eye, {}
        canvas, selection = imgui.get_window_draw_list(), document.selection
        canvas.push_clip_rect(self.corner, self._on_screen(self.size), True)
        entities = [entity for cls in (Light, Camera) for entity in world.registry.by_entity(cls)]
        for entity in entities[:_MOST_ICONS]:
            transform = world.get(entity, Transform)
            if not (place := self.view.camera.project(eye, transform.world_position, self.size)):
                continue
            places[entity], (x, y) = place, self._on_screen(place)
            color = theme.packed(theme.OUTLINE if entity in selection else "white")
            ahead = transform.world_position + transform.forward * self.view.distance / 12
            is_aimed = getattr(world.try_get(entity, Light), "kind", "") != "point"
            if is_aimed and (tip := self.view.camera.project(eye, ahead, self.size)):
                canvas.add_line((x, y), self._on_screen(tip), color, 1.5)
            canvas.add_circle_filled((x, y), _ICON_RADIUS, theme.packed("#191b20e0"))
            half = imgui.calc_text_size(glyph := icon_of(world, entity))
            canvas.add_text((x - half.x / 2, y - half.y / 2), color, glyph)
        canvas.pop_clip_rect()
        return places

    def _pick(
        self, document: Document, at: tuple[float, float], icons: dict[int, tuple[float, float]]
    ) -> None:
        io = imgui.get_io()
        is_free = not (
            self.is_steering or self._gesture or io.key_alt or imgui.is_any_item_active()
        )
        if self.mouse and imgui.is_mouse_clicked(0) and is_free:
            self._box_start = at
        if not self._box_start:
            return
        low, high = np.sort([at, self._box_start], axis=0)
        if imgui.is_mouse_down(0):
            corners = self._on_screen(low), self._on_screen(high)
            imgui.get_window_draw_list().add_rect_filled(*corners, theme.packed("#4c9aff40"))
            return
        self._box_start, is_click = None, max(high - low) < _LEAST_BOX
        reach = _ICON_RADIUS if is_click else 0
        found = [e for e, p in icons.items() if all(low - reach <= p) and all(high + reach >= p)]
        if not (is_click and found):
            found += self._drawn_within(document, low, low if is_click else high)
        roots = [self._root(document, each) for each in found[: 1 if is_click else None]]
        if not (io.key_shift or io.key_ctrl):  # A second click on a model goes inside it.
            document.selection = found[:1] if is_click and roots == document.selection else roots
        elif is_click and roots:
            document.toggle(roots[0])
        else:
            document.selection += roots

    def _drawn_within(self, document: Document, low: Any, high: Any) -> list[int]:
        ids = self.renderer.render(document.world, self.camera, ids=True).ids
        assert ids is not None
        (left, top), (right, bottom) = np.array([low, high]).clip(0) * self._gui.pixel_ratio // 1
        inside = ids[int(top) : int(bottom) + 1, int(left) : int(right) + 1]
        return [entity for entity in np.unique(inside).tolist() if entity]

    @staticmethod
    def _root(document: Document, entity: int) -> int:
        """Of the model that an entity is a part of."""
        roots = (e for e in document.lineage(entity) if document.world.has(e, ModelInstance))
        root = next(roots, entity)
        instance = document.world.try_get(root, ModelInstance)
        rows = instance.rows if instance else ()
        is_part = instance and (
            entity in dict(instance.parts) or document.world.graph.rows[entity] in rows
        )
        return root if is_part else entity

    def _manipulate(self, document: Document) -> None:
        if not (entities := document.movable()):
            self._gesture = None
            return
        world, controls = document.world, self._input
        _gizmo.begin_frame()
        _gizmo.set_drawlist()
        _gizmo.set_rect(*self.corner, *self.size)
        _gizmo.set_gizmo_size_clip_space(min(150 / self.size[0], 0.3))
        _gizmo.allow_axis_flip(False)
        _gizmo.enable(not self.is_steering and not self._box_start)
        start = world.get(entities[-1], Transform).world_matrix
        handle = self._gesture[0] if self._gesture else _matrix16(start)
        is_snapping = self._snapping != controls.down("ctrl")
        view, projection = map(_matrix16, self.view.matrices(self.size[0] / self.size[1]))
        moved = _gizmo.manipulate(
            view,
            projection,
            _TOOLS[self.tool][0],
            _gizmo.MODE.local if self._local else _gizmo.MODE.world,
            handle,
            snap=_gizmo.Matrix3([self._steps[self.tool]] * 3) if is_snapping else None,
        )
        if not _gizmo.is_using():
            self._gesture = None
            return
        if self._gesture is None:
            starts = {e: world.get(e, Transform).world_matrix for e in entities}
            self._gesture = handle, start, starts
        if moved:
            self._attempt(self._apply, document)

    def _apply(self, document: Document) -> None:
        """Write only what the tool changes, so that the rest keeps every bit."""
        assert self._gesture
        (handle, start, starts), graph = self._gesture, document.world.graph
        change = np.array(handle.values, float).reshape(4, 4).T @ np.linalg.inv(
            np.array(start, float)
        )
        with document.moving(_TOOLS[self.tool][2], id(handle)) as transforms:
            for entity, transform in transforms.items():
                above = graph.tree.cells.parent[transform.row]
                parent = np.eye(4) if above < 0 else graph.tree.matrix[above].astype(float)
                local = np.linalg.solve(parent, change @ np.array(starts[entity], float))
                position, rotation, scale = (column[0] for column in decompose(local[None]))
                if self.tool == "w" or len(transforms) > 1:
                    transform.position = position.round(5) + 0.0
                if self.tool == "e":
                    transform.rotation = rotation
                if self.tool != "w" and (self.tool == "r" or min(*transform.scale, *scale) < 0):
                    transform.scale = scale.round(5)
                    transform.rotation = rotation if min(scale) < 0 else transform.rotation

    def close(self) -> None:
        self.renderer.close()


def _matrix16(matrix: glm.mat4x4) -> Any:
    return _gizmo.Matrix16([number for column in matrix for number in column])


def _outline(color: Any, inside: Any, width: int) -> None:
    """Colour the pixels just outside a mask."""
    grown = inside.copy()
    for _ in range(width):
        for axis in (grown, grown.T):
            axis[1:] |= axis[:-1].copy()
            axis[:-1] |= axis[1:].copy()
    color[grown & ~inside] = np.multiply(Color.of(theme.OUTLINE), 255)
