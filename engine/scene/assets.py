"""Loading models while frames go on."""

from __future__ import annotations

import codecs
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from engine.ecs.owned import Owned
from engine.ecs.simulation import EngineSystem
from engine.errors import AssetError
from engine.model.model import Model
from engine.scene.instance import layout_of
from engine.scene.scene import Scene
from engine.scene.transform import Transform

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor


class ModelSource(Owned):
    """An owned component that loads a file in the background, with `load`'s `options`.

    Its entity then becomes the root of the model, and `ModelLoaded` or `ModelFailed` is emitted.
    """

    requires = (Transform,)

    def __init__(self, path: str | os.PathLike[str], **options: Any) -> None:
        unknown = options.keys() - {"cache", "encoding", "scene"}
        if unknown:
            raise TypeError(f"ModelSource has no option {unknown.pop()!r}")
        codecs.lookup(options.get("encoding", "utf-8"))
        self.path, self.options = Path(path).absolute(), options
        self.state: Literal["loading", "loaded", "failed"] = "loading"
        self.progress = 0.0

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), self.path, **self.options), ()

    def __repr__(self) -> str:
        return f"<ModelSource {self.path.name}: {self.state}>"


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
            part.mesh.shaded_by(part.material.look)


class Loads:
    """A world's files that are on their way."""

    def __init__(self, scene: Scene) -> None:
        self.asked: dict[int, ModelSource] = {}
        self.jobs: dict[tuple[Path, str], _Job] = {}
        scene.watch(ModelSource, self._ask, self._withdraw)

    def _ask(self, entity: int, source: ModelSource) -> None:
        source.state, source.progress = "loading", 0.0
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
        for entity, source in loads.asked.items():
            key = _key(source)
            if key not in loads.jobs:
                loads.jobs[key] = _Job(source)
            loads.jobs[key].waiting[entity] = source
        loads.asked.clear()
        for key, job in list(loads.jobs.items()):
            if not (wait or job.future.done()):
                for source in job.waiting.values():
                    source.progress = job.progress
            elif loads.jobs.pop(key, None):
                for entity, source in job.waiting.items():
                    if self.world.try_get(entity, ModelSource) is source:
                        self._deliver(entity, source, job.future)

    def _deliver(self, entity: int, source: ModelSource, future: Future[Model]) -> None:
        try:
            model = future.result()
        except AssetError as error:
            source.state = "failed"
            self.world.emit(ModelFailed(entity, source.path, error))
        else:
            source.state, source.progress = "loaded", 1.0
            self.world.add(entity, model)
            self.world.emit(ModelLoaded(entity, model))
