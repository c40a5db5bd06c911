"""Textures, vertex colours and normal maps."""

import numpy as np
import pytest
from optics import (
    assert_shows,
    camera_rays,
    decode,
    floor_points,
    interior,
    lamp,
    lens_of,
    pbr,
    rgb,
    stage,
    unit,
    wall,
)
from PIL import Image

from engine import (
    Camera,
    Environment,
    Light,
    Material,
    Mesh,
    MorphTarget,
    Renderer,
    Skeleton,
    Texture,
    Transform,
    World,
)
from engine.gpu import offscreen_device
from engine.render.program_cache import ProgramCache

QUADRANTS = np.array([[(200, 30, 30), (30, 200, 30)], [(30, 30, 200), (128, 128, 128)]], np.uint8)


def poster(texture, size=(4, 4), mesh=None):
    """The picture of a square that just fills the frame."""
    world = stage((0, 0, 2), height=1.0)
    world.spawn(mesh or wall(), Material(color_map=texture, shading="unlit"))
    return rgb(world, size)


def test_a_colour_map_shows_upright_and_unchanged():
    np.testing.assert_allclose(poster(Texture(QUADRANTS), (2, 2)), QUADRANTS, atol=1)


def test_a_magnified_map_is_interpolated_smoothly():
    texels = np.random.default_rng(0).integers(60, 256, (4, 4, 3))
    weights = np.array([np.interp(np.arange(32) / 8 - 7 / 16, range(4), row) for row in np.eye(4)])
    expected = np.einsum("ijc,iy,jx->yxc", decode(texels / 255), weights, weights)
    assert_shows(poster(Texture(texels, wrap="clamp"), (32, 32)), expected)


@pytest.mark.parametrize(
    ("wrap", "texels"),
    [("repeat", [0, 1, 0, 1]), ("clamp", [0, 1, 1, 1]), ("mirror", [0, 1, 1, 0])],
)
def test_wrapping(wrap, texels):
    picture = poster(Texture(QUADRANTS, wrap=wrap, scale=2, filter="nearest"))
    np.testing.assert_allclose(picture, QUADRANTS[np.ix_(texels, texels)], atol=1)


def test_uv_offset_rotation_and_second_set():
    shifted = poster(Texture(QUADRANTS, offset=(0.5, 0)), (2, 2))
    np.testing.assert_allclose(shifted, QUADRANTS[:, ::-1], atol=1)
    turned = poster(Texture(QUADRANTS, rotation=90), (2, 2))  # (u, v) reads (v, -u).
    np.testing.assert_allclose(turned, QUADRANTS[::-1].transpose(1, 0, 2), atol=1)
    second = poster(Texture(QUADRANTS, uv_set=1), (2, 2), wall(uvs2=1 - wall().uvs))
    np.testing.assert_allclose(second, QUADRANTS[::-1, ::-1], atol=1)


def test_mipmaps_average_in_linear_light():
    checks = np.indices((64, 64)).sum(axis=0) % 2 * 1.0
    assert_shows(poster(Texture(checks)), 0.5, within=3)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "I;16", "CMYK"])
def test_pillow_modes_at_an_odd_width(mode):
    white = np.indices((3, 5)).sum(axis=0) % 2 == 1
    image = Image.fromarray(white.astype(np.uint8) * 255)
    image = (
        Image.fromarray(white.astype(np.uint16) * 65535) if mode == "I;16" else image.convert(mode)
    )
    assert_shows(poster(Texture(image, filter="nearest"), (15, 15))[2::5, 1::3], white[..., None])


def test_an_image_past_the_gpus_limit_is_shrunk():
    half = offscreen_device().capabilities.max_texture_size // 2 + 100
    picture = poster(Texture(QUADRANTS[:1].repeat(half, axis=1), wrap="clamp"), (8, 8))
    np.testing.assert_allclose(picture[4, [0, -1]], QUADRANTS[0], atol=2)


def test_vertex_colours_are_srgb_and_blend_in_linear_light():
    left, right, tint = (1, 0.5, 0), (0, 0.2, 1), (0.9, 1, 0.6)
    world = stage((0, 0, 2), height=1.0)
    world.spawn(wall(colors=[left, left, right, right]), Material(tint, shading="unlit"))
    share = (np.arange(8)[:, None] + 0.5) / 8
    expected = (decode(left) * (1 - share) + decode(right) * share) * decode(tint)
    assert_shows(rgb(world, (8, 8)), expected)


