"""Candidate phrases: the runs of words in a text that could be keyphrases."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from medkeys.arrays.groups import expand_ranges, group_max
from medkeys.arrays.hashing import KeyIndex, combine, factorize, run_keys
from medkeys.arrays.types import Array, Floats, Hashes, Ints, Mask
from medkeys.text.batch import Batch, phrase_hashes
from medkeys.text.tokenizer import tokenize_phrases
from medkeys.text.tokens import Gap, PhraseTokens, Shape, stem_hashes

MAX_WORDS = 6
_INNER_WORDS = KeyIndex(np.array(stem_hashes("of and in for to the with on a at versus")))


@dataclass(frozen=True)
class PhraseCandidates:
    """Runs of words with no punctuation inside, no stop word at either end, and only linking ones within.

    Runs of one document with the same lemmas are occurrences of one phrase. Both are in text order.
    """

    batch: Batch
    first: Ints  # (occurrences,): tokens of the batch
    last: Ints  # (occurrences,)
    phrases: Ints  # (occurrences,): the phrase that each is an occurrence of
    earliest: Ints  # (phrases,): each phrase's first occurrence

    @classmethod
    def find(cls, batch: Batch) -> Self:
        """All candidates of a batch."""
        is_stop, is_number = batch.has(Shape.STOP), batch.has(Shape.NUMBER)
        is_letter = batch.has(Shape.ONE_CHARACTER) & batch.has(Shape.CAPITALIZED)  # vitamin A
        is_stop &= ~(is_letter & (batch.gaps < int(Gap.COMMA)))
        is_stop &= ~np.r_[batch.gaps[1:] == int(Gap.JOINER), False]  # in-hospital mortality
        starts = np.flatnonzero(~is_stop)
        is_break = is_stop & (batch.gaps != int(Gap.JOINER)) & ~_INNER_WORDS.contains(batch.stems)
        stretches = batch.clauses + is_break.cumsum()
        room = np.bincount(stretches).cumsum()[stretches[starts]] - starts
        last, runs = expand_ranges(starts, np.minimum(room, MAX_WORDS))
        first = starts[runs]
        words = np.r_[0, (~is_number & ~batch.has(Shape.STOP) & ~batch.has(Shape.ONE_CHARACTER)).cumsum()]
        kept = ~is_stop[last] & (words[last + 1] > words[first])
        first, last = first[kept], last[kept]
        keys = run_keys(batch.lemmas, first, last - first + 1)
        return cls(batch, first, last, *factorize(combine(keys, batch.owners[first])))

    def __len__(self) -> int:
        return len(self.earliest)

    def hashes(self, words: Hashes) -> Hashes:
        """A key for each phrase, from a hash for each token."""
        first, last = self.bounds
        return run_keys(words, first, last - first + 1)

    @cached_property
    def keys(self) -> Hashes:
        """The hash of each phrase's stems, by which training counts it."""
        return self.hashes(self.batch.stems)

    @cached_property
    def bounds(self) -> tuple[Ints, Ints]:
        """The first and the last token of each phrase's earliest occurrence."""
        return self.first[self.earliest], self.last[self.earliest]

    @cached_property
    def owners(self) -> Ints:
        """Each phrase's document."""
        return self.batch.owners.take(self.bounds[0])

    @cached_property
    def counts(self) -> Ints:
        """Each phrase's number of occurrences."""
        return np.bincount(self.phrases, minlength=len(self))

    @cached_property
    def is_delimited(self) -> tuple[Mask, Mask]:
        """Whether punctuation or a stop word stands before each occurrence, and after it."""
        is_break, is_stop = self.batch.gaps >= int(Gap.COMMA), self.batch.has(Shape.STOP)
        before = is_break | np.roll(is_stop, 1)
        return before[self.first], np.r_[(is_break | is_stop)[1:], True][self.last]

    @cached_property
    def keywords(self) -> "Keywords":
        """The author keywords of the batch's records."""
        return Keywords.of(self.batch)

    def mean(self, values: Array) -> Floats:
        """Each phrase's mean of values of shape (occurrences,)."""
        return np.bincount(self.phrases, values, len(self)) / self.counts

    def max(self, values: Array) -> Floats:
        """Each phrase's largest of values of shape (occurrences,), and at least 0."""
        return group_max(self.phrases, values, len(self))

    def only(self, kept: Mask) -> "PhraseCandidates":
        """The phrases where `kept` is true."""
        occurrences = kept[self.phrases]
        return PhraseCandidates(
            batch=self.batch,
            first=self.first[occurrences],
            last=self.last[occurrences],
            phrases=(kept.cumsum() - 1)[self.phrases[occurrences]],
            earliest=(occurrences.cumsum() - 1)[self.earliest[kept]],
        )

    def is_keyword(self) -> Mask:
        """The labels for training: whether each phrase is one of its record's author keywords."""
        keywords, wanted = self.keywords, combine(self.keys, self.owners)
        has_stems = KeyIndex(combine(keywords.keys, keywords.owners)).contains(wanted)
        is_exact = KeyIndex(combine(keywords.exact_keys, keywords.owners)).contains(
            combine(self.hashes(self.batch.forms), self.owners)
        )
        # "Infected" stands for the keyword "infection" only in a text that lacks that very word.
        return np.asarray(is_exact | (has_stems & ~KeyIndex(wanted[is_exact]).contains(wanted)))


class Keywords(NamedTuple):
    """A batch's author keywords. Shapes: (keywords,)."""

    owners: Ints
    keys: Hashes  # of the stems
    exact_keys: Hashes  # of the forms
    words: PhraseTokens

    @classmethod
    def of(cls, batch: Batch) -> Self:
        """Tokenize them as the batch's texts were."""
        keywords = [document.record.keywords for document in batch.documents]
        words = tokenize_phrases((keyword for each in keywords for keyword in each), batch.version)
        owners = np.repeat(np.arange(len(batch)), [len(each) for each in keywords])
        return cls(owners, phrase_hashes(words, words.stems), phrase_hashes(words, words.forms), words)
