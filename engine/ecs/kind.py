"""What a registry knows about one component type."""

from collections.abc import Callable
from typing import Any

from engine.ecs.owned import Owned
from engine.ecs.selection import Selection


class Kind:
    __slots__ = (
        "accepted", "added", "attach", "check", "components", "detach", "owned", "removed",
        "requires", "selections", "type",
    )  # fmt: skip

    def __init__(self, component_type: type) -> None:
        self.type = component_type
        self.components: dict[int, Any] = {}
        self.selections: list[Selection] = []
        self.owned = issubclass(component_type, Owned)
        self.requires: tuple[type, ...] = (
            getattr(component_type, "requires", ()) if self.owned else ()
        )
        self.accepted = False  # Known to be a fit type for a component.
        self.check: Callable[[Any], None] | None = None  # Raises to refuse a component.
        # Storage is attached before any `added` hook and detached after every `removed` hook.
        self.attach: Callable[[int, Any], None] | None = None
        self.detach: Callable[[int, Any, bool], None] | None = None
        self.added: list[Callable[[int, Any], None]] = []
        self.removed: list[Callable[[int, Any], None]] = []
