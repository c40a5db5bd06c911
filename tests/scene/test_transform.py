"""Transforms and world matrices, against glm."""

import copy
import pickle
import sys

import numpy as np
import pytest
from pyglm import glm

from engine import Light, Mesh, Transform, TransformSystem, World

X, Y, Z = glm.vec3(1, 0, 0), glm.vec3(0, 1, 0), glm.vec3(0, 0, 1)


def close(actual, expected, atol=1e-5):
    np.testing.assert_allclose(np.array(actual), np.array(expected), atol=atol, rtol=1e-4)


@pytest.fixture(params=["loose", "spawned"])
def place(request):
    transform = Transform((1, 2, 3))
    if request.param == "spawned":
        World().spawn(transform)
    return transform


def test_element_writes_go_through(place):
    read = place.position
    place.position.x += 1
    place.position[-1] = 9
    place.y -= 1
    place.scale.xz = (2, 3)
    place.position += (1, 1, 1)
    assert (read, place.position, place.scale) == ((1, 2, 3), (3, 2, 10), (2, 1, 3))
    read.y = 0  # Only that element: the others do not go back to what was read.
    assert place.position == (3, 0, 10)


def test_a_position_is_a_real_vec3(place):
    live, plain = place.position, glm.vec3(1, 2, 3)
    assert isinstance(live, glm.vec3)
    for use in (
        lambda v: X + v * 2 - v,
        lambda v: glm.cross(glm.normalize(v), X),
        lambda v: glm.angleAxis(1.0, Y) * v,
        lambda v: glm.translate(v) * glm.vec4(v, 1),
        lambda v: np.array(v).tolist(),
        lambda v: (repr(v), str(v), hash(v)),
    ):
        assert use(live) == use(plain)
    references = sys.getrefcount(live)
    for _ in range(100):
        glm.length(plain + live)
    assert sys.getrefcount(live) == references


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda c: pickle.loads(pickle.dumps(c))]
)
def test_copies_are_separate(place, clone):
    vector, twin = clone(place.position), clone(place)
    vector.x, twin.y = 8, 9
    assert (place.position, vector, twin.position) == ((1, 2, 3), (8, 2, 3), (1, 9, 3))


@pytest.mark.parametrize("vector", [[4, 5, 6], np.array([4.0, 5, 6]), glm.vec3(4, 5, 6)])
def test_assigning_copies(place, vector):
    source = copy.copy(vector)
    place.position = source
    source[0] = 0
    assert place.position == (4, 5, 6)


@pytest.mark.parametrize("identity", [glm.quat(), glm.dquat(), (0, 0, 0, 2)])
def test_rotations_are_read_in_their_own_order(place, identity):
    place.rotation = identity
    assert place.rotation == glm.quat()


def test_euler_is_yaw_then_pitch_then_roll(place):
    for angles in np.random.default_rng(0).uniform(-85, 85, (20, 3)) * (2, 1, 2):
        place.euler = angles
        yaw, pitch, roll = map(glm.radians, angles.tolist())
        expected = glm.rotate(yaw, Y) * glm.rotate(pitch, X) * glm.rotate(roll, Z)
        close(glm.mat4_cast(place.rotation), expected)
        close(place.euler, angles, 1e-2)


@pytest.mark.parametrize("local", [False, True])
def test_rotate_multiplies_as_glm_does(place, local):
    for *axis, degrees in np.random.default_rng(1).uniform(-200, 200, (20, 4)).tolist():
        now, turn = glm.mat4_cast(place.rotation), glm.rotate(glm.radians(degrees), glm.vec3(axis))
        place.rotate(axis, degrees, local=local)
        close(glm.mat4_cast(place.rotation), now * turn if local else turn * now)


def test_rotate_takes_degrees(place):
    place.rotate((0, 5, 0), 90)
    close(place.forward, -X)
    place.rotate(X, 90, local=True)
    close(place.forward, Y)


