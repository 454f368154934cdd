"""Training and prediction: small trees shortlist the candidate phrases, and larger ones score them."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from medkeys.arrays.stored import Stored, file_names
from medkeys.families.interface import Model, TrainingData
from medkeys.families.keyphrases.ranker.absent import AbsentKeyphrases
from medkeys.families.keyphrases.ranker.candidates import PhraseCandidates
from medkeys.families.keyphrases.ranker.features import (
    NEGATIVE_SHARE,
    TokenFeatures,
    cheap_features,
    term_lexicon,
)
from medkeys.families.keyphrases.ranker.results import KeyphraseResults
from medkeys.families.keyphrases.ranker.shortlist import Shortlister
from medkeys.families.keyphrases.ranker.training_set import TrainingSet
from medkeys.families.ranking.sample import Sample
from medkeys.families.ranking.settings import RankerSettings
from medkeys.families.ranking.steps import Steps
from medkeys.families.ranking.trees import Trees, TreeSettings, select
from medkeys.records import Keyphrase
from medkeys.system.garbage import rare_collections
from medkeys.text.terms import TermMatcher
from medkeys.text.tokenizer import Tokenizer, tokenize_phrases
from medkeys.text.tokens import Document
from medkeys.text.wordings import synonymous_wordings
from medkeys.vocabulary.trees import category_code

logger = logging.getLogger(__name__)

_SHORTLIST_TREES = TreeSettings(trees=25, depth=6, learning_rate=0.25, column_share=0.7)
_LEXICON_RECORDS = 30_000  # whose words the tokenizer learns
_EASY_BELOW = 0.7  # high, as the first trees see few of the negatives
_FOLDS = 10
_SHORTLIST_SHARE = 0.5  # of the trees' records: those trees are small, and need fewer


@dataclass(frozen=True)
class KeyphraseRanker(Stored, Model[RankerSettings, Keyphrase]):
    """The family `keyphrase-ranker`."""

    settings_type = RankerSettings

    shortlister: Shortlister
    trees: Trees
    absent: AbsentKeyphrases

    FILES = file_names("shortlister", "trees", "absent")

    @classmethod
    @rare_collections()
    def train(cls, settings: RankerSettings, data: TrainingData) -> Self:
        wordings = synonymous_wordings(list(data.vocabulary))
        sample = Sample.draw(data.train, settings.max_records, settings.seed)
        tokenizer = Tokenizer.fit(sample.first(_LEXICON_RECORDS).records(), (each.text for each in wordings))
        sample = replace(sample, tokenizer=tokenizer)
        with Steps.open(data, settings, sample) as steps:
            training = TrainingSet.of(
                sample, sample.folds(_FOLDS, settings.tree_records), settings.seed, steps
            )
        generator, examples = np.random.default_rng(settings.seed), []
        for batch, others in training.out_of_fold("Learning to shortlist phrases", _SHORTLIST_SHARE):
            candidates = PhraseCandidates.find(batch)
            is_keyword = candidates.is_keyword()
            rows = is_keyword | (generator.random(len(is_keyword)) < NEGATIVE_SHARE)
            features = cheap_features(candidates, TokenFeatures(batch, others))
            examples.append((select(features, rows), is_keyword[rows]))
        shortlister = Shortlister(
            statistics=training.statistics,
            trees=Trees.fit(examples, _SHORTLIST_TREES, settings.seed),
            matcher=TermMatcher.of(wordings, tokenizer.version),
            uis=np.array([descriptor.ui for descriptor in data.vocabulary], str),
            categories=np.array([category_code(descriptor) for descriptor in data.vocabulary], np.int32),
            size=settings.shortlist,
            tokenizer=tokenizer,
            topics=training.topics,
            lexicon=term_lexicon(
                tokenize_phrases((each.text for each in wordings if ", " not in each.text), tokenizer.version)
            ),
        )
        examples = []
        for batch, others in training.out_of_fold("Computing the shortlists' features"):
            shortlist = replace(shortlister, statistics=others).shortlist(batch)
            examples.append((select(shortlist.features), shortlist.candidates.is_keyword()[shortlist.kept]))
        logger.info("Growing the trees that score phrases")
        trees = Trees.fit(examples, settings.tree_settings(_EASY_BELOW), settings.seed, log=data.log)
        return cls(shortlister, trees, AbsentKeyphrases.train(training.index, sample, settings.seed))

    @classmethod
    def load(cls, folder: Path, settings: RankerSettings, device: str) -> Self:
        return cls.restore(folder)

    def predict(self, documents: Sequence[Document]) -> list[Iterator[Keyphrase]]:
        shortlist = self.shortlister.shortlist(self.shortlister.tokenizer.batch(documents))
        results = KeyphraseResults(shortlist, self.trees.predict(shortlist.features), self.shortlister)
        return [results.keyphrases(owner) for owner in range(len(documents))]

    def suggest_absent(self, documents: Sequence[Document]) -> list[list[Keyphrase]]:
        suggestions, uis = (
            self.absent.suggest(self.shortlister.tokenizer.batch(documents)),
            self.shortlister.uis,
        )
        texts = list({each.text for suggested in suggestions for each in suggested})
        places = self.shortlister.matcher.descriptors_of(texts)
        named = {text: uis.item(place) for text, place in zip(texts, places, strict=True) if place >= 0}
        return [[replace(each, descriptor=named.get(each.text)) for each in some] for some in suggestions]
