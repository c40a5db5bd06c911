"""A ball knocks down a wall. Space throws another. Needs the physics extra."""

from engine import App, Camera, Collider, Light, Material, Mesh, Orbit, RigidBody, Transform, World

world = World()
world.spawn(Mesh.plane(400), Material("lightslategray", roughness=1), Collider())
brick = Mesh.cube((0.95, 0.5, 0.5))
for row, color in enumerate(["teal", "mediumseagreen", "gold", "orange", "tomato", "crimson"]):
    for column in range(8 - row):
        place = Transform((column + row / 2 - 3.5, 0.25 + row / 2, 0))
        world.spawn(brick, Material(color), place, Collider(), RigidBody())


def throw():
    body = RigidBody(mass=8, velocity=(0, 4, -8))
    steel = Material(metallic=1, roughness=0.2)
    ball = world.spawn(Mesh.sphere(0.6), steel, Transform((0, 1, 6)), Collider.sphere(), body)
    world.after(10, world.despawn, ball)


def control(world, dt):
    if world.input.pressed("space"):
        throw()


throw()
world.add_system(control)
world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(4, 5, -2)))
world.spawn(Camera(fov=30), Orbit((0, 1.3, 0)), Transform((6.5, 4.5, -8)))
App(world).run()
