"""Dear ImGui on the engine: it reads a world's input, and is drawn by a render pass."""

from __future__ import annotations

import ctypes
import string
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from engine.editor import theme
from engine.input.state import Input, Step
from engine.model import Texture
from engine.render import FrameContext

_GLSL = '#include "editor.frag"', '#include "editor.vert"'
_VERTEX = np.dtype([("position", "f4", 2), ("uv", "f4", 2), ("color", "u4")])
_FIRST_PICTURE = 1 << 20  # Identifiers below this are font atlases.
_BUTTONS = ("mouse_left", "mouse_right", "mouse_middle")
_KEYS = {
    **{name: getattr(imgui.Key, name) for name in (
        "tab", "page_up", "page_down", "home", "end", "insert", "delete", "backspace", "space",
        "enter", "escape",
    )},
    **{name: getattr(imgui.Key, f"{name}_arrow") for name in ("left", "right", "up", "down")},
    "num_enter": imgui.Key.keypad_enter,
}  # fmt: skip
_MODIFIERS = {name: getattr(imgui.Key, f"mod_{name}") for name in ("ctrl", "shift", "alt")}
_MODIFIERS["meta"] = imgui.Key.mod_super


class Gui:
    """One ImGui context, for as long as an editor is open. Make its widgets inside `frame`."""

    def __init__(self, controls: Input) -> None:
        self._input, self._context = controls, imgui.create_context()
        imgui.set_current_context(self._context)
        io, platform = imgui.get_io(), imgui.get_platform_io()
        io.set_ini_filename("")
        io.config_flags |= imgui.ConfigFlags_.docking_enable
        io.backend_flags |= imgui.BackendFlags_.renderer_has_textures
        io.config_error_recovery_enable_assert = io.config_error_recovery_enable_tooltip = False
        io.config_drag_click_to_input_text = True
        platform.platform_get_clipboard_text_fn = lambda _: controls.clipboard
        platform.platform_set_clipboard_text_fn = lambda _, text: controls.set_clipboard(text)
        theme.apply()
        self.pixel_ratio, self._held, self._steps = 1.0, set[str](), list[Step]()
        self._listening = ExitStack()
        self._listening.enter_context(controls.recording(self._steps))
        self._atlases: dict[int, Texture] = {}  # By ImGui's identifier, as are `_pictures`.
        self._pictures: dict[int, Texture] = {}
        self._draws: list[tuple[Texture, tuple[float, ...], NDArray[np.float32]]] = []

    def picture(self, texture: Texture) -> imgui.ImTextureRef:
        """What ImGui's image calls take, to show a texture in this frame."""
        self._pictures[key := _FIRST_PICTURE + len(self._pictures)] = texture
        return imgui.ImTextureRef(key)

    @contextmanager
    def frame(self, dt: float, listening: bool = True) -> Iterator[None]:
        imgui.set_current_context(self._context)
        io = imgui.get_io()
        io.display_size, io.delta_time = imgui.ImVec2(*self._input.size), max(dt, 1e-4)
        io.display_framebuffer_scale = imgui.ImVec2(self.pixel_ratio, self.pixel_ratio)
        self._feed(io, listening)
        self._pictures = {}
        imgui.new_frame()
        yield
        imgui.render()
        self._update_atlases()
        self._draws = [
            each for part in imgui.get_draw_data().cmd_lists for each in self._read(part)
        ]

    def _feed(self, io: imgui.IO, listening: bool) -> None:
        """In the order that it happened, so that a slow frame moves no click and drops no key."""
        calls = [call for _, step in self._steps for call in step]
        self._steps.clear()
        if not listening:
            calls = [("release_all",), ("move_mouse", (-1e9, -1e9))]
        # As for a touch, a press then waits for a frame in which the cursor has come to hover.
        io.add_mouse_source_event(imgui.MouseSource.touch_screen)
        for kind, *given in calls:
            if kind == "move_mouse":
                io.add_mouse_pos_event(*given[0] or self._input.mouse)
            elif kind == "scroll":
                io.add_mouse_wheel_event(0, given[0])
            elif kind == "type_text":
                io.add_input_characters_utf8(given[0])
            elif kind in ("press", "release", "release_all"):
                for name in given or list(self._held):
                    self._hold(io, name, kind == "press")

    def _hold(self, io: imgui.IO, name: str, down: bool) -> None:
        self._held = self._held | {name} if down else self._held - {name}
        side, printed = name.rpartition("_")[2], self._input.label(name).lower()
        if name in _BUTTONS:
            io.add_mouse_button_event(_BUTTONS.index(name), down)
        elif side in _MODIFIERS:
            io.add_key_event(_MODIFIERS[side], any(each.endswith(side) for each in self._held))
        elif name in _KEYS:
            io.add_key_event(_KEYS[name], down)
        elif len(printed) == 1 and printed in string.ascii_lowercase:  # Shortcuts go by the print.
            io.add_key_event(getattr(imgui.Key, printed), down)

    def _update_atlases(self) -> None:
        status = imgui.ImTextureStatus
        for atlas in imgui.get_platform_io().textures:
            if atlas.status in (status.want_create, status.want_updates):
                pixels = atlas.get_pixels_array().reshape(atlas.height, atlas.width, 4)
                self._atlases[atlas.unique_id + 1] = Texture(pixels, mipmaps=False, wrap="clamp")
                atlas.set_tex_id(atlas.unique_id + 1)
                atlas.set_status(status.ok)
            elif atlas.status == status.want_destroy and atlas.unused_frames:
                self._atlases.pop(atlas.unique_id + 1, None)
                atlas.set_tex_id(0)
                atlas.set_status(status.destroyed)

    def _read(self, part: imgui.ImDrawList) -> Iterator[tuple[Any, ...]]:
        """Each of a list's commands: its texture, its clip box, and a row for each triangle."""
        if not part.idx_buffer.size():
            return
        indices = _view(part.idx_buffer, np.dtype(f"u{imgui.INDEX_SIZE}"))
        corners = _view(part.vtx_buffer, _VERTEX)[indices.reshape(-1, 3)]
        rows = np.empty((len(corners), 16), np.float32)
        rows[:, :6], rows[:, 6:12] = (corners[k].reshape(-1, 6) for k in ("position", "uv"))
        # A float holds 24 bits exactly: each corner's colour, and then the three alphas.
        rows[:, 12:15] = corners["color"] & 0xFFFFFF
        rows[:, 15] = (corners["color"] >> 24) @ np.array([1, 1 << 8, 1 << 16], np.uint32)
        for command in part.cmd_buffer:
            if command.elem_count:
                key, first = command.tex_ref.get_tex_id(), command.idx_offset // 3
                box = command.clip_rect
                texture = self._pictures.get(key) or self._atlases[key]
                yield texture, (box.x, box.y, box.z, box.w), rows[first:][: command.elem_count // 3]

    def draw(self, frame: FrameContext) -> None:
        """The render pass."""
        self.pixel_ratio = frame.size[1] / self._input.size[1]
        for texture, box, rows in self._draws:
            uniforms = {"u_image": texture, "u_clip": box, "u_size": self._input.size}
            frame.draw(*_GLSL, instances=rows, uniforms=uniforms, blend=True)

    def close(self) -> None:
        self._listening.close()
        imgui.set_current_context(self._context)
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = platform.platform_set_clipboard_text_fn = None
        imgui.destroy_context(self._context)


def _view(buffer: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    memory = (ctypes.c_char * (buffer.size() * dtype.itemsize)).from_address(buffer.data_address())
    return np.frombuffer(memory, dtype)
