"""Text, a bar, a button and a label over the scene."""

from engine import Animator, App, Bar, Button, Camera, Clicked, Label, Light, Material
from engine import Mesh, Orbit, Text, Transform, World, assets, load

world = World()
world.spawn(Mesh.plane(60), Material("darkseagreen", roughness=1))
name = Label("Slime", offset=(0, 1, 0), font_size=40)
slime = world.spawn(load(assets.path("models/slime.glb")), name)

caption = Text("Peckish", font_size=48, margin=32)
fullness = Bar(3, 10, size=(320, 32), anchor="top_right", margin=40, color="gold")
world.spawn(caption)
world.spawn(fullness)
world.spawn(Button("Feed", font_size=40, anchor="bottom", margin=40))


def feed(click):
    fullness.value = min(fullness.value + 1, fullness.maximum)
    caption.text = "Full" if fullness.value == fullness.maximum else "More!"
    world.get(slime, Animator).play("hop", loop=False)


world.on(Clicked, feed)
world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(-3, 5, 3)))
world.spawn(Camera(fov=30), Orbit((0, 0.4, 0)), Transform((1, 1.8, 3.6)))
App(world).run()
