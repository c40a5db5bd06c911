import re

import numpy as np
import pytest
from gltf_files import Gltf
from humanoids import ANKLE, humanoid
from rigs import about_z

from engine import (
    Animator,
    Clip,
    Material,
    Mesh,
    Model,
    ModelInstance,
    Node,
    Part,
    Skin,
    Track,
    World,
)
from engine.geometry.rotations import from_matrices, multiply
from engine.model.humanoid import PARENTS

JOINTS = [f"{s}_{p}" for s in ("left", "right") for p in ("lower_arm", "hand", "lower_leg", "foot")]


def turning(model, bone, turns, times=(0, 1)):
    """A track that turns a bone from rest by these turns about the model's axes."""
    node, matrix = model.nodes[bone], model.node_matrices()[bone, :3, :3]
    own = from_matrices((matrix / np.linalg.norm(matrix[0]))[None])
    local = multiply(multiply(own * (-1, -1, -1, 1), np.array(turns, float)), own)
    return Track(node.name, "rotation", times, multiply(np.array([node.rotation]), local))


def flailing(model, roles, rng):
    turns = [rng.normal((0, 0, 0, 2), 0.6, (2, 4)) for _ in roles]
    return Clip("flail", map(lambda b, t: turning(model, b, t), roles.values(), turns))


def posed(model, clip, time):
    world = World()
    root = world.spawn(model)
    world.get(root, Animator).play(clip, start=time, loop=False)
    world.step(0)
    world.bounds()
    return world.graph.tree.matrix[world.get(root, ModelInstance).rows]


def directions(matrices, roles):
    lines = np.array([(matrices[roles[j]] - matrices[roles[PARENTS[j]]])[:3, 3] for j in JOINTS])
    return lines / np.linalg.norm(lines, axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("convention", "build"),
    [
        ("kaykit", {"leg": 0.3, "arm": 0.4}),
        ("unreal", {"droop": 45, "unit": 0.01}),
        ("vroid", {"leg": 1.2}),
        ("rigify", {"droop": 30, "loose": ("shoulder", "upper_arm", "upper_leg")}),
    ],
)
def test_limbs_point_as_the_sources_do(convention, build):
    rigs = humanoid("mixamo", 1), humanoid(convention, 2, **build)
    for (source, old), (target, new) in (rigs, rigs[::-1]):
        clip = flailing(source, old, np.random.default_rng(0))
        made = clip.retarget(source, target)
        for time in (0, 0.41, 1):
            wanted, got = posed(source, clip, time), posed(target, made, time)
            assert directions(got, new) == pytest.approx(directions(wanted, old), abs=0.01)


def test_a_clip_retargeted_to_its_own_rig_turns_every_bone_as_before():
    model, roles = humanoid("mixamo")
    clip = flailing(model, roles, np.random.default_rng(1))
    clip.marks["step"] = 0.5
    made = clip.retarget(model, model)
    assert posed(model, made, 0.5)[:, :3, :3] == pytest.approx(
        posed(model, clip, 0.5)[:, :3, :3], abs=1e-4
    )
    assert (made.name, made.duration, made.marks) == ("flail", 1, {"step": 0.5})


def test_feet_stay_on_the_ground_and_travel_and_jumps_scale_with_the_legs():
    (source, old), (target, new) = humanoid("mixamo", leg=0.8), humanoid("kaykit", 3, leg=0.4)
    splay = [about_z(0), about_z(60), about_z(0)]  # The legs then stand half as tall.
    hips = np.add(source.nodes[old["hips"]].position, [(0, 0, 0), (0, -0.4, 1), (0, 0.6, 2)])
    tracks = [Track("mixamorig:Hips", "position", [0, 1, 2], hips)]
    for side, sign in (("left", 1), ("right", -1)):
        for part, way in (("upper_leg", sign), ("foot", -sign)):
            turns = np.multiply(splay, (1, 1, way, 1))
            tracks.append(turning(source, old[f"{side}_{part}"], turns, [0, 1, 2]))
    made = Clip("hop", tracks).retarget(source, target)
    ankles = [posed(target, made, time)[new["left_foot"], 1:3, 3] for time in (0, 1, 2)]
    assert np.array(ankles) == pytest.approx(
        np.array([(ANKLE, 0), (ANKLE, 0.5), (ANKLE + 0.3, 1)]), abs=1e-3
    )


