"""Systems, stages and events: what happens in a step."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any, Generic, Literal, Protocol, TypeAlias, TypeVar, cast, get_args

import esper

from engine.ecs.clock import Clock
from engine.ecs.events import KEPT_THROUGH_A_PAUSE, EventLog
from engine.ecs.registry import Registry
from engine.schema import checks

S = TypeVar("S")
When: TypeAlias = Literal["before", "during", "after"]

_active_worlds: list[Any] = []


class Stage(Enum):
    """When a system runs in a step. `FIXED` runs once for each `clock.fixed_dt` that passes."""

    INPUT = 0
    FIXED = 1
    UPDATE = 2
    LATE = 3

    __hash__ = object.__hash__  # Enum's own is a Python call.


_INPUT, _FIXED, _UPDATE, _LATE = Stage  # Quicker to read than an Enum's attributes.


class Processor(Protocol):
    """Any object with a `process` method, as esper takes."""

    @property
    def process(self) -> Callable[..., object]: ...


class EngineSystem(esper.Processor, Generic[S]):
    """A plugin's processor. `SomeSystem(world).process(dt)` runs it alone.

    Made without a world, it serves the one that is stepping it. Adding one to a world takes
    the place of the world's own, so that nothing runs twice.
    """

    def __init__(self, world: S | None = None) -> None:
        self._world = world

    @property
    def world(self) -> S:
        """The world that it serves."""
        if self._world is None and not _active_worlds:
            raise RuntimeError(f"to run it alone, give it a world: {type(self).__name__}(world)")
        return cast(S, _active_worlds[-1]) if self._world is None else self._world


@dataclass(eq=False)
class _Entry:
    system: Any
    call: Callable[[float], object]
    phase: int
    unseen: int  # The number of the first event that it has not been shown.
    plugin: str = ""
    after: Sequence[str] = ()
    priority: float = 0
    removed: bool = False


class Schedule:
    """A world's clock, systems and events. The world makes one, and keeps it for life."""

    def __init__(self, world: object, registry: Registry) -> None:
        self.clock, self.log = Clock(), EventLog()
        self.on_stage: list[Callable[[Stage | None], None]] = []  # None ends the step.
        self.stepping = False
        self.times: dict[str, Any] | None = None  # If set, systems' milliseconds are added to it.
        self._world, self._registry = world, registry
        self._stages: dict[Stage, list[_Entry]] = {stage: [] for stage in Stage}
        self._window = self._last_step = (0, 0)
        self._paused_at = 0  # The number of the first event since time last moved.
        self._in_esper: list[Any] = []  # Its processors, when last looked at.

    def add(
        self, system: Any, stage: Stage, when: When, plugin: str = "", after: Sequence[str] = ()
    ) -> None:
        phase = get_args(When).index(checks.choice(*get_args(When))(when, "when"))
        if not isinstance(stage, Stage):
            raise TypeError(f"stage is a Stage, such as Stage.UPDATE, not {stage!r}")
        entry = _Entry(system, self._caller(system), phase, self._last_step[1], plugin, after)
        context = self._registry.esper
        if hasattr(system, "process"):
            context.processors_by_type[type(system)] = system
        if isinstance(system, EngineSystem):
            for own in (e for e in self._entries() if type(e.system) is type(system)):
                own.system, own.call = system, entry.call
                return
        elif hasattr(system, "process"):
            self._follow_esper()
            with suppress(AttributeError):  # esper cannot list one that takes no priority.
                system.priority = getattr(system, "priority", 0)
                context.processors.append(system)
                self._in_esper.append(system)
        self._stages[stage] = _in_order([*self._stages[stage], entry])

    def _caller(self, system: Any) -> Callable[[float], object]:
        """A function of `dt` alone that runs a system. Raises if it is not one."""
        if isinstance(system, type):
            name = system.__name__
            raise TypeError(f"{name} is a class, and a system is an instance: write {name}(...)")
        function = getattr(system, "process", system)
        if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
            raise TypeError(f"{system!r} would never run: a system returns; a script yields")
        if callable(system) and not isinstance(system, esper.Processor) and _takes(system, 2):
            return partial(system, self._world)
        if function is not system and _takes(function, 1):
            return lambda dt: system.process(dt)  # By name, so that reloading takes effect.
        if function is not system and _takes(function, 0):
            return lambda dt: system.process()
        raise TypeError(f"a system is fn(world, dt), or has process(dt), and not {system!r}")

    def remove(self, system: object) -> None:
        self._follow_esper()
        found = [e for e in self._entries() if system in (e.system, type(e.system))]
        if not found:
            raise ValueError(f"{system!r} is not a system of this world")
        self._remove([e for e in found if e.system is system] or found)  # Dataclasses can be equal.

    def _remove(self, entries: list[_Entry]) -> None:
        context = self._registry.esper
        for entry in entries:
            entry.removed = True
            if context.processors_by_type.get(type(entry.system)) is entry.system:
                del context.processors_by_type[type(entry.system)]
            context.processors[:] = [p for p in context.processors if p is not entry.system]
        self._in_esper = list(context.processors)
        self._stages = {k: [e for e in v if not e.removed] for k, v in self._stages.items()}

    def _follow_esper(self) -> None:
        """Take up `esper.add_processor` and `esper.remove_processor`."""
        now, before = self._registry.esper.processors, self._in_esper
        self._remove([e for e in self._entries() if e.system in before and e.system not in now])
        running = {type(e.system) for e in self._entries() if isinstance(e.system, EngineSystem)}
        for processor in [each for each in now if each not in before and type(each) not in running]:
            entry = _Entry(processor, self._caller(processor), 1, self._last_step[1])
            entry.priority = processor.priority
            self._stages[Stage.UPDATE] = _in_order([*self._stages[Stage.UPDATE], entry])

    def _entries(self) -> list[_Entry]:
        return [entry for entries in self._stages.values() for entry in entries]

    def events(self, event_type: type) -> list[Any]:
        return self.log.between(event_type, *self._window)

    def __enter__(self) -> Any:
        """Make this the world that plain esper calls reach."""
        self._registry.esper.enter()
        _active_worlds.append(self._world)
        return self._world

    def __exit__(self, *error: object) -> None:
        try:
            self._registry.sync()
        finally:
            _active_worlds.pop()
            self._registry.esper.leave()

    def step(self, dt: float) -> None:
        if self.stepping:
            raise RuntimeError("a system cannot step its own world")
        dt, fixed_steps = self.clock.advance(dt)
        self.stepping = True
        try:
            with self:
                self._run(_INPUT, dt)
                for _ in range(fixed_steps):
                    self._run(_FIXED, self.clock.fixed_dt)
                self._run(_UPDATE, dt)
                self._run(_LATE, dt)
        finally:
            self.stepping = False
            for listener in self.on_stage:
                listener(None)
            self._window = self._last_step = (self._last_step[1], self.log.count)
            self._paused_at = self.log.count if dt else self._paused_at
            if self.log.count:
                self.log.discard(0, min([self._window[0], *(e.unseen for e in self._entries())]))
                self.log.discard(self._paused_at, self._window[0], KEPT_THROUGH_A_PAUSE)

    def _run(self, stage: Stage, dt: float) -> None:
        for listener in self.on_stage:
            listener(stage)
        if self._registry.esper.processors != self._in_esper:
            self._follow_esper()
        entries = self._stages[stage]
        waiting = entries[::-1]
        while waiting:
            entry = waiting.pop()
            if not entry.removed:
                self._window, entry.unseen = (entry.unseen, self.log.count), self.log.count
                entry.call(dt) if self.times is None else _timed(entry, dt, self.times)
                self._registry.sync()
            if entries is not self._stages[stage]:  # A plugin that just joined runs in its turn.
                entries = self._stages[stage]
                joined = [e for e in entries if e.plugin and e.phase > entry.phase]
                waiting = [e for e in reversed(entries) if e in waiting or e in joined]


def _timed(entry: _Entry, dt: float, times: dict[str, Any]) -> None:
    name = getattr(entry.system, "__name__", type(entry.system).__name__)
    started = time.perf_counter()
    entry.call(dt)
    times[name] = times.get(name, 0) + 1000 * (time.perf_counter() - started)


def _takes(function: Any, count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    return True


def _in_order(entries: list[_Entry]) -> list[_Entry]:
    """By phase; plugins' before users'; and then by `after` and name, or by esper's priority."""

    def depth(entry: _Entry, path: tuple[str, ...] = ()) -> int:
        if entry.plugin in path:
            raise ValueError(f"the systems of {' and '.join(path)} each run after the other")
        earlier = (e for e in entries if e.phase == entry.phase and e.plugin in entry.after)
        return max((depth(e, (*path, entry.plugin)) + 1 for e in earlier), default=0)

    return sorted(entries, key=lambda e: (e.phase, not e.plugin, depth(e), e.plugin, -e.priority))
