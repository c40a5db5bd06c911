"""Colours, materials and textures."""

import copy
import pickle

import numpy as np
import pytest
from PIL import Image

from engine import AssetError, Color, Material, Shader, Texture
from engine.model.material_table import TABLE


@pytest.mark.parametrize("color", ["gray", "#808080", (128 / 255,) * 3, np.full(3, 128 / 255)])
def test_typed_colours_are_srgb(color):
    material = Material(color)
    np.testing.assert_allclose(TABLE.numbers[material.row, :4], [0.21586] * 3 + [1], atol=1e-5)
    np.testing.assert_allclose(Color.from_linear(*material.color.linear), material.color)


def test_replace_leaves_the_original_and_shares_its_textures():
    material = Material("blue", roughness=0.2, color_map=np.ones((2, 2)), shading="phong")
    red = material.replace(color="red")
    assert (material.color, red.color, red.roughness) == ((0, 0, 1, 1), (1, 0, 0, 1), 0.2)
    assert red.color_map is material.color_map
    assert red.key is material.key  # They can be drawn together.


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))]
)
def test_a_copy_is_separate(clone):
    material = Material("blue", metallic=1, color_map=np.ones((2, 2)), extras=np.arange(3))
    twin = clone(material)
    material.metallic = 0
    assert (twin.color, TABLE.numbers[twin.row, 4]) == (material.color, 1)
    assert not twin.color_map.pixels.flags.writeable


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("roughness", 2),
        ("color", "rde"),
        ("color", (255, 0, 0)),
        ("shading", "toon"),
        ("shader", 1),
    ],
)
def test_a_bad_setting_raises_and_changes_nothing(name, value):
    material = Material("blue", shader=Shader("void surface(inout Surface s) {}"))
    before = material.settings
    with pytest.raises((TypeError, ValueError)):
        setattr(material, name, value)
    assert material.settings == before


def test_a_misspelt_setting_names_the_right_one():
    with pytest.raises(TypeError, match="nearest: 'roughness'"):
        Material(rougness=1)
    with pytest.raises(AttributeError):
        Material().colour = "red"


def test_transparency_follows_the_colour_and_the_texture_as_they_change():
    texture = Texture(np.ones((4, 4, 4)))
    material = Material(color_map=texture)
    modes = [material.key.alpha_mode]
    for alpha in (0.5, np.eye(4), 1):
        texture.update(np.dstack([np.ones((4, 4, 3)), np.broadcast_to(alpha, (4, 4))]))
        modes.append(material.key.alpha_mode)
    material.color = (1, 1, 1, 0.5)
    assert [*modes, material.key.alpha_mode] == ["opaque", "blend", "mask", "opaque", "blend"]


@pytest.mark.parametrize(
    ("mode", "value", "suffix", "expected"),
    [
        ("1", 1, "png", (255, 255, 255, 255)),
        ("L", 100, "png", (100, 100, 100, 255)),
        ("L", 100, "jpg", (100, 100, 100, 255)),
        ("LA", (100, 50), "png", (100, 100, 100, 50)),
        ("P", (10, 20, 30), "png", (10, 20, 30, 255)),
        ("P", (10, 20, 30), "gif", (10, 20, 30, 255)),
        ("I;16", 100 * 257, "png", (100, 100, 100, 255)),
        ("I;16B", 0x6464, "tiff", (100, 100, 100, 255)),
        ("F", 0.2, "tiff", (51, 51, 51, 255)),
        ("CMYK", (255, 0, 0, 0), "tiff", (0, 255, 255, 255)),
        ("CMYK", (255, 0, 0, 0), "jpg", (0, 255, 255, 255)),
        ("RGB", (1, 2, 3), "bmp", (1, 2, 3, 255)),
        ("RGBA", (1, 2, 3, 4), "tga", (1, 2, 3, 4)),
        ("RGBA", (1, 2, 3, 4), "dds", (1, 2, 3, 4)),
    ],
)
def test_every_pillow_mode_loads_at_an_odd_width(tmp_path, mode, value, suffix, expected):
    image, path = Image.new(mode, (5, 3), value), tmp_path / f"image.{suffix}"
    image.save(path)
    for source in (image, path, str(path)):
        np.testing.assert_array_equal(Texture(source).pixels, np.broadcast_to(expected, (3, 5, 4)))


def test_palette_transparency_and_the_top_row_survive(tmp_path):
    image = Image.new("P", (1, 2))
    image.putpalette([255, 0, 0, 0, 0, 255])
    image.putpixel((0, 1), 1)
    image.save(tmp_path / "leaf.png", transparency=1)
    assert Texture(tmp_path / "leaf.png").pixels.tolist() == [[[255, 0, 0, 255]], [[0, 0, 255, 0]]]


def test_an_image_wider_than_any_gpu_loads(tmp_path):
    Image.new("L", (40001, 2)).save(tmp_path / "wide.png")
    assert Texture(tmp_path / "wide.png").size == (40001, 2)


@pytest.mark.parametrize("keep", [None, 0, 60])
def test_a_missing_or_damaged_image_names_its_file(tmp_path, keep):
    path = tmp_path / "wood.png"
    if keep is not None:
        Image.effect_noise((32, 32), 50).save(path)
        path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(AssetError, match=r"wood\.png"):
        Material(color_map=path)


def test_integer_pixels_that_are_all_zero_or_one_are_refused_as_ambiguous():
    for source in ([[(1, 0, 0)]], np.indices((2, 2)).sum(axis=0) % 2):
        with pytest.raises(ValueError, match="floats"):
            Texture(source)
    for source in ([[(255, 1, 0)]], [[(0, 0, 0)]], np.array([[(1, 0, 0)]], np.uint8)):
        np.testing.assert_array_equal(Texture(source).pixels[..., :3], source)


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"subsampling": 0}, {"keep_rgb": True}]
)
def test_a_colour_jpeg_reads_as_pillow_reads_it_and_a_cut_one_is_refused(tmp_path, options):
    path = tmp_path / "noise.jpg"
    Image.fromarray(np.random.default_rng(1).integers(0, 256, (37, 53, 3), np.uint8)).save(
        path, **options
    )
    with Image.open(path) as image:
        assert np.array_equal(Texture(path).image.array, image.convert("RGBA"))
    path.write_bytes(path.read_bytes()[:-400])
    with pytest.raises(AssetError, match="unreadable image"):
        Texture(path)
