"""The geometry of OBJ files."""

import numpy as np
import pytest

from engine import AssetError, load
from engine.formats import limits
from engine.formats.obj import parse, source

SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
CLEAN = """o sheet
v 0 0 0
v 1.5 0 0
v 1.5 1 0
v 0 1 -0.25
vt 0 0
vt 0.5 0
vn 0 0 1
f 1/1/1 2/2/1 3/2/1
f 1/1/1 3/2/1 4/1/1
"""


@pytest.fixture
def obj(tmp_path):
    def read(text, **options):
        (tmp_path / "a.obj").write_bytes(text.encode() if isinstance(text, str) else text)
        return load(tmp_path / "a.obj", **{"cache": False} | options)

    return read


def contents(model):
    arrays = [{k: v.tolist() for k, v in mesh.arrays.items()} for mesh in model.meshes]
    return [node.name for node in model.nodes], arrays, model.warnings


def test_arrays_are_welded_with_v_flipped(obj):
    (mesh,) = obj(CLEAN).meshes
    assert mesh.positions.tolist() == [[0, 0, 0], [1.5, 0, 0], [1.5, 1, 0], [0, 1, -0.25]]
    assert mesh.uvs.tolist() == [[0, 1], [0.5, 1], [0.5, 1], [0, 1]]
    assert mesh.indices.tolist() == [[0, 1, 2], [0, 2, 3]]
    assert "tangents" in mesh.arrays


SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(" ", "\t"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "indented": CLEAN.replace("\n", "  \n\n \t"),
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "continued": CLEAN.replace(" ", " \\\n"),
    "continued with crlf": CLEAN.replace(" ", "\\ \r\n "),
    "comments": CLEAN.replace("\n", " # v 1 2 3\n"),
    "slashed comments": CLEAN.replace("\n", " // note\n"),
    "comment ending in a backslash": CLEAN.replace("\n", "\n# C:\\models\\\n"),
    "latin-1 comment": b"# \xe9t\xe9\n" + CLEAN.encode(),
    "exponents": CLEAN.replace("1.5", "+15E-1").replace("-0.25", "-.0025e+2"),
    "decimal commas": CLEAN.replace(".", ","),
    "long numbers": CLEAN.replace("1.5", "0" * 30 + "1.5" + "0" * 30),
    "extra columns": CLEAN.replace("-0.25", "-0.25 1").replace("vt 0 0", "vt 0 0 7"),
    "short vt": CLEAN.replace("vt 0.5 0", "vt 0.5"),
    "long normal": CLEAN.replace("vn 0 0 1", "vn 0 0 4"),
    "capitals": CLEAN.upper().replace("SHEET", "sheet"),
    "dos end mark": CLEAN + "\x1a",
    "c string": CLEAN + "\0\n",
    "negative": CLEAN.replace("1/1/1", "-4/-2/-1"),
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_give_the_clean_model(obj, form):
    assert contents(obj(SAVED[form])) == contents(obj(CLEAN))


@pytest.mark.parametrize("form", SAVED)
def test_spans_may_be_cut_anywhere(obj, form, monkeypatch):
    whole = contents(obj(CLEAN))
    for size in (1, 7, 30):
        monkeypatch.setattr(parse, "SPAN_BYTES", size)
        assert contents(obj(SAVED[form])) == whole


@pytest.mark.parametrize("saved", ["", CLEAN.replace("1.5", "2.75")])
def test_a_file_saved_during_the_load_is_refused_and_not_cached(tmp_path, saved, monkeypatch):
    monkeypatch.setenv("SCENE_ENGINE_CACHE", str(tmp_path / "cache"))
    path, spans = tmp_path / "a.obj", parse._spans
    path.write_text(CLEAN * 500)
    with monkeypatch.context() as patch:
        patch.setattr(parse, "_spans", lambda text: (path.write_text(saved * 500), spans(text))[1])
        with pytest.raises(AssetError, match="changed while it was read"):
            load(path)
    path.write_text(CLEAN * 500)
    assert load(path).meshes[0].positions.max() == 1.5


def test_numbers_round_as_python_rounds_them(obj):
    rng = np.random.default_rng(0)
    values = rng.normal(size=3000) * 10.0 ** rng.integers(-12, 13, 3000)
    words = np.array([rng.choice(["%.6f", "%.9g", "%.20e", "%.25f"]) % v for v in values])
    model = obj("".join(f"v {' '.join(row)}\n" for row in words.reshape(-1, 3)))
    assert model.meshes[0].topology == "points"
    assert (model.meshes[0].positions.ravel() == words.astype(float).astype(np.float32)).all()


def test_negative_indices_count_back_from_each_kind_so_far(obj):
    block = "v {0} 0 0\nv {0} 1 0\nv {0} 0 1\nvt {0} 0\nf -3/-1 -2/-1 -1/-1\n"
    (mesh,) = obj("".join(block.format(x) for x in range(3))).meshes
    expected = np.repeat([0, 1, 2], 3).reshape(3, 3)
    assert (mesh.positions[mesh.indices, 0] == expected).all()
    assert (mesh.uvs[mesh.indices, 0] == expected).all()


def test_face_forms_mix(obj):
    faces = "f 1 2 3// note\nf 1/1 2/1 3/1\nf 1//1 2//1 3//1\nf 1/1/1 2/1/1 3/1/1\nf 1//2 2// 3//\n"
    (mesh,) = obj(SQUARE + "vt .5 .25\nvn 1 0 0\nvn 0 0 0\n" + faces).meshes
    first, uv, made, given = mesh.indices[:, 0], [0.5, 0.75], [0, 0, 1], [1, 0, 0]
    assert mesh.uvs[first].tolist() == [[0, 0], uv, [0, 0], uv, [0, 0]]
    assert mesh.normals[first].tolist() == [made, made, given, given, made]


@pytest.mark.parametrize(
    ("first", "second", "degrees", "smooth"),
    [
        ("s 1", "", 90, True), ("s on", "g other", 90, True), ("s 1", "s 2", 20, False),
        ("s off", "", 20, False), ("s 0", "", 20, False), ("", "", 90, False), ("", "", 20, True),
    ],
)  # fmt: skip
def test_made_normals_honour_smoothing_groups(obj, first, second, degrees, smooth):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    vertices = f"v 0 0 0\nv 0 1 0\nv -1 0 0\nv {cos} 0 {-sin}\n"
    mesh = obj(f"{vertices}{first}\nf 1 2 3\n{second}\nf 1 4 2\n").meshes[0]
    half = np.radians(degrees / 2 if smooth else 0)
    np.testing.assert_allclose(mesh.normals[0], (np.sin(half), 0, np.cos(half)), atol=1e-5)


def test_flat_faces_in_one_plane_share_vertices(obj):
    assert len(obj(SQUARE + "s off\nf 1 2 3\nf 1 3 4\n").meshes[0].positions) == 4


def test_objects_groups_and_materials_become_nodes_and_parts(obj):
    model = obj(
        f"g default\n{SQUARE}g Quad\nf 1 2 3 4\no empty\no Left arm\nusemtl a\nf 1 2 3\n"
        "usemtl b\nf 1 3 4\nusemtl a\nf 2 3 4\ng hand\nf 1 2 4\no Left arm\nl 1 2 3\np 4\nf 3 2 1\n"
    )
    tree = [(n.name, n.parent, [p.material.name for p in n.parts]) for n in model.nodes]
    assert tree == [
        ("Quad", -1, [""]), ("Left arm", -1, ["a", "b"]), ("hand", 1, ["a"]),
        ("Left arm", -1, ["a", "a", "a"]),
    ]  # fmt: skip
    square = np.array([(0, 0, 0), (0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    expected = [
        [(1, 2, 3), (1, 3, 4)], [(1, 2, 3), (2, 3, 4)], [(1, 3, 4)], [(1, 2, 4)],
        [(4,)], [(1, 2), (2, 3)], [(3, 2, 1)],
    ]  # fmt: skip
    for mesh, numbers in zip(model.meshes, expected, strict=True):
        assert mesh.positions[mesh.indices].tolist() == square[np.array(numbers)].tolist()


@pytest.mark.parametrize(("between", "shared"), [("usemtl b", True), ("o b", False)])
def test_tangents_cross_materials_but_not_objects(obj, between, shared):
    uvs = "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 3\n"
    first, second = obj(f"{SQUARE}{uvs}f 1/1 2/2 3/3\n{between}\nf 1/1 3/3 4/4\n").meshes
    assert np.allclose(first.tangents[0], second.tangents[0]) == shared


def test_mirror_seams_are_split_in_each_of_many_objects(obj):
    block = (
        "o {0}\nv 0 0 {0}\nv 0 1 {0}\nv -1 0 {0}\nv 1 0 {0}\n"
        "f -4/1 -3/2 -2/3\nf -4/1 -1/3 -3/2\no plain\nf -4 -3 -2\n"
    )
    meshes = obj("vt 0 0\nvt 0 1\nvt 1 0\n" + "".join(map(block.format, range(50)))).meshes
    for z, (mapped, plain) in enumerate(zip(meshes[::2], meshes[1::2], strict=True)):
        assert mapped.positions[:, 2].tolist() == [z] * 6
        assert mapped.tangents[mapped.indices].tolist() == [
            [[-1, 0, 0, -1]] * 3,
            [[1, 0, 0, 1]] * 3,
        ]
        assert plain.uvs is None and plain.positions[plain.indices, 0].tolist() == [[0, 0, -1]]


@pytest.mark.parametrize(
    "vertices",
    [
        "v 0 0 0 1 .2 0\nv 1 0 0\nv 0 1 0 0 0 1 1\n",
        "v 0 0 0 255 51 0\nv 1 0 0\nv 0 1 0 0 0 255\n",
        "v 0 0 0\nv 1 0 0\nv 0 1 0\n#MRGB ffff3300ffffffff\n#MRGB ff0000ff\n",
    ],
)
def test_vertex_colours(obj, vertices):
    (mesh,) = obj(vertices + "f 1 2 3\n").meshes
    np.testing.assert_allclose(mesh.colors, [(1, 0.2, 0), (1, 1, 1), (0, 0, 1)])
    assert not mesh.linear_colors


def test_unknown_statements_warn_once(obj):
    model = obj(SQUARE + "vc 1\nvc 2\ncstype bezier\nsurf 0 1\nf 1 2 3\n")
    assert len(model.warnings) == 2 and "'vc'" in model.warnings[0]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("f 1 2 5", "'5' is out of range: the file has 4 v"), ("f 1 2 -5", "counts back"),
        ("f 0 1 2", "from 1"),
        ("f 1 2 18446744073709551619", "not a valid"), ("f 1 2 3.5", "'3.5'"),
        ("f 1 2", "too few"), ("f", "too few"), ("v 1 2", "too few"), ("l 1", "too few"),
        ("v 1 nan 2", "'nan' is not a finite"), ("v 1 0 -1.#IND", "not a finite"),
        ("v 1e39 0 0", "too large"), ("v 1 2 3e", "'3e'"), ("v 1.0-2.0 3", "not a finite"),
        ("v 1,5,2,5,3,5", "spaces between"), ("4 3", "not an OBJ statement"),
        ("\0\0\0\0", "null byte"), ("f 1/1 2/1 3", "truncated"), ("f 1/1 2/1 3/", "truncated"),
    ],
)  # fmt: skip
def test_errors_name_file_line_and_cause(obj, line, cause, end, monkeypatch):
    monkeypatch.setattr(parse, "SPAN_BYTES", 20)
    monkeypatch.setattr(source, "_BLOCK", 4)
    with pytest.raises(AssetError, match=rf"a\.obj:7: .*{cause}"):
        obj(f"{SQUARE}vt 0 0\nf 1 2 3\n{line}".replace("\n", end))


@pytest.mark.parametrize("text", ["", "# nothing\n", "<html>\n", SQUARE + "vt 0 0\n"])
def test_files_that_hold_no_model_are_refused(obj, text):
    with pytest.raises(AssetError, match=r"empty|not an OBJ|truncated"):
        obj(text)


@pytest.mark.parametrize(
    "limit", ["MAX_TRIANGLES", "MAX_VERTICES", "MAX_NODES", "MAX_POLYGON_CORNERS", "MAX_LINE_BYTES"]
)
def test_limits(obj, limit, monkeypatch):
    monkeypatch.setattr(parse, "SPAN_BYTES", 10)
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(AssetError, match="limit of 3"):
        obj(SQUARE + "o a\nf 1 2 3 4\n" * 4)
