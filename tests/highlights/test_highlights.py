"""Tints, outlines and the layers that cameras show."""

import numpy as np
import pytest

from engine import (
    Camera,
    Material,
    Mesh,
    Outline,
    ParticleEmitter,
    Renderer,
    RenderLayer,
    Tint,
    Transform,
    World,
)
from engine.model.color import to_linear, to_srgb

MIDDLE = 32, 32


@pytest.fixture(scope="module")
def renderer():
    with Renderer((64, 64)) as opened:
        yield opened


def stage(material):
    """A square 32 pixels wide, below a root, on black."""
    world = World()
    world.environment.background = "black"
    world.spawn(Camera(height=4, tone_map="none"), Transform((0, 0, 5)))
    root = world.spawn(Transform())
    return world, root, world.spawn(Mesh.cube(2), material, parent=root)


def test_a_tint_multiplies_fades_and_flashes_and_then_leaves_no_trace(renderer):
    material = Material((0.8, 0.6, 0.4), shading="unlit", alpha_mode="opaque")
    world, root, cube = stage(material)
    plain, light = renderer.render(world).color, to_linear(np.array([0.8, 0.6, 0.4]))

    def shows(linear):
        return renderer.render(world).color[MIDDLE][:3] == pytest.approx(
            255 * to_srgb(linear), abs=1.5
        )

    world.add(root, tint := Tint((1, 0.5, 0)))
    assert shows(light * to_linear(np.array([1, 0.5, 0])))
    tint.color, tint.opacity = "white", 0.5
    assert shows(light / 2)
    tint.opacity, tint.flash, tint.flash_color = 1, 0.25, "blue"
    assert shows(light * 0.75 + (0, 0, 0.25))
    tint.flash, material.color = 0, "lime"
    assert shows(np.array([0.0, 1, 0]))
    world.add(cube, Tint("black"))
    assert shows(np.zeros(3))
    material.color = (0.8, 0.6, 0.4)
    world.remove(cube, Tint)
    world.remove(root, Tint)
    assert world.get(cube, Material) is material
    np.testing.assert_array_equal(renderer.render(world).color, plain)


@pytest.mark.parametrize("through_walls", [False, True])
def test_an_outline_has_its_width_and_goes_behind_walls_unless_told(renderer, through_walls):
    world, root, _ = stage(Material("blue", shading="unlit"))
    world.add(root, Outline("red", 4, through_walls=through_walls))
    world.spawn(Mesh.cube((2, 4, 0.1)), Material("black", shading="unlit"), Transform((1, 0, 2)))
    red = renderer.render(world).color[32, :, 0] > 128
    assert np.flatnonzero(red).tolist() == [*range(12, 16), *range(48, 48 + 4 * through_walls)]


def test_an_outline_moves_with_a_shifted_lens(renderer):
    world, root, _ = stage(Material("blue", shading="unlit"))
    world.add(root, Outline("red", 2))
    world.get(root, Transform).scale = 0.25
    centred = renderer.render(world).color[..., 0] > 128
    world.get(world.main_camera(), Camera).shift = 0.25, -0.125
    shifted = renderer.render(world).color[..., 0] > 128
    assert centred.any() and (shifted == np.roll(centred, (-8, 16), (0, 1))).all()


def test_a_camera_shows_and_picks_only_its_layers(renderer):
    world, root, cube = stage(Material())
    behind = world.spawn(Mesh.cube(), Transform((0, 0, -3)))
    world.spawn(ParticleEmitter(rate=1000, color="red"), Transform((0, 1.2, 0)), parent=root)
    world.add(root, RenderLayer("map"))
    world.step(0.1)
    camera = world.get(world.main_camera(), Camera)
    for camera.layers, camera.ignores, expected in [
        (None, (), cube),
        (None, "map", behind),
        ("map", (), cube),
        (["default"], (), behind),
    ]:
        frame = renderer.render(world, ids=True)
        assert frame.ids[MIDDLE] == world.pick().entity == expected
        assert frame.color[:15, :, 0].any() == (expected == cube)
    world.add(cube, RenderLayer("default"))
    assert renderer.render(world, ids=True).ids[MIDDLE] == cube
