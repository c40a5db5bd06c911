"""The tile under the cursor rises, and a click paints it."""

from engine import App, Camera, Light, Material, Mesh, Orbit, Text, Transform, World

world = World()
tile = Mesh.cylinder(0.54, 1, segments=6)
for row in range(-3, 4):
    for column in range(7 - abs(row)):
        place = (column + abs(row) / 2 - 3, 0, 0.87 * row)
        world.spawn(tile, Material("cadetblue"), Transform(place))


def point(world, dt):
    hit = world.pick()
    for entity, (_, place) in world.query(Mesh, Transform):
        wanted = 0.5 if hit and hit.entity == entity else 0
        place.y += (wanted - place.y) * min(12 * dt, 1)
    if hit and world.input.pressed("mouse_left"):
        world.tween(world.get(hit.entity, Material), 0.3, color="orange")


world.add_system(point)
world.spawn(Text("Click a tile", anchor="top", font_size=40))
world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(-4, 5, 2)))
world.spawn(Camera(fov=30), Orbit((0, 0.4, 0)), Transform((2.8, 8, 10.5)))
world.input.click()  # Injected input counts as the player's.
App(world).run()
