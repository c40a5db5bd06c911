"""Bodies in levels that are tiled, huge, deeply nested or far away."""

import numpy as np
import pytest

from engine import (
    CharacterController,
    Collider,
    CollisionStarted,
    Hidden,
    Joint,
    Mesh,
    RigidBody,
    Stage,
    Transform,
    World,
)
from engine.physics import poses
from engine.physics.hooks import ContactHooks
from engine.testing import run

BODIES = {
    "cube": Collider.cube(1, friction=0),
    "ball": Collider.sphere(0.5),
    "cylinder": Collider.cylinder(0.5, 1, friction=0),
    "hull": Collider.hull(Mesh.cube(), friction=0),
}


def slide(tiles, shape, body, speed, height=0.5, euler=(0, 0, 0), carrier=()):
    """The path of a body along 16 metres of floor that is cut into `tiles`."""
    world, mesh = World(), Mesh.cube((2, 1, 16 / tiles))
    floor = world.spawn(Transform(euler=euler), *carrier)
    for z in (np.arange(tiles) + 0.5) * 16 / tiles - 2:
        for x in (-1, 1) if tiles > 1 else (0,):
            place = Transform((x, -0.5, z), scale=(1 if x else 2, 1, 1))
            # Boxes that differ are not merged, so their seams are left for the hook.
            layer = int(z) % 2 if shape == "unlike cubes" else 0
            collider = Collider(shape.replace("unlike cubes", "cube"), friction=0, layer=layer)
            world.spawn(mesh, collider, place, parent=floor)
    place = Transform((0.2, height, 0))
    velocity = world.get(floor, Transform).rotation * Transform((0, 0, speed)).position
    world.spawn(BODIES[body], RigidBody(velocity=velocity), place, parent=floor)
    return np.array([world.step() or tuple(place.position) for _ in range(60)])


@pytest.mark.parametrize(("body", "speed"), [("cube", 1.5), *((body, 12) for body in BODIES)])
@pytest.mark.parametrize("shape", ["cube", "unlike cubes", "mesh", "hull"])
def test_flush_tiles_are_one_slab(shape, body, speed):
    tiled, whole = (slide(tiles, shape, body, speed) for tiles in (16, 1))
    assert np.abs(tiled - whole).max() < 0.02


@pytest.mark.parametrize("body", ["cube", "ball"])
@pytest.mark.parametrize(
    "case",
    [
        {"euler": (30, 10, 0)},
        {"height": 2.1},
        {"carrier": "kinematic"},
    ],
)
def test_tiles_that_slope_are_landed_on_or_belong_to_a_body(case, body):
    def path(tiles):
        carrier = {"carrier": [RigidBody.kinematic()]} if "carrier" in case else {}
        return slide(tiles, "cube", body, 9, **case | carrier)

    assert np.abs(path(16) - path(1)).max() < 0.1


def tiled(size=4, **settings):
    world, tile = World(), Collider.cube(1, **settings)
    places = {(x, z): Transform((x, -0.5, z)) for x, z in np.ndindex(size, size)}
    return world, {key: world.spawn(tile, place) for key, place in places.items()}


def crate_on(world, x, z, **settings):
    place = Transform((x, 0.25, z))
    return world.spawn(Collider.cube(0.5, **settings), RigidBody(mass=2), place), place


def test_a_floor_of_boxes_needs_no_hook_and_its_tiles_keep_their_names(monkeypatch):
    monkeypatch.setattr(ContactHooks, "modify_solver_contacts", lambda *_: 1 / 0)
    world, tiles = tiled()
    crate, _ = crate_on(world, 1.5, 1)
    hero = world.spawn(CharacterController(), Transform((3, 0, 3)))
    run(world, 0.3)
    under = [tiles[1, 1], tiles[2, 1]]
    assert world.physics.touching(crate) == under
    weight = pytest.approx(2 * 9.81 / 60 / 2, rel=0.02)
    assert [(c.entity, c.impulse) for c in world.physics.contacts(crate)] == [
        (tile, weight) for tile in under
    ]
    assert [(c.entity, c.impulse) for c in world.physics.contacts(under[0])] == [(crate, weight)]
    assert world.get(hero, CharacterController).ground == tiles[3, 3]
    assert world.physics.raycast((0, 5, 2), (0, -1, 0)).entity == tiles[0, 2]
    assert world.physics.raycast((0, 5, 2), (0, -1, 0), ignore=tiles[0, 2]) is None


