"""A world exported as one model."""

import numpy as np
import pytest
from click.testing import CliRunner

from engine import (
    Animator,
    Camera,
    Clip,
    Hidden,
    Light,
    Material,
    Mesh,
    Model,
    MorphTarget,
    Name,
    Node,
    Part,
    Skeleton,
    Track,
    Transform,
    World,
    assets,
    load,
)
from engine.cli import main


@pytest.fixture
def world():
    world, fox = World(), load(assets.path("models/fox.glb"))
    den = world.spawn(Name("den"), Transform((3, 0, 0), euler=(0, 40, 0), scale=2))
    for name, x in (("first", 0), ("second", 2)):
        world.spawn(fox, Name(name), Transform((x, 0, 0)), parent=den)
    world.spawn(Mesh.cube(), Material("red"), parent=world.find("head"))
    world.spawn(Mesh.cube(50), Hidden())
    arm = Mesh(np.eye(3), joints=[[0], [1], [1]], weights=[[1]] * 3)
    bones = world.spawn(arm, Skeleton(["upper", "lower"], [-1, 0], [(0, 0, 0), (0, 1, 0)]))
    world.get(bones, Skeleton)["lower"].euler = (0, 0, 45)
    sail = Mesh(np.eye(3), morphs=[MorphTarget("full", np.ones((3, 3)))])
    ship = Node("ship", parts=[Part(sail, Material("red")), Part(sail, Material())], weights=(0.5,))
    world.spawn(
        Model([ship], [Clip("fill", [Track("ship", "weights", [0, 1], [0, 1])])]), Name("fleet")
    )
    world.spawn(Name("torch"), Light.spot(intensity=7), Transform((0, 4, 0)))
    world.spawn(Name("eye"), Camera(fov=60))
    return world


def reloaded(model, folder):
    model.save(folder / "all.glb")
    other = World()
    return other, other.spawn(load(folder / "all.glb"))


def same_shapes(a, b):
    a, b = (np.sort(each.reshape(-1, 3), axis=0) for each in (a, b))
    return a.shape == b.shape and np.allclose(a, b, atol=1e-4)


def test_the_hierarchy_poses_lights_and_cameras_come_back(world, tmp_path):
    world.get(world.find("first"), Animator).play("run")
    world.step(0.2)
    other, _ = reloaded(world.to_model(), tmp_path)
    assert same_shapes(other.triangles(), world.triangles())
    assert other.parent(other.find("second")) == other.find("den")
    assert other.get(other.find("torch"), Light).intensity == 7
    assert other.get(other.find("eye"), Camera).fov == pytest.approx(60)


@pytest.mark.parametrize(
    ("owner", "clip", "exported"),
    [("first", "run", "run"), ("second", "run", "run_2"), ("fleet", "fill", "fill")],
)
def test_each_instances_clips_move_that_instance(world, tmp_path, owner, clip, exported):
    other, root = reloaded(world.to_model(), tmp_path)
    world.get(world.find(owner), Animator).play(clip)
    other.get(root, Animator).play(exported)
    world.step(0.2), other.step(0.2)
    assert same_shapes(other.triangles(), world.triangles())


def test_a_branch_keeps_its_place_and_the_world_is_unchanged(world, tmp_path):
    second, before = world.find("second"), world.entities()
    other, _ = reloaded(world.to_model(second), tmp_path)
    assert same_shapes(other.triangles(), world.triangles(second)) and world.entities() == before


def test_the_command_converts_a_scene(world, tmp_path):
    world.save(tmp_path / "a.scene")
    result = CliRunner().invoke(
        main, ["convert", str(tmp_path / "a.scene"), str(tmp_path / "a.glb")]
    )
    assert result.exit_code == 0, result.output
    assert np.allclose(load(tmp_path / "a.glb").bounds, world.bounds(), atol=1e-4)


def test_a_track_for_a_missing_node_drives_no_other_and_a_renamed_node_keeps_its_own():
    rise = [0, 1], [(0, 0, 0), (0, 1, 0)]
    tracks = [Track("tail", "position", *rise, node=0), Track("arm", "position", *rise, node=1)]
    world = World()
    root = world.spawn(Model([Node("leg"), Node("arm")], [Clip("wave", tracks)]))
    world.add(world.find("arm", under=root), Name("wing"))
    assert [track.target for track in world.to_model().clips["wave"].tracks] == ["wing"]
