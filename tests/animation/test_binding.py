import gc
import weakref

import numpy as np
import pytest
from rigs import about_z, character, skeleton, slide

from engine import (
    Animator,
    Clip,
    Material,
    Mesh,
    Model,
    ModelSource,
    Morph,
    Name,
    Skeleton,
    Track,
    Transform,
    World,
)
from engine.model.nodes import Node, Part


def twins(end=2):
    """Two nodes of one name, of which the clip moves the second."""
    track = Track("door", "position", [0, 1], [(0, 0, 0), (end, 0, 0)], node=1)
    nodes = [Node("door"), Node("door", parts=[Part(Mesh.cube(), Material())])]
    return Model(nodes, [Clip("open", [track])])


def door_places(world, root):
    return [world.get(door, Transform).x for door in world.find_all("door", under=root)]


def test_a_model_gets_an_animator_or_keeps_the_one_given():
    world, own = World(), Animator({"extra": slide("x", "door", 3, 3)})
    plain, given = world.spawn(twins()), world.spawn(twins(), own)
    assert world.get(given, Animator) is own
    assert list(own.clips) == ["open", "extra"]
    world.get(plain, Animator).play("open")
    own.play("extra")
    world.step(0.5)
    assert (door_places(world, plain), door_places(world, given)) == ([0, 1], [3, 0])
    with pytest.raises(ValueError, match="belongs to entity"):
        world.spawn(own)


@pytest.mark.parametrize("rig", ["", "mixamorig:", "mixamorig1:"])
@pytest.mark.parametrize("track", ["", "mixamorig:", "Armature|", "mixamorig_", "A|mixamorig7:"])
def test_names_match_whatever_their_prefix(rig, track):
    world, bones, animator = World(), skeleton(rig), Animator()
    world.spawn(bones, animator)
    keys = [(8, 0, 0)]
    tracks = [Track(track + name, "position", [0], keys, node=0) for name in ("arm", "tail")]
    animator.play(Clip("other file", tracks))
    world.step(0)
    assert bones.local_poses[0][:, 0].tolist() == [0, 0, 8, 0]


def test_a_despawned_node_never_moves_another_entity():
    world, animator = World(), Animator([slide("open", "lid", 1, 2)])
    box = world.spawn(animator)
    lid = world.spawn(Name("lid"), parent=box)
    animator.play("open")
    world.step(0.1)
    world.despawn(lid)
    others = [world.get(world.spawn(Transform()), Transform) for _ in range(100)]
    world.step(0.1)
    world.despawn(box)
    others += [world.get(world.spawn(Transform()), Transform) for _ in range(5)]
    animator.play("open", start=0.5)
    world.step(0.1)
    assert not any(other.x for other in others)


def test_nodes_added_later_are_found():
    world, animator = World(), Animator([slide("a", "a", 1, 1), slide("b", "b", 2, 2)])
    root, first, second = world.spawn(animator), Transform((9, 0, 0)), Transform()
    world.spawn(Name("a"), first, parent=root)
    animator.play("a")
    world.step(0)
    world.spawn(Name("b"), second, parent=root)
    animator.play("b")
    world.step(0)
    assert (first.x, second.x) == (9, 2)


def test_a_new_skeleton_or_model_takes_over_the_clip():
    world, animator, _ = character(slide("walk", "arm", 0, 1))
    root = world.spawn(twins())
    animator.play("walk")
    world.get(root, Animator).play("open")
    world.step(0.25)
    world.add(1, bones := skeleton())
    world.add(root, twins(end=8))
    world.step(0.25)
    assert (bones["arm"].x, door_places(world, root)) == (0.5, [0, 4])
    world.remove(1, Skeleton)
    world.step(0.25)
    assert bones["arm"].x == 0.5


