"""Materials, textures and compressed data."""

import math
import struct
import sys

import DracoPy
import meshopt
import numpy as np
import pytest
from gltf_files import TRIANGLE, Gltf, data_uri, encoded, everything, triangles
from numpy.testing import assert_allclose, assert_array_equal

from engine.errors import AssetError

PIXEL = [[[10, 20, 30, 255]]]


def test_defaults_are_gltfs(tmp_path):
    g = Gltf()
    g.shape()
    clear = {"index": g.texture([[[9, 9, 9, 0]]])}
    g.painted(emissiveTexture=clear, pbrMetallicRoughness={"baseColorTexture": clear})
    for material in g.load(tmp_path).materials:
        assert (material.metallic, material.roughness, material.key.alpha_mode) == (1, 1, "opaque")
        assert (material.color, material.emissive.linear) == ((1, 1, 1, 1), (0, 0, 0))


def test_core_material_sampler_transform_and_variant(tmp_path):
    model = everything().load(tmp_path)
    part = model.nodes[0].parts[0]
    paint, texture = part.material, part.material.color_map
    assert (*paint.color.linear, paint.color.a) == pytest.approx((0.1, 0.2, 0.3, 0.4))
    assert (paint.alpha_mode, paint.alpha_cutoff, paint.extras) == ("mask", 0.25, {"price": 3})
    assert (paint.normal_scale, paint.clearcoat_normal_scale) == (2, 3)
    assert (texture.wrap, texture.filter, texture.mipmaps) == (
        ("clamp", "mirror"),
        "nearest",
        False,
    )
    cos, sin = math.cos(0.5), math.sin(0.5)
    assert_allclose(texture.uv_matrix, [[2 * cos, 3 * sin, 0.5], [-2 * sin, 3 * cos, 0.25]], 1e-6)
    assert texture.uv_set == 1 and texture.image is paint.normal_map.image
    assert paint.normal_map is paint.clearcoat_normal_map
    assert model.variants == ["worn"] and part.variants["worn"].name == "material_1"


@pytest.mark.parametrize(
    ("extension", "key", "value", "setting", "expected"),
    [
        ("anisotropy", "anisotropyStrength", 0.5, "anisotropy", 0.5),
        ("anisotropy", "anisotropyRotation", math.pi, "anisotropy_rotation", 180),
        ("clearcoat", "clearcoatFactor", 1.0001, "clearcoat", 1),
        ("clearcoat", "clearcoatRoughnessFactor", 0.5, "clearcoat_roughness", 0.5),
        ("emissive_strength", "emissiveStrength", 8, "emissive_strength", 8),
        ("ior", "ior", 2.4, "ior", 2.4),
        ("ior", "ior", 0, "ior", 1000),
        ("iridescence", "iridescenceFactor", 0.5, "iridescence", 0.5),
        ("iridescence", "iridescenceIor", 1.8, "iridescence_ior", 1.8),
        ("iridescence", "iridescenceThicknessMinimum", 5, "iridescence_thickness_min", 5),
        ("iridescence", "iridescenceThicknessMaximum", 900, "iridescence_thickness", 900),
        ("sheen", "sheenColorFactor", [0.5, 0, 1], "sheen_color", (0.5, 0, 1)),
        ("sheen", "sheenRoughnessFactor", 0.5, "sheen_roughness", 0.5),
        ("specular", "specularFactor", 0.5, "specular_strength", 0.5),
        ("specular", "specularColorFactor", [9, 0.5, 0], "specular", (9, 0.5, 0)),
        ("transmission", "transmissionFactor", 0.5, "transmission", 0.5),
        ("volume", "thicknessFactor", 3, "thickness", 3),
        ("volume", "attenuationDistance", 3, "attenuation_distance", 3),
        ("volume", "attenuationColor", [0.5, 0, 1], "attenuation_color", (0.5, 0, 1)),
        ("unlit", "extras", 0, "shading", "unlit"),
    ],
)
def test_extension_factors(tmp_path, extension, key, value, setting, expected):
    g = Gltf()
    g.painted(extensions={f"KHR_materials_{extension}": {key: value}})
    found = getattr(g.load(tmp_path).materials[0], setting)
    assert getattr(found, "linear", found) == pytest.approx(expected)


