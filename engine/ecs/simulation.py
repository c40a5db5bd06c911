"""Systems, stages and events: what happens in a step."""

from __future__ import annotations

import importlib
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
from engine.ecs.kind import Kind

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
    system: Any  # Or the name of the dormant package whose place this is.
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
        self._dormant: set[str] = set()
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
            self._wake_for(factory)
        if factory not in self._resources:
            self._resources[factory] = factory(self)
        return cast(T, self._resources[factory])

    def _reserve(self, package: str, stage: Stage, when: str) -> None:
        """Keep a place for a package's system. It is imported, and its `install(world)` called,
        when one of its types first shows up: most programs use only some of the engine."""
        self._dormant.add(package)
        self._enlist(_Entry(package, _PHASES[when], 0), stage)

    def uses(self, package: str) -> bool:
        """Whether anything from one of the engine's packages has been in this world."""
        return package not in self._dormant

    def _wake(self, package: str) -> None:
        if package in self._dormant:
            self._dormant.remove(package)
            importlib.import_module(package).install(self)

    def _wake_for(self, thing: Any) -> None:
        for package in [package for package in self._dormant if _comes_from(thing, package)]:
            self._wake(package)

    def _new_kind(self, component_type: type) -> Kind:
        self._wake_for(component_type)
        return self._kinds.get(component_type) or super()._new_kind(component_type)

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
        self._wake_for(system)
        same = [e for e in self._entries() if type(e.system) is type(system)]
        places = [e for e in self._stages[stage] if e.phase == _PHASES[when]]
        places = [e for e in places if isinstance(e.system, str) and _comes_from(system, e.system)]
        if places:
            places[0].system, places[0].unseen = system, self._last_step[1]
        elif same and isinstance(system, EngineSystem):
            same[0].system = system
        else:
            self._enlist(_Entry(system, _PHASES[when], self._last_step[1]), stage)

    def _enlist(self, entry: _Entry, stage: Stage) -> None:
        self._stages[stage] = sorted([*self._stages[stage], entry], key=lambda e: e.phase)

    def remove_system(self, system: object) -> None:
        """Stop running a system, given itself or a processor's class."""
        self._wake_for(system)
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
            if self._log.count:
                readers = [e for e in self._entries() if not isinstance(e.system, str)]
                self._log.discard_before(min([self._window[0], *(e.unseen for e in readers)]))

    def _run(self, stage: Stage, dt: float) -> None:
        for entry in self._stages[stage]:
            if entry.removed or isinstance(entry.system, str):
                continue
            self._window = (entry.unseen, self._log.count)
            entry.unseen = self._log.count
            if isinstance(entry.system, esper.Processor):
                entry.system.process(dt)
            else:
                entry.system(self, dt)
            self._catch_up()


def _comes_from(thing: Any, package: str) -> bool:
    """Of a function, a class or an instance; a user's subclass counts too."""
    lineage = thing.__mro__ if isinstance(thing, type) else (thing, *type(thing).__mro__)
    return any(f"{getattr(each, '__module__', '')}.".startswith(f"{package}.") for each in lineage)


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
