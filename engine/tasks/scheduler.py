"""One queue of everything that waits for a time."""

from __future__ import annotations

import heapq
import itertools
from typing import Any

from engine.ecs.schedule import EngineSystem
from engine.scene.scene import Scene
from engine.schema import Strict

INSTANT = 1e-6  # Seconds. Times this near count as equal, so that rounding never costs a step.


class Task(Strict):
    """A timer, tween or script that is under way. A script can `yield` one to wait for its end."""

    def __init__(self, scheduler: Scheduler, entity: int | None) -> None:
        self._scheduler, self._entity = scheduler, entity
        self._ended = self._cancelled = self._entity_gone = False
        self._result: Any = None
        self._waiters: list[Task] = []
        self._alarm: list[Any] | None = None
        if entity is not None:
            scheduler.tie(self, entity)

    @property
    def done(self) -> bool:
        """Whether it has finished or was cancelled."""
        return self._ended or self._orphaned()

    @property
    def cancelled(self) -> bool:
        """Whether it was stopped before its end, by `cancel` or by its entity's despawn."""
        return self._cancelled or (not self._ended and self._orphaned())

    @property
    def result(self) -> Any:
        """What a finished script returned; else None."""
        return self._result

    def cancel(self) -> None:
        """Stop it. Does nothing once it is done."""
        if not self._ended:
            self._cancelled = True
            self._end()

    def _orphaned(self) -> bool:
        self._scheduler.scene.registry.sync()
        return self._entity_gone

    def _end(self) -> None:
        self._ended = True
        scheduler = self._scheduler
        scheduler.forget(self)
        waiters, self._waiters = self._waiters, []
        for waiter in waiters:
            if not waiter._ended:
                waiter._scheduler.set_alarm(waiter, waiter._scheduler.now)

    def _ring(self) -> None:
        """Its alarm is due."""

    def _tick(self) -> None:
        """A step passes while it is moving or watching."""


class Scheduler:
    """A world's tasks on world time. Only the moving and watching ones cost anything in a step."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        # Those that need every step. Moving ones go first, so that watching ones see the result.
        self.moving: dict[Task, None] = {}
        self.watching: dict[Task, None] = {}
        self.tweened: dict[tuple[int, str], Any] = {}  # By an object's id and an attribute.
        self._alarms: list[list[Any]] = []  # A heap of [time, order, task or None].
        self._later: list[list[Any]] = []  # Alarms that must not ring before the next step.
        self._silenced = 0
        self._order = itertools.count()
        self._due: float | None = None
        self._tied: dict[int, dict[Task, None]] = {}
        self._orphans: list[Task] = []
        scene.registry.on_destroyed.append(self._orphan)

    @property
    def now(self) -> float:
        """World time or, while an alarm rings, the time it was set for, so that nothing drifts."""
        return self.time if self._due is None else self._due

    @property
    def time(self) -> float:
        return self.scene.clock.time

    def _advance(self) -> bool:
        """Whether its time moves in this step."""
        return not self.scene.clock.paused and self.scene.clock.time_scale > 0

    def set_alarm(self, task: Task, time: float, *, next_step: bool = False) -> None:
        self.silence(task)
        task._alarm = [time, next(self._order), task]
        if next_step:
            self._later.append(task._alarm)
        else:
            heapq.heappush(self._alarms, task._alarm)

    def delay(self, task: Task, seconds: float) -> None:
        """No delay means the next step, or a task that repeats itself would never let one end."""
        self.set_alarm(task, self.now + seconds, next_step=seconds <= INSTANT)

    def silence(self, task: Task) -> None:
        if task._alarm:
            task._alarm[2], task._alarm = None, None
            self._silenced += 1
            if self._silenced > len(self._alarms) // 2 + 16:
                self._alarms[:] = sorted(alarm for alarm in self._alarms if alarm[2])
                self._silenced = 0

    def tie(self, task: Task, entity: int) -> None:
        self.scene.registry.require(entity)
        self._tied.setdefault(entity, {})[task] = None

    def _orphan(self, entity: int) -> None:
        """Its tasks are closed in the next step, since closing a script runs its code."""
        for task in self._tied.pop(entity, ()):
            task._entity_gone = True
            self._orphans.append(task)

    def forget(self, task: Task) -> None:
        self.silence(task)
        self.moving.pop(task, None)
        self.watching.pop(task, None)
        if task._entity is not None and not task._entity_gone:
            del self._tied[task._entity][task]
            if not self._tied[task._entity]:
                del self._tied[task._entity]

    def run(self) -> None:
        while self._orphans:
            self._orphans.pop().cancel()
        if not self._advance():
            return
        while self._later:
            alarm = self._later.pop()
            alarm[0] = self.time
            heapq.heappush(self._alarms, alarm)
        self._ring_due()
        for busy in (self.moving, self.watching):
            for task in list(busy) if busy else ():
                if task._orphaned():
                    task.cancel()
                elif task in busy:
                    task._tick()
        self._ring_due()  # Those that waited for something that has just ended.

    def _ring_due(self) -> None:
        alarms, time = self._alarms, self.time
        while alarms and alarms[0][0] <= time + INSTANT:
            due, _, task = heapq.heappop(alarms)
            if task:
                task._alarm, self._due = None, due
                try:
                    if task._orphaned():
                        task.cancel()
                    else:
                        task._ring()
                finally:
                    self._due = None


class RealTimeScheduler(Scheduler):
    """A world's tasks that take no notice of a pause or of `time_scale`."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.tweened, self._time = scene.resource(Scheduler).tweened, 0.0

    @property
    def time(self) -> float:
        return self._time

    def _advance(self) -> bool:
        self._time += self.scene.clock.real_dt
        return True


class TaskSystem(EngineSystem[Scene]):
    """Runs timers, tweens and scripts up to the world's time, before users' `UPDATE` systems."""

    def process(self, dt: float = 0.0) -> None:
        self.world.resource(Scheduler).run()
        if real := self.world.resources.get(RealTimeScheduler):
            real.run()
