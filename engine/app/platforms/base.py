"""What `Devices` asks of each window system."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias

KeyHandler: TypeAlias = Callable[[str, bool], None]  # A key's name, and whether it is down.


class Platform(ABC):
    """One window system's keyboard and mouse. `Devices` keeps one while its window is open.

    pyglet names keys by what they type, so each subclass reads the system's own events, and calls
    `on_key` with the key's physical position: for each press, auto-repeat and release.
    """

    bottom_row = 0  # The y that pyglet gives a cursor that is `height` pixels below the top row.

    def __init__(self, window: Any, on_key: KeyHandler) -> None:
        self.window, self.on_key = window, on_key

    @abstractmethod
    def layout(self) -> dict[str, str]:
        """What each character key types in the player's current layout, by position."""

    @abstractmethod
    def captured_scale(self, dragging: bool) -> float:
        """Logical pixels for each unit of motion that pyglet reports of a captured mouse."""

    def button(self, reported: int) -> int:
        """The mouse button whose event is being handled, given the one that pyglet reports."""
        return reported

    def close(self) -> None:  # noqa: B027
        """Undo what outlives the window."""


def listen(handlers: dict[int, Any], kind: int, listener: Callable[..., None]) -> None:
    """Have `listener` see a kind of system event before its handler in a pyglet window's table."""
    handler = handlers[kind]

    def both(*event: Any) -> Any:
        listener(*event)
        return handler(*event)

    handlers[kind] = both
