"""Children move with their parents, and one system spins them all."""

from dataclasses import dataclass

from engine import App, Camera, Environment, Light, Material, Mesh, Orbit, Transform, World


@dataclass
class Spin:
    degrees_per_second: float


def spin(world, dt):
    for _, (transform, motion) in world.query(Transform, Spin):
        transform.rotate((0, 1, 0), motion.degrees_per_second * dt)


def satellite(parent, distance, radius, color, speed):
    world.spawn(
        Mesh.torus(distance, 0.008, 96), Material("slategray", shading="unlit"), parent=parent
    )
    arm = world.spawn(Transform(), Spin(speed), parent=parent)
    return world.spawn(
        Mesh.sphere(radius), Material(color), Transform((distance, 0, 0)), parent=arm
    )


world = World()
world.environment = Environment(background="#0b1020", intensity=0.3)
sun = world.spawn(Mesh.sphere(0.7), Material(emissive="orange", emissive_strength=4))
world.spawn(Light.point(intensity=40), parent=sun)
satellite(sun, 1.5, 0.2, "tomato", 200)
earth = satellite(sun, 2.9, 0.35, "dodgerblue", 20)
satellite(earth, 0.7, 0.13, "white", 280)
satellite(sun, 4.2, 0.45, "burlywood", 140)
world.add_system(spin)
world.spawn(Camera(bloom=1), Orbit(sun), Transform((0, 3.6, 8.2)))
App(world).run()
