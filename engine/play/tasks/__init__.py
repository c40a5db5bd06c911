"""Timers, tweens and scripts: things that happen later, on world time."""

from engine.play.tasks.scheduler import Task, TaskSystem
from engine.play.tasks.scripts import Script, until, wait

__all__ = ["Script", "Task", "TaskSystem", "until", "wait"]
