"""How a scene refers to other files, so that it finds them after a move."""

from __future__ import annotations

import importlib.util
import os
from functools import cache, cached_property
from pathlib import Path

from engine.formats.files import belongs_with

_PROJECT_MARKS = (".git", "pyproject.toml")

_unfound: dict[Path, str] = {}  # The second paths of missing files, for the next save.


class Paths:
    """The references of one scene file, for one save or load.

    A reference is a path from the scene's folder. A file outside that folder may stay put when
    the scene moves, so it has a second path, from the first of `_anchors` that it is under.
    """

    def __init__(self, scene: Path) -> None:
        self._folder = (scene.resolve() if scene.is_symlink() else scene.absolute()).parent

    @cached_property
    def _anchors(self) -> dict[str, Path]:
        """These keep the text the same on everyone's machine, and the user's name out of it."""
        folders = (real := self._folder.resolve(), *real.parents)
        marked = (f for f in folders if any(os.path.lexists(f / m) for m in _PROJECT_MARKS))
        anchors = {"<project>": next(marked, None), "~": Path(os.path.expanduser("~"))}  # noqa: PTH111
        return {name: folder.resolve() for name, folder in anchors.items() if folder}

    def reference(self, path: Path) -> dict[str, str]:
        real = path.resolve()
        if real.is_relative_to(_bundle()):
            return {"$bundled": real.relative_to(_bundle()).as_posix()}
        try:
            relative = Path(os.path.relpath(path, self._folder))
            if (self._folder / relative).resolve() != real:  # A link is in the way.
                relative = Path(os.path.relpath(real, self._folder.resolve()))
        except ValueError:  # It is on another drive.
            return {"$file": path.as_posix()}
        if path in _unfound and not os.path.lexists(path):
            return {"$file": relative.as_posix(), "or": _unfound[path]}
        if relative.parts[:1] != ("..",):
            return {"$file": relative.as_posix()}
        anchors = self._anchors.items()
        under = (name / real.relative_to(f) for name, f in anchors if real.is_relative_to(f))
        return {"$file": relative.as_posix(), "or": next(under, real).as_posix()}

    def belongs(self, path: Path) -> bool:
        """Whether a file is the scene's to pass on, and not just any that it names."""
        trees = (_bundle(), self._anchors.get("<project>"))
        shared = (tree for tree in trees if tree and tree != self._anchors["~"])
        return belongs_with(self._folder / "a.scene", path) or any(
            map(path.resolve().is_relative_to, shared)
        )

    def find(self, relative: str, other: str | None = None) -> Path:
        """The file of a reference. If neither path leads to one, the first."""
        path = self._folder / local(relative)
        plain = Path(os.path.normpath(path))  # As it was saved, unless a link is in the way.
        if plain == path or os.path.realpath(plain) == os.path.realpath(path):
            path = plain
        if other is None or os.path.lexists(path):
            return path
        anchor, _, rest = local(other).partition("/")
        anchors = self._anchors | {"<bundled>": _bundle()}
        second = anchors[anchor] / local(rest) if anchor in anchors else Path(other)
        if second.is_absolute() and os.path.lexists(second):
            return second
        _unfound[path] = other
        return path


def bundled(name: str) -> Path:
    """A file of `engine.assets`."""
    return _bundle() / local(name)


@cache
def _bundle() -> Path:
    """Found without an import, which would put all of it in every frozen game."""
    spec = importlib.util.find_spec("engine.assets")
    origin = spec and spec.origin
    return (Path(origin).parent if origin else Path(__file__).parents[1] / "assets").resolve()


def local(path: str) -> str:
    if path.replace("\\", "/").startswith(("//", "/??/")):
        raise ValueError(f"{path!r} is on a network or a device, and is never opened")
    return path
