"""Real windows, in subprocesses: pyglet chooses its back end once in a process."""

import subprocess
import textwrap

import numpy as np
import pytest
from PIL import Image as Pillow
from virtual_display import eventually, python, virtual_display, without_display

from engine import Recording, World

PRELUDE = """
from engine import *
world = World()
world.environment = Environment(background="black")
"""
REPORTER = """
button = world.spawn(Button("Go", anchor="bottom_right", size=(60, 40), margin=0))
world.spawn(Picture(color="red", size=(20, 10), anchor="top_right", margin=0))
world.on(Clicked, lambda event: print("clicked", event.entity == button))
size = None

def report(world, dt):
    global size
    controls = world.input
    assert dt <= 0.1
    if controls.size != size:
        size = controls.size
        print("size", *map(round, size))
    for name in ("w", "1", "shift", "escape", "mouse_left", "mouse_right"):
        if controls.pressed(name):
            print("down", name, *map(round, controls.mouse))
        if controls.released(name):
            print("up", name)
    if controls.wheel:
        print("wheel", controls.wheel)
    if controls.text:
        print("text", controls.text)
    if controls.captured and controls.mouse_delta.x:
        print("motion", *map(round, controls.mouse_delta))
    if controls.pressed("c"):
        controls.captured = True
    elif controls.released("c"):
        print("captured")
    if controls.pressed("q"):
        world.emit(Quit())

world.add_system(report)
App(world, title="reporter", size=(200, 150), samples=0, record="input.jsonl").run()
print("ended")
"""


@pytest.fixture(scope="module")
def display():
    with virtual_display() as display:
        yield display


def script(text):
    return "-c", PRELUDE + textwrap.dedent(text)


def is_red(pixels):
    return bool((pixels == (255, 0, 0)).all())


def test_the_way_to_a_press_is_not_part_of_the_drag(display, tmp_path):
    program = """
    def report(world, dt):
        if (controls := world.input).mouse_delta.x:
            print("motion", controls.down("mouse_left"), *map(round, controls.mouse_delta))
        if controls.pressed("r"):
            print("ready")
        if controls.pressed("w"):
            print("waiting")
            while not Path(flag).exists():  # So that all of the drag falls within one frame.
                time.sleep(0.01)

    world.add_system(report)
    App(world, title="dragged", size=(200, 150), samples=0).run()
    """
    setup = f"import time; from pathlib import Path; flag = {str(flag := tmp_path / 'go')!r}"
    with display.start(*script(setup + textwrap.dedent(program))) as running:
        display.focus("dragged")
        display.xdotool("mousemove", 20, 20, "key", "r")
        running.expect("ready")
        display.xdotool("mousemove", 27, 20)
        running.expect("motion False 7 0")
        display.xdotool("key", "w")
        running.expect("waiting")
        display.xdotool("mousemove", 150, 100, "mousedown", 1, "mousemove", 160, 105, "mouseup", 1)
        flag.touch()
        assert running.expect("motion") == "True 10 5"


def test_devices_reach_the_world(display, tmp_path):
    with display.start(*script(REPORTER), cwd=tmp_path) as program:
        assert program.expect("size") == "200 150"
        window, do = display.focus("reporter"), display.xdotool
        do("mousemove", 30, 40, "click", 3)
        assert program.expect("down") == "mouse_right 30 40"
        do("click", 4)
        assert program.expect("wheel") == "1.0"
        do("mousemove", 190, 140, "click", 1)
        assert program.expect("clicked") == "True"
        do("key", "Escape", "key", "shift+w")  # Escape is the game's: it closes nothing.
        assert program.expect("text") == "W"

        for _ in range(2):  # It comes up as "!".
            do("keydown", 10, "keydown", "Shift_L", "keyup", 10, "keyup", "Shift_L")
            program.expect("down 1")
            program.expect("up 1")

        do("keydown", "w")
        program.expect("down w")
        do("windowfocus", do("search", "--maxdepth", 0, "--name", "")[0], "mousemove", 700, 500)
        program.expect("up w")
        do("keyup", "w", "windowfocus", "--sync", window, "key", "w")
        program.expect("down w")

        do("windowsize", window, 300, 120)
        assert program.expect("size") == "300 120"
        eventually(lambda: is_red(display.grab(300, 120)[:10, 280:]))

        do("mousemove", 50, 50, "keydown", "c", "sleep", 0.3, "keyup", "c")
        program.expect("captured")
        do("sleep", 0.3, "mousemove_relative", 1, 0, "sleep", 0.3)  # pyglet drops the first.
        for _ in range(6):  # Further than the window is wide.
            do("mousemove_relative", 70, 5)
            while program.expect("motion") != "70 5":
                pass
        do("key", "q")
        program.expect("ended")
        assert program.finish() == (0, [])

    replayed, presses = World(), []
    replayed.add_system(lambda world, dt: presses.append(world.input.pressed("w")))
    Recording.load(tmp_path / "input.jsonl").replay(replayed)
    assert sum(presses) == 3


