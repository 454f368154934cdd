"""Cuts texts into words and the gaps between them, with one string for all the equal ones."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from medkeys.arrays.compiler import compiled, with_reference
from medkeys.arrays.hashing import factorize
from medkeys.arrays.types import Hashes, Ints

GLUE = "\x01"  # in a word of version 2, stands for characters that are no part of it, as in "non-Hodgkin"

# A word begins with a letter or digit, and goes on through combining accents: a decomposed "naïve" is one.
# By whether `GLUE` counts as an accent does, and whether the text is ASCII, which is twice as fast.
_WORD = {
    (False, False): re.compile(r"([^\W_]+(?:[\u0300-\u036f]+[^\W_]*)*)"),
    (False, True): re.compile(r"([a-zA-Z0-9]+)"),
    (True, False): re.compile(r"([^\W_]+(?:[\u0300-\u036f\x01]+[^\W_]*)*)"),
    (True, True): re.compile(r"([a-zA-Z0-9][a-zA-Z0-9\x01]*)"),
}
_OTHER, _CONTINUES_WORD, _BEGINS_WORD = range(3)
_MIX = np.uint64(6364136223846793005)  # unsigned, since the compiler assumes that no signed product overflows


class Strings(NamedTuple):
    """A long list of strings, as places in a shorter one."""

    table: list[str]
    places: Ints

    def tolist(self) -> list[str]:
        """The long list."""
        strings: list[str] = np.array(self.table, object).take(self.places).tolist()
        return strings

    def replaced(self, changes: Mapping[int, str]) -> "Strings":
        """With other strings at some places of the long list."""
        places = self.places.copy()
        places[list(changes)] = len(self.table) + np.arange(len(changes))
        return Strings([*self.table, *changes.values()], places)


class Split(NamedTuple):
    """The words of several texts, end to end. Shapes: (words,)."""

    bounds: list[int]  # (texts + 1,): where each text's words begin
    starts: Ints  # character offsets within the word's own text
    ends: Ints
    words: Strings
    gaps: Strings  # what stands before each word; before a text's first, anything


def split_words(text: str, with_glue: bool = False) -> list[str]:
    """The runs of letters and digits."""
    return _WORD[with_glue, text.isascii()].findall(text)


def split_few(texts: Sequence[str], with_glue: bool) -> Split:
    """What `split_many` gives, without the need for Numba."""
    joined = " ".join(texts)
    pieces = _WORD[with_glue, joined.isascii()].split(joined)[:-1]
    stops, places = np.fromiter(map(len, pieces), np.int64, len(pieces)).cumsum(), np.arange(len(pieces) // 2)
    return _by_text(texts, stops, words=Strings(pieces[1::2], places), gaps=Strings(pieces[::2], places))


@with_reference(split_few)
def split_many(texts: Sequence[str], with_glue: bool) -> Split:
    """Split texts in one pass over their characters, and make a string only of each distinct word and gap."""
    joined = " ".join([*texts, ""])
    characters = np.array([joined]).view(np.uint32)
    stops, hashes = np.empty((2, len(characters) + 1), np.int64)
    count = _cut(characters, _kinds(characters, with_glue), stops, hashes.view(np.uint64))
    stops, hashes = stops[:count], hashes[:count]
    starts = np.r_[0, stops][:-1]

    def strings(pieces: slice) -> Strings:
        places, firsts = factorize(hashes[pieces])
        bounds = zip(starts[pieces][firsts].tolist(), stops[pieces][firsts].tolist(), strict=True)
        return Strings([joined[start:stop] for start, stop in bounds], places)

    return _by_text(texts, stops, words=strings(slice(1, None, 2)), gaps=strings(slice(0, None, 2)))


def runs(bounds: Sequence[int]) -> list[slice]:
    """The slice between each bound and the next."""
    return [slice(start, stop) for start, stop in pairwise(bounds)]


def _by_text(texts: Sequence[str], stops: Ints, words: Strings, gaps: Strings) -> Split:
    """`stops` has the end of each gap and word in turn, in the texts joined by spaces."""
    offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
    bounds = np.searchsorted(stops[::2], offsets)
    own_offsets = offsets[:-1].repeat(bounds[1:] - bounds[:-1])
    return Split(bounds.tolist(), stops[::2] - own_offsets, stops[1::2] - own_offsets, words, gaps)


def _kind(character: str) -> int:
    return _BEGINS_WORD if character.isalnum() else _CONTINUES_WORD * ("\u0300" <= character <= "\u036f")


def _kinds(characters: Ints, with_glue: bool) -> Ints:
    used = [*range(128), *np.unique(characters[characters > 127]).tolist()]
    kinds = np.full(used[-1] + 1, _OTHER, np.uint8)
    kinds[used] = [_kind(chr(code)) for code in used]
    kinds[ord(GLUE)] = _CONTINUES_WORD * with_glue
    return kinds


@compiled()
def _cut(characters: Ints, kinds: Ints, stops: Ints, hashes: Hashes) -> int:
    """Note the end and a hash of each gap and word in turn, and count them. `kinds` is by character code."""
    count, in_word, hashed = 0, False, _MIX
    for place in range(len(characters)):
        is_word = kinds[characters[place]] + in_word >= _BEGINS_WORD
        stops[count], hashes[count] = place, hashed
        count += is_word != in_word
        hashed = ((hashed if is_word == in_word else _MIX) ^ characters[place]) * _MIX
        in_word = is_word
    return count
