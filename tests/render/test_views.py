"""`render_views` gives what `render` does, wherever it draws."""

import dataclasses
import multiprocessing
from concurrent.futures import Executor, Future, ProcessPoolExecutor

import numpy as np
import pytest

from engine import Camera, Light, Material, Mesh, Renderer, Transform, World, render_views
from engine.gpu import offscreen_device
from engine.render import workers

SIZE, LABELS = (32, 24), {"depth": True, "ids": True}
VIEWS = [
    (
        Camera(fov=30 + n),
        Transform.looking_at((0, 0, 0), position=(3 * np.sin(n), 2, 3 * np.cos(n))),
    )
    for n in range(30)
]


@pytest.fixture(scope="module")
def world():
    world = World()
    world.spawn(Mesh.plane(4), Material("teal"))
    world.spawn(Mesh.cube(), Material("red"))
    world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(3, 5, 2)))
    return world


@pytest.fixture(scope="module")
def require_same(world):
    with Renderer(SIZE) as renderer:
        expected = [renderer.render(world, view, **LABELS) for view in VIEWS]

    def require_same(frames):
        for frame, other in zip(list(frames), expected, strict=True):
            for name in ("color", "depth", "ids"):
                np.testing.assert_array_equal(getattr(frame, name), getattr(other, name))

    return require_same


@pytest.mark.parametrize("software", [True, False])
def test_frames_come_in_order_with_progress(world, require_same, monkeypatch, software):
    device, counts = offscreen_device(), []
    settings = {"anisotropy": device.capabilities.default_anisotropy, "progress": counts.append}
    frames = render_views(world, iter(VIEWS), SIZE, **LABELS, **settings)
    first = next(frames)
    monkeypatch.setattr(
        device, "capabilities", dataclasses.replace(device.capabilities, software=software)
    )
    require_same([first, *frames])
    assert counts == list(range(1, 31))


def test_a_process_pool_draws_the_same(world, require_same):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        require_same(render_views(world, VIEWS, SIZE, pool, **LABELS))


def test_the_world_goes_only_to_a_worker_that_lacks_it(world, require_same):
    class Restarting(Executor):
        carried = []  # noqa: RUF012

        def submit(self, call, job, views, payload, attempt):
            if attempt == 4:
                workers._jobs.clear()
            self.carried.append(payload is not None)
            (future := Future()).set_result(call(job, views, payload, attempt))
            return future

    require_same(render_views(world, VIEWS, SIZE, Restarting(), **LABELS))
    assert sum(Restarting.carried) == 2
    with pytest.raises(TypeError, match="Camera, Transform"):
        list(render_views(world, [Camera()], SIZE, Restarting()))
