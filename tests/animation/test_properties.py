"""Tracks of materials, lights, cameras and visibility, and KHR_animation_pointer."""

import math

import numpy as np
import pytest
from gltf_files import TRIANGLE, Gltf, json_of

from engine import (
    Animator,
    Camera,
    Clip,
    Hidden,
    Light,
    Material,
    Mesh,
    Morph,
    Name,
    Track,
    Transform,
    World,
    load,
)

PBR, LIGHT = "/materials/0/pbrMetallicRoughness", "/extensions/KHR_lights_punctual/lights/0"
PLACING = "extensions/KHR_texture_transform"
# A pointer, its two keys, the component and value to read, and what that is at rest and half way.
CASES = [
    ("/nodes/0/translation", [(0, 0, 0), (2, 0, 0)], Transform, lambda t: t.x, 0, 1),
    ("/nodes/0/weights", [0, 0, 0, 1], Morph, lambda m: m[1], 0, 0.5),
    ("/nodes/0/weights/1", [0, 1], Morph, lambda m: (m[0], m[1]), (0.25, 0), (0.25, 0.5)),
    (
        f"{PBR}/baseColorFactor",
        [(1, 0, 0, 1), (0, 0, 1, 0)],
        Material,
        lambda m: (*m.color.linear, m.color.a),
        (1, 1, 1, 1),
        (0.5, 0, 0.5, 0.5),
    ),
    (f"{PBR}/roughnessFactor", [0, 0.5], Material, lambda m: m.roughness, 1, 0.25),
    (
        f"{PBR}/metallicRoughnessTexture/{PLACING}/offset",
        [(0, 0), (1, 2)],
        Material,
        lambda m: (*m.metallic_map.offset, *m.roughness_map.offset),
        (0,) * 4,
        (0.5, 1) * 2,
    ),
    (
        f"/materials/0/normalTexture/{PLACING}/rotation",
        [0, math.pi],
        Material,
        lambda m: m.normal_map.rotation,
        0,
        90,
    ),
    ("/materials/0/normalTexture/scale", [0, 4], Material, lambda m: m.normal_scale, 1, 2),
    (
        "/materials/0/emissiveFactor",
        [(0, 0, 0), (0, 1, 0)],
        Material,
        lambda m: m.emissive.linear,
        (0, 0, 0),
        (0, 0.5, 0),
    ),
    ("/materials/0/extensions/KHR_materials_ior/ior", [1, 3], Material, lambda m: m.ior, 1.5, 2),
    ("/cameras/0/perspective/yfov", [0.5, 1.5], Camera, lambda c: math.radians(c.fov), 0.5, 1),
    (f"{LIGHT}/intensity", [0, 8], Light, lambda light: light.intensity, 1, 4),
    (
        f"{LIGHT}/color",
        [(1, 0, 0), (0, 1, 0)],
        Light,
        lambda light: light.color.linear,
        (1, 1, 1),
        (0.5, 0.5, 0),
    ),
    (
        f"{LIGHT}/spot/outerConeAngle",
        [0, math.pi / 3],
        Light,
        lambda light: light.outer_angle,
        45,
        30,
    ),
]


def animated(tmp_path, pointer, keys, interpolation="LINEAR"):
    g = Gltf("KHR_animation_pointer", "KHR_lights_punctual")
    image = {"index": g.texture(np.full((2, 2, 3), 128, np.uint8))}
    pbr = {"metallicRoughnessTexture": image}
    material = g.add("materials", pbrMetallicRoughness=pbr, normalTexture=image)
    targets = [{"POSITION": g.accessor(TRIANGLE)}] * 2
    mesh = g.mesh({"material": material, "targets": targets}, TEXCOORD_0=TRIANGLE[:, :2])
    camera = g.add("cameras", type="perspective", perspective={"yfov": 0.5, "znear": 0.1})
    lamp = {"KHR_lights_punctual": {"light": 0}}
    g.add("nodes", name="all", mesh=mesh, camera=camera, weights=[0.25, 0], extensions=lamp)
    g.json["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "spot", "spot": {}}]}}
    target = {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}}
    sampler = {
        "input": g.accessor([0, 1]),
        "output": g.accessor(keys),
        "interpolation": interpolation,
    }
    g.add("animations", name="go", samplers=[sampler], channels=[{"sampler": 0, "target": target}])
    return g.load(tmp_path)


