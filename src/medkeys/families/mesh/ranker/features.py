"""Features of a candidate heading's own evidence. Each function gives columns of shape (pairs,).

A rate is smoothed towards a prior, as `(hits + weight * prior) / (trials + weight)`.
"""

import numpy as np

from medkeys.arrays.groups import expand_ranges, group_max, row_entries
from medkeys.arrays.hashing import KeyIndex, Table, combine, factorize, pair_keys
from medkeys.arrays.types import Floats, Hashes, Ints
from medkeys.families.mesh.matching.pairs import Pairs
from medkeys.families.mesh.ranker.evidence import TextEvidence
from medkeys.families.mesh.ranker.match_contexts import (
    concept_contexts,
    label_keys,
    loose_context,
    term_contexts,
)
from medkeys.families.mesh.ranker.statistics import LabelStatistics
from medkeys.families.ranking.neighbours import Neighbours
from medkeys.families.ranking.trees import Features
from medkeys.text.tokens import Gap, Shape
from medkeys.text.wordings import WordingSource


def linear_features(pairs: Pairs, labels: Ints, scores: Floats) -> Features:
    """The linear model's score and rank. `labels` and `scores` are each document's best, in order."""
    owners, ranks = np.nonzero(labels >= 0)
    scored = pairs.group(owners, labels[owners, ranks])
    score, tenth_score = scored.max(scores[owners, ranks], empty=-1), np.maximum(scores[:, 9], 0)
    return {
        "linear": score,
        "linear_rank": -scored.max(-ranks, empty=-labels.shape[1]),
        "linear_lead": score - tenth_score[pairs.owners],
    }


def neighbour_features(
    pairs: Pairs, neighbours: Neighbours, votes: Neighbours, labels: Ints, documents: int
) -> Features:
    """The votes of similar training records, weighted by powers of their similarity."""
    voted = pairs.group(votes.owners, labels)
    features = {"nearest_with": voted.max(votes.similarities), "close_votes": voted.sum(votes.ranks < 8)}
    for power in (1, 4):
        total = np.bincount(neighbours.owners, neighbours.similarities**power, documents) + 1e-12
        features[f"votes_{power}"] = voted.sum(votes.similarities**power) / total[pairs.owners]
    return features | {
        "raw_votes": voted.sum(votes.similarities**3),
        "nearest": group_max(neighbours.owners, neighbours.similarities, documents)[pairs.owners],
        "total_similarity": np.bincount(neighbours.owners, neighbours.similarities, documents)[pairs.owners],
    }


def match_features(pairs: Pairs, evidence: TextEvidence) -> Features:
    """How often, where and how exactly the text has the descriptor's terms."""
    matches, batch = evidence.matches, evidence.batch
    matched = pairs.group(evidence.match_owners, matches.descriptors)
    position = batch.positions[matches.first] / batch.lengths[evidence.match_owners]
    is_official = matches.origins <= WordingSource.SYNONYM
    total = np.bincount(evidence.match_owners, evidence.is_maximal & is_official, len(batch))[pairs.owners]
    ends_phrase = ~batch.continues_clause(matches.stop) | batch.has(Shape.STOP).take(
        matches.stop, mode="wrap"
    )
    sentences = (batch.gaps == int(Gap.SENTENCE)).cumsum()
    last_tokens = (batch.offsets + batch.lengths - 1)[evidence.match_owners]
    is_new_sentence = np.zeros(len(position), bool)
    is_new_sentence[factorize(pair_keys(sentences[matches.first], matches.descriptors))[1]] = True
    return {
        "matches": matched.sum(),
        "abbreviated": matched.max(evidence.abbreviation_counts),
        "acronym_matches": matched.sum(batch.has(Shape.ACRONYM)[matches.first]) / (matched.sum() + 0.01),
        "whole_matches": matched.sum(evidence.is_maximal),
        "title_match": matched.max(batch.in_title[matches.first] * (1 + evidence.is_maximal)),
        "exact_match": matched.max(matches.is_exact * (1 + matches.is_name)),
        "match_length": matched.max(matches.stop - matches.first),
        "first_match": matched.max(1 - position),
        "last_match": matched.max(position),
        "origin": -matched.max(-matches.origins.astype(np.int8), empty=-len(WordingSource)),
        "official_matches": matched.sum(is_official * evidence.is_maximal),
        "official_title_match": matched.max(
            is_official * batch.in_title[matches.first] * (1 + evidence.is_maximal)
        ),
        "match_share": matched.sum(evidence.is_maximal) / (total + 1),
        "delimited_matches": matched.sum(ends_phrase),
        "match_sentences": matched.sum(is_new_sentence),
        "last_sentences_match": matched.max(1 / (1 + sentences[last_tokens] - sentences[matches.first])),
    }


