"""What the engine imports by name or reads as data, which PyInstaller cannot see."""

import pkgutil
from collections.abc import Iterator
from importlib import resources
from importlib.util import find_spec
from typing import Any

from engine.__pyinstaller import data_files
from engine.errors import EXTRAS

# These come along only with a program that imports them.
_ON_REQUEST = {
    "__main__",
    "__pyinstaller",
    "assets",
    "cli",
    "editor",
    "game",
    "pytest_plugin",
    "testing",
}
_EXTRAS = [
    name
    for extra in EXTRAS.keys() - {"editor", "notebook", "reload", "video"}
    for name in EXTRAS[extra]
]
# pyglet imports these on first use, and each of them names its back ends.
_PYGLET = ("app", "clock", "display", "event", "gl", "image", "input", "lib", "window")


def _modules(package: str, folder: Any) -> Iterator[str]:
    """Listed without importing them: that would compile kernels and open a GL context."""
    for module in pkgutil.iter_modules([str(folder)]):
        if package != "engine" or module.name not in _ON_REQUEST:
            yield f"{package}.{module.name}"
            if module.ispkg:
                yield from _modules(f"{package}.{module.name}", folder / module.name)


hiddenimports = [
    "engine.shaders",
    "_cffi_backend",  # miniaudio's C module imports it.
    *_modules("engine", resources.files("engine")),
    *(f"pyglet.{name}" for name in _PYGLET),
    *filter(find_spec, _EXTRAS),
]
datas = data_files("engine.shaders")


def hook(api: Any) -> None:
    worker = resources.files("engine.__pyinstaller") / "start_worker.py"
    api.analysis.custom_runtime_hooks = [str(worker), *api.analysis.custom_runtime_hooks]
