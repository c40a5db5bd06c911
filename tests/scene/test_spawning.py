"""Spawning in bulk, and the quick ways of turning a Transform."""

import math

import numpy as np
import pytest
from pyglm import glm

from engine import Light, Material, Mesh, Model, Name, Node, Part, Transform, World


@pytest.mark.parametrize("under", [False, True])
@pytest.mark.parametrize(
    "thing", [Mesh.cube(), Model([Node("a", parts=[Part(Mesh.cube(), Material())])])]
)
def test_spawning_many_is_as_spawning_each(thing, under):
    rng, worlds, seen = np.random.default_rng(0), (World(), World()), []
    poses = rng.normal(size=(5, 3)), rng.normal(size=(5, 4)), rng.uniform(1, 2, 5)
    names, lamp = [Name(f"n{i}") for i in range(5)], Light.point()
    many, each = worlds
    parents = [world.spawn(Transform((9, 0, 0))) if under else None for world in worlds]
    list(many.query(Light))
    many.watch(Light, lambda e, _: seen.append(many.get(e, Transform).scale.x))
    made = many.spawn_many(
        thing,
        lamp,
        names,
        positions=poses[0],
        rotations=poses[1],
        scales=poses[2],
        parent=parents[0],
    )
    for name, *pose in zip(names, *poses, strict=True):
        each.spawn(Transform(*pose), thing, Light.point(), name, parent=parents[1])
    np.testing.assert_allclose(many.triangles(), each.triangles(), atol=1e-5)
    assert made == [many.find(name) for name in names] == [e for e, _ in each.query(Light)]
    assert [light.entity for _, light in many.query(Light)] == made and not lamp.entity
    assert seen == pytest.approx(poses[2])


@pytest.mark.parametrize(
    ("components", "columns"),
    [
        ([], {"scales": math.nan}), ([], {"rotations": (0, 0, 0, 0)}),
        ([], {"scales": [1, 2, 3, 4]}),
        ([[Name("a")]], {}), ([[Light()] * 2], {}), ([[Name("a"), "b"]], {}), ([Transform()], {}),
    ],
)  # fmt: skip
def test_a_refused_batch_spawns_nothing(components, columns):
    world = World()
    with pytest.raises((TypeError, ValueError)):
        world.spawn_many(*components, positions=np.zeros((2, 3)), **columns)
    assert world.entities() == []


@pytest.mark.parametrize("seed", range(5))
def test_turns_agree_with_glm(seed):
    rng = np.random.default_rng(seed)
    (yaw, pitch, roll), axis, degrees = rng.uniform(-180, 180, 3), rng.normal(size=3), 77.0
    x, y, z = (glm.vec3(*row) for row in np.eye(3))
    start = math.prod(
        (glm.angleAxis(math.radians(a), v) for a, v in ((yaw, y), (pitch, x), (roll, z))),
        start=glm.quat(),
    )
    turn = glm.angleAxis(math.radians(degrees), glm.normalize(glm.vec3(*axis)))
    for local, expected in ((False, turn * start), (True, start * turn)):
        transform = Transform(euler=(yaw, pitch, roll))
        transform.rotate(axis, degrees, local=local)
        assert abs(glm.dot(glm.quat(transform.rotation), expected)) == pytest.approx(1, abs=1e-6)
    transform.face(axis)
    assert -np.array(transform.forward) == pytest.approx(
        axis * (1, 0, 1) / math.hypot(axis[0], axis[2]), abs=1e-5
    )


def test_turning_toward_a_target_goes_the_short_way_at_its_speed():
    transform = Transform(euler=(170, 0, 0))
    arrived = [transform.turn_toward((-1, 5, 0), 30) for _ in range(3)]
    assert arrived == [False] * 3 and transform.yaw == pytest.approx(-100, abs=0.01)
    assert transform.turn_toward((-1, 5, 0), 30) and transform.yaw == pytest.approx(-90)


def test_three_entities_each_take_a_scale_of_an_array_and_all_take_a_tuple():
    world, homes = World(), np.zeros((3, 3))
    for scales, second in ((np.arange(1, 4), 2), ([1, 2, 3], 2), ((1, 2, 3), (1, 2, 3))):
        entities = world.spawn_many(positions=homes, scales=scales)
        assert world.get(entities[1], Transform).scale == glm.vec3(second)


def test_an_empty_list_of_positions_spawns_nothing():
    assert World().spawn_many(Mesh.cube(), positions=[], rotations=[], scales=[]) == []


@pytest.mark.parametrize("given", [lambda turn: turn, lambda turn: [turn, turn]])
def test_glm_rotations_keep_their_meaning_in_bulk(given):
    world, up = World(), glm.vec3(0, 1, 0)
    turns = [given(glm.angleAxis(math.radians(degrees), up)) for degrees in (90, 30)]
    _, entity = world.spawn_many(positions=np.zeros((2, 3)), rotations=turns[0])
    assert world.get(entity, Transform).euler == pytest.approx((90, 0, 0), abs=1e-3)
    with world.arrays(Transform) as transforms:
        transforms.rotation = turns[1]
    assert world.get(entity, Transform).euler == pytest.approx((30, 0, 0), abs=1e-3)