def test_morph_weights_follow_their_tracks_as_the_pool_is_repacked():
    smile = Clip("smile", [Track("", "weights", [0, 1], [(0, 0.5), (1, 0.5)])])
    world = World()
    early = world.spawn(Morph([0.0] * 3))
    morph, animator = Morph([0.2, 0.0]), Animator([smile])
    face = world.spawn(morph, animator)
    animator.play("smile")
    world.step(0.25)
    world.despawn(early)
    world.step(0.25)
    assert morph.weights.tolist() == [0.5, 0.5]
    animator.stop(fade=0.5)
    world.step(0.25)
    assert morph.weights == pytest.approx([(0.75 + 0.2) / 2, 0.25])
    world.spawn(world.remove(face, Morph))
    world.step(0.1)
    world.step(1)
    assert morph.weights == pytest.approx([(0.75 + 0.2) / 2, 0.25])


def test_skinned_triangles_and_bounds_follow_a_clip_far_away():
    corners = [(0, 1, 0), (1, 1, 0), (0, 2, 0)]
    mesh = Mesh(corners, [(0, 1, 2)], joints=[(0, 0, 0, 0)] * 3, weights=[(1, 0, 0, 0)] * 3)
    turn = Track("hips", "rotation", [0], [about_z(90)])
    world, animator, _ = character()
    world.add(1, mesh)
    animator.play(Clip("away", [turn, Track("hips", "position", [0], [(100, 0, 0)])]))
    world.step(0)
    expected = [[(100, 0, 0), (100, 1, 0), (99, 0, 0)]]
    np.testing.assert_allclose(world.triangles(1), expected, atol=1e-4)
    assert world.bounds(1).min.x == pytest.approx(99)


def test_play_waits_for_a_model_that_is_loading(tmp_path):
    twins().save(tmp_path / "doors.glb")
    world, animator = World(), Animator()
    root = world.spawn(ModelSource(tmp_path / "doors.glb"), animator)
    animator.play("open", start=0.5)
    world.wait_for_assets()
    world.step(0)
    assert door_places(world, root) == [0, 1]


def test_despawning_frees_rows_and_a_dropped_world_is_freed():
    world, model = World(), twins()
    for _ in range(50):
        root = world.spawn(model)
        world.get(root, Animator).play("open", fade=1)
        world.step(0.1)
        world.despawn(root)
    assert world.graph.tree.count == 3
    assert not world.graph.tree.holds.any()
    world.get(world.spawn(model), Animator).play("open")
    world.step(0.1)
    dropped = weakref.ref(world)
    del world
    gc.collect()
    assert dropped() is None


def doorway():
    clip = Clip("open", [*slide("", "door", 0, 4, 4).tracks, Track("", "scale", [0], [(1, 1, 1)])])
    world, animator = World(), Animator([clip])
    world.spawn(animator)
    world.spawn(Name("door"), Transform((9, 0, 0)), parent=1)
    world.spawn(Name("spare"), Transform((7, 0, 0)), parent=world.spawn(parent=1))
    animator.play("open")
    world.step(1)
    return world


@pytest.mark.parametrize(
    ("edit", "playing", "stopped"),
    [
        (lambda w: None, [2, 7], [9, 7]),
        (lambda w: w.set_parent(2, None), [1, 7], [1, 7]),
        (lambda w: w.set_parent(2, 3), [2, 7], [9, 7]),
        (lambda w: w.add(2, Name("gate")), [1, 7], [1, 7]),
        (lambda w: w.despawn(2), [7], [7]),
        (lambda w: (w.despawn(2), w.step(0), w.add(4, Name("door"))), [2], [7]),
    ],
)
def test_a_loaded_world_follows_an_edited_hierarchy_as_the_original(
    tmp_path, edit, playing, stopped
):
    original = doorway()
    edit(original)
    original.save(tmp_path / "a.scene")
    for world in (original, World.load(tmp_path / "a.scene")):
        places = [world.get(e, Transform) for e in (2, 4) if world.exists(e)]
        world.step(1)
        assert [place.x for place in places] == playing
        world.remove(1, Animator)
        assert [place.x for place in places] == stopped


def test_a_state_is_restored_though_its_bones_are_gone():
    _, animator, _ = character(slide("walk", "hips", 0, 1), root_motion="hips")
    animator.layer("upper", "spine").play("walk")
    world, twin = World(), Animator()
    world.spawn(twin)
    twin.restore(animator.state(), animator.clips_in_use())
    world.step(0.5)
    assert twin.layer("upper").time == 0.5
