import numpy as np
import pytest

from engine.geometry.triangulate import triangulate
from engine.geometry.weld import weld


def check_polygons(outlines, rng):
    """Turns each anticlockwise outline into a plane of its own, and cuts them all at once."""
    frames = [np.linalg.qr(rng.normal(size=(3, 3)))[0][:2] for _ in outlines]
    positions = np.concatenate([o @ frame for o, frame in zip(outlines, frames, strict=True)])
    sizes = np.array([len(outline) for outline in outlines])
    triangles = triangulate(positions, np.arange(len(positions)), sizes)
    assert len(triangles) == (sizes - 2).sum()
    pieces = np.split(positions[triangles], np.cumsum(sizes - 2)[:-1])
    for outline, frame, piece in zip(outlines, frames, pieces, strict=True):
        x, y = outline.T
        areas = np.cross(piece[:, 1] - piece[:, 0], piece[:, 2] - piece[:, 0]) @ np.cross(*frame)
        assert areas.min() > -1e-9
        assert areas.sum() == pytest.approx(x @ np.roll(y, -1) - y @ np.roll(x, -1))


def test_random_concave_polygons_keep_area_and_winding():
    rng, outlines = np.random.default_rng(0), []
    for size in rng.integers(3, 14, 600):
        angles = (np.arange(size) + rng.uniform(0, 0.4, size)) * 2 * np.pi / size
        radii = rng.uniform(0.05, 1, (size, 1))
        outlines.append(np.column_stack([np.cos(angles), np.sin(angles)]) * radii)
    check_polygons(outlines, rng)


@pytest.mark.parametrize(
    "outline",
    [
        [(0, 0), (2, 1), (0, 2), (1, 1)],
        [(0, 0), (1, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 1)],
        [(0, 0), (2, 0), (2, 0), (2, 2), (1, 1), (0, 2)],
        [(0, 0), (3, 0), (3, 3), (0, 3), (0, 0), (1, 1), (1, 2), (2, 2), (2, 1), (1, 1)],
    ],
    ids=["dart", "collinear corners", "repeated corner", "keyhole"],
)
def test_awkward_outlines_from_every_start(outline):
    outlines = [np.roll(np.array(outline, float), k, axis=0) for k in range(len(outline))]
    check_polygons(outlines, np.random.default_rng(1))


def test_many_faces_stay_in_order_and_short_ones_give_nothing():
    sizes = np.tile([4, 2, 3, 0], 10_000)
    square = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], float)
    triangles = triangulate(square, np.tile([0, 1, 2, 3, 0, 1, 0, 1, 2], 10_000), sizes)
    expected = np.array([(0, 1, 2), (0, 2, 3), (6, 7, 8)]) + 9 * np.arange(10_000)[:, None, None]
    assert (triangles == expected.reshape(-1, 3)).all()


@pytest.mark.parametrize("position_count", [1, 5, 400])
def test_weld_makes_one_vertex_per_distinct_row_of_each_mesh(position_count):
    rng = np.random.default_rng(position_count)
    corners = rng.integers((0, -1, -1), (position_count, 9, 9), (3000, 3), np.int32)
    bounds = [0, 1000, 1001, 3000]
    indices, rows, vertex_bounds = weld(corners, bounds, position_count)
    assert (rows[indices] == corners).all()
    distinct = [len(np.unique(part, axis=0)) for part in np.split(corners, bounds[1:-1])]
    assert np.diff(vertex_bounds).tolist() == distinct


def test_a_large_face_is_refused_only_if_much_of_it_is_tangled():
    rng, turn = np.random.default_rng(2), np.linspace(0, 2 * np.pi, 6000, endpoint=False)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    star = circle * rng.uniform(0.2, 1, (len(turn), 1))
    check_polygons([star], rng)

    def cut(outline):
        return triangulate(np.pad(outline, ((0, 0), (0, 1))), np.arange(6000), [6000])

    circle[[10, 11]] = circle[[11, 10]]  # One slip, as in a traced coastline.
    assert len(cut(circle)) == 5998
    eight = np.column_stack([np.sin(turn) * (1 + 0.3 * np.sin(turn)), np.sin(2 * turn)])
    for tangle in (eight, rng.permutation(star), star[np.arange(6000) * 2001 % 6000]):
        with pytest.raises(ValueError, match=r"6,000 corners .* crosses itself"):
            cut(tangle)
