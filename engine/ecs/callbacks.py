"""Calling users' code so that an exception in it costs nothing else."""

from collections import deque
from collections.abc import Callable
from typing import Any


class CallbackQueue:
    """Calls that wait for a change to be whole. The outermost `with` makes them as it ends.

    Every call is made. The first exception among them is raised after that, with a note of others.
    """

    __slots__ = ("_errors", "depth", "waiting")

    def __init__(self) -> None:
        self.waiting: deque[tuple[Callable[..., object], tuple[Any, ...]]] = deque()
        self.depth = 0
        self._errors: list[Exception] = []

    def add(self, call: Callable[..., object], *arguments: Any) -> None:
        self.waiting.append((call, arguments))

    def call_waiting(self) -> None:
        """Make the calls now, inside a `with`."""
        while self.waiting:
            call, arguments = self.waiting.popleft()
            try:
                call(*arguments)
            except Exception as error:
                self._errors.append(error)

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(self, *exception: object) -> None:
        self.leave()

    def leave(self) -> None:
        try:
            if self.waiting and self.depth == 1:
                self.call_waiting()
        finally:
            self.depth -= 1
        if self._errors and not self.depth:
            errors, self._errors = self._errors, []
            raise_first(errors)


def raise_first(errors: list[Exception]) -> None:
    """Raise the first of any exceptions, with a note of the next few."""
    for later in errors[1:10]:
        errors[0].add_note(f"Another callback then raised {later!r}")
    if errors:
        raise errors[0]
