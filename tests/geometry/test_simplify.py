"""What a level of detail keeps of its mesh."""

import numpy as np
import pytest

from engine import Mesh
from engine.formats.levels import level_mesh, simplified_levels
from engine.geometry.bvh import first_hit
from engine.model.deform import morphed, skinned
from engine.model.mesh_arrays import MorphTarget

ALONE = np.zeros((0, 3, 3), np.float32)


def levels_of(mesh, neighbours=ALONE):
    return [(level_mesh(mesh, each), each.error) for each in simplified_levels(mesh, neighbours)]


def corners(mesh, positions=None):
    return (mesh.positions if positions is None else positions)[mesh.triangles].astype(float)


def areas(triangles):
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return np.linalg.norm(normals, axis=1) / 2


def farthest(points, triangles):
    """Of any point from the triangles: over a face, or else from an edge."""
    a, edges = triangles, np.roll(triangles, -1, axis=1) - triangles
    offsets = points[:, None, None] - a
    shares = ((offsets * edges).sum(-1) / (edges * edges).sum(-1)).clip(0, 1)
    to_edges = np.linalg.norm(offsets - shares[..., None] * edges, axis=-1).min(axis=-1)
    normals = np.cross(edges[:, 0], edges[:, 1])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    over = (np.einsum("ptki,ti->ptk", np.cross(edges, offsets), normals) >= 0).all(axis=-1)
    heights = abs(np.einsum("pti,ti->pt", offsets[:, :, 0], normals))
    return np.where(over, heights, to_edges).min(axis=1).max()


def joined(*meshes):
    starts = np.cumsum([0] + [len(mesh.positions) for mesh in meshes])
    indices = [mesh.indices + start for mesh, start in zip(meshes, starts, strict=False)]
    return Mesh(np.concatenate([mesh.positions for mesh in meshes]), np.concatenate(indices))


@pytest.mark.parametrize("seed", range(3))
def test_levels_shrink_and_stay_near_their_mesh(seed):
    random, ball = np.random.default_rng(seed), Mesh.sphere(10.0**seed, 32)
    waves = np.sin(ball.normals @ random.normal(0, 3, (3, 4))).mean(axis=1, keepdims=True)
    mesh = Mesh(ball.positions * (1 + 0.3 * waves) + 50 * seed, ball.indices, uvs=ball.uvs)
    levels, points = levels_of(mesh), random.choice(mesh.positions[mesh.used], 120)
    counts = [len(mesh.triangles)] + [len(level.triangles) for level, _ in levels]
    assert counts[-1] < 30 and (np.divide(counts[1:], counts[:-1]) <= 0.8).all()
    assert [error for _, error in levels] == sorted(error for _, error in levels)
    for level, error in levels:
        assert farthest(points, corners(level)) < 1.2 * error  # Not every point stays a sample.


def test_a_flat_grid_loses_nothing_but_triangles():
    level, error = levels_of(Mesh.plane(2, 16))[0]
    assert len(level.triangles) < 20 and error < 1e-3
    assert areas(corners(level)).sum() == pytest.approx(4)
    np.testing.assert_allclose(level.uvs, level.positions[:, ::2] / 2 + 0.5, atol=1e-6)


def test_a_tile_keeps_its_border_so_that_no_crack_opens():
    grid = Mesh.plane(2, 24)
    x, _, z = grid.positions.T
    tile = Mesh(np.c_[x, 0.2 * np.sin(4 * x) * np.cos(3 * z), z], grid.indices)
    border = tile.positions[np.maximum(abs(x), abs(z)) == 1]
    for level, error in levels_of(tile):
        assert farthest(border, corners(level)) <= error / 16 + 1e-6


def test_seams_and_creases_stay_sharp():
    """Each eighth of a ball is one cell of a palette, and a can's lid has its own normals."""
    ball, can = Mesh.sphere(1, 32), Mesh.cylinder(1, 2, 64)
    cells = (corners(ball).mean(axis=1) > 0) @ (1, 2, 4)
    painted = Mesh(corners(ball).reshape(-1, 3), uvs=np.outer(cells.repeat(3), (1 / 8, 0)))
    for level, _ in levels_of(painted):
        assert not np.ptp(level.uvs[level.triangles], axis=1).any()
    for level, _ in levels_of(can):
        assert np.ptp(level.normals[level.triangles, 1], axis=1).max() < 1e-6


