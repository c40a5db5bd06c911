"""Walking: steps, slopes, ceilings, jumps and platforms."""

import math

import numpy as np
import pytest
from physics.level import Level

from engine import (
    CharacterController,
    Collider,
    CollisionStarted,
    RigidBody,
    Stage,
    Transform,
)


@pytest.mark.parametrize("floor", ["cube", "mesh"])
def test_it_lands_on_its_feet_and_walks_evenly(floor):
    level = Level((0, 2, 0), floor)
    path = level.run(1)
    assert not path[0, 3] and level.character.ground == level.floor
    assert path[-1, :3] == pytest.approx((0, 0, 0), abs=0.003)
    assert np.ptp(level.run(1), axis=0).max() == 0
    path = level.run(10, (4, 0, 3))
    assert path[:, 3].all() and np.abs(path[:, 1]).max() < 0.005
    assert np.allclose(np.diff(path[:, [0, 2]], axis=0) * 60, (4, 3), atol=0.02)
    assert level.character.velocity.x == pytest.approx(4, abs=0.02)


def test_size_is_in_metres_and_the_origin_can_be_raised():
    level = Level((0, 3, 0), origin_height=0.9)
    level.transform.scale, level.transform.pitch = 0.02, 60
    assert level.run(1)[-1, 1] == pytest.approx(0.9, abs=0.003)
    hit = level.world.physics.raycast((0, 9, 0), (0, -1, 0))
    assert (hit.entity, hit.point.y) == (level.hero, pytest.approx(1.8, abs=0.01))


@pytest.mark.parametrize("shape", ["cube", "mesh"])
@pytest.mark.parametrize("speed", [0.5, 2, 8])
@pytest.mark.parametrize(("height", "climbs"), [(0.1, 1), (0.25, 1), (0.34, 1), (0.4, 0), (1, 0)])
def test_steps(height, climbs, speed, shape):
    level = Level()
    level.block((10, height, 10), (6, height / 2, 0), shape=shape)
    path = level.run(2 / speed, (speed, 0, 0))
    assert path[-1, :2] == pytest.approx((2, height) if climbs else (0.7, 0), abs=0.08)
    assert path[1:, 3].all()


def test_stairs_up_and_down_without_leaving_the_ground():
    level = Level()
    for i in range(8):
        level.block((10, 0.2, 4), (6 + 0.28 * i, 0.1 + 0.2 * i, 0))
    up, down = level.run(2, (3, 0, 0)), level.run(2, (-3, 0, 0))
    assert (up[-1, 1], down[-1, 1]) == pytest.approx((1.6, 0), abs=0.005)
    assert up[-1, 0] > 5.7 and up[:, 3].all() and down[:, 3].all()


@pytest.mark.parametrize("shape", ["cube", "mesh"])
@pytest.mark.parametrize("degrees", [15, 30, 44, 50, 70])
def test_slopes(degrees, shape):
    level = Level((-1, 0, 0))
    level.block((40, 0.001, 10), (0, 0, 0), euler=(0, 0, degrees), shape=shape)
    x, y, _, grounded = level.run(2, (2, 0, 0))[-1]
    if degrees < 45:
        assert grounded and x == pytest.approx(3, abs=0.1)
        assert y == pytest.approx(x * math.tan(math.radians(degrees)), abs=0.15)
        assert np.ptp(level.run(1, (0, 0, 0)), axis=0).max() < 0.002
        assert level.run(1, (-6, 0, 0))[:, 3].all()
    else:
        assert y < 0.05
        level.transform.position = (1, math.tan(math.radians(degrees)) + 1, 0)
        path = level.run(3, (0, 0, 0))
        assert not path[5:25, 3].any() and path[-1, 3] and path[-1, 1] < 0.05


def test_walls_slide_corners_stop_and_both_are_events():
    level, events = Level(), []
    level.world.on(CollisionStarted, events.append)
    wall = level.block((1, 3, 20), (1.5, 1.5, 0))
    end = level.block((20, 3, 1), (0, 1.5, 5.5))
    assert level.run(1, (3, 0, 3))[-1, :3] == pytest.approx((0.7, 0, 3), abs=0.02)
    assert np.allclose(level.run(2)[-30:, :3], (0.7, 0, 4.7), atol=0.02)
    assert [event.other(level.hero) for event in events] == [level.floor, wall, end]


def test_jumps_reach_their_height_and_stop_at_ceilings():
    level = Level()
    level.run(0.1)
    assert level.character.jump(1.25)
    path = level.run(0.6)
    assert path[:, 1].max() == pytest.approx(1.25, abs=0.01) and not level.character.jump()
    assert level.run(0.6)[-1, 3]
    level.block((4, 1, 4), (0, 2.8, 0))
    level.character.jump(3)
    path = level.run(0.5)
    assert path[:, 1].max() == pytest.approx(0.5, abs=0.02) and path[-1, 3]


