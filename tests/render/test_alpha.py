"""Cut-outs, blended meshes and atlases, near and far."""

import copy

import numpy as np
import pytest
from optics import assert_shows, decode, rgb, shoot, stage, wall

from engine import (
    Environment,
    Material,
    Mesh,
    Model,
    Node,
    Part,
    Renderer,
    Texture,
    Transform,
    load,
)


def white(alpha):
    """White where there is any alpha, and black where there is none, as exporters leave it."""
    alpha = np.asarray(alpha, float)
    return np.dstack([alpha > 0] * 3 + [alpha])


def cards(*images, background="black", **settings):
    """Unit squares that fill the view, one behind another."""
    world = stage((0, 0, 2), height=1.0)
    world.environment = Environment(background=background)
    for index, image in enumerate(images):
        material = Material(color_map=image, shading="unlit", **{"alpha_mode": "mask"} | settings)
        world.spawn(wall(), material, Transform((0, 0, -0.1 * index)))
    return world


def cover(world, side, samples):
    return decode(shoot(world, (side, side), samples).color[..., 0] / 255)


def leaves(share, seed=0):
    return white(np.kron(np.random.default_rng(seed).random((96, 96)) < share, np.ones((4, 4))))


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize(("share", "cutoff"), [(0.15, 0.5), (0.7, 0.5), (0.3, 0.9), (0.3, 0.2)])
def test_leaves_keep_their_cover_at_any_distance(share, cutoff, samples):
    world = cards(
        Texture(leaves(share), filter="linear" if cutoff == 0.5 else "nearest"), alpha_cutoff=cutoff
    )
    for side in (250, 70, 24):
        assert cover(world, side, samples).mean() == pytest.approx(share, abs=0.06)


def test_far_layers_of_leaves_add_up():
    world = cards(*(Texture(leaves(0.3, i), offset=(0.37 * i, 0.11 * i)) for i in range(3)))
    assert cover(world, 32, 1).mean() == pytest.approx(1 - 0.7**3, abs=0.12)


@pytest.mark.parametrize(("alpha", "expected"), [(0.4, 0), (0.6, 1)])
def test_an_even_alpha_is_all_or_nothing_far_away(alpha, expected):
    np.testing.assert_allclose(
        cover(cards(white(np.full((256, 256), alpha))), 8, 4), expected, atol=0.01
    )


def test_a_cut_edge_is_smooth_narrow_and_where_the_cutoff_is():
    ramp = np.add.outer(np.arange(64) * 0.2, np.arange(64)) / 80
    seen = cover(cards(Texture(white(ramp), wrap="clamp"), alpha_cutoff=0.3), 64, 4)
    partial = (seen > 0.1) & (seen < 0.9)
    assert 32 < partial.sum() < 128
    np.testing.assert_allclose(seen.sum(axis=1), 63.5 - (24 - 0.2 * np.arange(64)), atol=0.5)


@pytest.mark.parametrize("mode", ["mask", "blend"])
@pytest.mark.parametrize("side", [9, 200])
def test_clear_texels_leave_no_fringe(mode, side):
    stripes = white(np.tile(np.arange(64) % 8 < 3, (64, 1)))
    world = cards(stripes, background="white", alpha_mode=mode)
    assert shoot(world, (side, side), 4).color.min() >= 252


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_a_blended_mesh_hides_its_own_far_side_where_it_is_solid(order):
    """From the front: half-clear green, solid red, solid blue."""
    colors = np.array([(0, 1, 0, 0.5), (1, 0, 0, 1), (0, 0, 1, 1)])[list(order)].repeat(6, axis=0)
    corners = wall().positions[wall().indices.ravel()]
    mesh = Mesh(np.concatenate([corners - (0, 0, depth) for depth in order]), colors=colors)
    world = stage((0, 0, 2), height=1.0)
    world.spawn(mesh, Material(alpha_mode="blend", shading="unlit"))
    assert_shows(rgb(world, (4, 4)), (0.5, 0.5, 0))


def test_a_kept_renderer_follows_a_fade_to_solid_and_back():
    world, material = stage((0, 0, 2), height=1.0), Material(alpha_mode="blend", shading="unlit")
    world.spawn(wall(), material)
    with Renderer((4, 4), 1) as renderer:
        for alpha in (0.5, 0.5, 1, 1, 0.25):
            material.color = (1, 1, 1, alpha)
            assert_shows(renderer.render(world).color, alpha)


@pytest.mark.parametrize(("mode", "hole"), [("opaque", 1), ("mask", 0)])
def test_a_loaded_material_fades_and_comes_back(mode, hole, tmp_path):
    image = Texture(np.array([[(1.0, 1), (1, 0)]]), filter="nearest")
    part = Part(wall(), Material(color_map=image, alpha_mode=mode, shading="unlit"))
    Model([Node("card", parts=[part])]).save(tmp_path / "card.glb")
    model, world = load(tmp_path / "card.glb"), stage((0, 0, 2), height=1.0)
    world.spawn(model)
    (material,) = model.materials
    for alpha in (0.25, 1):
        material.color = (1, 1, 1, alpha)
        assert_shows(rgb(world, (2, 2)), [[alpha], [alpha * hole]])
    faded = copy.copy(material.replace(color=(1, 1, 1, 0.25)))
    assert (faded.key.alpha_mode, faded.replace(alpha_mode=mode).key.alpha_mode) == ("blend", mode)


def test_dispersion_bends_each_colour_as_its_own_index_of_refraction_would():
    def picture(**glass):
        world = cards(np.tile(np.linspace(0, 1, 64), (2, 1)))
        material = Material(
            transmission=1, roughness=0, thickness=0.5, specular_strength=0, **glass
        )
        world.spawn(wall(0.6), material, Transform((0, 0, 0.5), euler=(50, 0, 0)))
        return rgb(world, (33, 33))[16, 16]

    spread = 0.025 * (1.5 - 1) * 20  # From KHR_materials_dispersion.
    expected = [picture(ior=1.5 + k * spread)[0] for k in (-1, 0, 1)]
    assert np.ptp(expected) > 15
    np.testing.assert_allclose(picture(dispersion=20), expected, atol=1)


@pytest.mark.parametrize("limit", [{"mipmaps": False}, {"max_mipmap": 4}], ids=str)
def test_a_floor_of_one_tile_shows_no_other_of_its_atlas(limit):
    atlas = np.full((64, 64, 3), (1.0, 0, 0))
    atlas[16:32, 16:32] = (0, 1, 0)
    tile = Mesh.plane(1)
    tile.update(uvs=(tile.uvs + 1) / 4)
    material = Material(color_map=Texture(atlas, filter="nearest", **limit), shading="unlit")
    world = stage((0.3, 1.5, 0), (2, 0, -7))
    for x, z in np.ndindex(20, 20):
        world.spawn(tile, material, Transform((x - 10, 0, -z)))
    color = shoot(world, (160, 90), 4).color
    assert (color[..., 1] > 200).sum() > 5000 and (color[..., 0] > 40).sum() < 20


@pytest.mark.parametrize("order", [1, -1])
def test_a_two_sided_blended_body_shows_its_far_side_through_its_near_one(order):
    world, cube = cards(), Mesh.cube(1.5)
    colors = np.where(cube.normals[:, 2:] > 0, (1.0, 0, 0, 0.5), (0, 0, 1.0, 0.5))
    glass = Material("white", shading="unlit", alpha_mode="blend", double_sided=True)
    world.spawn(Mesh(cube.positions, cube.triangles[::order], colors=colors), glass)
    assert_shows(rgb(world), (0.5, 0, 0.25))
