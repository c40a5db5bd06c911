"""The GLB writer: what comes back, and the specification's rules for what is written."""

import dataclasses
import math

import numpy as np
import pytest
import trimesh
from gltf_files import TRIANGLE, UP, everything, json_of, triangles
from numpy.testing import assert_allclose, assert_array_equal

from engine.formats import load
from engine.model import (
    Clip,
    Color,
    Material,
    Mesh,
    Model,
    MorphTarget,
    Node,
    Part,
    Skin,
    Texture,
    Track,
)
from engine.model.fields import LightColorField
from engine.model.material import MAPS
from engine.schema import fields


def again(model, folder):
    notes = model.save(folder / "out.glb")
    return load(folder / "out.glb"), notes, json_of(folder / "out.glb")


def painted(material, mesh=None):
    return Model([Node("thing", parts=[Part(mesh or Mesh.cube(), material)])])


def assert_same_material(found, expected):
    for name in (each.name for each in fields(Material)):
        new, old = getattr(found, name), getattr(expected, name)
        if isinstance(old, Texture):
            channels = ["rgba".index(channel) for channel in MAPS[name].channels]
            assert_array_equal(new.pixels[..., channels], old.pixels[..., channels], name)
            assert new.settings == old.settings, name
        elif name == "metallic_map" and new is not None:  # It came with the roughness map.
            assert new.pixels[..., 2].min() == 255
        else:
            assert new == (
                pytest.approx(old, abs=1e-6) if isinstance(old, float | Color) else old
            ), name


def test_a_loaded_file_comes_back_whole(tmp_path):
    model = everything().load(tmp_path)
    back, notes, _ = again(model, tmp_path)
    assert notes == back.warnings == []
    assert (back.extras, back.variants) == (model.extras, model.variants)
    assert_allclose(triangles(back), triangles(model), atol=1e-6)
    for new, old in zip(back.nodes, model.nodes, strict=True):
        for name in ("name", "parent", "weights", "extras", "camera", "light"):
            assert getattr(new, name) == getattr(old, name)
    for new, old in zip(back.meshes, model.meshes, strict=True):
        assert [m.name for m in new.morphs] == [m.name for m in old.morphs] and new.flat == old.flat
        for name, array in old.arrays.items():
            assert_allclose(new.arrays[name], array, err_msg=name)
    for new, old in zip(back.materials, model.materials, strict=True):
        assert_same_material(new, old)
    for name, clip in model.clips.items():
        for new, old in zip(back.clips[name].tracks, clip.tracks, strict=True):
            np.testing.assert_equal(vars(new), vars(old))


@pytest.mark.parametrize("seed", range(3))
def test_every_material_setting_survives(tmp_path, seed):
    rng = np.random.default_rng(seed)
    settings = {"name": "all", "alpha_mode": "mask", "double_sided": True}
    for name, field in Material.fields.items():
        if field.type is float and name not in ("shininess", "point_size", "loaded_alpha"):
            settings[name] = rng.random() + name.endswith("ior")
        elif isinstance(field, LightColorField):
            settings[name] = rng.random(3)
        elif name in MAPS and name != "opacity_map":
            settings[name] = Texture(rng.integers(256, size=(2, 3, 4), dtype=np.uint8), uv_set=1)
    material = Material(rng.random(4), **settings)
    back, notes, _ = again(painted(material), tmp_path)
    assert notes == []
    assert_same_material(back.materials[0], material)


def test_maps_are_moved_to_gltfs_channels(tmp_path):
    image = Texture([[[10, 20, 30, 40]]])
    material = Material(
        color_map=np.uint8([[[1, 2, 3, 255], [4, 5, 6, 102]]]),
        opacity_map=image.replace(channel="a"),
        roughness_map=image.replace(channel="r"),
        occlusion_map=image.replace(channel="b"),
        metallic=0.5,
    )
    back = again(painted(material), tmp_path)[0].materials[0]
    assert back.color_map.pixels.tolist() == [[[1, 2, 3, 40], [4, 5, 6, 16]]]
    assert back.roughness_map.pixels[0, 0, 1:3].tolist() == [10, 255]
    assert (back.occlusion_map.pixels[0, 0, 0], back.metallic, back.alpha_mode) == (
        30,
        0.5,
        "blend",
    )


