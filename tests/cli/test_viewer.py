from pathlib import Path

import numpy as np
import pytest
from virtual_display import SCAN_CODES, eventually, python, virtual_display

from engine import (
    Camera,
    CameraData,
    Clip,
    Material,
    Mesh,
    Model,
    Name,
    Node,
    Outline,
    Part,
    Texture,
    Track,
    Transform,
    testing,
)  # fmt: skip
from engine.cli.preview import Preview
from engine.cli.settings import Settings, parse_angle
from engine.cli.viewer_tools import Identifier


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


def test_a_folder_is_stepped_through_turned_measured_and_photographed(
    display, tmp_path, monkeypatch
):
    monkeypatch.setitem(SCAN_CODES, "f12", 88)
    (folder := tmp_path / "kit" / "more").mkdir(parents=True)
    for file, color in (("../a.glb", "red"), ("c.glb", "blue")):
        tall = Part(Mesh.cube((0.2, 2, 0.2)), Material(color, shading="unlit"))
        Model([Node("post", parts=[tall])]).save(folder / file)
    (folder.parent / "b.glb").write_text("junk")

    def extent(channel):
        """The height and width of what has this pure colour."""
        pixels = display.grab(320, 240)
        pure = (pixels[..., channel] > 200) & (pixels.sum(axis=2) < 300)
        return pure.any(axis=1).sum(), pure.any(axis=0).sum()

    def lit():
        return (display.grab(320, 240).max(axis=2) > 20).sum()

    def press(key, until):
        display.keys(key)
        eventually(until)

    options = "--size", "320x240", "--samples", "0", "--background", "black"
    with display.start("-m", "engine", "view", "kit", *options, cwd=tmp_path) as program:
        display.focus("a.glb")
        eventually(lambda: extent(0)[0] > 100)
        press("h", lambda: lit() < 6000)
        bare = lit()
        press("g", lambda: lit() > bare + 500)
        press("g", lambda: lit() == bare)
        press("right", lambda: extent(0)[0] == 0)  # The bad file shows its error.
        press("right", lambda: extent(2)[0] > 100 and lit() < 6000)
        press("u", lambda: extent(2)[1] > 80)
        press("f12", lambda: [file for file in tmp_path.glob("c.png") if file.stat().st_size])
        display.keys("escape")
        assert program.finish()[0] == 0
    assert Texture(tmp_path / "c.png").size == (320, 240)


def test_a_click_names_a_part_and_a_drag_does_not(world):
    wheel = Node("wheel", parts=[Part(Mesh.cube((2, 1, 1)), Material(name="rubber"))])
    world.spawn(Model([wheel]), Name("car"))
    world.spawn(Camera(), Transform((0, 0, 5)))
    world.add_system(Identifier())
    world.input.click((640, 360))
    world.step()
    (said,) = testing.shown_text(world)
    assert said.splitlines()[:2] == ["car / wheel", "Material: rubber"]
    assert "12 triangles" in said and "2 × 1 × 1 m" in said and any(world.query(Outline))
    world.input.press("mouse_left")
    world.step()
    world.input.move_mouse((1200, 700))
    world.input.release("mouse_left")
    world.step()
    assert testing.shown_text(world) == [said]
    world.input.click()
    world.step()
    assert not testing.shown_text(world) and not any(world.query(Outline))


@pytest.mark.parametrize(
    ("angle", "toward_eye"),
    [("front", (0, 0, 1)), ("right", (1, 0, 0)), ("top", (0, 1, 0)), ("180,30", (0, 0.5, -0.866))],
)
def test_an_angle_places_the_camera(angle, toward_eye):
    model = Model([Node("cube", parts=[Part(Mesh.cube(), Material())])])
    preview = Preview(Settings((Path("a.glb"),), angle=parse_angle(angle)), [model], animate=False)
    forward = preview.world.get(preview.world.main_camera(), Transform).forward
    assert -np.array(forward) == pytest.approx(toward_eye, abs=0.02)
