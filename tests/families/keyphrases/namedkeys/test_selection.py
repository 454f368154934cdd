import numpy as np
import pytest

from medkeys.families.keyphrases.namedkeys.selection import cluster, select_across_clusters, select_best

# Three directions, three times each.
GROUPED = np.repeat(np.eye(3), 3, axis=0) + np.random.default_rng(0).normal(0, 0.1, (9, 3))


def test_affinity_propagation_finds_the_groups():
    assert cluster(GROUPED, seed=0).tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]


@pytest.mark.filterwarnings("error")
def test_without_convergence_or_differences_there_is_one_cluster():
    assert cluster(GROUPED, seed=0, max_iterations=5).tolist() == [0] * 9
    assert cluster(np.zeros((3, 2)), seed=0).tolist() == [0] * 3
    assert cluster(np.ones((1, 2)), seed=0).tolist() == [0]


def test_clusters_share_the_places_by_their_weights():
    # The paper's example: of ten places, a weight of 0.5 gives five and a weight of 0.1 gives one.
    clusters, closeness = np.repeat([0, 1, 2], 10), np.repeat([0.1, 0.5, 0.4], 10)
    chosen, scores = zip(
        *select_across_clusters(clusters, closeness, np.arange(30), np.eye(30) > 1), strict=True
    )
    assert np.bincount(clusters[list(chosen[:10])]).tolist() == [1, 5, 4]
    assert chosen[:4] == (19, 29, 18, 28)
    assert scores[:4] == pytest.approx([1, 0.8, 1 / 3, 0.8 / 3])
    assert sorted(chosen) == list(range(30))
    assert list(scores) == sorted(scores, reverse=True)


def test_a_candidate_too_like_a_chosen_one_is_passed_over():
    # 1 is like both 0 and 2. It falls to 0, and so cannot take 2 with it.
    redundant = np.array([[1, 1, 0], [1, 1, 1], [0, 1, 1]], bool)
    scores = np.array([4.0, 2, 1])
    assert list(select_best(scores, redundant)) == [(0, 1), (2, 0.25)]
    assert list(select_across_clusters(np.array([0, 1, 1]), np.array([1, 0.5, 0.5]), scores, redundant)) == [
        (0, 1),
        (2, 0.5),
    ]
