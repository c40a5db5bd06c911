"""Loading models while frames go on."""

from __future__ import annotations

import codecs
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from engine.ecs import EngineSystem, Plugin, Stage, System
from engine.ecs.callbacks import CallbackQueue
from engine.errors import AssetError
from engine.model.model import Model
from engine.scene.instance import ModelInstance, layout_of
from engine.scene.scene import Scene
from engine.scene.transform import Transform
from engine.schema import Component, Field, checks, field
from engine.schema.vectors import Vector, xyz

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor


def _encoding(name: str) -> str:
    codecs.lookup(name)
    return name


class ModelSource(Component):
    """An owned component that loads a file in the background, with `load`'s options.

    Its entity then becomes the root of the model, and `ModelLoaded` or `ModelFailed` is emitted.
    """

    requires = (Transform,)

    path: Field[Path, str | os.PathLike[str]] = field(
        convert=checks.naming(lambda path: Path(path).absolute()), readonly=True
    )
    _: KW_ONLY
    cache: bool | None = field(None, readonly=True)
    encoding: str | None = field(None, convert=checks.naming(_encoding), readonly=True)
    scene: int | str | None = field(None, readonly=True)
    origin: Vector | None = field(None, convert=xyz, readonly=True)
    keep_order: bool | None = field(None, readonly=True)
    up: str | None = field(None, readonly=True)
    scale: float | None = field(None, above=0, readonly=True)
    height: float | None = field(None, above=0, readonly=True)
    lights: bool | None = field(None, readonly=True)
    state: Literal["loading", "loaded", "failed"] = field("loading", readonly=True)
    progress: float = field(0.0, readonly=True, saved=False, doc="From 0 to 1.")

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that `load` is given."""
        given = self.to_state().items()
        return {k: v for k, v in given if v is not None and k not in ("path", "state")}


@dataclass(frozen=True)
class ModelLoaded:
    """An event: `entity` is now the root of `model`."""

    entity: int
    model: Model


@dataclass(frozen=True)
class ModelFailed:
    """An event: the file of `entity`'s ModelSource could not be loaded."""

    entity: int
    path: Path
    error: AssetError


@cache
def _workers() -> ThreadPoolExecutor:
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(2, "model-loader")


class _Yielding:
    """Every GL and numpy call gives up the GIL, and waits a switch interval to win it back from
    a loader. At Python's usual 5 ms, a frame of 200 calls would take a second."""

    def __init__(self) -> None:
        self._lock, self._loaders, self._usual = threading.Lock(), 0, 0.0

    @contextmanager
    def often(self) -> Iterator[None]:
        with self._lock:
            self._loaders += 1
            if self._loaders == 1:
                self._usual = sys.getswitchinterval()
                sys.setswitchinterval(1e-5)
        try:
            yield
        finally:
            with self._lock:
                self._loaders -= 1
                if not self._loaders:
                    sys.setswitchinterval(self._usual)


_yielding = _Yielding()


class _Job:
    """One file on its way, for every entity that asked for it meanwhile."""

    def __init__(self, source: ModelSource) -> None:
        self.waiting: dict[int, ModelSource] = {}
        self.progress = 0.0
        self.future: Future[Model] = _workers().submit(self._load, source.path, source.options)

    def _load(self, path: Path, options: dict[str, Any]) -> Model:
        from engine.formats import load

        with _yielding.often():
            model = load(path, progress=lambda done, _: setattr(self, "progress", done), **options)
            try:
                prepare(model)
            except ValueError as error:
                raise AssetError(path, str(error)) from error
        return model


def prepare(model: Model) -> None:
    """Do now the slow work that a model's first frame would need."""
    layout_of(model)
    for node in model.nodes:
        for part in node.parts:
            _ = part.mesh.bounds, part.mesh.flat or part.mesh.normals
            part.mesh.shaded_by(part.material.key)


class Loads:
    """A world's files that are on their way."""

    def __init__(self, scene: Scene) -> None:
        self.asked: dict[int, ModelSource] = {}
        self.jobs: dict[tuple[Path, str], _Job] = {}
        self._instances = scene.registry.by_entity(ModelInstance)
        scene.registry.hook(ModelSource, self._ask, self._withdraw)

    def _ask(self, entity: int, source: ModelSource) -> None:
        is_built = entity in self._instances or source.path.suffix.lower() == ".scene"
        if source.state == "loaded" and is_built:  # It is a clone, or was saved.
            vars(source).update(progress=1.0)
        else:
            vars(source).update(state="loading", progress=0.0)
            self.asked[entity] = source

    def _withdraw(self, entity: int, source: ModelSource) -> None:
        self.asked.pop(entity, None)
        job = self.jobs.get(_key(source))
        if job and job.waiting.pop(entity, None) and not job.waiting:
            self.jobs.pop(_key(source)).future.cancel()


def _key(source: ModelSource) -> tuple[Path, str]:
    return source.path, repr(source.options)


class AssetSystem(EngineSystem[Scene]):
    """Starts the loads that ModelSources ask for, and spawns those that have finished."""

    def process(self, dt: float = 0.0, *, wait: bool = False) -> None:
        """With `wait`, block until every load has ended."""
        loads = self.world.resource(Loads)
        if not (loads.asked or loads.jobs):
            return
        for entity, source in loads.asked.items():
            key = _key(source)
            if key not in loads.jobs:
                loads.jobs[key] = _Job(source)
            loads.jobs[key].waiting[entity] = source
        loads.asked.clear()
        calls = CallbackQueue()  # A handler that raises must not cost another entity its model.
        with calls:
            for key, job in list(loads.jobs.items()):
                if wait or job.future.done():
                    del loads.jobs[key]
                    calls.waiting += [(self._deliver, (*at, job)) for at in job.waiting.items()]
                else:
                    for source in job.waiting.values():
                        vars(source).update(progress=job.progress)

    def wait(self) -> None:
        """Internal: block until no load is left, not even one that a handler has just started."""
        loads = self.world.resource(Loads)
        while loads.asked or loads.jobs:
            self.process(wait=True)

    def _deliver(self, entity: int, source: ModelSource, job: _Job) -> None:
        if self.world.try_get(entity, ModelSource) is not source:
            return
        try:
            model = job.future.result()
        except Exception as error:
            vars(source).update(state="failed")
            if not isinstance(error, AssetError):  # The program's mistake, and not the file's.
                raise
            self.world.emit(ModelFailed(entity, source.path, error))
        else:
            vars(source).update(state="loaded", progress=1.0)
            self.world.add(entity, model)
            self.world.emit(ModelLoaded(entity, model))


ASSETS = Plugin(
    "assets",
    components=[ModelSource],
    resources=[Loads],
    systems=[System(AssetSystem, Stage.INPUT, "before")],
)
