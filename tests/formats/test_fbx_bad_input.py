"""Damaged FBX files raise `AssetError`, naming the file and the cause."""

import contextlib
import struct
import sys

import numpy as np
import pytest
from fbx_files import SQUARE, Fbx, triangles

from engine import AssetError, load
from engine.formats.limits import MAX_DEPTH


def scene(positions=SQUARE, faces=((0, 1, 2, 3),), **values):
    fbx = Fbx()
    node = fbx.node("tile", **values)
    mesh = fbx.mesh(node, positions, faces, slots=[0], UV=np.array(SQUARE)[:, :2])
    bone = fbx.bone("bone")
    fbx.material(node, DiffuseColor=(1, 0, 0))
    fbx.skin(mesh, {bone: ((0, 0, 0), {0: 1, 1: 1})})
    fbx.slider(mesh, "dent", {100: {1: (0, 0, 5)}})
    fbx.keys(fbx.take("go"), bone, "Lcl Translation", {0: (0, 0, 0), 1: (7, 0, 0)})
    return fbx


def cycle():
    fbx = Fbx()
    first = fbx.node("first", None)
    fbx.link(first, fbx.node("second", first))
    return fbx.text


def chain():
    fbx, parent = Fbx(), 0
    for _ in range(MAX_DEPTH + 2):
        parent = fbx.node("link", parent)
    return fbx.text


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: "", "empty"),
        (lambda: "mtllib other.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "FBX"),
        (lambda: scene(faces=[(0, 1, 2, 9)]).text, "index is out of range"),
        (lambda: scene([(np.nan, 0, 0), *SQUARE[1:]]).text, "mesh 'tile'.*not finite"),
        (lambda: scene([(1e300, 0, 0), *SQUARE[1:]]).text, "mesh 'tile'.*not finite"),
        (lambda: scene(Lcl_Translation=(np.inf, 0, 0)).text, "finite"),
        (cycle, "cycle"),
        (chain, "nested past the limit"),
    ],
)
def test_bad_files_are_refused(tmp_path, make, cause):
    (tmp_path / "bad.fbx").write_text(make())
    with pytest.raises(AssetError, match=rf"bad\.fbx: .*{cause}"):
        load(tmp_path / "bad.fbx")


def test_every_truncation_is_refused(tmp_path):
    text = scene().text.rstrip()
    ends = [*range(1, len(text), 97), *range(text.index("Connections"), len(text), 5)]
    for end in [*ends, text.index("Connections"), len(text) - 1]:
        (tmp_path / "cut.fbx").write_text(text[:end])
        with pytest.raises(AssetError, match="cut short"):
            load(tmp_path / "cut.fbx")


def test_a_binary_array_that_lies_about_its_length_is_refused(tmp_path):
    def record(name, values=b"", count=0):
        return struct.pack("<IIIB", 2**31, count, len(values), len(name)) + name + values

    names = b"L" + bytes(8) + b"S\x0a\0\0\0\0\1Geometry" + b"S\4\0\0\0Mesh"
    vertices = b"d" + struct.pack("<III", 2**32 - 1, 1, 8) + bytes(8)
    content = b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", 7400) + record(b"Objects")
    content += record(b"Geometry", names, 3) + record(b"Vertices", vertices, 1) + bytes(256)
    (tmp_path / "liar.fbx").write_bytes(content)
    with pytest.raises(AssetError, match=r"memory|damaged|cut short"):
        load(tmp_path / "liar.fbx")


def test_random_damage_gives_a_finite_model_or_an_asset_error(tmp_path):
    random, text, loaded = np.random.default_rng(5), scene().text, 0
    digits = [at for at, letter in enumerate(text) if letter.isdigit()]
    for _ in range(120):
        damaged = list(text)
        for at in random.choice(digits, 2):
            damaged[at] = random.choice(["-1", "0", "99999", "", "nan", "1e30", "}"])
        (tmp_path / "fuzz.fbx").write_text("".join(damaged))
        with contextlib.suppress(AssetError):
            model = load(tmp_path / "fuzz.fbx", cache=False)
            assert all(np.isfinite(mesh.positions).all() for mesh in model.meshes)
            loaded += 1
    assert 0 < loaded < 120
    assert len(triangles(load(scene().save(tmp_path / "good.fbx")))) == 2


def test_a_missing_library_names_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ufbx", None)
    with pytest.raises(AssetError, match=r"scene-engine\[fbx\]"):
        load(scene().save(tmp_path / "tile.fbx"), cache=False)