def precision_features(pairs: Pairs, evidence: TextEvidence, statistics: LabelStatistics) -> Features:
    """How often training found such matches right, in each of their contexts."""
    matched, contexts = (
        pairs.group(evidence.match_owners, evidence.matches.descriptors),
        term_contexts(evidence),
    )
    overall = _precision(statistics, contexts["label"], prior=0.3, weight=1)
    features = {
        "wording_precision": matched.max(_precision(statistics, contexts["wording"], overall, weight=2)),
        "wording_seen": matched.max(statistics.matches[contexts["wording"]][:, 0]),
    }
    for name in ("placed", "followed", "preceded", "repeated"):
        features[f"{name}_precision"] = matched.max(_precision(statistics, contexts[name], overall, weight=2))
    for name in ("any_followed", "any_preceded"):
        precision = _precision(statistics, contexts[name], prior=0.25, weight=4)
        features[f"{name}_precision"] = matched.sum(precision) / (matched.sum() + 0.01)
    seen, right = statistics.matches[label_keys(pairs.labels)].T
    return features | {
        "match_precision": (right + 0.3) / (seen + 1),
        "match_recall": (right + 0.5) / (statistics.counts[pairs.labels] + 1),
        "match_frequency": seen / statistics.records,
    }


def _precision(statistics: LabelStatistics, keys: Hashes, prior: Floats | float, weight: float) -> Floats:
    seen, right = statistics.matches[keys].T
    return np.asarray((right + weight * prior) / (seen + weight))


def loose_features(pairs: Pairs, evidence: TextEvidence, statistics: LabelStatistics) -> Features:
    """The loose matches of the descriptor's terms."""
    loose, batch = evidence.loose, evidence.batch
    matched = pairs.group(batch.owners[loose.tokens], loose.labels)
    return {
        "loose_matches": matched.sum(),
        "loose_in_title": matched.max(batch.in_title[loose.tokens] * loose.rarities),
        "loose_rarity": matched.max(loose.rarities),
        "loose_closeness": matched.max(1 / (1 + np.maximum(loose.widths, 0))),
        "loose_precision": matched.max(_precision(statistics, loose_context(evidence), prior=0.1, weight=2)),
    }


def concept_features(pairs: Pairs, evidence: TextEvidence, statistics: LabelStatistics) -> Features:
    """The matches of supplementary concepts that NLM maps to the descriptor."""
    concepts, batch, contexts = evidence.concepts, evidence.batch, concept_contexts(evidence)
    matched = pairs.group(batch.owners[concepts.first], concepts.labels)
    precision = _precision(statistics, contexts["wording"], prior=0.2, weight=1.5)
    in_title = batch.in_title[concepts.first]
    tokens, rows = expand_ranges(concepts.first, concepts.stop - concepts.first)
    letters = np.bincount(rows, batch.widths[tokens], len(in_title))
    has_digit = (batch.has(Shape.HAS_DIGIT) | batch.has(Shape.NUMBER))[tokens]
    is_distinctive = (letters > 5) | (np.bincount(rows, has_digit, len(in_title)) > 0)
    weights = concepts.shares * precision * evidence.is_concept_maximal * (1 + 2 * in_title)
    return {
        "concept_weight": matched.sum(weights),
        "concept_distinctive": matched.sum(weights * is_distinctive),
        "concept_in_title": matched.max(in_title * (1 + evidence.is_concept_maximal)),
        "concept_letters": matched.max(letters),
        "concept_precision": matched.max(precision),
        "concept_seen": -matched.max(-statistics.matches[contexts["wording"]][:, 0], empty=-1e6),
        "concept_heading_precision": matched.max(
            _precision(statistics, contexts["placed"], prior=0.2, weight=1.5)
        ),
    }


