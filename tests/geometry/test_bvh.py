"""The tree of boxes and the ray test, against solving for every triangle."""

import numpy as np
import pytest
from rays import distances

from engine import Mesh
from engine.geometry.bvh import Bvh, first_hit, morton_order


@pytest.mark.parametrize("count", [1, 16, 17, 257, 5000])
def test_no_hit_is_lost(count):
    rng = np.random.default_rng(count)
    corners = (rng.normal(size=(count, 1, 3)) * 5 + rng.normal(size=(count, 3, 3))).astype("f4")
    bvh = Bvh(corners.reshape(-1, 3), np.arange(count * 3).reshape(-1, 3))
    for _ in range(20):
        origin = rng.normal(size=3) * 10
        direction = corners[rng.integers(count)].mean(axis=0) - origin
        expected, candidates = (
            distances(corners, origin, direction),
            bvh.candidates(origin, direction, 1.5),
        )
        assert set(np.flatnonzero(expected <= 1.5)) <= set(candidates)
        assert len(candidates) <= 20 + count / 10
        distance, normal = first_hit(corners[candidates], origin, direction)
        a, b, c = corners[expected.argmin()].astype(float)
        assert distance == pytest.approx(expected.min())
        np.testing.assert_allclose(normal, np.cross(b - a, c - a))


def test_rays_along_an_axis_do_not_slip_between_triangles():
    mesh, down = Mesh.plane(8, 16), np.array([0.0, -1, 0])
    bvh = Bvh(mesh.positions, mesh.indices)
    for vertex in mesh.positions[::3]:
        origin = vertex - down * 2
        corners = mesh.positions[mesh.indices[bvh.candidates(origin, down, np.inf)]]
        assert first_hit(corners, origin, down)[0] == 2
        assert first_hit(corners, origin, -down) is None


def test_triangles_without_area_are_missed():
    assert first_hit(np.zeros((2, 3, 3)), np.array([0.0, 0, 1]), np.array([0.0, 0, -1])) is None


def test_morton_order_keeps_neighbours_together_despite_a_far_point():
    points = np.random.default_rng(0).random((4000, 3))
    points[0] = 1e9
    order = morton_order(points)
    assert sorted(order) == list(range(4000))
    assert np.median(np.linalg.norm(np.diff(points[order], axis=0), axis=1)) < 0.1
    assert sorted(morton_order(np.ones((3, 3)))) == [0, 1, 2]
