"""The File menu, and the questions that keep work from being lost."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from imgui_bundle import imgui

from engine.editor import widgets
from engine.editor.scene_file import OpenScene

_Answers = dict[str, Callable[[], object] | None]  # The first is Enter's; Escape's does nothing.


class Dialogs:
    """Asks one question at a time about an editor's `scene`. `quit` closes the editor."""

    def __init__(
        self, scene: OpenScene | None, attempt: widgets.Attempt, quit: Callable[[], object]
    ) -> None:
        self._scene, self._attempt, self._quit = scene, attempt, quit
        self._question: tuple[str, _Answers] | None = None
        self._path: str | None = None  # As it is being typed, if the question asks for one.
        if scene and scene.can_recover:
            answers: _Answers = {"Recover": scene.recover, "Discard": scene.discard_recovery}
            self._question = f"The last edits to {scene.path.name} were never saved.", answers

    @property
    def is_open(self) -> bool:
        return self._question is not None

    def file_menu(self) -> None:
        for label, keys, command in (
            ("Save", "Ctrl+S", self.save),
            ("Save as", "Ctrl+Shift+S", self.save_as),
            ("Quit", "", self.close),
        ):
            if imgui.menu_item_simple(label, keys):
                command()

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        scene = self._scene
        assert scene
        write = partial(self._write, None, then)
        if scene.changed_on_disk:
            text = f"Another program has changed {scene.path.name} since you opened it."
            self._question = text, {"Save as": self.save_as, "Overwrite": write, "Cancel": None}
        else:
            write()

    def save_as(self) -> None:
        assert self._scene
        self._question = "Save the scene as:", {"Save": self._save_typed, "Cancel": None}
        self._path = str(self._scene.path)

    def _save_typed(self) -> None:
        assert self._scene
        path = self._scene.path.parent / Path(self._typed).expanduser()
        path = path if path.suffix.lower() == ".scene" else path.with_name(f"{path.name}.scene")
        if path.exists():
            answers: _Answers = {"Cancel": None, "Replace": partial(self._write, path)}
            self._question = f"{path.name} is there already.", answers
        else:
            self._write(path)

    def _write(self, path: Path | None, then: Callable[[], object] = lambda: None) -> None:
        if self._scene and self._attempt(self._scene.save, path):
            then()

    def close(self) -> None:
        """Quit, but ask first if there is anything to lose."""
        if not (self._scene and self._scene.is_modified):
            self._quit()
            return
        answers: _Answers = {"Save": partial(self.save, self._quit), "Don't save": self._discard}
        self._question = f"Save the changes to {self._scene.path.name}?", answers | {"Cancel": None}
        self._path = None

    def _discard(self) -> None:
        assert self._scene
        self._scene.discard_recovery()
        self._quit()

    def show(self) -> None:
        if not self._question:
            return
        imgui.open_popup("question")
        imgui.set_next_window_pos(imgui.get_main_viewport().get_center(), 0, (0.5, 0.5))
        flags = imgui.WindowFlags_.always_auto_resize | imgui.WindowFlags_.no_title_bar
        imgui.push_style_var(imgui.StyleVar_.window_padding, (20, 18))
        is_shown = imgui.begin_popup_modal("question", None, flags)[0]
        imgui.pop_style_var()
        if not is_shown:
            return
        text, answers = self._question
        imgui.text_unformatted(widgets.literal(text))
        if self._path is not None:
            if imgui.is_window_appearing():
                imgui.set_keyboard_focus_here()
            imgui.set_next_item_width(460)
            _, self._path = imgui.input_text("##path", self._path)
        imgui.dummy((0, 8))
        keys = {next(iter(answers)): imgui.Key.enter, "Cancel": imgui.Key.escape}
        for label, command in answers.items():
            by_key = label in keys and imgui.is_key_pressed(keys[label], False)
            if imgui.button(label, (110, 28)) or by_key:
                imgui.close_current_popup()
                self._typed, self._question, self._path = self._path or "", None, None
                if command:
                    self._attempt(command)
                break
            imgui.same_line()
        imgui.end_popup()
