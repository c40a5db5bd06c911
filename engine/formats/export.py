"""`Model.save`: from a path to the writer of its format."""

import importlib
import os
from collections.abc import Callable
from pathlib import Path

from engine.errors import AssetError
from engine.formats.files import belongs_with, write_atomically
from engine.model import Model

_WRITERS = {".glb": "gltf", ".obj": "obj"}


def save(model: Model, path: Path) -> list[str]:
    """Write the model and the files that go with it. Returns what the format could not hold."""
    if path.suffix.lower() not in _WRITERS:
        raise AssetError(path, f"a model is saved as {' or '.join(_WRITERS)}")
    writer = importlib.import_module(f"engine.formats.{_WRITERS[path.suffix.lower()]}.writer")
    is_source = source_test(model)
    _require_new(path, is_source)
    _require_own_files(model)
    files, notes = writer.write(model, path)
    for file in files:
        _require_new(file, is_source)
    files[path] = files.pop(path)  # Last, so that whoever sees it finds the others in place.
    write_atomically(files)
    return list(notes)


def source_test(model: Model) -> Callable[[Path], bool]:
    """A test of whether a path is a file that the model was read from, under any name."""
    sources = {_identity(path) for path in model.sources} - {None}
    return lambda path: _identity(path) in sources


def _identity(path: Path) -> tuple[int, int | Path] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino or path.resolve()  # Some drives number no files.


def _require_own_files(model: Model) -> None:
    """A stranger's model can name any picture on this machine, and an export gets passed on."""
    if model.path is None:
        return
    owners = [model.path, *(file for file in model.sources if file.suffix.lower() == ".mtl")]
    for file in model.sources:
        if not any(belongs_with(owner, file) for owner in owners):
            raise AssetError(
                model.path,
                f"it names {os.path.realpath(file)}, which is outside its folder and is not copied "
                "into an export: if that is its texture, put a copy beside the model",
            )


def _require_new(path: Path, is_source: Callable[[Path], bool]) -> None:
    if is_source(path):
        raise AssetError(path, "the model was read from this file: save it under another name")
