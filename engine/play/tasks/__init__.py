"""Timers, tweens and scripts: things that happen later, on world time."""

from engine.ecs.simulation import Stage
from engine.play.tasks.scheduler import Scheduler, Task, TaskSystem
from engine.play.tasks.scripts import Script, ScriptTask, until, wait
from engine.play.tasks.timers import Timer
from engine.play.tasks.tweens import Tween
from engine.scene.scene import Scene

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
