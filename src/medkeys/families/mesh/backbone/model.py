"""The base class of both families: how they start to train, score dev, predict, and are saved."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from medkeys.arrays.types import Ints
from medkeys.errors import InputError
from medkeys.families.interface import Model, TrainingData
from medkeys.families.mesh.backbone.evidence import attended_spans, naming_spans
from medkeys.families.mesh.backbone.initialization import cold_start, warm_start
from medkeys.families.mesh.backbone.inputs import BatchArrays, BatchTensors
from medkeys.families.mesh.backbone.inventory import Inventory
from medkeys.families.mesh.backbone.network import Backbone, PredictedLabels, SettingsT
from medkeys.families.neural import weights
from medkeys.families.neural.devices import device_named
from medkeys.families.neural.training import Phase
from medkeys.records import PredictedHeading, Record
from medkeys.text.tokens import Document, tokenize

_INVENTORY = "inventory"
_DEV_BATCH_SIZE = 64


@dataclass(frozen=True)
class BackboneModel(Model[SettingsT, PredictedHeading]):
    """A MeSH model around a `Backbone`. A family names its `network_type`, and adds `train`."""

    network_type: ClassVar[type[Backbone[Any]]]

    network: Backbone[SettingsT]

    @classmethod
    def untrained_network(cls, settings: SettingsT, data: TrainingData) -> Any:
        """A network of `network_type` with its first weights, from `data.start_from` if there is one."""
        saved = data.start_from / "weights" if data.start_from else None
        if saved and not (saved / _INVENTORY).is_dir():
            raise InputError(
                f"{data.start_from} is no model of this family, so training cannot start from it."
            )
        earlier = Inventory.restore(saved / _INVENTORY) if saved else None
        encoder = weights.open_encoder(settings, data, saved)
        inventory = Inventory.count(data.train, data.vocabulary, settings.max_stems, earlier)
        if settings.term_matches:
            inventory = inventory.with_thesaurus(data.train, data.vocabulary)
        network = cls.network_type(encoder, inventory, settings).to(encoder.device)
        if saved and earlier:
            warm_start(network, weights.saved_tensors(saved), earlier, data.vocabulary)
        else:
            cold_start(network, data.train, data.vocabulary)
        return network

    @torch.no_grad()
    def predict(self, documents: Sequence[Document]) -> list[Iterator[PredictedHeading]]:
        predictions = (
            each
            for inputs in _batches(self.network, documents, self.network.encoder.prediction_batch_size)
            for each in zip(self.network.predict(inputs), inputs.positions, strict=True)
        )
        return [
            self._headings(document, *each) for document, each in zip(documents, predictions, strict=True)
        ]

    def _headings(
        self, document: Document, predicted: PredictedLabels, positions: Ints
    ) -> Iterator[PredictedHeading]:
        labels, scores, evidence = (each.cpu().numpy() for each in predicted)
        inventory = self.network.inventory
        named = naming_spans(document, inventory.thesaurus) if inventory.thesaurus else {}
        for row in np.argsort(-scores, kind="stable").tolist():
            label, score = labels.item(row), round(scores.item(row), 4)
            spans = named.get(inventory.uis[label]) or attended_spans(document, positions, evidence[row])
            yield PredictedHeading(inventory.uis[label], inventory.names[label], score, spans=spans)

    def save(self, folder: Path) -> None:
        self.network.inventory.save(folder / _INVENTORY)
        weights.save_network(self.network, folder)

    @classmethod
    def load(cls, folder: Path, settings: SettingsT, device: str) -> Self:
        network = cls.network_type(
            weights.load_encoder(folder), Inventory.restore(folder / _INVENTORY), settings
        )
        zeros = {name: torch.zeros_like(each) for name, each in network.added_tensors().items()}
        weights.load_network(network, zeros | weights.saved_tensors(folder))
        return cls(network.to(device_named(device)).eval())


def training_phase(
    name: str, network: Backbone[Any], loss: Callable[[BatchTensors], Tensor], data: TrainingData
) -> Phase[Record, BatchArrays]:
    """A phase of training on the streamed records, scored by micro-F1 on dev at the best threshold."""
    dev = sorted(map(tokenize, itertools.islice(data.dev, network.settings.dev_records)), key=len)
    return Phase(
        name=name,
        items=data.train,
        length=lambda record: len(record.title) + len(record.abstract),
        prepare=lambda records: network.prepare(list(map(tokenize, records))),
        loss=lambda arrays: loss(network.on_device(arrays)),
        score=lambda: _dev_scores(network, dev),
    )


def _batches(network: Backbone[Any], documents: Sequence[Document], size: int) -> Iterator[BatchTensors]:
    return (network.inputs(documents[start : start + size]) for start in range(0, len(documents), size))


def _dev_scores(network: Backbone[Any], dev: Sequence[Document]) -> Mapping[str, float]:
    scores, hits = [], []
    for inputs in _batches(network, dev, _DEV_BATCH_SIZE):
        for targets, predicted in zip(inputs.targets(), network.predict(inputs), strict=True):
            scores += predicted.scores.tolist()
            hits += targets[predicted.labels].tolist()
    true_positives = np.r_[0, np.array(hits)[np.argsort(scores)[::-1]].cumsum()]
    f1 = 2 * true_positives / (np.arange(len(true_positives)) + sum(len(each.record.mesh) for each in dev))
    return {"micro_f1": f1.max(), "micro_f1_uncut": f1[-1]}
