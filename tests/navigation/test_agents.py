"""Agents get where they are sent, in the time that it should take, and not through each other."""

import math

import numpy as np
import pytest

from engine import (
    Camera,
    CharacterController,
    Collider,
    NavAgent,
    Renderer,
    RigidBody,
    Transform,
    World,
)
from engine.navigation.level import Level
from tests.navigation.ground import block, floor, length, ramp, stairs, wall_with_door

BOTH = pytest.mark.parametrize("body", [(), (CharacterController,)], ids=["plain", "character"])


def send(world, start, target, body=(), **settings):
    agent = NavAgent(target, **settings)
    world.spawn(agent, Transform(start), *(make() for make in body))
    return agent


def place(world, agent):
    return np.array(world.get(agent.entity, Transform).world_position)


def walk(world, agents, seconds):
    """Step until all have arrived. Gives their places, by step."""
    trail = []
    while not all(agent.arrived for agent in agents):
        assert len(trail) < 60 * seconds, [place(world, a) for a in agents if not a.arrived]
        world.step()
        trail.append([place(world, agent) for agent in agents])
    return np.array(trail)


def closest(trail):
    apart = np.linalg.norm(trail[:, :, None] - trail[:, None], axis=-1)
    return (apart + 99 * np.eye(trail.shape[1])).min()


@BOTH
def test_it_takes_the_length_of_its_path_over_its_speed(body):
    world = floor()
    block(world, (-12, 0, -0.5), (4, 3, 0.5))
    metres = length(world.navigation.path((0, 0, -5), (0, 0, 5)))
    agent = send(world, (0, 0, -5), (0, 0, 5), body, speed=4)
    world.step(1)
    assert agent.distance == pytest.approx(metres - 4, abs=0.2)
    assert np.linalg.norm(agent.velocity) == pytest.approx(4)
    facing = -world.get(agent.entity, Transform).forward
    np.testing.assert_allclose(facing, agent.velocity / 4, atol=0.02)
    assert 1 + len(walk(world, [agent], 5)) / 60 == pytest.approx(metres / 4, rel=0.025)
    world.step(1)
    assert np.linalg.norm(place(world, agent) - (0, 0, 5)) < 0.12 and not any(agent.velocity)


@BOTH
@pytest.mark.parametrize("climb", [lambda w: ramp(w, 35), lambda w: stairs(w, 0.2, 0.3)])
def test_it_finds_the_foot_of_a_climb(body, climb):
    world = floor()
    goal = 6, climb(world), 0
    agent = send(world, (6, 0, 6), goal, body)
    walk(world, [agent], 8)
    np.testing.assert_allclose(place(world, agent), goal, atol=0.12)


def test_a_plain_agent_keeps_its_height_and_ignores_its_own_collider_and_parent():
    world = floor()
    goal = 6, ramp(world, 20), 0
    parent = world.spawn(Transform((1, 0, 2), euler=(70, 0, 0), scale=2))
    agent = NavAgent(goal)
    entity = world.spawn(agent, Collider.cube(0.5), Transform(), parent=parent)
    world.get(entity, Transform).world_position = -5, 0.5, 0
    trail = walk(world, [agent], 4)
    assert np.abs(trail[:, 0, 2]).max() < 0.01
    np.testing.assert_allclose(trail[-1, 0], np.add(goal, (0, 0.5, 0)), atol=0.11)
    np.testing.assert_allclose(world.get(entity, Transform).forward, (-1, 0, 0), atol=0.01)


@BOTH
def test_it_follows_an_entity_and_stops_when_that_goes(body):
    world = floor()
    wall_with_door(world, 1.5)
    hero = world.spawn(runner := CharacterController(), Transform((-8, 0, 4)))
    agent = send(world, (-8, 0, -4), hero, body, speed=5)
    runner.move((3, 0, 0))
    world.step(5)
    runner.move((0, 0, 0))
    world.step(1)
    assert agent.arrived
    assert np.linalg.norm(place(world, agent) - (7, 0, 4)) == pytest.approx(0.7, abs=0.06)
    world.get(hero, Transform).position = 7, 0, -9
    world.step(0.5)
    assert not agent.arrived and any(agent.velocity)
    world.despawn(hero)
    world.step(0.1)
    stood = place(world, agent)
    world.step(0.5)
    assert not agent.arrived and np.allclose(place(world, agent), stood)


