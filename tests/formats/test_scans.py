"""PLY, OFF and STL in the dialects of scanners, MeshLab and CAD programs."""

import struct

import numpy as np
import pytest
import trimesh
from fbx_files import png, triangles

from engine import AssetError, load

XYZ = "float x, float y, float z"
FACE = "list uchar int vertex_indices"
SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
CODES = {"float": "f", "double": "d", "uchar": "B", "ushort": "H", "int": "i"}


@pytest.fixture(params=["ascii", "binary_little_endian", "binary_big_endian"])
def ply(request, tmp_path):
    """Each element is its properties and its rows. A list is a tuple within its row."""

    def read(*comments, **elements):
        head, body = ["ply", f"format {request.param} 1.0", *comments], b""
        for name, (properties, rows) in elements.items():
            properties = properties.split(", ")
            head += [f"element {name} {len(rows)}", *(f"property {p}" for p in properties)]
            for row in rows:
                codes, values = "<" if "little" in request.param else ">", []
                for kind, value in zip((p.split()[-2] for p in properties), row, strict=True):
                    listed = isinstance(value, tuple)
                    codes += f"B{len(value)}{CODES[kind]}" if listed else CODES[kind]
                    values += [len(value), *value] if listed else [value]
                text = " ".join(map(str, values)).encode() + b"\n"
                body += text if request.param == "ascii" else struct.pack(codes, *values)
        (tmp_path / "scan.ply").write_bytes("\n".join([*head, "end_header\n"]).encode() + body)
        return load(tmp_path / "scan.ply")

    return read


def test_a_point_cloud_keeps_every_point_in_order(ply):
    points = np.random.default_rng(0).integers(3, size=(50, 3)).tolist()
    (mesh,) = ply(vertex=(XYZ, points)).meshes
    assert mesh.topology == "points" and mesh.positions[mesh.indices[:, 0]].tolist() == points


@pytest.mark.parametrize(
    ("properties", "values"),
    [
        ("uchar r, uchar g, uchar b", (255, 51, 0)),
        ("uchar diffuse_red, uchar diffuse_green, uchar diffuse_blue", (255, 51, 0)),
        ("uchar blue, uchar green, uchar red, uchar alpha", (0, 51, 255, 0)),
        ("float red, float green, float blue", (1, 0.2, 0)),
        ("float Red, float Green, float Blue", (255, 51, 0)),
        ("ushort red, ushort green, ushort blue", (65535, 13107, 0)),
        ("float f_dc_0, float f_dc_1, float f_dc_2", (1.7725, -1.0635, -1.7725)),
        ("int rgb", (0xFF3300,)),
    ],
)
def test_colours_under_their_usual_names(ply, properties, values):
    (mesh,) = ply(vertex=(f"{XYZ}, {properties}", [(0, 0, 0, *values)])).meshes
    assert mesh.colors.tolist() == [pytest.approx([1, 0.2, 0], abs=1e-4)]


def test_faces_of_any_size_keep_their_own_colours(ply):
    rows = [((0, 1, 2), 255, 0, 0), ((0, 1, 2, 3), 0, 0, 255), ((0, 2, 3), 0, 255, 0)]
    face = f"{FACE}, uchar red, uchar green, uchar blue", rows
    (mesh,) = ply(vertex=(XYZ, SQUARE), face=face).meshes
    assert mesh.colors[mesh.triangles].argmax(axis=2).tolist() == [[n] * 3 for n in (0, 2, 2, 1)]


def test_each_face_takes_its_own_texture_and_uvs(ply, tmp_path):
    (tmp_path / "scan_a.png").write_bytes(png([[(255, 0, 0, 255)]]))
    vertex = f"{XYZ}, uchar red, uchar green, uchar blue", [(*p, 9, 9, 9) for p in SQUARE]
    rows = [((0, 1, 2), (0, 0, 0.5, 0, 0.5, 0.25), 0), ((0, 2, 3), (1, 1, 1, 0, 0, 0), 1)]
    model = ply(
        "comment by a scanner", "comment TextureFile <this>_a.png", "comment TextureFile gone.png",
        vertex=vertex, face=(f"{FACE}, list uchar float texcoord, int texnumber", rows),
    )  # fmt: skip
    found, lost = model.nodes[0].parts
    assert found.mesh.uvs[found.mesh.triangles[0]].tolist() == [[0, 1], [0.5, 1], [0.5, 0.75]]
    assert found.material.color_map and found.mesh.colors is None
    assert lost.mesh.colors is not None and "gone.png" in model.warnings[0]


