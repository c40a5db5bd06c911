import numpy as np
import pytest
from virtual_display import eventually, python, virtual_display

from engine import CameraData, Clip, Material, Mesh, Model, Node, Part, Track


@pytest.fixture
def display():
    with virtual_display() as display:
        yield display


def test_the_keys(display, tmp_path):
    part = Part(
        Mesh.cube(), Material("red", shading="unlit"), {"cold": Material("blue", shading="unlit")}
    )
    sizes = {"big": 1, "small": 0.4}
    clips = [
        Clip(name, [Track("cube", "scale", [0], [[size] * 3])]) for name, size in sizes.items()
    ]
    eye = Node("close", position=(0, 0, 0.65), camera=CameraData())
    Model([Node("cube", parts=[part]), eye], clips).save(tmp_path / "cube.glb")

    def share(channel):
        """Of the window, that has this pure colour."""
        pixels = display.grab(320, 240)
        return np.mean((pixels[..., channel] > 200) & (pixels.sum(axis=2) < 330))

    def white_in(rows, columns):
        return (display.grab(320, 240)[rows, columns].min(axis=2) > 200).any()

    def press(key, until):
        display.keys(key)
        eventually(until)

    options = "--size", "320x240", "--samples", "0", "--background", "black"
    with display.start("-m", "engine", "view", tmp_path / "cube.glb", *options) as program:
        display.focus("cube.glb")
        eventually(lambda: share(0) > 0.1 and white_in(slice(200, None), slice(None)))
        press("h", lambda: not white_in(slice(None), slice(None)))
        big = share(0)
        press("n", lambda: 0 < share(0) < big / 4)
        press("f", lambda: share(0) == pytest.approx(big, abs=0.01))
        press("v", lambda: share(2) > 0.1)
        press("s", lambda: white_in(slice(0, 30), slice(200, None)))
        press("s", lambda: not white_in(slice(None), slice(None)))
        press("p", lambda: share(2) > big * 1.5)
        press("c", lambda: share(2) == 1)
        press("d", lambda: share(2) < 1)
        display.keys("escape")
        assert program.finish() == (0, [])


def test_a_bad_file_closes_the_window_with_one_line(display, tmp_path):
    (tmp_path / "bad.glb").write_text("junk")
    result = python(
        "-m", "engine", "view", "bad.glb", "--size", "64", cwd=tmp_path, env=display.env
    )
    assert result.returncode == 1 and result.stderr.startswith("Error: bad.glb")
    assert result.stderr.count("\n") == 1
