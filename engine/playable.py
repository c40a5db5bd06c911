"""The part of a world that a player drives."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from pyglm import glm

from engine.ecs.simulation import Stage
from engine.errors import EntityError
from engine.input.state import Pair, input_of
from engine.scene.camera import Camera
from engine.scene.queries import Hit
from engine.scene.scene import Scene
from engine.scene.transform import Transform

if TYPE_CHECKING:
    from engine.tasks.easing import Ease
    from engine.tasks.scheduler import Task
    from engine.tasks.scripts import Script


class Playable(Scene):
    """The part of a world that has input, picking, timers, tweens and scripts."""

    def __init__(self) -> None:
        super().__init__()
        self.input = self.resource(input_of)

    def _run(self, stage: Stage, dt: float) -> None:
        self.input.begin(stage)
        super()._run(stage, dt)

    def step(self, dt: float = 1 / 60) -> None:
        """Advance by `dt` seconds, running every stage. Needs no window and no GL."""
        try:
            super().step(dt)
        finally:
            self.input.end()

    def after(
        self, seconds: float, call: Callable[..., object], *args: Any, entity: int | None = None
    ) -> Task:
        """Run `call(*args)` once, this much world time from now, unless `entity` is gone first."""
        from engine.tasks import Scheduler, Timer

        return Timer(self.resource(Scheduler), seconds, call, args, entity, repeat=False)

    def every(
        self, seconds: float, call: Callable[..., object], *args: Any, entity: int | None = None
    ) -> Task:
        """Run `call(*args)` once for each such span that passes, for as long as `entity` lives."""
        from engine.tasks import Scheduler, Timer

        return Timer(self.resource(Scheduler), seconds, call, args, entity, repeat=True)

    def tween(
        self,
        obj: object,
        seconds: float,
        ease: Ease = "linear",
        *,
        entity: int | None = None,
        **targets: Any,
    ) -> Task:
        """Move numbers, vectors, colours or rotations of `obj` from their present values.

        It takes over any attribute that an earlier tween was moving, and ends with `entity` or,
        if `obj` is an owned component, with its own.
        """
        from engine.tasks import Scheduler, Tween

        return Tween(self.resource(Scheduler), obj, seconds, ease, targets, entity)

    def start(self, script: Script, *, entity: int | None = None) -> Task:
        """Run a generator now, up to its first `yield`, and on from there as its waits end.

        It can yield `wait(seconds)`, `until(condition)`, a Task, another generator, or nothing
        for the next step. It is closed if `entity` is despawned.
        """
        from engine.tasks import Scheduler, ScriptTask

        return ScriptTask(self.resource(Scheduler), script, entity)

    def move_direction(self, action: str = "move", camera: int | None = None) -> glm.vec3:
        """Where an action points on the ground, as the camera sees it. No longer than 1."""
        from engine.cameras import level_direction, place_cameras

        camera = self.main_camera() if camera is None else camera
        eye = Transform() if camera is None else self.get(camera, Transform)
        if self.clock.steps <= 1:  # Controls first pose their cameras at the end of a step.
            place_cameras(self)
        return level_direction(eye, self.input.vector(action))

    def pick(
        self,
        point: Pair | None = None,
        *,
        camera: int | None = None,
        ignore: int | Iterable[int] | None = None,
    ) -> Hit | None:
        """What shows at a pixel of the view: by default under the cursor, or ahead if captured."""
        from engine.cameras import place_cameras

        width, height = size = self.input.size
        if point is None:
            point = (width / 2, height / 2) if self.input.captured else self.input.mouse
        x, y = point
        if camera is None:
            if self.main_camera() is None:
                raise EntityError("there is no camera to pick through: spawn a Camera")
            camera = self._camera_at(x / width, y / height)
            if camera is None:
                return None
        place_cameras(self)
        lens, transform = self.get(camera, Camera), self.get(camera, Transform)
        origin, direction = lens.ray(transform, (x, y), size)
        slant = float(sum(direction * transform.forward))
        near = (lens.near or 0.0) / slant  # What the camera clips away cannot be picked.
        far = float("inf") if lens.far is None else lens.far / slant
        hit = self.raycast(origin + direction * near, direction, far - near, ignore)
        return hit and Hit(hit.entity, hit.root, hit.point, hit.normal, hit.distance + near)

    def _camera_at(self, across: float, down: float) -> int | None:
        """The camera that is drawn on top at a place given as fractions of the view."""
        main, found = self.main_camera(), None
        for entity, camera in self.query(Camera):
            left, top, width, height = camera.viewport or (0, 0, 1, 1)
            shown = entity == main or (camera.viewport and camera.active and not camera.target)
            if shown and left <= across <= left + width and top <= down <= top + height:
                found = entity
        return found
