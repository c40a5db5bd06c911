"""Components that move cameras."""

from engine.ecs.simulation import Stage
from engine.play.cameras.control import level_direction
from engine.play.cameras.follow import Follow
from engine.play.cameras.free import FirstPerson, Fly
from engine.play.cameras.orbit import Orbit
from engine.play.cameras.system import CameraSystem, place_cameras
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
