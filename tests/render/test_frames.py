"""Cameras, depth, ids, alpha and edges."""

import io
import itertools

import numpy as np
import pytest
from optics import (
    SIZE,
    assert_shows,
    camera_rays,
    decode,
    interior,
    lens_of,
    rgb,
    shoot,
    stage,
    trace,
    wall,
)
from PIL import Image

from engine import (
    Camera,
    Environment,
    Hidden,
    Light,
    Material,
    Mesh,
    Renderer,
    RenderSystem,
    Texture,
    Transform,
    World,
)


def paint(color, **settings):
    return Material(color, shading="unlit", **settings)


@pytest.mark.parametrize("height", [None, 4.0])
@pytest.mark.parametrize("origin", [0, 20_000])
def test_depth_is_metres_and_ids_are_exact_where_objects_meet(height, origin):
    world = stage(np.add((1, 2, 4), origin), np.add((0, 0, 0), origin), height=height)
    random, cube = np.random.default_rng(3), Mesh.cube()
    places = random.integers(-8, 8, (6, 3)) / 8 + origin
    entities = [world.spawn(cube, paint("red"), Transform(place)) for place in places]
    depths = np.array([trace(world.triangles(e), *camera_rays(world)) for e in entities])
    depth = depths.min(axis=0)
    ids = np.where(np.isfinite(depth), np.take(entities, depths.argmin(axis=0)), 0)
    frame = shoot(world, samples=4, depth=True, ids=True)
    assert frame.ids.dtype.kind in "iu"
    assert set(np.unique(frame.ids)) <= {0, *entities}
    assert np.count_nonzero(frame.ids != ids) <= 3
    sure = interior(ids)
    np.testing.assert_allclose(frame.depth[sure], depth[sure], rtol=2e-3)


def test_near_and_far_clip():
    world = stage((0, 0, 0), (0, 0, -1), near=1, far=3)
    sheet = world.get(world.spawn(wall(9), paint("white")), Transform)
    for distance, seen in [(0.99, False), (1.01, True), (2.99, True), (3.01, False)]:
        sheet.z = -distance
        assert rgb(world).any() == seen


def test_the_fitted_range_holds_a_centimetre_and_ten_kilometres():
    world = stage((0, 0, 0), (0, 0, -1))
    near = world.spawn(Mesh.cube(0.004), paint("red"), Transform((0, 0, -0.02)))
    far = world.spawn(wall(30_000), paint("blue"), Transform((0, 0, -10_000)))
    assert set(np.unique(shoot(world, ids=True).ids)) == {near, far}


def test_multisampling_covers_edges_in_linear_light():
    world = stage((0, 0, 2), height=8.0)
    world.spawn(wall(3, 20), paint("white"))  # Each edge halves a column of pixels.
    assert set(np.unique(shoot(world, (8, 8), samples=1).color)) == {0, 255}
    expected = np.array([0, 0, 0.5, 1, 1, 0.5, 0, 0])[:, None]
    assert_shows(shoot(world, (8, 8), samples=4).color, expected)


def test_a_transparent_background_gives_straight_alpha():
    world = stage((0, 0, 2), height=8.0)
    world.environment = Environment(background="transparent")
    material = paint((0.8, 0.4, 0.2))
    world.spawn(wall(3, 20), material)
    for alpha in (1, 0.5):
        material.color = (0.8, 0.4, 0.2, alpha)
        row = shoot(world, (8, 8), samples=4).color[4]
        np.testing.assert_allclose(
            row[:, 3], np.array([0, 0, 0.5, 1, 1, 0.5, 0, 0]) * 255 * alpha, atol=1.5
        )
        np.testing.assert_allclose(row[2:6, :3], [(204, 102, 51)] * 4, atol=3)


def test_a_mask_cuts_colour_depth_and_ids():
    world = stage((0, 0, 2), height=1.0)
    texels = np.array([[(255, alpha) for alpha in (0, 100, 160, 255)]], np.uint8)
    material = paint("white", color_map=Texture(texels, filter="nearest"), alpha_mode="mask")
    entity = world.spawn(wall(), material)
    for material.alpha_cutoff, kept in [(0.5, [0, 0, 1, 1]), (0.2, [0, 1, 1, 1])]:
        frame = shoot(world, (4, 4), depth=True, ids=True)
        assert frame.color[1, :, 0].tolist() == [255 * k for k in kept]
        assert frame.ids[1].tolist() == [entity * k for k in kept]
        assert np.isfinite(frame.depth[1]).tolist() == kept


@pytest.mark.parametrize("gap", [0.2, 0.0])
def test_blending_is_back_to_front_in_any_spawn_order(gap):
    colors, pictures = [(1, 0, 0, 0.5), (0, 1, 0, 0.3), (0, 0.5, 1, 0.6)], []
    for order in itertools.permutations(range(3)):
        world = stage((0, 0, 3), height=1.0)
        for index in order:
            world.spawn(wall(2), paint(colors[index]), Transform((0, 0, index * gap)))
        pictures.append(rgb(world, (4, 4)))
    assert np.ptp(pictures, axis=0).max() == 0
    if gap:
        light = 0
        for *color, alpha in colors:
            light = light * (1 - alpha) + decode(color) * alpha
        assert_shows(pictures[0], light)


