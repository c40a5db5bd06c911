"""Formats added from outside the engine."""

import subprocess
import sys

import numpy as np
import pytest

from engine import (
    AssetError,
    Material,
    Mesh,
    Model,
    ModelSource,
    Node,
    Part,
    World,
    load,
    register_format,
)
from engine.model.format_table import READERS, WRITERS


@pytest.fixture(autouse=True)
def restore_table():
    before = dict(READERS), dict(WRITERS)
    yield
    for table, entries in zip((READERS, WRITERS), before, strict=True):
        table.clear()
        table.update(entries)


def read_points(path):
    mesh = Mesh(np.loadtxt(path, ndmin=2), topology="points")
    return Model([Node("cloud", parts=[Part(mesh, Material())])])


def write_points(model, path):
    np.savetxt(path, model.meshes[0].positions)


def test_load_save_and_model_source_use_a_registered_format(tmp_path):
    register_format(["xyz", ".PTS"], read=f"{__name__}:read_points", write=write_points)
    (tmp_path / "a.XYZ").write_text("0 0 0\n1 2 3\n")
    model = load(tmp_path / "a.XYZ")
    assert model.save(tmp_path / "b.pts") == []
    world = World()
    root = world.spawn(ModelSource(tmp_path / "b.pts"))
    world.wait_for_assets()
    assert tuple(world.bounds(root).max) == (1, 2, 3)
    with pytest.raises(AssetError, match="was read from this file"):
        model.save(tmp_path / "a.XYZ")


def test_a_reader_gets_the_keywords_that_it_names(tmp_path):
    register_format(".blend", read=lambda path, scene: Model([Node(scene)]))
    (tmp_path / "a.blend").touch()
    assert load(tmp_path / "a.blend", scene="attic").nodes[0].name == "attic"


def test_a_readers_failure_names_the_file(tmp_path):
    (tmp_path / "a.xyz").write_text("one two three")
    register_format(".xyz", read=read_points)
    with pytest.raises(AssetError, match=r"a\.xyz"):
        load(tmp_path / "a.xyz")
    register_format(".xyz", read=lambda path: None)
    with pytest.raises(TypeError, match="must return a Model"):
        load(tmp_path / "a.xyz")


def test_a_refused_format_adds_nothing():
    for suffixes, handlers in [
        (".xyz", {}),
        (".xyz", {"read": read_points, "write": 3}),
        ([".xyz", "*.pts"], {"read": read_points}),
    ]:
        with pytest.raises((TypeError, ValueError)):
            register_format(suffixes, **handlers)
    assert ".xyz" not in READERS


def test_a_model_saves_itself_with_no_format_imported_beforehand(tmp_path):
    program = (
        "import sys; from engine import Model, Node\n"
        "assert 'engine.formats' not in sys.modules; Model([Node('a')]).save(sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path / "a.glb"], check=True)
    assert load(tmp_path / "a.glb").nodes[0].name == "a"
