"""Containers, accessors, primitives, nodes, skins and clips."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest
from gltf_files import TRIANGLE, UP, Gltf, everything, triangles
from numpy.testing import assert_allclose, assert_array_equal

from engine.errors import AssetError
from engine.formats import load
from engine.geometry.distinct import distinct_rows

LINE = np.float32([[x, x * x, 0] for x in range(5)])


def test_every_container_gives_the_same_model(tmp_path):
    g = everything()
    expected = triangles(g.load(tmp_path))
    (tmp_path / "模 100%.bin").write_bytes(g.binary)
    texts = [g.text(), g.text("%E6%A8%A1%20100%25.bin"), g.text("模 100%.bin")]
    texts.append("\ufeff" + json.dumps(json.loads(g.text()), indent="\t").replace("\n", "\r\n"))
    texts.append(g.text().replace('"count": 3', '"count": 3.0'))
    for text in texts:
        (tmp_path / "model.gltf").write_bytes(text.encode())
        assert_array_equal(triangles(load(tmp_path / "model.gltf")), expected)


def test_plain_accessors_are_views_and_numba_stays_unloaded(tmp_path):
    g = Gltf()
    g.shape({"indices": g.accessor(np.uint32([0, 1, 2]))}, NORMAL=UP)
    mesh = g.load(tmp_path).meshes[0]
    assert not mesh.positions.flags.owndata and not mesh.normals.flags.owndata
    (tmp_path / "all.glb").write_bytes(everything().glb())
    code = "import sys, engine.formats as f; f.load(sys.argv[1]); sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, tmp_path / "all.glb"], check=True)


@pytest.mark.parametrize(("stride", "start"), [(24, 0), (32, 4), (27, 1)])
def test_interleaved_and_padded(tmp_path, stride, start):
    rows = [
        (p.tobytes() + n.tobytes()).ljust(stride, b"\xff")
        for p, n in zip(TRIANGLE, UP, strict=True)
    ]
    g = Gltf()
    view = g.view(bytes(start) + b"".join(rows)[: 2 * stride + 24], byteStride=stride)
    g.shape(
        POSITION=g.declare(TRIANGLE, bufferView=view, byteOffset=start),
        NORMAL=g.declare(UP, bufferView=view, byteOffset=start + 12),
    )
    mesh = g.load(tmp_path).meshes[0]
    assert_array_equal(mesh.positions, TRIANGLE)
    assert_array_equal(mesh.normals, UP)


@pytest.mark.parametrize("base", [None, np.float32([[0, 0, 0], [7, 7, 7], [8, 8, 8]])])
def test_sparse(tmp_path, base):
    g = Gltf()
    sparse = {
        "count": 2,
        "indices": {"bufferView": g.view(np.uint16([1, 2]).tobytes()), "componentType": 5123},
        "values": {"bufferView": g.view(TRIANGLE.tobytes()), "byteOffset": 12},
    }
    data = {} if base is None else {"bufferView": g.view(base.tobytes())}
    g.shape(POSITION=g.declare(TRIANGLE, sparse=sparse, **data))
    assert_array_equal(g.load(tmp_path).meshes[0].positions, TRIANGLE)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.uint16])
@pytest.mark.parametrize("normalized", [False, True])
def test_quantized(tmp_path, dtype, normalized):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    stored = dtype([[low, 0, 0], [high, 0, 0], [0, 5, 0]])
    g = Gltf("KHR_mesh_quantization")
    g.shape(POSITION=g.accessor(stored, normalized=normalized))
    expected = np.maximum(stored / high, -1) if normalized else stored
    assert_allclose(g.load(tmp_path).meshes[0].positions, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("mode", "topology", "expected"),
    [
        (0, "points", [[0], [1], [2], [3], [4]]),
        (1, "lines", [[0, 1], [2, 3]]),
        (2, "lines", [[0, 1], [1, 2], [2, 3], [3, 4], [4, 0]]),
        (3, "lines", [[0, 1], [1, 2], [2, 3], [3, 4]]),
        (4, "triangles", [[0, 1, 2]]),
        (5, "triangles", [[0, 1, 2], [1, 3, 2], [2, 3, 4]]),
        (6, "triangles", [[1, 2, 0], [2, 3, 0], [3, 4, 0]]),
    ],
)
@pytest.mark.parametrize("indexed", [False, True])
def test_modes(tmp_path, mode, topology, expected, indexed):
    g = Gltf()
    indices = {"indices": g.accessor(np.uint8([4, 3, 2, 1, 0]))} if indexed else {}
    g.shape({"mode": mode} | indices, POSITION=LINE[::-1] if indexed else LINE)
    mesh = g.load(tmp_path).meshes[0]
    assert (mesh.topology, mesh.flat) == (topology, True)
    assert_array_equal(mesh.positions[mesh.indices], LINE[expected])


def test_unindexed_triangles_are_welded_unless_a_morph_parts_them(tmp_path):
    corners, offsets = LINE[[0, 1, 2, 2, 1, 3]], np.zeros((6, 3), np.float32)
    offsets[3] = 1
    g = Gltf()
    g.shape(POSITION=corners)
    g.shape({"targets": [{"POSITION": g.accessor(offsets)}]}, POSITION=corners)
    plain, morphed = g.load(tmp_path).meshes
    assert (len(plain.positions), len(morphed.positions)) == (4, 5)
    assert_array_equal(morphed.morphs[0].positions[morphed.indices.ravel()], offsets)


@pytest.mark.parametrize("seed", range(5))
def test_weld_keeps_exactly_the_distinct_rows(seed):
    rng = np.random.default_rng(seed)
    columns = [np.float32(rng.integers(3, size=(500, 3))), np.uint8(rng.integers(2, size=(500, 4)))]
    kept, indices = distinct_rows(columns)
    rows = np.concatenate(columns, axis=1)
    assert_array_equal(rows[kept][indices], rows)
    assert len(kept) == len(np.unique(rows, axis=0))
    assert [len(each) for each in distinct_rows([rows[:0]])] == [0, 0]


def test_parts_of_one_vertex_pool_take_only_their_own(tmp_path):
    pool = np.random.default_rng(0).random((3000, 3), np.float32)
    g = Gltf()
    positions = g.accessor(pool)
    faces = np.uint16([[5, 2999, 7], [9, 8, 5]])
    for face in faces:
        g.shape({"indices": g.accessor(face)}, POSITION=positions)
    model = g.load(tmp_path)
    assert [len(mesh.positions) for mesh in model.meshes] == [3, 3]
    assert_array_equal(triangles(model), pool[faces])


def test_primitives_with_the_same_accessors_share_a_mesh(tmp_path):
    g = Gltf()
    positions = g.accessor(TRIANGLE)
    for _ in range(3):
        g.shape({"material": g.add("materials")}, POSITION=positions)
    model = g.load(tmp_path)
    assert (len(model.meshes), len(model.materials)) == (1, 3)


def test_attributes_morphs_and_extras(tmp_path):
    model = everything().load(tmp_path)
    body, mesh = model.nodes[0], model.meshes[0]
    assert_array_equal(mesh.uvs2, 1 - TRIANGLE[:, :2])
    assert_allclose(mesh.colors[0], [1, 0, 0.2, 1])
    assert mesh.linear_colors and not mesh.flat and mesh.tangents[0, 3] == -1
    assert [morph.name for morph in mesh.morphs] == ["smile", "frown"]
    assert not mesh.morphs[1].positions.any()
    assert (body.weights, body.extras, model.extras) == ((0.5, 0), {"hp": [1, 2]}, {"level": 1})
    assert model.warnings == []


@pytest.mark.parametrize("seed", range(6))
def test_any_matrix_even_sheared_mirrored_or_flat(tmp_path, seed):
    matrix = np.eye(4)
    matrix[:3] = np.random.default_rng(seed).normal(size=(3, 4))
    matrix[:3, : max(seed - 3, 0)] = 0
    g = Gltf()
    g.add("nodes", name="leaf", mesh=g.mesh(POSITION=np.float32(np.eye(3))))
    g.add("nodes", name="top", matrix=matrix.T.ravel().tolist(), children=[0])
    model = g.load(tmp_path)
    assert model.nodes[model.nodes[-1].parent].name == "top"
    assert_allclose(triangles(model)[0], matrix[:3, :3].T + matrix[:3, 3], atol=1e-5)


def test_scenes(tmp_path):
    g = Gltf()
    for name in ("day", "night"):
        g.add("scenes", name=name, nodes=[g.shape()])
    g.json["scene"] = 1
    for scene, node in [(None, "node_1"), (0, "node_0"), ("day", "node_0")]:
        assert [n.name for n in g.load(tmp_path, scene=scene).nodes] == [node]
    with pytest.raises(AssetError, match="nearest: 'night'"):
        g.load(tmp_path, scene="nite")
    with pytest.raises(AssetError, match="scene -1 is out of range"):
        g.load(tmp_path, scene=-1)


def test_a_file_of_meshes_alone(tmp_path):
    g = Gltf()
    g.mesh()
    assert_array_equal(triangles(g.load(tmp_path)), [TRIANGLE])


def test_1500_joints_outside_the_scene_with_two_sets_of_byte_weights(tmp_path):
    g = Gltf()
    joints = [g.add("nodes", translation=[index, 0, 0]) for index in range(1500)]
    g.add("nodes", children=joints, translation=[0, 10, 0], mesh=g.mesh())
    mesh = g.mesh(
        JOINTS_0=np.uint16([[100, 60000, 0, 0]] * 3),
        WEIGHTS_0=g.accessor(np.uint8([[30, 0, 0, 0]] * 3), normalized=True),
        JOINTS_1=np.uint16([[1499, 0, 0, 0]] * 3),
        WEIGHTS_1=g.accessor(np.uint8([[90, 0, 0, 0]] * 3), normalized=True),
    )
    skinned = g.add("nodes", mesh=mesh, skin=g.add("skins", joints=joints), translation=[5, 5, 5])
    g.add("scenes", nodes=[skinned, g.add("nodes", mesh=mesh, translation=[0, 0, 1])])
    model = g.load(tmp_path)
    assert model.meshes[0].joints.shape == (3, 8)
    shifts = np.array([[0.25 * 100 + 0.75 * 1499, 10, 0], [0, 0, 1]])
    assert_allclose(triangles(model), TRIANGLE + shifts[:, None], rtol=1e-6)


def test_clips(tmp_path):
    g = everything()
    g.animation(1, "translation", [0], [[1, 2, 3]], name="bend")
    g.animation(g.add("nodes"), "scale", [0, 1], [[1, 1, 1]] * 2, name="elsewhere")
    g.animation(2, "rotation", [0], np.int16([[0, -32768, 0, 0]]), name="packed")
    g.json["accessors"][-1]["normalized"] = True
    model = g.load(tmp_path)
    assert list(model.clips) == ["bend", "clip_1", "bend_2", "elsewhere", "packed"]
    assert [clip.duration for clip in model.clips.values()] == [1, 2, 0, 0, 0]
    (bend,), (morph,), _, (), (packed,) = (clip.tracks for clip in model.clips.values())
    assert (bend.target, bend.interpolation, bend.values.shape) == ("knee", "cubic", (2, 3, 4))
    assert model.nodes[bend.node].name == "knee"
    assert (morph.interpolation, morph.times.tolist()) == ("step", [0.5, 2])
    assert morph.values.tolist() == [[0, 0], [1, 0.5]]
    assert packed.values.tolist() == [[0, -1, 0, 0]]


def test_instances_share_parts_and_follow_morph_tracks(tmp_path):
    g = Gltf("EXT_mesh_gpu_instancing")
    columns = {"TRANSLATION": [[1, 0, 0], [0, 2, 0]], "SCALE": [[1, 1, 1], [3, 3, 3]]}
    copies = {"attributes": {name: g.accessor(column) for name, column in columns.items()}}
    mesh = g.mesh({"targets": [{"POSITION": g.accessor(UP)}]})
    g.add("nodes", mesh=mesh, scale=[2, 2, 2], extensions={"EXT_mesh_gpu_instancing": copies})
    g.animation(0, "weights", [0, 1], [0, 1])
    model = g.load(tmp_path)
    assert len(model.meshes) == 1
    expected = [2 * np.add(TRIANGLE, [1, 0, 0]), 2 * np.add(3 * TRIANGLE, [0, 2, 0])]
    assert_allclose(triangles(model), expected)
    assert [track.node for track in model.clips["clip_0"].tracks] == [1, 2]


def test_lights_and_cameras(tmp_path):
    g = everything()
    box = {"xmag": 3, "ymag": 2, "znear": 0, "zfar": 7}
    camera = g.add("cameras", type="orthographic", orthographic=box)
    g.json["scenes"][0]["nodes"].append(g.add("nodes", name="top", camera=camera))
    nodes = {node.name: node for node in g.load(tmp_path).nodes}
    light, lens, top = nodes["eye"].light, nodes["eye"].camera, nodes["top"].camera
    assert (light.kind, light.range, light.outer_angle) == ("spot", 9, math.degrees(0.5))
    assert light.color.linear == pytest.approx((1, 0.5, 0))
    assert (lens.fov, lens.near, lens.far) == (math.degrees(1), 0.5, math.inf)
    assert (top.height, top.far) == (4, 7)
