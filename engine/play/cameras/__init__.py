"""Components that move cameras."""

from engine.play.cameras.orbit import Orbit
from engine.play.cameras.system import CameraSystem, place_cameras

__all__ = ["CameraSystem", "Orbit", "place_cameras"]
