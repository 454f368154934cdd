"""The base class of both families' networks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from medkeys.families.mesh.backbone.embeddings import (
    EmbeddedWords,
    HeadingEmbeddings,
    ScoredLabels,
    WordEmbeddings,
)
from medkeys.families.mesh.backbone.inputs import BatchArrays, BatchTensors, batch_arrays
from medkeys.families.mesh.backbone.inventory import Inventory
from medkeys.families.mesh.backbone.reranker import Reranker
from medkeys.families.mesh.backbone.settings import BackboneSettings
from medkeys.families.neural.encoders import Encoder
from medkeys.text.tokens import Document

# The tensors that a model of format 1 lacks. Where they are zero, it answers as it did.
_ADDED_TENSORS = ("words.repeat_power", "headings.thesaurus_match.", "reranker.")

SettingsT = TypeVar("SettingsT", bound=BackboneSettings)


class PredictedLabels(NamedTuple):
    """One document's headings, each once and in any order."""

    labels: Tensor  # [headings]
    scores: Tensor  # [headings]
    evidence: Tensor  # [headings, words]: how much each word spoke for each heading; it may run into padding


class Backbone(nn.Module, ABC, Generic[SettingsT]):
    """An encoder with word and heading embeddings. A family adds its own layers, and `predict`."""

    def __init__(self, encoder: Encoder, inventory: Inventory, settings: SettingsT) -> None:
        super().__init__()
        self.encoder, self.inventory, self.settings = encoder, inventory, settings
        self.words = WordEmbeddings(encoder.width, len(inventory.stems.keys), settings)
        self.headings = HeadingEmbeddings(inventory, settings.width)
        self.reranker = Reranker(settings.width)

    def prepare(self, documents: Sequence[Document]) -> BatchArrays:
        """The documents as arrays, which takes no weights and no device."""
        return batch_arrays(documents, self.encoder, self.inventory, self.settings)

    def on_device(self, arrays: BatchArrays) -> BatchTensors:
        """Prepared documents as tensors on the network's device."""
        return BatchTensors(arrays, len(self.inventory), self.encoder.device)

    def inputs(self, documents: Sequence[Document]) -> BatchTensors:
        """The documents as tensors on the network's device."""
        return self.on_device(self.prepare(documents))

    def embed(self, inputs: BatchTensors) -> EmbeddedWords:
        """Run the encoder, and bring its vectors into the space of the headings."""
        words: EmbeddedWords = self.words(self.encoder.encode(inputs.pieces), inputs)
        return words

    def shortlist(
        self, inputs: BatchTensors, words: EmbeddedWords, size: int, targets: Tensor | None
    ) -> ScoredLabels:
        """The `size` likeliest headings, reranked. The loss is that of their first logits."""
        first = self.headings.shortlist(words.pooled, inputs.matches, size, targets)
        rows = torch.arange(len(first.labels), device=first.labels.device)[:, None]
        names = self.headings.name_vectors[first.labels]
        corrections = self.reranker(
            inputs, words, first, names, self.headings.priors(rows, first.labels, targets)
        )
        return first._replace(logits=first.logits + corrections)

    def added_tensors(self) -> dict[str, Tensor]:
        """The tensors that a saved model may lack, by name."""
        return {name: each for name, each in self.state_dict().items() if name.startswith(_ADDED_TENSORS)}

    @abstractmethod
    def predict(self, inputs: BatchTensors) -> list[PredictedLabels]:
        """The headings of each document."""
