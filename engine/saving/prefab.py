"""A saved scene as something to spawn."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from engine.errors import AssetError, printable
from engine.model import Bounds
from engine.saving import scene_file
from engine.saving.assets import recipe_for
from engine.saving.restore import Builder
from engine.saving.snapshot import Place, Snapshot
from engine.scene.instance import Blueprint
from engine.scene.scene import Scene
from engine.schema import Component
from engine.schema.copying import copy_component


class Prefab(Blueprint):
    """What `load` gives for a .scene file. Each spawn puts a copy of its entities under a root.

    It has no `nodes`. The file is read once, when it is first needed; `components` are your own
    classes that it may hold, as for `World.load`. Copies share its meshes, materials and models.
    """

    def __init__(self, path: str | os.PathLike[str], components: Iterable[type] = ()) -> None:
        file = Path(path).absolute()
        super().__init__((), name=file.stem, sources=[file])
        self.path, self._file, self._components = file, file, list(components)
        self._snapshot: Snapshot | None = None

    def read(self) -> Snapshot:
        """Read the file now, unless that is done. Raises `AssetError`."""
        if self._snapshot is None:
            self._snapshot, _ = scene_file.read(
                Place(self._file), self._components, "refuse", self._warn, only_entities=True
            )
        return self._snapshot

    def build(self, world: Scene, root: int) -> None:
        """Put a copy of its entities under `root`. It is all or nothing."""
        world.graph.row(root)
        snapshot, place, esper = self.read(), Place(self._file), world.registry.esper
        numbers = _Numbers(sorted(snapshot.entities), esper.next_number)
        try:
            with place.reading():
                builder = Builder(world, snapshot, place, self._warn, numbers.copy_of)
                builder.build(numbers.__getitem__, numbers.gone + 1, root)
        except BaseException:
            for entity in numbers.values():
                world.despawn(entity)
            raise

    @property
    def bounds(self) -> Bounds:
        """Around all that it shows."""
        world = Scene()
        return world.bounds(world.spawn(self))

    def save(self, path: str | os.PathLike[str]) -> list[str]:
        """Raises `AssetError`: a scene is more than a model's file can hold."""
        raise AssetError(path, f"{self._file.name} is a scene, and cannot be saved as a model")

    def _warn(self, note: str) -> None:
        if note not in self.warnings:
            self.warnings.append(note)
            warnings.warn(printable(f"{self._file}: {note}"), stacklevel=1)

    def __repr__(self) -> str:
        return f"<Prefab {self.name!r}>"


class _Numbers(dict[int, int]):
    """The entities of one copy, by their saved numbers. Any other is one that has gone."""

    def __init__(self, saved: list[int], first: int) -> None:
        super().__init__(zip(saved, range(first, first + len(saved)), strict=True))
        self.gone = first + len(saved)

    def __missing__(self, saved: int) -> int:
        return self.gone if saved > 0 else saved

    def get(self, saved: int, default: Any = None) -> int:
        return self[saved]

    def copy_of(self, component: Any) -> Any:
        copy = component if recipe_for(type(component)) else copy_component(component, self)
        if isinstance(copy, Component):
            copy.forget_place()
        return copy


def read(path: Path, components: Iterable[type] = ()) -> Prefab:
    """The reader of .scene files, for `load`."""
    prefab = Prefab(path, components)
    prefab.read()
    return prefab
