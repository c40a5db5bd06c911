"""Every pixel of a lit floor against the published formulas."""

import numpy as np
import pytest
from optics import (
    assert_shows,
    decode,
    dot,
    floor_points,
    lamp,
    lens_of,
    microfacets,
    pbr,
    rgb,
    shoot,
    stage,
    unit,
)

from engine import Hidden, Light, Material, Mesh, Renderer, Transform

UP = np.array([0.0, 1, 0])
CLAY = (0.8, 0.5, 0.3)
BULB = (0.4, 1.5, -0.8)


def floor(material, **lens):
    world = stage(**lens)
    world.spawn(Mesh.plane(20), material)
    return world, *floor_points(world)


def under_a_bulb(material, **lens):
    """The picture; the directions to the eye and the bulb; and the lux that arrive."""
    world, points, view = floor(material, **lens)
    world.spawn(Light.point(intensity=5), Transform(BULB))
    light, distance = lamp(points, BULB)
    return rgb(world), view, light, 5 / distance**2


@pytest.mark.parametrize("shading", ["phong", "blinn_phong"])
@pytest.mark.parametrize("shininess", [1, 12, 90])
def test_classic_shading_sums_ambient_diffuse_and_specular_of_each_light(shading, shininess):
    gloss = (0.6, 0.7, 0.9)
    world, points, view = floor(
        Material(CLAY, shading=shading, specular=gloss, shininess=shininess)
    )
    expected = 0
    for place, color, ambient, specular, falloff in [
        (BULB, (1, 0.9, 0.7), (0.2, 0.1, 0.3), (1, 0.5, 0.8), (1, 0.35, 0.44)),
        ((-1.5, 0.7, 0), (0.3, 0.5, 1), (0, 0.2, 0), (0.7, 1, 1), (2, 0.5, 0)),
    ]:
        bulb = Light.point(color, ambient=ambient, specular=specular, attenuation=falloff)
        world.spawn(bulb, Transform(place))
        light, distance = lamp(points, place)
        if shading == "phong":
            alignment = dot(2 * dot(UP, light) * UP - light, view)
        else:
            alignment = dot(UP, unit(light + view))
        highlight = decode(gloss) * decode(specular) * alignment.clip(0) ** shininess
        direct = decode(color) * (decode(CLAY) * dot(UP, light) + highlight)
        expected += (decode(ambient) * decode(CLAY) + direct) / np.polyval(falloff[::-1], distance)
    assert_shows(rgb(world), expected)


@pytest.mark.parametrize("metallic", [0, 0.4, 1])
@pytest.mark.parametrize("roughness", [0.2, 0.5, 1])
@pytest.mark.parametrize("height", [None, 3.0])
def test_pbr_follows_gltf(metallic, roughness, height):
    material = Material(CLAY, metallic=metallic, roughness=roughness)
    picture, view, light, lux = under_a_bulb(material, height=height)
    assert_shows(picture, pbr(UP, view, light, decode(CLAY), metallic, roughness) * lux)


@pytest.mark.parametrize("count", [1, 6])
def test_suns_are_parallel_and_do_not_fade(count):
    world, _, view = floor(Material(CLAY))
    expected, tint = 0, (1, 0.8, 0.9)
    for index in range(count):
        place = np.array([index - 2, 3, -1.0]) * 100
        sun = Light.sun(tint, 2 / count, shadows=False)
        world.spawn(sun, Transform.looking_at((0, 0, 0), position=place))
        expected += pbr(UP, view, unit(place), decode(CLAY)) * decode(tint) * 2 / count
    assert_shows(rgb(world), expected)


def test_a_spot_and_its_range_follow_khr_lights_punctual():
    world, points, view = floor(Material(CLAY))
    spot = Light.spot(intensity=9, inner_angle=15, outer_angle=40, range=2.5)
    world.spawn(spot, Transform.looking_at((0, 0, 0), position=BULB))
    light, distance = lamp(points, BULB)
    inner, outer = np.cos(np.radians([15, 40]))
    cone = ((dot(light, unit(BULB)) - outer) / (inner - outer)).clip(0, 1) ** 2
    window = (1 - (distance / 2.5) ** 4).clip(0, 1)
    assert_shows(rgb(world), pbr(UP, view, light, decode(CLAY)) * 9 * cone * window / distance**2)


