"""What `engine doctor` finds. It tries each thing that it reports."""

import importlib
import platform
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib import metadata

from engine.app.gamepads import connected_pads
from engine.app.speaker import open_device
from engine.errors import EXTRAS, ContextError, MissingExtraError, import_extra
from engine.formats import cache
from engine.gpu import driver_report, has_display, open_window
from engine.model import Material, Mesh
from engine.render import Renderer, WindowRenderer
from engine.world import World


def findings() -> Iterator[tuple[str, str]]:
    """Names and values. The driver comes last, since not having one raises."""
    yield "scene-engine", metadata.version("scene-engine")
    yield "Python", f"{platform.python_version()} on {platform.platform(terse=True)}"
    size = sum(entry.stat().st_size for entry in cache.folder().glob("*.record"))
    yield "Cache folder", f"{cache.folder()} ({size / 2**20:.1f} MB)"
    yield "Compiler", _outcome(lambda: f"numba {importlib.import_module('numba').__version__}")
    for extra, packages in EXTRAS.items():
        states = (_package(extra, module, package) for module, package in packages.items())
        yield f"Extra {extra}", ", ".join(dict.fromkeys(states))
    yield "Sound", _outcome(_sound)
    if has_display():
        yield from _window()
    else:
        yield "Display", "none: render works, and view writes a PNG"
    yield from driver_report().items()
    yield "Test picture", _picture()


def _outcome(attempt: Callable[[], str]) -> str:
    try:
        return attempt()
    except Exception as error:  # Whatever goes wrong is the finding.
        return f"does not work: {type(error).__name__}: {error}"


def _package(extra: str, module: str, package: str) -> str:
    try:
        import_extra(module, extra, "it")
    except MissingExtraError as error:
        return str(error)
    return f"{package} {metadata.version(package)}"


def _sound() -> str:
    if not (device := open_device()):
        return "no device: games are silent"
    with closing(device):
        return str(device.backend)


def _sample() -> World:
    world = World()
    world.spawn(Mesh.cube(), Material("lime"))
    return world


def _window() -> Iterator[tuple[str, str]]:
    try:
        window = open_window((64, 64), "engine doctor", visible=False)
    except ContextError as error:
        yield "Display", f"no window opens: {error}"
        return
    with closing(window), closing(WindowRenderer(window)) as renderer:
        renderer.draw(_sample())
        yield "Display", "a window opens"
        yield "Gamepads", _outcome(lambda: ", ".join(p.name for p in connected_pads()) or "none")


def _picture() -> str:
    with Renderer((16, 16)) as renderer:
        red, green, blue = renderer.render(_sample()).color[8, 8, :3].tolist()
    if green <= max(red, blue):
        raise ContextError(f"the driver draws wrongly: a green cube came out {red, green, blue}")
    return "right"
