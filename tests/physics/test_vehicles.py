"""Vehicles: parking, driving, steering, braking and their wheels."""

import math

import numpy as np
import pytest

from engine import Collider, Mesh, RigidBody, Transform, Vehicle, World
from engine.testing import run

HUBS = [(x, -0.4, z) for z in (1.3, -1.3) for x in (0.8, -0.8)]


class Car:
    def __init__(self, mass=1200, slope=0, hubs=HUBS, **settings):
        self.world = world = World()
        self.ground = world.spawn(Transform(euler=(0, slope, 0)))
        world.spawn(Mesh.plane(4000), Collider(), parent=self.ground)
        self.vehicle, self.body = Vehicle(hubs, 0.35, **settings), RigidBody(mass=mass)
        self.place = Transform((0, 0.75, 0))
        parts = self.vehicle, self.body, self.place, Collider.cube((1.7, 0.7, 3.8))
        self.entity = world.spawn(*parts, parent=self.ground)


@pytest.mark.parametrize(
    ("mass", "hubs"), [(1, HUBS), (1200, HUBS), (40_000, [*HUBS, (0.8, -0.4, 0), (-0.8, -0.4, 0)])]
)
def test_it_parks_on_its_wheels_and_drives_straight_at_any_mass(hubs, mass):
    car = Car(mass, hubs=hubs)
    run(car.world, 1)
    assert car.vehicle.grounded and np.abs(car.body.velocity).max() < 0.01
    assert tuple(car.place.position) == pytest.approx((0, 0.75, 0), abs=0.005)
    car.vehicle.throttle = 1
    run(car.world, 3)
    assert car.vehicle.speed == pytest.approx(40 * math.tanh(7 * 3 / 40), rel=0.02)  # v' = a - kv²
    assert abs(car.place.x) < 0.05 and car.place.z > 25


@pytest.mark.parametrize("collider", [[], [Collider.cube(0.3)]])
def test_a_body_that_is_small_for_its_wheels_is_steady(collider):
    car = Car(hubs=np.multiply(HUBS, (2, 1, 3)), throttle=0.3, steering=0.5)
    car.world.remove(car.entity, Collider)
    car.world.add(car.entity, *collider)
    run(car.world, 3)
    assert car.place.up.y > 0.99 and car.place.y == pytest.approx(0.75, abs=0.02)
    assert 4 < car.vehicle.speed < 0.3 * 7 * 3


def test_top_speed_brakes_and_reverse():
    car = Car(top_speed=12, drive="rear")
    car.vehicle.throttle = 1
    run(car.world, 6)
    assert car.vehicle.speed == pytest.approx(12, rel=0.01)
    start, car.vehicle.brake = car.place.z, 1
    run(car.world, 2)
    assert abs(car.vehicle.speed) < 0.05
    assert (
        1 < (car.place.z - start) / (12**2 / (2 * 1.4 * 9.81)) < 1.3
    )  # Of the least that grip allows.
    car.vehicle.brake, car.vehicle.throttle = 0, -1
    run(car.world, 3)
    assert car.vehicle.speed == pytest.approx(-4, rel=0.02)


def test_slowly_it_turns_right_on_the_circle_of_its_steering():
    car = Car(top_speed=2, steering_angle=20)
    car.vehicle.throttle = car.vehicle.steering = 1
    run(car.world, 2)
    radius = car.vehicle.speed / math.radians(-car.body.angular_velocity.y)
    assert car.place.x < 0 and radius == pytest.approx(2.6 / math.tan(math.radians(20)), rel=0.05)


@pytest.mark.parametrize("drive", ["all", "front", "rear"])
def test_a_swerve_at_speed_neither_rolls_nor_spins_it(drive):
    car = Car(drive=drive)
    car.body.velocity, car.vehicle.throttle = (0, 0, 30), 1
    for steering in (1, -1, 1, 0):
        car.vehicle.steering = steering
        for _ in range(60):
            car.world.step()
            assert car.place.up.y > 0.95 and car.vehicle.speed > 0.9 * np.linalg.norm(
                car.body.velocity
            )
        assert not steering or car.body.angular_velocity.y * steering < -10


