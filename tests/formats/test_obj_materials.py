"""MTL files and their textures."""

import numpy as np
import pytest
from PIL import Image

from engine import load

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\n"
FACE = "f 1/1 2/1 3/1\n"
RED = np.full((4, 4, 3), (255, 0, 0), np.uint8)


@pytest.fixture
def mtl(tmp_path):
    def read(statements, images=()):
        for name, pixels in dict(images).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(tmp_path / name)
        (tmp_path / "a.mtl").write_text(f"newmtl m\n{statements}\n")
        (tmp_path / "a.obj").write_text(f"mtllib a.mtl\n{TRIANGLE}usemtl m\n{FACE}")
        return load(tmp_path / "a.obj")

    return read


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("Kd .1 .2 .3\nKs 0.5", {"color": (0.1, 0.2, 0.3, 1), "specular": (0.5, 0.5, 0.5, 1)}),
        ("Kd 255 51 0", {"color": (1, 0.2, 0, 1)}),
        ("Ka 0\nd 1\nTr 0", {"color": (1, 1, 1, 1)}),
        ("Tr 0.25", {"color": (1, 1, 1, 0.75)}),
        ("d -halo 0.75\nTr 0.5", {"color": (1, 1, 1, 0.75)}),
        ("Tr 1", {"color": (1, 1, 1, 1)}),
        ("d 0", {"color": (1, 1, 1, 1)}),
        ("Ns 30", {"shininess": 30, "roughness": 0.5}),
        ("Ns 1e9", {"shininess": 1e9}),
        (
            "Pr .2\nNs 30\nPm .3\nPc .4\nPcr .5",
            {"roughness": 0.2, "metallic": 0.3, "clearcoat": 0.4},
        ),
        ("Ke 4 2 0", {"emissive": (1, 0.5, 0, 1), "emissive_strength": 4}),
        ("Ni 1", {"ior": 1.5}),
        ("illum 0", {"shading": "unlit"}),
        ("\t kd\t.1 \\\n .2 3e-1#note\nNi 1.3 // glass", {"color": (0.1, 0.2, 0.3, 1), "ior": 1.3}),
    ],
)
def test_values(mtl, statements, expected):
    (material,) = mtl(statements).materials
    for name, value in expected.items():
        assert getattr(material, name) == pytest.approx(value)


@pytest.mark.parametrize("line", ["Kd 1 nan 0", "Kd 0.5,0.5,0.5", "Kd 1 1", "Ns", "d 1.#INF"])
def test_bad_values_name_the_line(mtl, line):
    (warning,) = mtl(f"Ks 0.5\n{line}").warnings
    assert "a.mtl:3: " in warning


@pytest.mark.parametrize(("grey", "expected"), [(0, 1), (0.8, 1), (0.5, 0.5)])
def test_an_exporters_grey_does_not_darken_a_texture(mtl, grey, expected):
    assert mtl(f"Kd {grey}\nmap_Kd t.png", {"t.png": RED}).materials[0].color.r == expected


def test_map_options(mtl):
    model = mtl("map_Kd -s 2 3 -o .25 .5 0 -clamp on my file.png", {"my file.png": RED})
    texture = model.materials[0].color_map
    assert texture.wrap == ("clamp", "clamp") and not model.warnings
    u, v = 0.3, 0.1
    assert texture.uv_matrix @ (u, 1 - v, 1) == pytest.approx((2 * u + 0.25, 1 - (3 * v + 0.5)))


@pytest.mark.parametrize(
    ("reference", "file"),
    [
        (r".\Maps\WOOD.PNG", "maps/wood.png"), (r"C:\Users\me\art\wood.png", "wood.png"),
        ("/home/me/art/wood.png", "Textures/wood.png"), ('"old wood.tga"', "old wood.tga"),
        (r"old\ wood.png", "old wood.png"), ("-bm 1 2 by 4.png", "2 by 4.png"),
        ("wood.png -clamp on # oak", "wood.png"),
    ],
)  # fmt: skip
def test_textures_are_found(mtl, tmp_path, reference, file):
    model = mtl(f"map_Kd {reference}", {file: RED})
    assert model.materials[0].color_map.pixels[0, 0].tolist() == [255, 0, 0, 255]
    assert model.sources[-1].samefile(tmp_path / file)


