"""The ways to draw a world: offscreen, in a window, or as one of its systems."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, Self, TypeAlias

from engine.ecs.schedule import EngineSystem
from engine.gpu import offscreen_device
from engine.gpu.copies import show
from engine.gpu.device import Device
from engine.gpu.targets import Readback
from engine.render.background import background_color
from engine.render.frame import Frame
from engine.render.frame_renderer import CameraLike, FrameRenderer
from engine.render.labels import GEOMETRY, UnreadFrame
from engine.render.program_cache import ProgramCache
from engine.render.stats import FrameStats
from engine.scene import Camera, Transform
from engine.scene.scene import Scene

View: TypeAlias = tuple[Camera, Transform]


class _RendererBase:
    def __init__(self, device: Device, samples: int, anisotropy: int | None) -> None:
        anisotropy = device.capabilities.default_anisotropy if anisotropy is None else anisotropy
        if samples < 0 or anisotropy < 1:
            raise ValueError("samples cannot be negative, and anisotropy is at least 1")
        self.device = device
        with device.active():
            self._frames: FrameRenderer | None = FrameRenderer(device, samples, anisotropy)
        self.stats = FrameStats()

    @property
    def _open_frames(self) -> FrameRenderer:
        if self._frames is None:
            raise RuntimeError("this renderer has been closed")
        return self._frames

    def close(self) -> None:
        """Free the targets and shadow maps."""
        if self._frames:
            with self.device.active():
                self._frames = None
                self.device.delete_pending()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class Renderer(_RendererBase):
    """Draws worlds offscreen at (width, height). It needs no display, and is a context manager.

    `samples` smooths edges and `anisotropy` sharpens slanted maps; 1 turns either off. Its default
    is 16 on a GPU, and 4 on a software driver. `stats` describes the last frame.
    """

    def __init__(
        self, size: tuple[int, int] = (960, 540), samples: int = 4, anisotropy: int | None = None
    ) -> None:
        width, height = size
        if not (width == int(width) > 0 and height == int(height) > 0):
            raise ValueError(f"a size is a positive whole width and height, not {size!r}")
        self.size = int(width), int(height)
        super().__init__(offscreen_device(), samples, anisotropy)

    def render(
        self,
        world: Scene,
        camera: CameraLike = None,
        depth: bool = False,
        ids: bool = False,
        *,
        normals: bool = False,
        linear: bool = False,
    ) -> Frame:
        """Draw through a camera's entity, or the first that was spawned, or one that frames all.

        With no camera given, others that have a `viewport` are drawn on top. `camera` can also be a
        `(Camera, Transform)` that is on no entity, which leaves the world's own cameras unmoved.
        The other arguments each ask for that array of the `Frame`.
        """
        if not isinstance(world, Scene):
            raise TypeError("render takes a World and, if anything, the entity that has the Camera")
        if camera is not None and not hasattr(camera, "__index__"):
            camera = require_view(camera)
        labels = {"depth": depth, "ids": ids, "normals": normals, "linear": linear}
        with self.device.active():
            frame = self._draw(world, camera, [name for name, on in labels.items() if on], False)
            frame.read()
            self.device.check()
        return frame.decode()

    def render_each(
        self, world: Scene, views: Iterable[View], wanted: list[str]
    ) -> Iterator[Frame]:
        """Internal: the frames of `render_views`. Each is drawn while the last is handed over."""
        last = None
        for view in itertools.chain(map(require_view, views), [None]):
            with self.device.active():
                if last:
                    last.settle()
                drawn = view and self._draw(world, view, wanted, True)
                if last:
                    last.read()
                self.device.check()
            if last:
                yield last.decode()
            last = drawn

    def _draw(
        self, world: Scene, camera: CameraLike, wanted: list[str], streaming: bool
    ) -> UnreadFrame:
        frames, tree = self._open_frames, world.graph.tree
        frames.streaming = streaming
        drawn = frames.draw(world, self.size, camera, wanted=wanted)
        self.stats = frames.drawer.stats
        transparent = bool((background := background_color(world)) and background.a < 1)
        frame = UnreadFrame(Readback(drawn.picture, streaming), wanted, transparent, drawn.labels)
        if GEOMETRY.intersection(wanted):
            frame.tree = tree.entity[: tree.count].copy(), tree.parent[: tree.count].copy()
        return frame


def require_view(view: Any) -> View:
    match view:
        case (Camera() as camera, Transform() as transform):
            return camera, transform
    raise TypeError(f"expected the entity that has the Camera, or a (Camera, Transform): {view!r}")


class WindowRenderer(_RendererBase):
    """Draws worlds on a window from `engine.gpu.open_window`. It reads nothing back."""

    def __init__(self, window: Any, samples: int = 4, anisotropy: int | None = None) -> None:
        from engine.render.upload_budget import UploadBudget

        super().__init__(Device(window), samples, anisotropy)
        self.device.shared(ProgramCache).forgiving = True
        self._budget = self._open_frames.budget = UploadBudget(self._open_frames.drawer)

    def set_quality(self, samples: int, scale: float) -> None:
        """`scale` is the share of the window's width and height that the scene is drawn at."""
        self._open_frames.samples, self._open_frames.scale = samples, scale

    def draw(self, world: Scene) -> None:
        """Fill the back buffer; the caller flips."""
        window = self.device.surface
        size = window.get_framebuffer_size()
        if min(size) > 0:
            self._budget.next_frame()
            with self.device.active():
                drawn = self._open_frames.draw(world, size, pixel_ratio=window.get_pixel_ratio())
                show(drawn.picture, size)
            self.stats = self._open_frames.drawer.stats

    def close(self) -> None:
        """Free everything in the window's context."""
        self._budget.close()
        self.device.release()
        super().close()


class RenderSystem(EngineSystem[Scene]):
    """Draws the world offscreen each time that it runs, and keeps the picture in `frame`."""

    def __init__(
        self,
        world: Scene | None = None,
        renderer: Renderer | None = None,
        camera: int | None = None,
    ) -> None:
        super().__init__(world)
        self.renderer, self.camera = renderer, camera
        self.frame: Frame | None = None

    def process(self, dt: float = 0.0) -> None:
        self.renderer = self.renderer or Renderer()
        self.frame = self.renderer.render(self.world, self.camera)
