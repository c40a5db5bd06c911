"""The public World: the layers below, wired together."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from engine.ecs.simulation import Stage
from engine.playable import Playable
from engine.scene.assets import AssetSystem, Loads
from engine.scene.instance import ModelInstance

if TYPE_CHECKING:
    from engine.physics import Physics

__all__ = ["World"]


class World(Playable):
    """Entities, their components, and the systems that run on them. Worlds are isolated."""

    def __init__(self) -> None:
        super().__init__()
        self.resource(Loads)
        self.add_system(AssetSystem(self), Stage.INPUT, when="before")
        self._reserve("engine.ui", Stage.INPUT, "before")
        self._reserve("engine.physics", Stage.FIXED, "before")
        self._reserve("engine.physics", Stage.FIXED, "after")
        self._reserve("engine.physics", Stage.UPDATE, "before")
        self._reserve("engine.tasks", Stage.UPDATE, "before")
        self._reserve("engine.animation", Stage.LATE, "before")
        self._reserve("engine.cameras", Stage.LATE, "after")
        self._reserve("engine.particles", Stage.LATE, "after")
        self.watch(ModelInstance, lambda *_: self._wake("engine.animation"))  # For its Animator.

    def wait_for_assets(self) -> None:
        """Block until every `ModelSource` has loaded or failed. Events show in the next step."""
        AssetSystem(self).process(wait=True)

    @property
    def physics(self) -> Physics:
        """Gravity, and casts and overlaps against colliders."""
        from engine.physics import Physics

        return self.resource(Physics)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write every entity and the world's settings to a .scene file, atomically.

        It first waits for models that are loading. Systems, handlers, timers and scripts are not
        saved. A value that a scene cannot hold raises `AssetError`, and nothing is written.
        """
        from engine.saving import write_scene

        self.wait_for_assets()
        write_scene(self, path)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        components: Iterable[type] = (),
        *,
        skip_unknown: bool = False,
    ) -> Self:
        """A new world from a .scene file. Entities have the numbers that they were saved with.

        `components` are your own classes that it may hold: nothing is imported. Another class
        raises `AssetError`, as a bad file does, unless `skip_unknown` leaves it out with a warning.
        """
        from engine.saving import read_scene

        world = cls()
        read_scene(world, path, components, skip_unknown)
        return world