@pytest.mark.parametrize("change", ["despawn", "move", "trigger", "body", "joint"])
def test_a_tile_that_changes_leaves_its_floor(change):
    world, tiles = tiled()
    (crate, falling), (_, staying) = crate_on(world, 1, 1), crate_on(world, 2, 1)
    run(world, 1)
    if change == "despawn":
        world.despawn(tiles[1, 1])
    elif change == "move":
        world.get(tiles[1, 1], Transform).y = -50
    elif change == "trigger":
        world.add(tiles[1, 1], Collider.cube(1, trigger=True))
    elif change == "body":
        world.add(tiles[1, 1], RigidBody.kinematic(velocity=(0, -20, 0)))
    else:
        world.spawn(Joint.rope(tiles[1, 1], crate, length=50, collide=False))
    run(world, 1)
    assert falling.y < -3 and staying.y == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_a_floor_that_loses_and_regains_tiles_stays_smooth_and_keeps_its_holes(seed):
    (world, tiles), random = tiled(7, friction=0), np.random.default_rng(seed)
    for x, z in random.integers(7, size=(20, 2)).tolist():
        world.step()
        if tile := tiles.pop((x, z), None):
            world.despawn(tile)
        if not tile or x == z:
            tiles[x, z] = world.spawn(Collider.cube(1, friction=0), Transform((x, -0.5, z)))
    world.step()
    crates = {key: crate_on(world, *key) for key in np.ndindex(7, 7)}
    run(world, 0.4)
    assert {key for key, (_, place) in crates.items() if place.y > 0.2} == tiles.keys()
    for crate, _ in crates.values():
        world.despawn(crate)
    pairs = [(x, z) for x, z in tiles if (x + 1, z) in tiles and (x, z + 1) in tiles]
    for (x, z), way in zip(pairs, [(6, 0, 0), (0, 0, 6)] * len(pairs), strict=False):
        crate, _ = crate_on(world, x, z, friction=0)
        (body := world.get(crate, RigidBody)).velocity = way
        run(world, 0.15)
        assert tuple(body.velocity) == pytest.approx(way, abs=0.05)
        world.despawn(crate)


def test_a_floor_of_boxes_keeps_its_layer_and_each_surface():
    world, tiles = tiled(layer="floor", friction=0)
    for z in range(4):
        world.add(tiles[3, z], Collider.cube(1, layer="floor", friction=4))
    (_, ghost), (crate, sliding) = crate_on(world, 0, 0, ignores="floor"), crate_on(world, 0, 2)
    world.add(crate, Collider.cube(0.5, friction=0), RigidBody(lock_rotation=True))
    world.get(crate, RigidBody).velocity = (2, 0, 0)
    run(world, 2)
    assert ghost.y < -3 and 2.25 < sliding.x < 2.8


def test_a_kerb_among_tiles_still_stops_a_crate_and_a_resting_one_can_be_pushed():
    world = World()
    for z in range(8):
        world.spawn(Collider.cube((4, 1, 1), friction=0), Transform((0, -0.5 + 0.02 * (z > 4), z)))
    body, place = RigidBody(lock_rotation=True), Transform((0, 0.5, 0))
    world.spawn(BODIES["cube"], body, place)
    run(world, 1)
    assert body.sleeping
    body.velocity = (0, 0, 1)
    run(world, 5)
    assert place.z == pytest.approx(4, abs=0.02)


@pytest.mark.parametrize("shape", ["cube", "mesh"])
def test_bodies_and_casts_on_a_floor_of_ten_kilometres(shape):
    world = World()
    world.spawn(Mesh.plane(1e4), Collider(shape))
    place = Transform((7, 1, 5), euler=(0, 0, 90))
    world.spawn(Collider.capsule(0.5, 1.5), RigidBody(velocity=(0, 0, 3)), place)
    assert min(world.step() or place.y for _ in range(200)) > 0.47
    for height in (0.31, 0.5, 80, 3000):
        hit = world.physics.shapecast(Collider.capsule(0.1, 0.6), (40, height, 9), (0, -1, 0))
        assert hit.distance == pytest.approx(height - 0.3, abs=2e-3)
    assert not world.physics.shapecast(Collider.sphere(0.3), (40, 0.35, 9), (1, 0, 0), 300)


