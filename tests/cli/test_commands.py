import contextlib
import os
import subprocess
import sys
from dataclasses import dataclass
from typing import get_args

import imageio_ffmpeg
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageSequence
from virtual_display import only_on_linux, python, virtual_display, without_display

from engine import (
    Camera,
    CameraData,
    Clip,
    LightData,
    Material,
    Mesh,
    Model,
    Node,
    Part,
    ParticleEmitter,
    Picture,
    Sprite,
    Track,
    Transform,
    World,
    load,
)  # fmt: skip
from engine.cli import commands, main
from engine.scene.camera import DebugView

SMALL = ("--size", "96x64", "--samples", "0", "--background", "transparent")
RED, GREEN, BLUE = range(3)


@dataclass
class Health:
    points: int = 3


def cube(color, size=1.0, **node):
    part = Part(Mesh.cube(size), Material(color, shading="unlit"))
    part.variants["cold"] = Material("blue", shading="unlit")
    return Node("cube", parts=[part], **node)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    slide = Clip("slide", [Track("cube", "position", [0, 0.4], [(0, 0, 0), (6, 0, 0)])])
    eye = Node("close", position=(0, 0, 0.7), camera=CameraData())
    Model([cube("red"), eye], [slide]).save("red.glb")
    return tmp_path


