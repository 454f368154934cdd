"""The family `mesh-transformer`: label-wise attention over a pretrained encoder, as in BERTMeSH."""

from typing import Self

import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from medkeys.families.interface import TrainingData
from medkeys.families.mesh.backbone.embeddings import EmbeddedWords, logit_parameter, multilabel_loss
from medkeys.families.mesh.backbone.inputs import BatchTensors
from medkeys.families.mesh.backbone.inventory import Inventory
from medkeys.families.mesh.backbone.model import BackboneModel, training_phase
from medkeys.families.mesh.backbone.network import Backbone, PredictedLabels
from medkeys.families.mesh.backbone.settings import BackboneSettings
from medkeys.families.neural.encoders import Encoder
from medkeys.families.neural.training import fit, with_max_records


class TransformerSettings(BackboneSettings):
    """The settings of `mesh-transformer`. The defaults are the sample size, for two cores."""

    encoder_layers: NonNegativeInt | None = 1
    shortlist: PositiveInt = 64
    hidden: PositiveInt = 64


class LabelAttention(Backbone[TransformerSettings]):
    """Each shortlisted heading attends to the words, and what it reads corrects its shortlist logit."""

    def __init__(self, encoder: Encoder, inventory: Inventory, settings: TransformerSettings) -> None:
        super().__init__(encoder, inventory, settings)
        self.sharpness = logit_parameter(torch.tensor(8.0))  # the attention's inverse temperature
        self.mention_bonus = logit_parameter(torch.tensor(3.0))
        self.title_bonus = logit_parameter(torch.tensor(0.5))
        self.agreement = logit_parameter(torch.tensor(1.0))  # the weight of context · heading
        self.judge = nn.Sequential(  # the classifier over a context and its heading
            nn.Linear(2 * settings.width + 2, settings.hidden), nn.GELU(), nn.Linear(settings.hidden, 1)
        )

    def _attend(self, inputs: BatchTensors, words: EmbeddedWords, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The corrections, [documents, headings], and the attention, [documents, headings, words]."""
        headings = self.headings.vectors(labels)
        mentioned = inputs.mentioned(labels)
        energies = self.sharpness * functional.normalize(headings, dim=-1) @ words.vectors.mT
        energies = energies + self.mention_bonus * mentioned + self.title_bonus * inputs.in_title[:, None]
        attention = energies.masked_fill(~words.mask[:, None], -torch.inf).softmax(-1)
        contexts = functional.dropout(attention @ words.vectors, self.settings.dropout, self.training)
        similarity = (contexts * headings).sum(-1)
        features = torch.stack([similarity, mentioned.any(-1).to(similarity)], -1)
        logits = self.judge(torch.cat([contexts, headings, features], -1)).squeeze(-1)
        return self.agreement * similarity + logits, attention

    def loss(self, inputs: BatchTensors) -> Tensor:
        """Binary cross-entropy of the shortlist's logits, plus that of the corrected ones."""
        words, targets = self.embed(inputs), inputs.targets()
        shortlist = self.shortlist(inputs, words, self.settings.shortlist, targets)
        corrections, _ = self._attend(inputs, words, shortlist.labels)
        corrected = multilabel_loss(shortlist.logits + corrections, targets.gather(1, shortlist.labels))
        return shortlist.loss + corrected

    def predict(self, inputs: BatchTensors) -> list[PredictedLabels]:
        words = self.embed(inputs)
        shortlist = self.shortlist(inputs, words, self.settings.shortlist, None)
        corrections, attention = self._attend(inputs, words, shortlist.labels)
        scores = (shortlist.logits + corrections).sigmoid()
        return list(map(PredictedLabels, shortlist.labels, scores, attention))


class MeshTransformer(BackboneModel[TransformerSettings]):
    """A `LabelAttention` network, trained in one phase."""

    settings_type = TransformerSettings
    network_type = LabelAttention

    @classmethod
    def train(cls, settings: TransformerSettings, data: TrainingData) -> Self:
        data = with_max_records(data, settings)
        network: LabelAttention = cls.untrained_network(settings, data)
        fit(network, training_phase("attention", network, network.loss, data), settings, data)
        return cls(network)
