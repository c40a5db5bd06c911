"""A log of events, read through windows of sequence numbers."""

import heapq
from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import Any

from engine.ecs.callbacks import raise_first

KEPT_THROUGH_A_PAUSE = 64  # Of each type, for the FIXED systems.


class EventLog:
    """A world's handlers, and the events that some system has yet to see."""

    def __init__(self) -> None:
        self.count = 0
        self._handlers: dict[type, dict[object, Callable[[Any], object]]] = {}
        self._by_type: dict[type, tuple[list[int], list[Any]]] = {}

    def subscribe(self, event_type: type, handler: Callable[[Any], object]) -> Callable[[], None]:
        _require_class(event_type)
        if not callable(handler):
            raise TypeError(f"a handler is a function of the event, not {handler!r}")
        handlers, ticket = self._handlers.setdefault(event_type, {}), object()
        handlers[ticket] = handler

        def unsubscribe() -> None:
            handlers.pop(ticket, None)

        return unsubscribe

    def emit(self, events: Iterable[object]) -> None:
        errors: list[Exception] = []
        for event in events:
            if isinstance(event, type):
                name = event.__name__
                raise TypeError(
                    f"{name} is a class, and an event is an instance: write {name}(...)"
                )
            numbers, logged = self._by_type.setdefault(type(event), ([], []))
            numbers.append(self.count)
            logged.append(event)
            self.count += 1
            for base in type(event).__mro__:
                for handler in (
                    tuple(self._handlers[base].values()) if base in self._handlers else ()
                ):
                    try:
                        handler(event)
                    except Exception as error:
                        errors.append(error)
        raise_first(errors)

    def between(self, event_type: type, start: int, stop: int) -> list[Any]:
        _require_class(event_type)
        found = []
        for kind, (numbers, events) in self._by_type.items():
            if event_type in kind.__mro__:
                window = slice(bisect_left(numbers, start), bisect_left(numbers, stop))
                found.append(zip(numbers[window], events[window], strict=True))
        return [event for _, event in (found[0] if len(found) == 1 else heapq.merge(*found))]

    def discard(self, start: int, stop: int, keep: int = 0) -> None:
        """Forget the events in a window, but for the last `keep` of each type."""
        for kind, (numbers, events) in list(self._by_type.items()):
            window = slice(bisect_left(numbers, start), max(bisect_left(numbers, stop) - keep, 0))
            del numbers[window], events[window]
            if not numbers:
                del self._by_type[kind]


def _require_class(event_type: object) -> None:
    if not isinstance(event_type, type):
        raise TypeError(f"expected an event class, not the instance {event_type!r}")
