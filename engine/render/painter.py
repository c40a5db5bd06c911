"""A whole frame: every camera that draws, then the overlay."""

from __future__ import annotations

import time
import weakref
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from engine.geometry.arrays import Floats, Ints
from engine.gpu.device import Device, Rectangle
from engine.gpu.targets import Image
from engine.render.canvas import Canvas
from engine.render.drawing import MeshDrawer
from engine.render.image_uploads import ImageUploads
from engine.render.lighting import Lighting
from engine.render.mipmaps import make_mipmaps
from engine.render.quads import QuadDrawer
from engine.render.shot import Shot, background_color
from engine.render.stats import FrameStats
from engine.render.table_uploads import TableUploads
from engine.scene.camera import Camera
from engine.scene.framing import framing
from engine.scene.scene import Scene
from engine.scene.transform import Transform

if TYPE_CHECKING:
    from engine.render.pacing import Pacer


@dataclass
class Painting:
    picture: Image
    depth: Floats | None = None
    ids: Ints | None = None


@dataclass
class _Memory:
    """What is kept for one world."""

    shots: dict[int | None, Shot] = field(default_factory=dict)  # By camera.
    framed: tuple[object, Transform] | None = None


class Painter:
    def __init__(self, device: Device, samples: int, anisotropy: int) -> None:
        self.device, self.samples = device, samples
        self.drawer = MeshDrawer(device, anisotropy)
        self.pacer: Pacer | None = None
        self._lighting, self._quads = Lighting(self.drawer), QuadDrawer(self.drawer)
        self._worlds: weakref.WeakKeyDictionary[Scene, _Memory] = weakref.WeakKeyDictionary()
        self._canvases: dict[object, Canvas] = {}
        self._unused: dict[object, Canvas] = {}
        self._mosaic: Image | None = None

    @property
    def stats(self) -> FrameStats:
        return self.drawer.stats

    def paint(
        self,
        scene: Scene,
        size: tuple[int, int],
        camera: int | None = None,
        pixel_ratio: float = 1.0,
        geometry: bool = False,
    ) -> Painting:
        try:
            return self._paint(scene, size, camera, pixel_ratio, geometry)
        except BaseException:  # A pass left half done must not show in the next frame.
            self._worlds.pop(scene, None)
            self.device.be_plain()
            raise
        finally:
            self.drawer.inputs, self._unused = {}, {}

    def _paint(
        self,
        scene: Scene,
        size: tuple[int, int],
        camera: int | None,
        pixel_ratio: float,
        geometry: bool,
    ) -> Painting:
        started = time.perf_counter()
        self._begin(scene, size)
        memory = self._worlds.setdefault(scene, _Memory())
        for entity in [e for e in memory.shots if e is not None and not scene.has(e, Camera)]:
            del memory.shots[entity]
        active = [(entity, lens) for entity, lens in scene.query(Camera) if lens.active]
        self._paint_textures(scene, memory, [(e, lens) for e, lens in active if lens.target])
        main = scene.main_camera() if camera is None else camera
        insets = [e for e, lens in active if lens.viewport and not lens.target and e != main]
        painting = self._paint_cameras(
            scene, memory, [main, *insets * (camera is None)], size, geometry
        )
        if scene.uses("engine.ui"):
            from engine.ui import quads

            plain = background_color(scene)
            boxes = quads(scene, size, pixel_ratio, main)
            self._quads.overlay(boxes, painting.picture, bool(plain and plain.a < 1))
        self.stats.cpu_ms = 1000 * (time.perf_counter() - started)
        return painting

    def _begin(self, scene: Scene, size: tuple[int, int]) -> None:
        if scene.uses("engine.cameras"):
            from engine.cameras import place_cameras

            place_cameras(scene, size[0] / size[1])
        scene.refresh()
        scene.drawables.index.settle(scene.drawables.spheres)
        self.drawer.stats = FrameStats()
        self.drawer.inputs = self.device.shared(TableUploads).inputs(scene.deformers)
        self._unused, self._canvases = self._canvases, {}

    def _paint_textures(
        self, scene: Scene, memory: _Memory, cameras: list[tuple[int, Camera]]
    ) -> None:
        for entity, lens in cameras:
            assert lens.target
            image = self.device.shared(ImageUploads).canvas_of(lens.target.image)
            self._shoot(scene, memory, entity, image.size).picture.copy_to(image)
            make_mipmaps(image.texture)

    def _paint_cameras(
        self,
        scene: Scene,
        memory: _Memory,
        cameras: list[int | None],
        size: tuple[int, int],
        geometry: bool,
    ) -> Painting:
        boxes = [_box(None if e is None else scene.get(e, Camera).viewport, size) for e in cameras]
        alone = boxes == [(0, 0, *size)]
        if not alone:
            if self._mosaic is None or self._mosaic.size != size:
                self._mosaic = Image(self.device, size, "srgba8")
            self._mosaic.clear((0, 0, 0, 1))
        found = np.zeros((size[1], size[0], 2) if geometry else 0, np.float32)
        for entity, (x, y, width, height) in zip(cameras, boxes, strict=True):
            canvas = self._shoot(scene, memory, entity, (width, height))
            if not alone and self._mosaic:
                canvas.picture.copy_to(self._mosaic, (x, y, width, height))
            if geometry:
                memory.shots[entity].draw_geometry(scene, canvas)
                found[y : y + height, x : x + width] = canvas.geometry.read()
        painting = Painting(canvas.picture if alone or not self._mosaic else self._mosaic)
        if geometry:
            rows = found[..., 1].astype(np.intp) - 1
            painting.depth = np.where(rows >= 0, found[..., 0], np.float32(np.inf))
            painting.ids = scene.tree.entity.take(rows, mode="clip") * (rows >= 0)
        return painting

    def _shoot(
        self, scene: Scene, memory: _Memory, entity: int | None, size: tuple[int, int]
    ) -> Canvas:
        form = size, self.samples
        canvas = self._canvases.get(form) or self._unused.get(form)
        canvas = self._canvases[form] = canvas or Canvas(self.device, *form)
        if entity is not None:
            lens, transform = scene.get(entity, Camera), scene.get(entity, Transform)
        else:
            key = scene.drawables.version, size
            if memory.framed is None or memory.framed[0] != key:
                memory.framed = key, framing(scene.bounds(), size[0] / size[1])
            lens, transform = Camera(), memory.framed[1]
        if entity not in memory.shots:
            memory.shots[entity] = Shot(self.drawer, self._lighting, self._quads, self.pacer)
        memory.shots[entity].draw(scene, lens, transform, canvas)
        return canvas


def _box(viewport: tuple[float, float, float, float] | None, size: tuple[int, int]) -> Rectangle:
    left, top, width, height = viewport or (0, 0, 1, 1)
    x, y = min(round(left * size[0]), size[0] - 1), min(round(top * size[1]), size[1] - 1)
    right, bottom = round((left + width) * size[0]), round((top + height) * size[1])
    return x, y, max(min(right, size[0]) - x, 1), max(min(bottom, size[1]) - y, 1)
