"""FBX geometry, skins, shapes and clips, against positions worked out from the format's rules."""

import numpy as np
import pytest
from fbx_files import SQUARE, Fbx, assert_same_points, pose, triangles

from engine import Animator, World, load
from engine.formats import worker

UNITS = [(1.0, False), (2.54, False), (100.0, True), (0.1, True)]


def turn(degrees):
    """FBX's default order: about X, then Y, then Z."""
    (cx, cy, cz), (sx, sy, sz) = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    x = [[1, 0, 0], [0, cx, -sx], [0, sx, cx]]
    y = [[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]]
    return np.array([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]]) @ y @ x


def metres(points, centimetres=1.0, z_up=False):
    points = np.array(points, float) * centimetres / 100
    return points[:, [0, 2, 1]] * (1, 1, -1) if z_up else points


@pytest.mark.parametrize("seed", range(6))
def test_pivots_and_geometric_transforms_at_rest_and_animated(tmp_path, seed):
    random = np.random.default_rng(seed)
    move, pivot, shift, child, angles, before, later = random.uniform(-80, 80, (7, 3))
    size = random.uniform(0.5, 2, 3)
    fbx = Fbx()
    top = fbx.node(
        "top", Lcl_Translation=move, Lcl_Rotation=angles, RotationPivot=pivot, RotationActive=1,
        PreRotation=before, GeometricTranslation=shift, GeometricScaling=size,
    )  # fmt: skip
    fbx.link(fbx.mesh(top), fbx.node("child", top, Lcl_Translation=child))
    fbx.keys(fbx.take("spin"), top, "Lcl Rotation", {0: angles, 1: later})
    model = load(fbx.save(tmp_path / "pivots.fbx"))
    # The geometric transform moves the node's own mesh, and not its child's.
    local = np.vstack([SQUARE * size + shift, SQUARE + child])

    def expected(rotation):
        return metres((local - pivot) @ (turn(before) @ turn(rotation)).T + pivot + move)

    assert_same_points(model, expected(angles))
    for time in (0.37, 1):
        pose(model, model.clips["spin"], time)
        assert_same_points(model, expected(angles + time * (later - angles)), 2e-3)


@pytest.mark.parametrize("space", UNITS)
def test_meshes_binds_morphs_and_clips_are_in_metres_with_y_up(tmp_path, space):
    fbx = Fbx(*space)
    mesh, bone = fbx.mesh(fbx.node("body")), fbx.bone("bone", Lcl_Translation=(10, 20, 30))
    fbx.skin(mesh, {bone: ((10, 20, 30), {0: 1, 1: 1, 2: 1, 3: 1})})
    fbx.slider(mesh, "bulge", {100: {2: (0, 0, 40)}}, percent=50.0)
    fbx.keys(fbx.take("go"), bone, "Lcl Translation", {0: (10, 20, 30), 1: (10, 20, 90)})
    model = load(fbx.save(tmp_path / "units.fbx"))
    rest = np.array(SQUARE, float)
    rest[2, 2] = 20
    assert_same_points(model, metres(rest, *space))
    assert np.allclose([node.scale for node in model.nodes], 1)
    assert_same_points(
        pose(model, model.clips["go"], 0.5), metres(np.add(rest, (0, 0, 30)), *space)
    )


def test_metres_under_a_scale_of_100_give_bones_a_scale_of_1(tmp_path):
    fbx = Fbx()
    rig = fbx.node("Armature", Lcl_Scaling=(100, 100, 100), Lcl_Translation=(0, 0, 300))
    fbx.mesh(fbx.bone("hand", rig, Lcl_Translation=(0, 2, 0)), metres(SQUARE))
    model = load(fbx.save(tmp_path / "blender.fbx"))
    assert np.allclose([node.scale for node in model.nodes], 1)
    assert_same_points(model, metres(SQUARE) + np.array((0, 2, 3)))


def test_corners_are_welded_by_value_and_split_by_material(tmp_path):
    fbx = Fbx()
    node, faces = fbx.node("tile"), [(0, 1, 2), (0, 2, 3), (3, 2, 1)]
    corners = np.array(SQUARE)[np.ravel(faces)] / 100
    layers = {"UV": corners[:, :2], "Color": np.c_[corners, np.ones(9)], "Normal": [(0, 0, 1)] * 9}
    fbx.mesh(node, SQUARE, faces, slots=[1, 1, 0], **layers)
    fbx.material(node, "first"), fbx.material(node, "second")
    parts = load(fbx.save(tmp_path / "tile.fbx")).nodes[0].parts
    assert [(p.material.name, len(p.mesh.positions)) for p in parts] == [
        ("first", 3),
        ("second", 4),
    ]
    for mesh in (part.mesh for part in parts):
        assert np.allclose(mesh.uvs, mesh.positions[:, :2] * (1, -1) + (0, 1))
        assert np.allclose(mesh.colors[:, :3], mesh.positions)
        assert np.allclose(mesh.normals, (0, 0, 1)) and "tangents" not in mesh.arrays


