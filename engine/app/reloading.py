"""Bringing edited models, textures and shaders into a running world."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from engine.app.in_use import images_and_code
from engine.app.notices import tell
from engine.app.swapping import swap_model
from engine.app.watching import Watcher
from engine.errors import AssetError, MissingExtraError
from engine.formats import load
from engine.model.model import Model
from engine.model.pixels import Pixels
from engine.model.shader import Code
from engine.scene.assets import ModelLoaded, prepare
from engine.scene.instance import ModelInstance
from engine.scene.scene import Scene

_SURVEY_EVERY = 0.5  # Seconds between looks for files that have come into use.


class Reloader:
    """Files are read on a thread, in order; the world changes only between frames."""

    def __init__(self) -> None:
        self._watcher = Watcher()
        self._worker = ThreadPoolExecutor(1, "reloader")
        self._jobs: list[tuple[Future[Any], Callable[[Any], None]]] = []
        self._next_survey = 0.0
        self._world: Scene | None = None
        self._edited: set[Path] = set()  # Since the window opened.
        self._instances_as_of: object = None

    def update(self, world: Scene) -> None:
        saved = self._watcher.saved()
        self._edited |= saved
        if world is not self._world:  # It may have missed edits while another was showing.
            self._world, self._instances_as_of, self._next_survey = world, None, 0.0
            saved = self._edited
        if time.monotonic() >= self._next_survey:
            self._next_survey = time.monotonic() + _SURVEY_EVERY
            self._survey(world)
        if saved:
            self._start(world, {file for file in saved if file.exists()})
        while self._jobs and self._jobs[0][0].done():
            future, finish = self._jobs.pop(0)
            try:
                finish(future.result())
            except (AssetError, ValueError) as error:
                tell(f"not reloaded: {error}")

    def _survey(self, world: Scene) -> None:
        files = [asset.path for asset in images_and_code(world) if asset.path]
        instances = world.registry.selection((ModelInstance,))
        instances.update()
        if instances.version != self._instances_as_of:
            self._instances_as_of = instances.version
            files += [file for model in _models(world) for file in model.sources]
        self._watcher.add(files)

    def _start(self, world: Scene, saved: set[Path]) -> None:
        images: dict[Path, list[Pixels]] = {}
        for asset in images_and_code(world):
            if asset.path and asset.path in saved:
                if isinstance(asset, Code):
                    self._submit(asset.reload, lambda _: None)
                else:
                    images.setdefault(asset.path, []).append(asset)
        # A model's own images come with it, as it may have made others from them.
        reads = {file: self._submit(partial(Pixels.read, file), partial(_repaint, sharers))
                 for file, sharers in images.items()}  # fmt: skip
        by_file = {_origin(m): m for m in _models(world) if m.path and saved & {*m.sources}}
        for model in by_file.values():
            needs = [reads[file] for file in model.sources if file in reads]
            self._submit(partial(_load_again, model, needs), partial(_replace, world, model))

    def _submit(self, read: Callable[[], Any], finish: Callable[[Any], None]) -> Future[Any]:
        self._jobs.append((future := self._worker.submit(read), finish))
        return future

    def close(self) -> None:
        self._watcher.close()
        self._worker.shutdown(wait=False, cancel_futures=True)


def start_reloader(wanted: bool | None, cleanup: ExitStack) -> Reloader | None:
    """None for `wanted` means: if the extra is installed."""
    try:
        return None if wanted is False else cleanup.enter_context(closing(Reloader()))
    except MissingExtraError:
        if wanted:
            raise
        return None


def _models(world: Scene) -> set[Model]:
    return {instance.model for instance in world.registry.by_entity(ModelInstance).values()}


def _origin(model: Model) -> tuple[Path | None, str]:
    return model.path, repr(model.load_options)


def _repaint(sharers: list[Pixels], new: Pixels) -> None:
    for pixels in sharers:
        if pixels.path == new.path:  # Unless the program has painted it meanwhile.
            pixels.update(new.array)
            pixels.path, pixels.encoded = new.path, new.encoded


def _load_again(old: Model, images: list[Future[Pixels]]) -> Model | None:
    if any(read.exception() for read in images):
        return None  # It would load with a texture missing.
    assert old.path
    model = load(old.path, **old.load_options)
    prepare(model)
    return model


def _replace(world: Scene, old: Model, new: Model | None) -> None:
    if new is None:
        return
    for warning in [warning for warning in new.warnings if warning not in old.warnings]:
        tell(f"{new.path}: {warning}")
    # A file that the model lacks just now is still worth watching.
    new.sources += [file for file in old.sources if file not in new.sources]
    for root, instance in world.query(ModelInstance):
        if _origin(instance.model) == _origin(old):
            swap_model(world, root, new)
            world.emit(ModelLoaded(root, new))
