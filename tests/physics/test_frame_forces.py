"""Forces that are applied once a frame, against formulas, at even and uneven frame rates."""

import math

import numpy as np
import pytest
from pyglm import glm

from engine import Collider, Joint, RigidBody, Stage, Transform, World

RATES = [30, 60, 144, "uneven"]


def frames(rate, seconds):
    random, count = np.random.default_rng(1), round(seconds * (60 if rate == "uneven" else rate))
    return random.uniform(1 / 200, 1 / 35, count) if rate == "uneven" else [1 / rate] * count


def adrift(place, **settings):
    world, body = World(), RigidBody(gravity_scale=0, **settings)
    world.spawn(Collider.cube(1, friction=0), body, place)
    return world, body


def swing(world, rate, read, seconds=6):
    """The largest value in the last third of the time, and the period."""
    times, values = np.array(
        [world.step(dt) or (world.time, read()) for dt in frames(rate, seconds)]
    ).T
    crossings = times[1:][np.diff(np.sign(values)) != 0]
    return np.abs(values[2 * len(values) // 3 :]).max(), 2 * np.diff(crossings).mean()


@pytest.mark.parametrize(
    ("stage", "rate"), [*((Stage.UPDATE, r) for r in RATES), (Stage.INPUT, 45), (Stage.LATE, 60)]
)
def test_a_spring_keeps_its_swing_and_period(stage, rate):
    world, body = adrift(place := Transform((1, 0, 0)), mass=2)
    world.add_system(lambda world, dt: body.apply_force(-40 * place.position), stage)
    expected = 1, math.tau * math.sqrt(2 / 40)
    assert swing(world, rate, lambda: place.x) == pytest.approx(expected, rel=0.02)


def test_a_spring_from_true_poses_or_from_two_stages_is_not_damped():
    world, body = adrift(place := Transform((1, 0, 0)))
    world.add_system(lambda w, dt: body.apply_force(-20 * w.physics.position(body.entity)))
    assert swing(world, 60, lambda: place.x)[0] == pytest.approx(1, abs=0.02)
    world, body = adrift(place := Transform((1, 0, 0)))
    for stage in (Stage.INPUT, Stage.UPDATE):
        world.add_system(lambda w, dt: body.apply_force(-10 * place.position), stage)
    assert swing(world, 60, lambda: place.x) == pytest.approx((1, math.tau / 20**0.5), rel=0.02)


@pytest.mark.parametrize("rate", RATES)
def test_an_orbit_keeps_its_shape(rate):
    world, body = adrift(place := Transform((2, 0, 0)), velocity=(0, 0, 3.5))
    world.add_system(
        lambda w, dt: body.apply_force(-32 * place.position / glm.length(place.position) ** 3)
    )
    radii = [world.step(dt) or glm.length(place.position) for dt in frames(rate, 8)]
    nearest = 2 / (2 / 2 - 3.5**2 / 32) - 2  # By the vis-viva equation.
    late = radii[len(radii) // 2 :]
    assert (min(late), max(late)) == pytest.approx((nearest, 2), rel=0.04)


@pytest.mark.parametrize(("rate", "hinged"), [*((rate, False) for rate in RATES), (60, True)])
def test_a_torsion_spring_keeps_its_swing_and_period(rate, hinged):
    world, body = adrift(place := Transform(euler=(40, 0, 0)), mass=6)  # I = m a² / 6
    if hinged:
        world.spawn(Joint.hinge(body.entity))
    world.add_system(lambda w, dt: body.apply_torque((0, -16 * math.radians(place.yaw), 0)))
    assert swing(world, rate, lambda: place.yaw) == pytest.approx((40, math.tau / 4), rel=0.02)


def test_a_spring_that_presses_a_puck_to_the_floor():
    world, body = adrift(place := Transform((1, 0.5, 0)), lock_rotation=True)
    world.spawn(Collider.cube((9, 1, 9), friction=0), Transform((0, -0.5, 0)))
    world.add_system(lambda w, dt: body.apply_force(-20 * place.position))
    assert swing(world, 60, lambda: place.x)[0] == pytest.approx(1, abs=0.03)
    assert place.y == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("rate", RATES)
def test_steady_and_sudden_forces_give_exactly_their_impulse(rate):
    world, body = adrift(Transform())
    levels, given = iter(np.repeat([3, 0, 7, -2, 5, 0.1], [9, 5, 1, 12, 1, 20])), []

    def push(world, dt):
        if level := next(levels, 0):
            for _ in range(2):
                body.apply_force((level / 2, 0, 0))
            given.append(level * dt)

    world.add_system(push)
    for frame, dt in enumerate(frames(rate, 2)):
        world.paused = 30 < frame < 34
        world.step(dt)
    assert body.velocity.x == pytest.approx(sum(given), abs=1e-5)


def test_a_changing_force_that_is_given_every_other_frame_or_let_go():
    world, body = adrift(Transform())
    given = []

    def push(world, dt):
        if world.time < 1 and (world.time < 0.5 or world.clock.steps % 2):
            body.apply_force((world.time, 0, 0))
            given.append(world.time * dt)

    world.add_system(push)
    for dt in frames(144, 2):
        world.step(dt)
    assert body.velocity.x == pytest.approx(sum(given), rel=0.04)


@pytest.mark.parametrize(("rate", "p", "d"), [(30, 100, 20), (30, 200, 30), (60, 400, 40)])
def test_a_controller_that_differences_its_error_settles(rate, p, d):
    world, body = adrift(place := Transform((1, 0, 0)))
    seen = [1.0]

    def control(world, dt):
        seen.append(place.x)
        body.apply_force((-p * seen[-1] - d * (seen[-1] - seen[-2]) / dt, 0, 0))

    world.add_system(control)
    for dt in frames(rate, 4):
        world.step(dt)
    assert np.abs(seen[-10:]).max() < 0.01


def test_a_stiff_brake_stays_stable():
    world, body = adrift(Transform(), velocity=(5, 0, 0))
    world.add_system(lambda w, dt: body.apply_force(-50 * body.velocity))
    assert max(world.step() or abs(body.velocity.x) for _ in range(60)) <= 5
    assert body.velocity.x == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("push", [RigidBody.apply_force, RigidBody.apply_impulse])
@pytest.mark.parametrize("cast", [False, True])
def test_a_push_through_the_centre_of_a_moving_body_does_not_spin_it(push, cast):
    world, body = adrift(place := Transform(), velocity=(20, 0, 0))

    def system(world, dt):
        true_x = 20 * math.floor(world.time * 60 + 1e-6) / 60
        at = world.physics.raycast((true_x, 0, -9), (0, 0, 1)).point if cast else place.position
        push(body, (0, 0, 0.05), at=at)

    world.add_system(system)
    for dt in frames(144, 0.5):
        world.step(dt)
    assert tuple(body.angular_velocity) == pytest.approx((0, 0, 0), abs=0.01)


@pytest.mark.parametrize("stage", [Stage.INPUT, Stage.UPDATE])
def test_a_loaded_spring_goes_on_as_the_original(stage, tmp_path):
    def spring(world, dt):
        for _, (body, place) in world.query(RigidBody, Transform):
            body.apply_force(-40 * place.position)

    world, body = adrift(Transform((1, 0, 0)))
    world.add_system(spring, stage)
    for _ in range(25):
        world.step(0.011)
    world.save(tmp_path / "spring.scene")
    loaded = World.load(tmp_path / "spring.scene")
    loaded.add_system(spring, stage)
    for _ in range(25):
        world.step(0.011), loaded.step(0.011)
    assert loaded.get(body.entity, RigidBody).velocity.x == pytest.approx(body.velocity.x, abs=1e-4)
