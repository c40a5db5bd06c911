"""Turning batches into draw calls."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.geometry.arrays import Floats
from engine.gpu.buffers import Buffer, screen_triangle
from engine.gpu.device import Device
from engine.gpu.programs import BLOCKS, Program
from engine.model.material_table import TABLE, MaterialKey
from engine.model.mesh import Mesh
from engine.model.pixels import Pixels
from engine.render import mesh_pieces
from engine.render.batches import MeshBatch
from engine.render.culling import VisibleSet
from engine.render.detail_levels import mesh_at
from engine.render.image_uploads import ImageUploads
from engine.render.mesh_pool import MeshPool, mesh_pools
from engine.render.mesh_uploads import GpuMesh, MeshUploads
from engine.render.program_cache import ProgramCache
from engine.render.shader_source import Piece, ProgramSpec, SceneTextures
from engine.render.stats import FrameStats
from engine.render.variants import Layout, Purpose, Variant, variant_of
from engine.render.viewpoint import Viewpoint
from engine.scene.scene import Scene


class _Instances(Buffer):
    """A context's one buffer for draw lists, so that no vertex array need be repointed."""

    held: Floats | None = None


def _may_be_cut(key: MaterialKey, mesh: Mesh | None) -> bool:
    """Pieces must stay where they are, and may be drawn in any order."""
    displaced = key.shader and key.shader.vertex
    return bool(
        mesh
        and not (mesh.deforms or mesh.levels is not None or displaced or key.alpha_mode == "blend")
    )


