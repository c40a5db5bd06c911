"""Coloured spot lights, each with its own shadows."""

from engine import App, Camera, Environment, Light, Material, Mesh, Orbit, Transform, World

world = World()
world.environment = Environment(background="black", intensity=0.05)
world.spawn(Mesh.plane(40), Material(roughness=0.8))
world.spawn(Mesh.torus(0.6, 0.22, 64), Transform((0, 0.82, 0), euler=(20, 90, 0)))
world.spawn(Mesh.sphere(0.4), Transform((1.4, 0.4, 0.6)))
world.spawn(Mesh.cube(0.7), Transform((-1.5, 0.35, 0.5), euler=(30, 0, 0)))

for color, position in {"#ff3030": (-4, 4, 2), "#30ff60": (0, 4, 4), "#4060ff": (4, 4, 2)}.items():
    lamp = Light.spot(color, intensity=90, shadows=True)
    world.spawn(lamp, Transform.looking_at((0, 0, 0), position))

world.spawn(Camera(), Orbit((0, 0.2, -0.3)), Transform((0, 3.2, 4.8)))
App(world).run()
