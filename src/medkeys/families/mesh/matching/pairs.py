"""Candidate headings as pairs of a document and a label, and evidence grouped by pair."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from medkeys.arrays.groups import group_max
from medkeys.arrays.hashing import KeyIndex, pair_keys, split_pair_keys
from medkeys.arrays.types import Array, Floats, Ints, Mask


@dataclass(frozen=True)
class Pairs:
    """Distinct pairs of a document and a label, sorted by document. Shapes: (pairs,)."""

    owners: Ints
    labels: Ints

    @classmethod
    def union(cls, *sources: tuple[Ints, Ints]) -> Self:
        """The pairs that any source proposes. A source is an array of documents and one of labels."""
        return cls(*split_pair_keys(np.unique(np.concatenate([pair_keys(*source) for source in sources]))))

    def __len__(self) -> int:
        return len(self.owners)

    def only(self, kept: Mask | Ints) -> "Pairs":
        """A subset of the pairs."""
        return Pairs(self.owners[kept], self.labels[kept])

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(pair_keys(self.owners, self.labels))

    def group(self, owners: Ints, labels: Ints) -> "GroupByPair":
        """Group observations, such as matches or votes, by the pair that each speaks for."""
        rows = self._index.rows(pair_keys(owners, labels))
        return GroupByPair(np.where(rows < 0, len(self), rows), len(self))


@dataclass(frozen=True)
class GroupByPair:
    """Reduces values of shape (observations,) to features of shape (pairs,)."""

    rows: Ints  # (observations,); one of no pair has the extra row `size`, which is dropped
    size: int

    def sum(self, values: Array | None = None) -> Floats:
        """Each pair's sum of values, or without any, its number of observations."""
        return np.asarray(np.bincount(self.rows, values, self.size + 1)[:-1])

    def max(self, values: Array, empty: float = 0.0) -> Floats:
        """Each pair's largest value, and at least `empty`."""
        return group_max(self.rows, values, self.size + 1, empty)[:-1]

    def broadcast(self, values: Floats) -> Floats:
        """For each observation, the value of its pair, or 0."""
        return np.append(values, 0)[self.rows]

    def sorted(self) -> tuple[Ints, Ints]:
        """The observations that have a pair, stably sorted by it, and their pairs."""
        kept = np.flatnonzero(self.rows < self.size)
        order = kept[np.argsort(pair_keys(self.rows[kept], kept))]
        return order, self.rows[order]
