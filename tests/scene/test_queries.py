"""Triangles, bounds, rays and culling, against brute force."""

import numpy as np
import pytest
from rays import distances

from engine import Hidden, Material, Mesh, Model, Node, Part, Transform, World
from engine.scene.cull_index import CullIndex


def test_a_hit_says_where_and_whose():
    world = World()
    root = world.spawn(Model([Node("box", parts=[Part(Mesh.cube(2), Material())])]))
    wall = world.spawn(Mesh.cube(2), Transform((0, 0, -5)))
    ray = (0.25, 0.5, 4), (0, 0, -10)
    hit = world.raycast(*ray)
    assert (hit.entity, hit.root, hit.distance) == (world.find("box"), root, 3)
    assert (hit.point, hit.normal) == ((0.25, 0.5, 1), (0, 0, 1))
    assert world.raycast(*ray, max_distance=2.9) is None
    assert world.raycast(*ray, ignore=root).root == wall
    assert world.raycast(*ray, ignore=[root, wall]) is None
    world.add(root, Hidden())
    assert world.raycast(*ray).entity == wall


@pytest.mark.parametrize("ray", [((0, 0, 0), (0, 0, 0)), ((0, 0, 0), (1, 0, 0), np.nan)])
def test_a_ray_that_means_nothing_raises(ray):
    with pytest.raises(ValueError, match="cannot be"):
        World().raycast(*ray)


def test_nothing_to_measure():
    world = World()
    entity = world.spawn(Transform((1, 2, 3)), Mesh([]))
    world.spawn(Mesh([(0, 0, 0), (0, 5, 0)], topology="lines"))
    assert world.triangles().shape == (0, 3, 3)
    assert world.bounds(entity) == ((1, 2, 3), (1, 2, 3))
    assert world.bounds().max == (0, 5, 0)
    assert world.raycast((0, 1, 5), (0, 0, -1)) is None


def test_an_edit_to_a_mesh_shows_in_every_world():
    mesh, worlds = Mesh.cube(), [World(), World()]
    for world in worlds:
        world.spawn(mesh)
        world.step()
    mesh.update(mesh.positions + np.array((20, 0, 0)))
    assert [w.raycast((20, 0, 5), (0, 0, -1)).distance for w in worlds] == [4.5, 4.5]


def test_a_mirrored_mesh_still_faces_outward():
    world = World()
    a, b, c = world.triangles(world.spawn(Mesh.cube(), Transform(scale=(-1, 2, 3)))).swapaxes(0, 1)
    assert (np.cross(a, b) * c).sum() / 6 == pytest.approx(6)


@pytest.mark.parametrize("count", [40, 2500])
def test_rays_and_bounds_match_brute_force(count):
    rng, world = np.random.default_rng(count), World()
    cube, ring = Mesh.cube(), Mesh.torus()
    spread = count ** (1 / 3)

    def place():
        scale = rng.uniform(0.3, 2, 3) * rng.choice([1, -1], 3)
        return Transform(rng.normal(size=3) * spread, rng.normal(size=4), scale)

    group = world.spawn(Transform(euler=(20, 30, 0), scale=(1, 2, 0.5)))
    entities = [
        world.spawn(ring if i < 10 else cube, place(), parent=group if i % 2 else None)
        for i in range(count)
    ]
    hits = 0
    for _ in range(3):
        triangles = world.triangles()
        corners = triangles.reshape(-1, 3)
        np.testing.assert_allclose(world.bounds(), [corners.min(0), corners.max(0)], atol=1e-4)
        for entity in entities[:12]:
            origin = rng.normal(size=3) * spread * 2
            direction = world.triangles(entity)[0].mean(axis=0) + rng.normal(size=3) / 4 - origin
            expected = distances(triangles, origin, direction / np.linalg.norm(direction)).min()
            hit = world.raycast(origin, direction)
            assert (hit.distance if hit else np.inf) == pytest.approx(expected, abs=1e-3)
            hits += hit is not None
        world.despawn(entities.pop())
        for entity in entities[:12]:
            world.add(entity, place())
    assert hits > 20


def test_the_cull_index_matches_brute_force():
    rng, index, count = np.random.default_rng(3), CullIndex(), 6000
    spheres = (rng.random((count, 4)) * (100, 100, 100, 3)).astype(np.float32)
    present = np.ones(count, bool)
    index.grow(count)
    for row in range(count):
        index.add(np.array([row]))
    tested = []

    def near(some):
        tested.append(len(some))
        return np.linalg.norm(some[:, :3] - centre, axis=1) < some[:, 3] + 10

    for _ in range(40):
        index.settle(spheres)
        for row in rng.choice(count, 10, replace=False):
            index.remove(row) if present[row] else index.add(np.array([row]))
            present[row] ^= True
        moved = rng.choice(present.nonzero()[0], 10)
        spheres[moved, :3] = rng.random((10, 3)) * 100
        index.moved(moved, 10)
        centre = rng.random(3) * 100
        expected = (near(spheres) & present).nonzero()[0]
        assert sorted(index.select(spheres, near)) == expected.tolist()
        assert tested[-1] < count / 2
