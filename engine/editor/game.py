"""A world that runs inside the editor: a copy of the scene, or a game that is being inspected."""

from __future__ import annotations

import traceback
from collections import Counter
from contextlib import ExitStack

from engine.app.runner import WorldRunner
from engine.editor.document import Document
from engine.input import controls
from engine.input.state import Input
from engine.testing.diagnosis import timing_systems
from engine.world import World

_KEYS = controls.KEYS - controls.ALIASES.keys() - {"f5", "f8", "f12"}  # These are the editor's.
_SMOOTHING = 0.1


class Game:
    """Steps a world as an App would, until `close`. An error pauses it, and is kept in `error`.

    `times` has the milliseconds of each system, smoothed over the last steps.
    """

    def __init__(self, world: World, components: list[type]) -> None:
        self.document, self.paused, self.error = Document(world, components), False, ""
        self.times: dict[str, float] = {}
        self._runner, self._running = WorldRunner(world), ExitStack()
        self._running.enter_context(self._runner.running(None))
        self._passed: set[str] = set()  # The controls that it has been told are down.

    @property
    def has_quit(self) -> bool:
        return self._runner.quitting

    def feed(self, source: Input, mouse: tuple[float, float] | None, keys: bool) -> None:
        """Pass on the editor's input: the mouse if it is at a pixel of the game, and the `keys`."""
        target = self.document.world.input
        wanted = {*(controls.MOUSE_BUTTONS if mouse else ()), *(_KEYS if keys else ())}
        down = set(filter(source.down, wanted | controls.PAD_BUTTONS))
        target.release(*self._passed - down)
        target.press(*down - self._passed)
        self._passed = down
        for name in controls.STICKS:
            target.set_axis(name, source.vector(name))
        for name in controls.TRIGGERS:
            target.set_axis(name, source.axis(name))
        if mouse:
            target.move_mouse(mouse, by=source.mouse_delta)
            target.scroll(source.wheel)
        if keys and source.text:
            target.type_text(source.text)

    def step(self, dt: float) -> None:
        world = self.document.world
        try:
            with timing_systems(world) as times:
                self._runner.step(dt)
        except Exception as error:
            self.fail(error)
        self._note(times)
        self._runner.switch()
        if self._runner.world is not world:
            self.document = Document(self._runner.world, self.document.components)
            self._passed = set()

    def fail(self, error: Exception) -> None:
        """Pause, and keep the traceback from the first frame that is not the engine's."""
        start = error.__traceback__
        while start and start.tb_frame.f_globals.get("__name__", "").startswith("engine."):
            start = start.tb_next
        lines = traceback.format_exception(type(error), error, start or error.__traceback__)
        self.paused, self.error = True, "".join(lines)

    def _note(self, times: Counter[str]) -> None:
        for name in times.keys() | self.times.keys():
            before = self.times.get(name, times[name])
            self.times[name] = before + _SMOOTHING * (times[name] - before)

    def close(self) -> None:
        self.document.world.input.release_all()
        self._running.close()