def test_every_map_reaches_its_slot(tmp_path):
    slots = {
        "anisotropy": {"anisotropy": "anisotropy"},
        "clearcoat": {"clearcoat": "clearcoat", "clearcoatRoughness": "clearcoat_roughness"},
        "iridescence": {
            "iridescence": "iridescence",
            "iridescenceThickness": "iridescence_thickness",
        },
        "sheen": {"sheenColor": "sheen_color", "sheenRoughness": "sheen_roughness"},
        "specular": {"specular": "specular_strength", "specularColor": "specular"},
        "transmission": {"transmission": "transmission"},
        "volume": {"thickness": "thickness"},
    }
    g, expected = Gltf(), []

    def info(slot):
        expected.append(f"{slot}_map")
        return {"index": g.texture([[len(expected)]])}

    g.painted(
        extensions={
            f"KHR_materials_{name}": {f"{key}Texture": info(slot) for key, slot in maps.items()}
            for name, maps in slots.items()
        },
        occlusionTexture=info("occlusion") | {"strength": 0.5},
        pbrMetallicRoughness={"metallicRoughnessTexture": info("roughness")},
    )
    material = g.load(tmp_path).materials[0]
    assert [getattr(material, slot).pixels[0, 0, 0] for slot in expected] == list(range(1, 14))
    assert material.metallic_map is material.roughness_map and material.occlusion_strength == 0.5
    assert material.clearcoat == material.transmission == 0  # A map does not imply its factor.


def test_specular_glossiness(tmp_path):
    g = Gltf()
    block = {"glossinessFactor": 0.75, "specularFactor": [0.5] * 3, "diffuseFactor": [0, 1, 0, 1]}
    for more in ({}, {"specularGlossinessTexture": {"index": g.texture([[[1, 2, 3, 200]]])}}):
        g.painted(extensions={"KHR_materials_pbrSpecularGlossiness": block | more})
    plain, mapped = g.load(tmp_path).materials
    reflectance = ((plain.ior - 1) / (plain.ior + 1)) ** 2 * plain.specular.linear[0]
    assert reflectance == pytest.approx(0.5, abs=0.005)
    assert (plain.metallic, plain.roughness, plain.color) == (0, 0.25, (0, 1, 0, 1))
    assert mapped.roughness * mapped.roughness_map.pixels[0, 0, 1] == 255 - 0.75 * 200


def colored(g, **image):
    texture = g.add("textures", source=g.add("images", **image))
    g.painted(pbrMetallicRoughness={"baseColorTexture": {"index": texture}})


def test_image_files_are_found_and_decoded_once(tmp_path):
    for folder in ("models", "textures"):
        (tmp_path / folder).mkdir()
    (tmp_path / "textures/old wood.png").write_bytes(encoded(PIXEL))
    g = Gltf()
    for uri in ("../textures/old%20wood.png", "../textures/old wood.png", data_uri(encoded(PIXEL))):
        colored(g, uri=uri)
    model = g.load(tmp_path / "models")
    first, second, embedded = (material.color_map for material in model.materials)
    assert first is second and first.pixels.tolist() == embedded.pixels.tolist() == PIXEL
    assert [path.name for path in model.sources] == ["model.glb", "old wood.png"]


@pytest.mark.parametrize(
    ("uri", "message"),
    [
        ("gone.png", "not found; tried"),
        ("https://example.invalid/a.png", "never opened"),
        (data_uri(encoded(PIXEL)[:45]), "image"),
        (data_uri(b"\xabKTX 20\xbb\r\n\x1a\n"), "KTX2"),
    ],
)
def test_an_unusable_image_warns_once(tmp_path, uri, message):
    g = Gltf()
    colored(g, uri=uri)
    g.painted(normalTexture={"index": 0})
    model = g.load(tmp_path)
    (warning,) = model.warnings
    assert message in warning and "images[0]" in warning
    assert model.materials[0].color_map is None and len(triangles(model)) == 2


def solid_ktx2(rgba):
    """4x4 pixels as one UASTC block of mode 8, which is a solid colour."""
    block = (0x17 | int.from_bytes(bytes(rgba), "little") << 5).to_bytes(16, "little")
    descriptor = struct.pack("<IIHH4B4B8B", 44, 0, 2, 40, 166, 1, 2, 0, 3, 3, 0, 0, 16, *[0] * 7)
    descriptor += struct.pack("<HBB4BII", 0, 127, 3, 0, 0, 0, 0, 0, 2**32 - 1)
    header = struct.pack("<9I4I2Q3Q", 0, 1, 4, 4, 0, 0, 1, 1, 0, 104, 44, 0, 0, 0, 0, 160, 16, 16)
    return (b"\xabKTX 20\xbb\r\n\x1a\n" + header + descriptor).ljust(160, b"\0") + block


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("EXT_texture_webp", encoded([[[200, 100, 50, 255]]], "WEBP", lossless=True)),
        ("KHR_texture_basisu", solid_ktx2([200, 100, 50, 255])),
    ],
    ids=["webp", "basisu"],
)
def test_other_image_formats(tmp_path, monkeypatch, name, data):
    g = Gltf(name)
    other = {name: {"source": g.add("images", bufferView=g.view(data))}}
    g.painted(emissiveTexture={"index": g.texture(PIXEL, extensions=other)})
    assert g.load(tmp_path).materials[0].emissive_map.pixels[0, 0].tolist() == [200, 100, 50, 255]
    if "basisu" in name:
        monkeypatch.setitem(sys.modules, "opengl_basisu", None)
        assert g.load(tmp_path).materials[0].emissive_map.pixels.tolist() == PIXEL


