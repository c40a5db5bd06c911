"""Refusals that name the place and the cause, and fuzzing. FUZZ_SECONDS makes that run longer."""

import copy
import json
import math
import os
import random
import re
import struct
import time
import tracemalloc

import numpy as np
import pytest
from gltf_files import TRIANGLE, Gltf, damaged, everything, glb

from engine.errors import AssetError
from engine.formats import load
from engine.formats.gltf import textures
from engine.formats.limits import MAX_DEPTH


def edit(document, place, value):
    *path, last = [int(key) if key.isdigit() else key for key in place.split(".")]
    for key in path:
        document = document[key]
    document[last] = value


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ("asset.version", "1.0", "glTF 1.0 is not supported"),
        ("asset.minVersion", "2.1", "needs glTF 2.1"),
        ("extensionsRequired", ["ACME_magic"], "ACME_magic is not supported"),
        ("scene", 4, "scene: scene 4 is out of range"),
        ("nodes.0.mesh", 9, "nodes[0]: mesh 9 is out of range"),
        ("nodes.0.mesh", -1, "nodes[0].mesh: Expected `int` >= 0"),
        ("nodes.2.children", [1], "nodes[1]: its parents form a cycle"),
        ("nodes.0.children", [2], "nodes[2]: is a child of both"),
        ("nodes.2.scale", [1, 1e300, 1], "nodes[2].scale[1]"),
        ("nodes.2.scale", [1, "nan", 1], "nodes[2].scale[1]"),
        ("nodes.2.scale", [1, math.nan, 1], "JSON: damaged"),
        ("skins.0.joints", [1], "nodes[0]: its mesh uses joint 1, but skin 0 has 1"),
        ("skins.0.joints", [1, 77], "skins[0]: node 77 is out of range"),
        ("accessors.0.count", 10**9, "accessors[0]: 1,000,000,000 rows end at byte"),
        ("accessors.1.count", 10**9, "accessors[1]: asks for far more data"),
        ("accessors.1.count", 1, "accessors[1].sparse: index 1 is past the 1 rows"),
        ("accessors.0.type", "VEC3", "primitives[0].indices: cannot use accessor 0"),
        ("bufferViews.1.byteLength", 10**6, "bufferViews[1]: ends at byte 1,000,"),
        ("materials.0.extensions.KHR_materials_volume", 3, "materials[0].extensions.KHR_mat"),
        ("animations.1.samplers.0.interpolation", "CUBICSPLINE", "do not make 2 keys"),
        ("extras", json.loads("[" * 101 + "]" * 101), "nested past the limit of 100"),
    ],
)
def test_refusals(tmp_path, place, value, message):
    g = everything()
    edit(g.json, place, value)
    with pytest.raises(AssetError, match=r"model\.glb: .*" + re.escape(message)):
        g.load(tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a glTF file"),
        (b"version https://git-lfs.github.com/spec/v1", "not a glTF file"),
        (struct.pack("<4sIIII", b"glTF", 1, 20, 0, 0), "glTF 1.0"),
        (b'{"asset": {"version": "1.0"}, "meshes": {"a": {}}}', "glTF 1.0"),
        (b'{"buffers": {"a": {}}}', "glTF 1.0"),
        ('{"asset": {"version": "1.0"}}'.encode("utf-16"), "glTF 1.0"),
        (b'{"extras": ' + b"[" * 100_000, "nested too deeply"),
        (everything().glb()[:-9], "cut short"),
    ],
    ids=range(8),
)
def test_files_that_are_not_gltf_2(tmp_path, content, message):
    (tmp_path / "a.gltf").write_bytes(content)
    with pytest.raises(AssetError, match=message):
        load(tmp_path / "a.gltf")


def test_bad_numbers_in_buffers(tmp_path):
    g = Gltf()
    g.shape({"indices": g.accessor(np.uint8([0, 1, 3]))})
    with pytest.raises(AssetError, match=r"primitives\[0\]: index 3 is past the 3 positions"):
        g.load(tmp_path)
    g = Gltf()
    g.shape(POSITION=TRIANGLE + np.float32([0, 0, np.inf]))
    with pytest.raises(AssetError, match=r"primitives\[0\]: positions must be finite"):
        g.load(tmp_path)


def test_depth_is_limited_but_not_by_recursion(tmp_path):
    g = Gltf()
    g.json["nodes"] = [{"children": [n + 1]} for n in range(MAX_DEPTH - 1)] + [{}]
    assert len(g.load(tmp_path).nodes) == MAX_DEPTH
    g.add("nodes", children=[0])
    with pytest.raises(AssetError, match="nested past the limit"):
        g.load(tmp_path)


