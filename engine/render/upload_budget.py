"""Keeping a window moving while new materials get ready.

Until its images are uploaded and its shader is compiled, a mesh keeps its last material,
or is left out. A first frame, and one whose lighting is of a new kind, waits for everything.
"""

from __future__ import annotations

import sys
import time
from concurrent.futures import Future

from engine.gpu.shader_warmup import DrawState, ShaderWarmup
from engine.gpu.targets import Target
from engine.model.material_table import TABLE, MaterialKey
from engine.model.mesh import Mesh
from engine.render.batches import MeshBatch
from engine.render.image_uploads import ImageUploads
from engine.render.mesh_drawer import MeshDrawer
from engine.render.mesh_uploads import MeshUploads
from engine.render.shader_source import ProgramSpec, SceneTextures
from engine.render.variants import Purpose, variant_of
from engine.scene.scene import Scene

_SECONDS_A_FRAME = 0.004  # No more preparing starts once a frame has spent this long on it.


class UploadBudget:
    """Spreads uploads and compiling over frames. A `WindowRenderer` has one."""

    def __init__(self, drawer: MeshDrawer) -> None:
        self._drawer, self._device = drawer, drawer.device
        self._warmup = ShaderWarmup()
        self._warmed: dict[tuple[ProgramSpec, str], Future[None]] = {}
        self._passes: set[Purpose] = set()
        self._drawn: list[
            tuple[list[MeshBatch], list[Mesh | None], Purpose, list[MaterialKey]]
        ] = []
        self._before = self._drawn  # Its meshes and keys stay alive for one more frame.
        self._spent = 0.0

    def next_frame(self) -> None:
        self._passes.update(purpose for batches, _, purpose, _ in self._drawn if batches)
        self._before, self._drawn, self._spent = self._drawn, [], 0.0

    def close(self) -> None:
        self._warmup.close()

    def shown_before(self, batches: list[MeshBatch]) -> list[MeshBatch]:
        """Those whose materials the last frame drew: any other may yet be left out of this one."""
        drawn = {batch.key for earlier, *_ in self._before for batch in earlier}
        return [batch for batch in batches if batch.key in drawn] if self._passes else batches

    def ready(
        self,
        scene: Scene,
        batches: list[MeshBatch],
        purpose: Purpose,
        target: Target,
        textures: SceneTextures,
        late: bool,
    ) -> list[MeshBatch]:
        """The batches as they can be drawn without a long wait."""
        meshes, kept = scene.graph.drawables.meshes, batches
        done = self._drawer.ready_for(scene, purpose, late)
        if purpose in self._passes and any(batch.code not in done for batch in batches):
            known = self._drawer.knows
            kept = batches = [
                b for each in batches for b in ([each] if known(each.key) else each.apart(scene))
            ]
            new = [batch for batch in batches if batch.slot and batch.code not in done]
            unready = [
                b for b in new if not self._prepare(b, meshes[b.slot], purpose, target, textures)
            ]
            if unready:
                old = {
                    (known[batch.slot], batch.skinning): batch.key
                    for drawn, known, earlier, _ in self._before
                    if earlier == purpose
                    for batch in drawn
                }
                keys = {b: old.get((meshes[b.slot], b.skinning), 0) for b in unready}
                kept = [b.with_key(keys.get(b, b.key)) for b in batches]
                kept = [batch for batch in kept if batch.key]
        alive = [TABLE.keys[key] for key in {batch.key for batch in kept}]
        self._drawn.append((kept, list(meshes), purpose, alive))
        return kept

    def _prepare(
        self,
        batch: MeshBatch,
        mesh: Mesh | None,
        purpose: Purpose,
        target: Target,
        textures: SceneTextures,
    ) -> bool:
        assert mesh
        key, uploads = TABLE.keys[batch.key], self._device.shared(MeshUploads)
        if self._drawer.has_drawn(key, mesh, batch.skinning, purpose):
            return True
        if self._spent > _SECONDS_A_FRAME:
            return False
        started = time.perf_counter()
        try:
            uploaded = uploads.get(mesh.shaded_by(key))
            variant = variant_of(key, uploaded.layout, batch.skinning, purpose)
            for texture, encoding in variant.maps.values():
                if self._spent + time.perf_counter() - started > _SECONDS_A_FRAME:
                    return False
                self._device.shared(ImageUploads).sampled(texture, encoding)
            inputs = textures.uniforms() | self._drawer.own_inputs(key, variant) | uploaded.inputs
            part = DrawState.of(inputs, uploaded.geometry, target, key.alpha_mode == "blend")
            return sys.platform != "linux" or self._warm_up(variant.spec, part)
        finally:
            self._spent += time.perf_counter() - started

    def _warm_up(self, spec: ProgramSpec, part: DrawState) -> bool:
        """Have a program compiled on another thread. Returns whether it is ready."""
        entry = spec, repr(part)
        if entry not in self._warmed:
            self._warmed[entry] = self._warmup.start(lambda: [s.text for s in spec.sources()], part)
        return self._warmed[entry].done()
