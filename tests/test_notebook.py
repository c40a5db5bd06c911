"""What a notebook does with worlds: showing, orbiting, and running cells again."""

import io
import pickle
import sys
import types

import pytest
from PIL import Image

from engine import Camera, Material, Mesh, Model, Node, Part, Transform, World, live_view

RED = Material("red", shading="unlit")


def test_a_world_or_a_model_shows_as_its_picture():
    model, world = Model([Node("cube", parts=[Part(Mesh.cube(), RED)])]), World()
    world.spawn(model)
    for subject in (model, world):
        with Image.open(io.BytesIO(subject._repr_png_())) as image:
            assert image.getpixel((320, 180))[:3] == (255, 0, 0)


def test_a_live_view_orbits_and_leaves_the_world_alone():
    def send(kind, **more):
        view.handle_event({"type": kind, "x": 0, "y": 0, "buttons": (), **more})
        return (view.get_frame()[..., :3] == (255, 0, 0)).all(axis=2)

    world = World()
    world.spawn(Mesh.cube(), RED, Transform(scale=(2, 1, 0.5)))
    world.spawn(Camera(), pose := Transform((0, 0, 8)))
    view = live_view(world)
    front = send("resize", width=40, height=30, ratio=2)
    assert front.shape == (60, 80) and (send("pointer_move", x=9) == front).all()
    send("pointer_down", buttons=(1,))
    side = send("pointer_move", x=300, buttons=(1,))  # A quarter turn.
    send("pointer_up", x=300)
    assert side.any(axis=0).sum() < front.any(axis=0).sum() / 2.5
    assert send("wheel", dy=-400).sum() > 2 * side.sum()
    assert tuple(pose.position) == (0, 0, 8) and not world.clock.steps
    view.close()


@pytest.mark.parametrize(
    "head",
    [
        "@dataclass\nclass Health:\n    points: float = 1.0",
        "@dataclass(slots=True)\nclass Health:\n    points: float = 1.0",
        "class Health(Component):\n    points: float = 1.0",
        "class Health(Packed):\n    points = Column(1.0)",
        "class Health(Camera, kw_only=True):\n    points: float = 1.0",
    ],
)
def test_a_cell_that_defines_a_component_can_run_again(head, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "cells", cells := types.ModuleType("cells"))
    exec("from dataclasses import dataclass\nfrom engine import *\n" + head, vars(cells))
    world, old, gone = World(), cells.Health, []
    hero = world.spawn(old(points=5))
    world.watch(old, removed=lambda entity, health: gone.append(health.points))
    assert len(list(world.query(old))) == 1

    more = "armour = Column(2.0)" if "Packed" in head else "armour: float = 2.0"
    exec(f"{head}\n    {more}", vars(cells))
    other = world.spawn(cells.Health(points=7))
    for cls in (old, cells.Health):
        assert {e: (h.points, h.armour) for e, h in world.query(cls)} == {
            hero: (5, 2),
            other: (7, 2),
        }
    world.save(tmp_path / "a.scene")
    for copy in (
        World.load(tmp_path / "a.scene", [cells.Health]),
        pickle.loads(pickle.dumps(world)),
    ):
        assert copy.get(hero, cells.Health).points == 5
    late = world.spawn(old(points=9))
    assert world.get(late, old).points == 9
    world.despawn(hero)
    assert gone == [5]
