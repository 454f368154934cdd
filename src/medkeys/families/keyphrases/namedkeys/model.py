"""The family `namedkeys`: the steps of figure 2.1 of Gero (2021), in their order."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from medkeys.arrays.types import Array, Floats, Ints
from medkeys.families.interface import Model, TrainingData
from medkeys.families.keyphrases.namedkeys import equations
from medkeys.families.keyphrases.namedkeys.candidates import CandidateFinder, NamedKeysCandidates
from medkeys.families.keyphrases.namedkeys.phrases import CorpusCounts, PhraseFrequencies, RecordPhrases
from medkeys.families.keyphrases.namedkeys.prior import prior
from medkeys.families.keyphrases.namedkeys.selection import (
    Selected,
    cluster,
    select_across_clusters,
    select_best,
)
from medkeys.families.keyphrases.namedkeys.settings import NamedKeysSettings
from medkeys.families.keyphrases.namedkeys.spacy_pipelines import SpacyPipelines
from medkeys.families.vectors.pmcvec import learn_vectors
from medkeys.families.vectors.word_vectors import WordVectors
from medkeys.records import Keyphrase, Record
from medkeys.system.progress import track
from medkeys.text.terms import TermMatcher
from medkeys.text.tokens import Document, tokenize

logger = logging.getLogger(__name__)

MAX_RANKED = 300  # the graph and the clusters cost the square of this, however long the text


@dataclass(frozen=True)
class _AllRecords:
    """The training records and the unlabelled pool, which can be iterated again as each of them can."""

    data: TrainingData

    def __iter__(self) -> Iterator[Record]:
        return itertools.chain(self.data.train, self.data.unlabelled or ())


@dataclass(frozen=True)
class NamedKeys(Model[NamedKeysSettings, Keyphrase]):
    """Finds candidates, weighs them by their vectors and counts, and ranks and selects them."""

    settings_type = NamedKeysSettings

    settings: NamedKeysSettings
    finder: CandidateFinder
    corpus: CorpusCounts
    vectors: WordVectors
    uis: Array  # [descriptors]: the UIs of the finder's terms

    @classmethod
    def train(cls, settings: NamedKeysSettings, data: TrainingData) -> Self:
        if settings.mesh_terms and not len(data.vocabulary):
            logger.warning(
                "namedkeys: there is no MeSH vocabulary, so no MeSH terms will be among the entities"
            )
        if settings.pipelines:
            logger.info(f"namedkeys: entities and parts of speech come from {', '.join(settings.pipelines)}")
        pipelines = SpacyPipelines.for_science(settings.pipelines)
        finder = CandidateFinder(TermMatcher.build(data.vocabulary), pipelines)
        records = _AllRecords(data)
        vectors = (
            WordVectors.read(data.vectors, settings.most_vectors)
            if data.vectors
            else learn_vectors(records, settings)
        )
        corpus = CorpusCounts.count(map(tokenize, track(records, "namedkeys: counting phrases")))
        data.log({"vectors": len(vectors.rows), "corpus_records": corpus.records}, 0)
        return cls(settings, finder, corpus, vectors, np.array([each.ui for each in data.vocabulary], str))

    def predict(self, documents: Sequence[Document]) -> list[Iterator[Keyphrase]]:
        return [self._keyphrases(document) for document in documents]

    def _keyphrases(self, document: Document) -> Iterator[Keyphrase]:
        phrases = RecordPhrases(document)
        candidates = self.finder.find(phrases, self.settings)
        if not len(candidates.phrases):
            return
        token_ranges = zip(candidates.first.tolist(), candidates.stop.tolist(), strict=True)
        vectors = np.array(
            [self.vectors.of(document.words[first:stop]) for first, stop in token_ranges], float
        )
        if self.settings.centre:
            vectors -= self.vectors.centre * vectors.any(1, keepdims=True)  # an unknown phrase stays zeros
        weights, closeness = self._weigh(phrases, candidates, vectors)
        kept = np.argsort(-weights, kind="stable")[:MAX_RANKED]
        ranked = candidates.phrases[kept]
        terms, batch = self.finder.terms, phrases.batch
        descriptors = terms.descriptors_at(
            batch, terms.find(batch), candidates.first[kept], candidates.stop[kept]
        )
        for index, score in self._rank(phrases, ranked, weights[kept], closeness[kept], vectors[kept]):
            spans = phrases.spans(ranked[index])
            descriptor = self.uis.item(descriptors[index]) if descriptors[index] >= 0 else None
            yield Keyphrase(document.text(spans[0]), score, spans, descriptor)

    def _weigh(
        self, phrases: RecordPhrases, candidates: NamedKeysCandidates, vectors: Floats
    ) -> tuple[Floats, Floats]:
        """Each candidate's weight W, and its similarity to the document."""
        counts = self.corpus.counts_with(phrases)
        idfs = equations.idf(counts.records[candidates.phrases], self.corpus.records + 1)
        # A record without entities is represented by all its candidates.
        mentions = candidates.mentions * (candidates.is_entity | ~candidates.is_entity.any())
        closeness = equations.similarity(vectors, equations.document_vector(vectors, mentions * idfs))
        measures = [closeness] if self.settings.similarity else []
        if self.settings.quality:
            measures.append(self._quality(phrases, candidates, counts))
        weights = np.mean(measures, axis=0) if measures else np.ones(len(idfs))
        if self.settings.prior:
            weights = weights * prior(phrases, candidates, counts, idfs)
        return weights, closeness

    def _quality(
        self, phrases: RecordPhrases, candidates: NamedKeysCandidates, counts: PhraseFrequencies
    ) -> Floats:
        first, stop = candidates.first, candidates.stop
        xy = counts.mentions[candidates.phrases]
        x = counts.mentions[phrases.phrase_at(first, np.maximum(stop - 1, first + 1))]
        y = counts.mentions[phrases.phrase_at(stop - 1, stop)]
        words = self.corpus.words + len(phrases.document)
        info_freqs = equations.info_freq(xy, x, y, words)
        return equations.phrase_quality(info_freqs, stop - first == 1)

    def _rank(
        self, phrases: RecordPhrases, ranked: Ints, weights: Floats, closeness: Floats, vectors: Floats
    ) -> Iterator[Selected]:
        """PageRank over the phrases that share a sentence, and then selection."""
        settings, scores = self.settings, weights
        similarities = equations.similarity(vectors, vectors)
        if settings.damping:
            edges = phrases.share_a_sentence(ranked)
            scores = equations.pagerank(weights, similarities, edges, settings.damping)
        redundant = similarities >= (settings.redundancy or np.inf)
        if settings.clusters:
            points = similarities if settings.clusters == "similarities" else equations.unit(vectors)
            return select_across_clusters(cluster(points, settings.seed), closeness, scores, redundant)
        return select_best(scores, redundant)

    def save(self, folder: Path) -> None:
        self.finder.terms.save(folder / "terms")
        self.finder.pipelines.save(folder / "pipelines")
        np.save(folder / "uis.npy", self.uis)
        self.corpus.save(folder / "corpus")
        self.vectors.write(folder / "vectors.bin")

    @classmethod
    def load(cls, folder: Path, settings: NamedKeysSettings, device: str) -> Self:
        pipelines = SpacyPipelines(
            folder / "pipelines" / str(index) for index in range(len(settings.pipelines))
        )
        finder = CandidateFinder(TermMatcher.restore(folder / "terms"), pipelines)
        corpus, vectors = CorpusCounts.restore(folder / "corpus"), WordVectors.read(folder / "vectors.bin")
        return cls(settings, finder, corpus, vectors, np.load(folder / "uis.npy"))
