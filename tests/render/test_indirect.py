"""Bounced and blocked light."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from virtual_display import python, virtual_display

from engine import (
    Camera,
    Environment,
    IndirectLight,
    Light,
    Material,
    Mesh,
    Renderer,
    Transform,
    World,
)  # fmt: skip
from engine.cli.commands import main
from engine.model.color import to_linear
from engine.render.indirect import drawing, grids

CUBE, MATT = Mesh.cube(), {"roughness": 1, "specular_strength": 0}


@pytest.fixture(autouse=True)
def few_probes(monkeypatch):
    monkeypatch.setattr(grids, "_ALONE", 2500)
    monkeypatch.setattr(grids, "_NESTED", 1200)


def lit_world(eye=(0, 1, 1.2), target=(0, 1, -1), sky=1.0, **lens):
    world = World()
    world.environment = Environment(np.full((2, 4, 3), sky))
    world.indirect_light = IndirectLight()
    world.spawn(Camera(fov=90, tone_map="none", **lens), Transform.looking_at(target, position=eye))
    return world


def room(world, material, yaw=0, half=(1.5, 1, 1.5)):
    """Walls 12 cm thick, with its floor at 0. Returns its root and their entities, by axis."""
    root, walls = world.spawn(Transform((0, half[1], 0), euler=(yaw, 0, 0))), []
    for axis in np.eye(3):
        for side in (1, -1):
            size = np.where(axis, 0.12, np.add(half, 0.12) * 2)
            place = Transform(side * axis * np.add(half, 0.06), scale=size)
            walls.append(world.spawn(CUBE, material, place, parent=root))
    return root, walls


def light_of(world):
    with Renderer((48, 32), 1) as renderer:
        return to_linear(renderer.render(world).color[..., :3] / 255)


def test_a_glowing_room_sums_every_bounce():
    """Walls that glow g and reflect a show g / (1 - a)."""
    world = lit_world()
    room(world, Material((0.8, 0.8, 0.8), emissive="white", emissive_strength=0.2, **MATT))
    albedo = to_linear(np.array(0.8))
    np.testing.assert_allclose(light_of(world), 0.2 / (1 - albedo), rtol=0.08)


def test_open_ground_is_lit_as_without_it():
    world = lit_world((0, 2, 3), (0, 0, 0), sky=0.6)
    world.spawn(Mesh.plane(400), Material("tan"))
    world.spawn(Light.sun(intensity=1), Transform.looking_at((1, -1, 0)))
    bounced, world.indirect_light = light_of(world), None
    assert abs(bounced - light_of(world)).mean() < 0.015


@pytest.mark.parametrize(("yaw", "ground"), [(0, 0), (33, 0), (33, 60)])
def test_no_light_gets_through_a_thin_wall(yaw, ground, monkeypatch):
    """Not from a bright sky, nor from a lamp next door; in one grid, or the finest of several."""
    monkeypatch.setattr(grids, "_NESTED", 3000)
    world = lit_world((0.6, 1, 0.2), (-1, 0.6, -0.7), sky=20.0, exposure=2)
    root, _ = room(world, Material("white"), yaw)
    world.spawn(CUBE, Transform((-0.4, 0, 0), scale=(0.12, 2.1, 3.1)), parent=root)
    world.spawn(Light.point(intensity=20, shadows=True), Transform((-1, 0, 0)), parent=root)
    if ground:
        world.spawn(Mesh.plane(ground), Transform((0, -0.1, 0)))
    bounced = light_of(world)
    world.indirect_light = world.environment = None
    assert np.percentile(bounced - light_of(world), 99) < 0.02


def test_sunlight_bounces_with_a_textures_colour_onto_what_faces_it():
    """Under a sun of pi / 2 lux, an endless floor gives half its own colour."""
    world = lit_world((0, 0.3, 0), (0, 2, 0.01), sky=0.0)
    floor = Material(color_map=np.full((2, 2, 3), (1.0, 0.0, 0.0)), **MATT)
    world.spawn(Mesh.plane(60), floor)
    world.spawn(Light.sun(intensity=np.pi / 2, shadows=False), Transform.looking_at((0, -1, 1e-3)))
    world.spawn(CUBE, Transform((25, 1, 25), scale=2))  # So that the probes reach so high.
    world.spawn(CUBE, Material("white", **MATT), Transform((0, 1.2, 0), scale=(0.3, 0.1, 0.3)))
    red, green, _ = light_of(world)[16, 24]
    assert red == pytest.approx(0.5, rel=0.15) and green < 0.04


def test_a_mirror_indoors_shows_the_room_and_glass_lets_the_sky_in():
    world = lit_world(sky=1.0)
    _, walls = room(world, Material("black", emissive="red", emissive_strength=0.5))
    world.spawn(Mesh.sphere(0.3), Material("white", metallic=1, roughness=0), Transform((0, 1, 0)))
    np.testing.assert_allclose(light_of(world)[16, 24], (0.5, 0, 0), atol=0.08)
    world.add(walls[4], Material("white", transmission=1))  # Behind the camera.
    assert light_of(world)[16, 24, 2] > 0.25


def test_a_frame_after_changes_is_what_a_new_renderer_draws():
    world = lit_world()
    _, walls = room(world, paint := Material("wheat"))
    lamp = world.get(world.spawn(Light.point(intensity=1), Transform((0, 1.5, 0))), Transform)
    crate = world.get(world.spawn(CUBE, Transform((0, 0.2, -1), scale=0.4)), Transform)
    changes = [
        lambda: setattr(lamp, "x", 1),
        lambda: setattr(crate, "x", -0.7),
        lambda: setattr(paint, "color", "green"),
        lambda: world.despawn(walls[4]),
    ]
    with Renderer((48, 32), 1) as renderer:
        frames = [renderer.render(world).color]
        for change in changes:
            change()
            frames.append(renderer.render(world).color)
            assert (frames[-1] != frames[-2]).any()
    with Renderer((48, 32), 1) as fresh:
        np.testing.assert_allclose(fresh.render(world).color, frames[-1], atol=1)


def test_the_probes_follow_the_camera_through_a_large_level():
    world = lit_world((150, 1, 0), (150, 1, -1))
    world.spawn(Mesh.plane(400), Transform((0, -0.1, 0)))
    room(world, Material("white"))
    with Renderer((48, 32), 1) as renderer:
        assert renderer.render(world).color[..., :3].min() > 100
        world.get(world.main_camera(), Transform).x = 0
        assert np.percentile(renderer.render(world).color[..., :3], 99) < 25


@pytest.mark.parametrize("metallic", [0, 1])
def test_a_lone_ball_is_lit_and_mirrors_as_without_it(metallic):
    """Nothing convex shades itself, so the sky's finer detail must all arrive."""
    world, sky = lit_world((0, 0, 3), (0, 0, 0), height=2.0), np.full((16, 32, 3), 0.1)
    sky[4:7, 18:22] = 6
    world.environment = Environment(sky, background="black")
    world.spawn(Mesh.sphere(1, 32), Material("white", metallic=metallic, roughness=0.3))
    bounced, world.indirect_light = light_of(world), None
    plain = light_of(world)
    assert abs(bounced - plain).mean() < 0.12 * plain.mean()


