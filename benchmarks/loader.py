"""The records a second that the data loader alone delivers to each kind of neural network.

The batches are shuffled, tokenized and prepared as in training, and then thrown away. The clock's figure
needs a free core for each worker. The CPU figures do not: the training process's is the most that any number
of workers can deliver.
"""

import argparse
import itertools
import resource
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from medkeys.families.interface import TrainingData
from medkeys.families.keyphrases.centrality_crf.model import CentralityCrf, LabelledRecord
from medkeys.families.keyphrases.centrality_crf.settings import CrfSettings
from medkeys.families.mesh.backbone.inventory import Inventory
from medkeys.families.mesh.transformer.model import LabelAttention, TransformerSettings
from medkeys.families.neural.batches import bucketed
from medkeys.families.neural.loader import prefetched
from medkeys.families.neural.settings import NeuralSettings
from medkeys.families.neural.weights import open_encoder
from medkeys.formats.reading import read
from medkeys.records import Record
from medkeys.system.spool import Spool
from medkeys.text.tokens import tokenize
from medkeys.vocabulary.reading import read_vocabulary

Prepare = Callable[[list[Record]], Any]


def for_keyphrases(settings: CrfSettings, data: TrainingData) -> Prepare:
    model = CentralityCrf.untrained(settings, data)
    return lambda records: model.prepare(list(map(LabelledRecord, records)))


def for_mesh(settings: TransformerSettings, data: TrainingData) -> Prepare:
    inventory = Inventory.count(data.train, data.vocabulary, settings.max_stems)
    inventory = inventory.with_thesaurus(data.train, data.vocabulary)
    network = LabelAttention(open_encoder(settings, data), inventory, settings)
    return lambda records: network.prepare(list(map(tokenize, records)))


def seconds() -> tuple[float, float, float]:
    """By the clock, of this process's CPU, and of its ended workers'."""
    return time.perf_counter(), time.process_time(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(name: str, prepare: Prepare, records: Spool, settings: NeuralSettings, workers: int) -> None:
    batches = bucketed(
        records,
        lambda record: len(record.title) + len(record.abstract),
        batch_size=settings.batch_size,
        buffer_size=settings.shuffle_records,
        seed="0",
    )
    prepare([records[0]])  # compiles
    before = seconds()
    for _ in prefetched(batches, prepare, workers):
        pass
    spent = (end - start for start, end in zip(before, seconds(), strict=True))
    cells = (f"{len(records) / each:,.0f}" if each else "" for each in spent)
    print(f"| {name} | {workers} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keyphrases", type=Path, required=True, help="records with author keywords")
    parser.add_argument("--mesh", type=Path, required=True, help="records with headings")
    parser.add_argument("--vocabulary", type=Path, required=True, help="MeSH")
    parser.add_argument("--records", type=int, default=3000)
    parser.add_argument("--workers", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    vocabulary = read_vocabulary(options.vocabulary)
    print("| Network | Workers | Records a second | A CPU second of the training process | Of the workers |")
    print("|---|---|---|---|---|")
    for name, make, settings, path in (
        ("Keyphrases", for_keyphrases, CrfSettings(), options.keyphrases),
        ("MeSH", for_mesh, TransformerSettings(), options.mesh),
    ):
        labelled = (vocabulary.resolve(each) for each in read(path) if isinstance(each, Record))
        records = Spool(itertools.islice(labelled, options.records))
        prepare = make(settings, TrainingData(records, [], vocabulary))
        for workers in options.workers:
            measure(name, prepare, records, settings, workers)


if __name__ == "__main__":
    main()
