"""Getting a context, or a message that says what to install."""

import os
import subprocess
import sys

from virtual_display import python, virtual_display

from engine.gpu import driver_report

RENDER = """
from engine import ContextError, Environment, Renderer, World
world = World()
world.environment = None
try:
    print(Renderer((2, 2)).render(world).color[0, 0].tolist())
except ContextError as error:
    print("ContextError:", error)
"""


def run(code, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "DISPLAY"} | variables
    result = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


if sys.platform == "linux":

    def test_a_dead_display_falls_back_to_egl():
        assert run(RENDER, DISPLAY="no display") == "[0, 0, 0, 255]"

    def test_a_display_serves_where_there_is_no_egl(tmp_path):
        code = RENDER + "import engine.gpu; print(engine.gpu.driver_report()['Back end'])"
        with virtual_display() as display:
            none = str(tmp_path / "none.json")
            said = run(code, DISPLAY=display.name, __EGL_VENDOR_LIBRARY_FILENAMES=none)
        assert said.splitlines() == ["[0, 0, 0, 255]", "GLX"]

    def test_the_gpu_is_chosen_by_number_or_by_name():
        number, name = driver_report()["GPUs"].split("; ")[-1].split(": ", 1)
        code = "import engine.gpu; print(engine.gpu.driver_report()['Renderer'])"
        assert run(code, SCENE_ENGINE_GPU=number, CUDA_VISIBLE_DEVICES="0") == name
        assert run(code, SCENE_ENGINE_GPU=name[:6].upper()).startswith(name[:6])
        said = run(RENDER, SCENE_ENGINE_GPU="99")
        assert said.startswith("ContextError: SCENE_ENGINE_GPU=99") and name in said

    def test_a_missing_driver_says_what_to_install(tmp_path):
        said = run(RENDER, __EGL_VENDOR_LIBRARY_FILENAMES=str(tmp_path / "none.json"))
        assert said.startswith("ContextError") and "apt install libegl1" in said

    def test_a_missing_library_says_what_to_install():
        no_libraries = """
import ctypes
def missing(name, *more):
    raise OSError(f"{name}: cannot open shared object file")
ctypes.CDLL = missing
"""
        said = run(no_libraries + RENDER)
        assert said.startswith("ContextError") and "apt install libegl1" in said

    def test_a_forked_process_is_refused_rather_than_hung():
        fork = """
import os, signal
if not os.fork():
    signal.alarm(20)
    try:
        Renderer((2, 2)).render(world)
    except RuntimeError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
        assert 'get_context("spawn")' in run(RENDER + fork)

    def test_a_window_without_a_display_names_xvfb():
        code = RENDER.replace("Renderer((2, 2))", "engine.gpu.open_window((9, 9), '')")
        assert "xvfb-run" in run("import engine.gpu" + code)


def test_the_driver_report():
    report = driver_report()
    assert report["OpenGL"].removeprefix("OpenGL ES ") >= "3.0"
    assert int(report["Largest texture"]) >= 4096


def test_a_driver_that_is_too_old_is_refused_offscreen_and_in_a_window():
    code = """
from engine import ContextError, Renderer
from engine.gpu import open_window
for attempt in (Renderer, lambda: open_window((9, 9), "")):
    try:
        attempt()
    except ContextError as error:
        print(error)
"""
    old = {"MESA_GL_VERSION_OVERRIDE": "2.1", "MESA_GLES_VERSION_OVERRIDE": "2.0"}
    if sys.platform != "linux":  # Only Mesa can be made old.
        code = "from engine.gpu.api import gl; gl.glGetString = lambda _: b'2.1'" + code
    with virtual_display() as display:
        result = python("-c", code, env=display.env | old)
    assert result.stdout.count("OpenGL 3.3 or OpenGL ES 3.0") == 2, result.stderr
