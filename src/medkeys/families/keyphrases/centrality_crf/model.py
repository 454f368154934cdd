"""The family `centrality-crf`: training the BiLSTM-CRF, tagging with it, and scoring it."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

import numpy as np
import torch
from torch import Tensor

from medkeys.arrays.hashing import run_keys
from medkeys.arrays.types import Array, Floats, Ints, Mask
from medkeys.errors import InputError
from medkeys.families.interface import Model, TrainingData
from medkeys.families.keyphrases.centrality_crf.features import WordFeatures
from medkeys.families.keyphrases.centrality_crf.keyword_counts import KeywordCounts
from medkeys.families.keyphrases.centrality_crf.marginals import Marginals, RankedPhrases
from medkeys.families.keyphrases.centrality_crf.network import BiLstmCrf
from medkeys.families.keyphrases.centrality_crf.settings import CrfSettings
from medkeys.families.keyphrases.centrality_crf.tags import chain_starts, gold_tags, occurrences, tagged_spans
from medkeys.families.neural import training, weights
from medkeys.families.neural.devices import device_named
from medkeys.families.neural.encoders import Pieces
from medkeys.records import Keyphrase, Record
from medkeys.text.batch import Batch
from medkeys.text.terms import TermMatcher
from medkeys.text.tokens import Document, tokenize

SettingsT = TypeVar("SettingsT", bound=CrfSettings)

_FEATURES, _UIS = "hints", "uis.npy"
_DEV_BATCH_SIZE = 32


class LabelledRecord(NamedTuple):
    """A record to learn from, with its authors' keywords or with a teacher's."""

    record: Record
    is_gold: bool = True  # false for pseudo-labels, which `KeywordCounts` has not counted


class TaggedBatch(NamedTuple):
    """A training batch as a loader's worker prepares it. The arrays hold all documents' words, end to end."""

    pieces: list[Pieces]
    features: Floats
    tags: Ints
    chain_starts: Mask


@dataclass(frozen=True)
class InterleavedExamples:
    """The labelled records with pseudo-labelled ones spread evenly among them. They can be iterated again."""

    labelled: Iterable[Record]
    labelled_count: int
    pseudo_labelled: Sequence[Record]

    def __iter__(self) -> Iterator[LabelledRecord]:
        done = 0
        for seen, record in enumerate(self.labelled, 1):
            yield LabelledRecord(record)
            due = len(self.pseudo_labelled) * seen // self.labelled_count
            yield from (LabelledRecord(each, is_gold=False) for each in self.pseudo_labelled[done:due])
            done = due


@dataclass(frozen=True)
class CrfModel(Model[SettingsT, Keyphrase]):
    """A BiLSTM-CRF with its word features: the model of `centrality-crf` and of `self-training`."""

    network: BiLstmCrf
    features: WordFeatures
    uis: Array  # [descriptors]: the UIs of `features.terms`

    @classmethod
    def untrained(cls, settings: CrfSettings, data: TrainingData) -> Self:
        """The model before training: with the encoder and weights of `data.start_from`, if there is one."""
        saved = data.start_from / "weights" if data.start_from else None
        if saved and not ((saved / _FEATURES).is_dir() and (saved / weights.NETWORK).is_file()):
            raise InputError(
                f"{data.start_from} is not a centrality-crf or self-training model to start from."
            )
        encoder = weights.open_encoder(settings, data, saved)
        network = BiLstmCrf(encoder, settings).to(encoder.device)
        if saved:
            weights.load_network(network, weights.saved_tensors(saved))
        features = WordFeatures(KeywordCounts.count(data.train), TermMatcher.build(data.vocabulary))
        return cls(network, features, np.array([descriptor.ui for descriptor in data.vocabulary], str))

    def fit(
        self, name: str, settings: CrfSettings, data: TrainingData, pseudo_labelled: Sequence[Record] = ()
    ) -> float:
        """Train for one phase of that name, and give the best F1@10 on dev."""
        dev = list(map(tokenize, itertools.islice(data.dev, settings.dev_records)))
        phase = training.Phase(
            name=name,
            items=InterleavedExamples(data.train, self.features.keywords.records, pseudo_labelled),
            length=lambda example: len(example.record.title) + len(example.record.abstract),
            prepare=self.prepare,
            loss=self._loss,
            score=lambda: {"f1_at_10": self.f1_at_10(dev)},
        )
        return training.fit(self.network, phase, settings, data).score

    def prepare(self, examples: list[LabelledRecord]) -> TaggedBatch:
        """Tokenize and tag a training batch, which takes no weights and no device."""
        documents = [tokenize(example.record) for example in examples]
        return TaggedBatch(
            pieces=list(map(self.network.encoder.tokenize, documents)),
            features=self._word_features(documents, counted=np.array([each.is_gold for each in examples])),
            tags=np.concatenate(list(map(gold_tags, documents))),
            chain_starts=np.concatenate(list(map(chain_starts, documents))),
        )

    def _loss(self, batch: TaggedBatch) -> Tensor:
        encoder = self.network.encoder
        features = torch.from_numpy(batch.features).to(encoder.device)
        emissions = self.network(encoder.encode(batch.pieces), features)
        return self.network.loss(emissions, batch.tags, batch.chain_starts) / len(batch.pieces)

    def inputs(self, documents: Sequence[Document]) -> tuple[list[Tensor], Tensor]:
        """The network's embeddings and features, for documents that are not training records."""
        encoder = self.network.encoder
        features = self._word_features(documents, counted=np.zeros(len(documents), bool))
        return encoder(documents), torch.from_numpy(features).to(encoder.device)

    def _word_features(self, documents: Sequence[Document], counted: Mask) -> Floats:
        if self.network.uses_features:
            return self.features.of(Batch(documents), counted)
        return np.zeros((sum(map(len, documents)), 0), np.float32)

    def _emissions(self, documents: Sequence[Document], batch_size: int) -> Iterator[Tensor]:
        for start in range(0, len(documents), batch_size):
            batch = documents[start : start + batch_size]
            with torch.no_grad():
                emissions = self.network(*self.inputs(batch))
            yield from emissions.split([len(document) for document in batch])

    def rank(self, document: Document, emissions: Tensor) -> RankedPhrases:
        """A document's phrases by the marginals of its emissions, which are [words, 3]."""
        marginals = Marginals(emissions.cpu().numpy(), chain_starts(document), self.network.transitions())
        return RankedPhrases(document, marginals)

    def predict(self, documents: Sequence[Document]) -> list[Iterator[Keyphrase]]:
        emissions = self._emissions(documents, self.network.encoder.prediction_batch_size)
        return [
            each.keyphrases(self.features.terms, self.uis) for each in map(self.rank, documents, emissions)
        ]

    def f1_at_10(self, documents: Sequence[Document]) -> float:
        """The mean F1 of each document's ten best phrases, against the keywords that its text holds."""
        total = 0.0
        for document, emissions in zip(documents, self._emissions(documents, _DEV_BATCH_SIZE), strict=True):
            present = [(first[0], len(stems)) for stems, first in occurrences(document).items()]
            gold = run_keys(document.stems, *np.array(present, np.int64).reshape(-1, 2).T)
            total += 2 * np.isin(gold, self.rank(document, emissions).keys[:10]).sum() / (10 + len(gold))
        return total / len(documents)

    def span_f1(self, documents: Sequence[Document]) -> Iterator[tuple[int, int]]:
        """Each document's numerator and denominator of micro-F1, for exact spans on the Viterbi path."""
        for document, emissions in zip(documents, self._emissions(documents, _DEV_BATCH_SIZE), strict=True):
            starts = chain_starts(document)
            gold = tagged_spans(gold_tags(document), starts)
            found = tagged_spans(self.network.viterbi(emissions, starts), starts)
            yield 2 * len(set(gold) & set(found)), len(gold) + len(found)

    def save(self, folder: Path) -> None:
        weights.save_network(self.network, folder)
        self.features.save(folder / _FEATURES)
        np.save(folder / _UIS, self.uis, allow_pickle=False)

    @classmethod
    def load(cls, folder: Path, settings: SettingsT, device: str) -> Self:
        target = device_named(device)
        network = BiLstmCrf(weights.load_encoder(folder), settings)
        weights.load_network(network, weights.saved_tensors(folder))
        return cls(
            network.to(target).eval(), WordFeatures.restore(folder / _FEATURES), np.load(folder / _UIS)
        )


class CentralityCrf(CrfModel[CrfSettings]):
    """The BiLSTM-CRF with the word-centrality layer, trained once on the labelled records."""

    settings_type = CrfSettings

    @classmethod
    def train(cls, settings: CrfSettings, data: TrainingData) -> Self:
        data = training.with_max_records(data, settings)
        model = cls.untrained(settings, data)
        model.fit("train", settings, data)
        return model
