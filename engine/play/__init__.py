"""Input, camera controls, timers, scripts, particles, the overlay and sound."""

from engine.ecs.simulation import Stage
from engine.play import overlay
from engine.play.cameras import CameraSystem, FirstPerson, Fly, Follow, Orbit
from engine.play.cameras import place_cameras as place_cameras
from engine.play.events import Quit, SwitchWorld
from engine.play.input import Input
from engine.play.overlay import Bar, Button, Clicked, Image, Label, Text
from engine.play.particles import ParticleEmitter, ParticleSystem
from engine.play.playable import Playable
from engine.play.recording import Recording
from engine.play.recording import record as record
from engine.play.sound import PlaySound, Sound, SoundSource
from engine.play.tasks import Script, Task, TaskSystem, until, wait

__all__ = [
    "Bar",
    "Button",
    "CameraSystem",
    "Clicked",
    "FirstPerson",
    "Fly",
    "Follow",
    "Image",
    "Input",
    "Label",
    "Orbit",
    "ParticleEmitter",
    "ParticleSystem",
    "PlaySound",
    "Quit",
    "Recording",
    "Script",
    "Sound",
    "SoundSource",
    "SwitchWorld",
    "Task",
    "TaskSystem",
    "Text",
    "until",
    "wait",
]


def install(scene: Playable) -> None:
    """Add this package's hooks and systems to a new world."""
    scene.add_system(TaskSystem(scene), Stage.UPDATE, when="before")
    scene.add_system(CameraSystem(scene), Stage.LATE, when="after")
    scene.add_system(ParticleSystem(scene), Stage.LATE, when="after")
    overlay.install(scene)
