"""A split-screen race of two laps: WASD against the arrows, or a gamepad each. Needs physics."""

import math
from dataclasses import dataclass

import numpy as np

from engine import (
    App, Camera, Collider, Fog, Follow, Joint, Light, Material, Mesh, RigidBody, Stage,
    Text, Transform, TriggerEntered, Vehicle, World,
)  # fmt: skip

LAPS, GATES, WIDTH = 2, 8, 14
PLAYERS = [
    ("Red", "crimson", ("a", "d", "s", "w"), "r"),
    ("Blue", "dodgerblue", ("left", "right", "down", "up"), "enter"),
]


@dataclass
class Racer:
    number: int
    sign: int  # The entity of its Text.
    passed: int = 0  # Gates, over all laps.


@dataclass
class Gate:
    number: int


def on_track(part, side=0.0, height=0.0):
    """A place `part` of a lap along and `side` metres to the left, facing the way to drive."""
    angles = math.tau * np.array([part, part + 1e-4])
    radii = 55 + 10 * np.cos(2 * angles) + 4 * np.sin(3 * angles)
    here, ahead = np.stack([radii * np.cos(angles), [height] * 2, radii * np.sin(angles)], axis=1)
    place = Transform(here)
    place.face(ahead)
    place.position += place.right * side
    return place


def build_track(world):
    world.spawn(Mesh.plane(600), Material("olivedrab", roughness=1), Collider())
    parts = np.linspace(0, 1, 121)
    edges = [on_track(p, side, 0.03).position for p in parts for side in (WIDTH / 2, -WIDTH / 2)]
    faces = [np.add(face, i) for i in range(0, 240, 2) for face in ((0, 1, 2), (2, 1, 3))]
    world.spawn(Mesh(edges, faces), Material("#3c3f44", roughness=0.9))
    post, white = Mesh.cylinder(0.3, 5), Material("white")
    for number in range(GATES):
        zone = Collider.cube((WIDTH + 6, 8, 1), trigger=True)
        gate = world.spawn(Gate(number), zone, on_track(number / GATES, height=2.5))
        banner = Material("gold" if number else "white")
        world.spawn(Mesh.cube((WIDTH + 3, 0.8, 0.2)), banner, Transform((0, 2.5, 0)), parent=gate)
        for x in (-WIDTH / 2 - 1.5, WIDTH / 2 + 1.5):
            world.spawn(post, white, Collider.cylinder(), Transform((x, 0, 0)), parent=gate)
        if number % 4 == 1:  # A board that hangs from the banner, to drive through.
            place = on_track(number / GATES, height=2.6)
            board = world.spawn(
                Mesh.cube((4, 4, 0.1)), banner, Collider(), RigidBody(mass=8), place
            )
            world.spawn(
                Joint.hinge(
                    board, anchor=on_track(number / GATES, 0, 4.6).position, axis=place.right
                )
            )
    crate, wood = Mesh.cube(0.9), Material("peru")
    for part in (0.06, 0.31, 0.56, 0.81):
        for side, row in ((-0.5, 0), (0.5, 0), (0, 1)):
            place = on_track(part, side, 0.45 + 0.9 * row)
            world.spawn(crate, wood, Collider(), RigidBody(mass=10), place)


def add_player(world, number):
    _, color, keys, reset = PLAYERS[number]
    pad = world.input.gamepad(number)
    pad.bind("drive", keys, "left_stick")
    pad.bind("reset", reset, "pad_y")
    car = world.spawn(on_track(0.01, 3 - 6 * number, 0.75), RigidBody(mass=900))
    paint, dark = Material(color, roughness=0.3), Material("#202226", roughness=0.6)
    world.spawn(Mesh.cube((1.7, 0.55, 3.8)), paint, parent=car)
    world.spawn(Mesh.cube((1.4, 0.5, 1.7)), dark, Transform((0, 0.5, -0.3)), parent=car)
    hubs = [Transform((x, -0.35, z), euler=(0, 0, 90)) for x in (-0.9, 0.9) for z in (-1.25, 1.25)]
    wheels = [world.spawn(Mesh.cylinder(0.4, 0.3, 12), dark, hub, parent=car) for hub in hubs]
    chase = Follow(car, distance=8, pitch=-14, chase=True, enabled=False)
    camera = world.spawn(Camera(fov=40, viewport=(0, number / 2, 1, 0.5)), chase)
    sign = world.spawn(Text("", camera=camera))
    world.add(car, Collider.hull(), Vehicle(wheels, top_speed=32), Racer(number, sign))


def drive(world, dt):
    over = any(racer.passed == LAPS * GATES for _, racer in world.query(Racer))
    for car, (racer, vehicle, body) in world.query(Racer, Vehicle, RigidBody):
        pad = world.input.gamepad(racer.number)
        vehicle.steering, vehicle.throttle = np.clip(pad.vector("drive") * 1.5, -1, 1)
        vehicle.brake = float(over)
        if pad.pressed("reset"):
            world.add(car, on_track(racer.passed / GATES + 0.01, 3 - 6 * racer.number, 1))
            body.velocity = body.angular_velocity = (0, 0, 0)
        lap, gate = divmod(racer.passed, GATES)
        news = f"lap {lap + 1}/{LAPS}   gate {gate}/{GATES}   {abs(vehicle.speed) * 3.6:.0f} km/h"
        name = PLAYERS[racer.number][0]
        world.get(racer.sign, Text).text = f"{name} wins!" if lap == LAPS else f"{name}   {news}"


def count_gates(world, dt):
    for event in world.events(TriggerEntered):
        racer, gate = world.try_get(event.entity, Racer), world.get(event.trigger, Gate)
        if racer and gate.number == (racer.passed + 1) % GATES and racer.passed < LAPS * GATES:
            racer.passed += 1


def make_world():
    world = World()
    world.fog = Fog(distance=500, start=60)
    world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(3, 5, 2)))
    build_track(world)
    for number in range(len(PLAYERS)):
        add_player(world, number)
    world.add_system(count_gates, Stage.FIXED)
    world.add_system(drive, Stage.FIXED)
    return world


if __name__ == "__main__":
    App(make_world(), title="Driving").run()