def exported(model, tmp_path):
    """The model as read back from an export, in which every pointer must lead into an object."""
    path = tmp_path / "again.glb"
    assert model.save(path) == []
    document = json_of(path)
    for channel in document["animations"][0]["channels"]:
        for extension in channel["target"].get("extensions", {}).values():
            item = document
            for key in extension["pointer"].split("/")[1:-1]:
                item = item[int(key) if key.isdecimal() else key]
                assert not key.startswith("KHR") or key in document["extensionsUsed"]
    return load(path)


@pytest.mark.parametrize(("pointer", "keys", "kind", "read", "rest", "half"), CASES)
def test_a_pointer_moves_one_copy_of_a_model(tmp_path, pointer, keys, kind, read, rest, half):
    original = animated(tmp_path, pointer, keys)
    assert original.warnings == []
    for model in (original, exported(original, tmp_path)):
        world = World()
        moved, still = world.spawn(model), world.spawn(model)

        def value(world, root):
            return pytest.approx(read(world.get(world.find("all", under=root), kind)), abs=1e-4)

        world.get(moved, Animator).play("go")
        world.step(0.5)
        assert (half, rest) == (value(world, moved), value(world, still))
    world.save(tmp_path / "a.scene")
    for each in (world, World.load(tmp_path / "a.scene")):
        each.step(1)
        assert half == value(each, moved)
        each.get(moved, Animator).stop()
        assert rest == value(each, moved)


def test_visibility_is_stepped_and_exported(tmp_path):
    pointer = "/nodes/0/extensions/KHR_node_visibility/visible"
    world = World()
    model = exported(animated(tmp_path, pointer, np.uint8([0, 7]), "STEP"), tmp_path)
    animator = world.get(world.spawn(model), Animator)
    for time, shown in ((0.9, 0), (1, 1), (0, 0)):
        animator.play("go", start=time, loop=False)
        world.step(0)
        assert len(world.triangles()) == shown
    animator.stop()
    assert not list(world.query(Hidden))


@pytest.mark.parametrize("pointer", ["/nodes/0/extras/x", "nonsense", "/materials/0/doubleSided"])
def test_another_pointer_costs_a_warning(tmp_path, pointer):
    model = animated(tmp_path, pointer, [0, 1])
    assert not model.clips["go"].tracks and pointer in model.warnings[0]


def test_an_entitys_fields_blend_and_its_namesakes_keep_their_material():
    world, shared, light = World(), Material(roughness=0), Light.point(intensity=2)
    tracks = [
        Track("lamp", "material.roughness", [0], [1]),
        Track("lamp", "light.intensity", [0], [10]),
        Track("lamp", "light.range", [0], [5]),
    ]
    root = world.spawn(animator := Animator([Clip("on", tracks)]))
    lamp = world.spawn(Name("lamp"), Mesh.cube(), shared, light, parent=root)
    world.spawn(Mesh.cube(), shared, parent=root)
    animator.play("on", fade=1)
    world.step(0.25)
    assert (world.get(lamp, Material).roughness, shared.roughness, light.intensity) == (0.25, 0, 4)
    world.step(1)
    assert light.range == 5
    animator.stop()
    assert (light.intensity, light.range) == (2, math.inf)


def test_a_misspelt_property_is_refused():
    with pytest.raises(ValueError, match=r"nearest: 'material\.roughness'"):
        Track("lamp", "material.ruffness", [0], [1])
