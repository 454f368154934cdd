"""From scored phrases to keyphrases: one for each group of variants, with the spans of all."""

from collections.abc import Iterator

import numpy as np

from medkeys.arrays.groups import group_ranks
from medkeys.arrays.hashing import factorize
from medkeys.arrays.types import Floats
from medkeys.families.keyphrases.ranker.shortlist import PhraseShortlist, Shortlister
from medkeys.records import Keyphrase
from medkeys.text.tokenizer import mended
from medkeys.text.tokens import Gap


class KeyphraseResults:
    """A batch's keyphrases as arrays, from which a `Keyphrase` is made only when it is asked for."""

    def __init__(self, shortlist: PhraseShortlist, scores: Floats, shortlister: Shortlister) -> None:
        candidates, groups = shortlist.candidates, shortlist.variants.groups
        self._batch = batch = candidates.batch

        # Each group of variants is ranked by its best phrase.
        order = np.lexsort((-scores, candidates.owners[shortlist.kept]))
        order = order[factorize(groups[shortlist.kept][order])[1]]
        phrases = np.flatnonzero(shortlist.kept)[order]
        self._document_bounds = np.searchsorted(
            candidates.owners[phrases], np.arange(len(batch) + 1)
        ).tolist()
        self._scores = scores[order].round(4).tolist()

        # Its spans are the occurrences of all its phrases.
        ranks = np.full(len(candidates), -1)
        ranks[groups[phrases]] = np.arange(len(phrases))
        ranks = ranks[groups[candidates.phrases]]
        occurrences = np.flatnonzero(ranks >= 0)
        occurrences = occurrences[np.argsort(ranks[occurrences], kind="stable")]
        ranks, first, last = ranks[occurrences], candidates.first[occurrences], candidates.last[occurrences]
        self._span_bounds = np.searchsorted(ranks, np.arange(len(phrases) + 1)).tolist()
        self._spans = batch.spans(first, last + 1)

        # Show the wording that looks most like a keyword, and whose letter case is its own.
        has_own_case = ~batch.in_title[first] & (batch.gaps[first] != int(Gap.SENTENCE))
        suitability = shortlist.tokens.roles["ends"][last] + 0.01 * has_own_case
        is_scored = candidates.phrases[occurrences] == phrases[ranks]
        is_shown = group_ranks(ranks, suitability + is_scored, 1) == 0
        self._shown = np.flatnonzero(is_shown).tolist()

        # A long form lends its descriptor to its abbreviation, but "smoke" does not to "smoking".
        found = shortlister.matcher.descriptors_at(batch, shortlist.matches, first, last + 1)
        quality = (found >= 0) * (2 * is_shown + ~is_scored)
        best = group_ranks(ranks, quality, 1) == 0
        self._descriptors = np.where(quality[best] > 0, found[best], -1).tolist()
        self._uis = shortlister.uis

    def keyphrases(self, owner: int) -> Iterator[Keyphrase]:
        """One document's keyphrases, best first."""
        document = self._batch.documents[owner]
        for rank in range(self._document_bounds[owner], self._document_bounds[owner + 1]):
            start, stop = self._span_bounds[rank : rank + 2]
            spans, descriptor = self._spans(start, stop), self._descriptors[rank]
            yield Keyphrase(
                text=mended(document, spans[self._shown[rank] - start]),
                score=self._scores[rank],
                spans=spans,
                descriptor=self._uis.item(descriptor) if descriptor >= 0 else None,
            )
