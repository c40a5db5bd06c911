"""The atmosphere, ambient colours and backdrops."""

import numpy as np
import pytest
from optics import assert_shows, camera_rays, decode, rgb, stage, unit, wall

from engine import (
    Atmosphere,
    Color,
    Environment,
    Fog,
    Hidden,
    IndirectLight,
    Light,
    Material,
    Mesh,
    Renderer,
    Transform,
    World,
)
from engine.render import atmosphere

MATT = Material(shading="phong", specular="black")


def toward(elevation):
    return np.array([0, np.sin(np.radians(elevation)), -np.cos(np.radians(elevation))])


def outdoors(elevation, eye=(0, 0, 0), target=(0, 0, -1), air=None, **lens):
    world = stage(eye, target, **lens)
    world.environment = Environment()
    place = Transform.looking_at((0, 0, 0), position=toward(elevation))
    return world, world.spawn(Light.sun(shadows=False), air or Atmosphere(), place)


def test_haze_dims_the_sun_by_beers_law_and_air_reddens_it():
    heights = np.sin(np.radians([20, 35, 60]))
    clear, hazy = (np.array([atmosphere.sunlight(h, haze) for h in heights]) for haze in (0, 10))
    extra_air = 1 / heights[:, None] - 1
    np.testing.assert_allclose(np.log(clear / hazy), np.tile(0.18 * extra_air, 3), rtol=0.03)
    # Rayleigh's optical depth is 0.0088 / micrometres ** 4.05; ozone hardly touches blue.
    np.testing.assert_allclose(-np.log(clear[:, 2:]), 0.0088 / 0.45**4.05 * extra_air, rtol=0.1)
    red, green, blue = atmosphere.sunlight(0.02, 1)
    assert red > 2 * green > 8 * blue > 0
    assert not atmosphere.sunlight(-0.02, 1).any()


def test_pure_air_has_rayleighs_colour():
    red, green, blue = atmosphere.sky_table(np.sin(1.0), 0, (0, 0, 0))[1, -1, 0]
    assert blue / green == pytest.approx((550 / 450) ** 4, rel=0.12)
    assert green / red == pytest.approx((650 / 550) ** 4, rel=0.12)


@pytest.mark.parametrize("haze", [0, 50])
def test_the_sky_changes_without_a_jump(haze):
    for degrees in (-18, -9, 0, 30):
        before, after = (
            atmosphere.sky_table(np.sin(np.radians(degrees + step)), haze, (1, 1, 1))
            for step in (-0.001, 0.001)
        )
        assert np.isfinite(before).all()
        np.testing.assert_allclose(before, after, rtol=0.02, atol=1e-5)


@pytest.mark.parametrize("elevation", [40, 2, -30])
def test_a_floor_is_lit_by_the_sky_that_shows_and_by_the_tinted_sun(elevation):
    air, size = Atmosphere(sun_size=0, stars=0), (96, 96)
    world, _ = outdoors(elevation, target=(0, 1, 1e-4), air=air, fov=166, exposure=0.5)
    rays = camera_rays(world, size)[1]
    weights = np.linalg.norm(rays, axis=2, keepdims=True) ** -4  # Solid angle times cosine.
    sky = 2 * (decode(rgb(world, size) / 255) * weights).sum(axis=(0, 1)) / weights.sum()
    world, _ = outdoors(elevation, (0, 1, 0.1), (0, 0, 0))
    world.spawn(Mesh.plane(9), MATT)
    height = toward(elevation)[1]
    sun = 2.5 * atmosphere.sunlight(height, 1) * max(height, 0) / np.pi
    assert_shows(rgb(world), sky + sun, within=6)  # The view misses the bright horizon.


def test_the_disc_has_its_size_and_stars_come_out_at_night():
    world, sun = outdoors(30, target=toward(30), air=Atmosphere(sun_size=10), fov=20, exposure=0.03)
    rays = unit(camera_rays(world)[1])
    off_centre, bright = np.degrees(np.arccos(rays @ toward(30))), rgb(world).min(axis=2) > 200
    assert bright[off_centre < 4.5].all() and not bright[off_centre > 5.5].any()
    for elevation, any_show in ((20, False), (-30, True)):
        world, sun = outdoors(elevation, target=toward(70), fov=30)
        starry = rgb(world, (96, 96))
        world.get(sun, Atmosphere).stars = 0
        assert (np.count_nonzero((starry - rgb(world, (96, 96))).max(axis=2) > 20) > 5) == any_show


@pytest.mark.parametrize("target", [(0.3, 0, -1), (1, 0, 0.4)])
def test_fog_has_the_colour_of_the_horizon_behind_it(target):
    world, _ = outdoors(4, target=target, air=Atmosphere(sun_size=0), fov=0.2, tone_map="aces")
    horizon = rgb(world)[15]
    world.fog = Fog(distance=1)
    world.spawn(Mesh.sphere(), Material("red"), Transform(9 * np.array(target)))
    np.testing.assert_allclose(rgb(world)[15], horizon, atol=7)


