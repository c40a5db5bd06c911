"""The two ways into the editor: from the command line, and from a running game."""

from __future__ import annotations

import importlib
import inspect
import itertools
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from types import ModuleType
from typing import Any

from pyglm import glm

from engine.app import App
from engine.ecs import Stage
from engine.editor.scene_file import OpenScene
from engine.errors import AssetError, import_extra
from engine.saving.catalog import is_marker
from engine.saving.declared import is_declared
from engine.schema.record import is_named_tuple
from engine.world import World


def edit(
    files: Sequence[Path], game: str | None = None, size: tuple[int, int] = (1280, 720)
) -> None:
    """Edit the first file if it is a scene, or else a new one. The other files are brought in.

    `game` names a module or a .py file, whose classes are known and whose `setup(world)` plays.
    """
    editor_class = _editor_class()
    module = _import_game(game) if game else None
    is_scene = bool(files) and files[0].suffix.lower() == ".scene"
    scene = OpenScene(files[0] if is_scene else _new_name(), _classes(module) if module else ())
    waiting = list(files[is_scene:])
    with closing(editor_class(scene, setup=getattr(module, "setup", None))) as editor:
        app = App(
            editor.shell,
            title=f"{scene.path.name} - engine edit",
            size=size,
            samples=1,
            reload=False,
            inspector=False,
        )

        def bring_in_files(shell: World, dt: float) -> None:
            """In a row, and only once it is settled whether to recover."""
            x = 0.0
            while waiting and not scene.can_recover:
                if editor.attempt(scene.document.bring_in, waiting.pop(0), (x, 0, 0)):
                    x = _beside(scene, x)

        editor.shell.add_system(bring_in_files, Stage.INPUT)
        with ExitStack() as cleanup:
            _connect(app, editor, cleanup)
            cleanup.callback(lambda: editor.attempt(scene.keep_safe, True))  # After a crash too.
            app.run()


def _beside(scene: OpenScene, left: float) -> float:
    """Move the selection to start at `left`, and give where the next may start."""
    document = scene.document
    box = document.world.bounds(document.selection[0])
    if left:
        with document.moving("Move") as transforms:
            transforms[document.selection[0]].x += left - box.min.x
    return (left + box.size.x if left else box.max.x) + 0.2 * box.size.x + 1e-6


def inspect_game(app: App, cleanup: ExitStack) -> None:
    """Show the panels in an App's window, over the world that it runs, until F12 or `cleanup`."""
    editor = cleanup.enter_context(closing(_editor_class()(game=app.world)))
    _connect(app, editor, cleanup)


def _connect(app: App, editor: Any, cleanup: ExitStack) -> None:
    """Give the editor the window's events."""

    def on_close() -> bool:
        editor.dialogs.close()
        return True

    def on_file_drop(x: float, y: float, paths: list[str]) -> None:
        pixel = glm.vec2(x, app.window.height - y) / app.window.scale - editor.viewport.corner
        inside = all(0 <= at < size for at, size in zip(pixel, editor.viewport.size, strict=True))
        for path in paths if app.world is editor.shell else ():
            editor.bring_in(Path(path), tuple(pixel) if inside else None)

    def listen() -> None:
        if window := app.window:
            handlers = [on_file_drop, on_close] if editor.scene else [on_file_drop]
            window.push_handlers(*handlers)
            cleanup.callback(window.remove_handlers, *handlers)

    editor.shell.after(0, listen)  # By then the window is open.


def _editor_class() -> Any:
    import_extra("imgui_bundle", "editor", "The editor")
    from engine.editor.editor import Editor

    return Editor


def _new_name() -> Path:
    names = (Path(f"untitled{number if number > 1 else ''}.scene") for number in itertools.count(1))
    return next(name for name in names if not name.exists())


def _import_game(name: str) -> ModuleType:
    """As Python would find it from the working folder, or from its own if it is a file."""
    file = Path(name)
    if file.suffix == ".py" and not file.is_file():
        raise AssetError(file, "no such file")
    sys.path.insert(0, str(file.absolute().parent if file.suffix == ".py" else Path.cwd()))
    try:
        return importlib.import_module(file.stem if file.suffix == ".py" else name)
    except ModuleNotFoundError as error:
        if name.partition(".")[0] != (error.name or "").partition(".")[0]:
            raise
        raise AssetError(name, "there is no such module") from error


def _classes(module: ModuleType) -> list[type]:
    """Those that it defines or imports that a scene can hold."""
    return [cls for _, cls in inspect.getmembers(module, inspect.isclass) if _is_savable(cls)]


def _is_savable(cls: type) -> bool:
    if cls.__module__.partition(".")[0] in ("engine", *sys.stdlib_module_names):
        return False
    is_tag = is_marker(cls) and not hasattr(cls, "process")
    return is_declared(cls) or is_named_tuple(cls) or hasattr(cls, "__members__") or is_tag
