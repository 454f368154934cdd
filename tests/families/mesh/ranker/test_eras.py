import numpy as np
import pytest

from medkeys.arrays.groups import indicator_matrix
from medkeys.families.mesh.matching.pairs import Pairs
from medkeys.families.mesh.ranker.eras import EraStatistics, first_years, introduction_years, record_weights

YEARS = np.array([1979] * 50 + [2020] * 4)


def test_a_heading_was_not_refused_in_the_years_before_it_existed():
    """Every text matches both. The old one was chosen once, and the new one whenever it could be."""
    labels = indicator_matrix([[0]] + [[]] * 49 + [[1]] * 4, 2)
    matched = indicator_matrix([[0, 1]] * 54, 2).astype(bool)
    earliest = first_years(YEARS, labels, introduction_years(np.array([1_249, 64_113])))
    eras = EraStatistics.count(YEARS, labels, matched, earliest)
    assert eras.matched.sum(axis=0).tolist() == [54, 4]
    features = eras.features(
        Pairs(np.array([0, 1, 2]), np.ones(3, int)), np.array([1979, 2021, 0]), np.zeros(3)
    )
    assert (features["age"] < 0).tolist() == [True, False, False]
    assert features["era_rate"][1] == pytest.approx(1, abs=0.05) == features["era_rate"][2]


def test_the_records_of_a_sparse_era_weigh_more():
    weights = record_weights(YEARS)
    assert weights[-1] > 3 * weights[0]
    assert record_weights(np.zeros(3, int)).tolist() == [1, 1, 1]


def test_only_a_sparse_eras_scores_are_raised():
    labels = indicator_matrix([[0]] * 54, 1)
    eras = EraStatistics.count(YEARS, labels, labels.astype(bool), np.zeros(1))
    full, named, implied = eras.recalibrated(
        np.full(3, 0.3), np.array([1979, 2020, 2020]), np.array([True, False, True])
    )
    assert pytest.approx(0.3) == full
    assert full < named < implied < 0.5