def test_one_renderer_follows_the_sun_and_a_hidden_one_leaves_the_usual_sky():
    world, sun = outdoors(50)
    with Renderer((48, 32), 1) as renderer:
        renderer.render(world)
        world.get(sun, Transform).position = toward(3)
        world.get(sun, Transform).look_at((0, 0, 0))
        np.testing.assert_allclose(
            renderer.render(world).color[..., :3], rgb(outdoors(3)[0]), atol=1
        )
    world.add(sun, Hidden())
    plain = stage((0, 0, 0), (0, 0, -1))
    plain.environment = Environment()
    np.testing.assert_array_equal(rgb(world), rgb(plain))


def test_an_atmosphere_needs_a_sun():
    world = World()
    world.spawn(Atmosphere(), Light.point())
    with pytest.raises(ValueError, match=r"needs a Light\.sun"):
        rgb(world)


@pytest.mark.parametrize("source", [None, np.ones((4, 8, 3))])
def test_an_ambient_colour_lights_evenly_and_leaves_the_background(source):
    world = stage((0, 0, 3), height=2.0)
    world.environment = Environment(source, intensity=0.5)
    world.spawn(Mesh.sphere(), Material(roughness=0.3))
    corner = rgb(world)[0, 0]
    world.environment.ambient = "coral"
    picture = rgb(world)
    assert_shows(picture[12:20, 20:28], np.multiply(Color.of("coral").linear, 0.5))
    np.testing.assert_array_equal(picture[0, 0], corner)


def test_a_photograph_covers_the_view_as_it_is():
    photograph = np.random.default_rng(0).integers(0, 256, (64, 48, 3), np.uint8)
    world = stage(tone_map="aces", exposure=3)
    world.environment, world.fog = Environment(backdrop=photograph), Fog(distance=1)
    np.testing.assert_allclose(rgb(world), photograph[16:48], atol=1)


def test_a_cube_map_is_six_views_from_the_middle():
    """Right, left, top, bottom, front and back, each as a camera that turns to it sees it."""
    turns = [(-90, 0, 0), (90, 0, 0), (0, 90, 0), (0, -90, 0), (0, 0, 0), (180, 0, 0)]
    world, faces = stage((0, 0, 0), (0, 0, -1), fov=90), []
    camera = world.get(world.main_camera(), Transform)
    for camera.euler in turns:
        faces.append(0.5 + 0.4 * unit(camera_rays(world, (32, 32))[1]))
    world.environment = Environment(backdrop=faces)
    for camera.euler in [(40, 35, 0), (220, -35, 0)]:
        assert_shows(rgb(world), decode(0.5 + 0.4 * unit(camera_rays(world)[1])), within=3)
    with pytest.raises(ValueError, match="list of six"):
        Environment(backdrop=faces[:5])


@pytest.mark.parametrize("faces", [0, 1, 6])
def test_a_saved_scene_looks_the_same(faces, tmp_path):
    world, _ = outdoors(5, (0, 0, 3), air=Atmosphere(haze=4, ground="red"))
    pictures = list(np.random.default_rng(0).random((faces, 4, 4, 3)))
    if faces:
        world.environment = Environment(
            ambient=0.2, backdrop=pictures if faces > 1 else pictures[0]
        )
    world.spawn(wall())
    world.spawn(Light.area(intensity=1, width=2, height=0.2), Transform((0, 0, 1)))
    world.save(tmp_path / "sky.scene")
    np.testing.assert_array_equal(rgb(World.load(tmp_path / "sky.scene")), rgb(world))


@pytest.mark.parametrize("lamp", [False, True], ids=["atmosphere", "area light"])
def test_bounced_light_sees_the_sky_and_area_lights(lamp):
    """A card that faces a wide white floor is lit by what the floor shows."""
    world, sun = outdoors(15, (0, 0.5, 0.001), (0, 0, 0), fov=5)
    if lamp:
        world.environment = None
        world.despawn(sun)
        world.spawn(
            Light.area(intensity=60, width=9, height=9), Transform((0, 6, 0), euler=(0, -90, 0))
        )
    world.spawn(Mesh.plane(12), MATT)
    floor = decode(rgb(world)[16, 24] / 255)
    world.indirect_light = IndirectLight(spacing=1)
    world.spawn(Mesh.plane(0.2), MATT, Transform((0, 1, 0), euler=(0, 180, 0)))
    world.get(world.main_camera(), Transform).look_at((0, 1, 0))
    np.testing.assert_allclose(decode(rgb(world)[16, 24] / 255), floor, rtol=0.25)
