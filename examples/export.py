"""Build an animated model, write it as windmill.glb, and show what was written."""

from engine import Animator, App, Camera, Clip, Light, Material, Mesh, Model
from engine import Node, Orbit, Part, Track, Transform, World, load


def rolled(degrees):
    return Transform(euler=(0, 0, degrees)).rotation


sails = [Part(Mesh.cube((3.4, 0.36, 0.05)), Material("ivory"))]
nodes = [
    Node("tower", position=(0, 1.3, 0), parts=[Part(Mesh.cylinder(0.6, 2.6), Material("tan"))]),
    Node("cap", 0, (0, 1.3, 0), parts=[Part(Mesh.sphere(0.68), Material("firebrick"))]),
    Node("hub", 1, (0, 0, 0.75), parts=[Part(Mesh.sphere(0.2), Material("sienna"))]),
    Node("sails", 2, parts=sails),
    Node("more sails", 2, rotation=rolled(90), parts=sails),
]
turn = Track("hub", "rotation", [0, 3, 6, 9], [rolled(-120 * key) for key in range(4)])
Model(nodes, [Clip("turn", [turn])]).save("windmill.glb")

world = World()
windmill = world.spawn(load("windmill.glb"))
world.get(windmill, Animator).play("turn")
world.spawn(Mesh.plane(200), Material("darkseagreen", roughness=1))
world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(-4, 5, 4)))
world.spawn(Camera(), Orbit((0, 2, 0)), Transform((2.5, 2.6, 6)))
App(world).run()
