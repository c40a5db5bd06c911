"""The shared array operations, against numpy's own."""

import numpy as np
import pytest

from engine.geometry.arrays import any_per_row, as_slice, stable_order


@pytest.mark.parametrize("count", [0, 1, 255, 256, 5000])
@pytest.mark.parametrize("largest", [1, 2**31 - 1, 2**50, 2**63 - 1])
def test_stable_order_is_a_stable_argsort(count, largest):
    random = np.random.default_rng(count)
    keys = random.choice(random.integers(largest, size=40, endpoint=True), count)
    keys = keys.astype(np.min_scalar_type(-largest))
    np.testing.assert_array_equal(stable_order(keys), keys.argsort(kind="stable"))


@pytest.mark.parametrize("shape", [(0, 3), (1, 3), (50,), (50, 1), (50, 4), (50, 2, 3)], ids=str)
def test_any_per_row(shape):
    mask = np.random.default_rng(0).random(shape) < 0.2
    np.testing.assert_array_equal(any_per_row(mask), mask.any(axis=tuple(range(1, mask.ndim))))


@pytest.mark.parametrize("rows", [[], [3], [3, 4, 5], [3, 5, 4, 6], [3, 3, 5], [5, 4], [1, 3]])
def test_as_slice_picks_the_same_rows(rows):
    assert np.arange(9)[as_slice(np.array(rows, int))].tolist() == rows
