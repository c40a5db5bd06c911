"""A program frozen by PyInstaller as docs/shipping.md says runs away from its sources."""

import os
import subprocess
import sys
from importlib.metadata import entry_points

import numpy as np
from fbx_files import Fbx
from PIL import Image

PROGRAM = """
import sys
from importlib.util import find_spec
from pathlib import Path

from engine import App, Collider, RigidBody, Text, Transform, World, assets, load

assert sys.frozen and not find_spec("IPython") and not find_spec("pytest")
for name in sys.argv[1:]:
    print(len(load(name).meshes[0].triangles))
print(assets.path("models/crate.obj").is_file())

world = World()
tile = world.spawn(load(Path(__file__).parent / "art/tile.obj"))
ball = world.spawn(Collider.sphere(1), RigidBody(), Transform())
world.spawn(Text("Frozen"))
App(world, size=(160, 120)).run(frames=10)
print(world.get(ball, Transform).y < 0)
"""
TILE = "mtllib tile.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nusemtl red\nf 1 2 3 4\n"
FACET = "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"
# Each module that is analysed takes time, and so does collecting its syntax tree as garbage.
UNUSED = ["pygments", "setuptools", "pkg_resources", "jinja2", "markdown_it", "yaml", "numba.tests"]
PYINSTALLER = "import gc; gc.disable(); from PyInstaller.__main__ import run; run()"


def output_of(*command, **settings):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_frozen_program_loads_models_and_draws(tmp_path):
    hooks = [point.module for point in entry_points(group="pyinstaller40")]
    assert "engine.__pyinstaller" in hooks, "install the engine again, to register its hooks"
    source, elsewhere = tmp_path / "source", tmp_path / "elsewhere"
    (source / "art").mkdir(parents=True)
    (source / "tiles.py").write_text(PROGRAM)
    (source / "art/tile.obj").write_text(TILE)
    (source / "art/tile.mtl").write_text("newmtl red\nKd 1 0 0\n")
    private = os.environ | {
        "PYINSTALLER_CONFIG_DIR": str(tmp_path / "settings"),
        "NUMBA_CACHE_DIR": str(tmp_path / "kernels"),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }
    options = [*(f"--exclude-module={name}" for name in UNUSED), "--add-data", "art:art"]
    output_of(sys.executable, "-c", PYINSTALLER, *options, "tiles.py", cwd=source, env=private)
    (source / "dist/tiles").rename(elsewhere)
    source.rename(tmp_path / "gone")

    fbx = Fbx()
    fbx.mesh(fbx.node("square"))
    fbx.save(tmp_path / "square.fbx")
    (tmp_path / "facet.off").write_text(FACET)
    headless = private | {"SCENE_ENGINE_HEADLESS": "frame.png"}
    printed = output_of(elsewhere / "tiles", "square.fbx", "facet.off", cwd=tmp_path, env=headless)

    assert printed.split() == ["2", "1", "True", "True"]
    with Image.open(tmp_path / "frame.png") as frame:
        red, green, blue = np.array(frame.convert("RGB"), int)[60, 80]
    assert red > 2 * max(green, blue)
