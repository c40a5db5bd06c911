"""A world that runs inside the editor: a copy of the scene, or a game that is being inspected."""

from __future__ import annotations

import traceback
from collections import Counter
from contextlib import ExitStack

from engine.app.runner import WorldRunner
from engine.editor.document import Document
from engine.input import controls
from engine.input.recording import inject
from engine.input.state import Input, Step
from engine.testing.diagnosis import timing_systems
from engine.world import World

_KEYS = controls.KEYS - controls.ALIASES.keys() - {"f5", "f8", "f12"}  # These are the editor's.
_SMOOTHING = 0.1


class Game:
    """Steps a world as an App would, until `close`. An error pauses it, and is kept in `error`.

    `source` is the editor's input. `times` has each system's milliseconds, smoothed over steps.
    """

    def __init__(self, world: World, components: list[type], source: Input) -> None:
        self.document, self.paused, self.error = Document(world, components), False, ""
        self.times: dict[str, float] = {}
        self._runner, self._running, self._listening = WorldRunner(world), ExitStack(), ExitStack()
        self._running.enter_context(self._runner.running(None))
        self._source = source
        self._listen()

    def _listen(self) -> None:
        """A recording begins with the layout and the gamepads that there are, as a world needs."""
        self._listening.close()
        self._passed: set[str] = set()  # The keys and mouse buttons that it was told are down.
        self._steps: list[Step] = []
        self._listening.enter_context(self._source.recording(self._steps))

    @property
    def has_quit(self) -> bool:
        return self._runner.quitting

    def feed(self, mouse: tuple[float, float] | None, keys: bool) -> None:
        """Pass on the editor's input: the mouse if it is at a pixel of the game, and the `keys`."""
        source, target = self._source, self.document.world.input
        target.system_clipboard = source.system_clipboard
        for call in (call for _, calls in self._steps for call in calls):
            if call[0] in ("gamepad", "set_layout", "release_all"):
                inject(target, call)
        self._steps.clear()
        wanted = {*(controls.MOUSE_BUTTONS if mouse else ()), *(_KEYS if keys else ())}
        down = set(filter(source.down, wanted))
        target.release(*self._passed - down)
        target.press(*down - self._passed)
        target.repeat(*filter(source.repeated, down & self._passed))
        self._passed = down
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
            self._listen()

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
        self.document.world.input.system_clipboard = None
        self._listening.close()
        self._running.close()
