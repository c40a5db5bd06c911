"""Light from panoramas, and backgrounds."""

import numpy as np
import pytest
from optics import assert_shows, camera_rays, decode, interior, rgb, shoot, stage, unit

from engine import Environment, Material, Mesh, Texture, World

GREY = Environment(np.full((8, 16, 3), 0.5))


def directions(height=64):
    """Of a panorama's texels, in glTF's layout: +X in the middle, +Z to its right, +Y on top."""
    down = (np.arange(height)[:, None] + 0.5) * np.pi / height
    around = (np.arange(2 * height) + 0.5 - height) * np.pi / height
    parts = np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)
    return np.dstack(np.broadcast_arrays(*parts))


COMPASS = 0.5 + 0.4 * directions()  # Its colour says which way it was looked at.


def ball(environment, material):
    """A picture of a ball from +Z, its normals, and where it is."""
    world = stage((0, 0, 3), height=2.0)
    world.environment = environment
    world.spawn(Mesh.sphere(1, 64), material)
    across = camera_rays(world, (32, 32))[0][..., :2]
    height = 1 - np.square(across).sum(axis=-1)
    return rgb(world, (32, 32)), np.dstack([across, np.sqrt(height.clip(0))]), height > 0.05


@pytest.mark.parametrize("metallic", [0, 0.5, 1])
def test_a_white_ball_vanishes_in_a_furnace_at_every_roughness(metallic):
    for roughness in np.linspace(0, 1, 11):
        picture, *_ = ball(GREY, Material(metallic=metallic, roughness=roughness))
        assert_shows(picture, 0.5, within=1.5)


@pytest.mark.parametrize(
    "layer",
    [{"clearcoat": 1}, {"sheen_color": "white", "sheen_roughness": 0.5}, {"transmission": 1},
     {"anisotropy": 1, "metallic": 1}, {"ior": 2.4}, {"iridescence": 1, "metallic": 1}],
    ids=lambda layer: next(iter(layer)),
)  # fmt: skip
def test_layers_conserve_energy_too(layer):
    for roughness in (0, 0.5, 1):
        assert_shows(ball(GREY, Material(roughness=roughness, **layer))[0], 0.5, within=2.5)


@pytest.mark.parametrize("target", [(1, 0, 0), (-1, 0.2, 0), (0, 0, 1), (0.3, 1, -0.4), (0, -1, 0)])
@pytest.mark.parametrize("degrees", [0, 70])
def test_the_sky_is_the_panorama_turned_about_y(target, degrees):
    world = stage((0, 0, 0), target, fov=80)
    world.environment = Environment(COMPASS, rotation=degrees, intensity=0.8)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.array([(cos, 0, sin), (0, 1, 0), (-sin, 0, cos)])
    assert_shows(rgb(world), 0.8 * (0.5 + 0.4 * unit(camera_rays(world)[1]) @ turn), within=3)


def test_a_mirror_reflects_the_panorama():
    picture, normals, on = ball(Environment(COMPASS), Material(metallic=1, roughness=0))
    mirrored = 2 * normals[..., 2:] * normals - (0, 0, 1)
    assert_shows(picture, 0.5 + 0.4 * mirrored, on, within=3)


@pytest.mark.parametrize("small_sun", [False, True])
def test_diffuse_light_is_the_cosine_weighted_integral(small_sun):
    panorama, toward = COMPASS / 2, directions()
    if small_sun:
        panorama[20:22, 80:82] = 150
    matte = Material(shading="phong", specular="black")
    picture, normals, on = ball(Environment(panorama), matte)
    solid_angles = np.hypot(toward[..., :1], toward[..., 2:]) * (np.pi / 64) ** 2
    cosines = (normals @ toward.reshape(-1, 3).T).clip(0)
    expected = cosines @ (panorama * solid_angles).reshape(-1, 3) / np.pi
    assert_shows(picture, expected, on, within=8 if small_sun else 3)


def test_a_bump_sees_only_the_sky_above_its_surface():
    tilted = Texture(np.full((1, 1, 3), (0.9, 0.5, 0.8)))  # Its cosine is 0.6.
    picture, _, on = ball(GREY, Material(normal_map=tilted, specular_strength=0))
    assert_shows(picture, np.full((32, 32, 3), 0.5 * (1 + 0.6) / 2), on)


def test_a_colour_background_is_exact_and_the_panorama_still_lights():
    world = stage(tone_map="neutral", exposure=2)
    world.environment = Environment(background="#336699")
    world.spawn(Mesh.cube())
    frame = shoot(world, ids=True)
    assert_shows(frame.color, decode([0.2, 0.4, 0.6]), frame.ids == 0, within=0.6)
    assert frame.color[frame.ids > 0].min() > 60


def test_the_default_world_shows_form_without_any_light():
    world = World()
    world.spawn(Mesh.cube())
    frame = shoot(world, ids=True)
    shades = frame.color[interior(frame.ids) & (frame.ids > 0), :3].mean(axis=1)
    assert shades.min() > 60 and shades.max() < 250 and np.ptp(shades) > 10