TILTED = np.array([[(190, 80, 230)]], np.uint8)


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1), (2, 0.3, -1.5), (1, -1, 1)])
def test_normal_mapping_under_a_moving_light_on_mirrored_uvs(flat, scale):
    """u runs out from x = 0 both ways. A scale of -1 in y shows the back."""
    positions = [(x, 0, z) for z in (-9, 9) for x in (-9, 0, 9)]
    uvs = [(u, v) for v in (0, 1) for u in (1, 0, 1)]
    mesh = Mesh(positions, [(0, 3, 1), (1, 3, 4), (1, 4, 2), (2, 4, 5)], uvs=uvs, flat=flat)
    world = stage()
    material = Material((0.7, 0.7, 0.7), normal_map=TILTED, normal_scale=0.8, double_sided=True)
    world.spawn(mesh, material, parent=world.spawn(Transform(scale=scale)))
    bulb = world.get(world.spawn(Light.point(intensity=5)), Transform)
    points, view = floor_points(world)
    x, y, z = (TILTED[0, 0] / 127.5 - 1) * (0.8, 0.8, 1)
    side, back = np.sign(points[..., :1]), np.sign(scale[1])
    normal = unit(back * (x * side * (1, 0, 0) + (0, 0, -y * np.sign(scale[2]))) + (0, z, 0))
    for turn in np.arange(5) * 1.3:
        bulb.position = place = (1.5 * np.cos(turn), 1.5, 1.5 * np.sin(turn))
        light, distance = lamp(points, place)
        expected = pbr(normal, view, light, decode([0.7] * 3)) * 5 / distance**2
        assert_shows(rgb(world), expected, interior(side[..., 0]))


@pytest.mark.parametrize("scale", [(1, 1, 1), (2, 0.7, 1), (-1.5, 1, 0.5), (-1, -2, 1)])
def test_normals_of_a_stretched_or_mirrored_ball(scale):
    world = stage((0, 0, 5), height=2.2, debug="normals")
    parent = world.spawn(Transform())
    world.spawn(Mesh.sphere(0.5, 64), parent=parent)
    with Renderer((32, 32), 1) as renderer:
        renderer.render(world)
        world.get(parent, Transform).scale = scale
        picture = renderer.render(world).color[..., :3]
    radii = np.abs(scale) / 2
    across = camera_rays(world, (32, 32))[0][..., :2] / radii[:2]
    height = 1 - np.square(across).sum(axis=-1)
    normals = unit(np.dstack([across, np.sqrt(height.clip(1e-9))]) / radii)
    np.testing.assert_allclose(picture[height > 0.2] / 127.5 - 1, normals[height > 0.2], atol=0.03)


def test_a_specular_map_tints_a_classic_highlight():
    pictures = []
    for gloss in ({"specular_map": QUADRANTS[:1, :1]}, {"specular": QUADRANTS[0, 0] / 255}):
        world = stage()
        world.spawn(Mesh.plane(20), Material("black", shading="blinn_phong", **gloss))
        world.spawn(Light.point(intensity=8), Transform((0, 1.5, -1)))
        pictures.append(rgb(world))
    assert pictures[1][..., 0].max() > 150
    np.testing.assert_allclose(*pictures, atol=1)


# The channels that glTF gives each map, and the value of the setting that it multiplies.
SLOTS = {
    "color": ("rgb", (1, 1, 1)), "emissive": ("rgb", (1, 1, 1)), "specular": ("rgb", (1, 1, 1)),
    "sheen_color": ("rgb", (1, 1, 1)), "metallic": ("b", 0.5), "roughness": ("g", 0.7),
    "specular_strength": ("a", 1), "clearcoat": ("r", 1), "clearcoat_roughness": ("g", 0.6),
    "sheen_roughness": ("a", 0.6), "transmission": ("r", 0.7), "thickness": ("g", 0.5),
    "iridescence": ("r", 1), "iridescence_thickness": ("g", 400), "anisotropy": ("b", 0.9),
}  # fmt: skip


