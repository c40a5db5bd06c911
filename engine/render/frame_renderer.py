"""A whole frame: every camera that draws, then the passes over all of them."""

from __future__ import annotations

import time
import weakref
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from engine.errors import ContextError
from engine.gpu.copies import blending_in_srgb, make_mipmaps
from engine.gpu.device import Device, Rectangle
from engine.gpu.targets import Image, Readback
from engine.render import debug_views
from engine.render.background import background_color
from engine.render.context import FrameContext
from engine.render.labels import GEOMETRY, ViewLabels, settle
from engine.render.mesh_drawer import MeshDrawer
from engine.render.passes import RenderPass
from engine.render.render_targets import RenderTargets
from engine.render.stats import FrameStats
from engine.render.view_renderer import ViewRenderer
from engine.scene.camera import Camera
from engine.scene.framing import framing
from engine.scene.scene import Scene
from engine.scene.transform import Transform

if TYPE_CHECKING:
    from engine.render.upload_budget import UploadBudget

CameraLike: TypeAlias = int | tuple[Camera, Transform] | None


class DrawnFrame(NamedTuple):
    """A finished frame, still on the GPU. Its picture is drawn over by the next."""

    picture: Image
    labels: list[ViewLabels]


@dataclass
class _WorldMemory:
    plugins: object  # Those that the world had when `views` were made.
    views: dict[int | None, ViewRenderer] = field(default_factory=dict)  # By camera.
    framed: tuple[object, Transform] | None = None


