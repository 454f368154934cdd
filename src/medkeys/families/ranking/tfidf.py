"""Documents as sparse TF-IDF vectors of unit length."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from medkeys.arrays.hashing import KeyIndex, Table, combine, factorize
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Floats, Hashes, Ints
from medkeys.text.batch import Batch
from medkeys.text.tokens import Shape

_MAX_TERMS = 1_000_000
_MAX_COUNTED_TERMS = 8_000_000


class TermKind(IntEnum):
    """What a dimension of the vectors stands for. Saved models depend on these numbers."""

    WORD = 0
    TITLE_WORD = 1
    BIGRAM = 2
    DESCRIPTOR = 3  # that the text names
    ANCESTOR = 4  # of such a descriptor
    AGE_GROUP = 5
    COUNTED_WORD = 6  # a word, with the number of digits of the number before it
    JOURNAL = 7


class Terms(NamedTuple):
    """Occurrences of hashed terms in a batch's documents. Shapes: (occurrences,)."""

    owners: Ints
    keys: Hashes
    weights: Floats

    @classmethod
    def of(cls, kind: TermKind, owners: Ints, keys: Ints, weight: float) -> Self:
        """Terms of one kind and weight."""
        return cls(owners, combine(keys, int(kind)), np.full(len(keys), weight, np.float32))

    @classmethod
    def joined(cls, *parts: "Terms") -> Self:
        """The occurrences of all parts."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def distinct(self) -> "Terms":
        """Each term of each document once, with sublinear term frequency: weighted by 1 + log(count)."""
        numbers, firsts = factorize(combine(self.keys, self.owners))
        weights = (1 + np.log(np.bincount(numbers, minlength=len(firsts)))) * self.weights[firsts]
        return Terms(self.owners[firsts].astype(np.int32), self.keys[firsts], weights.astype(np.float32))


def word_terms(batch: Batch) -> Terms:
    """A batch's words, its titles' words again, and its bigrams."""
    is_word = ~batch.has(Shape.STOP) & ~batch.has(Shape.NUMBER)
    in_title = is_word & batch.in_title
    left = np.flatnonzero(is_word[:-1] & is_word[1:] & (np.diff(batch.clauses) == 0))
    words = np.where(batch.has(Shape.SHORT_FORM), batch.lemmas, batch.stems)
    return Terms.joined(
        Terms.of(TermKind.WORD, batch.owners[is_word], words[is_word], weight=1.0),
        Terms.of(TermKind.TITLE_WORD, batch.owners[in_title], words[in_title], weight=1.0),
        Terms.of(TermKind.BIGRAM, batch.owners[left], combine(words[left], words[left + 1]), weight=0.5),
    )


@dataclass(frozen=True)
class TfIdf(Stored):
    """The known terms and their inverse document frequencies. Its methods take `Terms.distinct`."""

    index: KeyIndex
    idf: Floats  # (terms,)

    FILES = file_names("index", "idf")

    @classmethod
    def fit(cls, batches: Iterable[Terms], documents: int, max_terms: int = _MAX_TERMS) -> Self:
        """Keep the terms of at least two documents, the commonest first."""
        tallies = (Table.tally(each.keys, np.ones((len(each.keys), 1), np.uint8)) for each in batches)
        tally = Table.total(tallies, _MAX_COUNTED_TERMS)
        counts = tally.values[:-1, 0]
        kept = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts > 1), max_terms)]
        return cls(KeyIndex(tally.index.keys[kept]), 1 + np.log(documents / counts[kept], dtype=np.float32))

    def limited_by(self, other: "TfIdf") -> "TfIdf":
        """The same terms, none counted as rarer than it is in other records, such as newer ones."""
        return TfIdf(
            self.index,
            np.minimum(self.idf, np.append(other.idf, np.float32("inf"))[other.index.rows(self.index.keys)]),
        )

    def vectors(self, distinct: Terms, documents: int) -> sparse.csr_array:
        """Unit vectors, of shape (documents, terms)."""
        columns = self.index.rows(distinct.keys)
        known = np.flatnonzero(columns >= 0)
        owners, columns = distinct.owners[known], columns[known]
        weights = self.idf[columns] * distinct.weights[known]
        weights /= np.sqrt(np.bincount(owners, weights**2, documents))[owners]
        places = owners.astype(np.int32), columns.astype(np.int32)
        return sparse.csr_array((weights.astype(np.float32), places), (documents, len(self.idf)))
