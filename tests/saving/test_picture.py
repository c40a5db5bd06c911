"""A saved world looks the same to another process."""

import subprocess
import sys

import numpy as np

from engine import (
    Animator,
    Camera,
    Fog,
    Light,
    Material,
    Mesh,
    ParticleEmitter,
    Renderer,
    Text,
    Transform,
    World,
    assets,
    load,
)

PROGRAM = """
import sys, numpy
from engine import Renderer, World
numpy.save(sys.argv[2], Renderer((96, 64)).render(World.load(sys.argv[1])).color)
"""


def test_a_reloaded_world_renders_the_same_picture_in_a_new_process(tmp_path):
    world = World()
    world.fog = Fog(distance=40)
    world.spawn(Mesh.plane(8), Material(color_map=np.random.default_rng(0).random((8, 8, 3))))
    world.spawn(load(assets.path("models/crate.obj")), Transform((1.2, 0, 0), euler=(30, 0, 0)))
    fox = world.spawn(load(assets.path("models/fox.glb")))
    world.get(fox, Animator).play("run")
    world.spawn(ParticleEmitter(), Transform((-1, 0, 0)))
    world.spawn(Light.sun(), Transform.looking_at((-1, -2, -1)))
    world.spawn(Camera(), Transform.looking_at((0, 0.6, 0), (1, 2, 4)))
    world.spawn(Text("Saved"))
    for _ in range(20):
        world.step()
    world.save(tmp_path / "a.scene")
    subprocess.run(
        [sys.executable, "-c", PROGRAM, tmp_path / "a.scene", tmp_path / "a.npy"], check=True
    )
    with Renderer((96, 64)) as renderer:
        picture = renderer.render(world).color
    assert picture.std() > 20
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), picture)
