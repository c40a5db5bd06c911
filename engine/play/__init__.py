"""Input, camera controls, timers, scripts, particles, the overlay and sound."""

from engine.ecs.simulation import Stage
from engine.play.cameras import CameraSystem, Orbit, place_cameras
from engine.play.events import Quit, SwitchWorld
from engine.play.input import Input
from engine.play.playable import Playable

__all__ = ["CameraSystem", "Input", "Orbit", "Quit", "SwitchWorld", "place_cameras"]


def install(scene: Playable) -> None:
    """Add this package's hooks and systems to a new world."""
    scene.add_system(CameraSystem(scene), Stage.LATE, when="after")