def test_a_small_file_cannot_multiply_into_a_huge_model(tmp_path):
    g = Gltf()
    g.mesh()
    g.json["meshes"][0]["primitives"] *= 5000
    g.json["nodes"] = [{"mesh": 0}] * 5000
    with pytest.raises(AssetError, match="far more data"):
        g.load(tmp_path)


def test_blank_images_cannot_add_up_without_bound(tmp_path, monkeypatch):
    monkeypatch.setattr(textures, "FREE_IMAGE_BYTES", 2**22)
    g = Gltf()
    for width in range(2000, 2004):
        g.painted(emissiveTexture={"index": g.texture(np.zeros((1000, width)))})
    with pytest.raises(AssetError, match="images: together far larger"):
        g.load(tmp_path)


def test_buffers_come_only_from_whole_files_in_the_models_folder(tmp_path):
    g, folder = everything(), tmp_path / "model"
    (folder / "dir.bin").mkdir(parents=True)
    (tmp_path / "private.bin").write_bytes(g.binary)
    (folder / "short.bin").write_bytes(g.binary[:-1])
    for uri, message in {
        "../private.bin": "outside the model's folder",
        "%2E%2E/private.bin": "outside the model's folder",
        (tmp_path / "private.bin").as_uri(): "outside the model's folder",
        "https://example.invalid/short.bin": "never opened",
        "dir.bin": "not found",
        "short.bin": "short.bin is cut short",
    }.items():
        (folder / "a.gltf").write_text(g.text(uri))
        with pytest.raises(AssetError, match=rf"buffers\[0\]: .*{message}"):
            load(folder / "a.gltf")


def test_an_unknown_optional_extension_warns(tmp_path):
    g = Gltf("ACME_magic")
    g.shape()
    (warning,) = g.load(tmp_path).warnings
    assert "ACME_magic" in warning


ODD_VALUES = [
    *(None, True, "", "x", "nan", "VEC4", "MAT4", "SCALAR", "weights", "data:;base64,A", "\0", "."),
    *(-1, 0, 0, 1, 1, 2, 3, 4, 5, 6, 7, 12, 255, 65536, 2**31, 2**40, 2**64, 0.5, -0.5, 1e-45),
    *(3e38, -3e38, 1e300, 5120, 5121, 5123, 5125, 5126, [], {}, [0], [0, 0], [[]], {"index": 0}),
]
ODD_KEYS = ["byteOffset", "byteStride", "normalized", "mode", "skin", "mesh", "uri", "bufferView"]


def mutated(document, rng):
    """A copy of the JSON with a few values replaced, removed, added or repeated."""
    document = json.loads(json.dumps(document))
    slots, stack = [], [document]
    while stack:
        owner = stack.pop()
        for key in owner if isinstance(owner, dict) else range(len(owner)):
            slots.append((owner, key, owner[key]))
            stack += [owner[key]] if isinstance(owner[key], dict | list) else []
    for owner, key, old in rng.sample(slots, rng.choice([1, 1, 2, 4])):
        action = rng.randrange(8)
        if action == 0 and isinstance(owner, dict):
            del owner[key]
        elif action == 1 and isinstance(owner, dict):
            owner[rng.choice(ODD_KEYS)] = copy.deepcopy(rng.choice(ODD_VALUES))
        elif action == 2 and isinstance(old, list):
            owner[key] = rng.choice([old * 2, old[1:], old[::-1]])
        elif action < 5 and type(old) is int:
            owner[key] = old + rng.choice([-2, -1, 1, 2, 3])
        else:
            owner[key] = copy.deepcopy(rng.choice([*ODD_VALUES, rng.choice(slots)[2]]))
    return document


MUTATIONS = {
    "json": lambda g, rng: glb(mutated(g.document(), rng), g.binary),
    "buffer": lambda g, rng: glb(g.document(), damaged(g.binary, rng).ljust(len(g.binary))),
    "glb": lambda g, rng: damaged(g.glb(), rng),
    "gltf": lambda g, rng: damaged(g.text().encode(), rng),
}


def test_fuzzing_finds_only_asset_errors(tmp_path):
    g, path, outcomes = everything(), tmp_path / "fuzzed.glb", set()
    deadline, seed = time.monotonic() + float(os.environ.get("FUZZ_SECONDS", "0")), 0
    g.load(tmp_path)
    tracemalloc.start()
    try:
        while seed < 400 or time.monotonic() < deadline:
            rng, seed = random.Random(seed), seed + 1
            kind = rng.choice([*MUTATIONS, "json", "json"])
            path.write_bytes(MUTATIONS[kind](g, rng))
            try:
                model = load(path)
            except AssetError:
                outcomes.add("refused")
            else:
                outcomes.add("loaded")
                assert all(np.isfinite(mesh.positions).all() for mesh in model.meshes), seed
            assert tracemalloc.get_traced_memory()[1] < 2**29, seed
    finally:
        tracemalloc.stop()
    assert outcomes == {"refused", "loaded"}
