"""Candidate headings: found from several sources, given features, and cut to a shortlist."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from medkeys.arrays.groups import group_ranks, row_entries
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Ints
from medkeys.families.mesh.matching.pairs import Pairs
from medkeys.families.mesh.matching.thesaurus import Thesaurus
from medkeys.families.mesh.ranker import features
from medkeys.families.mesh.ranker.check_tags import check_tag_features
from medkeys.families.mesh.ranker.context_features import context_features
from medkeys.families.mesh.ranker.evidence import TextEvidence
from medkeys.families.mesh.ranker.labels import TrainingLabels
from medkeys.families.mesh.ranker.statistics import LabelStatistics
from medkeys.families.mesh.ranker.weak_labels import WeakStatistics
from medkeys.families.ranking.neighbours import NeighbourIndex, Neighbours
from medkeys.families.ranking.products import top_products
from medkeys.families.ranking.tfidf import TfIdf
from medkeys.families.ranking.trees import Features, Trees, select
from medkeys.text.batch import Batch

_NEIGHBOURS = 30
_LINEAR_SCORES = 100
_WEAK_CANDIDATES = 10
_ERA_CANDIDATES = 15
_RARE = 3  # training records


class HeadingCandidates(NamedTuple):
    """A batch's candidate headings with their features, and what they were found from."""

    pairs: Pairs
    features: Features
    evidence: TextEvidence
    vectors: sparse.csr_array  # (documents, terms)
    neighbours: Neighbours


@dataclass(frozen=True)
class CandidateGenerator(Stored):
    """All of a MeSH ranker that comes before its trees."""

    thesaurus: Thesaurus
    labels: TrainingLabels
    tfidf: TfIdf
    index: NeighbourIndex
    statistics: LabelStatistics
    weak: WeakStatistics | None = None  # None without unindexed records
    # The defaults are those of format 1.
    linear_candidates: int = 65
    nominating_neighbours: int = 5  # the others only vote

    FILES = file_names(
        *("thesaurus", "tfidf", "weak", "linear_candidates", "nominating_neighbours"),
        labels="indexing",
        index="neighbours",
        statistics="experience",
    )

    def generate(self, batch: Batch) -> HeadingCandidates:
        """The linear models' best headings, the nearest records' headings, and every heading that matches."""
        evidence, statistics = TextEvidence.of(batch, self.thesaurus), self.statistics
        terms = evidence.terms().distinct()
        vectors = self.tfidf.vectors(terms, len(batch))
        best, scores = top_products(vectors, statistics.weights, _LINEAR_SCORES)
        neighbours = self.index.find(batch, vectors, _NEIGHBOURS)
        votes, voted = neighbours.votes(self.labels.headings)
        owners, ranks = np.nonzero(best[:, : self.linear_candidates] >= 0)
        is_near = votes.ranks < self.nominating_neighbours
        sources = [
            (owners, best[owners, ranks]),
            (votes.owners[is_near], voted[is_near]),
            (evidence.match_owners, evidence.matches.descriptors),
            (evidence.batch.owners[evidence.loose.tokens], evidence.loose.labels),
            (evidence.batch.owners[evidence.concepts.first], evidence.concepts.labels),
            self._parents_of_rare_matches(evidence),
            evidence.age_groups,
        ]
        if statistics.eras:
            sources.append(statistics.eras.commonest(evidence.years, _ERA_CANDIDATES))
        if self.weak:
            weak_best, weak_scores = self.weak.best(terms, len(batch))
            owners, ranks = np.nonzero(weak_best[:, :_WEAK_CANDIDATES] >= 0)
            sources.append((owners, weak_best[owners, ranks]))
        pairs = Pairs.union(*sources)
        columns = (
            features.linear_features(pairs, best, scores)
            | features.neighbour_features(pairs, neighbours, votes, voted, len(batch))
            | features.match_features(pairs, evidence)
            | features.precision_features(pairs, evidence, statistics)
            | features.loose_features(pairs, evidence, statistics)
            | features.concept_features(pairs, evidence, statistics)
            | features.hierarchy_features(pairs, evidence, statistics)
            | features.stratum_features(pairs, evidence, statistics)
            | check_tag_features(pairs, evidence)
            | features.label_features(pairs, evidence, statistics)
        )
        if statistics.eras:
            columns |= statistics.eras.features(pairs, evidence.years, columns["match_precision"])
        if self.weak:
            columns |= self.weak.features(pairs, evidence, weak_best, weak_scores)
        return HeadingCandidates(pairs, columns, evidence, vectors, neighbours)

    def shortlist(self, candidates: HeadingCandidates, trees: Trees, size: int) -> HeadingCandidates:
        """Each document's `size` likeliest candidates, with the features that compare them."""
        scores = trees.predict(candidates.features)
        kept = group_ranks(candidates.pairs.owners, scores, size) < size
        pairs = candidates.pairs.only(kept)
        votes, majors = candidates.neighbours.votes(self.labels.majors)
        columns = context_features(pairs, scores[kept], candidates.evidence, self.statistics)
        columns["major_votes"] = pairs.group(votes.owners, majors).sum(votes.similarities)
        columns["major_share"] = self.statistics.major_shares[pairs.labels]
        return candidates._replace(pairs=pairs, features=select(candidates.features, kept) | select(columns))

    def _parents_of_rare_matches(self, evidence: TextEvidence) -> tuple[Ints, Ints]:
        matched = evidence.matches.descriptors
        is_rare = evidence.is_maximal & (self.statistics.counts[matched] < _RARE)
        rows, parents = row_entries(self.thesaurus.parents, matched[is_rare])
        return evidence.match_owners[is_rare][rows], parents
