"""Turning batches into draw calls."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from engine.gpu.buffers import Buffer, InstanceBuffer, screen_triangle
from engine.gpu.device import Device
from engine.gpu.programs import BLOCKS, Program
from engine.model.material_table import TABLE, MaterialKey
from engine.model.mesh import Mesh
from engine.model.pixels import Pixels
from engine.render import mesh_pieces
from engine.render.batches import Instances, MeshBatch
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
from engine.scene.drawables import Drawables
from engine.scene.scene import Scene


class _State(NamedTuple):
    """All that is set before a batch is drawn."""

    program: Program
    inputs: dict[str, object]  # The material's.
    mode: tuple[Literal["off", "test", "write"], bool]
    faces: tuple[Literal["front", "both"], bool]
    coverage: bool
    inside_first: bool


_Draws: TypeAlias = dict[int, tuple[GpuMesh, _State]]  # By `MeshBatch.code`.


def _may_be_cut(key: MaterialKey, mesh: Mesh) -> bool:
    """Pieces must stay where they are, and may be drawn in any order."""
    displaced = key.shader and key.shader.vertex
    return len(mesh.triangles) >= mesh_pieces.HUGE and not (
        mesh.deforms or mesh.levels is not None or displaced or key.alpha_mode == "blend"
    )


class MeshDrawer:
    """Issues one renderer's draw calls with the right programs and textures, and counts them."""

    def __init__(self, device: Device, anisotropy: int) -> None:
        self.device, self.anisotropy = device, anisotropy
        # A context has one for all draw lists, so that no vertex array need be repointed.
        self._instances, self._custom = device.shared(InstanceBuffer), InstanceBuffer(device)
        self.pieces = mesh_pieces.PieceChooser()
        self.stats, self._view = FrameStats(), Buffer(device)
        self._meshes, self.images = device.shared(MeshUploads), device.shared(ImageUploads)
        self._programs = device.shared(ProgramCache)
        self._variants: weakref.WeakKeyDictionary[MaterialKey, dict[Any, tuple[Variant, Program]]]
        self._variants = weakref.WeakKeyDictionary()
        self._ready: weakref.WeakKeyDictionary[Drawables, tuple[object, dict[object, _Draws]]]
        self._ready = weakref.WeakKeyDictionary()

    def look_from(
        self, view: Viewpoint, size: tuple[int, int], exposure: float, time: float
    ) -> None:
        self._looking = view, size[1]
        self._view.serve_block(BLOCKS.index("View"), view.block(size, exposure, time))

    def draw(
        self,
        scene: Scene,
        batches: Iterable[MeshBatch],
        data: Instances,
        purpose: Purpose,
        textures: SceneTextures,
        stand_in: Callable[[Mesh], Mesh] | None = None,
        late: bool = False,
    ) -> None:
        """Of blended materials it draws what is solid or, if `late`, the rest."""
        instances, inputs = self._instances, textures.uniforms() | {"u_late": late}
        instances.hold(*data)
        ready = {} if stand_in else self.ready_for(scene, purpose, late)
        self.device.program = None  # So that the first program is given this pass's inputs.
        state, calls, copies, triangles = None, 0, 0, 0
        states: dict[object, _State] = {}  # Those worked out in this call, which meshes share.
        for batch in batches:
            code, first, size, _ = batch
            copies += size
            if not (draw := ready.get(code)):
                key, mesh = TABLE.keys[batch.key], scene.graph.drawables.meshes[batch.slot]
                if not mesh or (not (batch.level or stand_in) and _may_be_cut(key, mesh)):
                    state, set_up = None, partial(self._set_up, key, batch, purpose, late, inputs)
                    if mesh:
                        self._draw_pieces(mesh.shaded_by(key), batch, data, set_up)
                    else:
                        self._draw_pooled(scene, batch, data, set_up)
                    continue
                mesh = mesh_at(mesh, batch.level)
                uploaded = self._meshes.get(stand_in(mesh) if stand_in else mesh.shaded_by(key))
                if (form := (key, batch.skinning, batch.mirrored, uploaded.layout)) not in states:
                    states[form] = self._state_for(key, batch, purpose, late, uploaded.layout)
                draw = uploaded, states[form]
                if state is not draw[1]:  # An upload can change the program in use.
                    state = None
                if not key.shader:  # Its code and uniforms can change at any time.
                    ready[code] = draw
            uploaded, wanted = draw
            if state != wanted:  # The files of a kit differ in nothing.
                self._enter(state := wanted, inputs)
            if uploaded.inputs:
                wanted.program.use(uploaded.inputs)
            if wanted.inside_first and uploaded.triangles > 2:
                self._draw_inside_first(uploaded, batch)
                state = None
            else:
                uploaded.geometry.draw(instances, first, size)
                calls += 1
            triangles += size * uploaded.triangles
        self.device.alpha_to_coverage(False)
        self.stats.draw_calls += calls
        self.stats.instances += copies
        self.stats.triangles += triangles

    def ready_for(self, scene: Scene, purpose: Purpose, late: bool) -> _Draws:
        """How each batch's code was last drawn. It empties when an asset is edited or dropped."""
        drawables = scene.graph.drawables
        edits = Mesh.edits, Pixels.edits, self.images.targets_made
        now = drawables.slots_freed, TABLE.keys_dropped, edits
        version, ready = self._ready.get(drawables, (None, {}))
        if version != now:
            _, ready = self._ready[drawables] = now, {}
        return ready.setdefault((purpose, late), {})

    def _draw_pieces(
        self, mesh: Mesh, batch: MeshBatch, data: Instances, set_up: Callable[[Layout], Program]
    ) -> None:
        for index in range(batch.first, batch.first + batch.size):
            for piece in self.pieces.choose(mesh, data.matrices[index], *self._looking):
                uploaded = self._meshes.get(piece)
                set_up(uploaded.layout)
                uploaded.geometry.draw(self._instances, index)
                self.stats.draw_calls += 1
                self.stats.triangles += uploaded.triangles

    def _draw_pooled(
        self, scene: Scene, batch: MeshBatch, data: Instances, set_up: Callable[[Layout], Program]
    ) -> None:
        pools = self.device.shared(mesh_pools)
        if scene not in pools:
            pools[scene] = MeshPool(self.device)
        calls, triangles = pools[scene].draw(scene, batch, data, set_up)
        self.stats.draw_calls += calls
        self.stats.triangles += triangles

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
        self._custom.hold(rows[:], rows[:, 12:])  # New views: the caller may have edited its array.
        geometry = self._meshes.get(mesh).geometry if mesh else self.device.shared(screen_triangle)
        spec = ProgramSpec(Piece(code[0], "vertex"), Piece(code[1], "fragment"), code[2])
        inputs = self.images.inputs(uniforms, self.anisotropy, prefix="")
        self._programs.get(spec).use(inputs)
        self.device.faces("both")
        geometry.draw(self._custom, 0, len(rows))
        self.stats.draw_calls += 1

    def _draw_inside_first(self, mesh: GpuMesh, batch: MeshBatch) -> None:
        for index in range(batch.first, batch.first + batch.size):
            for side in ("back", "front"):
                self.device.faces(side, bool(batch.mirrored))
                mesh.geometry.draw(self._instances, index)
        self.stats.draw_calls += 2 * batch.size

    def _set_up(
        self,
        key: MaterialKey,
        batch: MeshBatch,
        purpose: Purpose,
        late: bool,
        inputs: dict[str, object],
        layout: Layout,
    ) -> Program:
        self._enter(state := self._state_for(key, batch, purpose, late, layout), inputs)
        return state.program

    def _state_for(
        self, key: MaterialKey, batch: MeshBatch, purpose: Purpose, late: bool, layout: Layout
    ) -> _State:
        known, shader = self._variants.setdefault(key, {}), key.shader
        code = shader and [part.text for part in shader.codes]
        entry = layout, batch.skinning, purpose, code and tuple(code)
        if entry not in known:
            for outdated in [other for other in known if other[3] != entry[3]]:
                del known[outdated]
            variant = variant_of(key, layout, batch.skinning, purpose)
            known[entry] = variant, self._programs.get(variant.spec, shader)
        variant, program = known[entry]
        tint = purpose.kind == "tint"
        blended = late and key.alpha_mode == "blend" and purpose.kind == "color"
        both = key.double_sided or tint or purpose.kind == "shadow"
        return _State(
            program,
            self.own_inputs(key, variant),
            ("off" if tint else "test" if blended else "write", blended or tint),
            ("both" if both else "front", bool(batch.mirrored)),
            coverage=key.alpha_mode == "mask" and purpose.coverage_steps > 1,
            inside_first=blended and key.double_sided,
        )

    def _enter(self, state: _State, inputs: dict[str, object]) -> None:
        self.device.mode(*state.mode)
        self.device.faces(*state.faces)
        self.device.alpha_to_coverage(state.coverage)
        state.program.use({} if state.program is self.device.program else inputs, state.inputs)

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
