"""Depth first, and occlusion culling.

The meshes that look largest are drawn as depth alone, which spares the shading of what they cover.
Then each mesh's box is tested against that depth. All of it is this frame's, so nothing that shows
can be dropped: the last frame only advises which occluders to draw, and whether the test pays.

A software driver's answer is read at once. Nothing waits for a real GPU's: what an earlier frame
found well hidden is submitted all the same, and the GPU skips it unless its own test now sees any.
"""

from __future__ import annotations

import math

import numpy as np

from engine.geometry.arrays import Bools, Floats, Ints
from engine.gpu.device import Device
from engine.gpu.queries import Condition, LateRead
from engine.gpu.targets import Image
from engine.gpu.textures import GpuTexture, Sampler, Table
from engine.render.batches import (
    CUSTOM,
    CUTOUT,
    SEE_THROUGH,
    draw_list,
    key_flags,
    keys_of,
    world_boxes,
)
from engine.render.context import FrameContext
from engine.render.program_cache import fill_target, screen
from engine.render.variants import Purpose

_SMALLEST_OCCLUDER = 0.15  # Its sphere's diameter, in heights of the picture.
_SOFTWARE_TEST_COST, _GPU_TEST_COST = 20_000, 500_000  # In triangles drawn.
_MARGIN = 0.03  # Radians by which a box must be hidden, if the answer comes late.
_PIXELS_A_TRIANGLE = 8  # Shading this many costs about as much as the depth of one.
_TRIES, _LONGEST_REST = 3, 64  # Frames.
_FINE_ROWS, _COARSE_SPAN, _WIDTH = 60, 5, 512  # shaders/hidden.frag has the last.