class MeshDrawer:
    """Issues one renderer's draw calls with the right programs and textures, and counts them."""

    def __init__(self, device: Device, anisotropy: int) -> None:
        self.device, self.anisotropy, self._instances = device, anisotropy, Buffer(device)
        self.pieces = mesh_pieces.PieceChooser()
        self.stats, self._view = FrameStats(), Buffer(device)
        self._meshes, self.images = device.shared(MeshUploads), device.shared(ImageUploads)
        self._programs = device.shared(ProgramCache)
        self._variants: weakref.WeakKeyDictionary[MaterialKey, dict[Any, tuple[Variant, Program]]]
        self._variants = weakref.WeakKeyDictionary()
        self._given: dict[str, object] = {}  # The inputs of the last material, within one `draw`.

    def look_from(
        self, view: Viewpoint, size: tuple[int, int], exposure: float, time: float
    ) -> None:
        self._looking = view, size[1]
        self._view.serve_block(BLOCKS.index("View"), view.block(size, exposure, time))

    def draw(
        self,
        scene: Scene,
        batches: Iterable[MeshBatch],
        data: Floats,
        purpose: Purpose,
        textures: SceneTextures,
        stand_in: Callable[[Mesh], Mesh] | None = None,
        late: bool = False,
    ) -> None:
        """Of blended materials it draws what is solid or, if `late`, the rest."""
        meshes, stats, inputs = scene.graph.drawables.meshes, self.stats, textures.uniforms()
        instances, plain = self.device.shared(_Instances), purpose.kind in ("shadow", "depth")
        if instances.held is not data:
            instances.write(data)
            instances.held = data
        ready = {} if stand_in else self._meshes.by_slot(scene.graph.drawables)
        triangles = scene.graph.drawables.triangles.data
        inputs["u_late"] = late
        self.device.program = None  # So that the first program is given this pass's inputs.
        key_id, program, state, bound, shown = 0, None, None, None, None
        for batch in batches:
            if batch.key != key_id:
                key_id, key = batch.key, TABLE.keys[batch.key]
                # Where only depth is drawn, most materials are alike.
                kind = 0 if plain and key.alpha_mode == "opaque" and not key.shader else key_id
                both = key.double_sided or purpose.kind in ("shadow", "tint")
                if state != (state := key.alpha_mode):
                    blended = late and state == "blend" and purpose.kind == "color"
                    self.device.alpha_to_coverage(state == "mask" and purpose.coverage_steps > 1)
                    if purpose.kind == "tint":
                        self.device.mode("off", blend=True)
                    else:
                        self.device.mode("test" if blended else "write", blended)
            if shown != (shown := (both, batch.mirrored)):
                self.device.faces("both" if both else "front", batch.mirrored)
            if batch.members:
                self._draw_pooled(scene, batch, data, purpose, inputs)
                bound = None
                continue
            whole = not (batch.level or stand_in)
            if (
                whole
                and triangles[batch.slot] >= mesh_pieces.HUGE
                and _may_be_cut(key, meshes[batch.slot])
            ):
                self._draw_pieces(scene, batch, data, purpose, inputs)
                bound = None
                continue
            if not (uploaded := ready.get(form := (batch.slot, batch.level, key.tangent_uv_set))):
                mesh = meshes[batch.slot]
                assert mesh
                mesh = mesh_at(mesh, batch.level)
                mesh = stand_in(mesh) if stand_in else mesh.shaded_by(key)
                uploaded = ready[form] = self._meshes.get(mesh)
            if bound != (bound := (kind, uploaded.layout, batch.skinning)):
                program = self._bind(key, uploaded.layout, batch.skinning, purpose, inputs)
            if uploaded.inputs and program:
                program.use(uploaded.inputs)
            if blended and key.double_sided and uploaded.triangles > 2:
                self._draw_inside_first(uploaded, batch, instances)
                shown = None
            else:
                uploaded.geometry.draw(instances, batch.first, batch.size)
                stats.draw_calls += 1
            stats.instances += batch.size
            stats.triangles += batch.size * uploaded.triangles
        self.device.alpha_to_coverage(False)
        self._given = {}

    def _draw_pieces(
        self,
        scene: Scene,
        batch: MeshBatch,
        data: Floats,
        purpose: Purpose,
        inputs: dict[str, object],
    ) -> None:
        key, mesh = TABLE.keys[batch.key], scene.graph.drawables.meshes[batch.slot]
        assert mesh
        for index in range(batch.first, batch.first + batch.size):
            for piece in self.pieces.choose(mesh.shaded_by(key), data[index], *self._looking):
                uploaded = self._meshes.get(piece)
                self._bind(key, uploaded.layout, 0, purpose, inputs)
                uploaded.geometry.draw(self.device.shared(_Instances), index)
                self.stats.draw_calls += 1
                self.stats.triangles += uploaded.triangles
        self.stats.instances += batch.size

    def _draw_pooled(
        self,
        scene: Scene,
        batch: MeshBatch,
        data: Floats,
        purpose: Purpose,
        inputs: dict[str, object],
    ) -> None:
        key, pools = TABLE.keys[batch.key], self.device.shared(mesh_pools)
        if scene not in pools:
            pools[scene] = MeshPool(self.device)
        bind = partial(self._bind, key, skinning=0, purpose=purpose, inputs=inputs)
        calls, triangles = pools[scene].draw(scene, batch, data, bind)
        self.stats.draw_calls += calls
        self.stats.triangles += triangles
        self.stats.instances += batch.size

    def draw_geometry(
        self,
        scene: Scene,
        visible: VisibleSet,
        textures: SceneTextures,
        solid_only: bool = False,
        normals: bool = False,
    ) -> None:
        """Depths and tree rows, in place of colours."""
        draws, purpose = visible.draws, Purpose("geometry", ("SHOW_NORMALS",) * normals)
        self.draw(scene, draws.opaque, visible.instances, purpose, textures)
        if visible.doubtful:
            with visible.doubtful[2].required():
                self.draw(scene, visible.doubtful[0].opaque, visible.doubtful[1], purpose, textures)
        if not solid_only:
            self.draw(scene, draws.sorted, visible.instances, purpose, textures, late=True)

    def draw_custom(
        self,
        code: tuple[str, str, tuple[str, ...]],
        mesh: Mesh | None,
        instances: ArrayLike | None,
        uniforms: Mapping[str, Any],
    ) -> None:
        """With a pass's own vertex shader, fragment shader and defines: see `FrameContext.draw`."""
        rows = np.zeros((1, 0)) if instances is None else np.asarray(instances, np.float32)
        if rows.ndim != 2 or rows.shape[1] > 16:
            raise ValueError(f"instances have the shape (n, at most 16), not {rows.shape}")
        if rows.shape[1] < 16:
            rows = np.hstack([rows, np.zeros((len(rows), 16 - rows.shape[1]))], dtype=np.float32)
        self._instances.write(rows)
        geometry = self._meshes.get(mesh).geometry if mesh else self.device.shared(screen_triangle)
        spec = ProgramSpec(Piece(code[0], "vertex"), Piece(code[1], "fragment"), code[2])
        inputs = self.images.inputs(uniforms, self.anisotropy, prefix="")
        self._programs.get(spec).use(inputs)
        self.device.faces("both")
        geometry.draw(self._instances, 0, len(rows))
        self.stats.draw_calls += 1

    def _draw_inside_first(self, mesh: GpuMesh, batch: MeshBatch, instances: Buffer) -> None:
        for index in range(batch.first, batch.first + batch.size):
            for side in ("back", "front"):
                self.device.faces(side, batch.mirrored)
                mesh.geometry.draw(instances, index)
        self.stats.draw_calls += 2 * batch.size

    def _bind(
        self,
        key: MaterialKey,
        layout: Layout,
        skinning: int,
        purpose: Purpose,
        inputs: dict[str, object],
    ) -> Program:
        known, shader = self._variants.setdefault(key, {}), key.shader
        code = shader and [part.text for part in shader.codes]
        entry = layout, skinning, purpose, code and tuple(code)
        if entry not in known:
            for outdated in [other for other in known if other[3] != entry[3]]:
                del known[outdated]
            variant = variant_of(key, layout, skinning, purpose)
            known[entry] = variant, self._programs.get(variant.spec, shader)
        variant, program = known[entry]
        own = self.own_inputs(key, variant)  # First, since an upload can change the program.
        if program is not self.device.program:
            program.use(inputs, own)
        elif key.shader or own != self._given:  # The files of a kit differ in nothing.
            program.use(own)
        self._given = own
        return program

    def own_inputs(self, key: MaterialKey, variant: Variant) -> dict[str, object]:
        version = Pixels.edits, self.images.targets_made
        if variant.inputs and variant.inputs[0] == version and not key.shader:
            return variant.inputs[1]
        own = variant.uv_matrices | {"u_anisotropy": self.anisotropy}
        for name, (texture, encoding) in variant.maps.items():
            own[name] = self.images.sampled(texture, encoding, self.anisotropy)
        if variant.layers:
            own["u_more_maps"] = self.images.layered(variant.layers, self.anisotropy)
        own |= self.images.inputs(key.shader.uniforms if key.shader else {}, self.anisotropy)
        variant.inputs = version, own
        return own

    def knows(self, key_id: int) -> bool:
        """Whether any mesh has been drawn in colour with this material key."""
        return any(entry[2].kind == "color" for entry in self._variants.get(TABLE.keys[key_id], ()))

    def has_drawn(self, key: MaterialKey, mesh: Mesh, skinning: int, purpose: Purpose) -> bool:
        known = self._variants.get(key)
        layout = known and self._meshes.get(mesh.shaded_by(key)).layout
        return any(entry[:3] == (layout, skinning, purpose) for entry in known or ())
