"""The public World: the layers below, wired together."""

from __future__ import annotations

from engine import animation, physics, play
from engine.ecs.simulation import Stage
from engine.physics import Physics
from engine.play.playable import Playable
from engine.scene.assets import AssetSystem, Loads
from engine.scene.scene import TransformSystem

__all__ = ["World"]


class World(Playable):
    """Entities, their components, and the systems that run on them. Worlds are isolated."""

    def __init__(self) -> None:
        super().__init__()
        self.resource(Loads)
        self.add_system(AssetSystem(self), Stage.INPUT, when="before")
        animation.install(self)
        physics.install(self)
        play.install(self)
        self.add_system(TransformSystem(self), Stage.LATE, when="after")

    def wait_for_assets(self) -> None:
        """Block until every `ModelSource` has loaded or failed. Events show in the next step."""
        AssetSystem(self).process(wait=True)

    @property
    def physics(self) -> Physics:
        """Gravity, and casts and overlaps against colliders."""
        return self.resource(Physics)