@pytest.mark.parametrize("size", [0.5, 8])
def test_a_two_sided_sheet_takes_no_light_from_its_other_side(size):
    world, sky = lit_world((0, -size / 8, 0), (0, 0, 0)), np.zeros((16, 32, 3))
    sky[:6] = 1
    world.environment = Environment(sky)
    world.spawn(Mesh.plane(size), Material("white", double_sided=True, **MATT))
    assert light_of(world).mean() < 0.01


def test_no_seam_shows_where_one_grid_ends():
    world = lit_world((0, 1, 0), (0, 0, 0), height=16.0)
    world.spawn(Mesh.plane(100), Material("white", **MATT))
    world.spawn(CUBE, Material("black"), Transform((-8, 1.5, 0), scale=(16, 0.2, 16)))
    with Renderer((96, 96), 1) as renderer:
        row = renderer.render(world).color[48, :, 0].astype(int)
    assert row[-1] - row[0] > 150  # From under the roof into the open.
    assert abs(np.diff(row[::2], 2)).max() < 16


def test_pixels_that_share_their_probes_let_no_sky_in_at_corners(monkeypatch):
    world = lit_world(eye=(1, 1.6, 1.2), target=(-1.5, 1.8, -1.5), sky=30)
    room(world, Material("grey", emissive="grey", **MATT), yaw=20)
    pictures = []
    for shared in (drawing.has_fine_derivatives, lambda device: False):
        monkeypatch.setattr(drawing, "has_fine_derivatives", shared)
        with Renderer((160, 120), 4) as renderer:
            pictures.append(renderer.render(world).color.astype(int))
    assert abs(pictures[0] - pictures[1]).max() <= 3


def test_it_is_saved_and_an_empty_world_shows_its_sky(tmp_path):
    world = lit_world()
    world.indirect_light.spacing = 2
    world.save(tmp_path / "lit.scene")
    assert (opened := World.load(tmp_path / "lit.scene")).indirect_light == IndirectLight(2)
    assert light_of(opened).min() > 0.99


BOX = """
import json, sys, time
import numpy as np
from engine import *
from engine.render.indirect import drawing, grids
grids._ALONE = 2500
world, ball = World(), Mesh.sphere(2, 12)
world.indirect_light = IndirectLight()
world.spawn(Camera())
world.spawn(Mesh(ball.positions, ball.indices[:, ::-1]), Material("white"))
"""
IN_A_WINDOW = """
from engine.gpu import open_window
from engine.gpu.api import gl
from engine.render import WindowRenderer
renderer, seen, deadline = WindowRenderer(open_window((32, 32), "room")), [255], time.time() + 60
while seen[-1] > 5 and time.time() < deadline:
    renderer.draw(world)
    gl.glReadPixels(16, 16, 1, 1, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixel := (gl.GLubyte * 4)())
    seen.append(pixel[2])
    time.sleep(0.01)
renderer.close()
print(json.dumps(seen[1:]))
"""
OFFSCREEN = 'print(Renderer((8, 8)).render(world).color[4, 4, 2], "numba" in sys.modules)'


def test_a_window_fades_it_in_without_waiting_and_the_next_program_finds_it_cached():
    with virtual_display() as display:
        result = python("-c", BOX + IN_A_WINDOW, env=display.env)
    assert result.returncode == 0, result.stderr
    seen = json.loads(result.stdout)
    assert seen[0] > 100 and seen[-1] <= 5 and seen == sorted(seen, reverse=True)
    assert python("-c", BOX + OFFSCREEN).stdout.split() == ["0", "False"]


def test_the_commands_have_a_switch_for_it(tmp_path):
    world = lit_world()
    room(world, Material("white"))
    world.indirect_light = None
    world.save(scene := tmp_path / "room.scene")
    for switch, dark in (([], False), (["--indirect-light"], True)):
        words = ["render", str(scene), "-o", str(tmp_path / "room.png"), "--size", "32", *switch]
        assert CliRunner().invoke(main, words).exit_code == 0
        with Image.open(tmp_path / "room.png") as picture:
            assert (np.percentile(np.asarray(picture)[..., :3], 95) < 10) == dark
