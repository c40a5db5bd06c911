"""Joints against the formulas of mechanics, and through saving and cloning."""

import math

import numpy as np
import pytest

from engine import Collider, EntityError, Joint, JointBroke, RigidBody, Transform, World
from engine.testing import run

G = 9.81


def ball(world, position, parent=None, radius=0.1, **settings):
    place = Transform(position)
    return world.spawn(RigidBody(**settings), Collider.sphere(radius), place, parent=parent)


def path(world, entity, seconds):
    steps = range(round(seconds * 60))
    return np.array([world.step() or tuple(world.physics.position(entity)) for _ in steps])


def period(values):
    """Seconds between rising crossings of zero, for one value a step."""
    (before,) = np.nonzero((values[:-1] < 0) & (values[1:] >= 0))
    times = before + values[before] / (values[before] - values[before + 1])
    return np.diff(times).mean() / 60


@pytest.mark.parametrize("kind", ["hinge", "ball", "rope"])
@pytest.mark.parametrize(("length", "world_first"), [(0.5, False), (2, True)])
def test_a_pendulum_has_the_period_of_the_formula(length, kind, world_first):
    world, swing = World(), math.radians(10)
    bob = ball(world, (length * math.sin(swing), -length * math.cos(swing), 0), radius=0.05)
    ends = (None, bob) if world_first else (bob, None)
    world.spawn(Joint(kind, *ends, anchor=(0, 0, 0), axis=(0, 0, 1)))
    x = path(world, bob, 7)[:, 0]
    expected = math.tau * math.sqrt(length / G) * (1 + swing**2 / 16)
    assert period(x) == pytest.approx(expected, rel=0.005)
    assert x[-180:].max() == pytest.approx(length * math.sin(swing), rel=0.05)


def test_a_spring_sags_and_swings_by_hookes_law():
    world = World()
    weight = ball(world, (0, -1, 0), mass=2)
    joint = Joint.spring(None, weight, anchor=(0, 0, 0), stiffness=50, damping=0)
    world.spawn(joint)
    sag = 2 * G / 50
    y = path(world, weight, 4)[:, 1] + 1 + sag
    assert joint.length == 1 and period(y) == pytest.approx(math.tau * math.sqrt(2 / 50), rel=0.01)
    joint.damping = 20
    run(world, 3)
    assert (joint.position, joint.force) == pytest.approx((1 + sag, 2 * G), rel=0.02)


@pytest.mark.parametrize(("speed", "mass"), [(5, 0.1), (-90, 500), (3000, 1)])
def test_a_motor_turns_at_its_speed(speed, mass):
    world, body = World(), RigidBody(mass=mass)
    wheel = world.spawn(body, Collider.cube((2, 0.2, 1)), Transform((0.3, 0, 0), euler=(20, 30, 0)))
    world.spawn(joint := Joint.hinge(wheel, axis=(0, 0, 2), motor=speed))
    run(world, 1.5)
    assert tuple(body.angular_velocity) == pytest.approx((0, 0, speed), abs=0.01 * abs(speed))
    joint.motor = 0
    run(world, 1)
    assert body.sleeping
    joint.motor = 30
    run(world, 0.2)
    assert body.angular_velocity.z == pytest.approx(30, rel=0.01)


@pytest.mark.parametrize("shape", [Collider.cube((2, 0.1, 0.1)), Collider.sphere(0.15)])
def test_a_motor_keeps_its_speed_under_a_load(shape):
    world, body = World(), RigidBody()
    arm = world.spawn(body, shape, Transform((1, 0, 0)))
    world.spawn(Joint.hinge(arm, anchor=(0, 0, 0), axis=(0, 0, 1), motor=90))
    assert path(world, arm, 1)[-1] == pytest.approx((0, 1, 0), abs=0.015)
    assert body.angular_velocity.z == pytest.approx(90, rel=0.005)


def test_a_weak_motor_gives_its_torque():
    world = World()
    wheel = ball(world, (0, 0, 0), radius=1, mass=10)
    world.spawn(joint := Joint.hinge(wheel, motor=1000, motor_force=2))
    run(world, 1)
    spin = world.get(wheel, RigidBody).angular_velocity.y
    assert (spin, joint.torque) == pytest.approx((math.degrees(2 / (0.4 * 10)), 2), rel=0.02)


