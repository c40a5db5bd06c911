"""Paths agree with formulas, keep clear of walls, and follow changes to the level."""

import math
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

from engine import CharacterController, Collider, Mesh, RigidBody, Transform, World
from engine.navigation import navmesh
from engine.navigation.level import Level
from tests.navigation.ground import (
    along,
    block,
    floor,
    length,
    ramp,
    round_circle,
    shortest_between_rectangles,
    stairs,
    wall_with_door,
)

NORTH, SOUTH = (0, 0, -5), (0, 0, 5)


def mesh_of(world):
    (mesh,) = world.resource(Level).meshes.values()
    return mesh


@pytest.mark.parametrize("goal", [(9, 0, 7), (-9, 0, 9), (9, 0, -9), (-9, 0, -9), (9, 0, 9)])
def test_open_ground_is_crossed_in_one_line(goal):
    path = floor().navigation.path((-9, 0, -9), goal)
    np.testing.assert_allclose(path, [(-9, 0, -9), goal], atol=1e-4)


def test_a_path_goes_round_a_wall_by_tangents_and_arcs():
    world = floor()
    block(world, (-12, 0, -0.5), (4, 3, 0.5))
    to_corner, radius = math.hypot(4, 4.5), 0.3
    turn = math.atan2(4, 4.5) + math.asin(radius / to_corner)
    shortest = 2 * (math.sqrt(to_corner**2 - radius**2) + radius * turn) + 1
    assert shortest <= length(world.navigation.path(NORTH, SOUTH)) <= 1.015 * shortest


@pytest.mark.parametrize(
    "collider",
    [
        Collider.cylinder(2, 6),
        Collider.capsule(2, 12),
        Collider.hull(Mesh.cylinder(2, 6)),
        Collider.mesh(Mesh.cylinder(2, 6)),
        Collider.decomposition(Mesh.cylinder(2, 6)),
        Collider.sphere(2, offset=(0, 1, 0)),
    ],
    ids=lambda collider: collider.shape,
)
def test_every_round_shape_is_passed_as_a_circle_is(collider):
    world = floor()
    world.spawn(collider)
    path = world.navigation.path(NORTH, SOUTH)
    assert length(path) == pytest.approx(round_circle(5, 2.3), rel=0.025)
    assert np.hypot(*along(path)[:, ::2].T).min() > 2.2


@pytest.mark.parametrize("make", [Collider.mesh, Collider.hull, Collider.cube])
def test_a_collider_is_scaled_turned_and_offset_with_its_parent(make):
    world = floor()
    parent = world.spawn(Transform((2, 0, 0), euler=(90, 0, 0)))
    world.spawn(Mesh.cube(), make(offset=(0, 0, -0.25)), Transform(scale=(1, 4, 8)), parent=parent)
    path = world.navigation.path((1, 0, -5), (1, 0, 5))  # The wall is from x = -4 to 4.
    assert 4.3 <= path[:, 0].max() <= 4.41


def test_voxels_and_height_fields_are_walked_over():
    world, filled = World(), np.zeros((10, 4, 10), bool)
    filled[:, 0], filled[:7, :, 5] = True, True
    world.spawn(Collider.voxels(filled))
    path = world.navigation.path((1, 1, 1), (1, 1, 9))
    assert 7.3 <= path[:, 0].max() <= 7.41 and np.allclose(path[:, 1], 1)

    world, x = World(), np.linspace(-20, 20, 161)
    world.spawn(Collider.heightfield([np.sin(x / 2)] * 3, (40, 6)))
    path = world.navigation.path((-6 * math.pi, 0, 0), (6 * math.pi, 0, 0))
    points, x = along(path), np.linspace(-6 * math.pi, 6 * math.pi, 999)
    assert np.abs(points[:, 1] - np.sin(points[:, 0] / 2)).max() < 0.26
    assert length(path) == pytest.approx(length(np.c_[x, np.sin(x / 2)]), rel=0.015)


@pytest.mark.parametrize("degrees", [10, 30, 44])
def test_a_ramps_length_is_its_hypotenuse(degrees):
    world = floor()
    top = ramp(world, degrees)
    path = world.navigation.path((-3, 0, 0), (6, top, 0))
    assert length(path) == pytest.approx(5 + math.hypot(4, top), rel=0.015)


def test_slopes_and_steps_have_the_characters_limits():
    world = floor()
    goal = 6, ramp(world, 50), 0
    assert world.navigation.path((-3, 0, 0), goal) is None
    assert world.navigation.path((-3, 0, 0), goal, max_slope=55, step_height=0) is not None
    world = floor()
    goal = 7, stairs(world, 0.4, 0.5), 0
    assert world.navigation.path((-3, 0, 0), goal) is None
    assert world.navigation.path((-3, 0, 0), goal, max_slope=85) is None
    assert world.navigation.path((-3, 0, 0), goal, step_height=0.4) is not None


