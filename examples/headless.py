"""Colour, depth and entity ids as arrays, with no window. Writes headless.png."""

import numpy as np
from PIL import Image

from engine import Camera, Light, Renderer, Transform, World, assets, load

world = World()
for name, x, z in [("column", -0.6, -1.4), ("fox", -0.1, 0.9), ("slime", 0.6, -0.2)]:
    world.spawn(load(assets.path(f"models/{name}.glb")), Transform((x, 0, z)))
world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(3, 5, 4)))
world.spawn(Camera(fov=48), Transform.looking_at((0, 1.1, 0), position=(0, 1.6, 4.6)))

with Renderer((320, 540)) as renderer:
    frame = renderer.render(world, depth=True, ids=True)

nearness = np.interp(frame.depth, (3.2, 8), (255, 0))
palette = np.random.default_rng(4).integers(60, 256, (frame.ids.max() + 1, 3))
palette[0] = 24
panels = np.hstack([frame.color[..., :3], np.dstack([nearness] * 3), palette[frame.ids]])
Image.fromarray(panels.astype(np.uint8)).save("headless.png")