def test_back_faces_show_only_when_double_sided():
    world, material = stage((0, 0, -2)), paint("white")
    world.spawn(wall(9), material)
    assert not rgb(world).any()
    material.double_sided = True
    assert rgb(world).all()


def test_viewports_each_show_their_own_camera():
    world = stage((0, 0, 2), height=1.0)
    red = world.spawn(wall(9), paint("red"))
    blue = world.spawn(wall(9), paint("blue"), Transform((50, 0, -1)))
    inset = world.spawn(
        Camera(tone_map="none", viewport=(0.5, 0, 0.25, 0.5)), Transform((50, 0, 2))
    )
    frame, inside = shoot(world, depth=True, ids=True), np.zeros(SIZE[::-1], bool)
    inside[:16, 24:36] = True
    assert_shows(frame.color, np.where(inside[..., None], (0, 0, 1), (1, 0, 0)))
    np.testing.assert_array_equal(frame.ids, np.where(inside, blue, red))
    np.testing.assert_allclose(frame.depth, np.where(inside, 3, 2), rtol=1e-5)
    assert_shows(shoot(world, camera=world.main_camera()).color, (1, 0, 0))
    world.get(inset, Camera).active = False
    assert_shows(rgb(world), (1, 0, 0))


def test_a_camera_draws_on_a_texture_upright_and_in_the_same_frame():
    world, screen = stage((0, 0, 2), height=1.0), Texture.blank((8, 8))
    world.spawn(wall(), paint("white", color_map=screen))
    world.spawn(Camera(height=2.0, tone_map="none", target=screen), Transform((50, 0, 2)))
    material = paint("black")
    world.spawn(wall(), material, Transform((49.5, 0.5, 0)))
    with Renderer((8, 8), 1) as renderer:
        for material.color in [(0.8, 0.4, 0.2), (0.1, 0.5, 0.9)]:
            expected = np.zeros((8, 8, 3))
            expected[:4, :4] = decode(material.color[:3])
            assert_shows(renderer.render(world).color, expected)


@pytest.mark.parametrize("size", [0.01, 300])
@pytest.mark.parametrize("frame", [(48, 24), (24, 48)])
def test_a_world_with_no_camera_is_framed(size, frame):
    world = World()
    world.spawn(Mesh.cube(size), Transform((5 * size, 0, -size)))
    seen = shoot(world, frame, ids=True).ids > 0
    assert seen.mean() > 0.1
    assert seen.sum() == seen[1:-1, 1:-1].sum()


def test_empty_worlds_and_empty_meshes_draw_nothing():
    world = World()
    frame = shoot(world, depth=True, ids=True)
    assert np.isinf(frame.depth).all() and not frame.ids.any() and frame.color.all()
    world.spawn(Light.sun())
    world.spawn(Mesh(np.zeros((0, 3))))
    world.spawn(Mesh(np.zeros((3, 3))))
    world.spawn(Mesh.cube(), Transform(scale=0))
    world.spawn(Mesh.cube(), Hidden())
    assert not shoot(world, ids=True).ids.any()
    world.spawn(Camera(), Transform((0, 0, 3)))
    for lens_of(world).debug in (None, "bounds", "bones", "tangents", "wireframe"):
        assert not shoot(world, ids=True).ids.any()


def test_frames_own_their_arrays_and_save_themselves(tmp_path):
    world, material = stage(), paint("red")
    world.spawn(Mesh.cube(), material)
    with Renderer(SIZE, 1) as renderer:
        frame = renderer.render(world)
        material.color = "blue"
        renderer.render(world)
    assert frame.color.shape == (32, 48, 4) and frame.color.dtype == np.uint8
    assert frame.color[16, 24].tolist() == [255, 0, 0, 255]
    assert frame.depth is None and frame.ids is None
    frame.save(tmp_path / "a.png")
    for source in (tmp_path / "a.png", io.BytesIO(frame._repr_png_())):
        with Image.open(source) as image:
            np.testing.assert_array_equal(image, frame.color)
    frame.save(str(tmp_path / "a.JPG"))
    with Image.open(tmp_path / "a.JPG") as image:
        np.testing.assert_allclose(image.getpixel((24, 16)), (255, 0, 0), atol=12)
    with pytest.raises(ValueError, match="png"):
        frame.save(tmp_path / "a.picture")


def test_the_render_system_runs_alone():
    world = stage()
    world.spawn(Mesh.plane(20), paint("red"))
    system = RenderSystem(world, Renderer((4, 4), 1))
    system.process(0)
    assert_shows(system.frame.color, (1, 0, 0))


def test_mistakes_are_named():
    world = stage()
    for size in [(0, 4), (4.5, 4)]:
        with pytest.raises(ValueError, match="size"):
            Renderer(size)
    with pytest.raises(ValueError, match="at most"):
        shoot(world, (10**6, 1))
    with Renderer((4, 4)) as renderer:
        with pytest.raises(TypeError, match="entity"):
            renderer.render(world, lens_of(world))
        with pytest.raises(LookupError, match="Camera"):
            renderer.render(world, world.spawn(Transform()))
    with pytest.raises(RuntimeError, match="closed"):
        renderer.render(world)