class Occlusion:
    """One camera's depth pass and its test of boxes, kept from frame to frame."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._test: _BoxTest | None = None
        self._cost = _SOFTWARE_TEST_COST if device.capabilities.software else _GPU_TEST_COST
        self._hidden: Bools = np.zeros(1, bool)  # By tree row, as last seen from `_eye`.
        self._eye: Floats = np.zeros(3)
        self._failures = self._test_rests = self._rests = 0

    def draw_and_test(self, frame: FrameContext) -> tuple[Bools | None, Condition | None]:
        """Draw depth if that pays. Returns which rows are hidden, unless a condition holds."""
        self._rests, self._test_rests = self._rests - 1, self._test_rests - 1
        visible, drawables = frame.visible, frame.world.graph.drawables
        if self._rests > 0 or len(visible.rows) < 3 or frame.camera.debug:
            return None, None
        costs = drawables.triangles.take(drawables.slot.take(visible.rows))
        if visible.levels is not None:
            costs >>= visible.levels // 2  # Two levels about halve the triangles.
        total = int(costs.sum())
        testing = total > 3 * self._cost and self._test_rests <= 0 and _BoxTest.is_possible(frame)
        pixels = frame.size[0] * frame.size[1]
        budget = total // 4 if testing else pixels // (2 * _PIXELS_A_TRIANGLE)
        chosen, sizes = self._occluders(frame, costs, budget, testing)
        covered = np.minimum(sizes * sizes * frame.size[1] ** 2 / 2, pixels).sum()  # Roughly.
        if not (len(chosen) if testing else covered > 2 * pixels):
            self._rests = _LONGEST_REST // 4
            return None, None
        self._draw_depth(frame, chosen)
        if not testing:
            return None, None
        self._test = self._test or _BoxTest(self._device)
        self._test.reduce(frame)
        found = self._test.latest(frame, visible.rows)
        if found is not None:
            self._hidden, self._eye = np.zeros(len(drawables.slot), bool), frame.view.eye
            self._hidden[found] = True
        hidden = self._was_hidden(visible.rows) & (costs > 0)  # Points outgrow their boxes.
        if len(displaced := drawables.displaced()):
            hidden &= ~np.isin(visible.rows, displaced)
        unless = None
        if not self._device.capabilities.software:
            hidden &= key_flags(keys_of(frame.world, visible.rows)) & SEE_THROUGH == 0  # Sorted.
            unless = self._test.any_shows(frame, visible.rows[hidden])
        paid = costs @ hidden > costs.take(chosen).sum() / 2 + self._cost
        self._failures = 0 if paid else self._failures + (found is not None)
        if self._failures >= _TRIES and found is not None:
            self._test_rests = min(2**self._failures, _LONGEST_REST)
        return hidden, unless

    def _was_hidden(self, rows: Ints) -> Bools:
        return self._hidden.take(rows, mode="clip") & (rows < len(self._hidden))

    def _occluders(
        self, frame: FrameContext, costs: Ints, budget: int, advised: bool
    ) -> tuple[Ints, Floats]:
        """Places among the visible rows, largest first, and their sizes in the picture."""
        scene, view, rows = frame.world, frame.view, frame.visible.rows
        spheres = scene.graph.drawables.spheres.take(rows, axis=0)
        radii = spheres[:, 3]
        away = np.maximum(view.depths(spheres), radii / 2 + 1e-30) if view.perspective else 1
        sizes = radii / away / view.half[1]
        chosen = np.flatnonzero((sizes > _SMALLEST_OCCLUDER) & (costs > 0) & (costs <= budget))
        large = rows.take(chosen)
        # A cut-out's depth costs nearly what its colour does, and pays only if it hides meshes.
        unfit = CUSTOM | SEE_THROUGH | CUTOUT * (not advised)
        fit = key_flags(keys_of(scene, large)) & unfit == 0
        fit &= scene.graph.deformers.skinning.take(large) == 0
        if advised:
            step = math.dist(self._eye, view.eye)  # After a cut, what was hidden says nothing.
            fit &= ~self._was_hidden(large) | (step > radii.take(chosen) / 2)
        chosen = chosen[fit]
        chosen = chosen.take(np.argsort(-sizes.take(chosen)))
        chosen = chosen[costs.take(chosen).cumsum() <= budget]
        return chosen, sizes.take(chosen)

    def _draw_depth(self, frame: FrameContext, chosen: Ints) -> None:
        scene, visible, drawer = frame.world, frame.visible, frame.drawer
        levels = None if visible.levels is None else visible.levels.take(chosen)
        draws = draw_list(scene, visible.rows.take(chosen), levels=levels)
        batches = frame.budget.shown_before(draws.opaque) if frame.budget else draws.opaque
        drawer.look_from(frame.view, frame.size, 1.0, scene.time)
        frame.targets.depth.clear(None)
        self._device.slope_bias(True)  # Another program will draw the same surfaces, and must pass.
        purpose = Purpose("depth", samples=frame.targets.samples)
        drawer.draw(scene, batches, draws.instances(scene), purpose, frame.textures)
        self._device.slope_bias(False)
        frame.has_depth = True


class _BoxTest:
    def __init__(self, device: Device) -> None:
        self._device, self._boxes = device, Table(device)
        self._uncompared = Sampler(device, ("clamp", "clamp"), smooth=False, mipmaps=False)
        self._images: dict[str, Image] = {}
        self._inputs: dict[str, object] = {}
        self._height = 1  # Of the results.
        self._late = None if device.capabilities.software else (LateRead(device), Condition(device))
        self._asked: Ints = np.zeros(0, np.intp)  # The rows of the answer that is on its way.

    @staticmethod
    def is_possible(frame: FrameContext) -> bool:
        """ES 3.0 can neither read multisampled depth nor draw on a condition."""
        can, single = frame.drawer.device.capabilities, frame.targets.samples == 1
        # Depth and ids are taken at pixels' centres, where there may be a gap that no sample sees.
        return (single or not frame.exact) and (not can.es or (can.software and single))

    def reduce(self, frame: FrameContext) -> None:
        """Find the farthest depth in each square of the picture, at two sizes."""
        device, targets = self._device, frame.targets
        span = -(-frame.size[1] // _FINE_ROWS)
        depth = targets.depth.attachments[0]
        source = depth if targets.samples > 1 else (depth, self._uncompared)
        device.mode("off")
        fine = self._farthest(f"SAMPLES {targets.samples}", source, frame.size, span)
        coarse = self._farthest("SQUARES", fine, fine.size, _COARSE_SPAN)
        self._inputs = {
            "u_fine": fine, "u_fine_span": span, "u_coarse": coarse, "u_coarse_span": _COARSE_SPAN,
        }  # fmt: skip

    def latest(self, frame: FrameContext, rows: Ints) -> Ints | None:
        """Test these rows. Returns those found hidden: now or, on a GPU, if an answer has come."""
        if self._late is None:
            return rows.compress(self._run(frame, rows).read().ravel()[: len(rows)] == 255)
        answer, asked = self._late[0].take(), self._asked
        if not self._late[0].pending:
            self._late[0].start(self._run(frame, rows, _MARGIN))
            self._asked = rows
        return None if answer is None else asked[answer[: len(asked)] == 255]

    def any_shows(self, frame: FrameContext, rows: Ints) -> Condition:
        assert self._late
        with self._late[1].measured():
            self._run(frame, rows, 0, "COUNTED")
        return self._late[1]

    def _run(self, frame: FrameContext, rows: Ints, margin: float = 0, *defines: str) -> Image:
        boxes, halves = world_boxes(frame.world, rows)
        boxes[:, 3, :3] = halves
        self._boxes.write(boxes.reshape(-1, 4))
        self._height = max(self._height, 1 << (len(rows) // _WIDTH).bit_length())
        result = self._image("result", (_WIDTH, self._height), "r8")
        result.clear()
        inputs = {"u_boxes": self._boxes.texture, "u_count": len(rows), "u_margin": margin}
        fill_target(self._device, screen("hidden.frag", *defines), self._inputs | inputs)
        return result

    def _image(self, name: str, size: tuple[int, int], format: str) -> Image:
        if name not in self._images or self._images[name].size != size:
            self._images[name] = Image(self._device, size, format, smooth=False)
        return self._images[name]

    def _farthest(self, kind: str, source: object, size: tuple[int, int], span: int) -> GpuTexture:
        image = self._image(kind, (-(-size[0] // span), -(-size[1] // span)), "rg32ui")
        image.use()
        fill_target(
            self._device, screen("farthest.frag", kind), {"u_source": source, "u_span": span}
        )
        return image.texture
