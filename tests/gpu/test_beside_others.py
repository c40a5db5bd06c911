"""Rendering beside other toolkits' contexts, and from many threads."""

import os
from concurrent.futures import ThreadPoolExecutor

from virtual_display import only_on_linux, python, virtual_display

from engine import Environment, Renderer, World

# `theirs` clears its window with a colour that was set before we drew, and never switches back.
BESIDE = """
import pyglet
pyglet.options.headless = {headless}
from pyglet import gl
from engine import Environment, Renderer, World

config = gl.Config(major_version=3, minor_version=3, buffer_size=24, double_buffer=True)
theirs, world = pyglet.window.Window(8, 8, config=config), World()

def pixel():
    found = (gl.GLubyte * 4)()
    gl.glReadPixels(4, 4, 1, 1, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, found)
    return list(found)[:3]

def interrupted_by(work):
    for shade in range(0, 250, 25):
        gl.glClearColor(0, shade / 255, 0, 1)
        world.environment = Environment(background=(shade / 255, 0, 0))
        assert work() == [shade, 0, 0]
        assert gl.current_context is theirs.context
        theirs.clear()
        assert pixel() == [0, shade, 0]

with Renderer((8, 8)) as renderer:
    interrupted_by(lambda: renderer.render(world).color[4, 4, :3].tolist())
"""
OUR_WINDOW = """
from engine.gpu import open_window
from engine.render import WindowRenderer

def in_our_window():
    drawer.draw(world)
    with ours.current():
        found = pixel()
    ours.flip()
    return found

ours = open_window((8, 8), "ours", vsync=False)
drawer = WindowRenderer(ours)
interrupted_by(in_our_window)
drawer.close()
ours.close()
with Renderer((8, 8)) as renderer:
    interrupted_by(lambda: renderer.render(world).color[4, 4, :3].tolist())
"""


def desktop_gl(environment):
    """pyglet's own windows need it, even while the suite runs on ES."""
    return {k: v for k, v in environment.items() if k != "MESA_GL_VERSION_OVERRIDE"}


def test_pyglets_window_keeps_its_context_beside_a_renderer_and_a_window_of_ours():
    with virtual_display() as display:
        code = BESIDE.format(headless=False) + OUR_WINDOW
        result = python("-c", code, env=desktop_gl(display.env))
    assert result.returncode == 0, result.stderr


@only_on_linux
def test_another_egl_context_stays_current():
    result = python("-c", BESIDE.format(headless=True), env=desktop_gl(os.environ))
    assert result.returncode == 0, result.stderr


def test_the_first_thread_may_end_and_pyglet_is_left_alone():
    code = """
import sys, threading
from engine import Mesh, Renderer, World
def job():
    world = World()
    cube = world.spawn(Mesh.cube())
    with Renderer((16, 16)) as renderer:
        print(renderer.render(world, ids=True).ids[8, 8] == cube)
for _ in range(2):
    thread = threading.Thread(target=job)
    thread.start()
    thread.join()
job()
print("pyglet" not in sys.modules)
"""
    result = python("-c", code)
    assert result.stdout.split() == ["True"] * 4, result.stderr


def test_threads_that_render_at_once_each_get_their_own_picture():
    worlds = [World() for _ in range(4)]
    for shade, world in enumerate(worlds):
        world.environment = Environment(background=(shade / 255, 0, 0))

    def shades(world):
        with Renderer((4, 4)) as renderer:
            return {int(renderer.render(world).color[0, 0, 0]) for _ in range(20)}

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(shades, worlds)) == [{0}, {1}, {2}, {3}]
