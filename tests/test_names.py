"""The flat namespace, and the packages that load on first use."""

import importlib
import subprocess
import sys
from pathlib import Path

import pytest

import engine
from engine import Collider, PhysicsSystem, RigidBody, Stage, Transform, World


def test_type_checkers_see_the_names_that_programs_get():
    source = Path(engine.__file__).read_text(encoding="utf-8")
    for home, names in engine._HOMES.items():
        assert f"from engine.{home} import *" in source
        assert sorted(importlib.import_module(f"engine.{home}").__all__) == sorted(names.split())
    assert all(getattr(engine, name) for name in engine.__all__)


def test_a_plain_world_imports_no_feature():
    program = (
        "import sys; from engine import Mesh, World; w = World(); w.spawn(Mesh.cube()); w.step();"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "engine.world" in loaded
    assert not {"engine.animation", "engine.physics", "engine.ui"} & set(loaded)


def test_a_feature_first_used_in_mid_step_runs_in_its_place_in_that_step():
    world, speeds, bodies = World(), [], []

    def drop(world, dt):
        bodies.append(RigidBody())
        world.spawn(Collider.sphere(0.1), bodies[-1], Transform((len(bodies), 0, 0)))

    world.add_system(drop, Stage.FIXED)
    world.add_system(lambda *_: speeds.append(bodies[0].velocity.y), Stage.FIXED, when="after")
    world.step(1 / 60)
    assert speeds == [pytest.approx(-9.81 / 60)]


def test_a_system_can_be_removed_before_its_feature_is_used():
    world = World()
    world.remove_system(PhysicsSystem)
    ball = world.spawn(Collider.sphere(0.1), RigidBody())
    world.step(0.5)
    assert world.get(ball, Transform).y == 0
