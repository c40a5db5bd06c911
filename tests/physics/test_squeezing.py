"""Characters on huge floors, under ceilings and in the way of heavy things."""

import math

import numpy as np
import pytest
from physics.level import Level

from engine import (
    CharacterController,
    Collider,
    CollisionStarted,
    Mesh,
    RigidBody,
    Transform,
    World,
)


@pytest.mark.parametrize("shape", ["cube", "mesh", "hull", "cylinder"])
@pytest.mark.parametrize(("size", "radius"), [(2000, 0.3), (1e6, 0.3), (100, 0.02)])
def test_it_walks_jumps_and_stops_on_a_floor_of_any_size(shape, size, radius):
    unit = radius / 0.3
    settings = {"height": 6 * radius, "radius": radius, "step_height": radius}
    level = Level((3 * unit, 2 * unit, unit), None, gravity_scale=unit, **settings)
    level.block((size, 1, size), (0, -0.5, 0), shape=shape)
    level.block((unit, 9, size), (8.5 * unit, 0, 0))
    assert level.run(1)[:, 1].min() == pytest.approx(0, abs=0.005 * unit)
    path = level.run(2.5, (3 * unit, 0, 8 * unit)) / (unit, unit, unit, 1)
    assert path[:, 3].all() and np.abs(path[:, 1]).max() < 0.005
    assert path[-1, [0, 2]] == pytest.approx((7.7, 21), abs=0.05)
    level.character.jump(unit)
    path = level.run(1.2, (-unit, 0, 0)) / (unit, unit, unit, 1)
    assert (path[:, 1].min(), path[:, 1].max(), path[-1, 3]) == pytest.approx((0, 1, 1), abs=0.01)


@pytest.mark.parametrize("shape", ["cube", "mesh"])
def test_a_huge_slope_and_a_long_fall(shape):
    level = Level((0, 900, 0), None)
    level.block((8000, 0.001, 8000), (0, 0, 0), euler=(0, 0, 20), shape=shape)
    level.character.vertical_speed = -500
    level.run(2)
    x, y, _, grounded = level.run(3, (5, 0, 2)).T
    above = 0.3 * (1 / math.cos(math.radians(20)) - 1)
    assert grounded.all() and y - x * math.tan(math.radians(20)) == pytest.approx(above, abs=0.005)


@pytest.mark.parametrize("speed", [2, 12])
@pytest.mark.parametrize(("floor", "shape"), [("cube", "mesh"), ("mesh", "cube")])
def test_a_lift_cannot_press_it_into_the_floor(floor, speed, shape):
    level = Level(floor=floor)
    lift = RigidBody.kinematic(velocity=(0, -speed, 0))
    level.block((6, 2, 6), (0, 3, 0), lift, shape=shape)
    down = level.run(1.4 / speed)
    lift.velocity = (0, speed, 0)
    path = np.concatenate([down, level.run(2)])
    assert np.abs(path[:, :3]).max() < 0.01
    lift.velocity = (0, -speed, 0)
    assert level.run(2 + 5 / speed)[:, 1].min() > -0.01


@pytest.mark.parametrize("shape", ["cube", "mesh"])
def test_a_ceiling_cannot_press_it_into_a_lift(shape):
    level = Level(floor=None)
    level.block((9, 0.2, 9), (0, 2.5, 0), shape=shape)
    level.block((3, 0.1, 3), (0, -0.05, 0), lift := RigidBody.kinematic(), shape=shape)
    level.run(0.1)
    lift.velocity = (0, 1, 0)
    heights = level.run(4)[:, 1]
    assert (heights - np.arange(1, 241) / 60).min() > -0.01


@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize("ceiling", [0.75, 1.2])
def test_it_stands_up_only_as_far_as_there_is_room(ceiling, centred):
    level = Level((0, 0.35 * centred, 0), None, height=0.7, origin_height=0.35 * centred)
    floor, roof = Mesh.plane(40), Mesh.plane(4)
    points = np.concatenate([floor.positions, roof.positions + np.array((0, ceiling, 0))])
    faces = np.concatenate([floor.triangles, roof.triangles + len(floor.positions)])
    level.world.spawn(Mesh(points, faces), Collider.mesh())
    level.run(0.2)
    level.character.height, level.character.origin_height = 1.8, 0.9 * centred
    path = np.concatenate([level.run(0.5), level.run(2, (2, 0, 0))])
    assert path[:, 1] == pytest.approx(0.9 * centred, abs=0.005) and path[-1, 0] > 3.9
    assert level.world.physics.raycast((path[-1, 0], 5, 0), (0, -1, 0)).point.y > 1.79


def test_feet_put_below_a_finely_divided_floor_come_up():
    world = World()
    world.spawn(Mesh.plane(4, 40), Collider.mesh())
    hero = world.spawn(CharacterController(), Transform((0.03, -0.8, 0.02)))
    world.step(0.2)
    assert tuple(world.physics.position(hero)) == pytest.approx((0.03, 0, 0.02), abs=0.01)


@pytest.mark.parametrize("mass", [40, 200, 1500])
def test_a_body_shares_its_momentum_with_it(mass):
    level, events = Level(floor=None, gravity_scale=0), []
    level.world.on(CollisionStarted, events.append)
    body = RigidBody(mass=mass, velocity=(10, 0, 0), gravity_scale=0)
    level.block(1, (-1.81, 0.9, 0), body)
    level.run(7 / 60)
    shared = 10 * mass / (mass + 80)
    assert body.velocity.x == pytest.approx(shared, abs=0.2) and len(events) == 1
    assert level.character.velocity.x == pytest.approx(shared, abs=0.2)


def test_a_shove_dies_away_and_a_light_ball_bounces_off():
    level = Level()
    level.run(0.1)
    level.character.velocity.x = 4
    assert level.run(1)[-1, 0] == pytest.approx(4**2 / (2 * 8), abs=0.05)
    ball, x = RigidBody(velocity=(8, 0, 0), gravity_scale=0), level.transform.x
    level.world.spawn(ball, Collider.sphere(0.1, bounce=1), Transform((-1, 1, 0)))
    assert level.run(0.5)[-1, 0] == pytest.approx(x, abs=0.15) and ball.velocity.x < -7
    level.character.velocity.y = 5
    assert level.run(1)[:, 1].max() == pytest.approx(5**2 / (2 * 9.81), abs=0.01)


def test_a_boulder_pins_it_to_a_wall_and_stops():
    level = Level()
    level.block((0.1, 4, 9), (2.05, 2, 0), shape="mesh")
    boulder = RigidBody(mass=3000, velocity=(3, 0, 0), lock_rotation=True, lock_position="yz")
    entity = level.block((2, 3, 6), (-2, 1.6, 0), boulder)
    path = level.run(2)
    assert path[-1, :3] == pytest.approx((1.7, 0, 0), abs=0.05)
    assert level.world.physics.position(entity).x == pytest.approx(0.4, abs=0.1)


def test_displacements_add_up_and_stop_at_walls():
    level = Level()
    level.block((1, 3, 9), (2.5, 1.5, 0))
    level.run(0.1)
    level.character.displace((0.25, 0, 0))
    level.character.displace((0.25, 0, 1))
    assert level.run(0.1)[-1, :3] == pytest.approx((0.5, 0, 1), abs=1e-3)
    level.character.displace((9, 0, 0))
    assert level.run(0.1)[-1, :3] == pytest.approx((1.7, 0, 1), abs=0.02)
