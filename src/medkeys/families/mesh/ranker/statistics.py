"""Label statistics and linear weights, which become features of the boosted trees."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from medkeys.arrays.hashing import Table, combine, pair_keys
from medkeys.arrays.packed import PackedRows, Rows
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Floats, Hashes, Ints
from medkeys.families.mesh.ranker.eras import EraStatistics, first_years
from medkeys.families.mesh.ranker.linear import fit_linear
from medkeys.families.mesh.ranker.match_contexts import MAX_CONTEXTS
from medkeys.families.mesh.ranker.training_set import TrainingMatrices

# So that a model's size and speed stay the same however many records there were. The rarest entries go.
_LABELS_PER_TERM = 400
_MAX_LABEL_PAIRS, _MAX_STRATUM_LABELS = 4_000_000, 2_000_000
_BLOCK = 50_000  # records that are counted at once


@dataclass(frozen=True)
class LabelStatistics(Stored):
    """What is learnt from headings before the trees. Training fits it for each fold, without that fold."""

    weights: Rows  # (terms, labels): the linear models
    counts: Floats  # (labels,): records with the label
    major_shares: Floats  # (labels,): of those, the share in which it is a major topic
    cooccurrence: Table  # by `pair_keys` of two labels: records with both
    matches: Table  # by match context: records with such a match, and those in which it was right
    strata: Table  # by journal or period: records, and their headings
    stratum_counts: Table  # by journal or period, and label: records with the label
    records: int
    eras: EraStatistics | None = None

    FILES = file_names(
        *("weights", "counts", "major_shares", "matches", "records", "eras"),
        cooccurrence="together",
        strata="circles",
        stratum_counts="in_circles",
    )

    @classmethod
    def fit(cls, training: TrainingMatrices, rows: Ints, cost: float, seed: int) -> Self:
        """Learn from the records in `rows` alone, which are all but some of those in folds."""
        headings, years, strata = training.labels.headings, training.labels.years, training.strata
        weights = fit_linear(training.vectors, headings, rows, training.hard_negatives, cost, seed)
        blocks = np.array_split(rows, len(rows) // _BLOCK + 1)
        counts = headings[rows].sum(axis=0).astype(np.float32)
        earliest = first_years(years[rows], headings[rows], training.introduced)
        in_folds = training.fold_matches.only(np.isin(training.fold_matches.records, rows))
        cooccurrence = Table.total((_count_pairs(headings[each]) for each in blocks), 2 * _MAX_LABEL_PAIRS)
        matches = Table.total([training.other_matches, in_folds.tally(earliest)], MAX_CONTEXTS)
        by_stratum = (_count_stratum_labels(strata[each], headings[each]) for each in blocks)
        return cls(
            weights=PackedRows.of(weights, _LABELS_PER_TERM),
            counts=counts,
            major_shares=(training.labels.majors[rows].sum(axis=0).astype(np.float32) + 0.4) / (counts + 1),
            cooccurrence=cooccurrence.where(lambda counts: counts[0] > 1).largest(_MAX_LABEL_PAIRS),
            matches=matches.where(lambda counts: counts[0] > 1),
            strata=_count_strata(strata[rows], np.diff(headings.indptr)[rows]),
            stratum_counts=Table.total(by_stratum, 2 * _MAX_STRATUM_LABELS).largest(_MAX_STRATUM_LABELS),
            records=max(1, len(rows)),
            eras=EraStatistics.total(
                [
                    EraStatistics.count(years[each], headings[each], training.matched[each], earliest)
                    for each in blocks
                ]
            ),
        )


def _count_pairs(labels: sparse.csr_array) -> Table:
    counts = (labels.T.astype(np.float32) @ labels).tocoo()
    kept = counts.row != counts.col
    return Table.of(pair_keys(counts.row[kept], counts.col[kept]), counts.data[kept, None])


def _count_strata(strata: Hashes, depths: Ints) -> Table:
    records, columns = np.nonzero(strata)
    return Table.tally(strata[records, columns], np.column_stack([np.ones(len(records)), depths[records]]))


def _count_stratum_labels(strata: Hashes, labels: sparse.csr_array) -> Table:
    records, columns = np.nonzero(strata)
    keys, headings = strata[records, columns], labels[records].tocoo()
    return Table.tally(combine(keys[headings.row], headings.col), headings.data[:, None])
