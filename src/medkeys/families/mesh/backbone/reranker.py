"""Self-attention among a record's shortlisted headings, which lets each be judged beside its rivals."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from medkeys.families.mesh.backbone.embeddings import EmbeddedWords, ScoredLabels
from medkeys.families.mesh.backbone.inputs import BatchTensors
from medkeys.families.mesh.backbone.matches import TERM_FEATURES, THESAURUS_FEATURES

_HIDDEN = 64
_HEADS = 4
_MEASURES = 8


class Reranker(nn.Module):
    """One Transformer layer over a shortlist. It gives each heading a correction, at first of zero."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.names = nn.Linear(width, _HIDDEN)
        self.features = nn.Linear(TERM_FEATURES + THESAURUS_FEATURES + _MEASURES, _HIDDEN)
        self.layer = nn.TransformerEncoderLayer(
            _HIDDEN, _HEADS, 2 * _HIDDEN, dropout=0.0, batch_first=True, norm_first=True
        )
        self.output = nn.Linear(_HIDDEN, 1)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(
        self,
        inputs: BatchTensors,
        words: EmbeddedWords,
        shortlist: ScoredLabels,
        names: Tensor,
        priors: Tensor,
    ) -> Tensor:
        """[documents, headings]. `names` are the headings' name vectors, and `priors` their logits."""
        measures = _measures(inputs, words, shortlist.logits, names, priors)
        features = torch.cat([inputs.features_of(shortlist.labels), measures], -1)
        states = self.layer(self.names(names) + self.features(features))
        corrections: Tensor = self.output(functional.gelu(states)).squeeze(-1)
        return corrections


@torch.no_grad()
def _measures(
    inputs: BatchTensors, words: EmbeddedWords, logits: Tensor, names: Tensor, priors: Tensor
) -> Tensor:
    """[documents, headings, _MEASURES], each scaled to a spread of about 1."""
    to_words = (names @ words.whitened.mT).relu() * inputs.mask[:, None]
    to_rivals = (names @ names.mT).relu() * (1 - torch.eye(names.shape[1], device=names.device))
    probabilities = logits.sigmoid()
    of_heading = [
        logits / 4,
        priors / 4 + 2,
        2 * to_words.amax(-1),
        2 * (to_words * inputs.in_title[:, None]).amax(-1),
        (to_words**3).sum(-1).log1p(),
        2 * (to_rivals * probabilities[:, None]).amax(-1),
    ]
    of_document = [inputs.mask.sum(1).log() - 4, probabilities.sum(1).log1p() - 2]
    return torch.stack([*of_heading, *(each[:, None].expand_as(logits) for each in of_document)], -1)
