"""Bulk quaternions and matrices, against glm."""

import numpy as np
from pyglm import glm

from engine.geometry.arrays import normalized, put_rows, ranges
from engine.geometry.rotations import compose, decompose, multiply, rotate, transform_points

RNG = np.random.default_rng(0)
TURNS = normalized(np.concatenate([RNG.normal(size=(60, 4)), np.eye(4)]))  # With half turns.
POINTS, SCALES = RNG.normal(size=(2, 64, 3))
QUATS = [glm.quat(w, x, y, z) for x, y, z, w in TURNS]


def close(actual, expected):
    np.testing.assert_allclose(actual, np.array(expected), atol=2e-5)


def test_compose_matches_glm():
    expected = [
        glm.translate(glm.vec3(*p)) * glm.mat4_cast(q) * glm.scale(glm.vec3(*s))
        for p, q, s in zip(POINTS, QUATS, SCALES, strict=True)
    ]
    matrices = compose(POINTS, TURNS, SCALES)
    close(matrices, expected)
    close(
        transform_points(matrices, POINTS[:1])[:, 0], [m * glm.vec3(*POINTS[0]) for m in expected]
    )


def test_decompose_undoes_compose_for_mirrors_and_flattened_axes():
    for kept in [(1, 1, 1), (0, 1, 1), (1, 0, 1), (1, 1, 0), (1, 0, 0), (0, 0, 1), (0, 0, 0)]:
        matrices = compose(POINTS, TURNS, SCALES * kept)
        close(compose(*decompose(matrices)), matrices)


def test_products_match_glm():
    products = [a * b for a, b in zip(QUATS, QUATS[::-1], strict=True)]
    close(multiply(TURNS, TURNS[::-1]), [(q.x, q.y, q.z, q.w) for q in products])
    close(rotate(TURNS, POINTS), [q * glm.vec3(*p) for q, p in zip(QUATS, POINTS, strict=True)])


def test_array_helpers_match_plain_numpy():
    assert ranges(np.array([5, 9, 0]), np.array([2, 0, 3])).tolist() == [5, 6, 0, 1, 2]
    assert normalized(np.array([[0.0, 0, 0], [3, 0, 4]])).tolist() == [[0, 1, 0], [0.6, 0, 0.8]]
    rows, array = np.random.default_rng(1).permutation(100)[:64], np.zeros((100, 3), np.float32)
    put_rows(array, rows, POINTS)
    close(array[rows], POINTS)
    assert np.count_nonzero(array) == POINTS.size


def test_a_matrix_is_the_same_to_the_bit_whatever_is_composed_with_it():
    """Or a loaded world, whose rows are all composed at once, would part from its original."""
    together = compose(POINTS, TURNS, SCALES)
    for count in (1, 3, 16):
        for part in (slice(start, start + count) for start in range(40)):
            assert (compose(POINTS[part], TURNS[part], SCALES[part]) == together[part]).all()
