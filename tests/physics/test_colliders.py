"""Shapes, casts, layers and events."""

import math

import numpy as np
import pytest

from engine import (
    CharacterController,
    Collider,
    CollisionEnded,
    CollisionStarted,
    Mesh,
    Model,
    ModelSource,
    Node,
    Part,
    RigidBody,
    Transform,
    TriggerEntered,
    TriggerExited,
    World,
)
from engine.model import Material

DOWN = (0, -1, 0)


def run(world, seconds):
    for _ in range(round(seconds * 60)):
        world.step()


def top(world, x=0, z=0, **options):
    hit = world.physics.raycast((x, 50, z), DOWN, **options)
    return hit and hit.point.y


def log(world, *types):
    events = []
    for event_type in types:
        world.on(event_type, events.append)
    return events


@pytest.mark.parametrize(
    ("shape", "mesh"),
    [
        ("cube", Mesh.cube((1, 2, 3))),
        ("sphere", Mesh.sphere(1)),
        ("capsule", Mesh.capsule(0.7, 3)),
        ("cylinder", Mesh.cylinder(1, 2)),
        ("hull", Mesh.cylinder(1, 2, 5)),
        ("mesh", Mesh.torus(1, 0.5)),
    ],
)
@pytest.mark.parametrize("scale", [2, (1, 2, -1.5)])
def test_fitted_colliders_lie_where_their_meshes_are_drawn(shape, mesh, scale):
    world, random = World(), np.random.default_rng(4)
    parent = world.spawn(Transform((1, 2, 3), euler=(10, 20, 30), scale=scale))
    entity = world.spawn(mesh, Collider(shape), Transform(euler=(40, 50, 60)), parent=parent)
    corners = world.triangles(entity)
    for a, b, c in corners[random.integers(len(corners), size=20)]:
        normal = np.cross(b - a, c - a) / np.linalg.norm(np.cross(b - a, c - a))
        hit = world.physics.raycast((a + b + c) / 3 + normal * 0.2, -normal)
        assert hit.entity == entity and hit.distance == pytest.approx(0.2, abs=0.04)
        assert np.dot(hit.normal, normal) > 0.9


def test_queries_see_every_change_without_a_step():
    world = World()
    mesh = Mesh.cube()
    entity = world.spawn(mesh, Collider(offset=(0, 1, 0)), RigidBody.kinematic())
    assert top(world) == pytest.approx(1.5)
    world.get(entity, Transform).position = (9, 1, 0)
    assert top(world) is None and top(world, 9) == pytest.approx(2.5)
    world.get(entity, Transform).scale = 2
    assert top(world, 9) == pytest.approx(4)
    mesh.update(mesh.positions * 3)
    assert top(world, 9) == pytest.approx(6)
    world.add(entity, Mesh.cube(2))
    assert top(world, 9) == pytest.approx(5)
    world.despawn(entity)
    assert top(world, 9) is None


def tower():
    part = Part(Mesh.cube(), Material())
    return Model([Node("base", parts=[part]), Node("roof", 0, (0, 2, 0), parts=[part])])


@pytest.mark.parametrize("shape", ["cube", "hull", "mesh"])
def test_a_collider_fits_a_whole_model(shape):
    world = World()
    root = world.spawn(tower(), Collider(shape), Transform((0, 1, 0), scale=2))
    hit = world.physics.raycast((0, 50, 0), DOWN)
    assert (hit.entity, hit.point.y) == (root, pytest.approx(6, abs=1e-3))


def test_a_body_waits_for_its_model(tmp_path, monkeypatch):
    tower().save(tmp_path / "tower.glb")
    world = World()
    world.spawn(Mesh.plane(20), Collider())
    at = Transform((0, 1, 0))
    world.spawn(ModelSource(tmp_path / "tower.glb"), Collider.hull(), RigidBody(), at)
    with monkeypatch.context() as slow:
        slow.setattr("concurrent.futures.Future.done", lambda future: False)
        run(world, 1)
    assert at.y == 1
    world.wait_for_assets()
    run(world, 2)
    assert at.y == pytest.approx(0.5, abs=0.01) and top(world) == pytest.approx(3, abs=0.01)


