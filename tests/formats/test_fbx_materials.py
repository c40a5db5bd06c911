"""FBX materials and textures."""

import numpy as np
import pytest
from fbx_files import Fbx, png

from engine import load

RED, BLUE = [[(255, 0, 0, 255)]], [[(0, 0, 255, 255)]]


def painted(**values):
    fbx = Fbx()
    node = fbx.node("tile")
    fbx.mesh(node, slots=[0])
    return fbx, fbx.material(node, **values)


def test_phong_becomes_pbr_and_keeps_its_highlight(tmp_path):
    fbx, _ = painted(
        DiffuseColor=(1, 0.5, 0), DiffuseFactor=0.8, SpecularColor=(0.5, 0.5, 0.25),
        ShininessExponent=30.0, EmissiveColor=(0, 1, 0), EmissiveFactor=2.0,
        TransparentColor=(1, 1, 1), TransparencyFactor=0.25,
    )  # fmt: skip
    (material,) = load(fbx.save(tmp_path / "phong.fbx")).materials
    assert (material.shading, material.shininess, material.roughness) == ("pbr", 30, 0.5)
    assert (*material.color.linear, material.color.a) == pytest.approx((0.8, 0.4, 0, 0.75))
    assert material.specular.linear == pytest.approx((0.5, 0.5, 0.25))
    assert (*material.emissive.linear, material.emissive_strength) == pytest.approx((0, 1, 0, 2))


@pytest.mark.parametrize("tint", [(0, 0, 0), (1, 1, 1)])
def test_a_transparency_factor_of_1_hides_nothing(tmp_path, tint):
    fbx, _ = painted(shading="lambert", TransparentColor=tint, TransparencyFactor=1.0)
    (material,) = load(fbx.save(tmp_path / "matte.fbx")).materials
    assert (material.color.a, material.roughness, material.specular.linear) == (1, 1, (0, 0, 0))


def test_a_physical_material_keeps_its_numbers(tmp_path):
    values = {"3dsMax|ClassIDa": 0x3D6B1CEC, "3dsMax|ClassIDb": -0x21523FFF}
    values |= {"3dsMax|Parameters|metalness": 0.75, "3dsMax|Parameters|roughness": 0.125}
    fbx, material = painted(shading="unknown", **values)
    fbx.texture(material, "3dsMax|Parameters|base_color_map", "a.png", png(RED))
    (material,) = load(fbx.save(tmp_path / "metal.fbx")).materials
    assert (material.metallic, material.roughness) == (0.75, 0.125)
    assert np.array_equal(material.color_map.pixels, RED)


def test_an_image_embedded_once_serves_every_use(tmp_path):
    fbx, material = painted(DiffuseColor=(0, 0, 0))
    fbx.texture(material, "DiffuseColor", "skin.png")
    fbx.texture(material, "EmissiveColor", "skin.png", png(RED))
    fbx.texture(material, "TransparentColor", "skin.png")
    model = load(fbx.save(tmp_path / "embedded.fbx"))
    (material,) = model.materials
    assert np.array_equal(material.color_map.pixels, RED) and not model.warnings
    assert material.emissive_map.image is material.color_map.image
    assert material.color.linear == pytest.approx((1, 1, 1)) and material.opacity_map is None


def test_a_separate_texture_is_never_stale(tmp_path):
    fbx, material = painted(DiffuseColor=(0, 1, 0))
    fbx.texture(material, "DiffuseColor", "..\\work\\Wood.PNG")
    model = load(fbx.save(tmp_path / "table.fbx"))
    (warning,) = model.warnings
    assert "Wood.PNG" in warning and str(tmp_path) in warning
    assert model.materials[0].color.linear == pytest.approx((0, 1, 0))
    for color in (RED, BLUE):
        (tmp_path / "wood.png").write_bytes(png(color))
        model = load(tmp_path / "table.fbx")
        assert np.array_equal(model.materials[0].color_map.pixels, color) and not model.warnings
        assert len(model.sources) == 2


def test_a_damaged_embedded_image_is_a_warning(tmp_path):
    fbx, material = painted()
    fbx.texture(material, "DiffuseColor", "broken.png", b"not an image")
    model = load(fbx.save(tmp_path / "broken.fbx"))
    assert model.materials[0].color_map is None and "broken.png" in model.warnings[0]


def test_bump_gloss_and_opacity_maps_are_converted(tmp_path):
    fbx, material = painted(TransparencyFactor=0.5)
    fbx.texture(material, "Bump", "bump.png", png([[90, 90], [90, 90]]))
    fbx.texture(material, "ShininessExponent", "gloss.png", png([[200]]))
    fbx.texture(material, "TransparentColor", "holes.png", png([[(255, 255, 255, 0)]]))
    (material,) = load(fbx.save(tmp_path / "maps.fbx")).materials
    assert material.normal_map.pixels[0, 0, :3].tolist() == [128, 128, 255]
    assert (material.roughness, material.roughness_map.pixels[0, 0, 1]) == (1, 55)
    assert (material.color.a, material.opacity_map.channel) == (1, "a")


def test_a_texture_transform_survives_the_flip_of_v(tmp_path):
    fbx, material = painted()
    moved = {"Translation": (0.1, 0.2, 0), "Scaling": (2, 3, 1), "Rotation": (0, 0, 90)}
    fbx.texture(material, "DiffuseColor", "a.png", png(RED), WrapModeV=1, **moved)
    texture = load(fbx.save(tmp_path / "tiled.fbx")).materials[0].color_map
    u, v = 0.3, 0.9
    assert texture.uv_matrix @ (u, 1 - v, 1) == pytest.approx((0.1 - 3 * v, 1 - (0.2 + 2 * u)))
    assert texture.wrap == ("repeat", "clamp")
