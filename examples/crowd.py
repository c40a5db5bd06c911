"""Many instances of one model, each with its own clip and time."""

import random

from engine import Animator, App, Camera, Light, Material, Mesh
from engine import Orbit, Transform, World, assets, load

random.seed(1)
world = World()
model = load(assets.path("models/fox.glb"))
for x in range(-3, 4):
    for z in range(4):
        fox = world.spawn(model, Transform((1.3 * x + 0.6 * (z % 2), 0, -1.6 * z)))
        clip = random.choice(["idle", "run", "cheer"])
        world.get(fox, Animator).play(clip, start=random.random())

world.spawn(Mesh.plane(80), Material("darkseagreen", roughness=1))
world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(-3, 5, 4)))
world.spawn(Camera(fov=30), Orbit((0, 0.6, -1.6)), Transform((2, 4, 7)))
App(world).run()