def test_hidpi(tmp_path):
    with virtual_display() as display:
        dpi = ["-f", "RESOURCE_MANAGER", "8s", "-set", "RESOURCE_MANAGER", "Xft.dpi: 192"]
        subprocess.run(["xprop", "-root", *dpi], env=display.env, check=True)
        with display.start(*script(REPORTER), cwd=tmp_path) as program:
            assert program.expect("size") == "200 150"
            display.focus("reporter")
            display.xdotool("mousemove", 60, 80, "click", 1)
            assert program.expect("down") == "mouse_left 30 40"
            eventually(lambda: is_red(display.grab(400, 300)[:20, 360:]))
            assert not display.grab(400, 300)[20:40, 360:].any()


def test_windows_and_renderers_follow_each_other(display):
    result = python(
        *script("""
        world.spawn(Mesh.cube(), Material("lime", shading="unlit"))
        other, steps = World(), []
        other.add_system(lambda world, dt: steps.append(world.main_camera()))
        world.add_system(lambda world, dt: world.emit(PlaySound(Sound([0.5] * 99))))
        before = world.entities()
        app = App(world, size=(64, 64), samples=0)
        app.run(frames=2)
        assert world.entities() == before and world.clock.steps == 2 and app.window is None
        with Renderer((32, 32)) as renderer:
            first = renderer.render(world).color
            world.add_system(lambda world, dt: world.emit(SwitchWorld(other)))
            app.run(frames=3)
            assert (renderer.render(world).color == first).all() and first[16, 16, 1] > 200
        assert app.world is other and world.clock.steps == 3
        assert len(steps) == 2 and steps[1] is not None
        other.add_system(lambda world, dt: 1 / 0)
        try:
            app.run()
        except ZeroDivisionError:
            import pyglet
            print(len(pyglet.app.windows))
        """),
        env=display.env,
    )
    assert (result.stdout, result.stderr) == ("0\n", "")


def test_edited_files_show_in_the_window(display, tmp_path):
    def square(left):
        corners = f"v {left} 0 0\nv {left + 1} 0 0\nv {left + 1} 1 0\nv {left} 1 0\n"
        (tmp_path / "new.tmp").write_text(f"o square\n{corners}f 1 2 3 4\n")
        (tmp_path / "new.tmp").replace(tmp_path / "a.obj")  # As editors save.

    def shader(color):
        (tmp_path / "a.glsl").write_text(f"void surface(inout Surface s) {{ s.color = {color}; }}")

    def shows(row, column, color):
        return np.abs(display.grab(100, 100)[row, column] - color).max() < 8

    square(0)
    shader("vec3(0, 0, 1)")
    Pillow.new("RGB", (4, 4), "red").save(tmp_path / "a.png")
    source = script("""
        world.spawn(load("a.obj"))
        for x, look in ((-0.5, {"color_map": "a.png"}), (0.5, {"shader": Shader("a.glsl")})):
            world.spawn(Mesh.cube(), Material(shading="unlit", **look), Transform((x, -0.5, 0)))
        world.spawn(Camera.orthographic(2, tone_map="none"), Transform((0, 0, 5)))
        App(world, title="reloading", size=(100, 100), samples=0, reload=True).run()
    """)
    with display.start(*source, cwd=tmp_path) as program:
        display.focus("reloading")
        eventually(lambda: shows(75, 25, (255, 0, 0)) and shows(75, 75, (0, 0, 255)))
        assert shows(25, 25, 0) and not shows(25, 75, 0)
        square(-1)
        shader("vec3(1, 1, 0)")
        Pillow.new("RGB", (8, 2), "lime").save(tmp_path / "a.png")
        eventually(lambda: shows(75, 25, (0, 255, 0)) and shows(75, 75, (255, 255, 0)))
        eventually(lambda: shows(25, 75, 0) and not shows(25, 25, 0))

        (tmp_path / "a.obj").write_text("v 0 0 0\nf 1 2 9\n")
        assert "a.obj:2" in program.expect("not reloaded:")
        (tmp_path / "a.png").write_text("junk")
        assert "a.png" in program.expect("not reloaded:")
        shader("oops")
        eventually(lambda: "a.glsl" in program.expect(""))
        assert shows(75, 25, (0, 255, 0)) and shows(75, 75, (255, 255, 0)) and not shows(25, 25, 0)
        square(0)
        eventually(lambda: shows(25, 25, 0))


def test_no_display_is_a_context_error():
    result = python(*script("App(world).run()"))
    assert "ContextError: there is no display" in result.stderr.splitlines()[-1]


def test_headless_runs_a_second_and_saves_the_last_frame(tmp_path):
    result = python(
        *script("""
        world.spawn(Mesh.cube(), paint := Material("red", shading="unlit"))
        world.add_system(lambda world, dt: world.time > 0.9 and setattr(paint, "color", "blue"))
        App(world, size=(48, 32)).run()
        print(round(world.time, 3))
        """),
        env=without_display(SCENE_ENGINE_HEADLESS=str(tmp_path / "out.png")),
    )
    assert (result.stdout, result.stderr) == ("1.0\n", "")
    with Pillow.open(tmp_path / "out.png") as picture:
        red, _, blue, _ = picture.getpixel((24, 16))
        assert picture.size == (48, 32) and blue > 200 and red < 60
