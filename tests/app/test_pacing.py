"""A window goes on while new materials get ready, and on a slow machine."""

import json
import sys

from virtual_display import python, virtual_display

from engine.app.quality import Quality

PROGRAM = """
import json, time
import numpy as np
from engine import Camera, Material, Mesh, Renderer, Transform, World
from engine.gpu import open_window
from engine.render import WindowRenderer

world = World()
world.spawn(Camera(), Transform((0, 0, 3)))
cube = world.spawn(Mesh.cube(), Material("red", shading="unlit"))
window = open_window((32, 32), "pacing", vsync=False)
renderer = WindowRenderer(window)

def centre():
    from engine.gpu.api import gl
    renderer.draw(world)
    pixel = (gl.GLubyte * 4)()
    gl.glReadPixels(16, 16, 1, 1, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixel)
    return list(pixel)[:3]

seen = [centre()]
world.add(cube, Material(color_map=np.full((4, 4, 3), (0, 0, 1.0)), shading="unlit"))
deadline = time.monotonic() + 30
while seen[-1] != [0, 0, 255] and time.monotonic() < deadline:
    seen.append(centre())
offscreen = Renderer((2, 2)).render(world).color[0, 0, 3]
renderer.set_quality(1, 0.5)
print(json.dumps([seen, centre(), int(offscreen)]))
renderer.close()
"""


def test_a_mesh_keeps_its_old_look_until_the_new_one_is_ready():
    with virtual_display() as display:
        result = python("-c", PROGRAM, env=display.env)
    assert result.returncode == 0, result.stderr
    (first, *between, last), at_half_size, offscreen_alpha = json.loads(result.stdout)
    assert first == [255, 0, 0] and last == at_half_size == [0, 0, 255]
    assert between or sys.platform != "linux"  # Only there do shaders compile on another thread.
    assert all(pixel == [255, 255, 255] for pixel in between)  # The new numbers.
    assert offscreen_alpha == 255


def test_quality_steps_down_only_while_frames_stay_slow():
    quality = Quality(min_fps=20, samples=4)
    assert not any(quality.after(seconds) for seconds in (0.01, 2.0, 0.01, 0.01, 0.01))
    steps = [step for _ in range(50) if (step := quality.after(0.1))]
    assert steps == [(1, 1.0), (1, 0.75), (1, 0.5)]
