"""Choosing a level of detail for each instance."""

import json
import pickle

import numpy as np
import pytest
from virtual_display import python, virtual_display

from engine import Camera, Light, Material, Mesh, Model, Renderer, Shader, Transform, World
from engine.model import Node, Part

SIZE = 96, 64


def crowd(*parts, count=64, **lens):
    """Rows of copies, from 20 pixels high to 5, of a model or of meshes in one place."""
    world = World()
    world.spawn(camera := Camera(**lens))
    for index in range(count):
        depth = 8 + 24 * (index // 8) / 7
        place = depth * np.array([(index % 8 - 3.5) / 7, (index // 8 - 3.5) / 10, -1])
        for part in parts:
            world.spawn(*part, Transform(place))
    return world, camera


def dense(radius=0.5):
    return Mesh.sphere(radius, 48)


def drawn(world, **wanted):
    with Renderer(SIZE) as renderer:
        return renderer.render(world, **wanted).color.astype(float), renderer.stats.triangles


def test_a_crowd_costs_a_fraction_and_looks_the_same():
    world, camera = crowd([ball := dense()])
    world.spawn(Light.sun(), Transform.looking_at((1, -1, -1)))
    fast, few = drawn(world)
    camera.detail_error = 0
    whole, all_ = drawn(world)
    assert all_ >= 2 * 64 * len(ball.triangles) > 8 * few
    assert abs(fast - whole).mean() < 3


def test_frames_with_depth_or_ids_are_exact_shadows_too_and_the_next_is_as_before():
    world, camera = crowd([dense()])
    world.spawn(Mesh.cube((60, 60, 1)), Transform((0, 0, -36)))
    world.spawn(Light.sun(), Transform.looking_at((0.2, -0.1, -1)))
    with Renderer(SIZE) as renderer:
        first, again = (renderer.render(world).color for _ in range(2))
        with_ids, after = renderer.render(world, ids=True).color, renderer.render(world).color
    np.testing.assert_array_equal(first, again)
    np.testing.assert_array_equal(first, after)
    np.testing.assert_array_equal(first, drawn(world)[0])
    camera.detail_error = 0
    np.testing.assert_array_equal(with_ids, drawn(world)[0])
    assert (with_ids != first).any()


def test_a_light_scene_is_drawn_whole_though_its_mesh_has_levels_elsewhere():
    ball = dense()
    assert drawn(crowd([ball])[0])[1] < 64 * len(ball.triangles)
    assert drawn(crowd([ball], count=20)[0])[1] == 20 * len(ball.triangles)


def test_an_edited_mesh_is_drawn_as_it_now_is_and_simplified_once_it_rests():
    world, _ = crowd([ball := dense(), Material("red", shading="unlit")])
    eye, whole = world.get(world.main_camera(), Transform), 64 * len(ball.triangles)
    with Renderer(SIZE, 1) as renderer:
        before = (renderer.render(world).color[..., 1] == 0).sum()
        ball.update(ball.positions / 2)
        assert (renderer.render(world).color[..., 1] == 0).sum() < before / 2
        assert renderer.stats.triangles == whole
        for _ in range(16):
            eye.z += 0.001
            renderer.render(world)
        assert renderer.stats.triangles < whole / 8


def test_a_vertex_shader_gets_every_vertex():
    waves = Shader(vertex="void vertex(inout Vertex v) { v.position.y += sin(v.position.x); }")
    ball = dense()
    world, _ = crowd([ball], [ball, Material(shader=waves, shading="unlit")])
    assert 64 < drawn(world)[1] / len(ball.triangles) < 80


@pytest.mark.parametrize("as_model", [False, True])
def test_an_inner_layer_does_not_come_through(as_model):
    parts = [
        (Mesh.sphere(0.49, 56), Material("red", shading="unlit")),
        (dense(), Material("white", shading="unlit")),
    ]
    model = Model([Node("both", parts=[Part(*part) for part in parts])])
    world, _ = crowd(*([[model]] if as_model else parts))
    color, triangles = drawn(world)
    assert triangles < 64 * len(parts[1][0].triangles)
    assert (color[..., 0] - color[..., 1] > 40).sum() < 12  # Of about 900 pixels that they cover.


@pytest.mark.parametrize("height", [None, 16.0])
def test_users_own_levels_are_chosen_by_their_error_in_pixels(height):
    ball, rough, box = Mesh.sphere(0.5, 16), Mesh.sphere(0.5, 6), Mesh.cube()
    ball.levels = [(box, 0.4), (rough, 0.1)]
    world = World()
    world.spawn(camera := Camera(fov=90, height=height))
    world.spawn(ball, Transform((0, 0, -16 - 2 * ball.bounds.radius), scale=2))
    pixel = (height or 32) / SIZE[1] / 2  # In the mesh's own metres, at the front of its sphere.
    for metres, mesh in ((0, ball), (0.09, ball), (0.11, rough), (0.39, rough), (0.41, box)):
        camera.detail_error = metres / pixel
        assert drawn(world)[1] == len(mesh.triangles)


def test_users_own_levels_are_checked_copied_and_saved(tmp_path):
    ball, box = dense(), Mesh.cube()
    for bad in ([box], [(box, -1)], [(ball, 1)], [(Mesh([(0, 0, 0)], topology="points"), 1)]):
        with pytest.raises((TypeError, ValueError), match="level"):
            ball.levels = bad
    assert ball.levels is None and not ball.version
    ball.levels = []
    assert drawn(crowd([ball])[0])[1] >= 64 * len(ball.triangles)
    ball.levels = [(box, 0.01)]
    crowd([pickle.loads(pickle.dumps(ball))])[0].save(tmp_path / "own.scene")
    assert drawn(World.load(tmp_path / "own.scene"))[1] <= 2 * 64 * 12


CROWD = """
import json, sys, time
from engine import *
world, ball = World(), Mesh.sphere(0.5, 50)
world.spawn(Camera())
for x in range(64):
    world.spawn(ball, Material(shading="unlit"), Transform((x / 8 - 4, 0, -30)))
"""
IN_A_WINDOW = """
from engine.gpu import open_window
from engine.render import WindowRenderer
renderer, seen, deadline = WindowRenderer(open_window((64, 64), "detail")), [], time.time() + 60
while len(set(seen)) < 2 and time.time() < deadline:
    renderer.draw(world)
    seen.append(renderer.stats.triangles)
    time.sleep(0.02)
renderer.close()
print(json.dumps([64 * len(ball.triangles), seen]))
"""
OFFSCREEN = """
with Renderer((64, 64)) as renderer:
    renderer.render(world)
print(renderer.stats.triangles, "numba" in sys.modules)
"""


def test_a_window_does_not_wait_for_levels_and_the_next_program_finds_them_cached():
    with virtual_display() as display:
        result = python("-c", CROWD + IN_A_WINDOW, env=display.env)
    assert result.returncode == 0, result.stderr
    whole, seen = json.loads(result.stdout)
    assert seen[0] == whole > 20 * seen[-1]
    assert python("-c", CROWD + OFFSCREEN).stdout.split() == [str(seen[-1]), "False"]


def test_an_edit_to_a_users_own_level_shows_at_once():
    world, low, mesh = World(), Mesh.cube(), Mesh.sphere()
    mesh.levels = [(low, 1e-4)]
    world.spawn(mesh)
    world.spawn(Camera(), Transform((0, 0, 6)))
    with Renderer(SIZE, 1) as renderer, Renderer(SIZE, 1) as fresh:
        before = renderer.render(world).color
        low.update(low.positions * 0.4)
        after = renderer.render(world).color
        assert (after != before).any() and (after == fresh.render(world).color).all()
