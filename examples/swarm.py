"""Ten thousand cubes, moved and recoloured as numpy columns."""

import numpy as np

from engine import App, Camera, Environment, Material, Mesh, Orbit, Transform, World

world = World()
world.environment = Environment(background="#101828", intensity=1.6)
cube = Mesh.cube(0.85)
for x, z in np.ndindex(100, 100):
    world.spawn(cube, Material(), Transform((x - 49.5, 0, z - 49.5)))
middle = np.array((0.55, 0.5, 0.6))


def ripple(world, dt):
    with world.arrays(Transform, Material) as (transforms, materials):
        x, _, z = transforms.position.T
        wave = np.sin(0.3 * np.hypot(x, z) - 3 * world.time)
        transforms.position[:, 1] = 3 * wave
        materials.color[:, :3] = np.outer(wave, (0.45, 0.15, -0.3)) + middle


world.add_system(ripple)
world.spawn(Camera(), Orbit((0, -6, 0)), Transform((34, 32, 48)))
App(world).run()
