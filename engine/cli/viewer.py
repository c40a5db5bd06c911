"""`engine view`: a window that loads files in the background, and shows them in turn."""

from __future__ import annotations

import os
import time
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import click

from engine.app import App
from engine.app.app import HEADLESS
from engine.cli import loading
from engine.cli.preview import Preview
from engine.cli.settings import Settings
from engine.cli.viewer_keys import Switches, ViewerKeys
from engine.errors import AssetError, MissingExtraError, printable
from engine.formats.files import require_file
from engine.geometry.compiling import COMPILING, on_compile
from engine.gpu import has_display
from engine.model import Model
from engine.model.format_table import READERS
from engine.scene.assets import prepare
from engine.scene.requests import Quit, SwitchWorld
from engine.ui import Bar, Panel, Text
from engine.world import World

_UP_AXES = ("y", "z", "-y", "-z", "x", "-x")


def view(settings: Settings) -> None:
    files = settings.files
    browsing = len(files) == 1 and files[0].is_dir()
    folder = _models_in(files[0], "**/*") if browsing else []
    if browsing and not folder:
        raise AssetError(files[0], "this folder has no model or scene in it")
    settings = replace(settings, files=tuple(folder[:1]) or files)
    picture = os.environ.get(HEADLESS)
    if picture or not has_display():
        from engine.cli.pictures import render

        written = render(settings, Path(picture) if picture else None, 1, None)
        click.echo(printable(f"There is no display for a window, so the picture is in {written}"))
        return
    for file in settings.files:
        require_file(file)
    if len(files) == 1 and not browsing:
        folder = _models_in(files[0].parent, "*")
    with ThreadPoolExecutor(1) as worker:
        _Viewer(settings, folder, worker, forgiving=browsing).run()


def _models_in(folder: Path, pattern: str) -> list[Path]:
    found = (path for path in folder.glob(pattern) if path.suffix.lower() in READERS)
    shown = (path for path in found if not path.name.startswith(".") and path.is_file())
    return sorted(shown, key=lambda path: (str(path.parent).casefold(), path.name.casefold()))


class _Viewer:
    """Only files are read on the thread: worlds belong to the main one.

    A bad file ends the command if that named it. One that is met in a folder shows its error.
    """

    def __init__(
        self, settings: Settings, folder: list[Path], worker: ThreadPoolExecutor, forgiving: bool
    ) -> None:
        self._settings, self._folder, self._worker = settings, folder, worker
        self._forgiving, self._switches = forgiving, Switches(debug=settings.debug)
        self._app = App(
            self._empty_world(),
            title=self._title(),
            size=settings.size,
            samples=settings.samples,
            inspector=False,
        )
        self._models: Future[list[Model]] | None = None
        self._progress = 0.0, "Loading"
        self._text, self._bar = Text(font_size=18), Bar(0, size=(320, 12))
        self._notice: int | None = None
        self._closed = False

    def run(self) -> None:
        self._load(self._settings)
        try:
            self._app.run()
        finally:
            self._closed = True

    def _empty_world(self) -> World:
        world = World()
        world.environment = None
        world.add_system(self._step)
        return world

    def _title(self) -> str:
        names = printable(", ".join(file.name for file in self._settings.files))
        return names[:200] or "scene-engine"

    def _load(self, settings: Settings) -> None:
        """What shows stays until the new files are read. A later call cancels this one."""

        def report(fraction: float, doing: str) -> None:
            if self._closed or self._settings is not settings:
                raise CancelledError
            self._progress = fraction, doing

        def read() -> list[Model]:
            models = loading.read_models(settings, report)
            with on_compile(lambda: report(1.0, COMPILING)):
                for model in models:
                    prepare(model)
            return models

        self._settings, self._progress = settings, (0.0, self._title())
        self._models = self._worker.submit(read)

    def _step(self, world: World, dt: float) -> None:
        player, settings, folder = world.input, self._settings, self._folder
        if player.pressed("escape"):
            world.emit(Quit())
        if (step := player.repeated("right") - player.repeated("left")) and len(folder) > 1:
            place = folder.index(settings.files[0]) if settings.files[0] in folder else -1
            files, self._forgiving = (folder[(place + step) % len(folder)],), True
            # These name parts of the file that was asked for.
            self._load(
                replace(settings, files=files, clip=None, camera=None, variant=None, scene=None)
            )
        elif player.pressed("u") and settings.models:
            self._load(replace(settings, up=_UP_AXES[(_UP_AXES.index(settings.up) + 1) % 6]))
        if self._models is None:
            return
        self._bar.value, self._text.text = self._progress
        if self._notice is None:
            self._notice = world.spawn(Panel(z=200))
            world.spawn(self._text, self._bar, parent=self._notice)
        elif self._models.done():  # A step later, so that the notice shows while a scene loads.
            models, self._models, self._notice = self._models, None, None
            world.emit(SwitchWorld(self._world_for(models)))
        else:
            time.sleep(0.03)  # Leaves the processor to the loader.

    def _world_for(self, models: Future[list[Model]]) -> World:
        settings, folder = self._settings, self._folder
        if self._app.window:
            self._app.window.set_caption(self._title())
        place = ""
        if len(folder) > 1 and settings.files[0] in folder:
            place = f"{self._title()} ({folder.index(settings.files[0]) + 1} of {len(folder)})"
        try:
            size = self._app.world.input.size
            preview = Preview(
                replace(settings, size=(round(size[0]), round(size[1]))),
                models.result(),
                animate=True,
            )
        except (AssetError, MissingExtraError, click.ClickException) as error:
            if not self._forgiving:
                raise
            world = self._empty_world()
            lines = f"{place}\n\n{printable(str(error))[:2000]}\n\nLeft, Right: another file"
            world.spawn(Text(lines.strip(), font_size=18), parent=world.spawn(Panel(width=640)))
            return world
        preview.world.add_system(ViewerKeys(preview, self._app, settings, self._switches, place))
        preview.world.add_system(self._step)
        return preview.world
