"""OpenGL ES 3.0 with no extensions draws what desktop OpenGL does. Only Mesa can be made so."""

import numpy as np
from virtual_display import only_on_linux, python, virtual_display

from engine.gpu import offscreen_device

pytestmark = only_on_linux

ES = {
    "MESA_GL_VERSION_OVERRIDE": "2.1",
    "MESA_GLES_VERSION_OVERRIDE": "3.0",
    "MESA_EXTENSION_OVERRIDE": "-GL_EXT_depth_clamp -GL_EXT_color_buffer_float"
    " -GL_OES_texture_float_linear -GL_EXT_sRGB_write_control",
}
# The tower stands far outside the sun's maps, the line goes past `far`, and the panel is blended.
SCENE = """
import numpy as np
from engine import *

def scene():
    world, squares = World(), np.indices((16, 16)).sum(axis=0) % 2 * 1.0
    world.environment = Environment(np.linspace(0.1, 3, 8 * 16 * 3).reshape(8, 16, 3))
    world.spawn(Mesh.plane(6), Material(color_map=squares))
    world.spawn(Mesh.sphere(0.7), Material(transmission=1, roughness=0.3), Transform((-1, 0.7, 1)))
    world.spawn(Mesh.cube(), Material("orange"), Transform((1, 30, 0), scale=(1, 60, 1)))
    world.spawn(Mesh.cube(), Transform((-0.5, 50, -1)))
    world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(0.01, 1, 0.02)))
    world.spawn(Picture(size=(20, 12), color=(1, 0, 0, 0.5)))
    world.spawn(Camera(bloom=0.5), Transform.looking_at((0, 0.3, 0), position=(0, 3, 5)))
    world.draw_line((-2, 1, 0), (-2, 1, -500), "blue")
    return world

def offscreen(world):
    with Renderer((96, 64)) as renderer:
        return renderer.render(world, depth=True, ids=True)
"""
ON_ES = """
import sys
from engine.gpu import open_window
from engine.gpu.api import gl
from engine.render import WindowRenderer

world, window = scene(), open_window((96, 64), "ES")
frame, drawer, shown = offscreen(world), WindowRenderer(window), np.zeros((64, 96, 4), np.uint8)
drawer.draw(world)
gl.glReadPixels(0, 0, 96, 64, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, shown.ctypes.data)
drawer.device.check()
for found in (drawer.device.capabilities, Renderer().device.capabilities):
    assert found.es and not (found.depth_clamp or found.float_targets or found.float_filtering)
np.savez(sys.argv[1], color=frame.color, depth=frame.depth, ids=frame.ids, shown=shown[::-1])
drawer.close()
"""


def test_es_is_chosen_by_itself_and_draws_the_same_offscreen_and_in_a_window(tmp_path):
    with virtual_display() as display:
        result = python("-c", SCENE + ON_ES, tmp_path / "es.npz", env=display.env | ES)
    assert result.returncode == 0, result.stderr
    exec(SCENE, names := {})
    ours = names["offscreen"](names["scene"]())
    with np.load(tmp_path / "es.npz") as es:
        np.testing.assert_array_equal(es["ids"], ours.ids)
        np.testing.assert_allclose(es["depth"], ours.depth, rtol=1e-5)
        for picture in (es["color"], es["shown"]):
            difference = abs(picture[..., :3] - ours.color[..., :3].astype(float))
            assert difference.mean() < 0.5 and np.percentile(difference, 99.5) < 8
    assert offscreen_device().capabilities.max_samples > 1  # So edges were compared smoothed.
