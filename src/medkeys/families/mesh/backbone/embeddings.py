"""Word and heading embeddings in one space, and the cheap score that shortlists headings for attention."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from medkeys.families.mesh.backbone.inputs import BatchTensors, TermMatches
from medkeys.families.mesh.backbone.inventory import Inventory
from medkeys.families.mesh.backbone.matches import TERM_FEATURES, THESAURUS_FEATURES
from medkeys.families.mesh.backbone.settings import BackboneSettings

_UNSEEN_COUNT = 0.3
_MATCH_HIDDEN = 32
_PRIOR_AFTER_MATCH = 0.3  # the share of the prior's logit that remains when a heading's term is in the text


def frozen_parameter(values: Tensor) -> nn.Parameter:
    """A saved constant. Unlike a buffer, it is left out of checkpoints and of DDP's every step."""
    return nn.Parameter(values, requires_grad=False)


def logit_parameter(values: Tensor, rate_factor: float = 10.0) -> nn.Parameter:
    """A parameter with a higher learning rate: a logit has much further to go than a vector's entries."""
    parameter = nn.Parameter(values)
    parameter.rate_factor = rate_factor  # type: ignore[attr-defined]
    return parameter


class EmbeddedWords(NamedTuple):
    """The words of a batch, in the space of the headings."""

    vectors: Tensor  # [documents, words, width]
    whitened: Tensor  # [documents, words, width]: the encoder's part of them
    mask: Tensor  # [documents, words]: false at padding, and at words that were dropped out
    pooled: Tensor  # [documents, width]: their weighted sum, with the journal's vector


class WordEmbeddings(nn.Module):
    """A word's vector is the encoder's, whitened and cut to size, plus its stem's and its field's."""

    def __init__(self, encoder_width: int, stems: int, settings: BackboneSettings) -> None:
        super().__init__()
        self.centre = frozen_parameter(torch.zeros(encoder_width))
        self.projection = frozen_parameter(torch.zeros(encoder_width, settings.width))
        self.stem_vectors = nn.Parameter(torch.zeros(stems + 1, settings.width))
        self.stem_weights = logit_parameter(torch.zeros(stems + 1, 1))
        self.title_vector = nn.Parameter(torch.zeros(settings.width))
        self.title_weight = logit_parameter(torch.tensor(1.0))
        self.repeat_power = nn.Parameter(torch.tensor(0.5))  # as in sublinear TF
        self.weight = nn.Linear(settings.width, 1)
        self.dropout, self.word_dropout = settings.dropout, settings.word_dropout

    @torch.no_grad()
    def fit_whitening(self, sample: Tensor) -> None:
        """Fit PCA to [words, encoder width]. A few directions rule an encoder, making words alike."""
        self.centre.copy_(sample.mean(0))
        centred = sample - self.centre
        variances, directions = torch.linalg.eigh(centred.T @ centred / len(sample))
        scaled = directions / (variances + 0.1 * variances.mean() + 1e-12).sqrt()
        strongest = scaled.flip(1)[:, : self.projection.shape[1]]
        self.projection[:, : strongest.shape[1]] = strongest

    def whiten(self, encoded: Tensor) -> Tensor:
        """The encoder's vectors as unit vectors of our width."""
        return functional.normalize((encoded - self.centre) @ self.projection, dim=-1)

    def forward(self, encoded: list[Tensor], inputs: BatchTensors) -> EmbeddedWords:
        stems, in_title, mask, has_journal = inputs.stems, inputs.in_title, inputs.mask, inputs.journals > 0
        if self.training:
            kept = torch.rand(mask.shape, device=mask.device) >= self.word_dropout
            kept[:, 0] |= ~(mask & kept).any(1)
            mask = mask & kept
            has_journal &= torch.rand(len(mask), device=mask.device) >= self.word_dropout
        whitened = self.whiten(functional.embedding(inputs.tokens, torch.cat(encoded)))
        # One look-up for both, since each makes a gradient as large as the table.
        learnt = functional.embedding(torch.cat([inputs.journals[:, None], stems], 1), self.stem_vectors)
        journals, vectors = learnt[:, 0] * has_journal[:, None], whitened + learnt[:, 1:]
        vectors = vectors + in_title[..., None] * self.title_vector
        weights = (self.weight(vectors) + functional.embedding(stems, self.stem_weights)).squeeze(-1)
        weights = functional.softplus(weights + in_title * self.title_weight) * mask
        # As in TF-IDF, the weights have unit length, so a long text does not drown its few telling words.
        weights = functional.normalize(weights, dim=1) / inputs.repeats**self.repeat_power
        pooled = (weights[:, None] @ vectors).squeeze(1) + journals
        return EmbeddedWords(vectors, whitened, mask, functional.dropout(pooled, self.dropout, self.training))


