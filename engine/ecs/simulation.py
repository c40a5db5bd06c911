"""Systems, stages and events: what happens in a step."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from typing import Any, Generic, Literal, Self, TypeVar, cast

import esper

from engine.ecs.clock import Clock
from engine.ecs.columnar import ColumnarRegistry
from engine.ecs.events import EventLog

T = TypeVar("T")
S = TypeVar("S", bound="Simulation")

_PHASES = {"before": 0, "during": 1, "after": 2}
_stepping: list[Simulation] = []


class Stage(Enum):
    """When a system runs in a step. `FIXED` runs once for each `clock.fixed_dt` that passes."""

    INPUT = 0
    FIXED = 1
    UPDATE = 2
    LATE = 3


@dataclass(eq=False)
class _Entry:
    system: Any
    phase: int
    unseen: int  # The number of the first event that it has not been shown.
    removed: bool = False


class EngineSystem(esper.Processor, Generic[S]):
    """One of the engine's processors. `SomeSystem(world).process(dt)` runs it alone.

    Made without a world, it serves the one that is stepping it. Adding one to a world takes
    the place of the world's own, so that nothing runs twice.
    """

    def __init__(self, world: S | None = None) -> None:
        self._world = world

    @property
    def world(self) -> S:
        if self._world is None and not _stepping:
            raise RuntimeError(f"to run it alone, give it a world: {type(self).__name__}(world)")
        return cast(S, _stepping[-1]) if self._world is None else self._world


class Simulation(ColumnarRegistry):
    """The part of a world that runs systems."""

    def __init__(self) -> None:
        super().__init__()
        self.clock = Clock()
        self._stages: dict[Stage, list[_Entry]] = {stage: [] for stage in Stage}
        self._log = EventLog()
        self._window = self._last_step = (0, 0)
        self._resources: dict[Any, Any] = {}
        self._in_step = False

    @property
    def time(self) -> float:
        """Seconds of world time so far."""
        return self.clock.time

    @property
    def paused(self) -> bool:
        """Whether world time stands still. Systems still run, with a `dt` of 0."""
        return self.clock.paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self.clock.paused = paused

    def resource(self, factory: Callable[[Self], T]) -> T:
        """This world's one `factory(world)`, made on first use: state that is on no entity."""
        if factory not in self._resources:
            self._resources[factory] = factory(self)
        return cast(T, self._resources[factory])

    def add_system(
        self,
        system: Callable[[Self, float], object] | esper.Processor,
        stage: Stage = Stage.UPDATE,
        *,
        when: Literal["before", "during", "after"] = "during",
    ) -> None:
        """Run `system(world, dt)`, or a processor's `process(dt)`, in every step.

        Systems run in the order added; `when` puts one before or after a stage's ordinary ones.
        """
        _require_system(system)
        if not isinstance(stage, Stage):
            raise TypeError(f"stage is a Stage, such as Stage.UPDATE, not {stage!r}")
        if when not in _PHASES:
            raise ValueError(f"when is one of {', '.join(map(repr, _PHASES))}, not {when!r}")
        if isinstance(system, EngineSystem):
            for entry in self._entries():
                if type(entry.system) is type(system):
                    entry.system = system
                    return
        entry = _Entry(system, _PHASES[when], self._last_step[1])
        self._stages[stage] = sorted([*self._stages[stage], entry], key=lambda e: e.phase)

    def remove_system(self, system: object) -> None:
        """Stop running a system, given itself or a processor's class."""
        found = [e for e in self._entries() if system in (e.system, type(e.system))]
        if not found:
            raise ValueError(f"{system!r} is not a system of this world")
        for entry in found:
            entry.removed = True
        self._stages = {k: [e for e in v if not e.removed] for k, v in self._stages.items()}

    def _entries(self) -> list[_Entry]:
        return [entry for entries in self._stages.values() for entry in entries]

    def emit(self, event: object) -> None:
        """Send an event: to handlers now, and to each system the next time that it starts."""
        self._log.emit(event)

    def events(self, event_type: type[T]) -> list[T]:
        """In a system, the events that are new to it; outside one, those of the last step."""
        _require_event_type(event_type)
        return self._log.between(event_type, *self._window)

    def on(self, event_type: type[T], handler: Callable[[T], object]) -> Callable[[], None]:
        """Call `handler(event)` as each such event is emitted. Returns a function that stops it."""
        _require_event_type(event_type)
        if not callable(handler):
            raise TypeError(f"a handler is a function of the event, not {handler!r}")
        handlers = self._log.handlers.setdefault(event_type, [])
        handlers.append(handler)
        return lambda: handlers.remove(handler) if handler in handlers else None

    @contextmanager
    def active(self) -> Iterator[Self]:
        """Make plain esper calls reach this world, as they do inside its systems."""
        self._esper.enter(self._esper_stale)
        self._esper_stale = False
        _stepping.append(self)
        try:
            yield self
        finally:
            try:
                self._catch_up()
            finally:
                _stepping.pop()
                self._esper.leave()

    def step(self, dt: float = 1 / 60) -> None:
        """Advance by `dt` seconds, running every stage. Needs no window and no GL."""
        if self._in_step:
            raise RuntimeError("a system cannot step its own world")
        dt, fixed_steps = self.clock.advance(dt)
        self._in_step = True
        try:
            with self.active():
                self._run(Stage.INPUT, dt)
                for _ in range(fixed_steps):
                    self._run(Stage.FIXED, self.clock.fixed_dt)
                self._run(Stage.UPDATE, dt)
                self._run(Stage.LATE, dt)
        finally:
            self._in_step = False
            self._window = self._last_step = (self._last_step[1], self._log.count)
            self._log.discard_before(min([self._window[0], *(e.unseen for e in self._entries())]))

    def _run(self, stage: Stage, dt: float) -> None:
        for entry in self._stages[stage]:
            if entry.removed:
                continue
            self._window = (entry.unseen, self._log.count)
            entry.unseen = self._log.count
            if isinstance(entry.system, esper.Processor):
                entry.system.process(dt)
            else:
                entry.system(self, dt)
            self._catch_up()


def _require_event_type(event_type: object) -> None:
    if not isinstance(event_type, type):
        raise TypeError(f"expected an event class, not the instance {event_type!r}")


def _require_system(system: Any) -> None:
    if isinstance(system, type):
        name = system.__name__
        raise TypeError(f"{name} is a class, and a system is an instance: write {name}(...)")
    is_processor = isinstance(system, esper.Processor)
    call, arguments = (system.process, [0.0]) if is_processor else (system, [None, 0.0])
    if inspect.isgeneratorfunction(call) or inspect.iscoroutinefunction(call):
        raise TypeError(f"{system!r} would never run: a system returns; a script yields")
    try:
        inspect.signature(call).bind(*arguments)
    except TypeError:
        raise TypeError(
            f"a system is fn(world, dt) or an esper.Processor with process(dt), not {system!r}"
        ) from None
