"""Bounced light in one line: the sun comes in at a window, and the floor lights the room."""

from engine import App, Camera, IndirectLight, Light, Material, Mesh, Orbit, Transform, World

world, cube, plaster = World(), Mesh.cube(), Material("#e8e2d6", roughness=0.9)
world.indirect_light = IndirectLight()
world.spawn(Light.sun("#fff1dc", 14), Transform.looking_at((0, 0, 0), position=(-5, 4, 1.5)))


def box(center: tuple[float, ...], size: tuple[float, ...], material: Material = plaster) -> None:
    world.spawn(cube, material, Transform(center, scale=size))


box((0, -0.1, 0), (6.4, 0.2, 8.4), Material("#cdbba4", roughness=0.7))
box((0, 3.1, 0), (6.4, 0.2, 8.4))
box((0, 1.5, -4.1), (6.4, 3, 0.2), Material("#6fb0aa", roughness=0.9))
box((0, 1.5, 4.1), (6.4, 3, 0.2))
box((3.1, 1.5, 0), (0.2, 3, 8))
for y, height in ((0.4, 0.8), (2.8, 0.4)):  # The wall with the windows.
    box((-3.1, y, 0), (0.2, height, 8))
for z, width in ((-3.4, 1.2), (-1.2, 0.3), (2.2, 3.6)):
    box((-3.1, 1.7, z), (0.2, 1.8, width))
box((1.6, 0.6, -2.8), (1.1, 1.2, 1.1), Material("tomato"))
world.spawn(Mesh.sphere(0.5), Material("white"), Transform((-0.9, 0.5, -2)))

world.spawn(Camera(fov=60, exposure=1.5), Orbit((-0.4, 1.1, -1)), Transform((1.4, 1.6, 2.4)))
App(world).run()