def test_all_19_maps_with_every_other_feature_fit_16_texture_units():
    """Each map does what its number would, also those that have to share an array."""
    numbers = {name: value for name, (_, value) in SLOTS.items()} | {
        "emissive_strength": 0.05, "attenuation_color": "teal", "attenuation_distance": 0.3,
        "iridescence_thickness_min": 0, "iridescence_ior": 2, "alpha_mode": "mask",
    }  # fmt: skip
    blank = dict.fromkeys([*SLOTS, "occlusion", "opacity"], (255, 255, 255, 255))
    blank |= dict.fromkeys(["normal", "clearcoat_normal"], (128, 128, 255, 255))
    blank["anisotropy"] = (255, 128, 255, 255)
    maps = {name: Texture(np.array([[texel]], np.uint8)) for name, texel in blank.items()}
    assert len(maps) == 19
    mapped = Material(**numbers, **{f"{name}_map": texture for name, texture in maps.items()})

    world = stage((0, 0.8, 1.2), ambient_occlusion=1, exposure=0.6)
    world.environment = Environment()
    world.spawn(Mesh.plane(6), Material(shading="unlit"), Transform((0, -0.6, 0)))
    ball = Mesh.sphere(0.5, 16)
    ones = np.ones((len(ball.positions), 1))
    ball.update(joints=0 * ones.astype(int), weights=ones, morphs=[MorphTarget("", ball.positions)])
    entity = world.spawn(ball, mapped, Skeleton(["root"], [-1], [(0, 0, 0)]))
    world.spawn(Light.sun(intensity=1.5), Transform.looking_at((0, 0, 0), position=(1, 2, 2)))
    for x in range(6):
        world.spawn(Light.point(intensity=1, shadows=x == 0), Transform((x - 2.5, 1.5, 1)))

    with Renderer((24, 24), 1) as renderer:

        def picture(material):
            world.add(entity, material)
            return renderer.render(world).color.astype(int)

        plain = picture(mapped)
        for name in maps:
            channels, value = SLOTS.get(name, ("r", None))
            texel = [
                60 if c in channels else old for c, old in zip("rgba", blank[name], strict=True)
            ]
            maps[name].update(np.array([[texel]], np.uint8))
            changed = picture(mapped)
            maps[name].update(np.array([[blank[name]]], np.uint8))
            assert np.abs(changed - plain).max() >= 2, name
            if value is not None:
                alike = picture(Material(**numbers | {name: np.multiply(value, 60 / 255).tolist()}))
                assert np.abs(changed - alike).mean() < 0.4, name
                assert np.abs(changed - alike).mean() < np.abs(changed - plain).mean(), name
        programs = renderer.device.shared(ProgramCache)._ours.values()
        assert max(len(program.units) for program in programs) == 16


def test_an_occlusion_map_dims_only_the_environment():
    world = stage()
    world.environment = Environment(np.ones((4, 8, 3)))
    shade = np.array([[(102, 255, 255)]], np.uint8)
    material = Material(shading="phong", specular="black", occlusion_map=shade)
    world.spawn(Mesh.plane(20), material)
    world.spawn(Light.sun(intensity=0.2 * np.pi, shadows=False), Transform.looking_at((0, -1, 0)))
    assert_shows(rgb(world), 0.4 + 0.2)
    material.occlusion_strength, lens_of(world).exposure = 0.5, 0.5
    assert_shows(rgb(world), (0.7 + 0.2) / 2)


def test_anisotropy_keeps_the_stripes_of_a_slanted_floor():
    stripes = np.tile(np.repeat([0.0, 1.0], 8), (256, 16))
    world = World()
    world.environment = None
    world.spawn(Mesh.plane(4), Material(color_map=stripes, shading="unlit"))
    slant = np.radians(8)  # A pixel covers 1 texel across the stripes and 7 along them.
    eye = Transform.looking_at((0, 0, 0), 9 * np.array([0, np.sin(slant), np.cos(slant)]))
    world.spawn(Camera.orthographic(1.0), eye)

    def blurred_share(anisotropy):
        with Renderer((64, 64), samples=1, anisotropy=anisotropy) as renderer:
            row = renderer.render(world).color[32, :, 0]
        return np.mean((row > 20) & (row < 250))

    assert blurred_share(8) <= 2 / 8 < 0.5 < blurred_share(1)
