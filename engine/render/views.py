"""Drawing one world from many points of view, here or on an executor's workers."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from operator import length_hint
from typing import TYPE_CHECKING

from engine.render.frame import Frame
from engine.render.renderer import Renderer
from engine.scene.camera import Camera
from engine.scene.scene import Scene
from engine.scene.transform import Transform

if TYPE_CHECKING:
    from concurrent.futures import Executor


def render_views(
    world: Scene,
    views: Iterable[tuple[Camera, Transform]],
    size: tuple[int, int],
    executor: Executor | None = None,
    *,
    depth: bool = False,
    ids: bool = False,
    normals: bool = False,
    linear: bool = False,
    samples: int = 4,
    anisotropy: int | None = None,
    progress: bool | Callable[[int], object] = True,
) -> Iterator[Frame]:
    """A `Frame` for each `(Camera, Transform)`, in order. Each is drawn as the last is read back.

    With an `executor`, such as a process pool or Dask's `client.get_executor()`, its workers draw
    copies of the world as it is when the first frame is asked for. `progress` shows a bar in a
    terminal or notebook; a function is instead given the number of frames so far.
    """
    if not isinstance(world, Scene):
        raise TypeError(f"render_views takes a World, not {world!r}")
    labels = {"depth": depth, "ids": ids, "normals": normals, "linear": linear}
    wanted, settings = [name for name, on in labels.items() if on], (size, samples, anisotropy)

    def frames() -> Iterator[Frame]:
        if executor is None:
            with Renderer(*settings) as renderer:
                yield from renderer.render_each(world, views, wanted)
        else:
            from engine.render.workers import render_on

            yield from render_on(executor, world, views, settings, wanted)

    return _reporting(frames(), length_hint(views) or None, progress)


def _reporting(
    frames: Iterator[Frame], total: int | None, progress: bool | Callable[[int], object]
) -> Iterator[Frame]:
    watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
    if progress is True and watched:
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            yield from bar.track(frames, total, description="Rendering")
        return
    for count, frame in enumerate(frames, 1):
        if callable(progress):
            progress(count)
        yield frame
