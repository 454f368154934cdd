"""Clustering, and selection across the clusters (section 2.2.4 of Gero 2021)."""

import warnings
from collections.abc import Iterator

import numpy as np

from medkeys.arrays.types import Floats, Ints, Mask

Selected = tuple[int, float]  # a candidate's index, and its score from 0 to 1

_DAMPING = 0.85


def cluster(points: Floats, seed: int, max_iterations: int = 200) -> Ints:
    """Each candidate's cluster by affinity propagation, or one for all where that does not converge.

    The paper names both cosines and Euclidean affinity. So `points` is either each candidate's cosines with
    all the others, or its unit vector, whose distances follow from those cosines.
    """
    from sklearn.cluster import AffinityPropagation

    model = AffinityPropagation(damping=_DAMPING, max_iter=max_iterations, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        labels: Ints = model.fit_predict(points)
    return labels if model.n_iter_ < max_iterations else np.zeros_like(labels)


def select_best(scores: Floats, redundant: Mask) -> Iterator[Selected]:
    """The candidates by score, less those that are `redundant`, [candidates, candidates], with one before."""
    shares, left_out = _shares_of_best(scores), np.zeros(len(scores), bool)
    for candidate in np.argsort(-scores, kind="stable").tolist():
        if not left_out[candidate]:
            left_out |= redundant[candidate]
            yield candidate, float(shares[candidate])


def select_across_clusters(
    clusters: Ints, closeness: Floats, scores: Floats, redundant: Mask
) -> Iterator[Selected]:
    """The candidates, taken from the clusters in proportion to their mean `closeness` to the document.

    Each place goes to the cluster with the highest Sainte-Laguë quotient, which gives its best member left.
    So in a list of any length a cluster's share is about its share of the weight.
    The quotient is the candidate's score, because PageRank's would not fall from one place to the next.
    """
    weights = _shares_of_best(np.bincount(clusters, closeness) / np.bincount(clusters))
    places, left_out = np.zeros(len(weights)), np.zeros(len(scores), bool)
    while len(left := np.flatnonzero(~left_out)):
        quotients = (weights / (2 * places + 1))[clusters]
        candidate = int(left[np.lexsort((-scores[left], -quotients[left]))[0]])
        left_out |= redundant[candidate]
        left_out[candidate] = True
        places[clusters[candidate]] += 1
        yield candidate, float(quotients[candidate])


def _shares_of_best(values: Floats) -> Floats:
    return np.asarray(np.maximum(values, 0) / values.max()) if values.max() > 0 else np.ones(len(values))
