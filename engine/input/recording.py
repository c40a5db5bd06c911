"""A play-through as the length of each step and the input that came before it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine.errors import AssetError
from engine.input.controller import Call
from engine.input.controls import CONTROLS
from engine.input.state import Input, Step, input_of
from engine.scene.assets import AssetSystem
from engine.scene.scene import Scene
from engine.schema import checks

_HEADER = {"format": "scene-engine recording", "version": 1}
_INJECTIONS = frozenset({
    "press", "release", "release_all", "move_mouse", "scroll", "type_text", "set_axis", "resize",
    "capture", "repeat", "set_layout", "set_clipboard",
})  # fmt: skip
_PAD_INJECTIONS = frozenset({
    "press", "release", "release_all", "repeat", "set_axis", "connect", "disconnect",
})  # fmt: skip
MOST_STEPS = 10_000_000  # About two days at 60 frames a second.
_DT, _COUNT = checks.not_negative, checks.whole(1, MOST_STEPS)


@dataclass(slots=True)
class Recording:
    """Each step's length in seconds, with the calls that were made on `world.input` before it."""

    steps: list[Step] = field(default_factory=list)

    @property
    def duration(self) -> float:
        """In seconds."""
        return sum(dt for dt, _ in self.steps)

    def replay(self, world: Scene) -> None:
        """Inject and step as recorded. Give it a world in the state that the recording began in."""
        for _ in self.playing(world):
            pass

    def playing(self, world: Scene) -> Iterator[int]:
        """Replay one step for each turn of a loop, giving the number of steps so far."""
        for number, (dt, calls) in enumerate(self.steps, 1):
            for call in calls:
                inject(world.resource(input_of), call)
            AssetSystem(world).process(wait=True)  # A replay must not depend on the disk's speed.
            world.step(dt)
            yield number

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON Lines, atomically: a line for each injection and each run of equal steps."""
        from engine.formats.files import write_atomically

        lines: list[Any] = [_HEADER]
        for dt, calls in self.steps:
            lines += calls
            if isinstance(lines[-1], list) and lines[-1][:2] == ["step", dt]:
                lines[-1][2] += 1
            else:
                lines.append(["step", dt, 1])
        text = "".join(json.dumps(line) + "\n" for line in lines)
        write_atomically({Path(path): text.encode()})

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Recording:
        """Read what `save` wrote. Raises `AssetError` with the line."""
        from engine.formats.files import read_bytes

        try:
            lines = read_bytes(Path(path)).decode("utf-8-sig").split("\n")
        except UnicodeDecodeError:
            raise AssetError(path, "not a recording: it is not UTF-8 text") from None
        reader = _Reader()
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    reader.read(json.loads(line))
            except (TypeError, ValueError, OverflowError, RecursionError) as error:
                cause = str(error) if reader.began else f"not a recording of version 1 ({error})"
                raise AssetError(path, cause, number) from None
        if not reader.began:
            raise AssetError(path, "not a recording: it is empty")
        return Recording(reader.steps)


def inject(target: Input, call: Call) -> None:
    """Make a recorded call. A gamepad's follows "gamepad" and its number."""
    if call[0] == "gamepad":
        getattr(target.gamepad(call[1]), call[2])(*call[3:])
    else:
        getattr(target, call[0])(*call[1:])


class _Reader:
    def __init__(self) -> None:
        self.began = False
        self.steps: list[Step] = []
        self._calls: list[Call] = []
        self._trial = Input()

    def read(self, item: Any) -> None:
        if not self.began:
            if item != _HEADER:
                raise ValueError(f"the first line should be {json.dumps(_HEADER)}")
            self.began = True
            return
        match item:
            case ["step", dt, count]:
                dt, count = _DT(dt, "a step's length"), _COUNT(count, "a count of steps")
                if len(self.steps) + count > MOST_STEPS:
                    raise ValueError(f"a recording holds at most {MOST_STEPS:,} steps")
                self.steps += [(dt, self._calls), *[(dt, [])] * (count - 1)]
                self._calls = []
            case [str(method), *_] if method in _INJECTIONS:
                self._add(item)
            case ["gamepad", _, str(method), *_] if method in _PAD_INJECTIONS:
                self._add(item)
            case _:
                known = ", ".join(sorted(_INJECTIONS))
                raise ValueError(f'expected ["step", seconds, count] or a call of: {known}')

    def _add(self, item: list[Any]) -> None:
        """It is tried first. Only the game knows its own actions, so any such name passes."""
        call = tuple(tuple(each) if type(each) is list else each for each in item)
        method, *args = item[2:] if item[0] == "gamepad" else item
        names = {"press": args, "release": args, "repeat": args, "set_axis": args[:1]}
        for name in names.get(method, ()):
            if isinstance(name, str) and name not in CONTROLS:
                self._trial.bind(name)
        inject(self._trial, call)
        self._calls.append(call)


@contextmanager
def record(world: Scene) -> Iterator[Recording]:
    """Record the steps taken in a `with` block, and the input injected between them."""
    recording = Recording()
    with world.resource(input_of).recording(recording.steps):
        yield recording
