"""STL, PLY, OFF, COLLADA, 3DS and 3MF, in files written by trimesh or from their specifications."""

import contextlib
import io
import struct
import zipfile

import numpy as np
import pytest
import trimesh
from collada_files import INSTANCE, collada, source
from fbx_files import assert_same_points, png, pose, triangles

from engine import AssetError, load

CORNERS = [(0, 0, 0), (1, 0, 0), (0, 2, 3)]
RED = [[(255, 0, 0, 255)]]
PLY = (
    "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
    "property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"
    "0 0 0\n1 0 0\n0 2 3\n3 0 1 2\n"
)
OFF = "OFF\n3 1 0\n0 0 0\n1 0 0\n0 2 3\n3 0 1 2\n"


def chunk(kind, *pieces):
    return struct.pack("<HI", kind, 6 + sum(map(len, pieces))) + b"".join(pieces)


def studio(face=(0, 1, 2), count=3, more=b""):
    name = "bois doré\0".encode("cp1252")
    paint = chunk(0xA020, chunk(0x0011, bytes([255, 128, 0])))
    glow = chunk(0xA204, chunk(0xA300, "doré.png\0".encode("cp1252")))
    mesh = chunk(
        0x4100,
        chunk(0x4110, struct.pack("<H9f", count, *np.ravel(CORNERS))),
        chunk(0x4120, struct.pack("<5H", 1, *face, 0), chunk(0x4130, name, b"\1\0\0\0")),
    )
    material = chunk(0xAFFF, chunk(0xA000, name), paint, glow, more)
    return chunk(0x4D4D, chunk(0x3D3D, material, chunk(0x4000, b"plank\0", mesh)))


def manufacturing(unit="", padding=0):
    vertices = "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>' for x, y, z in CORNERS)
    schemas, file = "http://schemas.microsoft.com/3dmanufacturing", io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "_rels/.rels",
            '<Relationships><Relationship Target="/3D/3dmodel.model" Id="r" '
            f'Type="{schemas}/2013/01/3dmodel"/></Relationships>',
        )
        archive.writestr(
            "3D/3dmodel.model",
            f'<model {unit} xmlns="{schemas}/core/2015/02"><resources><object id="1" type="model">'
            f'<mesh><vertices>{vertices}</vertices><triangles><triangle v1="0" v2="1" v3="2"/>'
            '</triangles></mesh></object></resources><build><item objectid="1"/></build></model>'
            + " "
            * padding,
        )
    return file.getvalue()


def exported(kind, **options):
    content = trimesh.creation.icosphere(1).export(file_type=kind, **options)
    return content.encode() if isinstance(content, str) else content


