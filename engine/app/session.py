"""A world in an open window, frame by frame. Import this once the window is open."""

from __future__ import annotations

import time
from contextlib import ExitStack, closing
from typing import Any

from engine.app.devices import Devices
from engine.app.loop import FrameLoop, refresh_period
from engine.app.quality import Quality
from engine.app.reloading import Reloader
from engine.app.runner import WorldRunner
from engine.app.speaker import Speaker
from engine.render import WindowRenderer

_LONGEST_FRAME = 0.1  # Seconds. After a hitch the world runs late, where it would otherwise leap.


class Session:
    """One `App.run` in a window. Each frame reads the devices, steps, plays sound and draws."""

    def __init__(
        self,
        window: Any,
        renderer: WindowRenderer,
        runner: WorldRunner,
        reloader: Reloader | None,
        cleanup: ExitStack,
    ) -> None:
        self._window, self._renderer = window, renderer
        self._runner, self._reloader = runner, reloader
        self._devices = cleanup.enter_context(closing(Devices(window, runner.world.input)))
        self._speaker = cleanup.enter_context(closing(Speaker()))
        self._period = refresh_period(window)
        self._quality: Quality | None = None
        self._frames_left: float = 0
        self._began, self._dt = 0.0, self._period

    def run(self, frames: int | None, min_fps: float | None, samples: int) -> None:
        self._frames_left = float("inf") if frames is None else frames
        if min_fps:  # Some drivers wait for the screen in the middle of drawing.
            most = 0.9 / self._period if self._window.vsync else min_fps
            self._quality = Quality(min(min_fps, most), samples)
        self._window.push_handlers(on_draw=self._draw)
        self._devices.follow(self._runner.world.input)
        self._began = time.perf_counter() - self._period
        FrameLoop(self._frame).run()

    def _frame(self) -> float | None:
        runner, devices, world = self._runner, self._devices, self._runner.world
        if devices.closed or not self._frames_left:
            return None
        self._frames_left -= 1
        devices.feed(world.input)
        if self._reloader:
            self._reloader.update(world)
        now = time.perf_counter()
        self._began, self._dt = now, now - self._began
        runner.step(min(self._dt, _LONGEST_FRAME))
        if runner.quitting or not self._window.context:  # A system can close `app.window`.
            return None
        self._speaker.update(runner.heard)
        if devices.visible:
            self._window.draw(self._dt)
        runner.switch()
        devices.follow(runner.world.input)
        return self._period if self._window.vsync or not devices.visible else 0.0

    def _draw(self) -> None:
        """pyglet calls this and then flips, so the wait for the screen is not timed."""
        started = time.perf_counter()
        self._renderer.draw(self._runner.world)
        if quality := self._quality:
            if self._dt > quality.longest:  # To tell whether the GPU is what makes frames slow.
                self._renderer.device.finish()
            if lower := quality.after(time.perf_counter() - started):
                self._renderer.set_quality(*lower)