def test_a_new_target_no_target_and_removal():
    world = floor()
    agent = send(world, (0, 0, 0), (1, 0, 0), [CharacterController], stop_distance=0)
    character = world.get(agent.entity, CharacterController)
    walk(world, [agent], 1)
    agent.target = 1, 0, 0
    assert agent.arrived
    agent.target = 1, 0, 0.5
    assert not agent.arrived
    walk(world, [agent], 0.3)
    agent.target = 9, 0, 0
    world.step(0.2)
    agent.target = None
    world.step()
    assert not any(character.move_velocity)
    character.move((0, 0, 1))
    world.step(0.2)
    assert character.move_velocity.z == 1
    agent.target = 9, 0, 0
    world.step(0.2)
    world.remove(agent.entity, NavAgent)
    assert not any(character.move_velocity) and agent.distance == math.inf
    with pytest.raises((TypeError, ValueError), match=r"NavAgent\.target"):
        agent.target = "hero"


def test_a_crowd_that_is_called_back_turns_at_once():
    world = floor(60)
    agents = [send(world, (x, 0, 0), (x, 0, 25)) for x in range(-25, 25)]
    world.step(0.5)
    for agent in agents:
        agent.target = agent.target[0], 0, -25
    world.step(4 / 60)
    assert all(agent.velocity.z < -2.9 for agent in agents)


@pytest.mark.parametrize(("side", "walled"), [(1, False), (5, False), (1, True)])
def test_a_solid_target_is_reached_at_its_side(side, walled):
    world = floor()
    chest = block(world, (3, 0, -side / 2), (3 + side, side, side / 2))
    if walled:
        block(world, (2.3, 0, -12), (2.5, 3, 12))
    agent = send(world, (0, 0, 0), chest)
    world.step(3)
    assert agent.arrived == agent.reachable == (not walled)
    assert np.abs(place(world, agent) - (3 + side / 2, 0, 0)).max() < side / 2 + 0.5 + walled


def test_it_waits_at_a_shut_door_and_goes_on_when_that_opens():
    world = floor()
    wall_with_door(world, 2)
    door = world.get(block(world, (-1, 0, -0.1), (1, 3, 0.1), RigidBody.kinematic()), Transform)
    agent = send(world, (4, 0, -5), (0, 0, 0.5), [CharacterController])
    world.step(3)
    assert not agent.arrived and not agent.reachable and -0.6 < place(world, agent)[2] < -0.3
    (mesh,) = world.resource(Level).meshes.values()
    version = mesh.version
    world.tween(door, 1, y=4.5)
    for _ in range(70):
        world.step()
    walk(world, [agent], 1)
    assert agent.reachable and mesh.version - version <= 3  # Not once in every step.


def test_a_wall_that_appears_is_walked_round():
    world = floor()
    agent = send(world, (0, 0, -8), (0, 0, 8))
    world.step(1)
    block(world, (-12, 0, -0.5), (4, 3, 0.5))
    trail = walk(world, [agent], 8)[:, 0]
    assert trail[np.abs(trail[:, 2]) < 0.5, 0].min() > 4.2


def test_each_size_takes_its_own_way():
    world = floor()
    block(world, (-12, 0, -0.2), (-0.5, 3, 0.2))
    block(world, (0.5, 0, -0.2), (6, 3, 0.2))
    small, large = (
        send(world, (0, 0, -3), (0, 0, 3)),
        send(world, (0, 0, -6), (0, 0, 6), radius=0.7),
    )
    widest = walk(world, [small, large], 8)[:, :, 0].max(axis=0)
    assert widest[0] < 0.2 and widest[1] > 6.6


@pytest.mark.parametrize(("count", "body"), [(2, ()), (8, (CharacterController,)), (24, ())])
def test_agents_cross_a_circle_without_touching(count, body):
    world = floor()
    ring = [(7 * math.cos(a), 0, 7 * math.sin(a)) for a in np.arange(count) * math.tau / count]
    agents = [send(world, at, np.negative(at), body) for at in ring]
    assert closest(walk(world, agents, 14 / 3 * (1.1 if count == 2 else 4))) > 0.57


