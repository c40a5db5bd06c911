"""Keeping a world's events for longer than a step."""

from __future__ import annotations

from typing import Any, Self, TypeVar, overload

from engine.world import World

T = TypeVar("T")


class RecordedEvents(list[T]):
    """A list that grows as events are emitted. `times` holds the world time of each."""

    def __init__(self, world: World, event_type: type[T]) -> None:
        super().__init__()
        self.times: list[float] = []
        self._clock = world.clock
        self._stop = world.on(event_type, self._note)

    def _note(self, event: T) -> None:
        self.append(event)
        self.times.append(self._clock.time)

    def clear(self) -> None:
        """Forget the events so far, and go on recording."""
        super().clear()
        self.times.clear()

    def stop(self) -> None:
        """Record no more. The end of a `with` block does this too."""
        self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


@overload
def record_events(world: World) -> RecordedEvents[Any]: ...
@overload
def record_events(world: World, event_type: type[T]) -> RecordedEvents[T]: ...
def record_events(world: World, event_type: type[Any] = object) -> RecordedEvents[Any]:
    """A list that gets every event of a type, or of any, from now on."""
    return RecordedEvents(world, event_type)
