"""`load`: from a path to the reader of its format."""

import importlib
import os
import re
from pathlib import Path

from engine.errors import AssetError, MissingExtraError
from engine.formats import files
from engine.formats.request import Progress, Request
from engine.formats.tangents import prepare_tangents
from engine.geometry.compiling import COMPILING, on_compile
from engine.model import Model

_OTHERS = (".stl", ".ply", ".dae", ".3ds", ".off", ".x", ".lwo", ".3mf", ".md2", ".ms3d")
_READERS = {
    ".obj": "obj",
    **dict.fromkeys((".gltf", ".glb", ".vrm"), "gltf"),
    ".fbx": "fbx",
    **dict.fromkeys(_OTHERS, "other"),
}
SUFFIXES = tuple(_READERS)

_MAYA = ("Maya", "File > Export All as FBX")
_PROJECT_FILES = {
    ".blend": ("Blender", "File > Export > glTF 2.0 (.glb)"),
    ".max": ("3ds Max", "File > Export as FBX or glTF"),
    ".ma": _MAYA,
    ".mb": _MAYA,
    ".c4d": ("Cinema 4D", "File > Export > glTF or FBX"),
}


def load(
    path: str | os.PathLike[str],
    cache: bool = True,
    *,
    encoding: str = "utf-8",
    scene: int | str | None = None,
    progress: Progress | None = None,
) -> Model:
    """Read a model file into a new `Model`. Needs no GL, and any thread may call it.

    `cache` keeps the results of slow imports on disk. `encoding` is that of the names in a text
    format, `scene` picks one of a glTF file's scenes, and `progress(fraction, doing)` is told how
    far the work is. Raises `AssetError`.
    """
    b"\0\0\0\0".decode(encoding, "replace")  # A misspelt encoding is the caller's mistake.
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", os.fspath(path)):
        raise AssetError(path, "a URL is never opened: download the file and give its path")
    file = Path(path)
    files.require_file(file)
    module = _reader_of(file)
    files.forget_listings()
    reached = 0.0

    def report(fraction: float, doing: str) -> None:
        nonlocal reached
        reached = fraction
        if progress:
            progress(fraction, doing)

    request = Request(file, cache, encoding, scene, report)
    try:
        with on_compile(lambda: report(reached, COMPILING)):
            model: Model = importlib.import_module(f"engine.formats.{module}").read(request)
            if cache:
                prepare_tangents(model)
    except OSError as error:
        raise AssetError(error.filename or file, error.strerror or str(error)) from error
    except (ValueError, MissingExtraError) as error:
        raise AssetError(file, str(error)) from error
    except MemoryError as error:
        raise AssetError(file, "there is not enough memory for this model") from error
    model.path, model.name = file.absolute(), file.stem
    model.sources = list(dict.fromkeys(source.absolute() for source in (file, *model.sources)))
    options = {"encoding": encoding, "scene": scene}
    model.load_options = {k: v for k, v in options.items() if v != getattr(Request, k)}
    request.progress(1.0, "done")
    return model


def _reader_of(file: Path) -> str:
    suffix = file.suffix.lower()
    if suffix in _PROJECT_FILES:
        program, menu = _PROJECT_FILES[suffix]
        raise AssetError(
            file, f"only {program} reads its project files: export it from there with {menu}"
        )
    if suffix not in _READERS:
        raise AssetError(file, f"not a model format that can be read: {' '.join(SUFFIXES)}")
    return _READERS[suffix]
