"""Getting a context, or a message that says what to install."""

import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from engine import Environment, Renderer, World
from engine.gpu import driver_report, offscreen_device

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
    assert report["OpenGL"] >= "3.3" and int(report["Largest texture"]) >= 1024


def test_another_thread_gets_the_right_picture_or_an_error_that_says_why():
    world, results = World(), []
    world.environment = Environment(background="red")

    def work():
        try:
            results.append(renderer.render(world).color[0, 0].tolist())
        except RuntimeError as error:
            results.append(str(error))

    with Renderer((2, 2)) as renderer:
        renderer.render(world)
        world.environment.background = "blue"
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    assert results[0] == [0, 0, 255, 255] or "thread" in results[0]


@pytest.mark.parametrize("seed", range(3))
def test_a_table_holds_what_was_written_as_it_grows(seed):
    device, random = offscreen_device(), np.random.default_rng(seed)
    from engine.gpu.targets import Target
    from engine.gpu.textures import Table

    with device.active():
        table, texels = Table(device), np.zeros((0, 4), np.float32)
        for _ in range(8):
            start = random.integers(len(texels) + 1)
            fresh = random.random((random.integers(1, 9000), 4), np.float32)
            texels = np.concatenate([texels[:start], fresh, texels[start + len(fresh) :]])
            table.write(texels, start, start + len(fresh))
            stored = Target(device, [table.texture]).read().reshape(-1, 4)
            np.testing.assert_array_equal(stored[: len(texels)], texels)
        device.check()
