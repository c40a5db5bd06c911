"""Which function reads, and which writes, each kind of model file."""

import pkgutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeAlias

from engine.errors import AssetError

Handler: TypeAlias = Callable[..., Any] | str  # A function, or its "module:name".

READERS: dict[str, Handler] = {}  # By lower-case suffix, with its dot.
WRITERS: dict[str, Handler] = {}


def register_format(
    suffixes: str | Iterable[str], *, read: Handler | None = None, write: Handler | None = None
) -> None:
    """Have `load` call `read(path) -> Model`, and `Model.save` call `write(model, path)`.

    `read` is also given those of `load`'s keywords that it names. `write` may return notes on
    what was lost. Either may be "module:name", imported on first use. The latest call wins.
    """
    names = [suffixes] if isinstance(suffixes, str) else list(suffixes)
    names = [f".{name.lower().removeprefix('.')}" for name in names]
    if not names or not all(name[1:].replace("_", "").isalnum() for name in names):
        raise ValueError(f"suffixes are endings such as '.xyz', not {suffixes!r}")
    given = [(table, f) for table, f in ((READERS, read), (WRITERS, write)) if f is not None]
    if not given or not all(callable(f) or isinstance(f, str) for _, f in given):
        raise TypeError("a format needs a function as read=, as write= or as both")
    for table, handler in given:
        table.update(dict.fromkeys(names, handler))


def handler_for(path: Path, table: dict[str, Handler]) -> Callable[..., Any]:
    """The function in `READERS` or `WRITERS` for this file. Raises `AssetError`."""
    handler = table.get(path.suffix.lower())
    if handler is None and table is WRITERS:
        raise AssetError(path, f"a model is saved as {' or '.join(sorted(table))}")
    if handler is None:
        raise AssetError(path, f"not a model format that can be read: {' '.join(table)}")
    return pkgutil.resolve_name(handler) if isinstance(handler, str) else handler


register_format(".obj", read="engine.formats.obj.reader:read")
register_format(".obj", write="engine.formats.obj.writer:write")
register_format((".gltf", ".glb", ".vrm"), read="engine.formats.gltf.reader:read")
register_format(".glb", write="engine.formats.gltf.writer:write")
register_format(".scene", read="engine.saving.prefab:read")
register_format(".fbx", read="engine.formats.fbx:read")
register_format(".dae", read="engine.formats.collada.reader:read")
register_format(".3mf", read="engine.formats.threemf.reader:read")
register_format(".ply", read="engine.formats.scans.ply:read")
register_format(".stl", read="engine.formats.scans.stl:read")
register_format(".off", read="engine.formats.scans.off:read")
register_format((".3ds", ".x", ".lwo", ".md2", ".ms3d"), read="engine.formats.other:read")
