"""A lit, shadowed, animated character from a file."""

from engine import Animator, App, Camera, Light, Material, Mesh
from engine import Orbit, Transform, World, assets, load

world = World()
world.spawn(Mesh.cylinder(1.2, 0.1, 64), Material("darkseagreen"), Transform((0, -0.05, 0)))
fox = world.spawn(load(assets.path("models/fox.glb")))
world.get(fox, Animator).play("run")
world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(3, 5, 2)))
world.spawn(Camera(), Orbit(target=fox))
App(world).run()
