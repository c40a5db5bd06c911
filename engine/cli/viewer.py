"""`engine view`: a window that loads in the background, then shows a preview and obeys keys."""

from __future__ import annotations

import os
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import click

from engine.app import App
from engine.app.app import HEADLESS
from engine.cli import loading
from engine.cli.preview import Preview
from engine.cli.settings import DEBUG_VIEWS, Settings
from engine.errors import printable
from engine.formats.files import require_file
from engine.geometry.compiling import COMPILING, on_compile
from engine.gpu import has_display
from engine.model import Model
from engine.scene import ModelLoaded
from engine.scene.assets import prepare
from engine.scene.requests import Quit, SwitchWorld
from engine.ui import Bar, Text
from engine.world import World

T = TypeVar("T")


def view(settings: Settings) -> None:
    picture = os.environ.get(HEADLESS)
    if picture or not has_display():
        from engine.cli.pictures import render

        written = render(settings, Path(picture) if picture else None, 1, None)
        click.echo(printable(f"There is no display for a window, so the picture is in {written}"))
        return
    for file in settings.files:
        require_file(file)
    title = printable(", ".join(file.name for file in settings.files))[:200] or "scene-engine"
    app = App(World(), title=title, size=settings.size, samples=settings.samples)
    with ThreadPoolExecutor(1) as worker:
        screen = _LoadingScreen(app, settings, worker)
        try:
            app.run()
        finally:
            screen.cancelled.set()


class _LoadingScreen:
    """Only files are read on the thread: worlds belong to the main one."""

    def __init__(self, app: App, settings: Settings, worker: ThreadPoolExecutor) -> None:
        self.cancelled = threading.Event()
        self._app, self._settings = app, settings
        self._progress = 0.0, "Loading"
        self._text = Text(anchor="center", offset=(0, -24), font_size=18)
        self._bar = Bar(0, anchor="center", offset=(0, 8), size=(320, 12), background="#333")
        app.world.environment = None
        app.world.spawn(self._text, self._bar)
        app.world.add_system(self._wait)
        self._models = worker.submit(self._read)

    def _read(self) -> list[Model]:
        models = loading.read_models(self._settings, self._report)
        with on_compile(lambda: self._report(1.0, COMPILING)):
            for model in models:
                prepare(model)
        return models

    def _report(self, fraction: float, doing: str) -> None:
        if self.cancelled.is_set():
            raise CancelledError
        self._progress = fraction, doing

    def _wait(self, world: World, dt: float) -> None:
        self._bar.value, self._text.text = self._progress
        if world.input.pressed("escape"):
            world.emit(Quit())
        elif not self._models.done():
            time.sleep(0.03)  # Leaves the processor to the loader.
        elif world.clock.steps > 1:  # So that there is something to see while a scene loads.
            preview = Preview(self._settings, self._models.result(), animate=True)
            preview.world.add_system(Controls(preview, self._app, self._settings))
            world.emit(SwitchWorld(preview.world))


class Controls:
    """A system for the viewer's keys, and the text that lists them."""

    def __init__(self, preview: Preview, app: App, settings: Settings) -> None:
        self._preview, self._app = preview, app
        self._debug = settings.debug
        self._variant = next(filter(None, (i.variant for i in preview.instances().values())), None)
        self._help, self._stats = True, False
        self._since, self._frames = time.perf_counter(), 0
        self._keys = Text(anchor="bottom_left", font_size=16, margin=12, z=100)
        self._figures = Text(anchor="top_right", font_size=16, margin=12, z=100)
        preview.world.spawn(self._keys)
        preview.world.spawn(self._figures)
        self._list_keys()

    def __call__(self, world: World, dt: float) -> None:
        preview, pressed = self._preview, world.input.pressed
        if reloaded := bool(world.events(ModelLoaded)):
            preview.adopt_reloaded()
        keys = [key for key in ("n", "p", "space", "d", "c", "v", "f", "s", "h") if pressed(key)]
        for key in keys:
            self._obey(key)
        if keys or reloaded or not self._frames:  # Twice a second too: the layout can change.
            self._list_keys()
        if pressed("escape"):
            world.emit(Quit())
        self._count_frame()

    def _obey(self, key: str) -> None:
        preview, world = self._preview, self._preview.world
        if key in ("n", "p") and (clips := preview.clips()):
            preview.play(_after(preview.clip, clips if key == "n" else clips[::-1]))
        elif key == "space":
            world.paused = not world.paused
        elif key == "d":
            self._debug = _after(self._debug, [None, *DEBUG_VIEWS])
            preview.show_debug(self._debug)
        elif key == "c":
            preview.look_through(_after(preview.camera, list(preview.cameras())))
        elif key == "v":
            self._variant = _after(self._variant, [None, *preview.variants()])
            preview.show_variant(self._variant)
        elif key == "f":
            preview.frame(world.input.size[0] / world.input.size[1])
            preview.look_through(preview.orbit)
        elif key == "s":
            self._stats = not self._stats
        elif key == "h":
            self._help = not self._help

    def _list_keys(self) -> None:
        preview = self._preview
        clips, cameras, key = preview.clips(), preview.cameras(), preview.world.input.label
        place = (
            f" ({clips.index(preview.clip) + 1} of {len(clips)})" if preview.clip in clips else ""
        )
        lines = [
            clips and f"{key('n')}, {key('p')}: clip - {(preview.clip or 'none')[:60]}{place}",
            f"Space: {'go on' if preview.world.paused else 'pause'}",
            len(cameras) > 1 and f"{key('c')}: camera - {cameras.get(preview.camera, '')[:60]}",
            preview.variants() and f"{key('v')}: variant - {(self._variant or 'default')[:60]}",
            f"{key('d')}: debug view - {self._debug or 'off'}",
            f"{key('f')}: frame    {key('s')}: statistics    {key('h')}: hide this    Esc: quit",
            "Drag: turn    Right drag: pan    Wheel: zoom",
        ]
        shown = (printable(line) for line in lines if isinstance(line, str))
        self._keys.text = "\n".join(shown) if self._help else ""

    def _count_frame(self) -> None:
        self._frames += 1
        seconds = time.perf_counter() - self._since
        if not (self._stats and self._app.renderer):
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
