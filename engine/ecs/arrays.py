"""Bulk access to components as numpy columns: `world.arrays`."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import repeat
from typing import Any

from engine.ecs.component_info import ComponentInfo
from engine.ecs.registry import Registry, Types
from engine.ecs.views import ColumnSource, View


def open_arrays(
    registry: Registry, types: Types, having: Types, without: Types
) -> AbstractContextManager[Any]:
    families = [registry.info(cls).family for cls in types]
    for family in families:
        if family.columns is None:
            name = family.type.__name__
            raise TypeError(f"{name} has no columns: derive it from Packed, or name it in having=")
    return _viewing(registry, families, (types, having, without))


@contextmanager
def _viewing(
    registry: Registry, families: list[ComponentInfo], wanted: tuple[Types, Types, Types]
) -> Iterator[Any]:
    sources: list[ColumnSource] = [family.columns for family in families if family.columns]
    selection = registry.selection(*wanted)
    entities, rows = selection.arrays([source.row_of for source in sources])
    views = list(map(View, sources, repeat(entities), rows, selection.where))
    lost: list[set[int]] = [set() for _ in views]

    def note_loss(entity: int, dropped: ComponentInfo) -> None:
        for family, view, gone in zip(families, views, lost, strict=True):
            if family is dropped:
                view._read_all()
                gone.add(entity)

    registry.before_drop.append(note_loss)
    try:
        yield views[0] if len(views) == 1 else tuple(views)
        registry.sync()
        for view in views:
            view._check()
        for view, gone in zip(views, lost, strict=True):
            view._write_back(gone)
    finally:
        registry.before_drop.remove(note_loss)
        for view in views:
            view._close()
