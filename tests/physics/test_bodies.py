"""Rigid bodies against Newton's laws, and their exchange with Transforms."""

import copy
import gc
import math
import subprocess
import sys
import weakref

import esper
import numpy as np
import pytest
from pyglm import glm

from engine import (
    CharacterController,
    Collider,
    Mesh,
    PhysicsSystem,
    RigidBody,
    Stage,
    Transform,
    World,
)

G = 9.81


def run(world, seconds, rate=60):
    for _ in range(round(seconds * rate)):
        world.step(1 / rate)


def floored():
    world = World()
    world.spawn(Collider.cube((100, 1, 100)), Transform((0, -0.5, 0)))
    return world


def weightless():
    world = World()
    world.physics.gravity = (0, 0, 0)
    return world


def box(world, position=(0, 0, 0), parent=None, **settings):
    body, transform = RigidBody(**settings), Transform(position)
    return world.spawn(body, Collider.cube(1), transform, parent=parent), body, transform


def near(vector, expected, tolerance=1e-3):
    return tuple(vector) == pytest.approx(tuple(expected), abs=tolerance)


def test_a_world_without_physics_never_imports_the_solver():
    code = "import engine, sys; engine.World().step(); assert 'rapier3d' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("collider", [[], [Collider.sphere(0.2)]])
def test_free_fall(collider):
    world = World()
    entity = world.spawn(RigidBody(velocity=(2, 0, 0)), *collider)
    run(world, 1)
    assert near(world.get(entity, RigidBody).velocity, (2, -G, 0))
    assert near(world.physics.position(entity), (2, -G / 2, 0), 0.03)


def test_the_system_runs_alone_and_follows_fixed_dt():
    world = World()
    _, body, _ = box(world)
    PhysicsSystem(world).process(0.01)
    assert body.velocity.y == pytest.approx(-G * 0.01)


def test_impulses_torques_and_mass():
    world = weightless()
    _, body, _ = box(world, mass=4)
    body.apply_impulse((8, 0, 0))
    assert near(body.velocity, (2, 0, 0))
    body.apply_torque_impulse((0, 1, 0))
    assert near(body.angular_velocity, (0, math.degrees(1 / (4 / 6)), 0))  # I = m a² / 6
    body.mass, body.angular_velocity = 1, (0, 0, 0)
    body.apply_impulse((0, 0, 1), at=(0.5, 0, 0))
    assert near(body.velocity, (2, 0, 1))
    assert near(body.angular_velocity, (0, -math.degrees(3), 0))
    body.velocity.y = 5
    assert near(body.velocity, (2, 5, 1))


@pytest.mark.parametrize("stage", [Stage.INPUT, Stage.FIXED, Stage.UPDATE])
@pytest.mark.parametrize("rate", [30, 144])
def test_a_force_is_the_same_from_any_stage_at_any_rate(stage, rate):
    world = weightless()
    _, body, _ = box(world, mass=2)

    def thrust(world, dt):
        body.apply_force((6, 0, 0))

    world.add_system(thrust, stage)
    run(world, 1, rate)
    world.remove_system(thrust)
    run(world, 0.5)
    assert near(body.velocity, (3, 0, 0))


def test_damping_locks_and_gravity():
    world = World()
    _, damped, _ = box(world, velocity=(1, 0, 0), damping=1, gravity_scale=0)
    _, locked, held = box(world, (5, 0, 0), lock_position="y", lock_rotation=True)
    locked.apply_impulse((1, 1, 0), at=(5, 0.5, 0.5))
    run(world, 1)
    assert damped.velocity.x == pytest.approx(math.exp(-1), abs=0.01)
    assert held.y == 0 and held.x > 5.9 and near(held.euler, (0, 0, 0))


def test_bounce_and_friction():
    world = floored()
    ball = world.spawn(RigidBody(), Collider.sphere(0.5, bounce=0.5), Transform((9, 4.5, 9)))
    slider, _, _ = box(world, (0, 0.5, 0), velocity=(4, 0, 0))
    run(world, 1)
    heights = [world.step() or world.physics.position(ball).y for _ in range(60)]
    assert max(heights) - 0.5 == pytest.approx(4 * 0.5**2, abs=0.15)
    assert world.physics.position(slider).x == pytest.approx(16 / (2 * 0.5 * G), abs=0.1)


def test_ccd_stops_a_bullet():
    world = weightless()
    world.spawn(Collider.cube((0.05, 5, 5)), Transform((10, 0, 0)), RigidBody.kinematic())
    bullet = world.spawn(RigidBody(velocity=(250, 0, 0), ccd=True), Collider.sphere(0.05))
    run(world, 0.5)
    assert world.physics.position(bullet).x < 10


