"""Features of how a candidate heading fits with the other likely headings of its document."""

import numpy as np
from scipy import sparse

from medkeys.arrays.groups import expand_ranges, group_max, group_ranks, row_entries
from medkeys.arrays.hashing import factorize, pair_keys
from medkeys.arrays.types import Floats, Ints, Mask
from medkeys.families.mesh.matching.pairs import Pairs
from medkeys.families.mesh.ranker.evidence import TextEvidence
from medkeys.families.mesh.ranker.statistics import LabelStatistics
from medkeys.families.ranking.trees import Features

_TOP_HEADINGS = 12  # the likeliest of a document, which the others are compared with
_CONTEXT_TAGS = {
    "humans": "D006801",
    "animals": "D000818",
    "male": "D008297",
    "female": "D005260",
    "adult": "D000328",
    "child": "D002648",
}


def context_features(
    pairs: Pairs, scores: Floats, evidence: TextEvidence, statistics: LabelStatistics
) -> Features:
    """The features that depend on `scores`, the shortlisting trees' probabilities. Shapes: (pairs,)."""
    thesaurus, documents = evidence.thesaurus, len(evidence.batch)
    ranks = group_ranks(pairs.owners, scores, len(pairs))
    features: Features = {
        "first_score": scores,
        "first_rank": ranks,
        "expected_headings": np.bincount(pairs.owners, scores, documents)[pairs.owners],
    }
    for name, ui in _CONTEXT_TAGS.items():
        is_tag = pairs.labels == thesaurus.labels.get(ui, -1)
        features[name] = np.bincount(pairs.owners, scores * is_tag, documents)[pairs.owners]
    for name, above in (("parent", thesaurus.parents), ("ancestor", thesaurus.ancestors)):
        rows, labels = row_entries(above, pairs.labels)
        below = pairs.group(pairs.owners[rows], labels)
        features[f"best_{name}"] = group_max(rows, below.broadcast(scores), len(pairs))
        features[f"best_below_{name}"] = below.max(scores[rows])
        features[f"all_below_{name}"] = below.sum(scores[rows])
    return (
        features
        | _shared_facet_features("parent", pairs, scores, thesaurus.parents)
        | _shared_facet_features("word", pairs, scores, thesaurus.name_words)
        | _shared_facet_features("ancestor", pairs, scores, thesaurus.ancestors)
        | _cooccurrence_features(pairs, scores, ranks, statistics)
        | _overlap_features(pairs, scores, evidence)
    )


def is_best_in_lineage(pairs: Pairs, strengths: Floats, ancestors: sparse.csr_array) -> Mask:
    """Whether each heading is stronger than all its ancestors and descendants among the pairs."""
    rows, labels = row_entries(ancestors, pairs.labels)
    below = pairs.group(pairs.owners[rows], labels)
    others = strengths[rows] * (labels != pairs.labels[rows])  # a few descriptors lie below themselves
    return (strengths > below.max(others)) & (
        strengths >= group_max(rows, below.broadcast(strengths), len(pairs))
    )


def _shared_facet_features(name: str, pairs: Pairs, scores: Floats, facets: sparse.csr_array) -> Features:
    """The scores of the other headings that share a facet. `facets`: (labels, facets)."""
    rows, columns = row_entries(facets, pairs.labels)
    groups, firsts = factorize(pair_keys(pairs.owners[rows], columns))
    others = np.bincount(groups, scores[rows], len(firsts))[groups] - scores[rows]
    behind_best = group_max(groups, scores[rows], len(firsts))[groups] - scores[rows]
    return {
        f"max_sharing_{name}": group_max(rows, others, len(pairs)),
        f"min_sharing_{name}": -group_max(rows, -others, len(pairs), empty=-9),
        f"behind_sharing_{name}": group_max(rows, behind_best, len(pairs)),
    }


def _cooccurrence_features(
    pairs: Pairs, scores: Floats, ranks: Ints, statistics: LabelStatistics
) -> Features:
    """Conditional probability and pointwise mutual information (PMI) with the document's top headings."""
    top = np.flatnonzero(ranks < _TOP_HEADINGS)
    starts, stops = (np.searchsorted(pairs.owners[top], pairs.owners, side) for side in ("left", "right"))
    places, rows = expand_ranges(starts, stops - starts)
    others = top[places]
    weight = scores[others] * (others != rows)
    joint = statistics.cooccurrence[pair_keys(pairs.labels[rows], pairs.labels[others])].ravel()
    counts = statistics.counts[pairs.labels] + 1
    given_other, given_own = joint / (counts[others] + 2), joint / (counts[rows] + 2)
    pmi = np.log((joint + 1) / (counts[rows] * counts[others] / statistics.records + 1))
    total = np.bincount(rows, weight, len(pairs)) + 1e-9
    return {
        "max_conditional_probability": group_max(rows, weight * given_other, len(pairs)),
        "mean_conditional_probability": np.bincount(rows, weight * given_other, len(pairs)) / total,
        "reverse_conditional_probability": np.bincount(rows, weight * given_own, len(pairs)),
        "mean_pmi": np.bincount(rows, weight * pmi, len(pairs)) / total,
        "max_pmi": group_max(rows, weight * pmi, len(pairs)),
        "max_negative_pmi": group_max(rows, -weight * pmi, len(pairs)),
    }


def _overlap_features(pairs: Pairs, scores: Floats, evidence: TextEvidence) -> Features:
    """Whether a likelier heading already accounts for the words that matched this one."""
    matches = evidence.matches
    matched = pairs.group(evidence.match_owners, matches.descriptors)
    own = matched.broadcast(scores)
    tokens, rows = expand_ranges(matches.first, matches.stop - matches.first)
    best = group_max(tokens, own[rows], len(evidence.batch.stems))
    behind_best = np.maximum(best[matches.first], best[matches.stop - 1]) - own
    return {"uncontested_matches": matched.sum(behind_best <= 0), "contested_by": matched.max(behind_best)}