def test_a_concave_polygon_keeps_its_area_and_loose_edges_are_lines(tmp_path):
    fbx = Fbx(100)
    ell = [(2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0), (0, 0, 0), (2, 0, 0)]
    fbx.mesh(fbx.node("ell"), ell, [(0, 2), range(6)])
    model = load(fbx.save(tmp_path / "ell.fbx"))
    a, b, c = triangles(model).swapaxes(0, 1)
    areas = np.cross(b - a, c - a)[:, 2] / 2
    assert areas.min() >= 0 and areas.sum() == pytest.approx(3)
    assert [mesh.topology for mesh in model.meshes] == ["triangles", "lines"]


def test_instances_share_a_mesh_and_keep_their_own_materials(tmp_path):
    fbx = Fbx()
    left, right = fbx.node("left"), fbx.node("right")
    fbx.link(fbx.mesh(left, slots=[0]), right)
    fbx.material(left, "red"), fbx.material(right, "blue")
    model = load(fbx.save(tmp_path / "pair.fbx"))
    assert len(model.meshes) == 1
    assert {n.name: n.parts[0].material.name for n in model.nodes} == {
        "left": "red",
        "right": "blue",
    }


def test_vertices_with_no_weights_follow_their_node(tmp_path):
    fbx = Fbx()
    mesh = fbx.mesh(fbx.node("body", Lcl_Translation=(0, 0, 50)))
    fbx.skin(mesh, {fbx.bone("bone", Lcl_Translation=(0, 0, -10)): ((0, 0, 0), {0: 0.5, 1: 2})})
    moved = np.add(SQUARE, [(0, 0, -10)] * 2 + [(0, 0, 50)] * 2)
    assert_same_points(load(fbx.save(tmp_path / "half.fbx")), metres(moved))


@pytest.mark.parametrize(("method", "radius"), [("Linear", 0.5**0.5), ("DualQuaternion", 1)])
def test_a_dual_quaternion_skin_keeps_its_volume(tmp_path, method, radius):
    fbx = Fbx()
    halves = (0, 0, 0), dict.fromkeys(range(4), 0.5)
    bones = {fbx.bone("still"): halves, fbx.bone("turned", Lcl_Rotation=(0, 0, 90)): halves}
    fbx.skin(fbx.mesh(fbx.node("body")), bones, method)
    expected = metres(SQUARE) @ turn((0, 0, 45)).T * radius
    assert_same_points(load(fbx.save(tmp_path / "twist.fbx")), expected)


def test_each_vertex_has_its_own_blend_of_the_two_skinnings(tmp_path):
    fbx = Fbx()
    halves = (0, 0, 0), dict.fromkeys(range(4), 0.5)
    bones = {fbx.bone("still"): halves, fbx.bone("turned", Lcl_Rotation=(0, 0, 90)): halves}
    fbx.skin(fbx.mesh(fbx.node("body")), bones, "Blend", {2: 0.25, 1: 1})
    radii = np.interp([[0], [1], [0.25], [0]], [0, 1], [0.5**0.5, 1])
    model = load(fbx.save(tmp_path / "twist.fbx"))
    assert_same_points(model, metres(SQUARE) @ turn((0, 0, 45)).T * radii)
    assert not model.warnings


def test_in_between_shapes_are_passed_through(tmp_path):
    fbx = Fbx()
    shapes = {25: {0: (0, 0, 100)}, 100: {0: (-100, 0, 0)}}
    slider = fbx.slider(fbx.mesh(fbx.node("face")), "smile", shapes)
    fbx.keys(fbx.take("talk"), slider, "DeformPercent", {0: 0, 1: 100})
    model = load(fbx.save(tmp_path / "face.fbx"))
    assert [morph.name for morph in model.meshes[0].morphs] == ["smile25", "smile"]
    corner = {0.125: (0, 0, 50), 0.25: (0, 0, 100), 0.625: (-50, 0, 50), 1: (-100, 0, 0)}
    for time, point in corner.items():
        assert_same_points(pose(model, model.clips["talk"], time), metres([point, *SQUARE[1:]]))


