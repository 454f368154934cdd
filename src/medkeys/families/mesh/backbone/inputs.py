"""A batch of documents as tensors: the words that are kept, the terms that match, and the right headings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from medkeys.arrays.groups import expand_ranges
from medkeys.arrays.hashing import combine, factorize
from medkeys.arrays.types import Array, Ints, Mask
from medkeys.families.mesh.backbone.inventory import Inventory, journal_key
from medkeys.families.mesh.backbone.matches import MatchFeatures, match_features
from medkeys.families.mesh.backbone.settings import BackboneSettings
from medkeys.families.neural.encoders import Encoder, Pieces
from medkeys.text.batch import Batch
from medkeys.text.tokens import Document, Shape, tokenize


class TermMatches(NamedTuple):
    """`MatchFeatures` as tensors."""

    rows: Tensor  # [entries]
    labels: Tensor  # [entries]
    features: Tensor  # [entries, features]


class BatchArrays(NamedTuple):
    """A batch as a loader's worker prepares it. `mask` to `repeats` are [documents, kept words]."""

    pieces: list[Pieces]
    mask: Mask
    tokens: Ints  # places among all words of the batch
    positions: Ints  # places in the document
    in_title: Mask
    stems: Ints  # 0 is an unknown stem
    repeats: Ints  # how often the document has that stem
    journals: Ints  # [documents]: each one's row among the stems
    matches: MatchFeatures
    mentions: Ints  # [3, kept words of matching terms]: each one's document, label and place among the kept
    targets: Ints  # [2, gold headings]: each one's document and label


def batch_arrays(
    documents: Sequence[Document], encoder: Encoder, inventory: Inventory, settings: BackboneSettings
) -> BatchArrays:
    """Tokenize for the encoder, choose the words to keep, and match the terms."""
    documents = [_truncated(document, settings.max_words) for document in documents]
    batch = Batch(documents)
    kept = ~batch.has(Shape.STOP) | settings.stop_words
    kept[batch.offsets] |= np.bincount(batch.owners, kept) == 0  # attention needs a word
    lengths = np.bincount(batch.owners[kept])
    mask = np.arange(lengths.max()) < lengths[:, None]
    tokens = np.zeros(mask.shape, np.int64)
    tokens[mask] = np.flatnonzero(kept)

    matches = inventory.matcher.find(batch)
    if not settings.term_matches:
        matches = matches.only(np.zeros(len(matches.first), bool))
    covered, match_of_word = expand_ranges(matches.first, matches.stop - matches.first)
    covered, match_of_word = covered[kept[covered]], match_of_word[kept[covered]]
    rows = batch.owners[covered]
    columns = kept.cumsum()[covered] - 1 - (lengths.cumsum() - lengths)[rows]
    occurrences = factorize(combine(batch.stems, batch.owners))[0]
    journals = np.array([journal_key(document.record) for document in documents], np.int64)
    targets = [
        (row, inventory.labels[heading.ui])
        for row, document in enumerate(documents)
        for heading in document.record.mesh
        if heading.ui in inventory.labels
    ]
    return BatchArrays(
        pieces=list(map(encoder.tokenize, documents)),
        mask=mask,
        tokens=tokens,
        positions=batch.positions[tokens],
        in_title=batch.in_title[tokens],
        stems=inventory.stems.rows(batch.stems[tokens]) + 1,
        repeats=np.bincount(occurrences)[occurrences[tokens]],
        journals=inventory.stems.rows(journals) + 1,
        matches=match_features(batch, matches, inventory),
        mentions=np.stack([rows, matches.descriptors[match_of_word], columns]),
        targets=np.array(targets, np.int64).reshape(-1, 2).T,
    )


class BatchTensors:
    """`BatchArrays` on a device, for a network with so many `labels`."""

    def __init__(self, arrays: BatchArrays, labels: int, device: torch.device) -> None:
        def tensor(values: Array) -> Tensor:
            return torch.from_numpy(values).to(device)

        self.pieces, self.positions = arrays.pieces, arrays.positions
        self.mask, self.tokens = tensor(arrays.mask), tensor(arrays.tokens)
        self.in_title, self.stems = tensor(arrays.in_title), tensor(arrays.stems)
        self.repeats, self.journals = tensor(arrays.repeats), tensor(arrays.journals)
        self.matches = TermMatches(*map(tensor, arrays.matches))
        self._mentions, self._targets, self._labels = tensor(arrays.mentions), tensor(arrays.targets), labels

    def targets(self) -> Tensor:
        """[documents, labels]: the records' gold headings, for training and for scoring dev."""
        targets = self.mask.new_zeros(len(self.mask), self._labels)
        targets[self._targets.unbind()] = True
        return targets

    def features_of(self, labels: Tensor) -> Tensor:
        """[documents, headings, features]: the matches of each document's `labels`, or zeros."""
        rows, wanted, features = self.matches
        entries, slots = (labels[rows] == wanted[:, None]).nonzero().unbind(1)
        found = features.new_zeros(*labels.shape, features.shape[1])
        found[rows[entries], slots] = features[entries]
        return found

    def mentioned(self, labels: Tensor) -> Tensor:
        """[documents, headings, words]: where the terms of each document's `labels` stand."""
        rows, wanted, columns = self._mentions.unbind()
        entries, slots = (labels[rows] == wanted[:, None]).nonzero().unbind(1)
        found = self.mask.new_zeros(*labels.shape, self.mask.shape[1])
        found[rows[entries], slots, columns[entries]] = True
        return found


def _truncated(document: Document, max_words: int) -> Document:
    if len(document) <= max_words:
        return document
    record, last = document.record, document.span(max_words - 1, max_words)
    if last.field == "title":
        return tokenize(replace(record, title=record.title[: last.end], abstract=""))
    return tokenize(replace(record, abstract=record.abstract[: last.end]))