def test_what_cannot_be_held_is_reported(tmp_path):
    material = Material(shading="blinn_phong", shininess=30, emissive=4, extras=object())
    model = painted(material, Mesh(TRIANGLE, joints=[[0]] * 3, weights=[[1]] * 3))
    model.nodes[0].skin = Skin(np.array([0]), np.eye(4)[None], dual_quaternion=True)
    model.clips["lost"] = Clip("lost", [Track("ghost", "scale", [0], [[1, 1, 1]])], 2, {"hit": 1})
    back, notes, written = again(model, tmp_path)
    for word in ("Phong", "extras", "dual-quaternion", "model lacks", "marks"):
        assert sum(word in note for note in notes) == 1
    assert back.materials[0].roughness == pytest.approx(0.5)
    assert written["materials"][0]["emissiveFactor"] == [1, 1, 1]
    assert back.materials[0].emissive_strength == pytest.approx(4)
    assert back.clips["lost"].duration == 2


def test_another_program_reads_it(tmp_path):
    mesh = Mesh(TRIANGLE, colors=[[0.5, 0.5, 0.5]] * 3)
    nodes = [Node('a\nb "模" \udcff', position=(1, 2, 3)), Node("c", 0, scale=(2, 2, 2))]
    nodes[1].parts = [Part(mesh, Material())]
    back = again(Model(nodes), tmp_path)[0]
    theirs = trimesh.load_scene(tmp_path / "out.glb").to_mesh()
    assert_allclose(theirs.triangles, [np.add(2 * TRIANGLE, (1, 2, 3))])
    assert back.nodes[0].name == 'a\nb "模" ?'
    assert_allclose(back.meshes[0].colors, 0.21404, atol=1e-5)
    assert_allclose(back.meshes[0].normals, UP)


def awkward():
    """What the engine allows and glTF does not."""
    joints, weights = [[0, 1, 0, 2, 3, 4]] * 3, [[1, 2, 3, 4, 5, 6]] * 3
    skinned = Mesh(TRIANGLE, joints=joints, weights=weights, morphs=[MorphTarget("up", UP)])
    rigid = Mesh(TRIANGLE, morphs=[MorphTarget("up", UP), MorphTarget("out", TRIANGLE)], flat=True)
    meshes = [skinned, rigid, Mesh.cube(), Mesh(np.empty((0, 3)))]
    parts = [Part(mesh, Material(anisotropy=1, color_map=np.ones((1, 1)))) for mesh in meshes]
    binds = np.tile(np.eye(4), (5, 1, 1))
    binds[:, 0, 3] = range(5)
    body = Node("body", parts=parts, skin=Skin(np.array([1, 2, 1, 3, 0]), binds), weights=(1, 0.5))
    bones = [Node(f"bone{n}", position=(0, n, 0), rotation=(0, 2, 0, 2)) for n in range(3)]
    tracks = [
        Track("bone0", "rotation", [1], [[[1, 1, 1, 1], [0, 0, 0, 2], [1, 1, 1, 1]]], "cubic"),
        Track("bone1", "position", [0, 1, 1, 1], np.arange(12).reshape(4, 3)),
        Track("bone2", "scale", [0], np.ones((1, 3, 3)), "cubic"),
        Track("body", "weights", [0, 1], [[0, 1], [1, 0]]),
    ]
    return Model([dataclasses.replace(body, position=(0, 0, 7)), *bones], [Clip("go", tracks, 3)])


def test_gltfs_stricter_rules_are_met_without_changing_the_shape(tmp_path):
    model = awkward()
    back, notes, written = again(model, tmp_path)
    assert notes == []
    assert_allclose(triangles(back), triangles(model), atol=1e-5)
    assert len(set(written["skins"][0]["joints"])) == 5 and len(written["scenes"][0]["nodes"]) == 1
    skinned, rigid = (mesh["primitives"] for mesh in written["meshes"])
    assert [len(p["targets"]) for p in skinned + rigid] == [1, 2, 2]
    assert all({"TANGENT", "TEXCOORD_0"} <= p["attributes"].keys() for p in skinned + rigid)
    mesh = back.meshes[0]
    assert sorted(mesh.joints[0][mesh.weights[0] > 0]) == [0, 1, 2, 3, 4]
    assert back.clips["go"].duration == 3
    for track in back.clips["go"].tracks:
        assert (np.diff(track.times) > 0).all()
        assert len(track.times) > 1 or track.interpolation != "cubic"


@pytest.mark.parametrize(("count", "component"), [(65535, 5123), (65536, 5125)])
def test_no_index_is_the_reserved_one(tmp_path, count, component):
    cloud = Mesh(np.arange(3 * count).reshape(-1, 3), topology="points")
    back, _, written = again(painted(Material(attenuation_distance=math.inf), cloud), tmp_path)
    assert written["accessors"][-1]["componentType"] == component
    assert_array_equal(back.meshes[0].indices, cloud.indices)


def test_an_empty_model(tmp_path):
    back, _, written = again(Model([]), tmp_path)
    assert back.nodes == [] and "buffers" not in written