def opened(folder, name, content, **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load(folder / name, **options)


def y_up(points, metres=1.0):
    return np.array(points)[:, [0, 2, 1]] * (metres, metres, -metres)


BALLS = {
    "binary.stl": exported("stl"),
    "text.stl": exported("stl_ascii"),
    "binary.ply": exported("ply"),
    "text.ply": exported("ply", encoding="ascii"),
    "text.off": exported("off"),
}
FILES = BALLS | {"a.dae": collada(), "a.3ds": studio(), "a.3mf": manufacturing()}


@pytest.mark.parametrize("name", BALLS)
def test_triangles_match_those_written_and_are_welded(tmp_path, name):
    ball, model = trimesh.creation.icosphere(1), opened(tmp_path, name, BALLS[name])
    assert np.allclose(triangles(model), ball.triangles, atol=1e-6)
    assert len(model.meshes[0].positions) == len(ball.vertices)


@pytest.mark.parametrize("name", ["text.stl", "text.ply", "text.off"])
def test_text_saved_by_windows_editors_reads_the_same(tmp_path, name):
    saved = b"\xef\xbb\xbf" + BALLS[name].rstrip().replace(b"\n", b" \r\n")
    clean = triangles(opened(tmp_path, name, BALLS[name]))
    assert np.array_equal(triangles(opened(tmp_path, name, saved)), clean)


def test_a_binary_stl_may_begin_with_solid_and_end_with_padding(tmp_path):
    model = opened(tmp_path, "a.stl", b"solid" + BALLS["binary.stl"][5:] + bytes(7))
    assert len(triangles(model)) == 80 and model.meshes[0].flat


@pytest.mark.parametrize("points", [False, True])
def test_ply_vertex_colours_arrive(tmp_path, points):
    colors = [(255, 0, 0, 255), (0, 51, 0, 255), (0, 0, 255, 255)]
    shape = trimesh.Trimesh(CORNERS, [(0, 1, 2)], vertex_colors=colors)
    shape = trimesh.PointCloud(CORNERS, colors) if points else shape
    (mesh,) = opened(tmp_path, "scan.ply", shape.export(file_type="ply")).meshes
    assert mesh.topology == ("points" if points else "triangles")
    assert np.allclose(mesh.positions, CORNERS) and np.allclose(mesh.colors * 255, colors)


def test_binary_ply_faces_may_differ_in_size(tmp_path):
    head = PLY[: PLY.index("0 0 0")].replace("ascii", "binary_big_endian").replace("ce 1", "ce 2")
    body = struct.pack(">12f", *np.ravel(CORNERS), -1, 2, 3) + struct.pack(">B3i", 3, 0, 1, 2)
    content = (
        head.replace("vertex 3", "vertex 4").encode() + body + struct.pack(">B4i", 4, 0, 1, 2, 3)
    )
    assert len(triangles(opened(tmp_path, "mixed.ply", content))) == 3
    with pytest.raises(AssetError, match="cut short"):
        opened(tmp_path, "mixed.ply", content[:-1])


def test_an_off_polygon_may_have_many_corners(tmp_path):
    ring = "".join(f"{np.cos(a)} {np.sin(a)} 0\n" for a in np.arange(12) * np.pi / 6)
    content = f"OFF # a disc\n12 1 0\n{ring}12 {' '.join(map(str, range(12)))}\n"
    a, b, c = triangles(opened(tmp_path, "disc.off", content)).swapaxes(0, 1)
    assert np.cross(b - a, c - a)[:, 2].sum() / 2 == pytest.approx(3)


def test_collada_keeps_its_tree_units_shear_and_textures(tmp_path):
    (tmp_path / "my wood.png").write_bytes(png(RED))
    inner = f'<node name="leaf"><matrix>1 1 0 0 0 1 0 0 0 0 1 0 0 0 0 1</matrix>{INSTANCE}</node>'
    content = collada(f'<node name="top"><translate>0 0 10</translate>{inner}</node>')
    model = opened(tmp_path, "room.dae", content)
    assert_same_points(model, y_up([(x + y, y, z + 10) for x, y, z in CORNERS], 0.0254), 1e-6)
    assert [node.name for node in model.nodes[1:]] == ["top", "leaf_shear", "leaf", "leaf_edges"]
    assert np.allclose([node.scale for node in model.nodes[:2]], 1)
    (material,), (mesh, line) = model.materials, model.meshes
    assert (material.name, material.shininess) == ("paint", 30)
    assert np.array_equal(material.color_map.pixels, RED)
    assert np.allclose(mesh.uvs, [(0, 1), (1, 1), (0, 0.75)])
    assert line.topology == "lines" and not model.warnings


def test_collada_skins_and_clips_play(tmp_path):
    lifted = "1 0 0 0 0 1 0 0 0 0 1 {} 0 0 0 1".format
    libraries = f"""<library_controllers><controller id="rig"><skin source="#shape">
{source("names", "bone", "JOINT", kind="name")}{source("w", "1", "WEIGHT")}
{source("binds", lifted(-5), "TRANSFORM", kind="float4x4")}<joints>
<input semantic="JOINT" source="#names"/><input semantic="INV_BIND_MATRIX" source="#binds"/>
</joints>
<vertex_weights count="3"><input semantic="JOINT" source="#names" offset="0"/>
<input semantic="WEIGHT" source="#w" offset="1"/><vcount>1 1 1</vcount><v>0 0 0 0 0 0</v>
</vertex_weights></skin></controller></library_controllers><library_animations><animation id="go">
{source("t", "1 3", "TIME")}{source("m", f"{lifted(5)} {lifted(25)}", "TRANSFORM", kind="float4x4")}
<sampler id="s"><input semantic="INPUT" source="#t"/><input semantic="OUTPUT" source="#m"/>
</sampler><channel source="#s" target="bone/pose"/></animation></library_animations>"""
    nodes = f"""<node id="bone" sid="bone" name="bone" type="JOINT"><matrix sid="pose">{lifted(5)}
</matrix></node><node id="body"><instance_controller url="#rig"><skeleton>#bone</skeleton>
</instance_controller></node>"""
    model = opened(tmp_path, "rig.dae", collada(nodes, libraries))
    assert_same_points(model, y_up(CORNERS, 0.0254))
    (clip,) = model.clips.values()
    assert_same_points(pose(model, clip, 1), y_up(np.add(CORNERS, (0, 0, 10)), 0.0254))


def test_3ds_has_y_up_and_names_in_any_encoding(tmp_path):
    (tmp_path / "doré.png").write_bytes(png(RED))
    model = opened(tmp_path, "plank.3ds", studio())
    assert_same_points(model, y_up(CORNERS))
    assert model.materials[0].color[:3] == pytest.approx((1, 128 / 255, 0)) and model.warnings
    (material,) = load(tmp_path / "plank.3ds", encoding="cp1252").materials
    assert material.name == "bois doré" and np.array_equal(material.specular_map.pixels, RED)


@pytest.mark.parametrize(("flags", "red"), [(0, 255), (8, 0)])
def test_a_3ds_map_may_be_negated(tmp_path, flags, red):
    (tmp_path / "mask.png").write_bytes(png(RED))
    mask = chunk(0xA210, chunk(0xA351, struct.pack("<H", flags)), chunk(0xA300, b"mask.png\0"))
    (material,) = opened(tmp_path, "leaf.3ds", studio(more=mask)).materials
    assert material.opacity_map.pixels[0, 0, 0] == red


@pytest.mark.parametrize(("unit", "metres"), [("", 0.001), ('unit="inch"', 0.0254)])
def test_3mf_is_in_metres_with_y_up(tmp_path, unit, metres):
    model = opened(tmp_path, "part.3mf", manufacturing(unit))
    assert_same_points(model, y_up(CORNERS, metres), 1e-7)


@pytest.mark.parametrize("name", FILES)
def test_truncated_files_are_refused(tmp_path, name):
    content = FILES[name].rstrip(b"\n")
    for end in np.linspace(0, len(content) - 12, 15).astype(int):
        with pytest.raises(AssetError, match=name):
            opened(tmp_path, name, content[:end])


DOUBLING = "".join(
    f'<node id="n{n}">{f"<instance_node url={chr(39)}#n{n + 1}{chr(39)}/>" * 2}</node>'
    for n in range(40)
)
LIES = {
    "count.stl": (bytes(80) + struct.pack("<I", 2**31) + bytes(50), "cut short"),
    "nan.stl": (bytes(80) + struct.pack("<I12fH", 1, *[np.nan] * 12, 0), "finite"),
    "count.ply": (PLY.replace("vertex 3", "vertex 4000000000"), "cut short"),
    "index.ply": (PLY.replace("3 0 1 2", "3 0 1 7"), "out of range"),
    "nan.ply": (PLY.replace("0 2 3", "0 nan 3"), "finite"),
    "count.off": (OFF.replace("3 1 0", "3 999999999 0"), "cut short"),
    "index.off": (OFF.replace("3 0 1 2", "3 0 1 7"), "out of range"),
    "count.3ds": (studio(count=60000), "cannot hold"),
    "index.3ds": (studio(face=(0, 1, 7)), "out of range"),
    "count.dae": (collada().replace(b'count="9"', b'count="900000000"'), "more than the file"),
    "index.dae": (collada().replace(b"<p>0 1 2", b"<p>0 1 7"), "index"),
    "cycle.dae": (collada('<node id="a"><node><instance_node url="#a"/></node></node>'), "cycle"),
    "doubling.dae": (collada(DOUBLING), "past the limit"),
    "count.lwo": (b"FORM" + struct.pack(">I", 5000) + b"LWO2" + bytes(40), "cut short"),
    "bomb.3mf": (manufacturing(padding=30_000_000), "past the limit"),
    "disguised.x": ("mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "XFile"),
}


@pytest.mark.parametrize("name", LIES)
def test_lying_files_are_refused(tmp_path, name):
    content, cause = LIES[name]
    with pytest.raises(AssetError, match=f"{name}: .*{cause}"):
        opened(tmp_path, name, content)


def test_random_damage_gives_a_finite_model_or_an_asset_error(tmp_path):
    random, loaded = np.random.default_rng(3), 0
    for name in list(FILES) * 8:
        damaged = np.frombuffer(FILES[name], np.uint8).copy()
        damaged[random.integers(len(damaged), size=2)] = random.integers(256, size=2)
        with contextlib.suppress(AssetError):
            model = opened(tmp_path, name, damaged.tobytes(), cache=False)
            assert all(np.isfinite(mesh.positions).all() for mesh in model.meshes)
            loaded += 1
    assert loaded
