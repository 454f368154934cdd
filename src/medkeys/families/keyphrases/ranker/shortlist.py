"""The first stage: from all candidate phrases to the few that get every feature."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medkeys.arrays.groups import group_ranks
from medkeys.arrays.hashing import Table
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Ints, Mask
from medkeys.families.keyphrases.ranker import features
from medkeys.families.keyphrases.ranker.candidates import PhraseCandidates
from medkeys.families.keyphrases.ranker.features import TokenFeatures
from medkeys.families.keyphrases.ranker.statistics import KeywordStatistics
from medkeys.families.keyphrases.ranker.topics import Topics
from medkeys.families.keyphrases.ranker.variants import Variants
from medkeys.families.ranking.trees import Features, Trees, select
from medkeys.text.batch import Batch
from medkeys.text.terms import Matches, TermMatcher
from medkeys.text.tokenizer import Tokenizer


class PhraseShortlist(NamedTuple):
    """A batch's candidates, and the features of those that were kept."""

    candidates: PhraseCandidates
    kept: Mask  # (phrases,)
    features: Features  # (kept phrases,)
    variants: Variants
    matches: Matches
    tokens: TokenFeatures


@dataclass(frozen=True)
class Shortlister(Stored):
    """All of a keyphrase ranker that comes before its final trees."""

    statistics: KeywordStatistics
    trees: Trees
    matcher: TermMatcher
    uis: NDArray[np.str_]  # (descriptors,)
    categories: Ints  # (descriptors,): each one's top branch of the trees
    size: int  # phrases that are kept of each document
    tokenizer: Tokenizer = field(default_factory=Tokenizer)
    lexicon: Table | None = None  # `term_lexicon`
    topics: Topics | None = None

    FILES = file_names(
        *("statistics", "trees", "matcher", "uis", "categories", "size"), *("tokenizer", "lexicon", "topics")
    )

    def shortlist(self, batch: Batch) -> PhraseShortlist:
        """Find the candidates, keep each document's likeliest, and compute their features."""
        candidates, tokens = PhraseCandidates.find(batch), TokenFeatures(batch, self.statistics)
        cheap = features.cheap_features(candidates, tokens)
        scores = self.trees.predict(cheap)
        kept = group_ranks(candidates.owners, scores, self.size) < self.size
        phrases, variants, matches = (
            candidates.only(kept),
            Variants.find(candidates),
            self.matcher.find(batch),
        )
        columns = (
            select(cheap, kept)
            | features.position_features(phrases)
            | features.word_features(phrases, tokens)
            | features.overlap_features(candidates, scores, kept, phrases)
            | features.term_features(phrases, matches, self.categories)
            | variants.features(candidates, scores, kept)
        )
        if self.lexicon is not None:
            columns |= features.lexicon_features(phrases, self.lexicon)
            columns |= features.context_features(phrases, self.statistics)
        if self.topics:
            columns |= self.topics.features(phrases) | features.sentence_features(phrases, tokens)
            columns |= features.competition_features(phrases, scores[kept])
        return PhraseShortlist(candidates, kept, columns, variants, matches, tokens)
