"""Rays in bulk meet what a search of every triangle finds."""

import numpy as np
import pytest

from engine.geometry.arrays import normalized
from engine.geometry.bvh import first_hit
from engine.geometry.tracing import MISSED, Hits, box_tree, cast, place_meshes


def traceable(corners):
    return box_tree(corners.min(axis=1), corners.max(axis=1)), corners


def cast_all(instances, origins, directions, **more):
    hits, sets = Hits.empty(len(origins), directions.shape[1]), np.zeros(len(origins), np.int32)
    cast(instances, origins, directions, sets, np.ones(hits.names.shape, bool), hits, **more)
    return hits


@pytest.mark.parametrize("seed", range(4))
def test_sheared_and_mirrored_instances_of_soups(seed):
    random = np.random.default_rng(seed)
    soups = [random.normal(size=(n, 1, 3)) + random.normal(0, 0.4, (n, 3, 3)) for n in (1, 7, 150)]
    soups = [soup.astype(np.float32) for soup in (*soups, soups[0].repeat(20, axis=0))]
    which, matrices = random.integers(4, size=12), np.tile(np.eye(4), (12, 1, 1))
    matrices[:, :3] = random.normal(size=(12, 3, 4))
    names = np.arange(12) + 100
    instances = place_meshes(list(map(traceable, soups)), which, matrices, names, np.ones(12))
    origins = random.normal(size=(5, 3)).astype(np.float32)
    directions = normalized(np.vstack([np.eye(3), random.normal(size=(17, 3))])).astype(np.float32)
    hits = cast_all(instances, origins, directions[None])
    placed = [soups[w] @ m[:3, :3].T + m[:3, 3] for w, m in zip(which, matrices, strict=True)]
    assert (hits.names != MISSED).mean() > 0.1
    for at in np.ndindex(hits.names.shape):
        ray = origins[at[0]].astype(float), directions[at[1]].astype(float)
        if not (expected := first_hit(np.concatenate(placed), *ray)):
            assert hits.names[at] == MISSED
            continue
        assert hits.distances[at] == pytest.approx(expected[0], rel=2e-3, abs=1e-4)
        index = hits.names[at] - 100
        distance, normal = first_hit(placed[index][hits.triangles[at]][None], *ray)
        assert distance == pytest.approx(expected[0], rel=2e-3, abs=1e-4)
        front = normalized(normal) * np.sign(np.linalg.det(matrices[index]))
        np.testing.assert_allclose(hits.normals[at][:3] / 127, front, atol=0.02)


def test_an_instance_stops_its_share_of_rays_unless_it_is_ignored():
    sheet = traceable(np.float32([[(-99, -99, 1), (99, -99, 1), (0, 99, 1)]]))
    instances = place_meshes([sheet], [0], np.eye(4)[None], np.array([5]), np.array([0.3]))
    origins = np.random.default_rng(0).uniform(-1, 0.5, (20, 3)).astype(np.float32)
    upward = np.tile(np.float32([0, 0, 1]), (1, 50, 1))
    assert (cast_all(instances, origins, upward).names == 5).mean() == pytest.approx(0.3, abs=0.03)
    assert (cast_all(instances, origins, upward, ignored=5).names == MISSED).all()
