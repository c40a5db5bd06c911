"""Generators that wait on world time."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, TypeAlias

from engine.schema import checks
from engine.tasks.scheduler import Scheduler, Task
from engine.tasks.timers import require_callable

Script: TypeAlias = Generator[Any, Any, Any]


@dataclass(frozen=True, slots=True)
class Wait:
    seconds: float | None
    condition: Callable[[], object] | None = None


def wait(seconds: float) -> Wait:
    """For a script to yield: go on after this much world time."""
    return Wait(checks.not_negative(seconds, "a wait in seconds"))


def until(condition: Callable[[], object], timeout: float | None = None) -> Wait:
    """For a script to yield: go on in the next step in which `condition()` is true.

    The `yield` gives the condition's value, or None if `timeout` seconds pass first.
    """
    require_callable(condition, (), "until")
    return Wait(timeout and checks.not_negative(timeout, "a timeout in seconds"), condition)


class ScriptTask(Task):
    def __init__(self, scheduler: Scheduler, script: Script, entity: int | None) -> None:
        if inspect.isgeneratorfunction(script):
            raise TypeError(f"call the script to start it: world.start({script.__name__}(...))")
        if not inspect.isgenerator(script):
            raise TypeError(f"a script is a generator, from a function that yields, not {script!r}")
        if inspect.getgeneratorstate(script) != inspect.GEN_CREATED:
            raise ValueError(f"this {script.__name__} was started already: call it for a new one")
        super().__init__(scheduler, entity)
        self._script = script
        self._awaited: Any = None
        self._child: Task | None = None
        self._resume(None)

    def _ring(self) -> None:
        self._resume(self._awaited.result if isinstance(self._awaited, Task) else None)

    def _tick(self) -> None:
        try:
            value = self._awaited.condition()
        except BaseException:
            self.cancel()
            raise
        if value and not self._ended:
            self._resume(value)

    def _resume(self, value: Any) -> None:
        self._scheduler.silence(self)
        self._scheduler.watching.pop(self, None)
        try:
            awaited = self._script.send(value)
            while not self._ended and not self._await(awaited):
                awaited = self._script.send(self._awaited.result)
        except StopIteration as stop:
            self._result = stop.value
            if not self._ended:
                self._end()
        except BaseException:
            self.cancel()
            raise
        if self._ended:  # It may have cancelled itself, and could not be closed as it ran.
            self._script.close()

    def _await(self, awaited: Any) -> bool:
        """Arrange to be resumed; say whether there is anything to wait for."""
        scheduler = self._scheduler
        if inspect.isgenerator(awaited):
            awaited = self._child = ScriptTask(scheduler, awaited, self._entity)
            if self._ended:
                awaited.cancel()
                return True
        self._awaited = awaited = Wait(0.0) if awaited is None else awaited
        if isinstance(awaited, Wait):
            if awaited.condition:
                scheduler.watching[self] = None
            if awaited.seconds is not None:
                scheduler.delay(self, awaited.seconds)
            return True
        if (
            isinstance(awaited, Task)
            and awaited._scheduler.scene is scheduler.scene
            and awaited is not self
        ):
            if not awaited._ended:
                awaited._waiters.append(self)
            return not awaited._ended
        # Thrown into the script, so that the traceback shows the line of the yield.
        problem = TypeError(
            "a script yields wait(seconds), until(condition), another task of its world, "
            f"a generator or nothing, not {awaited!r}"
        )
        self._script.throw(problem)
        raise problem

    def _end(self) -> None:
        super()._end()
        if self._child:
            self._child.cancel()
        if inspect.getgeneratorstate(self._script) != inspect.GEN_RUNNING:
            self._script.close()