@pytest.mark.parametrize(("count", "height"), [(256, None), (256, 4.0), (1000, None)])
def test_many_lights_add_up(count, height):
    world, points, view = floor(Material(CLAY), height=height)
    random, expected = np.random.default_rng(count), 0
    for _ in range(count):
        place, color = random.uniform((-5, 0.2, -5), (5, 0.8, 4)), random.random(3)
        reach, candela = random.uniform(0.5, 2.5), 60 / count
        world.spawn(Light.point(color, candela, range=reach), Transform(place))
        light, distance = lamp(points, place)
        lux = decode(color) * candela * (1 - (distance / reach) ** 4).clip(0) / distance**2
        expected += pbr(UP, view, light, decode(CLAY)) * lux
    assert_shows(rgb(world), expected)


@pytest.mark.parametrize(("count", "candela"), [(256, 0.1), (256, 0.01), (1000, 0.002)])
def test_faint_lights_without_a_range_are_not_dropped(count, candela):
    world, points, view = floor(Material(CLAY))
    expected = 0
    for place in np.random.default_rng(1).uniform((-3, 2, -3), (3, 3, 3), (count, 3)):
        world.spawn(Light.point(intensity=candela), Transform(place))
        light, distance = lamp(points, place)
        expected += pbr(UP, view, light, decode(CLAY)) * candela / distance**2
    assert_shows(rgb(world), expected)


def test_lights_that_are_hidden_or_out_of_reach_give_nothing():
    world, _, _ = floor(Material(CLAY))
    world.spawn(Light.point(), Transform(BULB), Hidden())
    for x in range(8):
        world.spawn(Light.point(range=1), Transform((x, 3, 50)))
    with Renderer((8, 8), 1) as renderer:
        assert not renderer.render(world).color[..., :3].any()
        assert renderer.stats.lights == 8


def test_unlit_shows_the_typed_colour_whatever_the_light_and_tone_curve():
    picture, *_ = under_a_bulb(Material(CLAY, shading="unlit"), tone_map="aces", exposure=3)
    assert_shows(picture, decode(CLAY), within=1)


def neutral(light):
    least = light.min()
    light = light - (least - 6.25 * least**2 if least < 0.08 else 0.04)
    peak, start = light.max(), 0.8 - 0.04
    if peak < start:
        return light
    new_peak = 1 - (1 - start) ** 2 / (peak + 1 - 2 * start)
    white = 1 - 1 / (0.15 * (peak - new_peak) + 1)
    return light * new_peak / peak * (1 - white) + new_peak * white


def aces(light):
    into = [[0.59719, 0.35458, 0.04823], [0.076, 0.90834, 0.01566], [0.0284, 0.13383, 0.83777]]
    out = [
        [1.60475, -0.53108, -0.07367],
        [-0.10208, 1.10813, -0.00605],
        [-0.00327, -0.07276, 1.07602],
    ]
    v = into @ light
    return out @ ((v * (v + 0.0245786) - 0.000090537) / (v * (0.983729 * v + 0.432951) + 0.238081))


@pytest.mark.parametrize(("name", "curve"), [("neutral", neutral), ("aces", aces), ("none", abs)])
def test_tone_curves_exposure_and_emission(name, curve):
    material = Material("black", emissive=CLAY)
    world, _, _ = floor(material, tone_map=name)
    for strength, exposure in [(0.05, 1), (1, 1), (1, 0.3), (2, 1), (4, 2), (100, 1)]:
        material.emissive_strength, lens_of(world).exposure = strength, exposure
        assert_shows(shoot(world, (2, 2)).color, curve(decode(CLAY) * strength * exposure))


def test_specular_and_ior_extensions():
    tint = (1, 0.6, 0.4)
    material = Material(CLAY, roughness=0.35, ior=2.2, specular=tint, specular_strength=0.7)
    picture, view, light, lux = under_a_bulb(material)
    f0 = (1.2 / 3.2) ** 2 * decode(tint) * 0.7
    assert_shows(picture, pbr(UP, view, light, decode(CLAY), 0, 0.35, f0, 0.7) * lux)


def test_clearcoat_is_a_second_lobe_over_a_dimmed_base():
    material = Material(CLAY, roughness=0.9, clearcoat=0.8, clearcoat_roughness=0.25)
    picture, view, light, lux = under_a_bulb(material)
    coat = 0.8 * (0.04 + 0.96 * (1 - dot(UP, view)) ** 5)
    base, top = pbr(UP, view, light, decode(CLAY), 0, 0.9), microfacets(UP, view, light, 0.25)
    assert_shows(picture, (base * (1 - coat) + top * coat) * lux)


