"""The spans that are given as a heading's reason: where the text names it, or else what attention read."""

from collections import defaultdict

import numpy as np

from medkeys.arrays.types import Floats, Ints
from medkeys.families.mesh.matching.thesaurus import Thesaurus
from medkeys.records import Span
from medkeys.text.tokens import Document, Gap

_MAX_WORDS = 6
_MIN_SHARE = 0.4  # of the heaviest word's weight


def naming_spans(document: Document, thesaurus: Thesaurus) -> dict[str, tuple[Span, ...]]:
    """By UI, where a heading's wordings and concepts stand. Of two that overlap, the earlier stays."""
    batch = thesaurus.tokenizer.batch([document])
    terms, concepts = thesaurus.matcher.find(batch), thesaurus.concept_matcher.find(batch)
    matches = np.hstack(
        [[terms.descriptors, terms.first, terms.stop], [concepts.labels, concepts.first, concepts.stop]]
    )
    runs = defaultdict[int, list[tuple[int, int]]](list)
    for label, first, stop in sorted(matches.T.tolist(), key=lambda match: (match[1], -match[2])):
        if not runs[label] or runs[label][-1][1] <= first:
            runs[label].append((first, stop))
    span = batch.documents[0].span
    return {thesaurus.uis[label]: tuple(span(*run) for run in found) for label, found in runs.items()}


def attended_spans(document: Document, positions: Ints, evidence: Floats) -> tuple[Span, ...]:
    """The spans of the words with most evidence, in the order of the text. Neighbours make one span.

    `positions` and `evidence` are [kept words]: each one's place in the document, and its weight.
    """
    heaviest = np.argsort(-evidence, kind="stable")[:_MAX_WORDS]
    heaviest = heaviest[evidence[heaviest] > _MIN_SHARE * evidence.max()]
    runs: list[list[int]] = []
    for word in sorted(positions[heaviest].tolist()):
        if runs and runs[-1][1] == word and document.gaps[word] < Gap.COMMA:
            runs[-1][1] += 1
        else:
            runs.append([word, word + 1])
    return tuple(document.span(*run) for run in runs)
