"""Candidate qualifiers for likely headings: those that suit both the heading and the document."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from medkeys.arrays.groups import group_ranks, order_by
from medkeys.arrays.hashing import KeyIndex, pair_keys
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Floats, Ints
from medkeys.families.mesh.ranker.candidates import CandidateGenerator, HeadingCandidates
from medkeys.families.mesh.ranker.linear import fit_linear
from medkeys.families.mesh.ranker.training_set import TrainingMatrices
from medkeys.families.ranking.trees import Features, select

_CANDIDATES = 4  # for each heading
_LINEAR_RECORDS = 100_000  # every one is an example for every qualifier
_HEADING_FEATURES = ("first_score", "category", "title_match", "major_share", "humans", "animals", "year")


class QualifierCandidates(NamedTuple):
    """Pairs of a shortlisted heading and a qualifier. Shapes: (candidates,)."""

    rows: Ints  # of the headings' shortlist
    qualifiers: Ints
    columns: Ints  # of `TrainingLabels.qualified`
    features: Features


@dataclass(frozen=True)
class QualifierStatistics(Stored):
    """Qualifier rates and linear weights. Training fits them for each fold, without that fold."""

    weights: sparse.csr_array  # (terms, qualifiers): whether any of a record's headings has the qualifier
    counts: sparse.csr_array  # (labels, qualifiers)
    categories: Ints  # (labels,): each label's top branch of the trees
    category_rates: Floats  # (categories, qualifiers)

    FILES = file_names("weights", "counts", "categories", "category_rates")

    @classmethod
    def fit(cls, training: TrainingMatrices, rows: Ints, branches: Floats, cost: float, seed: int) -> Self:
        """Learn from the records in `rows` alone. `branches` has each label's category code."""
        width, qualified = len(training.labels.qualifiers), training.labels.qualified[rows].tocoo()
        (labels, qualifiers), ones = np.divmod(qualified.col, width), np.ones(qualified.nnz, np.float32)
        used = sparse.csr_array((ones, (rows[qualified.row], qualifiers)), (len(training.strata), width))
        some = rows[:_LINEAR_RECORDS]
        categories = np.unique(branches, return_inverse=True)[1]
        rates = np.zeros((categories.max() + 1, width), np.float32)
        np.add.at(rates, (categories[labels], qualifiers), 1)
        rates /= np.bincount(categories, training.labels.headings[rows].sum(axis=0))[:, None] + 1
        return cls(
            weights=fit_linear(training.vectors, used, some, lambda _qualifier, _positives: some, cost, seed),
            counts=sparse.csr_array((ones, (labels, qualifiers)), (len(branches), width)),
            categories=categories,
            category_rates=rates,
        )

    def candidates(
        self, generator: CandidateGenerator, shortlist: HeadingCandidates, rows: Ints
    ) -> QualifierCandidates:
        """The likeliest qualifiers for some rows of the shortlist, with their features."""
        pairs, width = shortlist.pairs.only(rows), self.counts.shape[1]
        # These four have the shape (rows, qualifiers).
        scores = (shortlist.vectors @ self.weights).toarray()[pairs.owners]
        category_rates = self.category_rates[self.categories[pairs.labels]]
        seen = generator.statistics.counts[pairs.labels]
        rates = (self.counts[pairs.labels].toarray() + 3 * category_rates) / (seen[:, None] + 3)
        priors = rates * (np.maximum(scores, 0) + 0.05) ** 2

        all_ranks = group_ranks(np.arange(len(rows)).repeat(width), priors.ravel(), _CANDIDATES)
        best = np.flatnonzero(all_ranks < _CANDIDATES)
        best = best[order_by(best // width, all_ranks[best])]
        (headings, qualifiers), ranks = np.divmod(best, width), all_ranks[best]
        columns = pairs.labels[headings] * width + qualifiers
        votes, voted = shortlist.neighbours.votes(generator.labels.qualified)
        found = KeyIndex(pair_keys(pairs.owners[headings], columns)).rows(pair_keys(votes.owners, voted))
        features = {
            "linear": scores[headings, qualifiers],
            "rate": rates[headings, qualifiers],
            "category_rate": category_rates[headings, qualifiers],
            "any_rate": rates.sum(axis=1)[headings],
            "seen": seen[headings],
            "rank": ranks,
            "prior": priors[headings, qualifiers],
            "share": priors[headings, qualifiers] / (priors.sum(axis=1)[headings] + 1e-9),
            "votes": np.bincount(found + 1, votes.similarities, len(columns) + 1)[1:],
            "qualifier": qualifiers,
        }
        of_heading = select({name: shortlist.features[name] for name in _HEADING_FEATURES}, rows[headings])
        return QualifierCandidates(rows[headings], qualifiers, columns, select(features) | of_heading)