@pytest.mark.parametrize("radius", [0.15, 0.3, 0.7])
def test_stairs_are_one_slope(radius):
    world = floor()
    top = stairs(world, 0.18, 0.28)
    path = world.navigation.path((-3, 0, 0), (5, top, 0), radius=radius)
    assert len(path) <= 5
    assert length(path) == pytest.approx(8 - 2.8 + math.hypot(2.8, top), rel=0.02)


def test_a_spiral_leads_up_through_many_storeys():
    turns, angles = 6, np.linspace(0, 6 * math.tau, 6 * 48 + 1)
    rim = np.c_[np.cos(angles), angles * 0, np.sin(angles)]
    lift = np.c_[angles * 0, angles * 2.5 / math.tau, angles * 0]
    points = np.stack([2 * rim + lift, 5 * rim + lift], axis=1).reshape(-1, 3)
    world = World()
    world.spawn(Collider.mesh(Mesh(points, np.arange(len(points) - 2)[:, None] + (0, 1, 2))))
    path = world.navigation.path((0, 0.625, 2.4), (0, 2.5 * turns - 1.875, 2.4))
    assert length(path) == pytest.approx((turns - 1) * math.hypot(math.tau * 2.3, 2.5), rel=0.03)


def test_the_floor_above_is_reached_by_its_ramp_and_the_one_below_stays_open():
    world = floor()
    top = ramp(world, 35)
    block(world, (-8, top - 0.2, 2), (8, top, 8))
    up = world.navigation.path((-4, 0, 5), (-4, top, 5))
    assert up[:, 0].max() > 3 and up[:, 2].min() < 2 and up[-1, 1] == pytest.approx(top)
    assert len(world.navigation.path((-4, 0, 5), (4, 0, 5))) == 2
    assert world.navigation.path((-4, 0, 5), (-10, 0, 5), height=3.2) is None


@pytest.mark.parametrize(("width", "radius", "fits"), [
    (0.8, 0.3, True), (0.58, 0.3, False), (0.58, 0.2, True), (1.9, 1, False), (2.4, 1, True),
])  # fmt: skip
def test_a_door_lets_through_those_who_fit(width, radius, fits):
    world = floor()
    wall_with_door(world, width)
    path = world.navigation.path((3, 0, -5), SOUTH, radius=radius)
    assert (path is not None) == fits


@pytest.mark.parametrize(("lintel", "fits"), [(1.7, False), (1.8, True)])
def test_a_low_lintel_stops_the_tall(lintel, fits):
    world = floor()
    block(world, (-12, lintel, 0), (12, 3, 0.02))
    assert (world.navigation.path(NORTH, SOUTH) is not None) == fits


def test_ends_move_onto_near_ground_but_not_through_walls_or_over_gaps():
    world = floor()
    block(world, (-12, 0, -0.01), (12, 3, 0.01))
    block(world, (-3, 0, -11), (3, 9, -7))
    block(world, (13, -1, -12), (20, 0, 0))
    path = world.navigation.path
    np.testing.assert_allclose(path((0, 0.9, -5), (0, 0, -0.05)), [NORTH, (0, 0, -0.36)], atol=0.05)
    for goal in ((0, 0, 0.05), (16, 0, -5), (0, 0, -9), (0, 30, -5), (1e9, 0, 0)):
        assert path(NORTH, goal) is None
    assert path((0, 0, -9), (1, 0, -9)) is None  # A solid has no inside.
    assert World().navigation.path(NORTH, SOUTH) is None


@pytest.mark.parametrize(("more", "settings", "blocks"), [
    ((RigidBody.fixed,), {}, True), ((RigidBody.kinematic,), {}, True), ((RigidBody,), {}, False),
    ((), {"trigger": True}, False), ((), {"ignores": "default"}, False), ((), {"layer": "x"}, True),
])  # fmt: skip
def test_only_what_would_stop_a_character_counts(more, settings, blocks):
    world = floor()
    block(world, (-12, 0, -1), (12, 3, 1), *(make() for make in more), **settings)
    world.spawn(CharacterController(), Transform((0, 0, 3)))
    assert (world.navigation.path(NORTH, SOUTH) is None) == blocks
    if "layer" in settings:
        assert len(world.navigation.path(NORTH, SOUTH, ignores="x")) == 2