def test_a_spot_of_colour_on_a_flat_mesh_is_an_error_of_its_size():
    grid = Mesh.plane(2, 32)
    spot = np.linalg.norm(grid.positions, axis=1) < 0.3
    mesh = Mesh(grid.positions, grid.indices, colors=np.outer(spot, (1.0, 1.0, 1.0)))
    levels = levels_of(mesh)
    assert len(levels[0][0].triangles) < 300
    assert all(level.colors.max() == 1 for level, error in levels if error < 0.15)


def test_a_mast_and_leaves_do_not_vanish():
    mast = Mesh.cylinder(0.01, 6, 12)
    for level, error in levels_of(joined(Mesh.sphere(1, 24), mast)):
        assert error > 0.1 or np.ptp(level.positions[:, 1]) == pytest.approx(6)
    random = np.random.default_rng(0)
    leaves = Mesh(
        (random.normal(size=(400, 1, 3)) + random.normal(0, 0.03, (400, 3, 3))).reshape(-1, 3)
    )
    whole = areas(corners(leaves)).sum()
    assert all(areas(corners(level)).sum() > 0.55 * whole for level, _ in levels_of(leaves))


def test_a_head_stays_inside_its_helmet():
    head, helmet = Mesh.sphere(1, 40), Mesh.sphere(1.02, 32)
    rays = np.random.default_rng(0).normal(size=(60, 3))

    def showing(inner, outer):
        outer, inner = (corners([m for m, e in ls if e < 0.06][-1]) for ls in (outer, inner))
        return sum(first_hit(inner, 0 * r, r)[0] > first_hit(outer, 0 * r, r)[0] for r in rays)

    assert showing(levels_of(head), levels_of(helmet)) > 10
    assert showing(levels_of(head, corners(helmet)), levels_of(helmet, corners(head))) <= 2


def test_a_flat_strip_keeps_what_its_bones_and_morphs_will_bend():
    strip = Mesh.plane((4, 1), 24)
    x, _, z = strip.positions.T
    share, bump = (x + 0.5).clip(0, 1), np.exp(-8 * ((x + 1.3) ** 2 + z**2))
    mesh = Mesh(
        strip.positions, strip.indices, joints=np.tile((0, 1), (len(x), 1)),
        weights=np.c_[1 - share, share], morphs=[MorphTarget("bump", np.outer(bump, (0, 0.4, 0)))],
    )  # fmt: skip
    cos, sin, palette = np.cos(0.7), np.sin(0.7), np.tile(np.eye(4, dtype=np.float32), (2, 1, 1))
    palette[1, :2, :2] = (cos, -sin), (sin, cos)

    def posed(mesh):
        return skinned(mesh, morphed(mesh, np.ones(1)), palette, False)

    levels = levels_of(mesh)
    assert len(levels[-1][0].triangles) < 50
    for level, error in levels:
        assert farthest(posed(mesh)[::3], corners(level, posed(level))) < 2 * error


@pytest.mark.parametrize("seed", range(12))
def test_any_soup_gives_valid_levels_and_the_same_each_time(seed, tmp_path, monkeypatch):
    """Repeated, degenerate and non-manifold triangles, poles, and sizes near float32's limits."""
    random = np.random.default_rng(seed)
    count = int(random.integers(1, 60))
    positions = random.integers(0, 1 + seed % 5, (count, 3)) * 10.0 ** random.integers(-30, 30)
    indices = random.integers(0, count, (int(random.integers(1, 400)), 3))
    indices[:: 1 + seed % 3, 0] *= seed % 2
    mesh = Mesh(positions, indices, uvs=random.integers(0, 2, (count, 2)), flat=seed % 4 == 0)
    runs = []
    for run in "ab":
        monkeypatch.setenv("SCENE_ENGINE_CACHE", str(tmp_path / run))
        runs.append([(corners(level).tolist(), error) for level, error in levels_of(mesh)])
    assert runs[0] == runs[1]
    assert all(triangles and 0 <= error < np.inf for triangles, error in runs[0])
