"""How often each phrase and each stem of the training records was in their text, and in their keywords."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from medkeys.arrays.groups import expand_ranges
from medkeys.arrays.hashing import KeyIndex, Table, combine, factorize, run_keys
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Floats, Hashes, Ints, Mask
from medkeys.records import Record
from medkeys.system.progress import track
from medkeys.text.batch import Batch, in_batches, phrase_keys
from medkeys.text.tokens import tokenize_all, tokenize_phrases

_MAX_WORDS = 5


class Ngrams:
    """Every n-gram of up to five words within a clause of a batch. Each array is [n-grams]."""

    def __init__(self, batch: Batch) -> None:
        words = np.arange(len(batch.stems))
        room = np.searchsorted(batch.clauses, batch.clauses, "right") - words
        self.last, self.first = expand_ranges(words, np.minimum(room, _MAX_WORDS))
        self.keys = run_keys(batch.stems, self.first, self.last - self.first + 1)
        self.owners = batch.owners[self.first]


class _Occurrences(NamedTuple):
    keys: Hashes
    documents: Ints  # the one that each key occurs in


@dataclass(frozen=True)
class KeywordCounts(Stored):
    """Three counts for each key: the records with it in their text, in text and keywords, and in keywords."""

    FILES = file_names("phrases", "stems", "records")

    phrases: Table  # only those that are some record's keyword
    stems: Table
    records: int

    @classmethod
    def count(cls, records: Iterable[Record]) -> Self:
        """Count the records. It reads them twice, so as never to hold the phrases that are no keyword."""

        def batches(label: str) -> Iterator[Batch]:
            return (Batch(tokenize_all(batch)) for batch in in_batches(track(records, label)))

        keywords = _RunningTotal()
        for batch in batches("Listing keywords"):
            keys = _keyword_phrases(batch).keys
            keywords.add(Table.tally(keys, np.ones((len(keys), 1))))
        known, phrases, stems, count = keywords.table().index, _RunningTotal(), _RunningTotal(), 0
        for batch in batches("Counting keywords"):
            ngrams = Ngrams(batch)
            kept = known.rows(ngrams.keys) >= 0
            phrases.add(_tally(_Occurrences(ngrams.keys[kept], ngrams.owners[kept]), _keyword_phrases(batch)))
            stems.add(_tally(_Occurrences(batch.stems, batch.owners), _keyword_stems(batch)))
            count += len(batch)
        return cls(phrases=phrases.table(), stems=stems.table(), records=count)

    def phrase_counts(self, batch: Batch, ngrams: Ngrams, counted: Mask) -> Floats:
        """[3, n-grams], leaving out each `counted` document itself, or it would see its own keywords."""
        own = _own_counts(_Occurrences(ngrams.keys, ngrams.owners), _keyword_phrases(batch))
        rows = self.phrases[ngrams.keys] - own * counted[ngrams.owners, None]
        # A keyword of this document alone would not have been in the table.
        return np.asarray((rows * (rows[:, 2:] > 0)).T)

    def stem_counts(self, batch: Batch, counted: Mask) -> Floats:
        """[3, words], leaving out each `counted` document itself."""
        own = _own_counts(_Occurrences(batch.stems, batch.owners), _keyword_stems(batch))
        return np.asarray((self.stems[batch.stems] - own * counted[batch.owners, None]).T)


def _keyword_phrases(batch: Batch) -> _Occurrences:
    keywords = [document.record.keywords for document in batch.documents]
    documents = np.repeat(np.arange(len(batch)), [len(each) for each in keywords])
    return _Occurrences(phrase_keys(keyword for each in keywords for keyword in each), documents)


def _keyword_stems(batch: Batch) -> _Occurrences:
    words = tokenize_phrases(" ".join(document.record.keywords) for document in batch.documents)
    return _Occurrences(words.stems, np.repeat(np.arange(len(batch)), words.lengths))


def _own_counts(in_text: _Occurrences, in_keywords: _Occurrences) -> Floats:
    """[occurrences in the text, 3]: what its own document adds to the counts of each key."""
    is_keyword = KeyIndex(combine(*in_keywords)).rows(combine(*in_text)) >= 0
    return np.column_stack([np.ones(len(is_keyword)), is_keyword, is_keyword])


def _tally(in_text: _Occurrences, in_keywords: _Occurrences) -> Table:
    """The three counts of a batch, where a document counts once for each key."""
    text, keywords = factorize(combine(*in_text))[1], factorize(combine(*in_keywords))[1]
    rows = [_own_counts(in_text, in_keywords)[text] * [1, 1, 0], np.tile([0, 0, 1], (len(keywords), 1))]
    return Table.tally(np.r_[in_text.keys[text], in_keywords.keys[keywords]], np.concatenate(rows))


class _RunningTotal:
    """A sum of tables. It adds them when the new ones outgrow it, so memory and time stay in proportion."""

    def __init__(self) -> None:
        self._tables: list[Table] = []

    def add(self, table: Table) -> None:
        self._tables.append(table)
        if sum(len(each.values) for each in self._tables) > 2 * len(self._tables[0].values):
            self._tables = [self.table()]

    def table(self) -> Table:
        return Table.total(self._tables)