def test_it_falls_off_ledges():
    level = Level((0, 3, 0))
    level.block((2, 3, 2), (0, 1.5, 0))
    path = level.run(2, (2, 0, 0))
    assert not path[50:75, 3].any() and path[-1] == pytest.approx((4, 0, 0, 1), abs=0.05)


@pytest.mark.parametrize("velocity", [(2, 0, 1), (0, 3, 0), (0, -3, 0), (1, 1, 0)])
@pytest.mark.parametrize("driver", ["velocity", "transform", "static"])
def test_platforms_carry_it(velocity, driver):
    level = Level(floor=None)
    bodies = [] if driver == "static" else [RigidBody.kinematic()]
    platform = level.block((3, 1, 3), (0, -0.5, 0), *bodies)
    at = level.world.get(platform, Transform)
    level.run(0.1)
    if driver == "velocity":
        bodies[0].velocity = velocity
    else:
        step = np.array(velocity) / 60
        level.world.add_system(
            lambda w, dt: setattr(at, "position", at.position + step), Stage.FIXED
        )
    path = level.run(2)
    assert path[:, 3].all() and path[-1, :3] == pytest.approx(np.multiply(velocity, 2), abs=0.01)
    if not velocity[1]:
        level.character.jump()
        assert level.run(2)[-1, :3] == pytest.approx(np.multiply(velocity, 4), abs=0.05)


def test_a_turning_platform_turns_it():
    level = Level((2, 0, 0), floor=None)
    level.block((6, 1, 6), (0, -0.5, 0), body := RigidBody.kinematic())
    level.run(0.1)
    body.angular_velocity = (0, 45, 0)
    assert level.run(2)[-1, :3] == pytest.approx((0, 0, -2), abs=0.01)
    assert level.transform.yaw == pytest.approx(90, abs=1)


@pytest.mark.parametrize(("mass", "moves"), [(1, True), (20, True), (2000, False)])
def test_it_pushes_what_is_light_enough(mass, moves):
    level = Level()
    crate = level.block(1, (2, 0.5, 0), RigidBody(mass=mass))
    x = level.run(3, (2, 0, 0))[-1, 0]
    crate_x = level.world.physics.position(crate).x
    assert crate_x > 5 if moves else crate_x == pytest.approx(2, abs=0.01)
    assert crate_x - x == pytest.approx(0.8, abs=0.1)


def test_moving_walls_and_other_characters_are_solid():
    level = Level()
    level.block((1, 3, 9), (-2, 1.5, 0), RigidBody.kinematic(velocity=(2, 0, 0)))
    assert level.run(2)[-1, :3] == pytest.approx((2.8, 0, 0), abs=0.05)
    level = Level()
    level.world.spawn(CharacterController(), Transform((2, 0, 0)))
    assert level.run(1, (2, 0, 0))[-1, 0] == pytest.approx(1.4, abs=0.03)


def test_it_gets_out_of_the_floor_and_heeds_layers():
    level = Level((0, -0.04, 0), ignores="ghost")
    level.world.spawn(Collider.cube(3, layer="ghost"), Transform((3, 1, 0)))
    assert level.run(3, (2, 0, 0))[-1] == pytest.approx((6, 0, 0, 1), abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_wandering_among_clutter_never_ends_inside_it(seed):
    level, random = Level((0, 4, 0)), np.random.default_rng(seed)
    for _ in range(30):
        x, z = random.uniform(-5, 5, 2)
        size, shape = tuple(random.uniform(0.2, 2, 3)), random.choice(["cube", "mesh", "hull"])
        level.block(size, (x, 0.3, z), euler=random.uniform(-90, 90, 3), shape=str(shape))
    core, last = Collider.capsule(0.26, 1.72, offset=(0, 0.9, 0)), np.array((0, 4, 0))
    for _ in range(60):
        x, z = random.uniform(-6, 6, 2) - last[[0, 2]]
        if random.random() < 0.3:
            level.character.jump()
        path = level.run(0.25, (x, 0, z))[:, :3]
        assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.7
        last = path[-1]
        assert last[1] > -0.02
        assert not level.world.physics.overlap(core, last, ignore=level.hero)


def test_a_body_on_a_character_is_refused_but_can_take_its_place():
    level = Level(start=(0, 5, 0))
    level.world.add(level.hero, RigidBody(velocity=(3, 0, 0)))
    with pytest.raises(ValueError, match="entity 2 has a RigidBody and a CharacterController"):
        level.world.step()
    level.world.remove(level.hero, CharacterController)
    level.world.step(0.1)
    assert level.transform.x > 0.2
