"""How tasks join a world."""

from engine.ecs import Plugin, Stage, System
from engine.tasks.scheduler import Scheduler, TaskSystem

PLUGIN = Plugin(
    "tasks", resources=[Scheduler], systems=[System(TaskSystem, Stage.UPDATE, "before")]
)
