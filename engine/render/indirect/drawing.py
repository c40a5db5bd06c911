"""Keeping a camera's probes in step with its world, and handing them to the shaders."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.formats.cache import Record, cached
from engine.geometry.arrays import Floats, Ints
from engine.geometry.threads import WORKERS, in_background
from engine.gpu.device import Device
from engine.gpu.programs import has_fine_derivatives
from engine.gpu.targets import Image
from engine.gpu.textures import Table
from engine.model.material_table import TABLE
from engine.model.pixels import Pixels
from engine.render.context import FrameContext
from engine.render.indirect.grids import MOST_GRIDS, Grid, lay_out
from engine.render.indirect.packing import SKY_SIZE, Field, Problem, layout_of, light_digest
from engine.render.indirect.stage import Stage
from engine.render.lights import Lights
from engine.render.program_cache import fill_target, screen

if TYPE_CHECKING:
    from engine.render.indirect.solver import Solver

_LOOK_EVERY = 0.2  # Seconds between a window's looks for changes.
_FADE, _FADE_STEPS = 0.4, 10  # Seconds in which a window goes from the old light to the new.


class _Packed(NamedTuple):
    """A `Field` as shaders take it."""

    grids: tuple[Grid, ...]
    texels: Ints
    sky: list[list[float]]

    @staticmethod
    def of(field: Field) -> _Packed:
        return _Packed(field.grids, field.texels(), field.sky.tolist())


_NOTHING = _Packed((), np.zeros((0, 4), np.uint32), [[0, 0, 0]])


class ProbeVolume:
    """One camera's bounced light. Offscreen it is always that of the world as it now is.

    In a window another thread solves and fades it in, and things count only once they stand still.
    """

    def __init__(self, device: Device) -> None:
        self._table, self._sky_target = (
            Table(device, "rgba32ui"),
            Image(device, SKY_SIZE, "rgba32ui", smooth=False),
        )
        self._solver: Solver | None = None
        self._worker: threading.Thread | None = None
        self._looked_at, self._first_shown_at = -np.inf, np.inf
        self._versions: object = None
        self._whole: Stage | None = None  # At the last look, with what was moving.
        self._stage: Stage | None = None
        self._sky: tuple[object, Floats] = None, np.zeros(0)
        self._problem: Problem | None = None
        self._field: Field | None = None
        self._ready = self._shown = _NOTHING  # As the solver's thread left it, and as on the GPU.
        self._layout = layout_of(())

    def prepare(self, frame: FrameContext, lights: Callable[[], Lights]) -> None:
        """After the Lighting block is filled. `lights` gives them as seen from the origin."""
        now, in_window = time.monotonic(), frame.budget is not None
        busy = self._worker is not None and self._worker.is_alive()
        if not in_window or not (busy or now < self._looked_at + _LOOK_EVERY):
            self._looked_at = now
            self._look(frame, lights(), in_window)
        if self._shown is not (ready := self._ready):
            self._shown, self._layout = ready, layout_of(ready.grids)
            self._first_shown_at = min(self._first_shown_at, now)
            self._table.write(ready.texels)
        grids, count = np.zeros((MOST_GRIDS, 8)), len(self._layout)
        grids[:count] = self._layout
        grids[:count, :3] -= frame.view.eye
        grids[:count, 3] = 1 / self._layout[:, 3]
        textures = frame.textures
        textures.probes, textures.probe_sky = self._table.texture, ready.sky
        textures.probe_places, textures.probe_shapes = grids.T[:4].tolist(), grids.T[4:].tolist()
        share = (now - self._first_shown_at) / _FADE if in_window else 1
        textures.probe_share = min(max(share, 1e-9), 1.0)
        coming = len(self._problem.grids) if self._problem else 0  # So that it compiles once.
        frame.lighting += (f"PROBES {max(count, coming)}",)
        frame.lighting += ("FINE_DERIVATIVES",) * frame.drawer.device.shared(has_fine_derivatives)

    def _look(self, frame: FrameContext, lights: Lights, in_window: bool) -> None:
        scene, old = frame.world, self._problem
        assert scene.indirect_light
        stage = self._current_stage(frame, in_window)
        if not len(stage.rows):
            if old:
                self._problem, self._field, self._ready = None, None, _NOTHING
            return
        grids = lay_out(*stage.bounds, frame.view.eye, scene.indirect_light.spacing)
        problem = Problem(stage, grids, lights, self._current_sky(frame, lights))
        if old and old.stage is stage and old.grids == grids and old.sky is problem.sky:
            return
        self._problem = problem
        if in_window:
            self._worker = in_background(
                [lambda wanted: self._fade_to(problem, wanted)], "bounced light"
            )
            return
        try:
            self._field = self._solve(problem, lambda: True, parallel=True)
        except BaseException:
            self._problem = None
            raise
        self._ready = _Packed.of(self._field)

    def _current_stage(self, frame: FrameContext, in_window: bool) -> Stage:
        """The same object for as long as nothing that matters changes."""
        versions = (
            frame.world.graph.drawables.version,
            TABLE.version,
            TABLE.key_version,
            Pixels.edits,
        )
        if self._stage is None or versions != self._versions:
            stage = whole = Stage.of(frame.world)
            if in_window and self._whole:
                stage = whole.only(whole.blocks_as_in(self._whole))
            self._whole, self._versions = (
                whole,
                versions if len(stage.rows) == len(whole.rows) else None,
            )
            if self._stage is None or not stage.equals(self._stage):
                self._stage = stage
        return self._stage

    def _current_sky(self, frame: FrameContext, lights: Lights) -> Floats:
        """The same object until it or a light changes. It is drawn, so that any sky will do."""
        environment = frame.world.environment
        settings = environment and (environment, repr(environment.settings))
        if (key := (settings, lights.sun and lights.sun[2:], light_digest(lights))) != self._sky[0]:
            defines = [define for define in frame.lighting if " " not in define]
            with frame.drawer.device.saved_state():
                self._sky_target.use()
                fill_target(
                    frame.drawer.device,
                    screen("sky_texels.frag", *defines),
                    frame.textures.uniforms(),
                )
                self._sky = key, self._sky_target.read().view(np.float32).reshape(-1, 4)[:, :3]
        return self._sky[1]

    def _solve(self, problem: Problem, wanted: Callable[[], bool], parallel: bool) -> Field:
        """Only a first solution is cached on disk: later ones are of passing moments."""

        def solve() -> Record:
            from engine.render.indirect.solver import Solver  # Loads numba.

            self._solver = self._solver or Solver()
            arrays = self._solver.solve(problem, wanted, parallel)._asdict()
            del arrays["grids"]
            return {}, arrays

        first = self._field is None
        return Field(
            problem.grids, **cached("probes", problem.digest() if first else b"", solve, first)[1]
        )

    def _fade_to(self, problem: Problem, wanted: Callable[[], bool]) -> None:
        old, field = self._field, self._solve(problem, wanted, parallel=WORKERS > 3)
        if old:
            before = field.faces_from(old)
            for share in np.arange(1, _FADE_STEPS, dtype=np.float32) / _FADE_STEPS:
                faces = before + share * (field.faces - before)
                sky = old.sky + share * (field.sky - old.sky)
                self._ready = _Packed.of(field._replace(faces=faces, sky=sky))
                time.sleep(_FADE / _FADE_STEPS * wanted())
        self._field, self._ready = field, _Packed.of(field)