def hierarchy_features(pairs: Pairs, evidence: TextEvidence, statistics: LabelStatistics) -> Features:
    """Matches of narrower and broader headings. Where indexers never used a narrow one, they went broader."""
    thesaurus, kept = evidence.thesaurus, evidence.is_naming
    owners, matched = evidence.match_owners[kept], evidence.matches.descriptors[kept]
    weights = 1 + 2 * evidence.batch.in_title[evidence.matches.first[kept]]
    unused = weights / (1 + statistics.counts[matched])
    features = {}
    for name, above in (("children", thesaurus.parents), ("descendants", thesaurus.ancestors)):
        rows, labels = row_entries(above, matched)
        below = pairs.group(owners[rows], labels)
        features[f"matched_{name}"] = below.sum(weights[rows])
        features[f"unused_{name}"] = below.sum(unused[rows])
    rows, labels = row_entries(thesaurus.parents, pairs.labels)
    parents = Table.tally(pair_keys(owners, matched), weights[:, None])[pair_keys(pairs.owners[rows], labels)]
    return features | {"matched_parent": group_max(rows, parents[:, 0], len(pairs))}


def stratum_features(pairs: Pairs, evidence: TextEvidence, statistics: LabelStatistics) -> Features:
    """The heading's rate in the document's journal and period, and how many headings their records get."""
    usual_rate = statistics.counts[pairs.labels] / statistics.records
    usual_depth, features = statistics.counts.sum() / statistics.records, {}
    for name, keys in evidence.strata._asdict().items():
        records, headings = statistics.strata[keys].T
        seen = statistics.stratum_counts[combine(keys[pairs.owners], pairs.labels)][:, 0]
        features[f"{name}_depth"] = ((headings + 2 * usual_depth) / (records + 2))[pairs.owners]
        features[f"{name}_rate"] = (seen + 3 * usual_rate) / (records[pairs.owners] + 3)
        features[f"{name}_lift"] = (seen + 0.5) / (records[pairs.owners] * usual_rate + 0.5)
    return features


def label_features(pairs: Pairs, evidence: TextEvidence, statistics: LabelStatistics) -> Features:
    """The descriptor's place in the trees, its frequency, and the share of its name that the text has."""
    batch, thesaurus = evidence.batch, evidence.thesaurus
    rows, words = row_entries(thesaurus.name_words, pairs.labels)
    wanted = combine(thesaurus.roots[words], pairs.owners[rows])
    tokens = KeyIndex(combine(batch.roots, batch.owners)).rows(wanted)
    rarity = np.log1p(len(thesaurus) / thesaurus.names_with_root[words])
    total = np.bincount(rows, rarity, len(pairs)) + 1e-9
    in_text, in_title = tokens >= 0, (tokens >= 0) & batch.in_title[tokens]
    return {name: values[pairs.labels] for name, values in thesaurus.features.items()} | {
        "frequency": statistics.counts[pairs.labels] / statistics.records,
        "name_in_text": np.bincount(rows, rarity * in_text, len(pairs)) / total,
        "name_in_title": np.bincount(rows, rarity * in_title, len(pairs)) / total,
        "document_length": batch.lengths[pairs.owners],
        "year": evidence.years[pairs.owners],
    }
