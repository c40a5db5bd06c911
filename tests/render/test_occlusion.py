"""Occlusion culling and pooled meshes must change the counts, and never the picture."""

from dataclasses import replace

import numpy as np
import pytest
from optics import stage, wall

from engine import Environment, Hidden, Light, Material, Mesh, Renderer, Transform
from engine.gpu import offscreen_device
from engine.render import batches, culling, mesh_pieces, mesh_pool, occlusion

SIZE = (96, 64)


@pytest.fixture(params=["at once", "late"])
def answers(request, monkeypatch):
    """A software driver's way and a GPU's, each on scenes far smaller than it is meant for."""
    device, late = offscreen_device(), request.param == "late"
    if not device.capabilities.es:  # It has only the first.
        monkeypatch.setattr(device, "capabilities", replace(device.capabilities, software=not late))
    monkeypatch.setattr(occlusion, "_SOFTWARE_TEST_COST", 100)
    monkeypatch.setattr(occlusion, "_GPU_TEST_COST", 100)


def unculled(world, samples=1):
    with pytest.MonkeyPatch.context() as patch, Renderer(SIZE, samples) as renderer:
        patch.setattr(occlusion.Occlusion, "draw_and_test", lambda *_: (None, None))
        return renderer.render(world).color, renderer.stats.triangles


def balls_behind_a_door(**lens):
    world, ball = stage((0, 0, 4), detail_error=0, **lens), Mesh.sphere(0.3)
    door = world.spawn(wall(20), Material("gray", shading="unlit"))
    for x in range(-3, 4):
        world.spawn(ball, Material("red", shading="unlit"), Transform((0.6 * x, 0, -3)))
    return world, door


@pytest.mark.parametrize("height", [None, 4.0])
def test_what_a_door_hides_is_left_out_until_the_frame_that_it_opens(answers, height):
    world, door = balls_behind_a_door(height=height)
    with Renderer(SIZE, 1) as renderer:
        for _ in range(3):
            renderer.render(world)
        if offscreen_device().capabilities.software:
            assert renderer.stats.triangles == 4  # The door's depth and its colour.
        world.get(door, Transform).x = 10
        picture = renderer.render(world).color
    assert (picture[..., 1] < picture[..., 0]).any()
    np.testing.assert_array_equal(picture, unculled(world)[0])


def test_what_stays_hidden_is_really_skipped(answers, monkeypatch):
    """With its depth drawn but not its colour, any ball that was drawn would show."""
    world, door = balls_behind_a_door()
    draw_depth = occlusion.Occlusion._draw_depth

    def forget_the_door(self, frame, chosen):
        draw_depth(self, frame, chosen)
        frame.has_depth = False

    def all_but_the_door(scene, rows, *more, **named):
        return batches.draw_list(scene, rows[rows != scene.graph.row(door)], *more, **named)

    monkeypatch.setattr(occlusion.Occlusion, "_draw_depth", forget_the_door)
    monkeypatch.setattr(culling, "draw_list", all_but_the_door)
    with Renderer(SIZE, 1) as renderer:
        pictures = [renderer.render(world).color for _ in range(3)]
    assert not pictures[-1][..., :3].any() and unculled(world)[0][..., 0].any()


@pytest.mark.parametrize("kind", ["glass", "blended", "holes", "back face"])
def test_what_can_be_seen_through_hides_nothing(answers, kind):
    world, door = balls_behind_a_door()
    holes = np.dstack([np.ones((8, 8)), np.indices((8, 8)).sum(axis=0) % 2])
    settings = {"glass": {"transmission": 1, "roughness": 0}, "blended": {"color": (1, 1, 1, 0.5)}}
    world.add(door, Material(**(settings | {"holes": {"color_map": holes}}).get(kind, {})))
    world.get(door, Transform).yaw = 180 * (kind == "back face")
    with Renderer(SIZE, 1) as renderer:
        pictures = [renderer.render(world).color for _ in range(3)]
    np.testing.assert_array_equal(pictures, [unculled(world)[0]] * 3)


