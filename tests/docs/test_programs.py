"""Every example, and the Python of every page, runs with no error and no warning."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from fbx_files import Fbx
from PIL import Image

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.S | re.M)
RUN_WITH_PYTEST = ("testing.md", "tutorial.md")
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if page.name not in RUN_WITH_PYTEST and BLOCK.search(page.read_text("utf-8"))
]
EXAMPLES = sorted(ROOT.glob("examples/*.py"))
IN_A_SMALL_WINDOW = """
import runpy, sys, engine
engine.App.__init__.__kwdefaults__["size"] = 256, 144
runpy.run_path(sys.argv[1], run_name="__main__")
"""
DRIVER_NOTE = re.compile(r"libEGL|MESA|pci id")


def python(folder, *arguments):
    """Run Python in a folder. Warnings that are logged, or raised in threads, show on stderr."""
    done = subprocess.run(
        [sys.executable, "-W", "error", *arguments],
        cwd=folder,
        env=os.environ | {"SCENE_ENGINE_HEADLESS": "last_frame.png"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    complaints = [line for line in done.stderr.splitlines() if not DRIVER_NOTE.match(line)]
    assert done.returncode == 0 and not complaints, done.stdout + done.stderr
    return done.stdout


def code_of(text):
    """A page's blocks as one program, with the page's line numbers."""
    pieces = BLOCK.split(text)
    pieces[::2] = ["\n" * (prose.count("\n") + 1) for prose in pieces[::2]]
    return "".join(pieces)


def assert_shows_something(folder):
    (picture,) = folder.glob("*.png")
    with Image.open(picture) as image:
        brightness = np.array(image.convert("L"), int)
    assert (np.abs(np.diff(brightness)) > 12).sum() > 100  # A bare sky has no edges.


def supply_mixamo_files(folder):
    hero, walk = Fbx(), Fbx()
    hips = hero.bone("mixamorig:Hips")
    hero.skin(hero.mesh(hero.node("body")), {hips: ((0, 0, 0), dict.fromkeys(range(4), 1))})
    hero.save(folder / "hero.fbx")
    strides = {0: (0, 0, 0), 1: (0, 0, 80)}
    walk.keys(walk.take("mixamo.com"), walk.bone("mixamorig:Hips"), "Lcl Translation", strides)
    walk.save(folder / "walk.fbx")


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_example_draws_its_scene(example, tmp_path):
    python(tmp_path, "-c", IN_A_SMALL_WINDOW, example)
    assert_shows_something(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_a_page_runs(page, tmp_path):
    if page.name == "fbx.md":
        supply_mixamo_files(tmp_path)
    program = tmp_path / f"{page.stem}_md.py"
    program.write_text(code_of(page.read_text("utf-8")), "utf-8")
    python(tmp_path, "-c", IN_A_SMALL_WINDOW, program)


def test_the_tutorial_runs_and_its_tests_pass(tmp_path):
    first, *game, tests = BLOCK.findall((ROOT / "docs/tutorial.md").read_text("utf-8"))
    for name, code in {"first.py": first, "gems.py": "\n\n".join(game)}.items():
        (tmp_path / name).write_text(code, "utf-8")
        python(tmp_path, "-c", IN_A_SMALL_WINDOW, name)
        assert_shows_something(tmp_path)
    (tmp_path / "test_gems.py").write_text(tests, "utf-8")
    assert f"{tests.count('def test_')} passed" in python(tmp_path, "-m", "pytest", "-q")


@pytest.mark.parametrize("module", ["warnings", "logging"])
def test_a_warning_fails_a_program(module, tmp_path):
    call = {"warnings": "warn", "logging": "warning"}[module]
    with pytest.raises(AssertionError, match="mind the gap"):
        python(tmp_path, "-c", f"import {module}; {module}.{call}('mind the gap')")
