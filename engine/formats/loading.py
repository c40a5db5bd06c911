"""`load`: from a path to the reader of its format."""

import inspect
import os
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from engine.errors import AssetError, MissingExtraError
from engine.formats import files
from engine.formats.placement import Placement
from engine.formats.request import Progress
from engine.formats.tangents import prepare_tangents
from engine.geometry.compiling import COMPILING, on_compile
from engine.model import Model, Texture
from engine.model.format_table import READERS, handler_for
from engine.model.origin import LoadRecord

_MAYA = ("Maya", "File > Export All as FBX")
_PROJECT_FILES = {
    ".blend": ("Blender", "File > Export > glTF 2.0 (.glb)"),
    ".max": ("3ds Max", "File > Export as FBX or glTF"),
    ".ma": _MAYA,
    ".mb": _MAYA,
    ".c4d": ("Cinema 4D", "File > Export > glTF or FBX"),
}


def load(
    path: str | os.PathLike[str] | bytes | BinaryIO,
    cache: bool = True,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    scene: int | str | None = None,
    keep_order: bool = False,
    origin: Sequence[float] | None = None,
    up: str = "y",
    scale: float = 1.0,
    height: float | None = None,
    lights: bool = True,
    components: Sequence[type] = (),
    progress: Progress | None = None,
) -> Model:
    """Read a model from a path, bytes or a binary file. Needs no GL, and any thread may call it.

    `cache` keeps the results of slow imports on disk. `format` is the suffix that bytes would have,
    `encoding` that of the names in a text format, and `scene` one of a glTF file's scenes.
    `keep_order` keeps the file's vertices as they are. `origin` is the point of the file to put at
    (0, 0, 0), and `up` its axis to turn upward. `height` scales the model to that many metres and
    stands it on the origin. `progress(fraction, doing)` is told how far the work is.
    A .scene file gives a prefab, and `components` are your own classes that it may hold.
    Raises `AssetError`.
    """
    b"\0\0\0\0".decode(encoding, "replace")  # A misspelt encoding is the caller's mistake.
    placement = Placement(origin, up, scale, height, lights)
    options: dict[str, Any] = {
        "cache": cache,
        "encoding": encoding,
        "scene": scene,
        "keep_order": keep_order,
        "components": components,
    }
    if isinstance(path, str | os.PathLike):
        if format is not None:
            raise ValueError("format is for bytes: a path's suffix gives its format")
        if re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", os.fspath(path)):
            raise AssetError(path, "a URL is never opened: download the file and give its path")
        model = _read(Path(path), options, placement, progress)
        usual = inspect.signature(load).parameters
        given = options | vars(placement) | {"cache": True, "components": ()}
        model.load_options = {k: v for k, v in given.items() if v != usual[k].default}
        LoadRecord(model)
    else:
        model = _read_bytes(path, format, lambda file: _read(file, options, placement, progress))
    if progress:
        progress(1.0, "done")
    return model


def _read_bytes(source: Any, suffix: str | None, read: Callable[[Path], Model]) -> Model:
    """Readers take paths, so the bytes get a file in an empty folder for as long as that takes."""
    content = source.read() if hasattr(source, "read") else source
    if not isinstance(content, bytes | bytearray | memoryview):
        raise TypeError(f"load takes a path, bytes or a binary file, not {type(source).__name__}")
    suffix = (
        suffix or Path(str(getattr(source, "name", ""))).suffix or ".glb" * (content[:4] == b"glTF")
    )
    if not (suffix := suffix.removeprefix(".")).isalnum():
        raise ValueError("say which format the bytes are in, as in load(data, format='obj')")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "bytes", f"model.{suffix}")
        file.parent.mkdir()
        file.write_bytes(content)
        try:
            model = read(file)
        except AssetError as error:
            raise AssetError(f"<{suffix} bytes>", error.cause, error.line, error.place) from error
    model.path, model.sources = None, model.sources[1:]
    return model


def _read(
    file: Path, options: dict[str, Any], placement: Placement, progress: Progress | None
) -> Model:
    files.require_file(file)
    if file.suffix.lower() in _PROJECT_FILES.keys() - READERS:
        program, menu = _PROJECT_FILES[file.suffix.lower()]
        raise AssetError(file, f"only {program} reads its project files: export it with {menu}")
    read = handler_for(file, READERS)
    files.forget_listings()
    reached = 0.0

    def report(fraction: float, doing: str) -> None:
        nonlocal reached
        reached = fraction
        if progress:
            progress(fraction, doing)

    offered, named = options | {"progress": report}, inspect.signature(read).parameters
    try:
        with on_compile(lambda: report(reached, COMPILING)):
            model = read(file, **{name: offered[name] for name in offered.keys() & named})
            if not isinstance(model, Model):
                raise TypeError(f"the reader of {file.suffix} files must return a Model")
            placement.apply(model)
            if options["cache"]:
                prepare_tangents(model)
    except OSError as error:
        raise AssetError(error.filename or file, error.strerror or str(error)) from error
    except (ValueError, MissingExtraError) as error:
        raise AssetError(file, str(error)) from error
    except MemoryError as error:
        raise AssetError(file, "there is not enough memory for this model") from error
    model.path, model.name = file.absolute(), file.stem
    model.sources = list(dict.fromkeys(source.absolute() for source in (file, *model.sources)))
    _mark_foreign_images(model, file)
    for material in model.materials:
        material.loaded_alpha = material.color.a
    return model


def _mark_foreign_images(model: Model, file: Path) -> None:
    """A stranger's model can name any picture on this machine, and an export gets passed on."""
    others = (p for p in model.sources[1:] if p.suffix.lower() != ".mtl")
    if not (strays := [p for p in others if not files.belongs_with(file, p)]):
        return
    for value in (v for material in model.materials for v in material.settings.values()):
        # An image with no file of its own may have been made from a stray one.
        if isinstance(value, Texture) and value.image.path in (None, *strays):
            value.image.foreign = (value.image.path or strays[0]).resolve()