@pytest.mark.parametrize(("seed", "samples", "height"), [(0, 1, None), (1, 4, None), (2, 1, 12.0)])
def test_no_walk_or_cut_through_random_walls_loses_a_pixel(answers, seed, samples, height):
    random, world = np.random.default_rng(seed), stage(height=height, detail_error=0, fov=70)
    shapes, eye = [Mesh.sphere(0.4), Mesh.cube(), wall()], world.get(world.main_camera(), Transform)
    for index in range(260):
        big = index < 40
        scale = (9, 9, 0.2) if big else random.uniform(0.3, 1.5, 3) * (random.choice([-1, 1]), 1, 1)
        place = Transform(random.uniform(-9, 9, 3), euler=random.uniform(0, 90, 3), scale=scale)
        paint = Material(random.random(3), shading="unlit")
        world.spawn(shapes[1 if big else index % 3], paint, place)
    drawn = whole = 0
    with Renderer(SIZE, samples) as renderer:
        for step in range(12):
            if step % 4 == 0:
                eye.position, eye.euler = random.uniform(-7, 7, 3), random.uniform(0, 360, 3)
            eye.position += random.normal(0, 0.2, 3)
            picture, (expected, triangles) = renderer.render(world).color, unculled(world, samples)
            np.testing.assert_array_equal(picture, expected, f"step {step}")
            drawn, whole = drawn + renderer.stats.triangles, whole + triangles
    can = offscreen_device().capabilities
    assert drawn < 0.7 * whole or not can.software or (can.es and samples > 1)


def test_it_stands_aside_where_nothing_is_hidden(answers):
    world, door = balls_behind_a_door()
    world.get(door, Transform).z = -5
    with Renderer(SIZE, 1) as renderer:
        counts = [renderer.render(world) and renderer.stats.triangles for _ in range(40)]
    assert counts.count(unculled(world)[1]) > 30


def test_hundreds_of_different_meshes_take_few_calls_and_follow_edits(monkeypatch):
    monkeypatch.setattr(mesh_pool, "_VERTICES", 4096)
    monkeypatch.setattr(mesh_pool, "_CORNERS", 6144)
    random, world = np.random.default_rng(0), stage((0, 14, 14))
    world.environment = Environment()
    world.spawn(Light.sun(), Transform.looking_at((-1, -2, -1)))
    meshes = [Mesh.cube(random.uniform(0.2, 0.5, 3)) for _ in range(300)]
    things = []
    for index, (x, z) in enumerate(np.ndindex(20, 20)):
        place = Transform((0.6 * x - 6, 0, 0.6 * z - 6), scale=(random.choice([-1, 1]), 1, 1))
        things.append(world.spawn(meshes[index % 300], Material(random.random(3)), place))
    with Renderer(SIZE, 1) as renderer:
        for _ in range(4):
            for index in random.choice(300, 100).tolist():
                meshes[index].update(meshes[index].positions * (1, random.uniform(0.5, 2), 1))
            world.despawn(things.pop(150))
            world.add(things[random.integers(399 - 4)], Mesh.sphere(0.2))
            world.add(things.pop(200), Hidden())
            pooled = renderer.render(world, ids=True)
        renderer.render(world)
        assert renderer.stats.draw_calls < 60
    monkeypatch.setattr(batches, "_MANY_MESHES", 10_000)
    with Renderer(SIZE, 1) as renderer:
        apart = renderer.render(world, ids=True)
        assert renderer.stats.draw_calls > 600
    np.testing.assert_array_equal(pooled.ids, apart.ids)
    assert np.abs(pooled.color.astype(int) - apart.color).max() <= 1


def test_a_huge_mesh_seen_from_close_by_is_drawn_in_pieces_with_no_cracks(monkeypatch):
    for name, value in {"HUGE": 5000, "_PIECE": 900, "_DUE": (2, 4)}.items():
        monkeypatch.setattr(mesh_pieces, name, value)
    x, z = np.mgrid[-20:20:81j, -20:20:81j]
    grid = np.arange(81 * 81).reshape(81, 81)[:-1, :-1].reshape(-1, 1)
    hills = np.column_stack([x.ravel(), (0.3 * np.sin(x / 3) * np.cos(z / 4)).ravel(), z.ravel()])
    world = stage((0, 6, 18), (0, 0, 8), fov=30)
    ground = Mesh(hills, (grid + np.array([0, 1, 81, 1, 82, 81])).reshape(-1, 3))
    world.spawn(ground, Material("white", shading="unlit"), Transform(scale=2, euler=(20, 0, 0)))
    eye, counts = world.get(world.main_camera(), Transform), []
    with Renderer(SIZE, 4) as renderer:
        for _ in range(4):
            eye.x += 0.01
            assert renderer.render(world).color.min() == 255
            counts.append(renderer.stats.triangles)
        depth = renderer.render(world, depth=True).depth
    assert counts[0] == 12_800 > counts[1] == counts[2] > 2 * counts[3]
    np.testing.assert_allclose(depth, Renderer(SIZE, 4).render(world, depth=True).depth, rtol=1e-5)