@pytest.mark.parametrize(("count", "body"), [(1, ()), (3, (CharacterController,)), (10, ())])
def test_two_queues_get_through_one_narrow_door(count, body):
    world = floor()
    wall_with_door(world, 1)
    starts = [(i - count / 2, 0, z) for i in range(count) for z in (-3, 3)]
    agents = [send(world, (x, 0, z), (x, 0, -2 * z), body) for x, _, z in starts]
    assert closest(walk(world, agents, 6 + 4 * count)) > 0.55


def test_a_crowd_with_one_goal_gathers_round_it_and_rests():
    world = floor()
    agents = [send(world, (-8, 0, 0), (5, 0, 0)) for _ in range(20)]  # All in one spot.
    walk(world, agents, 20)
    world.step(1)
    ends = np.array([place(world, agent) for agent in agents])
    assert closest(ends[None]) > 0.57 and np.linalg.norm(ends - (5, 0, 0), axis=1).max() < 3.5
    assert all(agent.arrived and np.linalg.norm(agent.velocity) < 0.01 for agent in agents)


def test_agents_that_stand_still_are_passed_and_those_on_other_floors_are_not_minded():
    world = floor()
    block(world, (-12, 2.8, -12), (12, 3, 12))
    still = send(world, (0, 0, 0), None)
    below, above = send(world, (-5, 0, 0), (5, 0, 0)), send(world, (5, 3, 0), (-5, 3, 0))
    ghost = send(world, (0, 0, -5), (0, 0, 5), avoid=False)
    trail = walk(world, [below, above, ghost], 4)
    assert np.linalg.norm(trail[:, 0], axis=1).min() > 0.59 and not place(world, still).any()
    assert np.abs(trail[:, 1, 2]).max() < 1e-3 and np.abs(trail[:, 2, 0]).max() < 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_everyone_arrives_among_random_obstacles(seed):
    rng, world = np.random.default_rng(seed), floor()
    for x, z in rng.uniform(-7, 7, (20, 2)):
        size, turn = (rng.uniform(0.2, 4), 6, rng.uniform(0.2, 1)), (rng.uniform(0, 180), 0, 0)
        world.spawn(Collider.cube(size), Transform((x, 0, z), euler=turn))
    body = [CharacterController] * (seed == 0)
    agents = [
        send(world, (x, 0, z), (goal, 0, -z), body, speed=rng.uniform(3, 6))
        for z in (-10.5, 10.5)
        for x, goal in zip(range(-6, 7, 2), rng.permutation(range(-6, 7, 2)), strict=True)
    ]
    trail = walk(world, agents, 24)
    assert closest(trail) > 0.55
    thin = Collider.cylinder(0.18, 1)
    for point in trail[::10].reshape(-1, 3):
        others = [agent.entity for agent in agents]
        assert not world.physics.overlap(thin, np.add(point, (0, 1, 0)), ignore=others)


def test_a_saved_or_cloned_chase_goes_on(tmp_path):
    world = floor()
    wall_with_door(world, 2)
    pair = world.spawn(Transform())
    goal = world.spawn(Transform((5, 0, 5)), parent=pair)
    chaser = world.spawn(NavAgent(goal, 4), Transform((5, 0, -5)), parent=pair)
    there = send(world, (-9, 0, -9), (-9, 0, -8), [CharacterController])
    world.step(1)
    world.save(tmp_path / "chase.scene")
    loaded = World.load(tmp_path / "chase.scene")
    assert loaded.get(there.entity, NavAgent).arrived
    ours, theirs = (walk(each, [each.get(chaser, NavAgent)], 4) for each in (world, loaded))
    assert abs(len(ours) - len(theirs)) <= 1 and loaded.get(there.entity, NavAgent).arrived
    new_goal, new_chaser = world.children(world.clone(pair))
    assert world.get(new_chaser, NavAgent).target == new_goal


def test_the_debug_view_outlines_the_mesh_and_routes():
    world = floor(8)
    send(world, (-3, 0, 1), (3, 0, 1))
    world.spawn(Camera(), Transform.looking_at((0, 0, 0), position=(0, 9, 5)))
    world.step()
    assert not world.graph.lines
    world.navigation.debug = True
    world.step()
    mesh, route = (ends.reshape(-1, 3) for ends, _ in world.graph.lines)
    np.testing.assert_allclose(np.abs(mesh[:, ::2]).max(axis=0), 3.7, atol=0.06)
    assert np.allclose(route[:, 2], 1) and route[:, 0].max() == pytest.approx(3)
    assert (Renderer((64, 64)).render(world).color[..., 2] == 255).any()
