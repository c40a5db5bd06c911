"""Textures made with numpy: a normal map gives a flat floor its bumps under a moving lamp."""

import numpy as np

from engine import App, Camera, Environment, Light, Material, Mesh, Orbit, Texture, Transform, World

v, u = np.mgrid[0:1:128j, 0:1:128j]
height = 16 * np.abs(np.sin(np.pi * u) * np.sin(np.pi * v)) ** 0.6  # In pixels.
down, right = np.gradient(height)
normals = np.dstack([-right, down, np.ones_like(height)])  # Green points up the image.
normals /= np.linalg.norm(normals, axis=2, keepdims=True)
bumps = Texture(normals / 2 + 0.5, scale=24)

world = World()
world.environment = Environment(background="black", intensity=0.12)
world.spawn(Mesh.plane(16), Material("#c0603a", roughness=0.35, normal_map=bumps))
place = Transform()
glow = Material(emissive="white", emissive_strength=8)
world.spawn(Light.point(intensity=8), Mesh.sphere(0.07), glow, place)


def circle(world, dt):
    place.position = (np.cos(world.time), 0.8, -np.sin(world.time))


world.add_system(circle)
world.spawn(Camera(bloom=1), Orbit((0, 0, 0)), Transform((1, 2.8, 2.8)))
App(world).run()
