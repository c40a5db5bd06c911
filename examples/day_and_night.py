"""The sky, the sunlight and the fog all follow the sun: a day passes in a minute."""

import numpy as np

from engine import (
    App,
    Atmosphere,
    Camera,
    Fog,
    Light,
    Material,
    Mesh,
    Orbit,
    Transform,
    World,
)

world = World()
sun = Transform(euler=(155, -7.6, 0))
world.spawn(Light.sun(angular_size=1.5), Atmosphere(sun_size=2), sun)
world.fog = Fog(distance=1500, start=15)

world.spawn(Mesh.plane(4000), Material("#06161f", roughness=0.14), Transform((0, -0.3, 0)))
world.spawn(
    Mesh.sphere(1, 96),
    Material("#cdb98c", roughness=1),
    Transform((0, -0.75, 0), scale=(9, 0.8, 9)),
)
stone, block = Material("#d8d0c4", roughness=0.9), Mesh.cube()
for degrees in range(30, 390, 60):
    arch = world.spawn(Transform(euler=(degrees, 0, 0)))
    for x in (-0.8, 0.8):
        world.spawn(block, stone, Transform((x, 1, 4), scale=(0.6, 2.6, 0.5)), parent=arch)
    world.spawn(block, stone, Transform((0, 2.52, 4), scale=(2.6, 0.45, 0.6)), parent=arch)
fire = Material("black", emissive="#ff9a40", emissive_strength=6)
world.spawn(
    Mesh.sphere(0.18), fire, Light.point("#ffa050", 22, shadows=True), Transform((0, 0.7, 0))
)

hill, rock = Mesh.sphere(1, 96), Material("#39453c", roughness=1)
for x, z, width, height in np.random.default_rng(4).uniform(
    (-420, -420, 50, 5), (-10, -160, 120, 20), (9, 4)
):
    world.spawn(hill, rock, Transform((x, -height / 2, z), scale=(width, 1.5 * height, width / 2)))


def pass_the_day(world: World, dt: float) -> None:
    sun.rotate((-1, -0.4, 0), 6 * dt)


world.add_system(pass_the_day)
world.spawn(Camera(fov=42, bloom=0.5), Orbit((1, 2.3, 0)), Transform((0, 2.4, 14)))
App(world).run()
