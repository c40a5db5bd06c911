"""A world's state as plain Python values: the step between a world and a file or a pickle."""

from __future__ import annotations

import weakref
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import AssetError
from engine.model import Model
from engine.saving.outline import Outline

# What the engine's constructors raise when they are given the wrong things.
_FAULTS = (
    ArithmeticError, AssetError, AttributeError, LookupError, MemoryError, OSError, RecursionError,
    TypeError, ValueError, zlib.error,
)  # fmt: skip


@dataclass(slots=True)
class EntityState:
    """One entity of a `Snapshot`. One that comes with another has only what differs.

    `notes` are its place in the hierarchy and its `Transform`, as a file has them. `components`
    are by their own class, `aliased` by the type that esper keeps them under, and `edits` are
    fields of those that its model gives it. With a `model`, it is the root of an instance.
    """

    notes: dict[str, Any] = field(default_factory=dict)
    components: dict[type, Any] = field(default_factory=dict)
    aliased: dict[type, Any] = field(default_factory=dict)
    edits: dict[type, dict[str, Any]] = field(default_factory=dict)
    without: list[type] = field(default_factory=list)
    model: Model | None = None
    variant: str | None = None


@dataclass
class Snapshot:
    """All that a scene holds. `capture` makes one of a world's own objects, not of copies.

    `settings` are attributes of the world, `resources` the fields of each by its factory, and
    `plugins` what their save steps gave. `order` lists siblings that need putting in order.
    Each of `last_steps` is called with the restored world and a function from addresses to rows.
    """

    next_entity: int = 1
    entities: dict[int, EntityState] = field(default_factory=dict)
    order: list[list[Any]] = field(default_factory=list)
    outlines: dict[Model, Outline] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    resources: dict[Any, dict[str, Any]] = field(default_factory=dict)
    plugins: dict[str, Any] = field(default_factory=dict)
    unknown: dict[str, dict[str, Any]] = field(default_factory=dict)
    last_steps: list[Callable[[Any, Callable[[Any], int | None]], None]] = field(
        default_factory=list
    )


@dataclass(eq=False)
class UnknownValue:
    """An object from a scene whose class is not known, which a save writes back as it was."""

    name: str
    fields: dict[str, Any]


@dataclass
class UnknownComponents:
    """A component: those of an entity that `keep_unknown` kept, by the names of their classes."""

    by_name: dict[str, Any]


@dataclass
class Lost:
    """What a scene says of one instance that its model had no place for. A save says it again.

    `nodes` are of the empty entities that stand in for nodes, `edits` of those that are there, and
    `notes` of the root. `marker` is what shows in place of a missing model.
    """

    model: Model
    nodes: dict[int, EntityState] = field(default_factory=dict)
    edits: dict[int, dict[type, Any]] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)
    marker: dict[type, Any] = field(default_factory=dict)
    variant: str | None = None


class SceneMemory:
    """A resource: what a world keeps from its last load or save, for the next save.

    `lost` is by the root of each instance, and `unknown` has the resources and plugins that
    `keep_unknown` kept. With `asset_names`, a new asset renames no other.
    """

    def __init__(self, world: object) -> None:
        self.lost: dict[int, Lost] = {}
        self.unknown: dict[str, dict[str, Any]] = {}
        self.asset_names: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()


@dataclass
class Place:
    """Where in a scene the work is. Whoever reads or writes it keeps this current, for errors."""

    path: Path
    entity: int = 0
    section: str = ""

    def error(self, cause: str, steps: str = "") -> AssetError:
        parts = (f"entity {self.entity}" if self.entity else "", self.section + steps)
        return AssetError(self.path, cause, place=", ".join(filter(None, parts)))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turns whatever a bad value raises into an `AssetError`."""
        try:
            with np.errstate(over="raise", invalid="ignore"):
                yield
        except _FAULTS as error:
            cause = f"{error} is missing" if type(error) is KeyError else str(error)
            raise self.error(cause) from error
