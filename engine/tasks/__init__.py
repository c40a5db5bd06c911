"""Timers, tweens and scripts: things that happen later, on world time."""

from engine.ecs.simulation import Stage
from engine.scene.scene import Scene
from engine.tasks.scheduler import Scheduler, Task, TaskSystem
from engine.tasks.scripts import Script, ScriptTask, until, wait
from engine.tasks.timers import Timer
from engine.tasks.tweens import Tween

__all__ = [
    "Scheduler",
    "Script",
    "ScriptTask",
    "Task",
    "TaskSystem",
    "Timer",
    "Tween",
    "until",
    "wait",
]


def install(scene: Scene) -> None:
    """Add this package's system to a world."""
    scene.add_system(TaskSystem(scene), Stage.UPDATE, when="before")
