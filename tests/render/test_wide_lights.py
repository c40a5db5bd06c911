"""Lights that have a size: rectangles, and shadows that widen with distance."""

import numpy as np
import pytest
from optics import assert_shows, decode, dot, encode, floor_points, lamp, pbr, rgb, stage

from engine import Light, Material, Mesh, Transform
from engine.render import lights

MATT, UP = Material(shading="phong", specular="black"), np.array([0.0, 1.0, 0.0])
OVERHEAD = {"euler": (0, -90, 0)}


def summed(world, entity, response):
    """Over many small pieces of an area light. `response` is a BRDF times its cosine."""
    light, matrix = world.get(entity, Light), np.array(world.get(entity, Transform).world_matrix)
    right, up, back, centre = matrix[:3].T
    points, views = floor_points(world)
    total, steps = 0, (np.arange(16) + 0.5) / 16 - 0.5
    for x in steps * light.width:
        for y in steps * light.height:
            toward, distance = lamp(points, centre + x * right + y * up)
            total += response(views, toward) * dot(toward, back).clip(0) / distance**2
    return total * light.intensity / len(steps) ** 2


@pytest.mark.parametrize("others", [0, 5], ids=["direct", "listed"])
def test_light_under_a_rectangle_is_its_form_factor(others):
    world = stage()
    world.spawn(Mesh.plane(40), MATT)
    world.spawn(Light.area(intensity=3, width=2, height=0.5), Transform((0, 0.6, 0), **OVERHEAD))
    for _ in range(others):
        world.spawn(Light.point(intensity=0), Transform((0, 1, 0)))
    points = floor_points(world)[0]

    def to_corner(x, z):
        a, b = (x - points[..., :1]) / 0.6, (z - points[..., 2:]) / 0.6
        p, q = np.hypot(1, a), np.hypot(1, b)
        return (a / p * np.arctan(b / p) + b / q * np.arctan(a / q)) / (2 * np.pi)

    share = sum(x * z * to_corner(x, z / 4) for x in (-1, 1) for z in (-1, 1))
    assert_shows(rgb(world), 3 * share)


def test_a_rectangle_shines_one_way_and_only_from_above_the_surface():
    world = stage()
    world.spawn(Mesh.plane(40), MATT)
    place = Transform((0.2, 0.3, -0.4), euler=(30, 0, 20))
    entity = world.spawn(Light.area(intensity=3, width=1.5), place)
    expected = summed(world, entity, lambda view, toward: toward[..., 1:2].clip(0) / np.pi)
    points = floor_points(world)[0]
    apart = lamp(points, place.position)[1][..., 0] > 1
    assert_shows(rgb(world), expected, apart)
    record = lights.Gatherer()(world, np.zeros(3)).records[0]  # As bounced light has it.
    offsets = np.array(place.position) - points[apart]
    lux = 3 * lights.rectangle_lux(record, offsets, np.broadcast_to(UP, offsets.shape))
    np.testing.assert_allclose(lux / np.pi, expected[apart][:, 0], rtol=0.02, atol=0.001)


@pytest.mark.parametrize("roughness", [0.25, 0.5, 0.9])
def test_a_rectangles_highlight_is_near_the_sum_of_its_points(roughness):
    world = stage()
    world.spawn(Mesh.plane(40), Material(metallic=1, roughness=roughness))
    place = Transform.looking_at((0, 0, 0), position=(0, 2, -1.5))
    entity = world.spawn(Light.area(intensity=1.5, width=2), place)
    expected = summed(world, entity, lambda v, to: pbr(UP, v, to, np.ones(3), 1, roughness))
    assert encode(expected).max() > 40
    assert abs(rgb(world) - encode(expected)).mean() < 5


def edge_profile(light, height):
    """The share of light across the shadow of a straight edge, and each pixel's place."""
    world, size = stage((0, 0.3, 0), (0, 0, -1e-5), height=0.25), (128, 16)
    world.spawn(Mesh.plane(5), MATT)
    world.spawn(light, Transform((0, 4, 0), **OVERHEAD))
    whole = decode(rgb(world, size)[..., 0] / 255)
    world.spawn(Mesh.plane(2), Transform((-1, height, 0)))
    lit = decode(rgb(world, size)[..., 0] / 255) / whole
    return floor_points(world, size)[0][8, :, 0], lit.mean(axis=0)


@pytest.mark.parametrize("height", [0.5, 2])
@pytest.mark.parametrize("kind", ["sun", "point", "spot"])
def test_a_penumbra_is_the_share_of_the_lights_disc_that_shows(kind, height):
    if kind == "sun":
        light, half_width = Light.sun(angular_size=6), height * np.tan(np.radians(3))
    else:
        light = Light(kind, intensity=30, radius=0.3, shadows=True)
        half_width = 0.3 * height / (4 - height)
    x, lit = edge_profile(light, height)
    past = (x / half_width).clip(-1, 1)
    expected = 0.5 + (past * np.sqrt(1 - past**2) + np.arcsin(past)) / np.pi
    np.testing.assert_allclose(lit, expected, atol=0.08)


@pytest.mark.parametrize("light", [Light.sun(angular_size=20), Light.area(shadows=True)])
def test_a_slanted_floor_does_not_shade_itself(light):
    world = stage()
    world.spawn(Mesh.plane(8), MATT)
    world.spawn(light, Transform.looking_at((0, 0, 0), position=(4, 1.5, 1)))
    shadowed, light.shadows = rgb(world), False
    np.testing.assert_allclose(shadowed, rgb(world), atol=2)
