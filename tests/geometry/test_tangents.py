import numpy as np
import pytest

from engine import Mesh
from engine.geometry.tangents import tangent_frames

UP = np.array([0.0, 0.0, 1.0])


def unit(vector):
    return vector / np.linalg.norm(vector)


def bumpy_grid(rng, n):
    xy = np.stack(np.meshgrid(np.arange(n), np.arange(n)), -1).reshape(-1, 2)
    positions = np.column_stack([xy, rng.normal(0, 0.2, n * n)])
    normals = np.array([unit(v) for v in rng.normal(UP, 0.2, (n * n, 3))])
    corner = (np.arange(n - 1)[:, None] * n + np.arange(n - 1)).reshape(-1, 1)
    triangles = (corner + np.array([0, 1, n + 1, 0, n + 1, n])).reshape(-1, 3)
    uvs = xy * (1, -1) + rng.normal(0, 0.1, (n * n, 2))
    return positions, normals, uvs, triangles


def test_tangents_are_the_angle_weighted_mean_of_projected_u_directions():
    positions, normals, uvs, triangles = bumpy_grid(np.random.default_rng(0), 7)
    expected = np.zeros_like(positions)
    for triangle in triangles:
        along_u = np.linalg.solve(
            uvs[triangle[1:]] - uvs[triangle[0]], positions[triangle[1:]] - positions[triangle[0]]
        )[0]
        for v, a, b in (np.roll(triangle, k) for k in range(3)):
            flatten = np.eye(3) - np.outer(normals[v], normals[v])
            one, other = (unit(flatten @ (positions[w] - positions[v])) for w in (a, b))
            expected[v] += np.arccos(one @ other) * unit(flatten @ along_u)
    tangents, same, copied = tangent_frames(positions, normals, uvs, triangles)
    assert len(copied) == 0 and (same == triangles).all() and (tangents[:, 3] == 1).all()
    np.testing.assert_allclose(tangents[:, :3], [unit(t) for t in expected], atol=1e-5)


def test_unwelded_and_reordered_triangles_get_the_same_tangents():
    rng = np.random.default_rng(1)
    positions, normals, uvs, triangles = bumpy_grid(rng, 120)  # Large enough for threads.
    uvs[:, 0] = np.abs(uvs[:, 0] - 60)
    tangents, split, _ = tangent_frames(positions, normals, uvs, triangles)
    order = rng.permutation(len(triangles))
    loose = triangles[order].ravel()
    again, numbers, copied = tangent_frames(
        positions[loose], normals[loose], uvs[loose], np.arange(len(loose)).reshape(-1, 3)
    )
    assert len(copied) == 0
    np.testing.assert_allclose(again[numbers], tangents[split][order], atol=1e-5)


def test_a_surface_stated_twice_gets_the_tangents_of_one():
    *vertices, triangles = bumpy_grid(np.random.default_rng(2), 5)
    twice, _, _ = tangent_frames(
        *(np.tile(a, (2, 1)) for a in vertices), np.vstack([triangles, triangles + 25])
    )
    assert (twice == np.tile(tangent_frames(*vertices, triangles)[0], (2, 1))).all()


def test_a_mirror_seam_is_split_and_both_bitangents_point_up_the_image():
    positions = np.array([(x, y, 0) for y in (0, 1) for x in (-1, 0, 1)], float)
    uvs = np.column_stack([np.abs(positions[:, 0]), 1 - positions[:, 1]])
    triangles = [(0, 1, 4), (0, 4, 3), (1, 2, 5), (1, 5, 4)]
    mesh = Mesh(positions, triangles, np.tile(UP, (6, 1)), uvs).with_tangents()
    assert len(mesh.positions) == 8
    assert (mesh.positions[mesh.indices] == positions[triangles]).all()
    assert (mesh.tangents[mesh.indices[:2]] == (-1, 0, 0, -1)).all()
    assert (mesh.tangents[mesh.indices[2:]] == (1, 0, 0, 1)).all()
    assert (mesh.bitangents == (0, 1, 0)).all()


def test_triangles_that_share_only_a_vertex_are_not_averaged():
    positions = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)], float)
    uvs = np.array([(0, 0), (1, 0), (0, -1), (0, -1), (-1, 0)], float)
    tangents, triangles, copied = tangent_frames(
        positions, np.tile(UP, (5, 1)), uvs, np.array([(0, 1, 2), (0, 3, 4)])
    )
    assert copied.tolist() == [0]
    np.testing.assert_allclose(tangents[triangles[:, 0]], [(1, 0, 0, 1), (0, 1, 0, 1)], atol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_any_soup_gives_unit_tangents_across_the_normal(seed):
    rng = np.random.default_rng(seed)
    positions = rng.integers(-1, 2, (30, 3)) * 10.0 ** rng.integers(-30, 31)
    normals = np.eye(3)[rng.integers(0, 3, 30)]
    triangles = rng.integers(0, 25, (seed * 4, 3))
    tangents, split, copied = tangent_frames(
        positions, normals, rng.integers(0, 2, (30, 2)), triangles
    )
    source = np.concatenate([np.arange(30), copied])
    assert (source[split] == triangles).all() and (np.abs(tangents[:, 3]) == 1).all()
    np.testing.assert_allclose(np.linalg.norm(tangents[:, :3], axis=1), 1, atol=1e-5)
    np.testing.assert_allclose((tangents[:, :3] * normals[source]).sum(axis=1), 0, atol=1e-5)


def test_no_vertices_and_bad_indices():
    none = np.empty((0, 3))
    assert tangent_frames(none, none, none[:, :2], none.astype(int))[0].shape == (0, 4)
    with pytest.raises(ValueError, match="below 3"):
        tangent_frames(np.eye(3), np.eye(3), np.eye(3)[:, :2], np.array([(0, 1, 3)]))
