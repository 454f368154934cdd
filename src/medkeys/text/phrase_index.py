"""Finds fixed phrases in text: the same words in the same order."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from medkeys.arrays.groups import expand_ranges, order_by
from medkeys.arrays.hashing import KeyIndex, combine, factorize, run_keys
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Hashes, Ints, Mask


class Occurrences(NamedTuple):
    """One entry for each place and phrase, in the order of the text, the longest first. Shapes: (found,)."""

    first: Ints  # tokens
    stop: Ints
    phrases: Ints  # places in the order that the phrases were given


def index_prefixes(words: Hashes, lengths: Ints) -> tuple[KeyIndex, Ints]:
    """An index of phrases and of their prefixes, so that a search can stop early, and each phrase's row."""
    stops = lengths.cumsum()
    prefix_lengths, owners = expand_ranges(np.ones_like(lengths), lengths)
    keys = run_keys(words, (stops - lengths)[owners], prefix_lengths)
    numbers, firsts = factorize(keys)
    return KeyIndex(keys[firsts]), numbers[stops - 1]


def search_prefixes(index: KeyIndex, words: Hashes, continues: Mask) -> tuple[Ints, Ints, Ints]:
    """The first token, stop and row of each run of `words` that the index has, the shortest runs first.

    `continues` says which tokens may follow another in a phrase.
    """
    continues = np.append(continues, False)
    first, keys, found = np.arange(len(words)), words, list[tuple[Ints, Ints, Ints]]()
    while not found or len(first):
        rows = index.rows(keys)
        known = np.flatnonzero(rows >= 0)
        first, keys, rows = first[known], keys[known], rows[known]
        stop = first + len(found) + 1
        found.append((first, stop, rows))
        goes_on = continues[stop]
        first, keys = first[goes_on], combine(keys[goes_on], words[stop[goes_on]])
    first, stop, rows = map(np.concatenate, zip(*found, strict=True))
    return first, stop, rows


@dataclass(frozen=True)
class PhraseIndex(Stored):
    """Phrases by the hashes of their words. The caller chooses the hash, and so which words are the same."""

    index: KeyIndex  # from `index_prefixes`
    pointers: Ints  # (keys + 1,): where each key's phrases start in `phrases`
    phrases: Ints

    FILES = file_names("index", "pointers", "phrases")

    @classmethod
    def build(cls, words: Hashes, lengths: Ints) -> Self:
        """Index phrases of these lengths, whose words are given end to end."""
        index, rows = index_prefixes(words, lengths)
        return cls(
            index=index,
            pointers=np.r_[0, np.bincount(rows, minlength=len(index.keys)).cumsum()].astype(np.int32),
            phrases=np.argsort(rows, kind="stable").astype(np.int32),
        )

    def find(self, words: Hashes, continues: Mask) -> Occurrences:
        """All occurrences, nested ones too. The arguments are those of `search_prefixes`."""
        first, stop, rows = search_prefixes(self.index, words, continues)
        positions, places = expand_ranges(self.pointers[rows], self.pointers[rows + 1] - self.pointers[rows])
        order = order_by(first[places], len(words) - stop[places])
        return Occurrences(first[places[order]], stop[places[order]], self.phrases[positions[order]])
