"""A network's first weights: from the headings' names, or from an earlier model with another vocabulary."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

from medkeys.families.mesh.backbone.inventory import Inventory
from medkeys.families.mesh.backbone.network import Backbone
from medkeys.families.neural.weights import load_network
from medkeys.records import Record
from medkeys.system.progress import track
from medkeys.text.splitting import split_words
from medkeys.text.tokens import tokenize
from medkeys.vocabulary.descriptors import Descriptor, Vocabulary

_SAMPLE_RECORDS = 300
_NAMES_AT_ONCE = 64
_OTHER_WORDS = 4
_OTHER_WORDS_WEIGHT = 0.5


@torch.no_grad()
def cold_start(network: Backbone[Any], records: Iterable[Record], vocabulary: Vocabulary) -> None:
    """Fit the whitening to a sample of the records, and start each heading from its name."""
    sample = network.inputs([tokenize(record) for record in itertools.islice(records, _SAMPLE_RECORDS)])
    network.words.fit_whitening(torch.cat(network.encoder.encode(sample.pieces))[sample.tokens[sample.mask]])
    _encode_names(network, vocabulary, network.inventory.uis)


@torch.no_grad()
def warm_start(
    network: Backbone[Any], tensors: dict[str, Tensor], earlier: Inventory, vocabulary: Vocabulary
) -> None:
    """Load an earlier network's tensors, moving each row to where its stem or heading now is.

    A heading that replaces another inherits its rows, and a new one starts from its name.
    """
    inventory, earlier_labels = network.inventory, earlier.labels_in(vocabulary)
    labels = torch.tensor([earlier_labels.get(ui, -1) for ui in inventory.uis])
    stems = torch.from_numpy(earlier.stems.rows(inventory.stems.keys))
    stems = torch.cat([torch.tensor([0]), torch.where(stems < 0, -1, stems + 1)])
    rows = {"words.stem_": stems, "headings.own_": labels[: inventory.learnt], "headings.name_": labels}
    moved = {
        name: _take_rows(tensor, indices)
        for prefix, indices in rows.items()
        for name, tensor in tensors.items()
        if name.startswith(prefix)
    }
    counts = {"headings.counts": network.headings.counts}
    load_network(network, network.added_tensors() | tensors | moved | counts)
    names = {ui: earlier.names[label] for ui, label in earlier_labels.items()}
    _encode_names(network, vocabulary, [each.ui for each in vocabulary if names.get(each.ui) != each.name])


def _take_rows(table: Tensor, rows: Tensor) -> Tensor:
    """The rows of a table, with zeros for those that it lacks."""
    padded = torch.cat([table, table.new_zeros(1, *table.shape[1:])])
    return padded[rows.clamp(max=len(table))]


def _encode_names(network: Backbone[Any], vocabulary: Vocabulary, uis: Sequence[str]) -> None:
    """Set name vectors: the mean of the name's words, plus some of the mean of its entry terms' others."""
    records = sorted(
        (_as_record(vocabulary[ui]) for ui in uis), key=lambda each: len(each.title + each.abstract)
    )
    starts = range(0, len(records), _NAMES_AT_ONCE)
    for start in track(starts, "Encoding the names of headings, batches", len(starts)):
        documents = [tokenize(record) for record in records[start : start + _NAMES_AT_ONCE]]
        encoded = network.encoder.encode_together(list(map(network.encoder.tokenize, documents)))
        words = network.words.whiten(torch.cat(encoded))
        sizes = [size for each in documents for size in (each.title_length, len(each) - each.title_length)]
        means = torch.stack([part.sum(0) / max(len(part), 1) for part in torch.split(words, sizes)])
        labels = [network.inventory.labels[each.record.id] for each in documents]
        network.headings.name_vectors[labels] = torch.nn.functional.normalize(
            means[::2] + _OTHER_WORDS_WEIGHT * means[1::2]
        )


def _as_record(descriptor: Descriptor) -> Record:
    """The name as a title, and the commonest other words of the entry terms as an abstract."""
    named = split_words(descriptor.name.casefold())
    words = Counter(split_words(" ".join(descriptor.entry_terms).casefold()))
    others = [word for word, _ in words.most_common() if word not in named]
    return Record(descriptor.ui, descriptor.name, " ".join(others[:_OTHER_WORDS]))
