"""The CRF's marginal probabilities, which pytorch-crf lacks, and the ranking of phrases by them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from medkeys.arrays.groups import group_max
from medkeys.arrays.hashing import factorize, run_keys
from medkeys.arrays.types import Array, Floats, Hashes, Ints, Mask
from medkeys.families.keyphrases.centrality_crf.tags import BEGIN, INSIDE, OUTSIDE, positions_in_chains
from medkeys.records import Keyphrase
from medkeys.text.batch import Batch
from medkeys.text.terms import TermMatcher
from medkeys.text.tokens import Document, Shape

_MAX_WORDS = 8
_MIN_WITH_STOP_WORD = 0.1  # the probability that lets a phrase begin or end with one, as "in vitro" does

_logsumexp = np.logaddexp.reduce


class Transitions(NamedTuple):
    """The CRF's transition scores, as logarithms."""

    start: Floats  # [3]
    between: Floats  # [from, to]
    end: Floats  # [3]


class Marginals:
    """Forward-backward over chains that lie end to end.

    `emissions` is [words, 3], in logarithms, and `starts` is true at the first word of each chain.
    """

    def __init__(self, emissions: Floats, starts: Mask, transitions: Transitions) -> None:
        self._emissions = emissions = emissions.astype(np.float64)
        self._between = between = transitions.between
        self._is_last = is_last = np.roll(starts, -1)
        positions = positions_in_chains(starts)
        steps = [np.flatnonzero(positions == position) for position in range(1, positions.max() + 1)]
        forward = transitions.start + emissions
        for words in steps:
            forward[words] = _logsumexp(forward[words - 1, :, None] + between, axis=1) + emissions[words]
        backward = np.zeros_like(emissions) + transitions.end
        for words in reversed(steps):
            backward[words - 1] = _logsumexp(between + (emissions[words] + backward[words])[:, None], axis=2)
        self._forward = forward - _logsumexp(forward + backward, axis=1, keepdims=True)
        self._backward = backward
        # As `backward`, over only the paths on which the next word does not go on with a phrase.
        ahead = np.roll(emissions + backward, -1, axis=0)[:, None]
        self._closing = _logsumexp((between + ahead)[..., [OUTSIDE, BEGIN]], axis=2)
        self._closing[is_last] = transitions.end

    def tags(self) -> Floats:
        """[words, 3]: the probability of each tag."""
        return np.asarray(np.exp(self._forward + self._backward))

    def spans(self, max_words: int) -> tuple[Ints, Ints, Floats]:
        """The first word and length of every n-gram within a chain, and the probability that it is a phrase.

        That is exactly the probability of B, then only I, then anything but I.
        """
        first, tag, found = np.arange(len(self._emissions)), BEGIN, []
        scores = self._forward[:, BEGIN]
        for length in range(1, max_words + 1):
            last = first + length - 1
            found.append((first, np.full(len(first), length), np.exp(scores + self._closing[last, tag])))
            has_room = ~self._is_last[last]
            scores = (
                scores[has_room] + self._between[tag, INSIDE] + self._emissions[last[has_room] + 1, INSIDE]
            )
            first, tag = first[has_room], INSIDE
        firsts, lengths, probabilities = map(np.concatenate, zip(*found, strict=True))
        return firsts, lengths, probabilities.clip(0, 1)


class RankedPhrases:
    """A document's phrases, best first. `scores` and `keys` are [phrases].

    N-grams with the same stems are one phrase, which scores halfway between its mean and its best marginal.
    """

    def __init__(self, document: Document, marginals: Marginals) -> None:
        self._document = document
        self._first, lengths, self._probabilities = marginals.spans(_MAX_WORDS)
        self._stop = self._first + lengths
        keys = run_keys(document.stems, self._first, lengths)
        self._phrases, first_mentions = factorize(keys)
        best = group_max(self._phrases, self._probabilities, len(first_mentions))
        mean = np.bincount(self._phrases, self._probabilities) / np.bincount(self._phrases)
        is_stop = document.shapes & int(Shape.STOP) > 0
        has_stop_word = (is_stop[self._first] | is_stop[self._stop - 1])[first_mentions]
        kept = np.flatnonzero(~has_stop_word | (best >= _MIN_WITH_STOP_WORD))
        scores = (best + mean) / 2
        self._order = kept[np.argsort(-scores[kept], kind="stable")]
        self.scores: Floats = scores[self._order]
        self.keys: Hashes = keys[first_mentions[self._order]]

    def keyphrases(self, terms: TermMatcher, uis: Array) -> Iterator[Keyphrase]:
        """The phrases with their spans, and with their descriptors among `terms`, whose UIs are `uis`."""
        document = self._document
        batch = Batch([document])
        descriptors = terms.descriptors_at(batch, terms.find(batch), self._first, self._stop)
        for phrase, score in zip(self._order, self.scores, strict=True):
            mentions = np.flatnonzero(self._phrases == phrase)
            spans = tuple(map(document.span, self._first[mentions].tolist(), self._stop[mentions].tolist()))
            best = self._probabilities[mentions].argmax()
            descriptor = uis.item(index) if (index := descriptors[mentions[best]]) >= 0 else None
            yield Keyphrase(document.text(spans[best]), round(float(score), 4), spans, descriptor)