def test_nothing_to_fit_is_named_once():
    world = World()
    entity = world.spawn(Collider.mesh())
    with pytest.raises(ValueError, match=f"entity {entity} has no mesh"):
        world.step()
    world.step()
    world.spawn(Mesh.cube(), parent=entity)
    assert top(world) == pytest.approx(0.5)


def test_colliders_below_a_body_are_part_of_it():
    world = World()
    world.spawn(Mesh.plane(20), Collider.mesh())
    table = world.spawn(RigidBody(), Transform((0, 3, 0)))
    legs = [world.spawn(Collider.cube(1), Transform((x, -1, 0)), parent=table) for x in (-2, 2)]
    run(world, 2)
    assert world.physics.position(table).y == pytest.approx(1.5, abs=0.01)
    hit = world.physics.raycast((2, 9, 0), DOWN)
    assert (hit.entity, hit.root) == (legs[1], table)
    assert top(world, 2, ignore=table) == pytest.approx(0, abs=1e-4)
    world.set_parent(legs[1], None, keep_world=True)
    assert world.physics.raycast((2, 9, 0), DOWN).root == legs[1]


def test_shape_casts_and_overlaps():
    world = World()
    wall = world.spawn(Collider.cube(2), Transform((5, 0, 0)))
    zone = world.spawn(Collider.sphere(1, trigger=True), Transform((2, 0, 0)))
    physics, ball = world.physics, Collider.sphere(0.5)
    hit = physics.shapecast(ball, (0, 0, 0), (3, 0, 0))
    assert (hit.entity, hit.distance) == (wall, pytest.approx(3.5, abs=1e-3))
    assert (*hit.point, *hit.normal) == pytest.approx((4, 0, 0, -1, 0, 0), abs=0.01)
    assert physics.shapecast(ball, (0, 0, 0), (1, 0, 0), 3) is None
    turned = Transform(euler=(45, 0, 0)).rotation
    hit = physics.shapecast(Collider.cube(1), (0, 0, 0), (1, 0, 0), rotation=turned)
    assert hit.distance == pytest.approx(4 - math.sqrt(0.5), abs=1e-3)
    assert physics.overlap(Collider.sphere(1), (3.5, 0, 0)) == [wall]
    assert physics.overlap(Collider.sphere(1), (3.5, 0, 0), triggers=True) == [wall, zone]


def test_layers():
    world = World()
    world.spawn(Collider.cube((20, 1, 20), layer="ground"), Transform((0, -0.5, 0)))
    world.spawn(Collider.cube((20, 1, 20), layer="glass"), Transform((0, 2.5, 0)))
    options = [{}, {"ignores": "glass"}, {"collides_with": ["ground"]}, {"collides_with": ()}]
    balls = [
        world.spawn(RigidBody(), Collider.sphere(0.5, **option), Transform((2 * i, 5, 0)))
        for i, option in enumerate(options)
    ]
    assert top(world, 6) == pytest.approx(5.5)
    run(world, 2)
    heights = [world.physics.position(ball).y for ball in balls]
    assert heights[:3] == pytest.approx([3.5, 0.5, 0.5], abs=0.01) and heights[3] < -9
    assert top(world, layers="ground") == pytest.approx(0, abs=1e-4)
    assert top(world, layers="unused") is None
    with pytest.raises(ValueError, match="at most 31 layers"):
        for layer in range(40):
            world.spawn(Collider.cube(1, layer=layer))
    world.step()


def test_collision_events_begin_and_end_once():
    world = World()
    events = log(world, CollisionStarted, CollisionEnded)
    floor = world.spawn(Mesh.plane(20), Collider())
    crate = world.spawn(RigidBody(mass=3), Collider.cube(1), Transform((0, 0.55, 0)))
    run(world, 0.4)
    (contact,) = world.physics.contacts(crate)
    assert (contact.entity, contact.normal.y) == (floor, pytest.approx(1, abs=1e-3))
    assert contact.impulse == pytest.approx(3 * 9.81 / 60, rel=0.05)
    run(world, 3)
    world.add(crate, Collider.cube(1, friction=1))
    run(world, 3)
    assert events == [CollisionStarted(floor, crate)] and events[0].other(crate) == floor
    assert world.physics.touching(floor) == [crate]
    world.despawn(crate)
    world.step()
    assert events[1:] == world.events(CollisionEnded) == [CollisionEnded(floor, crate)]