class ScoredLabels(NamedTuple):
    """Each document's shortlist of headings, in falling frequency."""

    labels: Tensor  # [documents, headings]
    logits: Tensor  # [documents, headings]
    loss: Tensor  # of the logits over the whole vocabulary; zero without targets


class HeadingEmbeddings(nn.Module):
    """A heading's vector is that of its name and entry terms, plus its own if it has examples."""

    def __init__(self, inventory: Inventory, width: int) -> None:
        super().__init__()
        self.records, learnt = inventory.records, inventory.learnt
        self.counts = frozen_parameter(torch.from_numpy(inventory.counts).float())
        self.name_vectors = frozen_parameter(torch.zeros(len(inventory), width))
        self.own_vectors = nn.Parameter(torch.zeros(learnt, width))
        self.own_biases = logit_parameter(torch.zeros(learnt), rate_factor=3)
        self.own_trusts = logit_parameter(torch.zeros(learnt))  # its bias when one of its terms matches
        self.scale, self.offset = logit_parameter(torch.tensor(2.0)), logit_parameter(torch.tensor(-1.0))
        self.match = nn.Sequential(
            nn.Linear(TERM_FEATURES + 1 + width, _MATCH_HIDDEN), nn.GELU(), nn.Linear(_MATCH_HIDDEN, 1)
        )
        # More inputs to the first layer of `match`, apart because a model of format 1 lacks them.
        self.thesaurus_match = nn.Linear(THESAURUS_FEATURES, _MATCH_HIDDEN, bias=False)

    def vectors(self, labels: Tensor) -> Tensor:
        """[..., width]: the vector of each label."""
        return functional.embedding(labels, self.name_vectors) + _rows_or_zeros(self.own_vectors, labels)

    def biases(self) -> Tensor:
        """[labels]: each one's logit before the text is read."""
        return self._prior(self.counts) + self._pad_to_all_labels(self.own_biases) + self.offset

    def priors(self, rows: Tensor, labels: Tensor, targets: Tensor | None) -> Tensor:
        """The logit of each label's frequency, for the document in `rows` beside it."""
        counts = self.counts[labels]
        if targets is not None:
            # A record must not count itself, or an unseen heading would never have been right.
            counts = (counts - targets[rows, labels].float()).clamp(min=0)
        return self._prior(counts)

    def shortlist(
        self, pooled: Tensor, matches: TermMatches, size: int, targets: Tensor | None
    ) -> ScoredLabels:
        """The `size` headings with the highest logits, from the pooled words and the matching terms."""
        logits = self._logits(pooled, matches, targets)
        labels = logits.detach().topk(min(size, logits.shape[1]), sorted=False).indices.sort().values
        loss = logits.new_zeros(()) if targets is None else multilabel_loss(logits, targets)
        return ScoredLabels(labels, logits.gather(1, labels), loss)

    def _logits(self, pooled: Tensor, matches: TermMatches, targets: Tensor | None) -> Tensor:
        pooled = pooled * self.scale
        logits = self.biases() + pooled @ self.name_vectors.T
        logits = logits + self._pad_to_all_labels(pooled @ self.own_vectors.T)
        rows, labels, features = matches
        of_terms, of_thesaurus = features[:, :TERM_FEATURES], features[:, TERM_FEATURES:]
        prior = self.priors(rows, labels, targets)
        hidden = self.match[0](torch.cat([of_terms, prior[:, None] / 4 + 2, self.name_vectors[labels]], 1))
        gains = self.match[1:](hidden + self.thesaurus_match(of_thesaurus)).squeeze(1)
        gains = gains + _rows_or_zeros(self.own_trusts[:, None], labels).squeeze(1)
        gains = gains + _PRIOR_AFTER_MATCH * prior - self._prior(self.counts[labels])
        return logits.index_put((rows, labels), gains.to(logits), accumulate=True)

    def _prior(self, counts: Tensor) -> Tensor:
        return ((counts + _UNSEEN_COUNT) / (self.records - counts + 1)).log()

    def _pad_to_all_labels(self, values: Tensor) -> Tensor:
        return functional.pad(values, (0, len(self.counts) - values.shape[-1]))


def _rows_or_zeros(table: Tensor, labels: Tensor) -> Tensor:
    if not len(table):
        return table.new_zeros(*labels.shape, table.shape[1])
    return functional.embedding(labels.clamp(max=len(table) - 1), table) * (labels < len(table))[..., None]


def multilabel_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Binary cross-entropy, summed over the headings and averaged over the documents."""
    total = functional.binary_cross_entropy_with_logits(logits, targets.to(logits), reduction="sum")
    return total / len(targets)
