"""What depends on the driver: a GPU's filtering, sample counts, and a lowered resolution."""

from dataclasses import replace

import numpy as np
import pytest
from optics import assert_shows, decode, rgb, shoot, stage, wall

from engine import Camera, Environment, Material, Mesh, Renderer, Text, Transform
from engine.gpu import offscreen_device
from engine.gpu.device import Resource
from engine.render.frame_renderer import FrameRenderer


@pytest.fixture
def as_a_gpu(monkeypatch):
    """The paths that hardware takes, which Mesa's software drivers can run too."""
    device = offscreen_device()
    most = 16 if "GL_EXT_texture_filter_anisotropic" in device.capabilities.extensions else 1
    hardware = replace(device.capabilities, renderer="GPU", software=False, max_anisotropy=most)
    monkeypatch.setattr(device, "capabilities", hardware)
    monkeypatch.setattr(device, "_shared", {})


def test_a_gpu_makes_mipmaps_in_linear_light(as_a_gpu):
    world = stage((0, 0, 2), height=1.0)
    checks = np.indices((64, 64)).sum(axis=0) % 2 * 1.0
    world.spawn(wall(), Material(color_map=checks, shading="unlit"))
    assert_shows(rgb(world, (4, 4)), 0.5, within=3)


def test_a_gpu_sharpens_a_slanted_normal_map_by_default(as_a_gpu):
    leaning = np.tile(np.repeat([0.2, 0.8], 8), (256, 16))
    normals = np.dstack([leaning, np.full_like(leaning, 0.5), np.full_like(leaning, 0.9)])
    slant = np.radians(4)  # A pixel covers 1 texel across the stripes and 14 along them.
    world = stage(9 * np.array([0, np.sin(slant), np.cos(slant)]), height=1.0, debug="normals")
    world.spawn(Mesh.plane(4), Material(normal_map=normals))

    def contrast(**how):
        with Renderer((64, 64), 1, **how) as renderer:
            return renderer.render(world).color[32, :, 0].std()

    able = offscreen_device().capabilities.max_anisotropy > 1  # Bare 3.3 is not.
    assert (contrast() > 60, contrast(anisotropy=1) > 60) == (able, False)  # Sharp is 0.3 * 255.


@pytest.mark.parametrize("samples", [2, 3, 4])
def test_any_count_of_samples_averages_them_all(samples):
    world = stage((0, 0, 2), height=1.0)
    world.spawn(wall(2), Material("white", shading="unlit"), Transform((1, 0, 0)))
    assert decode(shoot(world, (3, 3), samples).color[1, 1, 0] / 255) == pytest.approx(
        0.5, abs=0.01
    )


def test_the_overlay_stays_sharp_when_the_scene_is_drawn_smaller():
    world, device, pictures = stage(), offscreen_device(), []
    world.environment = Environment(background="navy")
    world.spawn(Text("Sharp", font_size=14))
    with device.active():
        frames = FrameRenderer(device, 1, 1)
        for frames.scale in (1, 0.5):
            pictures.append(frames.draw(world, (96, 48)).picture.read())
    assert pictures[0][..., 0].max() > 200
    np.testing.assert_array_equal(*pictures)


def test_a_frame_with_glass_and_a_monitor_makes_no_gl_objects(monkeypatch):
    world, glass = stage(bloom=1), Material(transmission=1, color_map=np.ones((4, 4)))
    world.spawn(Mesh.cube(), glass)
    world.spawn(Camera(target=glass.color_map), Transform((0, 0, 3)))
    with Renderer((16, 16)) as renderer:
        renderer.render(world)
        monkeypatch.setattr(Resource, "__init__", lambda *made: pytest.fail(f"made {made}"))
        renderer.render(world)
