"""The engine's own passes, which make one camera's picture of one world."""

from __future__ import annotations

from collections.abc import Sequence

from engine.gpu import copies
from engine.render import effects
from engine.render.background import clear_color, draw_sky
from engine.render.batches import Instances, MeshBatch
from engine.render.context import FrameContext
from engine.render.culling import Culler
from engine.render.lighting import prepare_lighting
from engine.render.occlusion import Occlusion
from engine.render.passes import RenderPass, in_order
from engine.render.table_uploads import TableUploads
from engine.render.variants import Purpose
from engine.render.viewpoint import Viewpoint

_SHOWN = {"normals": ("SHOW_NORMALS",), "uvs": ("SHOW_UVS",)}


class ViewRenderer:
    """Runs the passes for one camera, and holds what they keep from frame to frame.

    A `FrameRenderer` has one for each camera of each world. It holds no reference to the world.
    """

    def __init__(self, added: Sequence[RenderPass]) -> None:
        order = in_order(_PASSES, added)
        last = order.index(_PASSES[-1])
        self.per_camera, self.per_frame = order[:last], order[last + 1 :]
        self.memory: dict[object, object] = {}


def cull(frame: FrameContext) -> None:
    scene, camera, size = frame.world, frame.camera, frame.size
    scene.graph.refresh()  # An earlier pass, or another camera's, may have moved things.
    frame.drawer.device.shared(TableUploads).update(scene.graph.deformers, frame.textures)
    asked = Viewpoint.of(camera, frame.transform, size[0] / size[1])
    culler, error = frame.kept(Culler), 0.0 if frame.exact else camera.detail_error
    culler.detail.begin(scene, error, size[1], in_window=frame.budget is not None)
    frame.visible = culler.cull(scene, asked, scene.unseen_by(camera))
    frame.view = frame.visible.view
    frame.drawer.pieces.begin(frame.view, error, in_window=frame.budget is not None)
    culler.batch(scene, *frame.kept(Occlusion).draw_and_test(frame))


def draw_opaque(frame: FrameContext) -> None:
    camera, targets = frame.camera, frame.targets
    radiance = bool(frame.visible.draws.refracts or camera.bloom or frame.linear)
    frame.defines = (f"TONE_{camera.tone_map.upper()}",) + ("RADIANCE",) * radiance
    if frame.world.fog:
        frame.defines += ("FOG",) + ("HORIZON_FOG",) * ("ATMOSPHERE" in frame.lighting)
    frame.draw_on(targets.scene_with_radiance if radiance else targets.scene)
    frame.target.clear(clear_color(frame.world), depth=not frame.has_depth)
    _draw_batches(frame, frame.visible.draws.opaque, frame.visible.instances)
    if frame.visible.doubtful:
        draws, instances, any_shows = frame.visible.doubtful
        with any_shows.required():
            _draw_batches(frame, draws.opaque, instances)


def draw_transparent(frame: FrameContext) -> None:
    if not frame.visible.draws.sorted:
        return
    if frame.visible.draws.refracts:
        frame.target.copy_to(frame.targets.radiance, attachment=1)
        frame.textures.behind = frame.targets.radiance.texture
        copies.make_mipmaps(frame.textures.behind)
    _draw_batches(frame, frame.visible.draws.sorted, frame.visible.instances, late=True)


def resolve(frame: FrameContext) -> None:
    if frame.targets.samples > 1:
        copies.resolve(frame.targets.scene, frame.targets.picture)
    frame.draw_on(frame.targets.picture)
    if "RADIANCE" in frame.defines:
        frame.defines = tuple(define for define in frame.defines if define != "RADIANCE")


_PASSES = (
    RenderPass("cull", cull),
    RenderPass("lighting", prepare_lighting),
    RenderPass("ambient_occlusion", effects.occlude),
    RenderPass("opaque", draw_opaque),
    RenderPass("sky", draw_sky),
    RenderPass("transparent", draw_transparent),
    RenderPass("resolve", resolve),
    RenderPass("bloom", effects.bloom),
    RenderPass("effects", effects.apply_user_effects),
    RenderPass("composite", lambda frame: None),  # Here the FrameRenderer joins the cameras.
)


def _draw_batches(
    frame: FrameContext, batches: list[MeshBatch], instances: Instances, late: bool = False
) -> None:
    shown = _SHOWN.get(frame.camera.debug or "", ())
    samples = frame.targets.samples
    # On ES, alpha to coverage leaves the background's alpha as it was.
    steps = (
        1 if frame.drawer.device.capabilities.es and clear_color(frame.world)[3] < 1 else samples
    )
    purpose = Purpose("color", frame.defines + shown, frame.lighting, samples, steps)
    if frame.budget:
        batches = frame.budget.ready(
            frame.world, batches, purpose, frame.target, frame.textures, late
        )
    frame.target.use()
    frame.drawer.draw(frame.world, batches, instances, purpose, frame.textures, late=late)
