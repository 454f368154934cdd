"""Finds the names and entry terms of MeSH descriptors in text.

A term matches when the same stems stand together in any order, give or take a few linking words. So
"cancer of the breast" matches "Breast Cancer", and "type 2 diabetes" matches "Diabetes, Type 2".
A term of one word needs that very word, with its capitals, except under version 1 of the tokenizer.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from medkeys.arrays.groups import expand_ranges, order_by
from medkeys.arrays.hashing import KeyIndex, Table, combine, factorize, pair_keys, run_keys
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Hashes, Ints, Mask
from medkeys.records import Record
from medkeys.text.batch import Batch
from medkeys.text.tokenizer import Tokenizer, tokenize_phrases
from medkeys.text.tokens import PhraseTokens, Shape, stem_hashes
from medkeys.text.wordings import Wording, official_wordings
from medkeys.vocabulary.descriptors import Descriptor

LINKING_WORDS = KeyIndex(np.array(stem_hashes("of the in and s to for with by")))
_MAX_WORDS = 6
_MAX_LINKING_WORDS = 2


class Matches(NamedTuple):
    """One entry for each place and descriptor, in the order of the text. Shapes: (matches,)."""

    first: Ints  # tokens of the batch
    stop: Ints
    descriptors: Ints  # places in the order that the descriptors were given
    terms: Hashes  # of the term's stems
    is_name: Mask  # the descriptor's name, not an entry term
    is_exact: Mask  # the same words but for case, order and plural, not merely the same stems
    origins: Ints  # `Origin`

    def only(self, kept: Mask | Ints) -> "Matches":
        """A subset of the matches."""
        return Matches(*(np.asarray(each[kept]) for each in self))

    def rows_at(self, first: Ints, stop: Ints) -> Ints:
        """The closest match that covers exactly each run of tokens, or -1."""
        order = order_by(~self.is_exact, self.origins, ~self.is_name)
        found = KeyIndex(combine(self.first, self.stop)[order]).rows(combine(first, stop))
        return np.append(order, -1)[found]


@dataclass(frozen=True)
class TermMatcher(Stored):
    """The wordings of all descriptors, sorted by their stems. Shapes: (wordings,).

    A wording's key is the sum of its words' hashes, which is the same in any order.
    """

    index: KeyIndex  # by stems
    group_sizes: Ints  # the number of wordings with the same stems
    descriptors: Ints
    forms: Hashes
    is_name: Mask
    is_acronym: Mask
    # For the terms whose stems several descriptors share: 1 + the descriptor, by `_literal_keys`.
    literals: Table = field(default_factory=lambda: Table.of(np.empty(0, np.int64), np.empty(0)))
    origins: Ints | None = None  # `Origin`; None where all are the vocabulary's own
    version: int = 1  # of the tokenizer

    FILES = file_names(
        "index",
        "group_sizes",
        "descriptors",
        "forms",
        "is_name",
        "is_acronym",
        "literals",
        "origins",
        "version",
    )

    @classmethod
    def build(cls, descriptors: Iterable[Descriptor]) -> Self:
        """Index the descriptors' names and entry terms, for version 1 of the tokenizer."""
        return cls.of(official_wordings(list(descriptors)), version=1)

    @classmethod
    def of(cls, wordings: Sequence[Wording], version: int) -> Self:
        """Index wordings, for a version of the tokenizer."""
        phrases = tokenize_phrases((each.text for each in wordings), version)
        bags = _bags(phrases, version)
        rows = [
            (each.descriptor, each.is_name, each.text.isupper() and each.text.isalpha(), each.origin)
            for each in wordings
        ]
        facts = np.array(rows, np.int64).reshape(-1, 4)
        stems, forms, places, is_name, is_acronym, origins = np.unique(np.hstack([bags, facts]), axis=0).T
        sizes = np.unique(stems, return_counts=True)[1]
        return cls(
            index=KeyIndex(stems.copy()),
            group_sizes=np.repeat(sizes, sizes).astype(np.int32),
            descriptors=places.astype(np.int32),
            forms=forms.copy(),
            is_name=is_name > 0,
            is_acronym=is_acronym > 0,
            literals=_literals(phrases, bags[:, 0], descriptors=facts[:, 0], is_name=facts[:, 1]),
            origins=origins.astype(np.uint8),
            version=version,
        )

    def descriptors_at(self, batch: Batch, matches: Matches, first: Ints, stop: Ints) -> Ints:
        """The descriptor that each run of tokens is a term of, or -1. "Nursing homes" is not Home Nursing."""
        rows = matches.rows_at(first, stop)
        literal = self.literals[_literal_keys(batch, first, stop - first)].astype(np.int64) - 1
        closest = np.where(literal >= 0, literal, np.r_[matches.descriptors, -1][rows])
        return np.where(np.r_[matches.is_exact, False][rows], closest, -1)

    def descriptors_of(self, texts: Iterable[str]) -> Ints:
        """The descriptor that each whole text is a term of, or -1."""
        batch = Tokenizer(self.version).tokenize([Record(title=text) for text in texts])
        return self.descriptors_at(batch, self.find(batch), batch.offsets, batch.offsets + batch.lengths)

    def find(self, batch: Batch, touching: Ints | None = None) -> Matches:
        """All matches in the batch, nested ones too, or at least those that touch some of its tokens."""
        words = np.flatnonzero(~LINKING_WORDS.contains(batch.stems))
        stems, forms = (np.r_[0, hashes[words].cumsum()] for hashes in (batch.stems, batch.forms))
        clauses = batch.clauses[words]
        starts: Ints = np.arange(len(words))
        if touching is not None:
            is_near = np.zeros(len(words) + 1, bool)
            is_near[(np.searchsorted(words, touching)[:, None] - np.arange(_MAX_WORDS)).clip(0)] = True
            starts = starts[is_near[:-1]]
        sizes = np.minimum(np.bincount(clauses).cumsum()[clauses[starts]] - starts, _MAX_WORDS)
        right, left = expand_ranges(starts + 1, sizes)
        left = starts[left]
        rows = self.index.rows(stems[right] - stems[left])
        found = np.flatnonzero(rows >= 0)
        entries, windows = expand_ranges(rows[found], self.group_sizes[rows[found]])
        left, right = left[found[windows]], right[found[windows]]
        first, stop = words[left], words[right - 1] + 1
        allowed = stop - first <= right - left + _MAX_LINKING_WORDS
        allowed &= batch.has(Shape.ACRONYM)[first] | ~self.is_acronym[entries]  # AIDS is not "aids"
        allowed &= (stop - first > 1) | ~batch.has(Shape.STOP)[first]
        is_exact = self.forms[entries] == forms[right] - forms[left]
        if self.version > 1:
            is_one_word = right - left == 1
            is_exact = np.where(is_one_word, self.forms[entries] == batch.lemmas[first], is_exact)
            allowed &= is_exact | ~is_one_word
        return self._merged(*(each[allowed] for each in (entries, first, stop, is_exact)))

    def _merged(self, entries: Ints, first: Ints, stop: Ints, is_exact: Mask) -> Matches:
        """Several wordings of a descriptor can match at one place: keep the closest."""
        descriptors, is_name = self.descriptors[entries].astype(np.int64), self.is_name[entries]
        origins = np.zeros(len(entries), np.uint8) if self.origins is None else self.origins[entries]
        order = order_by(first, stop - first, descriptors, origins, ~is_exact, ~is_name)
        kept = order[factorize(combine(pair_keys(first, stop), descriptors)[order])[1]]
        terms = self.index.keys[entries]
        return Matches(first, stop, descriptors, terms, is_name, is_exact, origins).only(kept)


