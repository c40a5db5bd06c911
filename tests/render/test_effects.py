"""Ambient occlusion, bloom, fog, debug views, lines, particles and the overlay."""

import numpy as np
import overlay_painter
import pytest
from optics import (
    assert_shows,
    camera_rays,
    decode,
    floor_points,
    interior,
    lens_of,
    rgb,
    shoot,
    stage,
    wall,
)

from engine import (
    Bar,
    Camera,
    Environment,
    Fog,
    Material,
    Mesh,
    ParticleEmitter,
    Picture,
    Renderer,
    Skeleton,
    Text,
    Texture,
    Transform,
)

CLAY = (0.8, 0.5, 0.3)


@pytest.mark.parametrize("scale", [0.02, 100])
@pytest.mark.parametrize("orthographic", [False, True])
def test_ambient_occlusion_darkens_a_corner_and_not_open_floor(scale, orthographic):
    height = 3.0 * scale if orthographic else None
    world = stage(np.multiply((0, 2, 3), scale), ambient_occlusion=1, height=height)
    world.environment = Environment(np.full((4, 8, 3), 0.5))
    floor = world.spawn(Mesh.plane(40 * scale), Material(roughness=1))
    assert_shows(rgb(world, (64, 64)), 0.5)
    world.spawn(wall(40 * scale), Material(roughness=1))
    frame = shoot(world, (64, 64), ids=True)
    light, gap = decode(frame.color[..., 0] / 255), floor_points(world, (64, 64))[0][..., 2] / scale
    # At the foot of a wall, half of the sky is hidden.
    assert 0.2 < light[(frame.ids == floor) & (gap < 0.1)].mean() < 0.42
    assert light[gap > 1].min() > 0.48


def test_bloom_spreads_only_light_past_white():
    world, material = stage((0, 0, 2), height=8.0, bloom=1), Material("black", emissive="red")
    world.spawn(wall(), material)
    outside = np.ones((64, 64), bool)
    outside[28:36, 28:36] = False
    assert not rgb(world, (64, 64))[outside].any()
    material.emissive_strength = 8
    picture = rgb(world, (64, 64))
    glow = picture[..., 0]
    assert glow[32, 37] > glow[32, 42] > glow[32, 50] and glow[32, 37] > 50
    assert not picture[..., 1:].any()
    for flipped in (glow.T, glow[::-1]):
        np.testing.assert_allclose(glow, flipped, atol=3)


def test_bloom_never_darkens():
    world = stage((0, 0, 2), height=2.0, tone_map="neutral")
    world.spawn(wall(), Material("black", emissive="cyan", emissive_strength=6))
    plain = rgb(world)
    lens_of(world).bloom = 1
    assert (rgb(world) - plain).min() >= -1


def test_effects_that_are_off_cost_no_pass_and_no_target():
    world = stage()
    world.spawn(Mesh.cube())
    shoot(world)
    with Renderer((16, 16), 1) as renderer:
        before = renderer.device.live["Framebuffer"]
        renderer.render(world)
        assert renderer.stats.draw_calls == 1
        assert renderer.device.live["Framebuffer"] - before <= 2


@pytest.mark.parametrize("height", [None, 3.0])
def test_fog_hides_95_percent_at_its_distance(height):
    """Over the path that the light takes to the camera."""
    world, haze = stage(height=height), (0.2, 0.6, 0.9)
    world.fog = Fog(haze, distance=8, start=3)
    world.spawn(Mesh.plane(40), Material(CLAY, shading="unlit"))
    path = np.linalg.norm(floor_points(world)[0] - camera_rays(world)[0], axis=-1, keepdims=True)
    clear = 0.05 ** ((path - 3).clip(0) / 8)
    assert_shows(rgb(world), decode(CLAY) * clear + decode(haze) * (1 - clear))


def test_the_uv_view():
    world = stage((0, 0, 2), height=1.0, debug="uvs")
    world.spawn(wall())
    u, v = np.meshgrid(*[(np.arange(8) + 0.5) / 8] * 2)
    assert_shows(rgb(world, (8, 8)), decode(np.dstack([u, v, 0 * u])))


def drawn(world, size=(33, 33)):
    return rgb(world, size).any(axis=-1)


def test_wireframe_and_bounds_follow_edges():
    world = stage((0, 0, 2), height=33.0, debug="wireframe")
    world.spawn(wall(20), Material("black", shading="unlit"))
    box = np.zeros((33, 33), bool)
    box[[6, 26], 6:27] = box[6:27, [6, 26]] = True
    diagonal = np.diag((np.arange(33) >= 6) & (np.arange(33) <= 26))
    assert np.count_nonzero(drawn(world) != (box | diagonal)) <= 4
    lens_of(world).debug = "bounds"
    assert np.count_nonzero(drawn(world) != box) <= 4


