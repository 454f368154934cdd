import numpy as np
import pytest
from scipy import optimize, sparse

from medkeys.arrays.packed import PackedRows, row_arrays
from medkeys.families.mesh.ranker.linear import distinct_rows, solve


def test_the_linear_solver_reaches_the_minimum_of_its_loss():
    dense = np.random.default_rng(0).random((40, 25), np.float32) ** 6
    dense /= np.linalg.norm(dense, axis=1, keepdims=True)

    def loss(weights):
        scores = dense @ weights
        return weights @ weights / 2 + np.sum(np.maximum(np.r_[1 - scores[:8], scores[8:]], 0) ** 2)

    rows, weights = np.arange(40, dtype=np.uint32), np.zeros(25, np.float32)
    solve(row_arrays(PackedRows.of(sparse.csr_array(dense))), rows, 8, 1.0, 0, weights)
    assert loss(weights) == pytest.approx(optimize.minimize(loss, np.zeros(25)).fun, rel=0.02)


def test_a_labels_examples_are_its_positives_and_then_each_other_usable_record_once():
    is_free = np.arange(10) != 8
    assert distinct_rows(np.array([2, 5, 0, 5, 8, 9, 3, 5, 3, 0]), is_free).tolist() == [2, 5, 0, 9, 3]
    assert np.flatnonzero(~is_free).tolist() == [8]