@pytest.mark.parametrize(
    ("kind", "limits", "speed"), [("hinge", (-20, 250), 300), ("slider", (-1, 2), 3)]
)
def test_limits_stop_a_motor_and_a_target_is_held(kind, limits, speed):
    world = World()
    base, arm = ball(world, (0, 0, 0), kind="fixed"), ball(world, (1, 0, 0))
    joint = Joint(kind, base, arm, anchor=(0, 0, 0), axis=(0, 1, 1), limits=limits, motor_force=50)
    world.spawn(joint)
    for sign, limit in zip((-1, 1), limits, strict=True):
        joint.motor = sign * speed
        run(world, 1.5)
        assert joint.position == pytest.approx(limit, rel=0.02)
    joint.target = limits[1] / 2
    run(world, 2)
    assert joint.position == pytest.approx(limits[1] / 2, rel=0.02)


@pytest.mark.parametrize("bearing", [0, 45, 200])
def test_a_ball_joints_limits_are_a_cone(bearing):
    world, turn = World(), math.radians(bearing)
    pole = ball(world, (0, 1, 0), velocity=(math.cos(turn), 0, math.sin(turn)))
    world.spawn(Joint.ball(pole, anchor=(0, 0, 0), limits=(-30, 30), twist=(-5, 5)))
    assert math.degrees(math.acos(path(world, pole, 2)[-1, 1])) == pytest.approx(30, abs=1)


@pytest.mark.parametrize("kind", ["fixed", "hinge", "ball", "rope"])
def test_a_joint_breaks_only_past_its_strength(kind):
    world, events = World(), []
    world.on(JointBroke, events.append)
    weight = ball(world, (0, -1, 0), mass=10)
    joint = Joint(kind, None, weight, anchor=(0, 0, 0), break_force=150)
    entity = world.spawn(joint)
    run(world, 0.4)
    assert not events and joint.force == pytest.approx(10 * G, rel=0.01)
    world.get(weight, RigidBody).mass = 16
    assert path(world, weight, 1)[-1, 1] < -4
    assert joint.broken and events == [JointBroke(entity, None, weight)]


@pytest.mark.parametrize("kind", ["fixed", "hinge", "slider"])
def test_loads_are_those_of_statics(kind):
    world = World()
    beam = world.spawn(
        RigidBody(mass=3), Collider.cube((2, 0.3, 0.6)), Transform((1, -0.5, 2), euler=(20, 30, 0))
    )
    limits = {} if kind == "fixed" else {"limits": (0, 0)}
    world.spawn(joint := Joint(kind, beam, anchor=(0, 0, 0), axis=(1, 2, 1), **limits))
    run(world, 0.45)
    arm = 0 if kind == "slider" else math.hypot(1, 2)
    assert (joint.force, joint.torque) == pytest.approx((3 * G, 3 * G * arm), rel=0.06, abs=0.1)


def test_a_chain_holds_a_heavy_load():
    world, links = World(), [None]
    for index in range(12):
        links.append(ball(world, (0, -0.3 * index - 0.15, 0), mass=50 if index == 11 else 1))
        world.spawn(Joint.ball(*links[-2:], anchor=(0, -0.3 * index, 0)))
    world.get(links[-1], RigidBody).velocity = (3, 0, 1)
    assert np.linalg.norm(path(world, links[-1], 4), axis=1).max() < 3.45 * 1.02


def test_a_weld_carries_and_breaks_by_torque():
    world = World()
    arm = ball(world, (2, 0, 0), radius=0.5)
    world.spawn(joint := Joint.fixed(arm, anchor=(0, 0, 0), break_torque=30))
    assert path(world, arm, 0.4)[-1] == pytest.approx((2, 0, 0), abs=0.01)
    assert joint.torque == pytest.approx(2 * G, rel=0.02)
    joint.break_torque = 15
    run(world, 0.1)
    assert joint.broken


@pytest.mark.parametrize("post", ["static", "fixed", "part"])
def test_a_door_swings_through_its_post_and_falls_without_it(post):
    world = World()
    above = world.spawn(RigidBody.kinematic()) if post == "part" else None
    bodies = [RigidBody.fixed()] if post == "fixed" else []
    frame = world.spawn(Collider.cube((0.4, 2, 0.4)), *bodies, parent=above)
    door = world.spawn(RigidBody(), Collider.cube((1, 2, 0.1)), Transform((0.5, 0, 0)))
    world.spawn(Joint.hinge(frame, door, anchor=(0, 0, 0), motor=90, motor_force=5))
    assert path(world, door, 1)[-1] == pytest.approx((0, 0, -0.5), abs=0.06)
    assert not world.physics.touching(door)
    world.despawn(frame)
    assert path(world, door, 1)[-1, 1] < -4


