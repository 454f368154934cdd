"""The n-grams of a record, and how often each phrase occurs there and in the corpus."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from medkeys.arrays.groups import expand_ranges
from medkeys.arrays.hashing import Table, combine, factorize, run_keys
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Floats, Hashes, Ints, Mask
from medkeys.families.vectors.corpus import chunk_masks
from medkeys.records import Span
from medkeys.text.batch import Batch
from medkeys.text.tokens import Document, Gap

_MAX_WORDS = 8
_MAX_COUNTED = 4_000_000  # distinct phrases, which holds counting to about 1 GB
_RECORDS_AT_A_TIME = 1000


class PhraseFrequencies(NamedTuple):
    """How often phrases occur. Each array is [phrases]."""

    mentions: Floats
    records: Floats
    titles: Floats  # the records that have it in their title
    chunks: Floats  # the mentions that are a whole chunk


class RecordPhrases:
    """A record's n-grams of up to eight words without punctuation, by start and then by length.

    N-grams with the same stems are the mentions of one phrase, and phrases are numbered as they first occur.
    `keys` and `first_mention` are [phrases], and the other arrays [n-grams].
    """

    def __init__(self, document: Document) -> None:
        self.document, self.batch = document, Batch([document])
        tokens, clauses = np.arange(len(document)), self.batch.clauses
        self._ngrams_from = np.minimum(np.searchsorted(clauses, clauses, "right") - tokens, _MAX_WORDS)
        self._offsets = self._ngrams_from.cumsum() - self._ngrams_from
        self.stop, self.first = expand_ranges(tokens + 1, self._ngrams_from)
        self.lengths = self.stop - self.first
        inside, begins, ends = chunk_masks(document)
        self.starts_with_stop_word = ~inside[self.first]
        # The second part keeps "no" from being a mention of "NO".
        keys = combine(run_keys(document.stems, self.first, self.lengths), self.starts_with_stop_word)
        self.phrase_of_ngram, self.first_mention = factorize(keys)
        self.keys = keys[self.first_mention]
        self.is_chunk = self.within(inside) & begins[self.first] & ends[self.stop - 1]

    def _ngram_at(self, first: Ints, stop: Ints) -> Ints:
        return np.asarray(self._offsets[first] + stop - first - 1)

    def phrase_at(self, first: Ints, stop: Ints) -> Ints:
        """The phrase at each of the token ranges `first:stop`, which must be n-grams."""
        return np.asarray(self.phrase_of_ngram[self._ngram_at(first, stop)])

    def among(self, first: Ints, stop: Ints) -> Mask:
        """[n-grams]: whether each is among the token ranges `first:stop`."""
        fits = (first < stop) & (stop - first <= np.append(self._ngrams_from, 0)[first])
        found = np.zeros(len(self.first), bool)
        found[self._ngram_at(first[fits], stop[fits])] = True
        return found

    def within(self, tokens: Mask) -> Mask:
        """[n-grams]: whether each consists of these tokens alone."""
        cumulative = np.append(0, tokens.cumsum())
        return np.asarray(cumulative[self.stop] - cumulative[self.first] == self.lengths)

    def mentions(self, ngrams: Mask | None = None) -> Ints:
        """[phrases]: how many mentions each has, in all or among `ngrams`."""
        return np.bincount(self.phrase_of_ngram, ngrams, len(self.keys))

    def spans(self, phrase: int) -> tuple[Span, ...]:
        """Every mention of a phrase."""
        ngrams = np.flatnonzero(self.phrase_of_ngram == phrase)
        return tuple(map(self.document.span, self.first[ngrams].tolist(), self.stop[ngrams].tolist()))

    def share_a_sentence(self, phrases: Ints) -> Mask:
        """[phrases, phrases]: whether some sentence mentions both of two different `phrases`."""
        sentences = (self.document.gaps == int(Gap.SENTENCE)).cumsum()
        rows = np.full(len(self.keys), -1)
        rows[phrases] = np.arange(len(phrases))
        mentioned = np.zeros((len(phrases) + 1, sentences[-1] + 1), np.float32)  # the last row: all others
        mentioned[rows[self.phrase_of_ngram], sentences[self.first]] = 1
        return np.asarray((mentioned[:-1] @ mentioned[:-1].T > 0) & ~np.eye(len(phrases), dtype=bool))

    def counts(self) -> Floats:
        """[phrases, 4]: what this record adds to the corpus, with the columns of `PhraseFrequencies`."""
        in_title = self.first[self.first_mention] < self.document.title_length
        records = np.ones(len(self.keys))
        return np.column_stack([self.mentions(), records, in_title, self.mentions(self.is_chunk)])


@dataclass(frozen=True)
class CorpusCounts(Stored):
    """The `PhraseFrequencies` of the phrases that occur in more than one training record."""

    FILES = file_names("table", "records", "words")

    table: Table
    records: int
    words: int

    @classmethod
    def count(cls, documents: Iterable[Document], limit: int = _MAX_COUNTED) -> Self:
        """Count a stream. Most phrases occur once, so whenever there are over `limit` the rarer half goes."""
        table = Table.of(np.empty(0, np.int64), np.empty((0, len(PhraseFrequencies._fields))))
        records = words = 0
        remaining = iter(documents)
        while batch := list(itertools.islice(remaining, _RECORDS_AT_A_TIME)):
            records, words = records + len(batch), words + sum(map(len, batch))
            table = Table.total([table, *(Table.of(*_countable(document)) for document in batch)])
            if len(table.index.keys) > limit:
                kept = np.argsort(-PhraseFrequencies(*table.values[:-1].T).records, kind="stable")[
                    : limit // 2
                ]
                table = Table.of(table.index.keys[kept], table.values[kept])
        return cls(table.where(lambda columns: PhraseFrequencies(*columns).records > 1), records, words)

    def counts_with(self, phrases: RecordPhrases) -> PhraseFrequencies:
        """The counts of a record's phrases as if the corpus held that record too, so that none is 0."""
        return PhraseFrequencies(*(self.table[phrases.keys] + phrases.counts()).T)


def _countable(document: Document) -> tuple[Hashes, Floats]:
    """No candidate starts with a stop word, though one may be its last word, as in "vitamin A"."""
    phrases = RecordPhrases(document)
    wanted = (~phrases.starts_with_stop_word | (phrases.lengths == 1))[phrases.first_mention]
    return phrases.keys[wanted], phrases.counts()[wanted]