def run(*args):
    result = CliRunner().invoke(main, args, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def refusal(*args):
    result = CliRunner().invoke(main, args, catch_exceptions=False)
    lines = [line for line in result.output.splitlines() if "first use only" not in line]
    assert result.exit_code == 1 and len(lines) == 1, result.output
    return lines[0]


def picture(*args):
    run("render", *SMALL, *args, "-o", "out.png")
    with Image.open("out.png") as image:
        return np.asarray(image).astype(int)


def columns_of(pixels, channel):
    """Where a colour shows. It must not be cut off by the frame."""
    shown = (
        (pixels[..., channel] > 150) & (pixels[..., :3].sum(axis=2) < 400) & (pixels[..., 3] > 0)
    )
    assert shown.any() and shown.sum() == shown[1:-1, 1:-1].sum()
    return np.flatnonzero(shown.any(axis=0))


def test_help_imports_nothing_heavy():
    imported = python("-X", "importtime", "-m", "engine", "--help")
    assert "render" in imported.stdout
    assert not any(name in imported.stderr for name in ("numpy", "pyglet", "rich", "PIL"))
    assert get_args(DebugView) == commands.DEBUG_VIEWS


def test_models_of_any_size_stand_side_by_side():
    Model([cube("lime", 0.002)]).save("tiny.glb")
    Model([cube("blue", 900, position=(5000, 0, 0))]).save("huge.glb")
    pixels = picture("red.glb", "tiny.glb", "huge.glb")
    red, green, blue = (columns_of(pixels, channel) for channel in (RED, GREEN, BLUE))
    assert red.max() < green.min() and green.max() < blue.min()
    assert min(map(len, (red, green, blue))) > 15


def test_a_model_is_well_lit_whatever_lamps_it_brings():
    grey = Node("cube", parts=[Part(Mesh.cube(), Material("grey"))])

    def middle(*lamps):
        Model([grey, *lamps]).save("lit.glb")
        return picture("lit.glb", "--environment", "none")[32, 48, :3].astype(int)

    bare = middle()
    assert bare.min() > 40
    faint = Node("lamp", position=(1, 2, 4), light=LightData("point", intensity=1e-6))
    behind = Node("lamp", position=(0, 0, -4), light=LightData("point", intensity=50))
    assert np.abs([middle(faint) - bare, middle(behind) - bare]).max() <= 2
    glare = Node("lamp", position=(1, 2, 4), light=LightData("point", intensity=54351))
    assert 40 < middle(glare).min() <= middle(glare).max() < 220


def test_there_is_always_something_to_see():
    square = Mesh([(0, 0, 0), (0, 1, 0), (1, 1, 0), (1, 0, 0)], [(0, 1, 2), (0, 2, 3)])
    for nodes in (
        [Node("facing away", parts=[Part(square, Material())])],
        [cube("red", hidden=True)],
        [cube("red", 0.1, position=(412345.0, 80.0, 5412345.0))],
        [Node("hips"), Node("head", 0, (0, 0.6, 0)), Node("hand", 0, (0.5, 0.3, 0))],
    ):
        Model(nodes).save("odd.glb")
        rows, _ = np.nonzero(picture("odd.glb")[..., 3])
        assert 30 < np.ptp(rows) < 63, nodes[0].name


def test_stills_of_a_clip_share_one_framing():
    start, middle, end, past = (
        columns_of(picture("red.glb", "--clip", "slide", "--time", time), RED).mean()
        for time in ("0", "0.2", "0.4", "9")
    )
    assert start + 15 < middle < end - 15 and past == end


def test_options_change_the_picture():
    assert columns_of(picture("red.glb", "--variant", "cold"), BLUE).size
    assert picture("red.glb", "--camera", "close")[..., 3].all()
    assert picture("red.glb", "--background", "#123456")[0, 0].tolist() == [18, 52, 86, 255]
    assert (picture("red.glb", "--debug", "normals") != picture("red.glb")).any()


def test_a_gif_follows_the_clip():
    run("render", "red.glb", *SMALL, "--clip", "slide", "--fps", "15", "-o", "out.gif")
    with Image.open("out.gif") as gif:
        frames = [
            (f.info["duration"], np.array(f.convert("RGBA"), int))
            for f in ImageSequence.Iterator(gif)
        ]
    lefts = [columns_of(pixels, RED).min() for _, pixels in frames]
    assert len(frames) == 6 and sum(ms for ms, _ in frames) == 400 and (np.diff(lefts) > 0).all()


def test_an_mp4_of_odd_size():
    Model([cube("red")]).save("still.glb")
    run("render", "still.glb", "--size", "65x49", "--duration", "0.2", "-o", "-out.mp4")
    decode = ["-i", "./-out.mp4", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    raw = subprocess.run(
        [imageio_ffmpeg.get_ffmpeg_exe(), *decode], capture_output=True, check=True
    )
    frames = np.frombuffer(raw.stdout, np.uint8).reshape(5, 50, 66, 3).astype(int)
    assert (frames[:, 25, 33, RED] > 200).all() and np.abs(frames[0] - frames[1]).max() > 100


def test_a_scene_is_drawn_through_its_own_camera():
    world = World()
    world.spawn(Mesh.cube(), Material("lime", shading="unlit"), Transform((1.5, 0, 0)))
    world.spawn(Camera(), Transform((0, 0, 6)))
    world.spawn(Health())
    world.save("level.scene")
    (warning,) = python("-m", "engine", "info", "level.scene").stderr.splitlines()
    assert warning.startswith("Warning: ") and "Health" in warning
    assert columns_of(picture("level.scene"), GREEN).min() > 52
    assert "Mesh" in run("info", "level.scene")
    assert "shown alone" in refusal("render", "level.scene", "red.glb")


def test_mistakes_are_one_line(folder):
    (folder / "bad.obj").write_text("v 0 0 0\nf 1 2 3\n")
    assert "bad.obj:2" in refusal("info", "bad.obj")
    assert "none.glb: no such file" in refusal("render", "none.glb")
    assert "'slide'" in refusal("render", "red.glb", "--clip", "walk")
    assert "'close'" in refusal("render", "red.glb", "--camera", "far")
    assert "'cold'" in refusal("render", "red.glb", "--variant", "hot")
    assert "no such file" in refusal("render", "red.glb", "--environment", "sky.hdr")
    assert ".gif" in refusal("render", "red.glb", "-o", "out.txt")
    assert "cannot be written" in refusal("render", "red.glb", *SMALL, "-o", "red.glb/out.png")
    assert "limit" in refusal("render", "red.glb", "--duration", "1e9", "-o", "out.gif")
    assert sorted(path.name for path in folder.iterdir()) == ["bad.obj", "red.glb"]


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    assert "scene-engine[video]" in refusal("render", "red.glb", "-o", "out.mp4")


def test_no_output_replaces_an_input(folder):
    Image.new("RGB", (2, 2), "red").save("wood.png")
    (folder / "a.mtl").write_text("newmtl m\nmap_Kd wood.png\n")
    (folder / "a.obj").write_text("mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    link = os.link if os.name == "nt" else os.symlink  # A symbolic one needs a privilege there.
    link("wood.png", folder / "link.png")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for output in ("wood.png", "link.png"):
        assert "being drawn" in refusal("render", "a.obj", "-o", output)
    assert "read from this file" in refusal("convert", "a.obj", "./a.obj")
    assert before == {path: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("kind", [Sprite, ParticleEmitter, Picture])
def test_no_output_replaces_the_picture_of_a_component(folder, kind):
    Image.new("RGB", (2, 2), "red").save(f"{kind.__name__}.png")
    world = World()
    world.spawn(kind(texture=f"{kind.__name__}.png"))
    world.save("a.scene")
    assert "being drawn" in refusal("render", "a.scene", "-o", f"{kind.__name__}.png")


@only_on_linux
def test_view_without_a_display_writes_a_new_png(folder):
    (folder / "red.png").write_text("mine")
    result = python("-m", "engine", "view", "red.glb", *SMALL)
    assert result.returncode == 0 and str(folder / "red-2.png") in result.stdout
    with Image.open("red-2.png") as image:
        assert image.size == (96, 64) and (folder / "red.png").read_text() == "mine"


def test_convert_says_what_is_lost():
    assert "Warning: out.obj" in run("convert", "red.glb", "out.obj")
    assert tuple(load("out.obj").bounds.size) == (1, 1, 1)


def test_info():
    text = run("info", "red.glb")
    for part in ("12 triangles", "1 x 1 x 1 m", "close  (camera)", "slide: 0.400 s", "#ff0000"):
        assert part in text


def test_info_prints_names_as_text_and_deep_trees_narrowly():
    chain = [Node(f"n{i}", i - 1) for i in range(900)]
    Model([*chain, Node("[red]x[/] \x1b[2J\n名")]).save("deep.glb")
    text = run("info", "deep.glb")
    assert "  [red]x[/] \\x1b[2J\\n名\n" in text and "[depth 899] n899" in text
    assert "\n  n0\n    n1\n" in text and len(text) < 900 * 80
    plain = python(
        "-m", "engine", "info", "deep.glb", env=without_display(PYTHONIOENCODING="cp1252")
    )
    assert plain.returncode == 0 and "\\u540d" in plain.stdout


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pty")
def test_progress_shows_on_a_terminal():
    reader, terminal = os.openpty()
    command = [sys.executable, "-m", "engine", "info", "red.glb"]
    env = without_display(TERM="xterm", COLUMNS="100")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=env) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(reader, 4096):
                shown += chunk
        os.close(reader)
        assert b"100%" in shown and b"Nodes (2)" in process.stdout.read()


def test_doctor_tries_what_it_reports(folder):
    (folder / "watchfiles.py").write_text("raise ImportError('DLL load failed')")
    with virtual_display() as display:
        result = python("-m", "engine", "doctor", env=display.env)
    said = {line[:18].strip(": "): line[18:] for line in result.stdout.splitlines()}
    assert said["Cache folder"].startswith(os.environ["SCENE_ENGINE_CACHE"]) and said["Back end"]
    assert "DLL load failed" in said["Extra reload"] and said["Extra exr"].startswith("OpenEXR")
    assert (said["Display"], said["Test picture"]) == ("a window opens", "right")


@only_on_linux
def test_doctor_says_how_to_get_a_driver():
    broken = python(
        "-m", "engine", "doctor", env=without_display(__EGL_VENDOR_LIBRARY_FILENAMES="/")
    )
    assert broken.returncode == 1 and "libegl1" in broken.stderr.splitlines()[-1]


def test_a_first_compilation_outside_a_load_is_announced(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    monkeypatch.setenv("SCENE_ENGINE_CACHE", str(tmp_path / "imports"))
    sky, box = tmp_path / "sky.hdr", tmp_path / "box.glb"
    sky.write_bytes(b"#?RADIANCE\n\n-Y 2 +X 4\n" + b"\x80" * 32)
    Model([Node("box", parts=[Part(Mesh.cube(), Material())])]).save(box)
    arguments = "render", box, *SMALL, "--environment", sky, "-o", tmp_path / "box.png"
    told = [python("-m", "engine", *map(str, arguments)).stderr for _ in range(2)]
    assert [text.count("first use only") for text in told] == [1, 0]
