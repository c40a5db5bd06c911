"""What `World.save` and `World.load` do."""

from __future__ import annotations

import gc
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from engine.errors import printable
from engine.saving import scene_file
from engine.saving.capture import capture
from engine.saving.model_edits import ModelEdits
from engine.saving.restore import restore
from engine.saving.snapshot import Place, SceneMemory
from engine.scene.scene import Scene


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A save or a load makes many objects and no garbage."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def save_world(scene: Scene, path: str | os.PathLike[str]) -> None:
    """Save atomically. Raises `AssetError`, having written nothing."""
    place, edits, names = Place(Path(path)), ModelEdits(), scene.resource(SceneMemory).asset_names
    with _without_collecting():
        names.update(scene_file.write(capture(scene, edits, place), edits, place, names))


def load_world(
    scene: Scene,
    path: str | os.PathLike[str],
    components: Iterable[Any],
    unknown: scene_file.Unknown,
) -> None:
    """Fill a new, empty world from a file. Raises `AssetError`."""
    place, notes = Place(Path(path)), list[str]()
    with _without_collecting():
        snapshot, names = scene_file.read(place, components, unknown, notes.append)
        restore(scene, snapshot, place, notes.append)
    scene.resource(SceneMemory).asset_names.update(names)
    for note in dict.fromkeys(notes):
        warnings.warn(printable(f"{place.path}: {note}"), stacklevel=3)