def _literal_keys(words: Batch | PhraseTokens, first: Ints, lengths: Ints) -> Hashes:
    """Hashes that tell the order of words, and a plural from its singular."""
    return run_keys(combine(words.forms, words.endings), first, lengths)


def _literals(terms: PhraseTokens, bags: Hashes, descriptors: Ints, is_name: Ints) -> Table:
    groups = factorize(bags)[0]
    descriptor_counts = np.bincount(groups[factorize(combine(groups, descriptors))[1]])
    shared = np.flatnonzero(descriptor_counts[groups] > 1)
    shared = shared[np.argsort(-is_name[shared], kind="stable")]  # of equal keys, a table finds the first
    first = terms.lengths.cumsum() - terms.lengths
    return Table.of(_literal_keys(terms, first[shared], terms.lengths[shared]), descriptors[shared] + 1)


def _bags(phrases: PhraseTokens, version: int) -> Hashes:
    """Two hashes of each phrase that ignore order: of its stems, and of its forms. Shape (phrases, 2)."""
    words = ~LINKING_WORDS.contains(phrases.stems)
    owners = np.repeat(np.arange(len(phrases.lengths)), phrases.lengths)
    is_one_word = np.bincount(owners, words)[owners] == 1
    forms = np.where(is_one_word & (version > 1), phrases.lemmas, phrases.forms)
    bags = np.zeros((len(phrases.lengths), 2), np.int64)
    np.add.at(bags, owners[words], np.column_stack([phrases.stems, forms])[words])
    return bags