@pytest.mark.parametrize("mover", ["dynamic", "kinematic", "character"])
@pytest.mark.parametrize("despawn", [False, True])
def test_triggers(mover, despawn):
    world = World()
    events = log(world, TriggerEntered, TriggerExited)
    world.spawn(Mesh.plane(40), Collider())
    zone = world.spawn(Collider.cube(2, trigger=True), Transform((3, 0.5, 0)))
    if mover == "character":
        entity = world.spawn(character := CharacterController())
        character.move((3, 0, 0))
    else:
        body = RigidBody(mover, velocity=(3, 0, 0), gravity_scale=0)
        entity = world.spawn(body, Collider.sphere(0.3), Transform((0, 1, 0)))
    run(world, 1)
    assert events == [TriggerEntered(zone, entity)]
    if despawn:
        world.despawn(zone)
    run(world, 1 / 60 if despawn else 1)
    assert events[1:] == [TriggerExited(zone, entity)]


def test_a_handler_can_despawn_what_it_hears_of():
    world = World()
    world.on(TriggerEntered, lambda event: world.despawn(event.entity))
    world.spawn(Collider.cube((9, 1, 9), trigger=True))
    for x in range(3):
        world.spawn(RigidBody(), Collider.sphere(0.3), Transform((x, 2, 0)))
    run(world, 1)
    assert world.entities() == [1]


def test_a_heightfield_has_its_heights_and_no_seams():
    world, heights = World(), np.random.default_rng(5).uniform(0, 2, (4, 6))
    ground = world.spawn(Collider.heightfield(heights, (10, 3)))
    for (row, column), height in np.ndenumerate(heights[1:-1, 1:-1]):
        assert top(world, 2 * column - 3, row - 0.5) == pytest.approx(height, abs=1e-3)
    world.add(ground, Collider.heightfield(np.zeros((41, 41)), 40, friction=0))
    body = RigidBody(velocity=(0, 0, 10))
    world.spawn(body, Collider.cube(1, friction=0), Transform((0.3, 0.5, 0)))
    run(world, 1)
    assert tuple(body.velocity) == pytest.approx((0, 0, 10), abs=0.05)


@pytest.mark.parametrize("scale", [1, (2, 0.5, -1)])
def test_voxels_lie_where_their_array_says(scale):
    world, heights = World(), np.random.default_rng(6).integers(1, 5, (3, 4))
    filled = np.arange(5)[None, :, None] < heights[:, None, :]
    place = Transform((1, 2, 3), scale=scale)
    chunk = world.spawn(Collider.voxels(filled, 0.5), place)
    for (x, z), height in np.ndenumerate(heights):
        expected = np.multiply(scale, (x + 0.5, height, z + 0.5)) * 0.5 + (1, 2, 3)
        assert top(world, *expected[::2]) == pytest.approx(expected[1], abs=1e-4)
    world.add(chunk, Collider.voxels(np.zeros((2, 2, 2), bool)))
    assert top(world, 1.2, 3.2) is None


def test_a_character_walks_over_voxels_and_from_chunk_to_chunk():
    world, character = World(), CharacterController()
    for x in (0, 4):
        world.spawn(Collider.voxels(np.ones((4, 2, 4))), Transform((x, -2, 0)))
    world.spawn(Collider.voxels(np.ones((1, 1, 4))), Transform((7, 0, 0)))
    hero = world.spawn(character, Transform((0.5, 0, 2)))
    character.move((4, 0, 0))
    assert all(world.step() or character.grounded for _ in range(120))
    assert tuple(world.physics.position(hero)) == pytest.approx((6.7, 0, 2), abs=0.02)


def test_a_decomposed_ring_drops_over_a_peg(tmp_path):
    world = World()
    world.spawn(Mesh.plane(20), Collider())
    world.spawn(Collider.cylinder(0.5, 3))
    place = Transform((0, 3, 0), scale=2)
    world.spawn(Mesh.torus(1, 0.25), Collider.decomposition(), RigidBody(), place)
    world.spawn(Mesh.plane(), Collider.decomposition(), Transform((8, 1, 0)))
    run(world, 2)
    assert place.y == pytest.approx(0.5, abs=0.08) and top(world, 8) == pytest.approx(1, abs=1e-3)
