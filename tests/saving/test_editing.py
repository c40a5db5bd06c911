"""What an editor needs: nothing is lost through a save, and an edit changes little."""

import difflib
import sys
from dataclasses import dataclass

import pytest
from scene_samples import Enemy, Holder, robot, showcase

from engine import Material, Mesh, Transform, World
from engine.ecs import plugin


def test_what_is_not_known_is_kept_through_a_save(tmp_path, monkeypatch):
    @dataclass
    class Score:
        points: int = 0

    world, shared = showcase(robot()), Holder([Mesh.cube(), {1: Enemy()}, tmp_path / "a.txt"])
    world.spawn(shared)
    world.spawn(shared, Transform())
    world.resource(Score).points = 3
    world.add_plugin(plugin.Plugin("quests", save=lambda _: {"done": (1, 2)}, load=print))
    world.save(path := tmp_path / "a.scene")
    before = path.read_text("utf-8")
    monkeypatch.delitem(plugin.PLUGINS, "quests")
    monkeypatch.setattr(sys.modules["engine.saving.catalog"], "_remembered", {})
    loaded = World.load(path, keep_unknown=True)
    assert not list(loaded.query(Enemy))
    loaded.save(path)
    assert path.read_text("utf-8") == before
    loaded.clone(loaded.find("enemy"))
    loaded.save(path)
    assert path.read_text("utf-8").count('"scene_samples.Enemy":') == 2


@pytest.mark.parametrize("reloaded", [False, True])
def test_a_new_asset_renames_no_other(tmp_path, reloaded):
    world, path = World(), tmp_path / "a.scene"
    first = world.spawn(Transform())
    for number in range(20):
        world.spawn(Material(roughness=number / 20))
    world.save(path)
    before = path.read_text("utf-8").splitlines()
    world = World.load(path) if reloaded else world
    world.add(first, Material("red"))
    world.save(path)
    diff = difflib.ndiff(before, path.read_text("utf-8").splitlines())
    assert [line[0] for line in diff if line[0] in "+-"] == ["+"] * 5
