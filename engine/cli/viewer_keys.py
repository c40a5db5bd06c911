"""The viewer's keys, and the text that lists them."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import TypeVar

import click

from engine.app import App
from engine.cli.pictures import claim_name
from engine.cli.preview import Preview
from engine.cli.settings import DEBUG_VIEWS, Settings
from engine.cli.viewer_tools import Identifier, draw_grid, grid_spacing
from engine.errors import AssetError, printable
from engine.render import Renderer
from engine.scene import Hidden, ModelLoaded, Transform
from engine.ui import Text
from engine.world import World

T = TypeVar("T")


@dataclass
class Switches:
    """What the viewer's keys have turned on. It lasts from one file to the next."""

    help: bool = True
    stats: bool = False
    grid: bool = False
    debug: str | None = None


class ViewerKeys:
    """A system for the keys that act on one preview. `place` names its file within the folder."""

    def __init__(
        self, preview: Preview, app: App, settings: Settings, on: Switches, place: str
    ) -> None:
        self._preview, self._app, self._settings = preview, app, settings
        self._on, self._place, self._said = on, place, ""
        self._box = preview.world.bounds()
        self._overlay = preview.world.spawn(Transform())  # Above all of the viewer's own text.
        preview.world.add_system(Identifier(self._overlay))
        if on.debug != settings.debug:
            preview.show_debug(on.debug)
        self._variant = next(filter(None, (i.variant for i in preview.instances().values())), None)
        self._since, self._frames = time.perf_counter(), 0
        self._keys = Text(anchor="bottom_left", font_size=16, margin=12, z=100)
        self._figures = Text(anchor="top_right", font_size=16, margin=12, z=100)
        preview.world.spawn(self._keys, parent=self._overlay)
        preview.world.spawn(self._figures, parent=self._overlay)
        self._list_keys()

    def __call__(self, world: World, dt: float) -> None:
        preview, pressed = self._preview, world.input.pressed
        if reloaded := bool(world.events(ModelLoaded)):
            preview.adopt_reloaded()
            self._box = world.bounds()
        keys = list(filter(pressed, (*"npdcvfshg", "space", "f12")))
        for key in keys:
            self._obey(key)
        if keys or reloaded or not self._frames:  # Twice a second too: the layout can change.
            self._list_keys()
        if self._on.grid:
            draw_grid(world, self._box)
        if "f12" in keys:
            self._take_picture()
        self._count_frame()

    def _obey(self, key: str) -> None:
        preview, world = self._preview, self._preview.world
        if key in ("n", "p") and (clips := preview.clips()):
            preview.play(_after(preview.clip, clips if key == "n" else clips[::-1]))
        elif key == "space":
            world.paused = not world.paused
        elif key == "d":
            self._on.debug = _after(self._on.debug, [None, *DEBUG_VIEWS])
            preview.show_debug(self._on.debug)
        elif key == "c":
            preview.look_through(_after(preview.camera, list(preview.cameras())))
        elif key == "v":
            self._variant = _after(self._variant, [None, *preview.variants()])
            preview.show_variant(self._variant)
        elif key == "f":
            preview.frame(world.input.size[0] / world.input.size[1])
            preview.look_through(preview.orbit)
        elif key == "s":
            self._on.stats = not self._on.stats
        elif key == "h":
            self._on.help = not self._on.help
        elif key == "g":
            self._on.grid = not self._on.grid

    def _take_picture(self) -> None:
        """At the window's size, without the viewer's own text."""
        assert self._app.window
        files, world = self._settings.files, self._preview.world
        world.add(self._overlay, Hidden())
        with Renderer(self._app.window.get_framebuffer_size(), self._settings.samples) as renderer:
            frame = renderer.render(world)
        world.remove(self._overlay, Hidden)
        try:
            frame.save(path := claim_name(files[0].stem if files else "showcase"))
            self._said = f"Wrote {path}"
        except AssetError as error:
            self._said = str(error)
        click.echo(printable(self._said))
        self._list_keys()

    def _list_keys(self) -> None:
        preview = self._preview
        clips, cameras, key = preview.clips(), preview.cameras(), preview.world.input.label
        place = (
            f" ({clips.index(preview.clip) + 1} of {len(clips)})" if preview.clip in clips else ""
        )
        grid = f"{grid_spacing(self._box):g} m squares" if self._on.grid else "off"
        lines = [
            self._said or None,
            f"Left, Right: file - {self._place}" if self._place else None,
            clips and f"{key('n')}, {key('p')}: clip - {(preview.clip or 'none')[:60]}{place}",
            f"Space: {'go on' if preview.world.paused else 'pause'}",
            len(cameras) > 1 and f"{key('c')}: camera - {cameras.get(preview.camera, '')[:60]}",
            preview.variants() and f"{key('v')}: variant - {(self._variant or 'default')[:60]}",
            f"{key('d')}: debug view - {self._on.debug or 'off'}",
            f"{key('u')}: up axis - {self._settings.up}" if self._settings.models else None,
            f"{key('g')}: grid - {grid}",
            f"{key('f')}: frame    {key('s')}: statistics    F12: save a picture",
            f"{key('h')}: hide this    Esc: quit",
            "Drag: turn    Right drag: pan    Wheel: zoom    Click: identify",
        ]
        shown = (printable(line) for line in lines if isinstance(line, str))
        self._keys.text = "\n".join(shown) if self._on.help else ""

    def _count_frame(self) -> None:
        self._frames += 1
        seconds = time.perf_counter() - self._since
        if not (self._on.stats and self._app.renderer):
            self._figures.text = ""
        elif seconds >= 0.5 or not self._figures.text:
            stats = self._app.renderer.stats
            self._figures.text = (
                f"{self._frames / seconds:.0f} frames a second\n{stats.cpu_ms:.1f} ms CPU\n"
                f"{stats.draw_calls:,} draw calls\n{stats.instances:,} instances\n"
                f"{stats.triangles:,} triangles\n{stats.lights:,} lights\n"
                f"{stats.shadow_maps_drawn:,} shadow maps drawn"
            )
        if seconds >= 0.5:
            self._since, self._frames = time.perf_counter(), 0


def _after(current: object, choices: list[T]) -> T:
    known = [index for index, choice in enumerate(choices) if choice == current]
    return choices[(known[0] + 1) % len(choices) if known else 0]