def test_the_brake_holds_on_a_hill():
    car = Car(slope=20, brake=1)
    run(car.world, 2)
    start = car.place.z
    run(car.world, 2)
    assert car.place.z == pytest.approx(start, abs=0.01)
    car.vehicle.brake = 0
    run(car.world, 1)
    assert abs(car.vehicle.speed) == pytest.approx(
        9.81 * math.sin(math.radians(20)) - 0.5, rel=0.05
    )


def modelled_car(world):
    """As from a file: in centimetres, under a turned node, with no collider or wheel sizes."""
    car = world.spawn(Transform((0, 0.8, 0)))
    node = world.spawn(Transform(euler=(90, 0, 0), scale=0.01), parent=car)
    world.spawn(Mesh.cube((380, 70, 170)), parent=node)
    tyre = Mesh.cylinder(40, 20)
    places = [Transform((-100 * z, 100 * y, 100 * x), euler=(0, 90, 0)) for x, y, z in HUBS]
    wheels = [world.spawn(tyre, place, parent=node) for place in places]
    world.add(car, Collider(), Vehicle(wheels))
    return car, wheels


def test_a_models_wheels_roll_steer_and_stay_on_the_ground():
    world = World()
    world.spawn(Mesh.plane(100), Collider())
    car, wheels = modelled_car(world)
    vehicle, places = world.get(car, Vehicle), [world.get(wheel, Transform) for wheel in wheels]
    marks = [place.forward for place in places]
    vehicle.throttle = 0.1
    run(world, 1.2)
    rolled = world.physics.position(car).z / 0.4
    for place, mark in zip(places, marks, strict=True):
        assert place.world_position.y == pytest.approx(0.4, abs=0.01)
        assert place.forward.z == pytest.approx(mark.y * math.sin(rolled), abs=0.05)
    vehicle.brake = vehicle.steering = 1
    run(world, 1)
    axles = [math.degrees(math.atan(place.up.z / place.up.x)) for place in places]
    assert axles == pytest.approx([35, 35, 0, 0], abs=1.5)
    assert not world.physics.touching(car)
    world.despawn(wheels[0])
    run(world, 1)
    assert world.get(car, Transform).up.y < 0.9995


def test_a_clone_and_a_loaded_world_drive_as_the_original(tmp_path):
    world = World()
    world.spawn(Mesh.plane(400), Collider())
    car, wheels = modelled_car(world)
    world.get(car, Vehicle).throttle = world.get(car, Vehicle).steering = 0.7
    run(world, 1)
    world.save(tmp_path / "car.scene")
    loaded, copy = World.load(tmp_path / "car.scene"), world.clone(car)
    world.get(copy, Transform).x += 50
    run(world, 1), run(loaded, 1)
    for entity in (car, wheels[0]):
        matrices = [np.array(w.get(entity, Transform).world_matrix) for w in (world, loaded)]
        assert matrices[1] == pytest.approx(matrices[0], abs=2e-3)
    assert set(world.get(copy, Vehicle).wheels) < set(world.descendants(copy))
    assert world.get(copy, Vehicle).speed == pytest.approx(world.get(car, Vehicle).speed, rel=0.01)


@pytest.mark.parametrize(
    "settings",
    [{"wheels": []}, {"wheels": 3}, {"wheels": ["left"]}, {"radius": 0}, {"throttle": 2}],
)
def test_mistakes_raise(settings):
    with pytest.raises((TypeError, ValueError)):
        Vehicle(**{"wheels": HUBS} | settings)


def test_a_breeze_does_not_lift_a_parked_car():
    world, body, place = World(), RigidBody(mass=1200), Transform((0, 0.75, 0))
    world.spawn(Collider.cube((99, 1, 99)), Transform((0, -0.5, 0)))
    wheels = [(x, -0.4, z) for x in (-0.8, 0.8) for z in (-1.3, 1.3)]
    world.spawn(Collider.cube((1.7, 0.7, 3.8)), body, Vehicle(wheels, radius=0.35), place)
    for _ in range(60):
        body.apply_force((1, 0, 0))
        world.step()
    assert (place.y, body.velocity.y) == pytest.approx((0.75, 0), abs=1e-3)
