"""Rays in bulk, against one at a time."""

import numpy as np
import pytest

from engine import Animator, Hidden, Mesh, Transform, World, assets, load


def test_each_ray_finds_what_raycast_does():
    rng, world = np.random.default_rng(2), World()
    for n in range(12):
        scale = rng.uniform(0.5, 2, 3) * [1, -1, 0][n % 3] ** np.array([0, 1, 0])
        place = Transform(rng.uniform(-2, 2, 3), euler=rng.uniform(0, 360, 3), scale=scale)
        world.spawn([Mesh.cube(), Mesh.torus()][n % 2], place, *[Hidden()] * (n == 3))
    fox = world.spawn(load(assets.path("models/fox.glb")), Transform(scale=3))
    world.get(fox, Animator).play("run")
    world.step(0.3)
    origins = rng.uniform(-3, 3, (300, 3))
    directions = rng.uniform(-1, 1, (300, 3)) - origins
    hits = world.raycast_many(origins, directions, 4, ignore=1)
    assert 50 < (hits.entity > 0).sum() < 300
    for n, ray in enumerate(zip(origins, directions, strict=True)):
        if not (hit := world.raycast(*ray, 4, ignore=1)):
            assert (hits.entity[n], hits.triangle[n], hits.distance[n]) == (0, -1, np.inf)
            assert np.isnan([hits.point[n], hits.normal[n], hits.barycentric[n]]).all()
            continue
        assert hits.entity[n] == hit.entity
        found = hits.distance[n], *hits.point[n], *hits.normal[n]
        assert found == pytest.approx((hit.distance, *hit.point, *hit.normal), abs=1e-3)
        if hit.root != fox:
            mesh, matrix = world.get(hit.entity, Mesh), world.get(hit.entity, Transform).to_matrix()
            local = hits.barycentric[n] @ mesh.positions[mesh.triangles[hits.triangle[n]]]
            assert (matrix @ [*local, 1])[:3] == pytest.approx(hits.point[n], abs=1e-4)


def test_rays_keep_their_shape_and_bad_ones_are_refused():
    hits = World().raycast_many((0, 0, 0), np.ones((2, 5, 3)))
    assert hits.entity.shape == (2, 5) and hits.point.shape == (2, 5, 3) and not hits.entity.any()
    for bad in (np.zeros((2, 3)), np.ones((3, 2)), [np.nan] * 3):
        with pytest.raises(ValueError, match="rays"):
            World().raycast_many((0, 0, 0), bad)
