"""The window and its loop."""

from __future__ import annotations

import os
import pkgutil
import sys
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.app.notices import tell
from engine.app.runner import WorldRunner
from engine.world import World

HEADLESS = "SCENE_ENGINE_HEADLESS"
_FRAME = 1 / 60

if TYPE_CHECKING:
    from engine.render import Renderer, WindowRenderer


class App:
    """A window that steps a world and draws it, until it is closed or the world emits `Quit`.

    `size` is in logical pixels. Edited models, textures and shaders `reload` by default if that
    extra is installed. `record` is a file that gets the player's input, for a test to replay.
    If drawing is slower than `min_fps`, antialiasing and then resolution are given up.
    F12 opens the `inspector`; in a frozen game, only if that is True.
    """

    def __init__(
        self,
        world: World,
        *,
        title: str = "scene-engine",
        size: tuple[int, int] = (1280, 720),
        samples: int = 4,
        min_fps: float | None = None,
        vsync: bool = True,
        fullscreen: bool = False,
        reload: bool | None = None,
        record: str | os.PathLike[str] | None = None,
        inspector: bool | None = None,
    ) -> None:
        if not isinstance(world, World):
            raise TypeError(f"an App runs a World, not {world!r}")
        if len(size) != 2 or min(size) < 1 or any(length != int(length) for length in size):
            raise ValueError(f"a window's size is two positive whole numbers, not {size!r}")
        self.title, self.size, self.samples = title, (int(size[0]), int(size[1])), samples
        self.vsync, self.fullscreen, self.reload = vsync, fullscreen, reload
        if min_fps is not None and not min_fps > 0:
            raise ValueError(f"min_fps must be positive, not {min_fps!r}")
        self.min_fps = min_fps
        self.inspector = not hasattr(sys, "frozen") if inspector is None else inspector
        self.record = None if record is None else Path(record).absolute()
        self.window: Any = None  # The pyglet window, while it is open.
        self.renderer: Renderer | WindowRenderer | None = None  # While running; it has `stats`.
        self._runner = WorldRunner(world)

    @property
    def world(self) -> World:
        """The world that is shown. `SwitchWorld` changes it."""
        return self._runner.world

    def run(self, frames: int | None = None) -> None:
        """Open the window and return when it closes, or after so many `frames`.

        Raises `ContextError` if there is no display. If the variable SCENE_ENGINE_HEADLESS names
        a PNG file, one second is run with no window, and its last frame is saved there.
        """
        if self.renderer is not None:
            raise RuntimeError("this App is running already; to change worlds, emit SwitchWorld")
        if frames is not None and frames < 0:
            raise ValueError(f"frames cannot be negative: {frames}")
        with ExitStack() as cleanup:
            cleanup.callback(vars(self).update, window=None, renderer=None)
            if picture := os.environ.get(HEADLESS):
                self._run_offscreen(cleanup, 60 if frames is None else min(frames, 60), picture)
            else:
                self._run_in_window(cleanup, frames)

    def _run_offscreen(self, cleanup: ExitStack, frames: int, picture: str) -> None:
        from engine.render import Renderer

        renderer = self.renderer = cleanup.enter_context(Renderer(self.size, self.samples))
        runner = cleanup.enter_context(self._runner.running(self.record))
        for frame in range(frames):
            self.world.input.resize(self.size)
            self.world.wait_for_assets()
            runner.step(_FRAME)
            if runner.quitting:
                break
            if frame % 30 == 0:
                renderer.render(self.world)
            runner.switch()
        runner.provide_camera()
        renderer.render(self.world).save(picture)

    def _run_in_window(self, cleanup: ExitStack, frames: int | None) -> None:
        from engine.app.reloading import start_reloader
        from engine.gpu import open_window
        from engine.render import WindowRenderer

        reloader = start_reloader(self.reload, cleanup)
        window = open_window(self.size, self.title, vsync=self.vsync, fullscreen=self.fullscreen)
        self.window = cleanup.enter_context(closing(window))
        from engine.app.session import Session  # Only now that pyglet has its back end.

        renderer = cleanup.enter_context(closing(WindowRenderer(window, self.samples)))
        self.renderer = renderer
        runner = cleanup.enter_context(self._runner.running(self.record))
        panels = cleanup.enter_context(ExitStack())
        runner.on_inspect = partial(self._inspect, panels) if self.inspector else None
        Session(window, renderer, runner, reloader, cleanup).run(frames, self.min_fps, self.samples)

    def _inspect(self, panels: ExitStack) -> None:
        panels.close()
        try:
            pkgutil.resolve_name("engine.editor:inspect_game")(self, panels)
        except ImportError as error:  # A key that was pressed by chance must not end a game.
            tell(f"no inspector: {error}")
