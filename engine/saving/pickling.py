"""A world as `pickle` and `copy.deepcopy` take it: what a scene holds, with no need of any file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from engine.formats import files
from engine.model.origin import ORIGINS
from engine.saving.capture import capture
from engine.saving.decoder import file_fields
from engine.saving.model_edits import UNAPPLIED, ModelEdits
from engine.saving.placeholders import PLACEHOLDERS
from engine.saving.restore import restore
from engine.saving.snapshot import Place, SceneMemory, Snapshot
from engine.scene import ModelSource
from engine.scene.scene import Scene
from engine.schema import Record

_NOWHERE = Path("<a copy of a world>")


class _Files(dict[Path, bytes]):
    """Files that fields name, such as fonts. They are at hand as soon as this is unpickled."""

    def __reduce__(self) -> tuple[Any, ...]:
        return files.carry, (dict(self),)


def state_of_world(scene: Scene) -> tuple[Any, ...]:
    """Its own objects, for the caller to copy."""
    snapshot = capture(scene, ModelEdits(), Place(_NOWHERE), as_objects=True)
    named = {path: files.read_bytes(path) for path in _paths(scene, snapshot) if path.is_file()}
    placeholders = [(each, ORIGINS.get(each)) for each in PLACEHOLDERS]
    unapplied = {model: UNAPPLIED[model] for model in snapshot.outlines if model in UNAPPLIED}
    names = dict(scene.resource(SceneMemory).asset_names)
    return _Files(named), snapshot, placeholders, unapplied, names


def fill_world(scene: Scene, state: tuple[Any, ...]) -> None:
    """Give a new world a copy of what `state_of_world` gave."""
    _, snapshot, placeholders, unapplied, names = state
    for placeholder, origin in placeholders:
        PLACEHOLDERS.add(placeholder)
        ORIGINS.update({placeholder: origin} if origin else {})
    UNAPPLIED.update(unapplied)
    restore(scene, snapshot, Place(_NOWHERE), lambda note: None)
    scene.resource(SceneMemory).asset_names.update(names)


def _paths(scene: Scene, snapshot: Snapshot) -> set[Path]:
    components = (c for state in snapshot.entities.values() for c in state.components.values())
    holders: list[Any] = [
        each
        for each in (*components, *scene.resources.values())
        if isinstance(each, Record) and not isinstance(each, ModelSource)  # Its model is here.
    ]
    values = (getattr(each, name) for each in holders for name in file_fields(each.__class__))
    return {value for value in values if isinstance(value, Path)}