def test_sheen_is_the_charlie_lobe():
    material = Material("black", metallic=1, roughness=1, sheen_color=CLAY, sheen_roughness=0.7)
    picture, view, light, lux = under_a_bulb(material)
    nl, nv, nh, a = dot(UP, light), dot(UP, view), dot(UP, unit(light + view)), 0.7**2
    charlie = (2 + 1 / a) * (1 - nh**2) ** (0.5 / a) / (2 * np.pi)
    assert_shows(picture, decode(CLAY) * charlie / (4 * (nl + nv - nl * nv)) * nl * lux)


@pytest.mark.parametrize("degrees", [0, 30, 90])
def test_anisotropy_stretches_the_highlight_along_the_turned_tangent(degrees):
    material = Material(metallic=1, roughness=0.4, anisotropy=0.7, anisotropy_rotation=degrees)
    picture, view, light, lux = under_a_bulb(material)
    turn = np.radians(degrees)
    along = np.array([np.cos(turn), 0, -np.sin(turn)])  # The plane's bitangent is -Z.
    frame, a = np.array([along, np.cross(UP, along), UP]).T, 0.4**2
    scale = np.array([a + (1 - a) * 0.7**2, a, 1])
    v, i, h = view @ frame, light @ frame, unit(view + light) @ frame
    spread = 1 / (np.pi * scale.prod() * dot(h / scale, h / scale) ** 2)
    masking = sum(p[..., 2:] * np.sqrt(dot(q * scale, q * scale)) for p, q in ((v, i), (i, v)))
    assert_shows(picture, spread * 0.5 / masking * i[..., 2:] * lux)


def test_a_thin_film_reflects_the_colours_that_interfere():
    """Light goes down and back through the film, so its phase follows 2 n d / wavelength."""
    material = Material("black", roughness=0.5, iridescence=1, iridescence_ior=2.0)
    world = stage((0, 3, 0), height=1.0)
    world.spawn(Mesh.plane(9), material)
    world.spawn(Light.point(intensity=18), Transform((0, 3, 0)))

    def middle(nanometres):
        material.iridescence_thickness = nanometres
        return decode(rgb(world, (1, 1))[0, 0] / 255)

    bare, quarter_wave, half_wave = middle(0), middle(550 / 8), middle(550 / 4)
    gain = 2 / (4 * np.pi * 0.5**4)
    np.testing.assert_allclose(bare, 0.04 * gain, rtol=0.03)
    assert quarter_wave[1] == pytest.approx(((4 - 1.5) / (4 + 1.5)) ** 2 * gain, rel=0.1)
    assert half_wave[1] < 0.3 * quarter_wave[1]
    assert middle(3 * 450 / 8).argmax() == 2
    assert middle(3 * 640 / 8).argmax() == 0


def test_glass_shows_what_is_behind_absorbed_by_beers_law():
    world = stage((0, 3, 0), height=1.0)
    world.spawn(Mesh.plane(9), Material(CLAY, shading="unlit"), Transform((0, -1, 0)))
    glass = Material(transmission=1, roughness=0)
    world.spawn(Mesh.plane(9), glass, Transform(scale=2))
    assert_shows(rgb(world), 0.96 * decode(CLAY))
    tint = (0.5, 0.9, 0.8)
    glass.thickness, glass.attenuation_color, glass.attenuation_distance = 0.25, tint, 0.4
    assert_shows(rgb(world), 0.96 * decode(CLAY) * decode(tint) ** (2 * 0.25 / 0.4))


def test_thick_glass_shifts_the_view_by_snells_law():
    world = stage((0, 3, 3), height=2.0)
    world.spawn(Mesh.plane((9, 4)), Material(shading="unlit"), Transform((0, -0.01, 2)))
    world.spawn(Mesh.plane(9), Material(transmission=1, roughness=0, thickness=1))
    shift = np.sin(np.pi / 4 - np.arcsin(np.sin(np.pi / 4) / 1.5))
    dark_rows = np.count_nonzero(rgb(world, (4, 100))[:, 2, 0] < 128)
    assert dark_rows == pytest.approx(50 - shift * 50, abs=1.5)