def test_bump_holds_normals_or_heights(mtl):
    normals = np.full((8, 8, 3), (150, 128, 250), np.uint8)
    material = mtl("map_Bump -bm 2 n.png", {"n.png": normals}).materials[0]
    assert (material.normal_map.pixels[..., :3] == normals).all() and material.normal_scale == 2
    hill = np.add.outer(np.arange(8), np.arange(8)).astype(np.uint8) * 16  # High at bottom right.
    red, green, blue, _ = mtl("bump h.png", {"h.png": hill}).materials[0].normal_map.pixels[4, 4]
    assert red < 100 and green > 155 and blue > 200


def test_opacity_maps(mtl):
    leaf = np.zeros((8, 8, 4), np.uint8)
    leaf[:4] = 255
    images = {"leaf.png": leaf, "mask.png": leaf[..., 3], "haze.png": leaf[..., 3] // 2}
    same = mtl("map_Kd leaf.png\nmap_d leaf.png", images).materials[0]
    assert same.opacity_map is None and same.key.alpha_mode == "mask"
    for name, channel, mode in [
        ("leaf", "a", "mask"),
        ("mask", "r", "mask"),
        ("haze", "r", "blend"),
    ]:
        material = mtl(f"map_d {name}.png").materials[0]
        assert (material.opacity_map.channel, material.key.alpha_mode) == (channel, mode)


def test_a_map_shows_beside_a_zero(mtl):
    statements = "Ke 0 0 0\nKs 0 0 0\nPm 0\nNs 900\n" + "".join(
        f"map_{key} t.png\n" for key in ("Ke", "Ks", "Pm", "Pr")
    )
    m = mtl(statements, {"t.png": RED}).materials[0]
    assert (m.emissive.r, m.specular.r, m.metallic, m.roughness) == (1, 1, 1, 1)
    assert m.emissive_map.image is m.metallic_map.image


def test_missing_and_damaged_files_warn_once(mtl, tmp_path):
    (tmp_path / "bad.png").write_bytes(b"\x89PNG")
    model = mtl("Kd 0.8\nmap_Kd gone.png\nmap_Ks gone.png\nmap_Ke bad.png")
    missing, damaged = model.warnings
    assert str(tmp_path / "textures" / "gone.png") in missing and "bad.png" in damaged
    assert model.materials[0].color.r == 0.8
    (tmp_path / "a.mtl").unlink()
    (warning,) = load(tmp_path / "a.obj").warnings
    assert str(tmp_path / "a.mtl") in warning


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_chinese_names(tmp_path, encoding):
    name = "木頭乗"  # In GBK its last byte is a backslash.
    Image.fromarray(RED).save(tmp_path / "贴图.png")
    (tmp_path / "材质.mtl").write_text(f"newmtl {name}\nmap_Kd 贴图.png\n", encoding)
    (tmp_path / "a.obj").write_text(f"mtllib 材质.mtl\n{TRIANGLE}usemtl {name}\n{FACE}", encoding)
    model = load(tmp_path / "a.obj")
    if encoding == "gbk":
        assert len(model.meshes[0].triangles) == 1 and "encoding=" in model.warnings[-1]
        model = load(tmp_path / "a.obj", encoding="gbk")
        assert model.load_options == {"encoding": "gbk"}
    assert model.materials[0].name == name and model.materials[0].color_map and not model.warnings


def test_several_libraries_and_numbered_names(tmp_path):
    (tmp_path / "one two.mtl").write_text("newmtl Material #1\nKd .1\n")
    (tmp_path / "three.mtl").write_text("newmtl Material #2 # blue\nKd .2\n")
    uses = "".join(f"usemtl Material #{n}\n{FACE}" for n in (1, 2, 3))
    (tmp_path / "a.obj").write_text(f"{TRIANGLE}{uses}mtllib one two.mtl three.mtl\n")
    model = load(tmp_path / "a.obj")
    assert [material.color.r for material in model.materials] == [0.1, 0.2, 1]
    assert model.warnings == ["no MTL defines 'Material #3'"]