@pytest.mark.parametrize("direction", [(0, -1, 0), (0, 1, 0), (0, 0, 1), (0.6, 0, -0.8)])
def test_look_at_and_face_work_in_world_space(direction):
    world, place = World(), Transform((1, 0, 2))
    world.spawn(place, parent=world.spawn(Transform((5, 1, 0), euler=(30, 20, 10), scale=2)))
    target = place.world_position + glm.vec3(direction) * 4
    place.look_at(target)
    close(place.forward, direction)
    place.face(target, upright=False)
    close(-place.forward, direction)
    close(Transform.looking_at((0, 0, 0), position=direction).forward, -glm.vec3(direction))


def test_world_values_are_right_between_writes_and_can_be_set():
    world, above, place = World(), Transform(), Transform((1, 0, 0))
    top = world.spawn(above)
    child = world.spawn(place, parent=top)
    above.position, above.scale = (0, 5, 0), 2
    close(place.world_position, (2, 5, 0))
    above.rotate(Y, 90)
    close(place.world_position, (0, 5, -2))
    place.world_position.y += 1
    close(place.position, (1, 0.5, 0))
    matrix = place.world_matrix
    for parent in (None, world.spawn(Transform((3, 3, 3), euler=(10, 20, 30), scale=0.5))):
        world.set_parent(child, parent, keep_world=True)
        close(place.world_matrix, matrix)
    above.scale = 0
    with pytest.raises(ValueError, match="scale zero"):
        world.set_parent(child, top, keep_world=True)


def test_stale_handles_reach_no_other_entity():
    world, place, light = World(), Transform((1, 2, 3)), Light.point(intensity=5)
    entity = world.spawn(place, light)
    vector = place.position
    world.despawn(entity)
    heir = world.spawn(Light.point(intensity=7))
    place.y, vector.x, light.intensity = 9, 9, 9
    assert (world.get(heir, Transform).position, world.get(heir, Light).intensity) == ((0, 0, 0), 7)
    assert world.get(world.spawn(place), Transform).position == (9, 9, 3)