def pile(rate):
    world, random = floored(), np.random.default_rng(1)
    entities = [box(world, (*random.uniform(0, 1, 1), 1 + 1.2 * i, 0))[0] for i in range(12)]
    hero = world.spawn(CharacterController(), Transform((-3, 0, 0)))
    world.get(hero, CharacterController).move((2, 0, 0))
    world.add_system(lambda w, dt: w.get(hero, Transform).rotate((0, 1, 0), 3), Stage.FIXED)
    world.add_system(lambda w, dt: w.physics.raycast((0, 9, 0), (0, -1, 0)))
    run(world, 3, rate)
    return [tuple(world.get(e, Transform).position) for e in (*entities, hero)]


def test_any_frame_rate_gives_the_same_bits():
    assert pile(60) == pile(144) == pile(20) == pile(37)


def test_frames_are_interpolated_and_fixed_systems_see_true_poses():
    world, seen, shown = weightless(), [], []
    _, _, transform = box(world, velocity=(60, 0, 0), angular_velocity=(0, 60, 0))
    world.add_system(lambda w, dt: seen.append(transform.x), Stage.FIXED)
    run(world, 1 / 60)
    for _ in range(12):
        world.step(1 / 240)
        shown.append((transform.x, transform.yaw))
    assert np.allclose(shown, np.arange(1, 13)[:, None] / 4, atol=1e-3)
    assert seen == pytest.approx([0, 1, 2, 3], abs=1e-4)


def test_turning_a_body_every_frame_does_not_hold_it_back():
    world = weightless()
    entity, _, transform = box(world, velocity=(1, 0, 0))
    world.add_system(lambda w, dt: transform.rotate((0, 1, 0), 1))
    run(world, 1, 144)
    assert near(world.physics.position(entity), (1, 0, 0))


@pytest.mark.parametrize("way", ["direct", "arrays", "parent", "replace", "reparent"])
def test_writes_teleport_even_a_sleeping_body(way):
    world = floored()
    group = world.spawn(Transform())
    entity, body, transform = box(world, (0, 0.5, 0), group if way == "parent" else None)
    run(world, 3)
    assert body.sleeping
    if way == "direct":
        transform.position = (7, 3.5, 0)
    elif way == "arrays":
        with world.arrays(Transform, having=RigidBody) as columns:
            columns.position += (7, 3, 0)
    elif way == "replace":
        world.add(entity, Transform((7, 3.5, 0)))
    else:
        world.get(group, Transform).position = (7, 3, 0)
        world.set_parent(entity, group)
    world.bounds()  # This clears the tree's own marks.
    world.step()
    assert near(world.get(entity, Transform).world_position, (7, 3.5, 0), 0.01)
    run(world, 2)
    assert near(world.get(entity, Transform).world_position, (7, 0.5, 0), 0.02)


def test_bodies_under_scaled_turned_and_falling_parents():
    world = floored()
    group = world.spawn(Transform((1, 2, 3), euler=(90, 0, 0), scale=2))
    outer, _, first = box(world, (0, 2, 0), group)
    _, _, second = box(world, (3, -1, 0), outer)
    start = glm.vec3(second.world_position)
    run(world, 3)
    assert near(first.world_position, (1, 1, 3), 0.03)
    assert near(second.world_position, (start.x, 1, start.z), 0.03)


@pytest.mark.parametrize("driver", ["fixed", "update", "velocity"])
def test_a_kinematic_platform_carries_a_box(driver):
    world, at = World(), Transform((0, -0.5, 0))
    body = RigidBody.kinematic(velocity=(driver == "velocity", 0, 0))
    world.spawn(body, Collider.cube((10, 1, 10)), at)
    if driver != "velocity":
        world.add_system(lambda w, dt: setattr(at, "x", at.x + dt), Stage[driver.upper()])
    _, _, cargo = box(world, (0, 0.5, 0))
    run(world, 3, 120)
    assert at.x == pytest.approx(3, abs=0.02) and at.y == -0.5
    assert near(cargo.position, (2.9, 0.5, 0), 0.06)


def test_changing_kind_and_removing_the_body():
    world = World()
    entity, body, transform = box(world, kind="fixed")
    run(world, 0.5)
    assert transform.y == 0
    body.kind = "dynamic"
    run(world, 0.5)
    assert world.remove(entity, RigidBody).velocity.y == pytest.approx(-G / 2, abs=1e-3)
    height = transform.y
    run(world, 0.5)
    assert transform.y == height < -1
    assert world.physics.raycast((0, 9, 0), (0, -1, 0)).point.y == pytest.approx(height + 0.5)


