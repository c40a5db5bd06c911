"""Components that move cameras."""

from engine.play.cameras.follow import Follow
from engine.play.cameras.free import FirstPerson, Fly
from engine.play.cameras.orbit import Orbit
from engine.play.cameras.system import CameraSystem, place_cameras

__all__ = ["CameraSystem", "FirstPerson", "Fly", "Follow", "Orbit", "place_cameras"]
