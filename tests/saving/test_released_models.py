"""Scenes that d158c15 saved, with edits to models whose formats are now read differently."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from engine import Color, Material, Mesh, Transform, World

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=["as saved", "saved again"])
def opened(request, tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("released_models"), tmp_path / "level")

    def load(name):
        if request.param == "saved again":
            World.load(folder / name).save(folder / name)
        return World.load(folder / name)

    return load


@pytest.fixture
def world(opened):
    return opened("edited.scene")


def colors(world, entity):
    below = [entity, *world.descendants(entity)]
    return [world.get(each, Material).color for each in below if world.has(each, Mesh)]


def test_the_geometries_of_one_collada_node_keep_their_edits(world):
    [back] = world.children(world.find("walls"))
    assert world.get(back, Mesh).positions[0].tolist() == [0, 0, 1]
    assert world.get(back, Transform).x == 5 and world.parent(world.find("lamp")) == back
    assert colors(world, back) == [Color.of("blue")]


def test_a_collada_surface_with_edges_keeps_its_material_and_its_mesh(world):
    door = world.find("door")
    assert world.get(door, Material).color == Color.of("red")
    assert world.get(world.find("spare door"), Mesh) is world.get(door, Mesh)
    assert world.get(world.find("door_edges"), Mesh).topology == "lines"


def test_a_3mf_object_that_now_has_two_materials_is_coloured_whole(world):
    assert colors(world, world.find("Object_1")) == [Color.of("red")] * 2


def test_3mf_materials_and_meshes_are_found_by_their_old_names(world):
    tile = world.find("Object_2")
    assert colors(world, tile) == [Color.of("lime")]
    assert world.get(world.find("spare tile"), Mesh) is world.get(tile, Mesh)


def test_a_slicers_object_keeps_its_edits_under_the_slicers_name(world):
    lid = world.find("lid.stl")
    assert world.get(lid, Transform).x == 7 and world.parent(world.find("knob")) == lid
    assert colors(world, lid) == [Color.of("blue")]


def test_a_vrm_0_avatar_faces_as_it_did(world):
    assert world.bounds(world.find("avatar")).center == pytest.approx((0.5, 0.5, 1))


def test_a_recoloured_3mf_material_covers_the_objects_that_had_it_and_no_others(opened):
    """Each object had one material: its own, or its last triangle's, or else the file's first."""
    world = opened("recoloured.scene")
    red, blue, kept = map(Color.of, ("red", "blue", "#603280"))
    expected = {1: [red, red], 2: [kept], 3: [blue, blue], 4: [red], 5: [blue]}
    for number, wanted in expected.items():
        found = colors(world, world.find(f"Object_{number}"))
        assert np.array(found) == pytest.approx(np.array(wanted), abs=1e-4)
    assert world.get(world.find("spare"), Material) is world.get(world.find("Object_2"), Material)


def test_a_3mf_files_recolouring_outlives_a_save_without_the_file(tmp_path):
    released = Path(__file__).with_name("released_models")
    scene = shutil.copy(released / "recoloured.scene", tmp_path)
    with pytest.warns(UserWarning, match="placeholder"):
        World.load(scene).save(scene)
    shutil.copy(released / "nameless.3mf", tmp_path)
    world = World.load(scene)
    assert colors(world, world.find("Object_3")) == [Color.of("blue")] * 2