def test_a_door_that_moves_rebuilds_only_its_own_tiles():
    world = floor(60)
    wall_with_door(world, 2, 60)
    door = block(world, (-1, 0, -0.1), (1, 3, 0.1))
    assert world.navigation.path(NORTH, SOUTH) is None
    before = dict(mesh_of(world).tiles)
    world.get(door, Transform).y += 3
    assert len(world.navigation.path(NORTH, SOUTH)) == 2
    rebuilt = {key for key, tile in mesh_of(world).tiles.items() if tile is not before[key]}
    assert rebuilt == {(-1, -1), (-1, 0), (0, -1), (0, 0)} and len(before) == 36


def test_every_kind_of_change_is_noticed():
    world, mesh = floor(), Mesh.cube((24, 3, 1))

    def is_open():
        return world.navigation.path(NORTH, SOUTH) is not None

    assert is_open()
    wall = world.spawn(mesh, Collider.mesh(), Transform())
    assert not is_open()
    world.get(wall, Transform).scale = 0.5, 1, 1
    assert is_open()
    world.get(wall, Transform).scale = 1
    world.add(wall, body := RigidBody(gravity_scale=0))
    assert is_open()
    body.kind = "kinematic"
    assert not is_open()
    body.velocity = 0, -4, 0
    world.step(0.5)
    assert is_open()
    other = block(world, (-12, 0, 2), (12, 3, 3))
    assert not is_open()
    world.despawn(other)
    assert is_open()


def test_a_vast_level_is_built_only_where_paths_lead():
    world = floor(8000)
    block(world, (-45, 0, -0.5), (45, 3, 0.5))
    for x, z in ((20, 20), (24, 20)):
        block(world, (x - 0.2, 0, z), (x + 0.2, 3, z + 4))
        block(world, (20, 0, x - 0.2), (24, 3, x + 0.2))
    shortest = 2 * math.hypot(45.35, 4.15) + 1.7
    assert length(world.navigation.path(NORTH, SOUTH)) == pytest.approx(shortest, abs=0.3)
    assert world.navigation.path(SOUTH, (22, 0, 22)) is None
    assert len(world.navigation.path((3000, 0, 0), (3030, 0, 20))) == 2
    assert len(mesh_of(world).tiles) < 250
    with pytest.raises(ValueError, match="too long"):
        world.navigation.path((-3900, 0, -3900), (3900, 0, 3900))


def scattered(rng, count, side):
    """Boxes whose sides lie on cells' edges, so that the mesh is just them, grown by the radius."""
    world, grown = floor(side + 8), []
    for _ in range(count):
        low = rng.integers(-5 * side, 5 * side - 30, 2) / 10 - 0.04871
        high = low + rng.permutation([rng.integers(2, 12), rng.integers(2, 50)]) / 10
        block(world, (low[0] + 1e-3, 0, low[1] + 1e-3), (high[0] - 1e-3, 3, high[1] - 1e-3))
        grown.append(np.r_[low - 0.3, high + 0.3])
    return world, np.array(grown)


@pytest.mark.parametrize(
    ("seed", "few_nodes", "most"), [(0, 1e9, 1.001), (1, 1e9, 1.001), (2, 0, 1.1)]
)
def test_paths_among_random_boxes_match_a_visibility_graph(seed, few_nodes, most, monkeypatch):
    monkeypatch.setattr(navmesh, "_FEW_NODES", few_nodes)
    rng = np.random.default_rng(seed)
    world, boxes = scattered(rng, 35, 24)

    def depth(points):
        inside = np.minimum(points[:, None] - boxes[:, :2], boxes[:, 2:] - points[:, None])
        return inside.min(axis=2).max(axis=1)

    points = rng.uniform(-12, 12, (24, 2))
    points = points[depth(points) < -0.1]
    for a, b in pairwise(points):
        path = world.navigation.path((a[0], 0, a[1]), (b[0], 0, b[1]))
        shortest = shortest_between_rectangles(a, b, boxes + np.array([-1, -1, 1, 1]) * 1e-4)
        assert (path is None) == (shortest is None)
        if path is not None:
            assert shortest - 0.02 * len(path) - 0.1 <= length(path) <= most * shortest + 0.02
            assert depth(along(path)[:, ::2]).max() <= 0.1


def test_bad_arguments_are_named():
    path = floor().navigation.path
    with pytest.raises(ValueError, match="goal"):
        path(NORTH, (0, math.nan, 0))
    with pytest.raises(ValueError, match="radius"):
        path(NORTH, SOUTH, radius=-1)
    with pytest.raises(TypeError, match="not radios"):
        path(NORTH, SOUTH, radios=1)


def test_nothing_is_compiled_until_a_way_is_sought():
    code = "import sys, engine; w = engine.World(); w.navigation; w.step(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split()
    assert "engine.navigation" in loaded and "numba" not in loaded
