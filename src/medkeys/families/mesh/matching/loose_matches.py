"""Loose matches: the roots of all of a term's words stand in one sentence, in any order and apart.

So "tumours of the nose and nasopharynx" reaches "Nasopharyngeal Tumor", which `TermMatcher` would miss.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations, product
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from medkeys.arrays.compiler import compiled, with_reference
from medkeys.arrays.groups import group_max, indicator_matrix, row_entries
from medkeys.arrays.hashing import KeyIndex, factorize, pair_keys
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Floats, Ints
from medkeys.text.batch import Batch
from medkeys.text.terms import LINKING_WORDS
from medkeys.text.tokenizer import tokenize_phrases
from medkeys.text.tokens import Gap, Shape
from medkeys.text.wordings import Wording

LabelsByRoots = dict[frozenset[int], set[int]]

_MIN_EXCHANGES = 5  # descriptors that have a term with each of two words
_MAX_LABELS = 4  # roots that fit more descriptors, as "methyl" does, say nothing


class LooseMatches(NamedTuple):
    """One entry for each place, term and label. Shapes: (matches,)."""

    tokens: Ints  # where the term's rarest word stands
    labels: Ints
    rarities: Floats  # the sum over the term's words
    widths: Ints  # the number of other tokens between the term's first word and its last


@dataclass(frozen=True)
class LooseMatcher(Stored):
    """The vocabulary's terms as sets of roots, each filed under its rarest root, its anchor."""

    roots: KeyIndex
    rarities: Floats  # (roots,): inverse frequency among the terms
    anchored: sparse.csr_array  # (roots, terms)
    words: sparse.csr_array  # (terms, roots)
    labels: Ints  # (terms,)

    FILES = file_names("roots", "rarities", "anchored", "words", "labels")

    @classmethod
    def build(cls, wordings: Sequence[Wording], version: int) -> Self:
        """Index wordings, for a version of the tokenizer."""
        phrases = tokenize_phrases((each.text for each in wordings), version)
        numbers, firsts = factorize(phrases.roots)
        places = np.where(LINKING_WORDS.contains(phrases.stems), -1, numbers).tolist()
        stops = phrases.lengths.cumsum().tolist()
        labels = (each.descriptor for each in wordings)
        labels_by_roots: LabelsByRoots = {}
        for start, stop, label in zip([0, *stops], stops, labels, strict=False):
            labels_by_roots.setdefault(frozenset(places[start:stop]) - {-1}, set()).add(label)
        labels_by_roots = _with_synonyms(labels_by_roots) | labels_by_roots
        terms = [
            (sorted(roots), label)
            for roots, named in labels_by_roots.items()
            if roots and len(named) <= _MAX_LABELS
            for label in sorted(named)
        ]
        words = indicator_matrix([roots for roots, _ in terms], len(firsts))
        counts = np.bincount(words.indices, minlength=len(firsts))
        anchors = [[min(roots, key=counts.item)] for roots, _ in terms]
        return cls(
            roots=KeyIndex(phrases.roots[firsts]),
            rarities=np.log((len(terms) + 1) / (counts + 1), dtype=np.float32),
            anchored=indicator_matrix(anchors, len(firsts)).T.tocsr(),
            words=words,
            labels=np.array([label for _, label in terms], np.int32),
        )

    def find(self, batch: Batch) -> LooseMatches:
        """All loose matches in the batch."""
        roots = np.where(batch.has(Shape.STOP), -1, self.roots.rows(batch.roots))
        bounds = np.r_[np.flatnonzero(batch.gaps == int(Gap.SENTENCE)), len(roots)]
        tokens, terms, widths = _find(self, roots, bounds)
        rows, words = row_entries(self.words, terms)
        rarities = np.bincount(rows, self.rarities[words], len(terms)).astype(float)
        return LooseMatches(tokens, self.labels[terms].astype(np.int64), rarities, widths)


def _with_synonyms(labels_by_roots: LabelsByRoots) -> LabelsByRoots:
    """Terms with one word exchanged as the vocabulary often exchanges it, such as renal for kidney."""
    fillers = defaultdict[tuple[int, frozenset[int]], list[int]](list)
    for roots, labels in labels_by_roots.items():
        for root, label in product(roots, labels):
            fillers[label, roots - {root}].append(root)
    exchanges = {(*pair, label) for (label, _), roots in fillers.items() for pair in permutations(roots, 2)}
    synonyms = defaultdict[int, list[int]](list)
    for (root, other), count in Counter(each[:2] for each in sorted(exchanges)).items():
        if count >= _MIN_EXCHANGES:
            synonyms[root].append(other)
    more: LabelsByRoots = defaultdict(set)
    for (label, rest), used in fillers.items():
        for other in (other for root in used for other in synonyms[root] if other not in rest):
            more[rest | {other}].add(label)
    return more


def _plain_find(matcher: LooseMatcher, roots: Ints, bounds: Ints) -> Ints:
    sentences, known = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds)), np.flatnonzero(roots >= 0)
    anchors, terms = row_entries(matcher.anchored, roots[known])
    tokens, (rows, words) = known[anchors], row_entries(matcher.words, terms)
    places = KeyIndex(pair_keys(sentences, roots)).rows(pair_keys(sentences[tokens[rows]], words))
    first, last = -group_max(rows, -places, len(terms), -np.inf), group_max(rows, places, len(terms))
    widths = last + 1 - first - np.bincount(rows, minlength=len(terms))
    return np.array([tokens, terms, widths], np.int64)[:, first >= 0]


@with_reference(_plain_find)
def _find(matcher: LooseMatcher, roots: Ints, bounds: Ints) -> Ints:
    """The anchor's token, the term and the width of each match. Shape (3, matches)."""
    arrays = matcher.anchored.indptr, matcher.anchored.indices, matcher.words.indptr, matcher.words.indices
    known, places = roots[roots >= 0], np.full(len(matcher.rarities) + 1, -1)
    found = np.empty((np.sum(arrays[0][known + 1] - arrays[0][known]), 3), np.int64)
    unsigned = (each.astype(np.int32, copy=False).view(np.uint32) for each in arrays)
    return found[: _fill_matches(roots, bounds, places, found, *unsigned)].T


@compiled()
def _fill_matches(
    roots: Ints,
    bounds: Ints,
    places: Ints,  # of each root's first token in the sentence
    found: Ints,
    anchor_pointers: Ints,
    anchored: Ints,
    word_pointers: Ints,
    words: Ints,
) -> int:
    count = 0
    for sentence in range(len(bounds) - 1):
        start, stop = bounds[sentence], bounds[sentence + 1]
        for token in range(stop - 1, start - 1, -1):
            places[roots[token]] = token
        for token in range(start, stop):
            if roots[token] < 0:
                continue
            for entry in range(anchor_pointers[roots[token]], anchor_pointers[roots[token] + 1]):
                term, first, last, length = anchored[entry], stop, start, 0
                for word in range(word_pointers[term], word_pointers[term + 1]):
                    place = places[words[word]]
                    first, last, length = min(first, place), max(last, place), length + 1
                    if first < start:
                        break
                else:
                    found[count, 0], found[count, 1], found[count, 2] = token, term, last + 1 - first - length
                    count += 1
    return count
