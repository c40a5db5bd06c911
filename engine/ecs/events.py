"""A log of events, read through windows of sequence numbers."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any


class EventLog:
    def __init__(self) -> None:
        self.count = 0
        self.handlers: dict[type, list[Callable[[Any], object]]] = {}
        self._by_type: dict[type, tuple[list[int], list[Any]]] = {}

    def emit(self, event: object) -> None:
        if isinstance(event, type):
            name = event.__name__
            raise TypeError(f"{name} is a class, and an event is an instance: write {name}(...)")
        bases = type(event).__mro__
        for base in bases:
            numbers, events = self._by_type.setdefault(base, ([], []))
            numbers.append(self.count)
            events.append(event)
        self.count += 1
        for base in bases:
            for handler in tuple(self.handlers.get(base, ())):
                handler(event)

    def between(self, event_type: type, start: int, stop: int) -> list[Any]:
        if event_type not in self._by_type:
            return []
        numbers, events = self._by_type[event_type]
        return events[bisect_left(numbers, start) : bisect_left(numbers, stop)]

    def discard_before(self, start: int) -> None:
        for event_type, (numbers, events) in list(self._by_type.items()):
            seen = bisect_left(numbers, start)
            del numbers[:seen], events[:seen]
            if not numbers:
                del self._by_type[event_type]
