"""Several documents' tokens end to end, so that one array operation serves them all."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from medkeys.arrays.groups import expand_ranges
from medkeys.arrays.hashing import run_keys
from medkeys.arrays.types import Array, Hashes, Ints, Mask
from medkeys.errors import MedkeysError
from medkeys.records import Record, Span
from medkeys.text.tokens import Document, Gap, PhraseTokens, Shape, tokenize_phrases

_FIELDS = np.array(["abstract", "title"], object)
_MAX_RECORDS = 256
_MAX_CHARACTERS = 500_000


def in_batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    """The records in lists: long enough to share the cost of an array operation, and bounded in memory."""
    batch: list[Record] = []
    characters = 0
    try:
        for record in records:
            batch.append(record)
            characters += len(record.title) + len(record.abstract)
            if len(batch) == _MAX_RECORDS or characters >= _MAX_CHARACTERS:
                yield batch
                batch, characters = [], 0
    except MedkeysError:
        if batch:
            yield batch  # the records before a file's damage are still good
        raise
    if batch:
        yield batch


class Batch:
    """The arrays of several `Document`s, concatenated.

    `lengths`, `title_lengths` and `offsets` have the shape (documents,), and all others (tokens,). `owners`
    gives each token's document, and `positions` its place there. Every document starts with a sentence gap,
    so no phrase runs from one into the next.
    """

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self.version = documents[0].version if documents else 1  # of the tokenizer
        self.lengths = np.array([len(document) for document in documents], np.int64)
        self.offsets = self.lengths.cumsum() - self.lengths
        self.positions, self.owners = expand_ranges(np.zeros_like(self.lengths), self.lengths)
        self.title_lengths = np.array([document.title_length for document in documents], np.int64)
        self.in_title = self.positions < self.title_lengths[self.owners]
        self.stems, self.roots, self.forms, self.lemmas, self.endings = (
            self._joined(name, np.int64) for name in ("stems", "roots", "forms", "lemmas", "endings")
        )
        self.starts, self.ends = self._joined("starts", np.int64), self._joined("ends", np.int64)
        self.widths = self.ends - self.starts  # in characters
        self.shapes, self.gaps = self._joined("shapes", np.uint8), self._joined("gaps", np.uint8)

    def _joined(self, name: str, dtype: type) -> Array:
        return np.concatenate([np.empty(0, dtype), *(getattr(document, name) for document in self.documents)])

    def __len__(self) -> int:
        return len(self.documents)

    def has(self, shape: Shape) -> Mask:
        """Whether each token has the shape."""
        return self.shapes & int(shape) > 0

    def gaps_at(self, tokens: Ints) -> Ints:
        """The gap before each token. One past the end is a sentence gap, as the batch's first is."""
        return self.gaps.take(tokens, mode="wrap")

    def continues_clause(self, tokens: Ints) -> Mask:
        """Whether no punctuation stands before each token."""
        return self.gaps_at(tokens) < int(Gap.COMMA)

    @cached_property
    def clauses(self) -> Ints:
        """A number for each token, which is equal for tokens with no punctuation between them."""
        return (self.gaps >= int(Gap.COMMA)).cumsum()

    def spans(self, first: Ints, stop: Ints) -> Callable[[int, int], tuple[Span, ...]]:
        """A function that gives the spans `low:high` of these runs of tokens. Most are never asked for."""
        fields = _FIELDS[self.in_title[first].astype(np.intp)].tolist()
        starts, ends = self.starts[first].tolist(), self.ends[stop - 1].tolist()
        return lambda low, high: tuple(map(Span, fields[low:high], starts[low:high], ends[low:high]))


def phrase_keys(phrases: Iterable[str]) -> Hashes:
    """What `run_keys` gives where each phrase occurs."""
    words = tokenize_phrases(phrases)
    return phrase_hashes(words, words.stems)


def phrase_hashes(phrases: PhraseTokens, words: Hashes) -> Hashes:
    """`run_keys` for each phrase, from one of its arrays of word hashes."""
    return run_keys(words, phrases.lengths.cumsum() - phrases.lengths, phrases.lengths)
