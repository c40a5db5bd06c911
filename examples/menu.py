"""A settings menu for the mouse, the keyboard and a gamepad."""

from engine import App, Bar, Button, Camera, Clicked, Dropdown, Light, Material, Mesh, Orbit, Panel
from engine import Quit, Slider, Stack, Text, TextField, Toggle, Transform, ValueChanged, World
from engine import assets, load

world = World()
world.spawn(Mesh.plane(60), Material("darkseagreen", roughness=1))
world.spawn(sun := Light.sun(), Transform.looking_at((0, 0, 0), position=(-3, 5, 3)))
world.spawn(camera := Camera(fov=30), Orbit((-0.8, 0.5, 0)), Transform((0, 1.8, 4.2)))
slime = world.spawn(load(assets.path("models/slime.glb")))

tag = world.spawn(Stack(follow=(0, 1, 0), gap=2, align="center"), parent=slime)
world.spawn(caption := Text("Blob", font_size=28), parent=tag)
world.spawn(Bar(0.7, size=(140, 16)), parent=tag)

menu = world.spawn(Panel(anchor="left", margin=60))
for widget in (
    Text("Settings", font_size=34),
    name := TextField("Name", "Blob"),
    brightness := Slider("Sunlight", sun.intensity, 0, 6),
    shadows := Toggle("Shadows", True),
    tone := Dropdown("Tone", ["neutral", "aces", "none"]),
    Button("Quit"),
):
    world.spawn(widget, parent=menu)


def apply(change):
    caption.text, camera.tone_map = name.value, tone.value
    sun.intensity, sun.shadows = brightness.value, shadows.value


world.on(ValueChanged, apply)
world.on(Clicked, lambda click: world.emit(Quit()))
App(world).run()