def draco_file(**options):
    more = {7: np.uint16([[1, 0, 0, 0]] * 3), 8: np.uint8([[255, 0, 0, 0]] * 3)}
    data = DracoPy.encode(TRIANGLE, np.uint32([[0, 1, 2]]), 16, generic_attributes=more, **options)
    position = next(a for a in DracoPy.decode(data).attributes if a["unique_id"] not in more)
    g = Gltf("KHR_draco_mesh_compression")
    ids = {"POSITION": position["unique_id"], "JOINTS_0": 7, "WEIGHTS_0": 8}
    packed = {"KHR_draco_mesh_compression": {"bufferView": g.view(data), "attributes": ids}}
    mesh = g.mesh(
        {"indices": g.declare(np.uint16([0, 1, 2])), "extensions": packed},
        POSITION=g.declare(TRIANGLE),
        JOINTS_0=g.declare(more[7]),
        WEIGHTS_0=g.declare(more[8], normalized=True),
    )
    g.add("nodes", mesh=mesh, skin=g.add("skins", joints=[0, 1]))
    g.add("nodes", translation=[1, 1, 1])
    return g


def meshopt_file():
    g = Gltf("EXT_meshopt_compression")
    g.json["buffers"] = [{"byteLength": 99, "extensions": {"EXT_meshopt_compression": {}}}]

    def accessor(array, rows, mode, **more):
        stored = g.view(meshopt.encode_gltf_buffer(rows, mode))
        packed = g.json["bufferViews"][stored] | {"mode": mode, "count": 3} | more
        extensions = {"EXT_meshopt_compression": packed | {"byteStride": array.nbytes // 3}}
        view = g.add("bufferViews", buffer=1, byteLength=array.nbytes, extensions=extensions)
        return g.declare(array, bufferView=view)

    rows, face = meshopt.encode_filter_exp(TRIANGLE + 1, 15), np.uint16([0, 1, 2])
    positions = accessor(TRIANGLE, rows, "ATTRIBUTES", filter="EXPONENTIAL")
    g.shape({"indices": accessor(face, face, "TRIANGLES")}, POSITION=positions)
    return g


@pytest.mark.parametrize(("make", "module"), [(draco_file, "DracoPy"), (meshopt_file, "meshopt")])
def test_compressed_geometry(tmp_path, monkeypatch, make, module):
    g = make()
    g.json["extensionsRequired"] = g.json["extensionsUsed"]
    assert_allclose(triangles(g.load(tmp_path)), [TRIANGLE + 1], atol=1e-4)
    g.binary[:4] = b"junk"
    with pytest.raises(AssetError, match="damaged"):
        g.load(tmp_path)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(AssetError, match=r"pip install .*\[compressed\]"):
        g.load(tmp_path)


@pytest.mark.parametrize("preserve_order", [False, True])
@pytest.mark.parametrize("create_metadata", [False, True])
def test_dracos_own_counts_are_bounded(tmp_path, preserve_order, create_metadata):
    g = draco_file(preserve_order=preserve_order, create_metadata=create_metadata)
    assert len(triangles(g.load(tmp_path))) == 1
    counts = g.binary.index(b"\1\3" if preserve_order else b"\3\1", 11)  # A face and 3 vertices.
    g.binary[counts + 1 : counts + 5] = b"\xff\xff\xff\x7f"
    with pytest.raises(AssetError, match="far more data"):
        g.load(tmp_path)


def test_an_edit_to_one_load_never_shows_in_another(tmp_path):
    first = everything().load(tmp_path)
    first.materials[0].color_map.update(PIXEL)
    first.meshes[0].update(TRIANGLE * 2)
    second = everything().load(tmp_path)
    assert second.materials[0].color_map.size == (4, 4)
    assert_array_equal(second.meshes[0].positions, TRIANGLE)
