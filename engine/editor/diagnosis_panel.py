"""The panel that says why the world is slow, and why the selection does not show."""

from __future__ import annotations

import time
from collections.abc import Mapping

from imgui_bundle import imgui

from engine.editor import theme, widgets
from engine.editor.document import Document
from engine.editor.viewport import Viewport
from engine.scene import Camera, Transform
from engine.testing.diagnosis import why_not_drawn

_ASK_EVERY = 0.5  # Seconds at least, since each answer takes a frame or two of its own.


class DiagnosisPanel:
    """It asks only while it is in sight."""

    def __init__(self, viewport: Viewport) -> None:
        self._viewport, self._next_answer = viewport, 0.0
        self._asked: object = None
        self._answers: dict[str, str | None] = {}

    def show(self, document: Document, system_times: Mapping[str, float]) -> None:
        stats = self._viewport.stats
        if not imgui.begin_table("columns", 3, imgui.TableFlags_.borders_inner_v):
            return
        imgui.table_next_column()
        imgui.separator_text("Is it drawn?")
        self._ask(document)
        if not self._answers:
            widgets.note("Select an entity.")
        for where, reason in self._answers.items():
            widgets.note(
                f"{where}: {reason or 'it shows'}.", theme.WARNING if reason else theme.TEXT
            )
        imgui.table_next_column()
        _times("Systems", system_times)
        if not system_times:
            widgets.note("Play to time them.")
        imgui.table_next_column()
        _times(f"{stats.draw_calls:,} draws, {stats.triangles:,} triangles", stats.pass_ms)
        imgui.end_table()

    def _ask(self, document: Document) -> None:
        world, viewport, entities = document.world, self._viewport, document.selection[-1:]
        asked = (
            document,
            entities,
            document.history.version,
            world.clock.steps,
            viewport.view.eye.world_matrix,
        )
        if asked != self._asked and time.monotonic() >= self._next_answer:
            cameras = {"In this view": viewport.camera}
            if main := world.main_camera():
                cameras["To the camera"] = world.get(main, Camera), world.get(main, Transform)
            self._answers = {
                where: why_not_drawn(world, entity, camera, viewport.renderer)
                for entity in entities
                for where, camera in cameras.items()
            }
            if len(reasons := set(self._answers.values())) == 1 < len(cameras):
                self._answers = {"Here and to the camera": reasons.pop()}
            self._asked, self._next_answer = asked, time.monotonic() + _ASK_EVERY


def _times(title: str, times: Mapping[str, float]) -> None:
    imgui.separator_text(title)
    slowest = max(times.values(), default=0) or 1
    for name in sorted(times, key=times.__getitem__, reverse=True):
        x, y = imgui.get_cursor_screen_pos()
        end = (
            x + imgui.get_content_region_avail().x * times[name] / slowest,
            y + imgui.get_text_line_height(),
        )
        imgui.get_window_draw_list().add_rect_filled((x, y), end, theme.packed("#2f5e9e"), 2)
        imgui.text_unformatted(f" {times[name]:.2f} ms   {name}")
