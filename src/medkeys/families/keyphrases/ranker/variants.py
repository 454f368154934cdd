"""Phrases that say the same: abbreviations with long forms, hyphenations and irregular plurals."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from medkeys.arrays.groups import group_max
from medkeys.arrays.hashing import KeyIndex, combine, factorize, run_keys
from medkeys.arrays.types import Floats, Ints, Mask
from medkeys.families.keyphrases.ranker.candidates import PhraseCandidates
from medkeys.families.ranking.trees import Features
from medkeys.text.abbreviations import find_definitions
from medkeys.text.equivalents import usual_stems
from medkeys.text.lemmas import lemma
from medkeys.text.splitting import GLUE
from medkeys.text.tokens import Document, Gap, Shape, stable_hash, stem


@dataclass(frozen=True)
class Variants:
    """Groups of phrases that are one keyphrase. Shapes: (phrases,)."""

    groups: Ints  # the first phrase of each one's group
    is_short: Mask  # a defined abbreviation
    is_long: Mask  # the long form of one

    @classmethod
    def find(cls, candidates: PhraseCandidates) -> Self:
        """Group the candidates of each document."""
        batch = candidates.batch
        index = KeyIndex(combine(candidates.hashes(batch.lemmas), candidates.owners))

        def phrase_at(first: Ints, stop: Ints) -> Ints:
            return index.rows(combine(run_keys(batch.lemmas, first, stop - first), batch.owners[first]))

        definitions = [
            (offset + first, offset + long.stop, offset + short.start, offset + short.stop)
            for document, offset in zip(batch.documents, batch.offsets.tolist(), strict=True)
            for short, long in find_definitions(document)
            for first in range(long.start, long.start + 1 + _has_origin_prefix(document, short, long))
        ]
        long_first, long_stop, short_first, short_stop = np.array(definitions, np.int64).reshape(-1, 4).T
        longs, shorts = phrase_at(long_first, long_stop), phrase_at(short_first, short_stop)
        is_long, is_short = np.zeros((2, len(candidates) + 1), bool)  # the last place takes the -1s
        is_long[longs] = is_short[shorts] = True
        hyphenated, closed = _closed_spellings(candidates, index)
        others, usual = _usual_words(candidates, index)
        groups = _components(len(candidates), np.r_[longs, hyphenated, others], np.r_[shorts, closed, usual])
        return cls(groups, is_short[:-1], is_long[:-1])

    def features(self, candidates: PhraseCandidates, scores: Floats, kept: Mask) -> Features:
        """What a kept phrase's variants add to its count and score."""
        groups, count = self.groups[kept], len(candidates)
        total = np.bincount(self.groups, candidates.counts, count)[groups]
        others = np.bincount(self.groups, scores, count)[groups] - scores[kept]
        by_stems = factorize(combine(candidates.keys, candidates.owners))[0]
        in_title = candidates.batch.in_title[candidates.bounds[0]]
        return {
            "is_short": self.is_short[kept],
            "is_long": self.is_long[kept],
            "count_with_variants": total,
            "variants_score": others,
            "variant_lead": scores[kept] / group_max(self.groups, scores, count)[groups],
            "variant_count_share": candidates.counts[kept] / total,
            "stem_count_share": candidates.counts[kept]
            / np.bincount(by_stems, candidates.counts)[by_stems[kept]],
            "variant_in_title": group_max(self.groups, in_title, count)[groups],
        }


def _has_origin_prefix(document: Document, short: range, long: range) -> bool:
    """Whether the long form means much the same without its first word, as that of "hiPSC" does."""
    is_prefixed = document.version > 1 and len(long) > 2 and document.words[short.start][0].islower()
    return is_prefixed and document.words[long.start].lower() in ("human", "recombinant", "murine", "mouse")


@lru_cache(maxsize=100_000)
def _closed(version: int, left: str, right: str) -> int:
    """The entry of `Batch.lemmas` for two words written as one."""
    return stable_hash(
        stem(left + right) if version == 1 else lemma((left + right).replace(GLUE, "").lower())
    )


def _closed_spellings(candidates: PhraseCandidates, index: KeyIndex) -> tuple[Ints, Ints]:
    """Pairs of phrases that differ as "non-coding RNA" and "noncoding RNA" do."""
    batch = candidates.batch
    joints = np.flatnonzero(batch.gaps == int(Gap.JOINER))
    places = zip(batch.owners[joints].tolist(), batch.positions[joints].tolist(), strict=True)
    closed = np.array(
        [_closed(batch.version, *batch.documents[owner].words[at - 1 : at + 1]) for owner, at in places],
        np.int64,
    )
    is_used = index.rows(combine(closed, batch.owners[joints])) >= 0
    joints, words = joints[is_used], batch.lemmas.copy()
    words[joints - 1] = closed[is_used]
    is_left = np.ones(len(words), bool)
    is_left[joints] = False
    places_left = is_left.cumsum() - 1
    first, last = places_left[candidates.first], places_left[candidates.last]
    changed = np.flatnonzero((last - first < candidates.last - candidates.first) & is_left[candidates.first])
    keys = run_keys(words[is_left], first[changed], (last - first + 1)[changed])
    phrases = candidates.phrases[changed]
    return phrases, index.rows(combine(keys, candidates.owners[phrases]))


def _usual_words(candidates: PhraseCandidates, index: KeyIndex) -> tuple[Ints, Ints]:
    """Pairs of phrases that differ as "COVID-19" and "Covid-19" do, or by an irregular plural."""
    batch, first, stop = candidates.batch, candidates.bounds[0], candidates.bounds[1] + 1
    is_short_form = batch.has(Shape.SHORT_FORM)
    words = np.where(
        is_short_form, batch.forms, usual_stems(batch.lemmas) if batch.version == 1 else batch.lemmas
    )
    changes = np.r_[0, (words != batch.lemmas).cumsum()]
    phrases = np.flatnonzero((changes[stop] > changes[first]) & ((stop - first > 1) | ~is_short_form[first]))
    keys = run_keys(words, first[phrases], (stop - first)[phrases])
    return phrases, index.rows(combine(keys, candidates.owners[phrases]))


def _components(count: int, left: Ints, right: Ints) -> Ints:
    """The lowest node of each node's connected component. An edge with -1 at either end is none."""
    groups = np.arange(count)
    linked = (left >= 0) & (right >= 0)
    left, right = left[linked], right[linked]
    while (groups[left] != groups[right]).any():
        lowest = np.minimum(groups[left], groups[right])
        np.minimum.at(groups, left, lowest)
        np.minimum.at(groups, right, lowest)
    return groups
