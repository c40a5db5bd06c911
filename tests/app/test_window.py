"""Real windows, in subprocesses: pyglet chooses its back end once in a process."""

import subprocess
import textwrap

import numpy as np
import pytest
from PIL import Image as Pillow
from virtual_display import eventually, only_on_linux, python, virtual_display, without_display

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
from engine.input.controls import CONTROLS

def report(world, dt):
    global size
    controls = world.input
    assert dt <= 0.1
    if controls.size != size:
        size = controls.size
        print("size", *map(round, size))
    for name in sorted(CONTROLS):
        if controls.pressed(name):
            print("down", name, *map(round, controls.mouse))
        if controls.released(name):
            print("up", name)
        if controls.repeated(name) and not controls.pressed(name):
            print("again", name)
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
    if controls.pressed("l"):
        print("labels", *map(controls.label, ("move", "1", "left_bracket")))
    if controls.pressed("q"):
        world.emit(Quit())

world.add_system(report)
App(world, title="reporter", size=(200, 150), samples=0, record="input.jsonl").run()
print("ended")
"""


@pytest.fixture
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
        display.move(20, 20)
        display.keys("r")
        running.expect("ready")
        display.move(27, 20)
        running.expect("motion False 7 0")
        display.keys("w")
        running.expect("waiting")
        display.move(150, 100)
        display.keys("+mouse_left")
        display.move(160, 105)
        display.keys("-mouse_left")
        flag.touch()
        assert running.expect("motion") == "True 10 5"


def test_devices_reach_the_world(display, tmp_path):
    with display.start(*script(REPORTER), cwd=tmp_path) as program:
        assert program.expect("size") == "200 150"
        display.focus("reporter")
        for button in ("mouse_right", "mouse_middle", "mouse_4", "mouse_5"):
            display.click(30, 40, button)
            assert program.expect("down") == f"{button} 30 40"
        display.scroll()
        assert program.expect("wheel") == "1.0"
        display.click(190, 140)
        assert program.expect("clicked") == "True"
        display.keys("escape", "+left_shift", "w", "-left_shift")  # Escape closes nothing.
        assert program.expect("text") == "W"

        keys = "num_enter enter print_screen num_4 left right_ctrl right_shift backslash f1"
        for key in keys.split():
            display.keys(key)
            program.expect(f"down {key} ")
            program.expect(f"up {key}")
        display.keys("equal")
        program.expect("down plus")
        for _ in range(2):  # It comes up as "!".
            display.keys("+1", "+left_shift", "-1", "-left_shift")
            program.expect("down 1")
            program.expect("up 1")

        display.keys("+w")
        program.expect("down w")
        program.expect("again w", meanwhile=lambda: display.keys("+w"))
        display.unfocus()
        program.expect("up w")
        display.keys("-w")
        display.focus("reporter")
        display.keys("w")
        program.expect("down w")

        display.resize(300, 120)
        assert program.expect("size") == "300 120"
        eventually(lambda: is_red(display.grab(300, 120)[:10, 280:]))

        display.move(50, 50)
        display.keys("+c")
        program.expect("down c")
        display.keys("-c")
        program.expect("captured")
        for stroke in ("+mouse_right", "-mouse_right") * 2:  # Further than the window is wide.
            display.keys(stroke)
            program.expect("down mouse_right" if stroke[0] == "+" else "up mouse_right")
            display.move_by(80, 0)
            program.expect("motion 5 3", meanwhile=lambda: display.move_by(5, 3))  # Unaccelerated.
        display.resize(130, 50)
        assert program.expect("size") == "130 50"
        for _ in range(3):
            program.expect("motion -5 -3", meanwhile=lambda: display.move_by(-5, -3))
        display.keys("q")
        program.expect("ended")
        assert program.finish() == (0, [])

    replayed, presses = World(), []
    replayed.add_system(lambda world, dt: presses.append(world.input.pressed("w")))
    Recording.load(tmp_path / "input.jsonl").replay(replayed)
    assert sum(presses) == 3


@only_on_linux
def test_keys_go_by_position_and_are_labelled_by_layout(display, tmp_path):
    labels = {"fr": "Q/D/S/Z & ^", "ru": "Ф/В/Ы/Ц 1 Х"}  # noqa: RUF001
    with display.start(*script(REPORTER), cwd=tmp_path) as program:
        display.focus("reporter")
        display.keys("l")  # A keyboard's first key resets the server's layout.
        program.expect("labels A/D/S/W 1 [")
        for layout, expected in labels.items():
            subprocess.run(["setxkbmap", layout], env=display.env, check=True)
            program.expect(f"labels {expected}", meanwhile=lambda: display.keys("l"))
            display.keys("w")
            program.expect("down w")


def test_typing_keeps_joiners_and_wide_spaces_but_no_control_character(display):
    typed = ["\u0645\u200c\u06cc", "\xa0", "\u3000", "\r", "\x03", "\ud83d", "\ude00"]
    program = f"""
    app = App(world, size=(64, 64), samples=0)
    world.after(0, lambda: [app.window.dispatch_event("on_text", each) for each in {typed!a}])
    world.add_system(lambda world, dt: print(end=ascii(world.input.text).strip("'")))
    app.run(frames=4)
    """
    result = python(*script(program), env=display.env)
    assert result.stdout == r"\u0645\u200c\u06cc\xa0\u3000\U0001f600", result.stderr


def test_the_keys_and_the_clipboard_are_the_systems(display):
    program = """
    def look(world, dt):
        if not world.clock.steps % 2:
            world.input.clipboard = "déjà vu"
        print(world.input.label("move"), ascii(app.window.get_clipboard_text()))
        app.window.set_clipboard_text("pasted")
        print(world.input.clipboard)

    world.add_system(look)
    (app := App(world, size=(64, 64), samples=0)).run(frames=2)
    """
    lines = python(*script(program), env=display.env).stdout.splitlines()
    assert "A/D/S/W " + ascii("déjà vu") in lines and lines[1::2] == ["pasted"] * 2


@pytest.mark.parametrize("ending", ["close", "interrupt", "interrupt a stuck system"])
def test_every_ending_unwinds_python(display, tmp_path, ending):
    program = f"""
    import signal, threading, time
    def report(world, dt):
        if world.clock.steps == 2:
            print("running")
            if {ending != "close"}:
                threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
            while {"stuck" in ending}:
                time.sleep(0.01)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    world.add_system(report)
    try:
        App(world, title="ending", size=(160, 64), samples=0, record="input.jsonl").run()
        print("ended by close")
    except KeyboardInterrupt:
        print("ended by interrupt")
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    """
    with display.start(*script(program), cwd=tmp_path) as running:
        running.expect("running")
        if ending == "close":
            display.focus("ending")
            display.close_window()
        assert running.finish() == (0, [f"ended by {ending.split()[0]}"])
    assert len(Recording.load(tmp_path / "input.jsonl").steps) >= 2


def test_frames_wait_for_the_screen_and_that_costs_no_quality(display):
    program = """
    import time
    from engine.app.loop import refresh_period

    def watch(world, dt):
        moments.append(time.perf_counter())
        if len(moments) == 1:
            print(refresh_period(app.window))
            app.renderer.draw = lambda world: None
            app.renderer.set_quality = print
        elif len(moments) == 20:
            app.window.flip = lambda: time.sleep(0.06)

    moments = []
    world.add_system(watch)
    (app := App(world, size=(64, 64), samples=0, min_fps=20)).run(frames=32)
    print((moments[19] - moments[0]) / 19)
    """
    period, frame = map(float, python(*script(program), env=display.env).stdout.split())
    assert frame > 0.9 * period > 0


def test_broken_gamepads_cost_only_themselves(display):
    program = """
    import sys
    from engine.app import gamepads
    gamepads._manager = lambda: sys.no_such_function
    App(world, size=(64, 64), samples=0).run(frames=3)
    print(world.clock.steps)
    """
    result = python(*script(program), env=display.env)
    assert result.stdout == "3\n" and result.stderr.startswith("gamepads will not work: Attr")


@only_on_linux
def test_hidpi(tmp_path):
    with virtual_display() as display:
        dpi = ["-f", "RESOURCE_MANAGER", "8s", "-set", "RESOURCE_MANAGER", "Xft.dpi: 192"]
        subprocess.run(["xprop", "-root", *dpi], env=display.env, check=True)
        with display.start(*script(REPORTER), cwd=tmp_path) as program:
            assert program.expect("size") == "200 150"
            display.focus("reporter")
            display.click(60, 80)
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
        return np.abs(display.grab(200, 200)[2 * row, 2 * column] - color).max() < 8

    square(0)
    shader("vec3(0, 0, 1)")
    Pillow.new("RGB", (4, 4), "red").save(tmp_path / "a.png")
    source = script("""
        world.spawn(load("a.obj"))
        for x, look in ((-0.5, {"color_map": "a.png"}), (0.5, {"shader": Shader("a.glsl")})):
            world.spawn(Mesh.cube(), Material(shading="unlit", **look), Transform((x, -0.5, 0)))
        world.spawn(Camera.orthographic(2, tone_map="none"), Transform((0, 0, 5)))
        App(world, title="reloading", size=(200, 200), samples=0, reload=True).run()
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


@only_on_linux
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
