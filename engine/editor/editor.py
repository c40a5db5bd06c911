"""The editor: its panels, menus and shortcuts, around a scene file or a running game."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from imgui_bundle import imgui

from engine.app.runner import Guest
from engine.ecs import Plugin, System
from engine.editor import theme, widgets
from engine.editor.assets_panel import AssetsPanel
from engine.editor.diagnosis_panel import DiagnosisPanel
from engine.editor.dialogs import Dialogs
from engine.editor.document import Document
from engine.editor.game import Game
from engine.editor.gui import Gui
from engine.editor.inspector import Inspector
from engine.editor.scene_file import OpenScene
from engine.editor.tree_panel import TreePanel
from engine.editor.viewport import Viewport
from engine.errors import AssetError, EntityError, ShaderError
from engine.model import Material, Mesh
from engine.render import RenderPass
from engine.scene import Camera, Light, Quit, SwitchWorld, Transform
from engine.world import World

_SHAPES = ("cube", "sphere", "cylinder", "capsule", "torus", "plane")
_REFUSALS = (AssetError, EntityError, ShaderError, OSError, TypeError, ValueError)


class Editor:
    """The panels, as a plugin of a `shell` world of their own. An App shows that world.

    It edits a `scene`, and plays a copy of it that `setup` has given systems. Or, with no scene,
    it inspects a `game` until F12 switches back to it. `close` it after use.
    """

    def __init__(
        self,
        scene: OpenScene | None = None,
        game: World | None = None,
        setup: Callable[[World], object] | None = None,
    ) -> None:
        self.scene, self._setup = scene, setup
        self.shell = World()
        if game:  # For its App. The runner that a Game starts must not hear this.
            game.emit(SwitchWorld(self.shell))
        self.game = Game(game, [], self.shell.input) if game else None
        self.shell.environment = None
        self.shell.spawn(Camera())
        self.shell.resource(Guest).world = game
        self._input, self._gui = self.shell.input, Gui(self.shell.input)
        self.status = ("", theme.DIM)
        self.tree, self._inspector = TreePanel(self.attempt), Inspector(self._gui, self.attempt)
        self.viewport = Viewport(self._gui, self._input, self.attempt)
        folder = scene.path.parent if scene else Path.cwd()
        self.assets = AssetsPanel(self._gui, folder, self.document.components)
        self._diagnosis = DiagnosisPanel(self.viewport)
        self.dialogs = Dialogs(scene, self.attempt, lambda: self.shell.emit(Quit()))
        self._as_game, self._frames, self._error_shown = game is not None, 0, ""
        passes = [RenderPass("editor", self._gui.draw, after="composite")]
        self.shell.add_plugin(Plugin("editor", systems=[System(self._run)], passes=lambda: passes))

    @property
    def document(self) -> Document:
        """What the panels show: the game while one runs, and else the scene."""
        shown = self.game or self.scene
        assert shown
        return shown.document

    def attempt(self, command: Callable[..., Any], *arguments: Any) -> bool:
        """Run a command. Its warnings, or why it was refused, go to the status line."""
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                command(*arguments)
        except Exception as error:  # Users' classes check and compute what they like.
            said = str(error) if isinstance(error, _REFUSALS) else repr(error)
            self.status = said, theme.ERROR
            return False
        self.status = (str(caught[-1].message), theme.WARNING) if caught else self.status
        return True

    def bring_in(self, path: Path, pixel: tuple[float, float] | None = None) -> None:
        """Put a model or a prefab on what shows at a pixel of the viewport, or show a folder."""
        if path.is_dir():
            return self.assets.open(path)
        at = self.viewport.point_at(self.document, pixel)
        self.attempt(self.document.bring_in, path, at, self.assets.fit)

    def play(self) -> None:
        assert self.scene
        self.attempt(self.scene.keep_safe, True)
        scene = self.scene.document
        self.game = Game(copy.deepcopy(scene.world), scene.components, self._input)
        self.game.document.selection, self._as_game = scene.selection, True
        try:
            if self._setup:
                self._setup(self.game.document.world)
        except Exception as error:
            self.game.fail(error)

    def stop(self) -> None:
        """Drop the copy that is playing, or else go back to the game."""
        if game := self.game:
            game.close()
            self._as_game = self._input.captured = False
            if self.scene:
                self.game = None
            else:
                self.shell.emit(Quit() if game.has_quit else SwitchWorld(game.document.world))

    def close(self) -> None:
        if self.game:
            self.game.close()
        for part in (self.viewport, self.assets, self._gui):
            part.close()

    # A frame

    def _run(self, shell: World, dt: float) -> None:
        if any(map(self._input.pressed, ("mouse_left", "delete", "enter"))):
            self.status = "", theme.DIM
        with self._gui.frame(dt, listening=not self._input.captured):
            self._menu_bar()
            self._status_line()
            self._dock()
            self._panels(dt)
            self.dialogs.show()
            self._shortcuts()
            is_typing = imgui.get_io().want_text_input
            if not (imgui.is_any_item_active() or imgui.is_mouse_down(0)):
                self.document.history.end_gesture()
        if self.game:
            self._step(self.game, dt, is_typing)
        shell.resource(Guest).world = self.game.document.world if self.game else None
        self._frames += 1
        if self._frames == 2:  # By now the viewport has its size.
            self.viewport.frame(self.document, everything=True)
        self.attempt(self.viewport.draw, self.document, self._as_game)
        if self.scene:
            self.attempt(self.scene.keep_safe)

    def _step(self, game: Game, dt: float, is_typing: bool) -> None:
        controls, own = self._input, game.document.world.input
        in_view = self._as_game and not game.paused
        mouse = self.viewport.mouse or (tuple(own.mouse) if controls.captured else None)
        game.feed(mouse if in_view else None, keys=in_view and not is_typing)  # type: ignore[arg-type]
        own.resize(self.viewport.size)
        if not game.paused:
            game.step(dt)
        # The game has the mouse from a click in its picture until Escape.
        clicked = self.viewport.mouse is not None and controls.pressed("mouse_left")
        wanted = in_view and own.captured and not controls.pressed("escape")
        controls.captured = wanted and (controls.captured or clicked)
        if game.has_quit or controls.pressed("f12" if not self.scene else "f8"):
            self.stop()

    def _dock(self) -> None:
        space = imgui.dock_space_over_viewport()
        if self._frames == 1:  # Or closing a menu would bring up the last panel that was made.
            imgui.set_window_focus("Assets")
        if self._frames:
            return
        builder = imgui.internal
        builder.dock_builder_set_node_size(space, self._input.size)
        for side, share, names in (
            (imgui.Dir.right, 0.25, ["Inspector"]),
            (imgui.Dir.left, 0.24, ["Tree"]),
            (imgui.Dir.down, 0.29, ["Assets", "Diagnosis"]),
        ):
            _, node, space = builder.dock_builder_split_node_py(space, side, share)
            for name in names:
                builder.dock_builder_dock_window(name, node)
        builder.dock_builder_dock_window("Viewport", space)

    def _panels(self, dt: float) -> None:
        times = self.game.times if self.game else {}
        panels: dict[str, Callable[[], Any]] = {
            "Tree": lambda: self.tree.show(self.document),
            "Viewport": partial(self._viewport_panel, dt),
            "Inspector": lambda: self._inspector.show(self.document),
            "Assets": lambda: self.bring_in(path) if (path := self.assets.show()) else None,
            "Diagnosis": lambda: self._diagnosis.show(self.document, times),
        }
        for name, show in panels.items():
            if imgui.begin(name, None, imgui.WindowFlags_.no_focus_on_appearing)[0]:
                state = imgui.internal.ErrorRecoveryState()
                imgui.internal.error_recovery_store_state(state)
                if not self.attempt(show):
                    imgui.internal.error_recovery_try_to_recover_state(state)
            imgui.end()

    def _viewport_panel(self, dt: float) -> None:
        if not self._as_game:
            self.viewport.toolbar()
        imgui.same_line(max(imgui.get_window_width() - 140, 0))
        self._transport()
        imgui.new_line()
        if self.game and self.game.error:
            imgui.begin_child("error", (0, 150))
            widgets.note(self.game.error, theme.ERROR)
            if imgui.is_window_appearing() or self._error_shown != self.game.error:
                imgui.set_scroll_here_y(1)
            self._error_shown = self.game.error
            imgui.end_child()
        if path := self.viewport.show(self.document, dt, self._as_game):
            self.bring_in(path, self.viewport.mouse)

    def _transport(self) -> None:
        game = self.game
        is_running = game is not None and not game.paused
        if widgets.tool("pause" if is_running else "play", "Play or pause (F5)", is_running):
            self._play_or_pause()
        if widgets.tool("forward_step", "One step", enabled=bool(game and game.paused)) and game:
            game.error = ""
            game.step(game.document.world.clock.fixed_dt)
        if widgets.tool("stop", "Stop (F8)" if self.scene else "Close (F12)", enabled=bool(game)):
            self.stop()
        tip = "See through the game's camera and play, or fly about and edit"
        self._as_game ^= widgets.tool("video", tip, self._as_game, bool(game))

    def _play_or_pause(self) -> None:
        if self.game:
            self.game.paused, self.game.error = not self.game.paused, ""
        else:
            self.attempt(self.play)

    # Menus and keys

    def _menu_bar(self) -> None:
        if not imgui.begin_main_menu_bar():
            return
        menus = {"File": self.dialogs.file_menu, "Edit": self._edit_menu, "Add": self._add_menu}
        for name, show in menus.items():
            if (self.scene or name != "File") and imgui.begin_menu(name):
                show()
                imgui.end_menu()
        title, color = "F12 goes back to the game", theme.DIM
        if self.scene:
            title = f"{self.scene.path.name}{' *' * self.scene.is_modified}"
            if self.game:
                title, color = f"{title}   (playing: edits are not kept)", theme.WARNING
        imgui.same_line((imgui.get_window_width() - imgui.calc_text_size(title).x) / 2)
        widgets.note(widgets.literal(title), color)
        imgui.end_main_menu_bar()

    def _edit_menu(self) -> None:
        history = self.document.history
        for name, keys, edits, command in (
            ("Undo", "Ctrl+Z", history.done, history.undo),
            ("Redo", "Ctrl+Y", history.undone, history.redo),
        ):
            label = widgets.literal(f"{name} {edits[-1][0] if edits else ''}")
            if imgui.menu_item_simple(label, keys, enabled=bool(edits)):
                self.attempt(command)
        imgui.separator()
        self.tree.menu(self.document)
        if imgui.menu_item_simple("Look at the selection", "F"):
            self.viewport.frame(self.document)

    def _add_menu(self) -> None:
        view, down = self.viewport.view, (-90, -90, 0)
        groups: list[dict[str, Callable[[], tuple[object, ...]]]] = [
            {name.capitalize(): partial(_shape, name) for name in _SHAPES},
            {
                "Sun": lambda: (Light.sun(), Transform((0, 3, 0), euler=(40, -50, 0))),
                "Point light": lambda: (Light.point(), Transform((0, 2, 0))),
                "Spot light": lambda: (Light.spot(), Transform((0, 3, 0), euler=down)),
            },
            {"Camera": lambda: (Camera(), view.eye), "Empty": tuple},
        ]
        for group in groups:
            for name, make in group.items():
                if imgui.menu_item_simple(name):
                    at = (0, 0, 0) if name == "Camera" else self.viewport.point_at(self.document)
                    self.attempt(partial(self.document.spawn, name, *make(), at=at))
            if group is not groups[-1]:
                imgui.separator()

    def _status_line(self) -> None:
        flags, height = imgui.WindowFlags_.menu_bar, imgui.get_frame_height()
        main = imgui.get_main_viewport()
        if imgui.internal.begin_viewport_side_bar("status", main, imgui.Dir.down, height, flags):
            imgui.begin_menu_bar()
            notes = self.scene.notes if self.scene else []
            hint = "Right button: look, and fly with WASD.   Middle or Alt: orbit; with Shift, pan."
            warned = notes and (f"{len(notes)} warnings. {notes[0]}", theme.WARNING)
            text, color = self.status if self.status[0] else warned or (hint, theme.DIM)
            imgui.text_colored(theme.rgba(color), widgets.literal(text))
            if imgui.is_item_hovered() and notes:
                imgui.set_tooltip(widgets.literal("\n".join(notes[:30])))
            imgui.end_menu_bar()
        imgui.end()

    def _shortcuts(self) -> None:
        controls, document = self._input, self.document
        if imgui.get_io().want_text_input or self.dialogs.is_open or self.viewport.is_steering:
            return
        if controls.pressed("f5"):
            self._play_or_pause()
        if controls.shortcut("s") and self.scene:
            self.dialogs.save_as() if controls.down("shift") else self.dialogs.save()
        if (self._as_game and self.game and not self.game.paused) or imgui.is_mouse_down(0):
            return
        history, selection = document.history, document.selection
        with_ctrl = {
            "z": history.redo if controls.down("shift") else history.undo,
            "y": history.redo,
            "d": document.duplicate,
        }
        plain: dict[str, Callable[[], object]] = {
            **{key: partial(setattr, self.viewport, "tool", key) for key in "wer"},
            "f": partial(self.viewport.frame, document),
            "h": lambda: document.hide(selection) if selection else None,
            "f2": lambda: self.tree.rename(selection[-1]) if selection else None,
            "delete": document.delete,
            "end": document.drop,
        }
        for key, command in with_ctrl.items():
            if controls.shortcut(key):
                self.attempt(command)
        for key, other in plain.items():
            if controls.pressed(key) and not (controls.down("ctrl") or controls.down("meta")):
                self.attempt(other)


def _shape(name: str) -> tuple[object, ...]:
    return Mesh.plane(10) if name == "plane" else getattr(Mesh, name)(), Material("#c8c8c8")
