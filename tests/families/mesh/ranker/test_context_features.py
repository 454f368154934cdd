import numpy as np

from medkeys.arrays.groups import indicator_matrix
from medkeys.families.mesh.matching.pairs import Pairs
from medkeys.families.mesh.ranker.context_features import is_best_in_lineage


def test_of_a_heading_and_its_ancestor_only_the_stronger_is_starred():
    ancestors = indicator_matrix([[], [0], [0, 1], []], 4)
    pairs = Pairs(owners=np.array([0, 0, 0, 1, 1, 2]), labels=np.array([0, 2, 3, 0, 1, 0]))
    strengths = np.array([0.5, 0.8, 0.1, 0.9, 0.4, 0.3])
    assert is_best_in_lineage(pairs, strengths, ancestors).tolist() == [False, True, True, True, False, True]
