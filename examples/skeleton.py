"""Tentacles skinned in code, and posed bone by bone."""

import numpy as np

from engine import App, Camera, Light, Material, Mesh, Orbit, Skeleton, Transform, World

BONES, LENGTH = 10, 0.25
names = [f"bone {number}" for number in range(BONES)]

ball = Mesh.sphere(1, segments=48)
along = (ball.positions[:, 1] + 1) / 2  # From 0 at the root to 1 at the tip.
positions = ball.positions * (0.32 - 0.26 * along[:, None])
positions[:, 1] = along * BONES * LENGTH
lower = np.minimum(along * BONES, BONES - 2).astype(int)
share = np.clip(along * BONES - lower, 0, 1)
tentacle = Mesh(
    positions,
    ball.indices,
    joints=np.column_stack([lower, lower + 1]),
    weights=np.column_stack([1 - share, share]),
)

world = World()
skin = Material("orchid", roughness=0.3)
for yaw in range(0, 360, 45):
    skeleton = Skeleton(names, range(-1, BONES - 1), [(0, 0, 0)] + [(0, LENGTH, 0)] * (BONES - 1))
    place = Transform((0, -0.3, 0), euler=(yaw, 0, 0))
    place.position += 0.5 * place.right
    world.spawn(skeleton, tentacle, skin, place)


def writhe(world, dt):
    for entity, skeleton in world.query(Skeleton):
        for number, name in enumerate(names):
            skeleton[name].roll = 22 * np.sin(2 * world.time - 0.7 * number + entity) - 5


world.add_system(writhe)
world.spawn(Mesh.plane(60), Material("teal", roughness=0.8))
world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(-3, 5, 3)))
world.spawn(Camera(fov=30), Orbit((0, 0.8, 0)), Transform((0, 3.6, 6)))
App(world).run()
