"""Components that move cameras."""

from engine.cameras.control import level_direction
from engine.cameras.follow import Follow
from engine.cameras.free import FirstPerson, Fly
from engine.cameras.orbit import Orbit
from engine.cameras.system import CameraSystem, place_cameras
from engine.ecs.simulation import Stage
from engine.scene.scene import Scene

__all__ = [
    "CameraSystem",
    "FirstPerson",
    "Fly",
    "Follow",
    "Orbit",
    "level_direction",
    "place_cameras",
]


def install(scene: Scene) -> None:
    """Add this package's system to a world."""
    scene.add_system(CameraSystem(scene), Stage.LATE, when="after")
