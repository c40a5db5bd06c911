"""A mesh from arrays, with a colour at each vertex, fading into fog."""

import numpy as np

from engine import App, Camera, Environment, Fly, Fog, Light, Material, Mesh, Transform, World

grid = Mesh.plane(120, segments=160)
x, _, z = grid.positions.T
y = np.zeros_like(x)
random = np.random.default_rng(3)
for frequency in np.geomspace(0.1, 1.6, 24):
    heading, phase = random.uniform(0, 2 * np.pi, 2)
    y += 0.2 / frequency * np.sin(frequency * (x * np.cos(heading) + z * np.sin(heading)) + phase)

levels = (0.2, 0.8, 3, 5, 7)
sand_to_snow = [
    (0.85, 0.78, 0.55),
    (0.4, 0.62, 0.25),
    (0.2, 0.45, 0.2),
    (0.5, 0.45, 0.4),
    (1, 1, 1),
]
colors = np.column_stack([np.interp(y, levels, channel) for channel in np.transpose(sand_to_snow)])
land = Mesh(np.column_stack([x, y, z]), grid.indices, colors=colors, flat=True)

world = World()
world.environment = Environment(background="#c8d4e0")
world.fog = Fog("#c8d4e0", distance=70, start=45)
world.spawn(land, Material(roughness=1))
world.spawn(Mesh.plane(400), Material("#1670a8", roughness=0.3))
world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(-5, 3, 1)))
world.spawn(Camera(), Fly(), Transform.looking_at((0, 0, 10), position=(0, 18, 52)))
App(world).run()
