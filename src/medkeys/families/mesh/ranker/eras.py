"""Indexing changes over the years: descriptors are added, and old ones fall out of use."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from typing import Self

import numpy as np
from scipy import sparse

from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Floats, Ints, Mask
from medkeys.families.mesh.matching.pairs import Pairs
from medkeys.families.ranking.trees import Features

# NLM numbers descriptors as it adds them. Roughly the first UI of some years; earlier UIs are alphabetical.
_FIRST_SERIALS = {
    15_200: 1988,
    16_000: 1990,
    18_000: 1993,
    20_000: 1998,
    21_000: 2000,
    42_000: 2003,
    51_000: 2005,
    55_000: 2008,
    61_000: 2012,
    166_000: 2015,
    176_000: 2018,
    186_000: 2020,
    195_000: 2023,
}
_LAST_ALPHABETICAL = 1987
_EARLIEST, _LATEST, _STEP = 1940, 2060, 5  # years
_BANDWIDTH = 8  # years: the standard deviation of the kernel that makes an era
_MIN_WEIGHT = 0.002  # so that a record from an era without training records falls back on all
_SPARSE_SHARE = 0.2  # of the records of the fullest era
_IMPLIED_ODDS, _OTHER_ODDS = 2.4, 1.6  # for an era without records; chosen on dev


def introduction_years(serials: Floats) -> Floats:
    """About when MeSH got each descriptor, by its serial number, or 0 for the oldest."""
    return np.asarray(np.interp(serials, list(_FIRST_SERIALS), list(_FIRST_SERIALS.values()), left=0))


def first_years(years: Ints, labels: sparse.csr_array, introduced: Floats) -> Floats:
    """When each label was introduced or first used, whichever is earlier. `labels`: (records, labels)."""
    first_uses, used = np.full(len(introduced), np.inf), labels.tocoo()
    np.minimum.at(first_uses, used.col, np.where(years > 0, years, np.inf)[used.row])
    # An alphabetical UI that only later records have, such as that of Risk Factors, may be as new as any.
    is_late = (introduced == 0) & (first_uses >= _LAST_ALPHABETICAL) & (first_uses < np.inf)
    return np.minimum(np.where(is_late, _LAST_ALPHABETICAL, introduced), first_uses).astype(np.float32)


def record_weights(years: Ints) -> Floats:
    """Weights that give the records of a sparse era, such as the newest, more say in the trees."""
    periods = _periods(years)
    density = (_kernel() @ np.bincount(periods, minlength=len(_kernel())))[periods]
    weights = np.where(years > 0, np.sqrt(density.max() / density), 1).clip(max=8)
    return np.asarray(weights / weights.mean())


@dataclass(frozen=True)
class EraStatistics(Stored):
    """Counts by five-year period, which are smoothed into an era around each document's year."""

    first_years: Floats  # (labels,)
    records: Floats  # (periods,)
    assigned: sparse.csr_array  # (periods, labels): records with the label
    matched: sparse.csr_array  # records whose text matches it
    right: sparse.csr_array  # both

    FILES = file_names("first_years", "records", "assigned", "matched", "right")

    @classmethod
    def count(
        cls, years: Ints, labels: sparse.csr_array, matched: sparse.csr_array, first_years: Floats
    ) -> Self:
        """Count records, given their years, or 0, and two matrices of shape (records, labels)."""
        found = matched.tocoo()
        found.data = found.data * ~is_too_early(years[found.row], first_years[found.col])
        places = _periods(years).astype(np.int32), np.arange(len(years), dtype=np.int32)
        by_period = sparse.csr_array((np.ones(len(years), np.float32), places), (len(_kernel()), len(years)))
        return cls(
            first_years=first_years,
            records=by_period.sum(axis=1),
            assigned=by_period @ labels,
            matched=by_period @ found.tocsr(),
            right=by_period @ labels.multiply(matched).tocsr(),
        )

    @classmethod
    def total(cls, parts: Sequence["EraStatistics"]) -> Self:
        """The sum of counts that have the same `first_years`."""
        counts = ("records", "assigned", "matched", "right")
        sums = {name: reduce(operator.add, (getattr(part, name) for part in parts)) for name in counts}
        return cls(parts[0].first_years, **sums)

    def commonest(self, years: Ints, count: int) -> tuple[Ints, Ints]:
        """The documents and labels of the `count` most used headings of each document's era."""
        periods, places = np.unique(self._periods_of(years), return_inverse=True)
        labels = np.array([self._by_use(period)[:count] for period in periods.tolist()])[places]
        return np.repeat(np.arange(len(years)), labels.shape[1]), labels.ravel()

    def features(self, pairs: Pairs, years: Ints, overall_precision: Floats) -> Features:
        """How old each heading was, how much it was used in the era, and how often a match was right then."""
        periods = self._periods_of(years)[pairs.owners]
        assigned, matched, right = self._smoothed[:, periods, pairs.labels]
        records = (_kernel() @ self.records)[periods]
        records[records == 0] = 1  # a fold of a tiny training set may hold none
        usual = self._totals[pairs.labels] / max(self.records.sum(), 1)
        age = np.where(years[pairs.owners] > 0, years[pairs.owners] - self.first_years[pairs.labels], np.inf)
        return {
            "age": age.clip(-4, 2),
            "era_rate": (assigned + 0.1) / records,
            "era_lift": (assigned + 0.5) / (records * usual + 0.5),
            "era_matched": matched,
            "era_precision": (right + 0.4 + overall_precision) / (matched + 2),
            "era_unmatched_rate": (assigned - right + 0.05) / records,
        }

    def recalibrated(self, scores: Floats, years: Ints, is_implied: Mask) -> Floats:
        """Scores with their odds raised where the document's era has few training records. Shapes: (pairs,).

        There the trees are too doubtful, most of all of headings that a text implies and does not name, and
        the threshold, which was chosen on another era's records, is too high.
        """
        records = _kernel() @ self.records
        sparseness = (1 - records / (_SPARSE_SHARE * records.max())).clip(min=0)[self._periods_of(years)]
        factor = np.where(is_implied, _IMPLIED_ODDS, _OTHER_ODDS) ** sparseness
        return np.asarray(scores * factor / (scores * factor + 1 - scores))

    def _periods_of(self, years: Ints) -> Ints:
        """A text without a year is taken to be as new as the newest training records."""
        return np.where(years > 0, _periods(years), np.flatnonzero(self.records).max(initial=0))

    @cached_property
    def _totals(self) -> Floats:
        return np.asarray(self.assigned.sum(axis=0))

    @cached_property
    def _smoothed(self) -> Floats:
        """Shape (3, periods, labels)."""
        counts: Sequence[sparse.csr_array] = self.assigned, self.matched, self.right
        return np.array([_kernel() @ each for each in counts], np.float32)

    @cached_property
    def _by_use(self) -> Callable[[int], Ints]:
        """A period's headings, the most used first. Each period is sorted when it is first asked for."""
        used, assigned = np.flatnonzero(self._totals), self._smoothed[0]
        return cache(lambda period: used[np.argsort(-assigned[period, used], kind="stable")])


def is_too_early(years: Ints, first_years: Floats) -> Mask:
    """Whether each record is older than the heading beside it, so that indexers could not have chosen it."""
    return (years > 0) & (years < first_years)


def _periods(years: Ints) -> Ints:
    return np.asarray((years.clip(_EARLIEST, _LATEST) - _EARLIEST) // _STEP)


@cache
def _kernel() -> Floats:
    """How much each period counts in the era of each other. Shape (periods, periods)."""
    starts = np.arange(_EARLIEST, _LATEST + 1, _STEP, dtype=np.float32)
    return np.asarray(np.exp(-(((starts[:, None] - starts) / _BANDWIDTH) ** 2) / 2) + _MIN_WEIGHT)
