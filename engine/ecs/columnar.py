"""Bulk access to components as numpy columns."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, overload

from engine.ecs.kind import Kind
from engine.ecs.packed import Packed, Table
from engine.ecs.registry import Registry
from engine.ecs.views import ColumnSource, View

Having = type | tuple[type, ...]


class ColumnarRegistry(Registry):
    """A registry whose packed components can be read and written in bulk."""

    def __init__(self) -> None:
        super().__init__()
        self.sources: dict[type, ColumnSource] = {}

    def _new_kind(self, component_type: type) -> Kind:
        kind = super()._new_kind(component_type)
        if kind.type is component_type and issubclass(component_type, Packed):
            table = self.sources[component_type] = Table(component_type)
            kind.attach, kind.detach = table.attach, table.detach
        return kind

    @overload
    def arrays(self, a: type, /, *, having: Having = ()) -> AbstractContextManager[View]: ...
    @overload
    def arrays(
        self, a: type, b: type, /, *more: type, having: Having = ()
    ) -> AbstractContextManager[tuple[View, ...]]: ...
    def arrays(self, *types: type, having: Having = ()) -> AbstractContextManager[Any]:
        """Numpy columns for every entity with these types (and those in `having`), ascending.

        Use it in a `with`: writes take effect as the block ends, unless it raises. Several types
        give a tuple of aligned views.
        """
        kinds = [self.kind(component_type) for component_type in types]
        for kind in kinds:
            if kind.type not in self.sources:
                raise TypeError(
                    f"{kind.type.__name__} has no columns: derive it from Packed, "
                    "or name it in having="
                )
        return self._viewing(kinds, having if isinstance(having, tuple) else (having,))

    @contextmanager
    def _viewing(self, kinds: list[Kind], having: tuple[type, ...]) -> Iterator[Any]:
        sources = [self.sources[kind.type] for kind in kinds]
        selection = self.selection(tuple(kind.type for kind in kinds), having)
        entities, rows = selection.arrays([source.row_of for source in sources])
        views = [View(source, entities, r) for source, r in zip(sources, rows, strict=True)]
        lost: list[dict[int, None]] = [{} for _ in views]

        def note_loss(entity: int, dropped: Kind) -> None:
            for kind, view, entities in zip(kinds, views, lost, strict=True):
                if kind is dropped:
                    view.read_all()
                    entities[entity] = None

        self._before_drop.append(note_loss)
        try:
            yield views[0] if len(views) == 1 else tuple(views)
            self.exists(0)  # Catches up with plain esper calls.
            for view in views:
                view.check()
            for view, gone in zip(views, lost, strict=True):
                view.write_back(gone)
        finally:
            self._before_drop.remove(note_loss)
            for view in views:
                view.close()