@pytest.mark.parametrize("gravity", [0, -9.81])
def test_springs_keep_their_energy(gravity):
    world, body, place = World(), RigidBody(mass=2), Transform((0, 1, 0), euler=(30, 0, 0))
    world.physics.gravity = (0, gravity, 0)
    world.spawn(Collider.cube(1), body, place)

    def springs(world, dt):
        body.apply_force(place.position * -60)
        body.apply_torque((0, -0.1 * place.yaw, 0))

    world.add_system(springs, Stage.FIXED)
    path = np.array([world.step() or (place.y, place.yaw) for _ in range(900)])
    assert path[-150:].max(axis=0) == pytest.approx((1, 30), rel=0.01)


def test_steady_forces_hover_and_meet_friction_as_they_should():
    world = World()
    world.spawn(Collider.cube((99, 1, 99), bounce=0.8), Transform((0, -0.5, 0)))
    forces = [(0, 9.81, 0), (0, 0, 4), (0, 0, 6), (0, 8, 0)]  # Friction holds 4.9 N.
    bodies = [RigidBody() for _ in forces]
    places = [Transform((3 * i, 0.5 if i else 3, 0)) for i in range(4)]
    for body, place in zip(bodies, places, strict=True):
        world.spawn(Collider.cube(1), body, place)
    for step in range(125):
        if step == 5:  # By now they touch the floor.
            for body in bodies[1:]:
                body.velocity = (0, 0, 0)
        for body, force in zip(bodies, forces, strict=True):
            body.apply_force(force)
        world.step()
    speeds = [tuple(body.velocity) for body in bodies[1:]]
    assert speeds == [pytest.approx((0, 0, z), abs=0.03) for z in (0, 2 * (6 - 4.905), 0)]
    assert (places[1].z, places[3].y) == pytest.approx((0, 0.5), abs=0.01)
    assert places[0].y == pytest.approx(3, abs=1e-3)


def test_nothing_caps_a_bullet_or_a_top():
    world, body = World(), RigidBody(velocity=(900, 0, 0), angular_velocity=(0, 9000, 0))
    world.spawn(Collider.sphere(0.1), body)
    run(world, 0.1)
    assert (body.velocity.x, body.angular_velocity.y) == pytest.approx((900, 9000), rel=1e-4)


@pytest.mark.parametrize("kind", ["dynamic", "kinematic", "fixed"])
def test_queries_see_a_part_of_a_body_move_and_grow(kind):
    world, place = World(), Transform()
    world.spawn(Collider(), place, parent=world.spawn(RigidBody(kind, gravity_scale=0)))
    world.step()
    place.x, place.scale = 5, 2
    assert world.physics.raycast((0, 9, 0), (0, -1, 0)) is None
    assert world.physics.raycast((5, 9, 0), (0, -1, 0)).point.y == pytest.approx(1)


def test_hidden_parts_are_fitted_only_if_nothing_else_is_there():
    world = World()
    roots = [world.spawn(Collider(), Hidden(), Transform((x, 0, 0))) for x in (0, 5)]
    world.spawn(Mesh.cube(), parent=roots[0])
    for root in roots:
        world.spawn(Mesh.cube(), Transform((0, 3, 0)), parent=world.spawn(Hidden(), parent=root))
    tops = [world.physics.raycast((x, 9, 0), (0, -1, 0)).point.y for x in (0, 5)]
    assert tops == pytest.approx([0.5, 3.5])


@pytest.mark.parametrize("kind", [None, "kinematic", "dynamic"])
def test_a_chain_of_colliders_costs_in_proportion_to_its_length(kind, monkeypatch):
    def rows_visited(length):
        world, parent, visits = World(), None, []
        for _ in range(length):
            bodies = [RigidBody(kind)] if kind else []
            parent = world.spawn(Collider(), Transform((2, 0, 0)), *bodies, parent=parent)
        tree_type = poses.Tree
        with monkeypatch.context() as patch:
            for name in ("ancestry", "subtree"):
                walk = getattr(tree_type, name)
                counted = lambda *args, walk=walk: (visits.append(0) or r for r in walk(*args))  # noqa: E731
                patch.setattr(tree_type, name, counted)
            world.step()
            world.get(1, Transform).y = 1
            world.step()
        assert world.physics.position(parent).x == pytest.approx(2 * length)
        return len(visits)

    assert rows_visited(200) < 2.2 * rows_visited(100)


