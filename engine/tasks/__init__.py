"""Timers, tweens and scripts: things that happen later, on world time."""

from engine.tasks.plugin import PLUGIN as PLUGIN
from engine.tasks.scheduler import Task, TaskSystem
from engine.tasks.scripts import Script, until, wait

__all__ = ["Script", "Task", "TaskSystem", "until", "wait"]
