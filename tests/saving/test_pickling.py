"""Worlds, models and frames as pickles and deep copies."""

import copy
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from mid_play import CLASSES, play_on, report, write_font
from scene_samples import Holder, robot

from engine import Frame, Material, Mesh, ModelInstance, Transform, World, load

COPIES = [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]


@pytest.fixture
def game(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("mid_play"), tmp_path / "game")
    write_font(folder)
    return World.load(folder / "game.scene", CLASSES)


@pytest.mark.parametrize("copied", COPIES)
def test_a_copy_saves_the_same_and_goes_on_by_itself(game, tmp_path, copied):
    twin = copied(game)
    texts = []
    for world in (game, twin):
        world.save(tmp_path / "game" / "again.scene")
        texts.append((tmp_path / "game" / "again.scene").read_text("utf-8"))
    assert texts[0] == texts[1]
    for world in (game, twin):  # Or reports would make entities of them, one after another.
        for bone in ("hips", "shoulder", "elbow", "hand", "head", "b"):
            world.find_all(bone)
    before = report(game)
    assert report(twin) == before
    events = play_on(twin)
    assert report(game) == before and play_on(game) == events and report(game) == report(twin)


def test_a_pickle_needs_none_of_the_files(game, tmp_path):
    (tmp_path / "world.pickle").write_bytes(pickle.dumps(game))
    expected = report(game)
    shutil.rmtree(tmp_path / "game")
    code = (
        "import json, pickle, sys; from mid_play import report\n"
        "with open(sys.argv[1], 'rb') as file: print(json.dumps(report(pickle.load(file))))"
    )
    command = [sys.executable, "-W", "error", "-c", code, tmp_path / "world.pickle"]
    assert json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[1])) == expected


class Level(World):
    def __init__(self, title):
        super().__init__()
        self.title = title


@pytest.mark.parametrize("copied", COPIES)
def test_references_lead_into_the_copy(copied):
    world = Level("cave")
    hero = world.spawn(Transform((1, 2, 3)))
    other = world.spawn(Holder([world, world.get(hero, Transform), range(3)]))
    twin = copied(world)
    owner, transform, numbers = twin.get(other, Holder).value
    assert owner is twin and transform is twin.get(hero, Transform) and numbers == range(3)
    assert (twin.title, transform.y) == ("cave", 2)


@pytest.mark.parametrize("copied", COPIES)
def test_a_copy_of_a_model_still_tells_its_edits_from_its_file(tmp_path, copied):
    robot().save(tmp_path / "robot.glb")
    model = load(tmp_path / "robot.glb")
    model.meshes[1].update(model.meshes[1].positions * 2)
    twin = copied(model)
    twin.materials[0].roughness = 0.125
    assert model.materials[0].roughness != 0.125
    world = World()
    world.spawn(twin)
    world.save(tmp_path / "a.scene")
    assert (tmp_path / "a.scene").read_text("utf-8").count('"$": "Mesh"') == 1
    loaded = World.load(tmp_path / "a.scene")
    assert np.array_equal(loaded.triangles(), world.triangles())
    assert loaded.get(1, ModelInstance).model.materials[0].roughness == 0.125


@pytest.mark.parametrize("copied", COPIES)
def test_frames_and_shared_components(copied):
    frame = Frame(np.full((2, 3, 4), 9, np.uint8), np.ones((2, 3), np.float32))
    assert copied(frame).color.tolist() == frame.color.tolist() and copied(frame).depth.sum() == 6
    world, mesh, paint = World(), Mesh.cube(), Material("red")
    a, b = (world.spawn(mesh, paint) for _ in range(2))
    twin = copied(world)
    assert twin.get(a, Material) is twin.get(b, Material) is not paint
