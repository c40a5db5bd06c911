"""Calls that are made later."""

import inspect
from collections.abc import Callable
from typing import Any

from engine.schema import checks
from engine.tasks.scheduler import Scheduler, Task

_SHORTEST_PERIOD = 1e-4  # Seconds. Far shorter ones would bury a step in calls.


class Timer(Task):
    def __init__(
        self,
        scheduler: Scheduler,
        seconds: float,
        call: Callable[..., object],
        args: tuple[Any, ...],
        entity: int | None,
        repeat: bool,
    ) -> None:
        self._seconds = checks.number(_SHORTEST_PERIOD * repeat)(seconds, "a timer's seconds")
        require_callable(call, args, "a timer")
        super().__init__(scheduler, entity)
        self._call, self._args, self._repeat = call, args, repeat
        self._start, self._rings = scheduler.now, 0
        scheduler.delay(self, self._seconds)

    def _ring(self) -> None:
        self._rings += 1
        if self._repeat:
            self._scheduler.set_alarm(self, self._start + (self._rings + 1) * self._seconds)
        else:
            self._end()
        self._call(*self._args)


def require_callable(call: Any, args: tuple[Any, ...], user: str) -> None:
    """Raise now, at the caller's line, what would else go wrong in some later step."""
    if not callable(call):
        raise TypeError(f"{user} takes a function, not {call!r}: leave off the (), or use lambda")
    if inspect.isgeneratorfunction(call) or inspect.iscoroutinefunction(call):
        raise TypeError(f"{call!r} would never run in {user}: start a script with world.start")
    try:
        inspect.signature(call).bind(*args)
    except ValueError:  # Some built-in functions have no signature to check.
        pass
    except TypeError as error:
        raise TypeError(f"{user} calls its function with {len(args)} arguments: {error}") from None