def test_strips_keep_their_winding(ply):
    model = ply(vertex=(XYZ, SQUARE), tristrips=(FACE, [((0, 1, 3, 2, -1, 1, 2, 0),)]))
    a, b, c = triangles(model).swapaxes(0, 1)
    assert np.cross(b - a, c - a).tolist() == [[0, 0, 1]] * 3


def test_bad_normals_cost_a_warning_and_bad_faces_the_model(ply):
    rows = [(*p, 0, 0, z) for p, z in zip(SQUARE, (1, float("nan"), 0, 1), strict=True)]
    vertex = f"{XYZ}, float nx, float ny, float nz", rows
    model = ply(vertex=vertex, face=(FACE, [((0, 1, 2, 3),)]))
    assert model.meshes[0].normals.tolist() == [[0, 0, 1]] * 4 and len(model.warnings) == 1
    with pytest.raises(AssetError, match="out of range"):
        ply(vertex=vertex, face=(FACE, [((0, 1, -1),)]))


def test_map_coordinates_keep_their_shape_and_place(ply):
    points = np.array(SQUARE) * 0.1 + (412345.01, 5412345.01, 80)
    node = ply(vertex=("double x, double y, double z", points.tolist())).nodes[-1]
    assert np.abs(node.parts[0].mesh.positions + np.array(node.position) - points).max() < 1e-6


@pytest.mark.parametrize("suffix", ["ply", "stl", "off"])
def test_only_a_solid_hides_its_back_faces(tmp_path, suffix):
    ball = trimesh.creation.icosphere(2)
    for faces, sided in ((ball.faces, False), (ball.faces[1:], True), (ball.faces[:, ::-1], True)):
        trimesh.Trimesh(ball.vertices, faces).export(tmp_path / f"a.{suffix}")
        assert load(tmp_path / f"a.{suffix}").materials[0].double_sided == sided


def test_a_ply_box_is_shaded_flat_and_a_ball_smooth(tmp_path):
    for shape, flat in ((trimesh.creation.box(), True), (trimesh.creation.icosphere(2), False)):
        shape.export(tmp_path / "a.ply")
        (mesh,) = load(tmp_path / "a.ply").meshes
        assert mesh.flat == flat and np.allclose(mesh.positions, shape.vertices)


def test_off_colours_of_vertices_and_of_faces(tmp_path):
    for text in (
        "COFF\n3 1 0\n0 0 0 255 51 0 255\n1 0 0 255 51 0 255\n0 1 0 255 51 0 255\n3 0 1 2\n",
        "OFF3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2 1.0 0.2 0.0\n",
    ):
        (tmp_path / "a.off").write_text(text)
        assert np.allclose(load(tmp_path / "a.off").meshes[0].colors[:, :3], (1, 0.2, 0))


@pytest.mark.parametrize(
    ("header", "bits", "color"),
    [
        (b"", 0xFC00, (1, 0, 0)),
        (b"COLOR=\0\xff\0", 0x7C00, (0, 0, 1)),
        (b"COLOR=\0\xff\0", 0x8000, (0, 1, 0)),
    ],
)
def test_stl_colours_of_both_conventions(tmp_path, header, bits, color):
    facet = struct.pack("<I12fH", 1, 0, 0, 0, *np.ravel(SQUARE[:3]), bits)
    (tmp_path / "a.stl").write_bytes(header.ljust(80) + facet)
    assert np.allclose(load(tmp_path / "a.stl").meshes[0].colors, color)
