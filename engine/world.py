"""The public World: a scene, with shortcuts to the built-in plugins."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Self

from pyglm import glm

from engine.ecs.plugin import FOR_MODELS, built_in_plugin
from engine.input.state import Input, Pair, input_of
from engine.scene.assets import ASSETS, AssetSystem
from engine.scene.instance import ModelInstance
from engine.scene.queries import Hit
from engine.scene.scene import Scene

if TYPE_CHECKING:
    from engine.audio import Audio
    from engine.model import Model
    from engine.navigation import Navigation
    from engine.physics import Physics
    from engine.tasks import Script, Task
    from engine.tasks.easing import Ease
    from engine.tasks.scheduler import Scheduler

__all__ = ["World"]


class World(Scene):
    """Entities, their components, and the systems that run on them. Worlds are isolated."""

    def __init__(self) -> None:
        super().__init__()
        self._input = self.resource(input_of)
        self.add_plugin(ASSETS)
        self.registry.hook(ModelInstance, lambda *_: self.add_plugin(built_in_plugin(FOR_MODELS)))

    @property
    def audio(self) -> Audio:
        """Playing sounds, their volumes and buses, and listening to them in a test."""
        from engine.audio import Audio

        return self.resource(Audio)

    @property
    def input(self) -> Input:
        """What the player is doing."""
        return self._input

    @property
    def physics(self) -> Physics:
        """Gravity, and casts and overlaps against colliders."""
        from engine.physics import Physics

        return self.resource(Physics)

    @property
    def navigation(self) -> Navigation:
        """Paths on foot over the colliders."""
        from engine.navigation import Navigation

        return self.resource(Navigation)

    def _scheduler(self, real_time: bool) -> Scheduler:
        from engine.tasks.scheduler import RealTimeScheduler, Scheduler

        return self.resource(RealTimeScheduler if real_time else Scheduler)

    def after(
        self,
        seconds: float,
        call: Callable[..., object],
        *args: Any,
        entity: int | None = None,
        real_time: bool = False,
    ) -> Task:
        """Run `call(*args)` once, this much world time from now, unless `entity` is gone first.

        With `real_time`, this and the other tasks go on through a pause, at their usual speed.
        """
        from engine.tasks.timers import Timer

        return Timer(self._scheduler(real_time), seconds, call, args, entity, repeat=False)

    def every(
        self,
        seconds: float,
        call: Callable[..., object],
        *args: Any,
        entity: int | None = None,
        real_time: bool = False,
    ) -> Task:
        """Run `call(*args)` once for each such span that passes, for as long as `entity` lives."""
        from engine.tasks.timers import Timer

        return Timer(self._scheduler(real_time), seconds, call, args, entity, repeat=True)

    def tween(
        self,
        obj: object,
        seconds: float,
        ease: Ease = "linear",
        *,
        entity: int | None = None,
        real_time: bool = False,
        **targets: Any,
    ) -> Task:
        """Move numbers, vectors, colours or rotations of `obj` from their present values.

        It takes over any attribute that an earlier tween was moving, and ends with `entity` or,
        if `obj` is an owned component, with its own. Angles go the short way round.
        """
        from engine.tasks.tweens import Tween

        return Tween(self._scheduler(real_time), obj, seconds, ease, targets, entity)

    def start(self, script: Script, *, entity: int | None = None, real_time: bool = False) -> Task:
        """Run a generator now, up to its first `yield`, and on from there as its waits end.

        It can yield `wait(seconds)`, `until(condition)`, a Task, another generator, or nothing
        for the next step. It is closed if `entity` is despawned.
        """
        from engine.tasks.scripts import ScriptTask

        return ScriptTask(self._scheduler(real_time), script, entity)

    def move_direction(self, action: str = "move", camera: int | None = None) -> glm.vec3:
        """Where an action points on the ground, as the camera sees it. No longer than 1."""
        from engine.cameras.pointing import move_direction

        return move_direction(self, action, camera)

    def pick(
        self,
        point: Pair | None = None,
        *,
        camera: int | None = None,
        ignore: int | Iterable[int] | None = None,
    ) -> Hit | None:
        """What shows at a pixel of the view: by default under the cursor, or ahead if captured."""
        from engine.cameras.pointing import pick

        return pick(self, point, camera, ignore)

    def wait_for_assets(self) -> None:
        """Block until every `ModelSource` has loaded or failed. Events show in the next step."""
        AssetSystem(self).wait()

    def to_model(self, root: int | None = None) -> Model:
        """Everything, or an entity and all below it, as one model, which can be saved as .glb.

        It has the hierarchy as posed now, with meshes, materials, skins, clips, lights and cameras.
        """
        from engine.animation import Animator
        from engine.scene.to_model import to_model

        self.wait_for_assets()
        return to_model(self, root, {e: animator.clips for e, animator in self.query(Animator)})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write every entity, the settings and declared resources to a .scene file, atomically.

        It first waits for models that are loading. Systems, handlers, timers and scripts are not
        saved. A value that a scene cannot hold raises `AssetError`, and nothing is written.
        """
        from engine.saving import save_world

        self.wait_for_assets()
        save_world(self, path)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        components: Iterable[type] = (),
        *,
        skip_unknown: bool = False,
        keep_unknown: bool = False,
    ) -> Self:
        """A new world from a .scene file. Entities have the numbers that they were saved with.

        `components` are your own classes that it may hold: nothing is imported. Another class
        raises `AssetError`, as a bad file does, unless `skip_unknown` leaves it out with a warning
        or `keep_unknown` keeps it for the next save.
        """
        from engine.saving import load_world

        world = cls()
        unknown: Any = "keep" if keep_unknown else "skip" if skip_unknown else "refuse"
        load_world(world, path, components, unknown)
        return world

    def _repr_png_(self) -> bytes:
        from engine.render import Renderer

        self.wait_for_assets()
        with Renderer((640, 360)) as renderer:
            return renderer.render(self).encoded()

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle or a deep copy has what a scene has, and a subclass's own attributes."""
        from engine.saving.pickling import state_of_world

        self.wait_for_assets()
        usual = vars(World()) if type(self) is not World else vars(self)
        own = {name: value for name, value in vars(self).items() if name not in usual}
        return _blank, (type(self),), (state_of_world(self), own)

    def __setstate__(self, state: tuple[Any, dict[str, Any]]) -> None:
        from engine.saving.pickling import fill_world

        fill_world(self, state[0])
        vars(self).update(state[1])

    def __copy__(self) -> Self:
        return copy.deepcopy(self)  # Two worlds cannot share their components.


def _blank(cls: type[World]) -> World:
    World.__init__(world := cls.__new__(cls))
    return world
