"""The panel that shows a folder's models, prefabs and pictures."""

from __future__ import annotations

import os
import time
import warnings
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from imgui_bundle import imgui
from PIL import Image

from engine.editor import theme, widgets
from engine.editor.document import Import
from engine.editor.gui import Gui
from engine.errors import AssetError
from engine.formats import load
from engine.model import Mesh, Model, Texture
from engine.model.format_table import READERS
from engine.render import Renderer
from engine.scene import Environment, Light, Transform
from engine.world import World

PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".tga", ".bmp")

_TILE = 76  # Logical pixels.
_THUMBNAIL = 128
_LOOK_EVERY = 2.0  # Seconds between looks at the folder.


class AssetsPanel:
    """Files are read on a thread, and only those in sight get a thumbnail, one in each frame.

    `fit` is how the next model will be brought in.
    """

    def __init__(self, gui: Gui, folder: Path, components: list[type]) -> None:
        self._gui, self.folder, self._components, self.fit = gui, folder, components, Import()
        self._search, self._next_look = "", 0.0
        self._entries: list[tuple[Path, bool, float]] = []  # If it is a folder; when it changed.
        self._thumbnails: dict[tuple[Path, float], Texture | str] = {}  # Or why there is none.
        self._reader = ThreadPoolExecutor(1, "thumbnails")
        self._renderer = Renderer((_THUMBNAIL,) * 2)
        self._reading: tuple[tuple[Path, float], Future[Any]] | None = None

    def open(self, folder: Path) -> None:
        self.folder, self._search, self._next_look = folder, "", 0.0

    def show(self) -> Path | None:
        """Gives the file that was double-clicked."""
        self._toolbar()
        self._finish_thumbnail()
        if time.monotonic() > self._next_look:
            self._entries, self._next_look = _listing(self.folder), time.monotonic() + _LOOK_EVERY
        entries = [each for each in self._entries if self._search.lower() in each[0].name.lower()]
        imgui.begin_child("tiles")
        if not entries:
            widgets.note("No models, scenes or pictures here.")
        across, chosen = max(int(imgui.get_content_region_avail().x // (_TILE + 6)), 1), None
        clipper = imgui.ListClipper()
        clipper.begin(-(-len(entries) // across))
        while clipper.step():
            start, end = clipper.display_start * across, clipper.display_end * across
            for index, entry in enumerate(entries[start:end]):
                if index % across:
                    imgui.same_line()
                chosen = entry[0] if self._tile(*entry) else chosen
        imgui.end_child()
        if chosen and chosen.is_dir():
            self.open(chosen)
        return chosen if chosen and chosen.suffix.lower() in READERS and chosen.is_file() else None

    def _toolbar(self) -> None:
        if widgets.tool("arrow_up", "The folder above"):
            self.open(self.folder.parent)
        imgui.set_next_item_width(max(imgui.get_content_region_avail().x - 385, 60))
        is_near = self.folder.is_relative_to(Path.cwd().parent)
        shown = os.path.relpath(self.folder) + os.sep if is_near else str(self.folder)
        if typed := widgets.text_field("folder", shown):
            self.open(Path(typed).expanduser().resolve())
        imgui.same_line()
        imgui.set_next_item_width(110)
        _, self._search = imgui.input_text_with_hint("##search", "Search", self._search)
        fit, clamp = self.fit, imgui.SliderFlags_.always_clamp
        imgui.same_line()
        imgui.set_next_item_width(64)
        fit.up = "z" if imgui.combo("##up", int(fit.up == "z"), ["Y up", "Z up"])[1] else "y"
        imgui.set_item_tooltip("The axis that is up in the files that you bring in")
        imgui.same_line()
        imgui.set_next_item_width(84)
        _, fit.scale = imgui.drag_float("##scale", fit.scale, 0.01, 1e-6, 1e6, "Scale %.3g", clamp)
        imgui.same_line()
        imgui.set_next_item_width(100)
        shown = "Height %.3g m" if fit.height else "Own height"
        fit.height = (
            imgui.drag_float("##tall", fit.height or 0, 0.01, 0, 1e6, shown, clamp)[1] or None
        )
        imgui.set_item_tooltip("Scale each to this height instead; 0 for none")

    def _tile(self, path: Path, is_folder: bool, changed: float) -> bool:
        name, canvas = widgets.literal(path.name), imgui.get_window_draw_list()
        x, y = imgui.get_cursor_screen_pos()
        imgui.invisible_button(name, (_TILE, _TILE + 18))
        hovered = imgui.is_item_hovered()
        thumbnail = "" if is_folder else self._thumbnail((path, changed))
        imgui.set_item_tooltip(f"{name}\n{thumbnail if isinstance(thumbnail, str) else ''}".strip())
        if not is_folder:
            widgets.drag("picture" if path.suffix.lower() in PICTURES else "model", path, name)
        box = (x, y), (x + _TILE, y + _TILE)
        canvas.add_rect_filled(*box, theme.packed("#39445a" if hovered else "#2f333b"), 4)
        if isinstance(thumbnail, Texture):
            canvas.add_image(self._gui.picture(thumbnail), *box)
        else:
            glyph = theme.icon(
                "folder" if is_folder else "triangle_exclamation" if thumbnail else "cube"
            )
            canvas.add_text(imgui.get_font(), 40, (x + 18, y + 18), theme.packed(theme.DIM), glyph)
        label = name if is_folder else widgets.literal(path.stem)
        while imgui.calc_text_size(label).x > _TILE:
            label = label.removesuffix("…")[:-1] + "…"
        left = x + (_TILE - imgui.calc_text_size(label).x) / 2
        canvas.add_text((left, y + _TILE + 1), theme.packed(theme.TEXT), label)
        return hovered and imgui.is_mouse_double_clicked(0)

    def _thumbnail(self, key: tuple[Path, float]) -> Texture | str:
        if key not in self._thumbnails and not self._reading:
            self._reading = key, self._reader.submit(self._read, key[0])
        return self._thumbnails.get(key, "")

    def _read(self, path: Path) -> Model | Texture:
        if path.suffix.lower() not in PICTURES:
            return load(path, components=self._components)
        return Texture(Image.fromarray(Texture(path).pixels).resize((_THUMBNAIL,) * 2))

    def _finish_thumbnail(self) -> None:
        if not (self._reading and self._reading[1].done()):
            return
        (key, future), self._reading = self._reading, None
        try:
            asset = future.result()
            self._thumbnails[key] = asset if isinstance(asset, Texture) else self._portrait(asset)
        except Exception as error:  # One bad file must not end the editing.
            self._thumbnails[key] = error.cause if isinstance(error, AssetError) else repr(error)

    def _portrait(self, model: Model) -> Texture | str:
        world = World()
        world.environment = Environment(background="transparent")
        world.spawn(Light.sun(shadows=False), Transform.looking_at((-1, -2, -1.5)))
        with warnings.catch_warnings(action="ignore"):
            world.spawn(model)
        if not any(world.query(Mesh)):
            return ""
        return Texture(self._renderer.render(world).color, wrap="clamp")

    def close(self) -> None:
        self._reader.shutdown(wait=False, cancel_futures=True)
        self._renderer.close()


def _listing(folder: Path) -> list[tuple[Path, bool, float]]:
    """Folders, then models and scenes, then pictures."""
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith((".", "__"))]
        suffixes = (*READERS, *PICTURES)
        known = (p for p in paths if p.is_dir() or (p.suffix.lower() in suffixes and p.is_file()))
        entries = [(path, path.is_dir(), path.stat().st_mtime) for path in known]
    except (OSError, ValueError):
        return []
    return sorted(
        entries, key=lambda e: (not e[1], e[0].suffix.lower() in PICTURES, e[0].name.lower())
    )
