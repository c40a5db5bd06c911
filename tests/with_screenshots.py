"""Runs `-c CODE`, `-m MODULE` or a script as Python would, saving its window's pixels on request.

For a file NAME.wanted in SCREENSHOT_FOLDER it writes the next frame to NAME.npy, then NAME.done.
"""

import os
import runpy
import sys
from pathlib import Path

import numpy as np

from engine.render import WindowRenderer


def draw_and_save(renderer, world, draw=WindowRenderer.draw):
    from pyglet import gl  # noqa: TID251

    draw(renderer, world)
    for request in Path(os.environ["SCREENSHOT_FOLDER"]).glob("*.wanted"):
        if request.with_suffix(".done").exists():
            continue
        width, height = renderer.device.surface.get_framebuffer_size()
        pixels = np.empty((height, width, 4), np.uint8)
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, 0)
        gl.glReadPixels(0, 0, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
        np.save(request.with_suffix(".npy"), pixels[::-1, :, :3])
        request.with_suffix(".done").touch()


if __name__ == "__main__":
    WindowRenderer.draw = draw_and_save
    option = sys.argv.pop(1) if sys.argv[1] in ("-c", "-m") else None
    del sys.argv[0]
    if option == "-c":
        exec(sys.argv[0], {"__name__": "__main__"})
    else:
        (runpy.run_module if option else runpy.run_path)(sys.argv[0], run_name="__main__")
