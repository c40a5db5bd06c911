"""Turning batches into draw calls."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable
from typing import Any

from engine.gpu.buffers import Buffer
from engine.gpu.device import Device
from engine.gpu.programs import BLOCKS, Program
from engine.model.material_table import TABLE, Look
from engine.model.mesh import Mesh
from engine.render.batches import Batch
from engine.render.image_uploads import ImageUploads
from engine.render.mesh_uploads import GpuMesh, MeshUploads
from engine.render.program_cache import ProgramCache
from engine.render.stats import FrameStats
from engine.render.variants import Layout, Pass, Variant, variant_of
from engine.render.views import View
from engine.scene.scene import Scene


class MeshDrawer:
    """`inputs` are the frame's textures and values, which every program is offered."""

    def __init__(self, device: Device, anisotropy: int) -> None:
        self.device, self.anisotropy = device, anisotropy
        self.inputs: dict[str, object] = {}
        self.stats, self._view = FrameStats(), Buffer(device)
        self._meshes, self._images = device.shared(MeshUploads), device.shared(ImageUploads)
        self._programs = device.shared(ProgramCache)
        self._variants: weakref.WeakKeyDictionary[Look, dict[Any, tuple[Variant, Program]]]
        self._variants = weakref.WeakKeyDictionary()

    def look_from(self, view: View, size: tuple[int, int], exposure: float, time: float) -> None:
        self._view.write(view.block(size, exposure, time))
        self._view.serve_block(BLOCKS.index("View"))

    def draw(
        self,
        scene: Scene,
        batches: Iterable[Batch],
        instances: Buffer,
        purpose: Pass,
        stand_in: Callable[[Mesh], Mesh] | None = None,
    ) -> None:
        meshes, stats = scene.drawables.meshes, self.stats
        self.device.program = None  # So that the first program is given this pass's inputs.
        look_id, program, bound, shown = 0, None, None, None
        for batch in batches:
            if batch.look != look_id:
                look_id, look = batch.look, TABLE.looks[batch.look]
                blended = look.alpha_mode == "blend" and purpose.kind == "color"
                self.device.mode("test" if blended else "write", blended)
            mesh = meshes[batch.slot]
            assert mesh
            uploaded = self._meshes.get(stand_in(mesh) if stand_in else mesh.shaded_by(look))
            if bound != (look_id, uploaded.layout, batch.skinning):
                bound = look_id, uploaded.layout, batch.skinning
                program = self._bind(look, uploaded.layout, batch.skinning, purpose)
            if uploaded.inputs and program:
                program.use(uploaded.inputs)
            if blended and look.double_sided and uploaded.triangles > 2:
                self._draw_inside_first(uploaded, batch, instances)
                shown = None
            else:
                if shown != (look_id, batch.mirrored):
                    shown = look_id, batch.mirrored
                    both = look.double_sided or purpose.kind == "shadow"
                    self.device.faces("both" if both else "front", batch.mirrored)
                uploaded.geometry.draw(instances, batch.first, batch.size)
                stats.draw_calls += 1
            stats.instances += batch.size
            stats.triangles += batch.size * uploaded.triangles

    def _draw_inside_first(self, mesh: GpuMesh, batch: Batch, instances: Buffer) -> None:
        for index in range(batch.first, batch.first + batch.size):
            for side in ("back", "front"):
                self.device.faces(side, batch.mirrored)
                mesh.geometry.draw(instances, index)
        self.stats.draw_calls += 2 * batch.size

    def _bind(self, look: Look, layout: Layout, skinning: int, purpose: Pass) -> Program:
        known, shader = self._variants.setdefault(look, {}), look.shader
        code = shader and [part and part.text for part in (shader.vertex, shader.surface)]
        key = layout, skinning, purpose, code and tuple(code)
        if key not in known:
            for outdated in [other for other in known if other[3] != key[3]]:
                del known[outdated]
            variant = variant_of(look, layout, skinning, purpose)
            known[key] = variant, self._programs.get(variant.recipe, shader)
        variant, program = known[key]
        own = self.own_inputs(look, variant)  # First, since an upload can change the program.
        program.use({} if program is self.device.program else self.inputs, own)
        return program

    def own_inputs(self, look: Look, variant: Variant) -> dict[str, object]:
        own = variant.uv_matrices | {"u_anisotropy": self.anisotropy}
        for name, (texture, srgb) in variant.maps.items():
            own[name] = self._images.sampled(texture, srgb)
        if variant.layers:
            own["u_more_maps"] = self._images.layered(variant.layers)
        return own | self._images.inputs(look.shader.uniforms) if look.shader else own

    def has_drawn(self, look: Look, mesh: Mesh, skinning: int, purpose: Pass) -> bool:
        known = self._variants.get(look)
        layout = known and self._meshes.get(mesh.shaded_by(look)).layout
        return any(key[:3] == (layout, skinning, purpose) for key in known or ())
