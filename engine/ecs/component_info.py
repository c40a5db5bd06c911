"""What a registry knows about one component type."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from engine.ecs.selection import Selection
from engine.ecs.views import ColumnSource

Callback: TypeAlias = Callable[[int, Any], object]  # Of an entity and its component.


@dataclass(eq=False, slots=True)
class ComponentInfo:
    """One type's index and callbacks. A `Registry` makes it when it first meets the type.

    A subclass of a plugin's component is kept under that `family`, and is also listed in the
    index of each class in its `lineage`, so that a query for the subclass finds only those.
    """

    type: type
    owned: bool
    requires: tuple[Any, ...]
    family: ComponentInfo = field(init=False)
    lineage: tuple[ComponentInfo, ...] = field(init=False)  # From `family` down to this.
    components: dict[int, Any] = field(default_factory=dict)
    including: list[Selection] = field(default_factory=list)
    excluding: list[Selection] = field(default_factory=list)
    accepted: bool = False  # Known to be a fit type for a component.
    check: Callable[[Any], None] | None = None  # Raises to refuse a component.
    columns: ColumnSource | None = None
    # Storage is attached before any `added` hook and detached after every `removed` hook.
    attach: Callback | None = None  # It also tells an owned component its entity.
    detach: Callable[[int, Any, bool], None] | None = None
    added: list[Callback] = field(default_factory=list)
    removed: list[Callback] = field(default_factory=list)
    watch_added: list[Callback] = field(default_factory=list)
    watch_removed: list[Callback] = field(default_factory=list)
