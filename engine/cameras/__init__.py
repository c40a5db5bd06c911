"""Components that move cameras."""

from engine.cameras.follow import Follow
from engine.cameras.free import FirstPerson, Fly
from engine.cameras.orbit import Orbit
from engine.cameras.plugin import PLUGIN as PLUGIN
from engine.cameras.system import CameraSystem

__all__ = ["CameraSystem", "FirstPerson", "Fly", "Follow", "Orbit"]