SHAPES = {
    "flat": (300, lambda i, rng: -1),
    "wide": (300, lambda i, rng: min(i - 1, 0)),
    "bushy": (3000, lambda i, rng: int(rng.integers(-1, i)) if i else -1),
    "deep": (5000, lambda i, rng: i - 1),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_world_matrices_match_glm(shape):
    rng, world = np.random.default_rng(1), World()
    count, choose = SHAPES[shape]
    parents = [choose(i, rng) for i in range(count)]
    sizes = np.ones((count, 3)) if shape == "deep" else rng.uniform(0.7, 1.3, (count, 3))
    sizes *= rng.choice([1, 1, -1], (count, 3))
    places = [Transform(rng.normal(size=3) / 10, rng.normal(size=4), size) for size in sizes]
    entities = [world.spawn(place) for place in places]
    for index in rng.permutation(count):
        if parents[index] >= 0:
            world.set_parent(entities[index], entities[parents[index]])
    for changes in (0, 1, 3, count // 2):
        for index in rng.choice(count, changes):
            places[index].x += 0.5
            if changes == 3:
                places[index].rotate(Y, 40)
        expected = {-1: glm.dmat4()}
        for index, t in enumerate(places):
            local = glm.translate(t.position) * glm.mat4_cast(t.rotation) * glm.scale(t.scale)
            expected[index] = expected[parents[index]] * glm.dmat4(local)
        tolerance = 2e-2 if shape == "deep" else 1e-4
        close(places[-1].world_matrix, expected[count - 1], tolerance)
        TransformSystem(world).process(0)
        rows = [place.row for place in places]
        close(world.graph.tree.matrix[rows], [expected[i] for i in range(count)], tolerance)
    world.despawn(entities[0])
    assert shape != "deep" or not world.entities()


def test_transforms_in_no_world_keep_their_own_values():
    world = World()
    loose = [Transform((i, 0, 0), scale=i + 1) for i in range(300)]
    for transform in loose[::3]:
        world.despawn(world.spawn(transform))
    for transform in loose:
        transform.z = -transform.x
    assert [(*t.world_position, *t.scale) for t in loose] == [
        (i, 0, -i, i + 1, i + 1, i + 1) for i in range(300)
    ]


@pytest.mark.parametrize("depth", [3, 47, 48, 49, 64, 65, 200])
def test_branching_chains_of_any_depth_multiply_down_from_their_roots(depth):
    rng, world, expected = np.random.default_rng(depth), World(), {None: np.eye(4)}

    def link(parent):
        local = Transform(rng.uniform(-1, 1, 3), euler=rng.uniform(-30, 30, 3))
        matrix = np.array(local.world_matrix, float)
        entity = world.spawn(local, parent=parent)
        expected[entity] = expected[parent] @ matrix
        return entity

    for length in (depth, depth // 2):
        parent = None
        for _ in range(length):
            parent = link(parent)
    for _ in range(depth):
        link(list(expected)[rng.integers(len(expected))])
    world.graph.refresh()
    del expected[None]
    found = world.graph.tree.matrix[[world.graph.row(entity) for entity in expected]]
    assert np.abs(found - list(expected.values())).max() < 2e-3


@pytest.mark.parametrize("seed", range(4))
def test_a_matrix_comes_back_as_it_was_set(seed):
    rng, world, child = np.random.default_rng(seed), World(), Transform()
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = np.linalg.qr(rng.normal(size=(3, 3)))[0], rng.normal(size=3)
    matrix[:3, :3] *= rng.uniform(0.5, 2, 3)
    close(np.array(Transform.from_matrix(matrix).matrix), matrix, 1e-5)
    world.spawn(child, parent=world.spawn(Transform((1, 2, 3), euler=(10, 20, 30), scale=2)))
    child.world_matrix = matrix
    close(child.to_matrix(), matrix, 1e-5)


def test_an_opencv_pose_looks_along_its_z_with_y_down():
    camera = Transform.from_matrix(np.eye(4), axes="opencv")
    assert (camera.forward, camera.up) == (pytest.approx((0, 0, 1)), pytest.approx((0, -1, 0)))
    close(camera.to_matrix("opencv"), np.eye(4), 1e-6)


@pytest.mark.parametrize(("place", "cause"), [((3, 0), "transposed"), ((0, 1), "shears")])
def test_a_matrix_that_is_no_pose_is_refused(place, cause):
    matrix, transform = np.eye(4), Transform((1, 2, 3))
    matrix[place] = 0.5
    with pytest.raises(ValueError, match=cause):
        transform.matrix = matrix
    assert transform.position == (1, 2, 3)


@pytest.mark.parametrize("seed", range(4))
def test_matrices_and_spheres_follow_any_mix_of_slides_and_turns(seed):
    random, world, transforms = np.random.default_rng(seed), World(), []
    mesh = Mesh([(1, 2, 3), (2, 2, 3), (1, 4, 3)])
    for _ in range(40):
        transform = Transform(random.normal(size=3), random.normal(size=4), random.uniform(0.5, 2))
        parent = random.choice(transforms).entity if transforms and random.random() < 0.5 else None
        world.spawn(transform, *[mesh] * (random.random() < 0.8), parent=parent)
        transforms.append(transform)
    drawn = [each for each in transforms if world.has(each.entity, Mesh)]
    for count in (1, 1, 2, 3, 5, 8, 20, 40) * 2:
        for transform in random.choice(transforms, count, replace=False):
            transform.x += 1
            if random.random() < 0.3:
                transform.rotation = random.normal(size=4)
        TransformSystem(world).process()
        close([world.graph.tree.matrix[t.row] for t in transforms], matrices_of(transforms))
        matrices = matrices_of(drawn)
        spheres = world.graph.drawables.spheres[[each.row for each in drawn]]
        close(spheres[:, :3], (matrices @ (1.5, 3, 3, 1))[:, :3], atol=1e-4)
        close(spheres[:, 3], np.linalg.norm(matrices[:, :3, 0], axis=1) * np.hypot(0.5, 1))


def matrices_of(transforms):
    return np.array([np.array(each.world_matrix) for each in transforms])
