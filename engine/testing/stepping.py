"""Moving a world on by seconds. Background loads finish before each step, so runs repeat."""

from __future__ import annotations

import inspect
import os
import re
import reprlib
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator

from engine.input.recording import Recording
from engine.scene.transform import Transform
from engine.schema import checks
from engine.tasks.timers import require_callable
from engine.testing.events import record_events
from engine.world import World

_FRAME = 1 / 60
# An entity is a plain int, so only its use tells it from a score or a count.
_AS_ENTITY = re.compile(r"\.(?:get|try_get|has|exists|parent|bounds|position|touching)\(\s*(\w+)")


def _steps(world: World, seconds: float, dt: float) -> Iterator[float]:
    """Step for exactly this long, the last step being shorter if need be; give the time so far."""
    seconds, dt = checks.not_negative(seconds, "a time in seconds"), checks.positive(dt, "dt")
    whole = int(seconds / dt + 1e-6)
    rest = seconds - whole * dt
    for index in range(whole + (rest > 1e-6 * dt)):
        world.wait_for_assets()
        world.step(dt if index < whole else rest)
        yield min((index + 1) * dt, seconds)


def run(world: World, seconds: float, *, dt: float = _FRAME) -> None:
    """Step a world for this many seconds, in steps of `dt`."""
    for _ in _steps(world, seconds, dt):
        pass


def run_until(
    world: World, condition: Callable[[], object], timeout: float = 10.0, *, dt: float = _FRAME
) -> float:
    """Step until `condition()` is true, and return the seconds that it took.

    After `timeout` seconds of steps, raise an AssertionError that describes the world.
    """
    __tracebackhide__ = True
    require_callable(condition, (), "run_until")
    if value := condition():
        return 0.0
    with record_events(world) as events:
        for passed in _steps(world, timeout, dt):
            if value := condition():
                return passed
    counts = Counter(type(event).__name__ for event in events)
    lines = [
        f"the condition was still {reprlib.repr(value)} after {timeout:g} s of steps",
        *_describe(world, condition),
        f"events meanwhile: {', '.join(f'{n} {name}' for name, n in counts.items()) or 'none'}",
        f"input held: {', '.join(sorted(world.input.held)) or 'none'}",
        *(["the world is paused"] if world.paused else []),
    ]
    raise AssertionError("\n  ".join(lines))


def _describe(world: World, condition: Callable[[], object]) -> Iterator[str]:
    """The condition's source, and the variables that it reads."""
    try:
        source = inspect.getsource(condition)
    except (OSError, TypeError):
        source = repr(condition)
    yield textwrap.shorten(f"condition: {source}", 300)
    entities = _AS_ENTITY.findall(source)
    if inspect.isfunction(condition):
        brief = reprlib.Repr()
        brief.maxother = 200
        for name, value in inspect.getclosurevars(condition).nonlocals.items():
            is_entity = name in entities and type(value) is int
            transform = world.try_get(value, Transform) if is_entity else None
            where = f"; that entity has {transform}" if transform else ""
            if value is not world:
                yield f"{name} = {brief.repr(value)}{where}"


def hold(world: World, *names: str, seconds: float, dt: float = _FRAME) -> None:
    """Keep keys, buttons or actions down while stepping for `seconds`, then let them up."""
    world.input.press(*names)
    try:
        run(world, seconds, dt=dt)
    finally:
        world.input.release(*names)


def replay(world: World, recording: Recording | str | os.PathLike[str]) -> None:
    """Play a recording, or its file, into a world that is set up as the recorded one was."""
    (recording if isinstance(recording, Recording) else Recording.load(recording)).replay(world)
