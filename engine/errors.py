"""The exceptions that users catch."""

import importlib
import os
import sys
from collections.abc import Iterable
from types import ModuleType

__all__ = ["AssetError", "ContextError", "EntityError", "MissingExtraError", "ShaderError"]

# Each extra's modules, and the packages that they come in.
EXTRAS = {
    "compressed": {"DracoPy": "DracoPy", "meshopt": "meshopt", "opengl_basisu": "opengl-basisu"},
    "editor": {"imgui_bundle": "imgui-bundle"},
    "exr": {"OpenEXR": "OpenEXR"},
    "fbx": {"ufbx": "ufbx"},
    "formats": {"assimp_py": "assimp-py"},
    "notebook": {"jupyter_rfb": "jupyter-rfb"},
    "physics": {"rapier3d": "rapier3d"},
    "reload": {"watchfiles": "watchfiles"},
    "video": {"imageio_ffmpeg": "imageio-ffmpeg"},
}


class AssetError(Exception):
    """A file cannot be read or written. Prints as one line: `file:line: place: cause`."""

    def __init__(
        self, path: str | os.PathLike[str], cause: str, line: int | None = None, place: str = ""
    ) -> None:
        super().__init__(path, cause, line, place)
        self.path, self.cause, self.line, self.place = os.fspath(path), cause, line, place

    def __str__(self) -> str:
        where = self.path if self.line is None else f"{self.path}:{self.line}"
        return printable(": ".join(part for part in (where, self.place, self.cause) if part))


class EntityError(KeyError):
    """An entity, a component or a name that was asked for is not there."""

    def __str__(self) -> str:
        return str(self.args[0])


class ContextError(RuntimeError):
    """No OpenGL context could be made. The message says what to install."""


class ShaderError(RuntimeError):
    """GLSL did not compile. The message names the file and line."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed. The message gives the install command."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        import platform

        if module in without_wheels(sys.platform, platform.machine(), sys.version_info[:2]):
            here = f"Python {platform.python_version()} on {sys.platform} {platform.machine()}"
            advice = f", which this platform lacks: {module} has no wheel for {here}"
        else:
            advice = f': pip install "scene-engine[{extra}]" ({error})'
        raise MissingExtraError(f"{purpose} needs the '{extra}' extra{advice}") from error


def without_wheels(system: str, machine: str, python: tuple[int, int]) -> set[str]:
    """The modules of extras that the markers in pyproject.toml leave out on a platform."""
    lacking = {
        ("win32", "ARM64"): {"DracoPy", "meshopt", "opengl_basisu", "rapier3d"},
        ("linux", "aarch64"): {"opengl_basisu"},
        ("darwin", "x86_64"): {"imgui_bundle", "rapier3d"},
    }.get((system, machine), set())
    return lacking | ({"ufbx"} if system == "win32" and python >= (3, 14) else set())


def printable(text: str) -> str:
    """Text from a file, with line breaks and terminal escapes spelt out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def nearest(name: str, known: Iterable[str]) -> str:
    """The end of a 'not found' message: the known names most like `name`."""
    import difflib

    names = difflib.get_close_matches(name, list(dict.fromkeys(known)), n=5, cutoff=0.0)
    return f"; nearest: {', '.join(map(repr, names))}" if names else ""