def test_the_bind_pose_is_the_reference_and_the_target_keeps_its_facing():
    (source, old), (target, new) = humanoid("mixamo"), humanoid("unreal", 5)
    target.nodes[0].rotation = (0, 1, 0, 0)
    bound, bones = target.node_matrices(), np.array(list(new.values()))
    z_up = np.array([[100, 0, 0, 0], [0, 0, -100, 0], [0, 100, 0, 0], [0, 0, 0, 1]])
    sole = Mesh([(0, 0, 0), (9, 0, 0), (0, 9, 0)], joints=[[0]] * 3, weights=[[1]] * 3)
    skin = Skin(bones, np.linalg.inv(z_up @ bound[bones]))
    target.nodes.append(Node("skin", parts=[Part(sole, Material())], skin=skin))
    for role in ("chest", "head", "left_upper_leg"):  # As saved in the middle of some clip.
        target.nodes[new[role]].rotation = about_z(50)
    still = Clip("still", [turning(source, old["head"], [about_z(0)], [0])])
    assert posed(target, still.retarget(source, target), 0)[bones] == pytest.approx(
        bound[bones], abs=1e-4
    )


def test_bones_pairs_what_names_do_not():
    (source, old), (target, new) = humanoid("mixamo"), humanoid("vroid", 4, droop=40)
    for number, node in enumerate(target.nodes):
        node.name = f"Bone.{number:03}"
    clip = flailing(source, old, np.random.default_rng(2))
    with pytest.raises(ValueError, match=r"left_upper_arm.*bones="):
        clip.retarget(source, target)
    with pytest.raises(KeyError, match=r"no bone .Bone\.99"):
        clip.retarget(source, target, {"Hips": "Bone.99"})
    bones = {source.nodes[old[role]].name: target.nodes[new[role]].name for role in old}
    got = directions(posed(target, clip.retarget(source, target, bones), 1), new)
    assert got == pytest.approx(directions(posed(source, clip, 1), old), abs=1e-3)


@pytest.mark.parametrize("version", ["VRM", "VRMC_vrm"])
def test_a_vrm_avatar_says_which_bone_is_which(tmp_path, version):
    (source, old), (avatar, new) = humanoid("mixamo"), humanoid("vroid", 4)
    g = Gltf(version)
    for number, node in enumerate(avatar.nodes):
        below = [n for n, child in enumerate(avatar.nodes) if child.parent == number]
        place = {"translation": node.position, "rotation": node.rotation}
        g.add("nodes", name=f"骨{number}", children=below, **place)
    names = {re.sub("_(.)", lambda m: m[1].upper(), role): node for role, node in new.items()}
    listed = [{"bone": name, "node": node} for name, node in names.items()]
    bones = listed if version == "VRM" else {each["bone"]: each for each in listed}
    g.json["extensions"] = {version: {"humanoid": {"humanBones": bones}}}
    target, clip = g.load(tmp_path), flailing(source, old, np.random.default_rng(3))
    places = {node.name: number for number, node in enumerate(target.nodes)}
    new = {role: places[f"骨{number}"] for role, number in new.items()}
    got = directions(posed(target, clip.retarget(source, target), 1), new)
    turned = (-1, 1, -1) if version == "VRM" else 1  # This rig faced +Z before it was turned.
    assert got * turned == pytest.approx(directions(posed(source, clip, 1), old), abs=1e-3)


def test_rigs_that_are_no_humanoids_are_paired_by_hand():
    source = Model([Node("a"), Node("b", 0, (1, 0, 0)), Node("c", 1, (1, 0, 0))])
    target = Model(
        [Node("x", rotation=about_z(90)), Node("y", 0, (0, -2, 0)), Node("z", 1, (0, -2, 0))]
    )
    wag = Clip("wag", [Track("b", "rotation", [0], [about_z(90)])])
    made = wag.retarget(source, target, dict(zip("abc", "xyz", strict=True)))
    assert posed(target, made, 0)[2, :3, 3] == pytest.approx((2, 2, 0), abs=1e-5)
    with pytest.raises(ValueError, match="moves no bone"):
        wag.retarget(target, source, {"x": "a"})


def test_a_clip_that_barely_matches_says_so():
    (source, old), (target, _) = humanoid("kaykit"), humanoid("unreal")
    with pytest.warns(UserWarning, match="barely matches: it finds 1 of its 18 .*retarget"):
        posed(target, flailing(source, old, np.random.default_rng(0)), 0)


def test_long_shoes_stand_on_their_tips():
    (source, old), (target, new) = humanoid("smpl"), humanoid("kaykit", 3, leg=0.4)
    tiptoe = [(np.sin(0.4), 0, 0, np.cos(0.4))]
    for foot in (new["left_foot"], new["right_foot"]):
        sole = np.array([(0.1, 0, -0.1, 1), (0.2, 0, 0.5, 1), (0, 0, 0.5, 1)])
        local = sole @ np.linalg.inv(target.node_matrices()[foot]).T
        target.nodes[foot].parts = [Part(Mesh(local[:, :3]), Material())]
    clip = Clip("up", [turning(source, old[f"{s}_foot"], tiptoe, [0]) for s in ("left", "right")])
    world = World()
    world.get(world.spawn(target), Animator).play(clip.retarget(source, target))
    world.step(0)
    assert (world.bounds().min.y, world.bounds().size.y) == pytest.approx(
        (0, 0.6 * np.sin(0.8)), abs=1e-4
    )