def test_removing_a_joint_frees_a_sleeping_body():
    world = World()
    weight = ball(world, (0, -1, 0))
    entity = world.spawn(Joint.rope(weight, anchor=(0, 0, 0)))
    run(world, 1)
    assert world.get(weight, RigidBody).sleeping
    world.despawn(entity)
    assert path(world, weight, 1)[-1, 1] < -5


def double_pendulum(world, holder):
    root = world.spawn(Transform((1, 0, 0), scale=2))
    upper = ball(world, (0.5, 0, 0), root)
    lower = ball(world, (0.5, 0, 0.5), upper)
    world.spawn(Joint.ball(None, upper, anchor=(1, 0, 0)), parent=upper if holder else root)
    world.spawn(Joint.hinge(upper, lower, anchor=(2, 0, 0), axis=(1, 0, 0)), parent=root)
    return root, lower


@pytest.mark.parametrize("holder", [False, True])
@pytest.mark.parametrize("seconds", [0, 0.5])
def test_a_clone_and_a_loaded_world_swing_as_the_original(seconds, holder, tmp_path):
    world = World()
    root, lower = double_pendulum(world, holder)
    run(world, seconds)
    world.save(tmp_path / "a.scene")
    loaded = World.load(tmp_path / "a.scene")
    copy = world.clone(root)
    world.get(copy, Transform).z = 10
    twin = world.descendants(copy)[world.descendants(root).index(lower)]
    end = path(world, lower, 0.5)[-1]
    assert end[1] < -0.3 and path(loaded, lower, 0.5)[-1] == pytest.approx(end, abs=5e-3)
    assert tuple(world.physics.position(twin)) == pytest.approx(
        end + np.array((0, 0, 10)), abs=0.15
    )


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: Joint.hinge(None),
        lambda: Joint.hinge(1, 1),
        lambda: Joint.hinge(1, axis=(0, 0, 0)),
        lambda: Joint.hinge(1, limits=(30, -30)),
        lambda: Joint.hinge(1, motor=math.nan),
        lambda: Joint.hinge("door"),
        lambda: Joint.fixed(1, motor=3),
        lambda: Joint.rope(1, length=-1),
        lambda: setattr(Joint.rope(1), "limits", (0, 1)),
        lambda: setattr(Joint.ball(1), "anchor", (0, 0, 0)),
        lambda: World().spawn(Joint.ball(7)),
    ],
)
def test_mistakes_raise_where_they_are_made(mistake):
    with pytest.raises((TypeError, ValueError, AttributeError, EntityError)):
        mistake()


def test_the_debug_view_outlines_colliders_and_joints():
    world = World()
    crate = world.spawn(Collider.cube(2), RigidBody(), Transform((0, -5, 0)))
    world.spawn(Joint.ball(crate, anchor=(0, 0, 0)))
    world.step()
    assert not world.graph.lines
    world.physics.debug = True
    world.step()
    ends = {color: lines.reshape(-1, 3) for lines, color in world.graph.lines}
    boxes = [(*points.min(axis=0), *points.max(axis=0)) for points in ends.values()]
    assert pytest.approx((-1, -6, -1, 1, -4, 1), abs=0.01) in boxes
    assert pytest.approx((0, -5, 0, 0, 0, 0), abs=0.01) in boxes
    assert pytest.approx((0, -0.3, 0, 0, 0.3, 0), abs=0.01) in boxes


@pytest.mark.parametrize("speed", [0, 0.3])
def test_a_joint_bears_an_applied_force_and_breaks_under_it(speed):
    world, body = World(), RigidBody(mass=2, velocity=(speed, 0, 0))
    weight = world.spawn(body, Collider.cube(0.5), Transform((0, -1, 0)))
    world.spawn(joint := Joint.ball(weight, anchor=(0, 0, 0), break_force=170))
    world.add_system(lambda w, dt: body.apply_force((0, -100 * w.time, 0)))
    for _ in range(60):
        world.step()
    assert joint.force == pytest.approx(2 * 9.81 + 100, rel=0.03) and not joint.broken
    for _ in range(40):
        world.step()
    assert joint.broken