class FrameRenderer:
    """Draws any world through all its cameras. Each `Renderer` has one, until it is closed."""

    def __init__(self, device: Device, samples: int, anisotropy: int) -> None:
        self.device, self.samples = device, samples
        self.drawer = MeshDrawer(device, anisotropy)
        self.budget: UploadBudget | None = None
        self._worlds: weakref.WeakKeyDictionary[Scene, _WorldMemory] = weakref.WeakKeyDictionary()
        self._targets: dict[object, RenderTargets] = {}
        self._unused: dict[object, RenderTargets] = {}  # The last frame's, until this one ends.
        self._mosaic: Image | None = None
        self.scale = 1.0  # The share of the width and height at which cameras draw.
        self._size, self._pixel_ratio = (1, 1), 1.0
        self._cameras: list[int | None] = []
        self._wanted = frozenset[str]()
        self.streaming = False  # Whether the next frame is drawn before this one is read.
        self._own_view: tuple[Camera, Transform] | None = None  # One that is on no entity.

    def draw(
        self,
        scene: Scene,
        size: tuple[int, int],
        camera: CameraLike = None,
        pixel_ratio: float = 1.0,
        wanted: Iterable[str] = (),
    ) -> DrawnFrame:
        """Through one camera's entity, or all. `wanted` are the labels, as `Frame` names them."""
        started = time.perf_counter()
        self._size, self._pixel_ratio, self.drawer.stats = size, pixel_ratio, FrameStats()
        self._unused, self._targets, self._wanted = self._targets, {}, frozenset(wanted)
        self._own_view = camera if isinstance(camera, tuple) else None
        try:
            return self._draw(scene, None if isinstance(camera, tuple) else camera)
        except BaseException:  # A pass left half done must not show in the next frame.
            self._worlds.pop(scene, None)
            self.device.reset_state()
            raise
        finally:
            self._unused = {}
            self.drawer.stats.cpu_ms = 1000 * (time.perf_counter() - started)

    def _draw(self, scene: Scene, camera: int | None) -> DrawnFrame:
        plugins = tuple(scene.plugins)
        for plugin in plugins:
            if plugin.before_view and not self._own_view:
                plugin.before_view(scene, self._size[0] / self._size[1])
        scene.graph.refresh()
        scene.graph.drawables.index.settle(scene.graph.drawables.spheres)
        if scene not in self._worlds or self._worlds[scene].plugins != plugins:
            self._worlds[scene] = _WorldMemory(plugins)
        views, lenses = self._worlds[scene].views, scene.registry.by_entity(Camera)
        for gone in views.keys() - lenses.keys() - {None}:
            del views[gone]
        active = [(entity, lens) for entity, lens in sorted(lenses.items()) if lens.active]
        shows_all = camera is None and not self._own_view
        main = scene.main_camera() if shows_all else camera
        insets = [e for e, lens in active if lens.viewport and not lens.target and e != main]
        self._cameras = [main, *insets * shows_all]
        for entity, lens in active:
            if lens.target:
                image = self.drawer.images.target_for(lens.target.image)
                self._draw_view(scene, entity, image.size).target.copy_to(image)
                make_mipmaps(image.texture)
        frame, drawn = self._composite(scene)
        if last_passes := views[main].per_frame:
            # Blended in sRGB, as fonts are designed to be; or as the scene was, if alpha is kept.
            linear = bool((plain := background_color(scene)) and plain.a < 1)
            frame.defines = ("LINEAR_BLEND",) * linear
            with (nullcontext if linear else blending_in_srgb)(drawn.picture) as target:
                frame.draw_on(target)
                self._run(last_passes, frame)
        return drawn

    def _composite(self, scene: Scene) -> tuple[FrameContext, DrawnFrame]:
        """Draw each camera in its viewport. Returns the first one's context too."""
        size, cameras, frames = self._size, self._cameras, []
        boxes = [_box(None if e is None else scene.get(e, Camera).viewport, size) for e in cameras]
        alone = boxes == [(0, 0, *size)] and self.scale == 1
        if not alone:
            if self._mosaic is None or self._mosaic.size != size:
                self._mosaic = Image(self.device, size, "srgba8")
            self._mosaic.clear((0, 0, 0, 1))
        labels: list[ViewLabels] = []
        for entity, (x, y, width, height) in zip(cameras, boxes, strict=True):
            scaled = max(round(width * self.scale), 1), max(round(height * self.scale), 1)
            frames.append(frame := self._draw_view(scene, entity, scaled))
            if not alone and self._mosaic:
                frame.target.copy_to(self._mosaic, (x, y, width, height), smooth=self.scale != 1)
            if self._wanted:
                labels.append(self._label(frame, (x, y, width, height), len(cameras) == 1))
        picture = frame.targets.picture if alone or not self._mosaic else self._mosaic
        return frames[0], DrawnFrame(picture, labels)

    def _label(self, frame: FrameContext, box: Rectangle, only: bool) -> ViewLabels:
        targets, geometry, radiance = frame.targets, None, None
        if self._wanted & GEOMETRY:
            normals = "normals" in self._wanted
            image = targets.labels_with_normals if normals else targets.labels
            image.clear()
            self.drawer.draw_geometry(frame.world, frame.visible, frame.textures, normals=normals)
            geometry = Readback(image, only and self.streaming)
        if "linear" in self._wanted:
            if not self.device.capabilities.half_float_targets:
                raise ContextError("linear colour needs a GPU that can draw on floats")
            targets.scene_with_radiance.copy_to(targets.radiance, attachment=1)
            radiance = Readback(targets.radiance, only and self.streaming)
        labels = ViewLabels(box, frame.view, geometry, radiance)
        if not only:  # The next camera may draw on the same targets.
            settle(labels)
        return labels

    def _draw_view(self, scene: Scene, entity: int | None, size: tuple[int, int]) -> FrameContext:
        memory, form = self._worlds[scene], (size, self.samples)
        targets = self._targets.get(form) or self._unused.get(form)
        targets = self._targets[form] = targets or RenderTargets(self.device, *form)
        if entity is not None:
            lens, transform = scene.get(entity, Camera), scene.get(entity, Transform)
        elif self._own_view:
            lens, transform = self._own_view
        else:
            key = scene.graph.drawables.version, size
            if memory.framed is None or memory.framed[0] != key:
                memory.framed = key, framing(scene.bounds(), size[0] / size[1])
            lens, transform = Camera(), memory.framed[1]
        if entity not in memory.views:
            added = [each for p in scene.plugins if p.passes for each in p.passes()]
            memory.views[entity] = ViewRenderer([*added, *debug_views.PASSES])
        view = memory.views[entity]
        frame = FrameContext(
            scene, entity, lens, transform, self._cameras, size, self._size, self._pixel_ratio,
            targets, self.drawer, self.budget, view.memory,
            self.streaming or bool(self._wanted & GEOMETRY), "linear" in self._wanted,
        )  # fmt: skip
        self._run(view.per_camera, frame)
        return frame

    def _run(self, passes: list[RenderPass], frame: FrameContext) -> None:
        times, now = self.drawer.stats.pass_ms, time.perf_counter
        started = now()
        for each in passes:
            each.draw(frame)
            started, before = now(), started
            times[each.name] = times.get(each.name, 0) + 1000 * (started - before)


def _box(viewport: tuple[float, float, float, float] | None, size: tuple[int, int]) -> Rectangle:
    if not viewport:
        return 0, 0, *size
    left, top, width, height = viewport
    x, y = min(round(left * size[0]), size[0] - 1), min(round(top * size[1]), size[1] - 1)
    right, bottom = round((left + width) * size[0]), round((top + height) * size[1])
    return x, y, max(min(right, size[0]) - x, 1), max(min(bottom, size[1]) - y, 1)
