"""Level of detail: drawing each instance as the simplest mesh that looks the same from here."""

from __future__ import annotations

import threading
from typing import Any

import numpy as np

from engine.geometry.arrays import Bytes, Floats, Ints, grown
from engine.geometry.simplify.surface import MOST_LEVELS
from engine.geometry.threads import in_background, in_parallel
from engine.render.detail_levels import MeshLevels
from engine.render.viewpoint import Viewpoint
from engine.scene.drawables import morph_reach
from engine.scene.scene import Scene

# Simplifying pays for a mesh that is often drawn with tiny triangles, once they fill a picture.
_FEWEST_TRIANGLES = 48
_TINY = 16  # Square pixels of the mesh's sphere for each triangle.
_FULL = 100_000  # Tiny triangles in one picture.
_MANY = 16  # Instances in one picture; or pictures that an edited mesh must rest for.
_OFTEN = 128  # Instances over all pictures. Simplifying costs about as much as so many drawings.
_AT_ONCE = 8  # Meshes that come due in one picture for having been drawn often.
_SHADOW_TEXELS = 2  # For each pixel of error. A shadow is blurred over three.


class DetailChooser:
    """Picks the level of each row, for one camera's picture and shadow maps of one world.

    It has a mesh simplified once that would pay. Whether it does depends only on what this camera
    has drawn, never on caches or other renderers, so a program draws the same frames each run.
    """

    def __init__(self) -> None:
        self.stale = False  # Whether to choose again even for a picture that has not changed.
        self._error, self._height, self._in_window, self._structure = 0.0, 1, False, -1
        self._full = False  # Whether any picture has been so full that simplifying pays.
        self._worker: threading.Thread | None = None
        self._waiting: dict[int, None] = {}  # The slots whose levels are due, in order.
        # By slot of the scene's meshes:
        self._stamps: Ints = np.zeros(0, np.int64)  # As the drawables' were.
        self._errors: Floats = np.zeros((0, MOST_LEVELS), np.float32)  # In radii, then inf.
        self._candidates: Floats = np.zeros(0, np.float32)  # Triangles, if it may get levels.
        self._draws: Floats = np.zeros(0, np.float32)
        self._rests: Ints = np.zeros(0, np.int64)  # Pictures that it must yet stay unedited for.
        self._deepest, self._any_candidates = 0, False

    @property
    def error(self) -> float:
        """In pixels; 0 if every mesh is drawn whole."""
        return self._error if self._full or self._deepest else 0.0

    def begin(self, scene: Scene, error: float, height: int, in_window: bool) -> None:
        """Start a picture so many pixels high. A window never waits for levels to be made."""
        self.stale |= (error, height) != (self._error, self._height)
        self._error, self._height, self._in_window = error, height, in_window
        if error and self._structure != scene.graph.drawables.structure_version:
            self._structure = scene.graph.drawables.structure_version
            self._follow(scene)
        if error and self._waiting:
            self._simplify_waiting(scene)

    def for_camera(self, scene: Scene, rows: Ints, view: Viewpoint) -> Bytes | None:
        """Each row's level, or None if all are whole."""
        self.stale = False
        return self._choose(scene, rows, view, self._height)

    def for_shadows(self, scene: Scene, rows: Ints, view: Viewpoint, size: int) -> Bytes | None:
        """The same for a shadow map of so many texels a side."""
        return self._choose(scene, rows, view, size / _SHADOW_TEXELS) if self.error else None

    def _choose(self, scene: Scene, rows: Ints, view: Viewpoint, height: float) -> Bytes | None:
        if not (self._error and len(rows) and (self._deepest or self._any_candidates)):
            return None
        drawables = scene.graph.drawables
        slots, spheres = drawables.slot.take(rows), drawables.spheres.take(rows, axis=0)
        pixel: Any = np.float32(2 * view.half[1] / height)  # Its size, then in each mesh's radii.
        with np.errstate(all="ignore"):
            if view.perspective:
                pixel = pixel * np.maximum(view.depths(spheres) - spheres[:, 3], view.near)
            pixel = np.minimum(pixel / spheres[:, 3], 1e6)
        if len(displaced := drawables.displaced()):  # A vertex shader needs every vertex.
            pixel[np.isin(rows, displaced)] = 0
        if self._any_candidates:
            self._count_draws(scene, slots, pixel)
        if not self._deepest:
            return None
        errors = self._errors[:, : self._deepest].T.take(slots, axis=1)
        return np.asarray((errors < self._error * pixel).sum(axis=0, dtype=np.uint8))

    def _follow(self, scene: Scene) -> None:
        """Forget what was known of slots whose meshes have been replaced or edited."""
        drawables = scene.graph.drawables
        if len(drawables.stamps) > len(self._stamps):
            for name in ("_stamps", "_errors", "_candidates", "_draws", "_rests"):
                setattr(self, name, grown(getattr(self, name), len(drawables.stamps)))
        changed = np.flatnonzero(self._stamps != drawables.stamps)
        self._stamps[changed], self._errors[changed] = drawables.stamps[changed], np.inf
        self._candidates[changed] = self._draws[changed] = 0
        for slot in changed.tolist():
            self._waiting.pop(slot, None)
            mesh = drawables.meshes[slot]
            if mesh and mesh.levels is not None:
                self._adopt(scene, slot, [error for _, error in mesh.levels])
            elif mesh and len(mesh.triangles) >= _FEWEST_TRIANGLES:
                self._candidates[slot] = len(mesh.triangles)
                self._rests[slot] = _MANY * (mesh.version > 0)
        self._any_candidates = bool(self._candidates.any())

    def _adopt(self, scene: Scene, slot: int, errors: list[float]) -> None:
        if errors and (mesh := scene.graph.drawables.meshes[slot]):
            radius = max(mesh.bounds.radius + morph_reach(mesh), 1e-30)
            self._errors[slot, : len(errors)] = np.divide(errors, radius)
            self._deepest = max(self._deepest, len(errors))
            self.stale |= self._in_window  # Offscreen, drawing twice must give the same.

    def _count_draws(self, scene: Scene, slots: Ints, pixel: Floats) -> None:
        triangles = self._candidates.take(slots)
        tiny = triangles * pixel * pixel > np.pi / _TINY
        self._full = self._full or bool(triangles @ tiny >= _FULL)
        if not (self._full and tiny.any()):
            return
        self.stale |= self._in_window  # There, a still picture counts each time that it is shown.
        counts = np.bincount(slots[tiny], minlength=len(self._draws))
        self._draws += counts
        self._rests -= counts > 0
        ready = (counts > 0) & (self._rests <= 0)
        often = np.flatnonzero(ready & (self._draws >= (_MANY if self._in_window else _OFTEN)))
        ready &= counts >= _MANY
        ready[often[:_AT_ONCE]] = True
        if len(due := np.flatnonzero(ready)):
            self._candidates[due] = self._draws[due] = 0
            self._any_candidates = bool(self._candidates.any())
            self._waiting.update(dict.fromkeys(due.tolist()))
            self._simplify_waiting(scene)

    def _simplify_waiting(self, scene: Scene) -> None:
        meshes = scene.graph.drawables.meshes
        waiting = {slot: MeshLevels.of(mesh) for slot in self._waiting if (mesh := meshes[slot])}
        if not (self._worker and self._worker.is_alive()):
            unmade = [slot for slot, levels in waiting.items() if levels.errors is None]
            jobs = [
                waiting[slot].job(scene, slot)
                for slot in unmade[: _AT_ONCE if self._in_window else None]
            ]
            if not self._in_window:
                in_parallel(lambda job: job(lambda: True), jobs)
            elif jobs:
                self._worker = in_background(jobs, "simplifier")
        for slot, levels in waiting.items():
            if levels.errors is not None:
                del self._waiting[slot]
                self._adopt(scene, slot, levels.errors)
