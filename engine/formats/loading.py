"""`load`: from a path to the reader of its format."""

import inspect
import math
import os
import re
from collections.abc import Sequence
from pathlib import Path

from engine.errors import AssetError, MissingExtraError
from engine.formats import files
from engine.formats.placement import far_origin, move_origin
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
    path: str | os.PathLike[str],
    cache: bool = True,
    *,
    encoding: str = "utf-8",
    scene: int | str | None = None,
    origin: Sequence[float] | None = None,
    components: Sequence[type] = (),
    progress: Progress | None = None,
) -> Model:
    """Read a model file into a new `Model`. Needs no GL, and any thread may call it.

    `cache` keeps the results of slow imports on disk. `encoding` is that of the names in a text
    format, `scene` picks one of a glTF file's scenes, `origin` is the point of the file to put at
    (0, 0, 0), and `progress(fraction, doing)` is told how far the work is. Raises `AssetError`.
    A .scene file gives a prefab, and `components` are your own classes that it may hold.
    """
    b"\0\0\0\0".decode(encoding, "replace")  # A misspelt encoding is the caller's mistake.
    if origin is not None:
        origin = list(map(float, origin))
        if len(origin) != 3 or not math.isfinite(sum(origin)):
            raise ValueError(f"origin is three finite numbers, not {origin}")
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", os.fspath(path)):
        raise AssetError(path, "a URL is never opened: download the file and give its path")
    file = Path(path)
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

    offered = {"cache": cache, "encoding": encoding, "scene": scene, "progress": report}
    offered["components"] = components
    named = inspect.signature(read).parameters
    try:
        with on_compile(lambda: report(reached, COMPILING)):
            model = read(file, **{name: offered[name] for name in offered.keys() & named})
            if not isinstance(model, Model):
                raise TypeError(f"the reader of {file.suffix} files must return a Model")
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
    _mark_foreign_images(model, file)
    usual = {"encoding": "utf-8", "scene": None}
    model.load_options = {name: offered[name] for name in usual if offered[name] != usual[name]}
    if origin is not None:
        move_origin(model, origin)
        model.load_options["origin"] = origin
    if (far := far_origin(model)) is not None:
        middle = ", ".join(f"{x:.0f}" for x in far + (origin or 0))
        model.warnings.append(
            f"it lies too far from the origin to be drawn or simulated there: give load "
            f"origin=({middle}), and the same for its neighbours"
        )
    for material in model.materials:
        material.loaded_alpha = material.color.a
    LoadRecord(model)
    report(1.0, "done")
    return model


def _mark_foreign_images(model: Model, file: Path) -> None:
    """A stranger's model can name any picture on this machine, and an export gets passed on."""
    strays = [
        p for p in model.sources if p.suffix.lower() != ".mtl" and not files.belongs_with(file, p)
    ]
    for value in (v for material in model.materials for v in material.settings.values()):
        # An image with no file of its own may have been made from a stray one.
        if strays and isinstance(value, Texture) and value.image.path in (None, *strays):
            value.image.foreign = (value.image.path or strays[0]).resolve()
