"""Keeping a window moving while new materials get ready.

Until its images are uploaded and its shader is compiled, a mesh keeps the look that it last had,
or is left out. A first frame, and one whose lighting is of a new kind, waits for everything.
"""

from __future__ import annotations

import sys
import time
from concurrent.futures import Future

from engine.gpu.rehearsal import Part, Rehearsals
from engine.gpu.targets import Target
from engine.model.material_table import TABLE, Look
from engine.model.mesh import Mesh
from engine.render.batches import Batch
from engine.render.drawing import MeshDrawer
from engine.render.image_uploads import ImageUploads
from engine.render.mesh_uploads import MeshUploads
from engine.render.shader_source import Recipe
from engine.render.variants import Pass, variant_of
from engine.scene.scene import Scene

_SECONDS_A_FRAME = 0.004  # No more preparing starts once a frame has spent this long on it.


class Pacer:
    def __init__(self, drawer: MeshDrawer) -> None:
        self._drawer, self._device = drawer, drawer.device
        self._rehearsals = Rehearsals()
        self._rehearsed: dict[tuple[Recipe, str], Future[None]] = {}
        self._passes: set[Pass] = set()
        self._drawn: list[tuple[list[Batch], list[Mesh | None], Pass, list[Look]]] = []
        self._before = self._drawn  # Its meshes and looks stay alive for one more frame.
        self._spent = 0.0

    def next_frame(self) -> None:
        self._passes.update(purpose for batches, _, purpose, _ in self._drawn if batches)
        self._before, self._drawn, self._spent = self._drawn, [], 0.0

    def close(self) -> None:
        self._rehearsals.close()

    def ready(
        self, scene: Scene, batches: list[Batch], purpose: Pass, target: Target
    ) -> list[Batch]:
        """The batches as they can be drawn without a long wait."""
        meshes, kept = scene.drawables.meshes, batches
        drawn_before = any(
            drawn is batches and earlier == purpose for drawn, _, earlier, _ in self._before
        )
        if purpose in self._passes and not drawn_before:
            unready = [b for b in batches if not self._prepare(b, meshes[b.slot], purpose, target)]
            if unready:
                old = {
                    (known[batch.slot], batch.skinning): batch.look
                    for drawn, known, earlier, _ in self._before
                    if earlier == purpose
                    for batch in drawn
                }
                looks = {b: old.get((meshes[b.slot], b.skinning), 0) for b in unready}
                kept = [b._replace(look=looks.get(b, b.look)) for b in batches]
                kept = [batch for batch in kept if batch.look]
        alive = [TABLE.looks[look] for look in {batch.look for batch in kept}]
        self._drawn.append((kept, list(meshes), purpose, alive))
        return kept

    def _prepare(self, batch: Batch, mesh: Mesh | None, purpose: Pass, target: Target) -> bool:
        assert mesh
        look, uploads = TABLE.looks[batch.look], self._device.shared(MeshUploads)
        if self._drawer.has_drawn(look, mesh, batch.skinning, purpose):
            return True
        if self._spent > _SECONDS_A_FRAME:
            return False
        started = time.perf_counter()
        try:
            uploaded = uploads.get(mesh.shaded_by(look))
            variant = variant_of(look, uploaded.layout, batch.skinning, purpose)
            for texture, srgb in variant.maps.values():
                if self._spent + time.perf_counter() - started > _SECONDS_A_FRAME:
                    return False
                self._device.shared(ImageUploads).sampled(texture, srgb)
            inputs = self._drawer.inputs | self._drawer.own_inputs(look, variant) | uploaded.inputs
            part = Part.of(inputs, uploaded.geometry, target, look.alpha_mode == "blend")
            return sys.platform != "linux" or self._rehearse(variant.recipe, part)
        finally:
            self._spent += time.perf_counter() - started

    def _rehearse(self, recipe: Recipe, part: Part) -> bool:
        """Whether that is over."""
        key = recipe, repr(part)
        if key not in self._rehearsed:
            self._rehearsed[key] = self._rehearsals.start(
                lambda: [s.text for s in recipe.sources()], part
            )
        return self._rehearsed[key].done()
