"""One camera's picture of one world: the passes, in order."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from engine.geometry.arrays import Floats, Ints
from engine.gpu.buffers import Buffer
from engine.model.color import Color
from engine.model.material_table import TABLE
from engine.render import debug_shapes, effects
from engine.render.batches import Batch, DrawList, draw_list, visible_rows
from engine.render.canvas import Canvas
from engine.render.drawing import MeshDrawer
from engine.render.lighting import Lighting
from engine.render.mipmaps import make_mipmaps
from engine.render.program_cache import fill_target, screen
from engine.render.quads import QuadDrawer
from engine.render.shadows import Shadows
from engine.render.variants import Pass
from engine.render.views import View
from engine.scene.camera import Camera
from engine.scene.scene import Scene
from engine.scene.transform import Transform

if TYPE_CHECKING:
    from engine.render.pacing import Pacer

_GEOMETRY = Pass("geometry")
_SHOWN = {"normals": ("SHOW_NORMALS",), "uvs": ("SHOW_UVS",)}


@dataclass
class _Sight:
    """What a view takes in."""

    asked: View
    planes: Floats
    version: int  # Of the drawables.
    makeup: tuple[int, int]
    view: View  # With a near and a far.
    rows: Ints
    draws: DrawList


class Shot:
    """Keeps what one camera can reuse from frame to frame. It holds no reference to the world."""

    def __init__(
        self, drawer: MeshDrawer, lighting: Lighting, quads: QuadDrawer, pacer: Pacer | None
    ) -> None:
        self._pacer = pacer
        self._drawer, self._lighting, self._quads = drawer, lighting, quads
        self._device = drawer.device
        self._instances = Buffer(drawer.device)
        self._shadows = Shadows(drawer)
        self._sight: _Sight | None = None

    def draw(self, scene: Scene, camera: Camera, transform: Transform, canvas: Canvas) -> None:
        """Leaves the result in `canvas.picture`."""
        sight = self._look(scene, View.of(camera, transform, canvas.size[0] / canvas.size[1]))
        lighting = self._lighting.prepare(
            scene, sight.view, sight.rows, self._shadows, canvas.size[1], camera.exposure
        )
        self._drawer.look_from(sight.view, canvas.size, camera.exposure, scene.time)
        if camera.ambient_occlusion or any(map(effects.needs_depth, camera.effects)):
            self.draw_geometry(scene, canvas, solid_only=True)
        if camera.ambient_occlusion:
            effects.occlude(canvas, camera.ambient_occlusion)
            self._drawer.inputs["u_ambient_occlusion"] = canvas.occlusion[1].texture
            lighting.append("AMBIENT_OCCLUSION")
        self._device.encode_srgb(True)
        self._draw_color(scene, camera, canvas, sight, tuple(lighting))
        canvas.resolve()
        if camera.bloom:
            canvas.scene_with_radiance.copy_to(canvas.radiance, attachment=1)
            effects.bloom(canvas, camera.bloom)
        for effect in camera.effects:
            effects.apply(canvas, effect)

    def _look(self, scene: Scene, asked: View) -> _Sight:
        drawables, old = scene.drawables, self._sight
        makeup = drawables.makeup, TABLE.look_version
        if old and old.asked is asked and (old.version, old.makeup) == (drawables.version, makeup):
            return old
        planes = old.planes if old and old.asked is asked else asked.planes()
        view, rows = asked, visible_rows(scene, planes)
        if not (view.near if view.perspective else view.far < np.inf):
            view = view.fitted(drawables.spheres.take(rows, axis=0))
        if old and old.makeup == makeup and not old.draws.sorted and np.array_equal(old.rows, rows):
            draws = old.draws
        else:
            draws = draw_list(scene, rows, view)
        self._instances.write(draws.instances(scene))
        self._sight = _Sight(asked, planes, drawables.version, makeup, view, rows, draws)
        return self._sight

    def draw_geometry(self, scene: Scene, canvas: Canvas, solid_only: bool = False) -> None:
        """Depth and rows, as of the last `draw`, into `canvas.geometry`."""
        assert self._sight
        draws = self._sight.draws
        canvas.geometry.clear()
        batches = draws.opaque if solid_only else draws.opaque + draws.sorted
        self._drawer.draw(scene, batches, self._instances, _GEOMETRY)

    def _draw_color(
        self, scene: Scene, camera: Camera, canvas: Canvas, sight: _Sight, lighting: tuple[str, ...]
    ) -> None:
        draws, radiance = sight.draws, bool(sight.draws.refracts or camera.bloom)
        defines = (f"TONE_{camera.tone_map.upper()}",) + ("RADIANCE",) * radiance
        defines += ("FOG",) * bool(scene.fog)
        purpose = Pass("color", defines + _SHOWN.get(camera.debug or "", ()), lighting)
        target = canvas.scene_with_radiance if radiance else canvas.scene
        plain = background_color(scene)
        premultiplied = (*(c * plain.a for c in plain.linear), plain.a) if plain else (0, 0, 0, 1)
        target.clear(premultiplied)

        def draw(batches: list[Batch]) -> None:
            if self._pacer:
                batches = self._pacer.ready(scene, batches, purpose, target)
            self._drawer.draw(scene, batches, self._instances, purpose)

        draw(draws.opaque)
        if scene.environment and (plain is None or draws.refracts):
            self._device.mode("test")
            own = ["PANORAMA"] * ("PANORAMA" in lighting) + ["SKY"] * (plain is None)
            recipe = screen("sky.frag", *defines, "ENVIRONMENT", *own)
            fill_target(self._device, recipe, self._drawer.inputs | {"u_plain": premultiplied})
        if draws.refracts:
            target.copy_to(canvas.radiance, attachment=1)
            make_mipmaps(canvas.radiance.texture)
            self._drawer.inputs["u_behind"] = canvas.radiance.texture
            target.use()
        draw(draws.sorted)
        # The range was fitted to the meshes alone.
        self._device.clamp_depth(camera.near is None and camera.far is None)
        self._quads.particles(scene, sight.view, defines)
        self._quads.lines(scene.lines, defines)
        self._device.clamp_depth(False)
        if camera.debug:
            self._draw_debug(scene, camera, sight, Pass("color", defines, lighting))

    def _draw_debug(self, scene: Scene, camera: Camera, sight: _Sight, plain: Pass) -> None:
        batches = sight.draws.opaque + sight.draws.sorted
        if camera.debug == "wireframe":
            self._device.wireframe(True)
            edges = plain._replace(defines=(*plain.defines, "SHOW_EDGES"))
            self._drawer.draw(scene, batches, self._instances, edges)
            self._device.wireframe(False)
        elif camera.debug == "tangents":
            frames = plain._replace(defines=(*plain.defines, "FRAME_LINES"))
            self._drawer.draw(scene, batches, self._instances, frames, debug_shapes.frame_lines)
        elif camera.debug == "bounds":
            self._quads.lines(debug_shapes.boxes(scene, sight.rows), plain.defines)
        elif camera.debug == "bones":
            self._quads.lines(debug_shapes.bones(scene), plain.defines, on_top=True)


def background_color(scene: Scene) -> Color | None:
    """None stands for the sky."""
    if scene.environment is None:
        return Color.of(scene.fog.color) if scene.fog else Color(0.0, 0.0, 0.0)
    background = scene.environment.background
    if isinstance(background, str):
        return None if background == "sky" else Color(0.0, 0.0, 0.0, 0.0)
    return Color.of(background)