@pytest.mark.parametrize("change", ["despawn", "move", "gravity"])
def test_sleepers_cost_nothing_and_wake_when_their_support_goes(change):
    world = floored()
    _, body, transform = box(world, (0, 0.5, 0))
    run(world, 3)
    moves = []
    world.graph.tree.on_moved.append(lambda rows, turned: moves.append(rows))
    run(world, 0.2, 100)
    assert body.sleeping and not moves
    if change == "despawn":
        world.despawn(1)
    elif change == "move":
        world.get(1, Transform).y = -50
    else:
        world.physics.gravity.y = G
    run(world, 1)
    assert abs(transform.y) > 3


def test_a_despawned_body_never_moves_the_next_owner_of_its_row():
    world = World()
    entity, body, _ = box(world)
    run(world, 0.11, 100)
    world.despawn(entity)
    bystander = Transform((1, 2, 3))
    world.spawn(bystander)
    body.velocity = (1, 0, 0)
    run(world, 0.1, 100)
    assert tuple(bystander.position) == (1, 2, 3)
    assert copy.deepcopy(body).velocity == glm.vec3(1, 0, 0)


def test_plain_esper_calls():
    world, made = floored(), []
    with world.active():
        made.append(esper.create_entity(RigidBody(), Collider.cube(1), Transform((0, 2, 0))))
    run(world, 2)
    assert world.get(made[0], Transform).y == pytest.approx(0.5, abs=0.01)
    with world.active():
        esper.delete_entity(made[0])
    assert world.physics.raycast((0, 5, 0), (0, -1, 0)).entity == 1


def test_churn_leaks_nothing_and_a_dropped_world_is_freed():
    world, random, alive = floored(), np.random.default_rng(2), []
    for frame in range(300):
        mover = CharacterController() if frame % 5 == 0 else RigidBody()
        at = Transform(random.uniform(0, 2, 3))
        alive.append(world.spawn(mover, Mesh.cube(), Collider(trigger=frame % 7 == 0), at))
        world.spawn(Collider.sphere(0.2), parent=alive[-1])
        if len(alive) > 8:
            world.despawn(alive.pop(random.integers(8)))
        world.step(random.uniform(0, 0.04))
    for entity in alive:
        world.despawn(entity)
    run(world, 0.1)
    space = world.physics._space
    assert (len(space.solver.rigid_bodies), len(space.solver.colliders)) == (0, 1)
    assert (len(space.owners), space.touches.announced, space.touches._counts) == (1, set(), {})
    gone = weakref.ref(world)
    del world, space, mover, at
    gc.collect()
    assert gone() is None


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: RigidBody("floaty"),
        lambda: RigidBody(mass=0),
        lambda: RigidBody(mass="1"),
        lambda: RigidBody(velocity=(math.nan, 0, 0)),
        lambda: RigidBody(lock_rotation="w"),
        lambda: RigidBody().apply_impulse((1, 0, 0)),
        lambda: RigidBody.fixed().apply_force((1, 0, 0)),
        lambda: setattr(RigidBody(), "velocty", (1, 0, 0)),
        lambda: Collider.cube((1, -1, 1)),
        lambda: Collider.sphere(math.inf),
        lambda: Collider.sphere(1, size=2),
        lambda: Collider.capsule(1, 1),
        lambda: Collider.hull([(0, 0, math.nan)]),
        lambda: Collider.mesh("level.obj"),
        lambda: Collider(bounce=2),
        lambda: Collider(layer=None),
        lambda: CharacterController(0.5, 0.5),
        lambda: CharacterController().move((1, 0)),
        lambda: World().physics.raycast((0, 0, 0), (0, 0, 0)),
        lambda: World().physics.raycast((0, 0, 0), (0, 1, 0), math.nan),
        lambda: World().physics.overlap(Collider(), (0, 0, 0)),
        lambda: setattr(World().physics, "gravity", -9.81),
    ],
)
def test_mistakes_raise_where_they_are_made(mistake):
    with pytest.raises((TypeError, ValueError, AttributeError)):
        mistake()


@pytest.mark.parametrize("shape", ["cube", "sphere", "capsule", "cylinder", "hull", "mesh"])
def test_extreme_values_never_reach_the_solver(shape):
    world, random = floored(), np.random.default_rng(3)
    line = Mesh([(0, 0, 0), (1, 0, 0), (2, 0, 0)])
    for mesh in (Mesh.cube(), Mesh.plane(), line):
        for scale in (0, (1, 0, 1), -1, 1e-12, 1e12, (1e6, 1e-6, 1)):
            at = Transform(random.choice([0, 1, 1e30], 3), scale=scale)
            world.spawn(mesh, Collider(shape), RigidBody(mass=random.choice([1e-6, 1e9])), at)
    world.spawn(CharacterController(), Transform((0, 1e30, 0)))
    run(world, 0.1)
    assert (
        np.isfinite(world.graph.tree.position).all()
        and np.isfinite(world.graph.tree.rotation).all()
    )