def test_clips_start_at_zero_keep_their_order_and_are_cut_to_their_range(tmp_path):
    fbx = Fbx()
    node = fbx.node("box")
    fbx.take("empty")
    fbx.keys(fbx.take("late", 2, 3), node, "Lcl Translation", {1: (0, 0, 0), 5: (400, 0, 0)})
    clips = load(fbx.save(tmp_path / "takes.fbx")).clips
    assert [(name, clip.duration) for name, clip in clips.items()] == [("empty", 1), ("late", 1)]
    track = next(track for track in clips["late"].tracks if track.property == "position")
    assert track.times[[0, -1]] == pytest.approx([0, 1])
    assert track.values[[0, -1], 0] == pytest.approx([1, 2])


def test_a_mixamo_clip_plays_on_its_character(tmp_path):
    def skeleton(fbx, arm_angle):
        hips = fbx.bone("mixamorig:Hips", Lcl_Translation=(0, 100, 0))
        return hips, fbx.bone("mixamorig:Arm", hips, Lcl_Rotation=(0, 0, arm_angle))

    character, motion = Fbx(), Fbx()
    weights = (0, 100, 0), dict.fromkeys(range(4), 1)
    character.skin(character.mesh(character.node("body")), {skeleton(character, 0)[1]: weights})
    # The arm has no curve: its pose is only in the clip file's own nodes.
    hips, _ = skeleton(motion, 90)
    motion.take("Take 001")
    motion.keys(
        motion.take("mixamo.com"), hips, "Lcl Translation", {0: (0, 100, 0), 1: (0, 100, 80)}
    )
    clips = load(motion.save(tmp_path / "walk.fbx")).clips
    assert list(clips) == ["walk"] and clips["mixamo.com"] is clips["walk"]
    assert list(load(motion.save(tmp_path / "run.fbx")).clips) == ["run"]  # From the cache.

    world = World()
    hero = world.spawn(load(character.save(tmp_path / "hero.fbx")))
    world.get(hero, Animator).play(clips["walk"], start=0.5)
    world.step(0)
    expected = metres(np.subtract(SQUARE, (0, 100, 0)) @ turn((0, 0, 90)).T + (0, 100, 40))
    assert np.allclose(world.triangles(hero), expected[[[0, 1, 2], [0, 2, 3]]], atol=1e-5)


def test_cameras_and_lights_look_down_minus_z(tmp_path):
    fbx = Fbx()
    fbx.add("NodeAttribute", "", "Camera", to=fbx.node("eye"), NearPlane=10.0, FarPlane=5000.0)
    lamp = {"LightType": 2, "OuterAngle": 60.0, "Intensity": 300.0}
    fbx.add("NodeAttribute", "", "Light", to=fbx.node("lamp"), **lamp)
    model = load(fbx.save(tmp_path / "stage.fbx"))
    # In FBX a camera looks along +X, and a light along -Y.
    assert np.allclose(-model.node_matrices()[:, :3, 2], [(1, 0, 0), (0, -1, 0)], atol=1e-6)
    camera, light = model.nodes[0].camera, model.nodes[1].light
    assert (camera.near, camera.far) == pytest.approx((0.1, 50))
    assert (light.kind, light.outer_angle, light.intensity) == ("spot", 30, 3)


def test_an_area_light_shines_from_one_side(tmp_path):
    fbx = Fbx()
    fbx.add("NodeAttribute", "", "Light", to=fbx.node("panel"), LightType=3)
    light = load(fbx.save(tmp_path / "stage.fbx")).nodes[0].light
    assert (light.kind, light.inner_angle, light.outer_angle) == ("spot", 0, 90)


@pytest.mark.parametrize("saved", [lambda t: "\ufeff" + t, lambda t: t.replace("\n", "\r\n")])
def test_files_saved_by_windows_editors_read_the_same(tmp_path, saved):
    fbx = Fbx()
    fbx.mesh(fbx.node("立方体"))
    (tmp_path / "模型.FBX").write_bytes(saved(fbx.text).encode())
    model = load(tmp_path / "模型.FBX")
    assert model.nodes[0].name == "立方体"
    assert_same_points(model, metres(SQUARE))


def test_a_second_load_needs_no_worker_and_shares_nothing(tmp_path, monkeypatch):
    fbx = Fbx()
    node = fbx.node("cached")
    fbx.mesh(node), fbx.material(node)
    first = load(fbx.save(tmp_path / "cached.fbx"))
    first.meshes[0].update(first.meshes[0].positions * 2)
    first.materials[0].metallic = 1
    monkeypatch.setattr(worker, "run", None)
    second = load(tmp_path / "cached.fbx")
    assert_same_points(second, metres(SQUARE))
    assert second.materials[0].metallic == 0