def test_tangent_frames_are_red_along_u_and_green_up_the_texture():
    world = stage((0, 0, 2), height=201.0, debug="tangents")
    world.spawn(wall(100), Material("black", shading="unlit"))
    picture = rgb(world, (201, 201))
    assert picture[50, 153].tolist() == [255, 0, 0]
    assert picture[47, 150].tolist() == [0, 255, 0]


def test_bones_show_through_meshes():
    world = stage((0, 0, 5), height=33.0, debug="bones")
    world.spawn(Skeleton(["a", "b"], [-1, 0], [(0, 0, 0), (10, 0, 0)]))
    world.spawn(wall(99), Material("black", shading="unlit"), Transform((0, 0, 1)))
    assert drawn(world)[16, 17:26].all() and drawn(world).sum() <= 11


@pytest.mark.parametrize("debug", [None, "normals", "tangents", "bounds"])
def test_meshes_of_lines_and_points(debug):
    world = stage((0, 0, 5), height=33.0, debug=debug)
    world.spawn(Mesh([(-10, 5, 0), (10, 5, 0)], topology="lines"))
    world.spawn(Mesh([(0, -8, 0)], topology="points"))
    assert drawn(world)[11, 8:25].all() and drawn(world)[24, 16]
    assert drawn(world).sum() < 45


def test_lines_are_hidden_by_meshes_and_last_one_step():
    world = stage((0, 0, 5), height=33.0)
    world.spawn(wall(9), Material("black", shading="unlit"), Transform((0, 0, 1)))
    world.draw_line((-20, 0, 0), (20, 0, 0), CLAY)
    expected = np.zeros((33, 33, 3))
    expected[16, :12] = expected[16, 21:] = decode(CLAY)
    assert_shows(rgb(world, (33, 33)), expected)
    world.step()
    assert not drawn(world).any()


@pytest.mark.parametrize(
    ("height", "line_at", "mesh_at"),
    [(None, 1, 500), (None, 500, 1), (3.0, 50, 1), (3.0, 50, None)],
)
def test_the_fitted_range_does_not_cut_off_lines(height, line_at, mesh_at):
    world = stage((0, 0, 0), (0, 0, -1), height=height)
    if mesh_at:
        world.spawn(Mesh.cube(0.01), Transform((0, 0.2, -mesh_at)))
    world.draw_line((-999, 0, -line_at), (999, 0, -line_at))
    assert drawn(world)[16].all()


@pytest.mark.parametrize("additive", [False, True])
def test_particles_blend_or_add(additive):
    world, behind = stage((0, 0, 5), height=8.0), (0.2, 0.4, 0.6)
    world.spawn(wall(9), Material(behind, shading="unlit"), Transform((0, 0, -1)))
    emitter = ParticleEmitter(
        rate=0, bursts=[(0, 1)], speed=0, size=2, color=(*CLAY, 0.5), additive=additive,
        texture=np.ones((2, 2)),
    )  # fmt: skip
    world.spawn(emitter, Transform((1, 1, 0)))
    world.step()
    expected = np.tile(decode(behind), (8, 8, 1))
    expected[2:4, 4:6] = decode(CLAY) / 2 + decode(behind) * (1 if additive else 0.5)
    assert_shows(rgb(world, (8, 8)), expected)


def test_the_overlay_is_drawn_as_its_quads_say():
    world = stage()
    world.environment = Environment(background=(0.4, 0.4, 0.4))
    world.spawn(Text("Score 12"))
    world.spawn(Bar(0.3, size=(90, 10), anchor="bottom"))
    expected = overlay_painter.paint(world, (128, 80), background=(0.4, 0.4, 0.4))
    with Renderer((128, 80)) as renderer:
        for _ in range(2):
            picture = renderer.render(world).color[..., :3]
            assert np.abs(picture - 255 * expected).mean() < 0.5
            assert not interior(picture[..., 0]).all()


def test_an_overlay_on_a_transparent_background_keeps_its_colour():
    world = stage()
    world.environment = Environment(background="transparent")
    world.spawn(Picture(color=(*CLAY, 0.5), size=(8, 8), margin=0))
    np.testing.assert_allclose(
        shoot(world, (8, 8)).color[4, 4], np.multiply([*CLAY, 0.5], 255), atol=3
    )


def test_a_minimap_in_the_overlay_has_its_cameras_colours():
    world, screen = stage(), Texture.blank((8, 8))
    world.spawn(wall(9), Material(CLAY, shading="unlit"), Transform((50, 0, 0)))
    world.spawn(Camera(tone_map="none", target=screen), Transform((50, 0, 2)))
    world.spawn(Picture(screen, size=(8, 8), margin=0))
    assert_shows(rgb(world, (8, 8)), decode(CLAY))