@pytest.mark.parametrize("moving", [False, True])
def test_going_past_ten_kilometres_is_reported_once(moving, caplog):
    world, place = World(), Transform((9990, 0, 0))
    entity = world.spawn(Collider(), place, *[RigidBody(velocity=(20, 0, 0))] * moving)
    run(world, 0.3)
    assert not caplog.records
    if not moving:
        place.x = 10_010
    run(world, 1)
    (record,) = caplog.records
    assert f"entity {entity} is more than 10 km from the origin" in record.getMessage()


def test_a_handler_that_raises_costs_no_event():
    world, heard = World(), []
    world.spawn(Mesh.plane(40), Collider())
    for x in range(4):
        world.spawn(Collider(), RigidBody(), Transform((3 * x, 0.5, 0)))
    world.on(CollisionStarted, lambda event: heard.append(event) or 1 / 0)
    with pytest.raises(ZeroDivisionError):
        world.step()
    run(world, 0.2)
    assert len(heard) == 4


@pytest.mark.parametrize("seconds", [0.3, 2])
def test_a_loaded_stack_goes_on_as_the_original(seconds, tmp_path):
    world = World()
    world.spawn(Collider.cube((39, 1, 39)), Transform((0, -1, 0)))
    places = [Transform((0.1 * i, 1.01 * i, 0)) for i in range(5)] + [Transform((8, 0, 0))]
    crates = [world.spawn(RigidBody(), Collider(), place) for place in places]
    world.step(seconds)
    world.get(crates[-1], RigidBody).apply_force((0, 0, 200))
    world.save(tmp_path / "stack.scene")
    worlds = world, World.load(tmp_path / "stack.scene")
    ends = [[w.step(0.2) or tuple(w.physics.position(e)) for e in crates] for w in worlds]
    assert np.array(ends[1]) == pytest.approx(np.array(ends[0]), abs=2e-3)


@pytest.mark.parametrize("height", [0, 3])
def test_a_body_that_is_put_to_sleep_stays_until_it_is_woken(height):
    world, body, place = World(), RigidBody(), Transform((0, height, 0))
    world.spawn(Collider.cube((9, 1, 9)), Transform((0, -1, 0)))
    world.spawn(body, Collider(), place)
    world.step()
    body.sleeping = True
    run(world, 0.2)
    assert body.sleeping and place.y == pytest.approx(height, abs=3e-3)
    body.sleeping = False
    run(world, 2)
    assert tuple(place.position) == pytest.approx((0, 0, 0), abs=0.02)


@pytest.mark.parametrize("body", ["cube", "ball"])
@pytest.mark.parametrize("shape", ["voxels", "mesh"])
def test_chunks_with_walls_of_their_own_join_and_the_walls_still_stop(shape, body):
    world, filled = World(), np.zeros((4, 3, 2), bool)
    filled[:, 0] = filled[0] = True
    for z in range(0, 10, 2):
        filled[:, :, 0] |= z == 8
        if shape == "voxels":
            world.spawn(Collider.voxels(filled, friction=0), Transform((0, -1, z)))
            continue
        chunk = world.spawn(Collider.mesh(friction=0), Transform((0, -1, z)))
        for cell in np.argwhere(filled[:, 1:]):
            world.spawn(Mesh.cube(), Transform(cell + np.array((0.5, 1.5, 0.5))), parent=chunk)
        world.spawn(Mesh.cube((4, 1, 2)), Transform((2, 0.5, 1)), parent=chunk)
    place, moving = Transform((2.5, 0.5, 0.7)), RigidBody(velocity=(0, 0, 4))
    world.spawn(BODIES[body], moving, place)
    assert max(world.step() or place.y for _ in range(95)) < 0.505
    assert moving.velocity.z == pytest.approx(4 * 5 / 7 if body == "ball" else 4, abs=0.02)
    assert max(world.step() or place.z for _ in range(70)) == pytest.approx(7.5, abs=0.08)


def test_a_ball_rolls_from_one_small_block_of_voxels_to_the_next():
    world, place = World(), Transform((0, 0.2, 0))
    world.spawn(Collider.sphere(0.2), RigidBody(velocity=(0.3, 0, 1.4)), place)
    world.physics.position(1)  # The ball is in the solver before any voxels are.
    for x, z in np.ndindex(3, 4):
        world.spawn(Collider.voxels(np.ones((2, 1, 2)), 0.5), Transform((x - 1.5, -0.5, z - 0.5)))
    run(world, 2)
    assert (place.y, place.z) == pytest.approx((0.2, 2 * 1.4 * 5 / 7), abs=0.05)  # Once it rolls.
