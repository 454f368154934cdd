"""From records to a saved model, the same way for every family."""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from medkeys.errors import InputError
from medkeys.families.interface import TrainingData
from medkeys.families.table import Family, family_named
from medkeys.models.manifest import (
    CORRECTIONS,
    FORMAT_VERSION,
    MANIFEST,
    SUPPLEMENT,
    Manifest,
    TrainingSet,
)
from medkeys.models.metrics.headline import headline_scores
from medkeys.models.metrics.thresholds import best_threshold, cut_at
from medkeys.models.saved import HEADING_COUNTS, VOCABULARY, WEIGHTS, SavedModel
from medkeys.models.supplement import Supplement
from medkeys.models.tagger import Tagger
from medkeys.records import MAX_TEXT_LENGTH, Record, Task
from medkeys.system.files import whole_folder
from medkeys.system.garbage import rare_collections
from medkeys.system.progress import track
from medkeys.system.ranks import is_main_process
from medkeys.system.spool import Spool
from medkeys.text.tokens import TOKENIZER_VERSION
from medkeys.vocabulary.descriptors import Vocabulary

logger = logging.getLogger(__name__)

LABELS = {"keyphrases": "author keywords", "mesh": "MeSH headings"}

_UNUSED = {
    "start_from": "a model to start from (--start-from): only neural families and ensembles do.\n"
    "To adapt a MeSH model to your records, run `medkeys learn FILE --model MODEL --out DIR`.",
    "vectors": "word vectors (--vectors).\n"
    "They are for namedkeys, or for a neural family with --set encoder=pmcvec and no model to start from.",
    "unlabelled": "unlabelled records (--unlabelled).\n"
    "They are for MeSH families, namedkeys and self-training.",
}


@dataclass(frozen=True)
class _UsableRecords:
    """The records that have text, are not retracted and pass `wanted`, with their headings resolved."""

    records: Iterable[Record]
    vocabulary: Vocabulary
    wanted: Callable[[Record], bool]

    def __iter__(self) -> Iterator[Record]:
        for record in self.records:
            if is_usable(record):
                resolved = self.vocabulary.resolve(record)
                if self.wanted(resolved):
                    yield resolved


def train_model(family_name: str, overrides: Mapping[str, Any], data: TrainingData, out: Path) -> Manifest:
    """Train a family, choose its threshold and score it on dev, and save it. `out` appears only complete.

    `data` may hold any records: those that the family cannot learn from are left out.
    Under `torchrun` or `srun`, every process but the main one ends here when its share is done.
    """
    family = family_named(family_name)
    settings = family.settings(overrides)
    # The pipeline offers its unlabelled records to every family.
    check_inputs(family, overrides, vectors=data.vectors, start_from=data.start_from)
    if data.start_from and (data.start_from / CORRECTIONS).exists():
        raise InputError(
            f"Training would lose what {data.start_from} got from `medkeys learn`. "
            "Start from the model that it was made from."
        )
    check_replaceable(out)
    data, training_set, heading_counts = _prepare(family, data)
    if not is_main_process():
        family.model_type().train(settings, replace(data, log=lambda _metrics, _step: None))
        raise SystemExit(0)
    logger.info(f"{family.name}: training on {training_set.records:,} records")
    model = family.model_type().train(settings, data)
    supplement = Supplement.train(data) if family.task == "mesh" else None
    dev = list(data.dev)
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        family=family.name,
        task=family.task,
        settings=settings.model_dump(mode="json"),
        data=training_set,
        mesh_year=data.vocabulary.year,
        tokenizer_version=TOKENIZER_VERSION,
        threshold=0.0,
        dev_scores={},
    )
    if dev:
        manifest = manifest.model_copy(update=_on_dev(SavedModel(out, manifest, model), dev))
    with whole_folder(out) as folder:
        (folder / WEIGHTS).mkdir()
        model.save(folder / WEIGHTS)
        data.vocabulary.without_concepts().save(folder / VOCABULARY)
        if family.task == "mesh":
            (folder / HEADING_COUNTS).write_text(json.dumps(heading_counts, sort_keys=True))
        if supplement:
            supplement.save(folder / SUPPLEMENT)
        return manifest.seal(folder)


def check_inputs(family: Family, overrides: Mapping[str, Any], **inputs: object) -> None:
    """Refuse any of `unlabelled`, `vectors` and `start_from` that is given and would not be used."""
    used = family.settings(overrides).optional_inputs(has_start=inputs.get("start_from") is not None)
    if family.task == "mesh":
        used.add("unlabelled")  # for their publication types
    for name, value in inputs.items():
        if value is not None and name not in used:
            raise InputError(f"{family.name} would not use {_UNUSED[name]}")


def check_replaceable(out: Path) -> None:
    """Refuse to put a model in the place of anything but a model or an empty folder."""
    if out.exists() and (not out.is_dir() or (any(out.iterdir()) and not (out / MANIFEST).exists())):
        raise InputError(f"{out} exists and is not a model folder, so it stays. Choose another folder.")


def is_usable(record: Record) -> bool:
    """Whether the record has text within the limit, and is not retracted."""
    text = record.title + record.abstract
    return not record.retracted and len(text) <= MAX_TEXT_LENGTH and any(map(str.isalnum, text))


def text_hash(record: Record) -> str:
    """What tells records apart, and orders them at random. Ids cannot: files number theirs from 1."""
    return hashlib.sha256(json.dumps([record.title, record.abstract]).encode()).hexdigest()[:16]


def is_labelled(record: Record, task: Task) -> bool:
    """Whether the record has the labels that a model of this task learns from."""
    return bool(record.keywords if task == "keyphrases" else record.mesh)


@rare_collections()
def _prepare(family: Family, data: TrainingData) -> tuple[TrainingData, TrainingSet, Counter[str]]:
    """`data` cut down to what the family can learn from, with no dev record in train or in the pool."""
    task, vocabulary = family.task, data.vocabulary
    if task == "mesh" and not vocabulary:
        vocabulary = vocabulary.with_headings(each for record in data.train for each in record.mesh)
    dev = list(_UsableRecords(data.dev, vocabulary, lambda record: is_labelled(record, task)))
    if not dev and family.supervised:
        raise InputError(f"No dev record has both text and {LABELS[task]}, which {family.name} needs.")
    dev_texts = {text_hash(record) for record in dev}

    def may_train(record: Record) -> bool:
        return text_hash(record) not in dev_texts and (is_labelled(record, task) or not family.supervised)

    survey, usable = _Survey(), _UsableRecords(data.train, vocabulary, may_train)
    train = Spool(map(survey.add, track(usable, "Reading training records")))
    training_set, heading_counts = survey.training_set(), survey.heading_counts
    if not training_set.records:
        wanted = f"both text and {LABELS[task]}" if family.supervised else "text"
        raise InputError(f"No training record outside dev has {wanted}, which {family.name} needs.")
    if task == "mesh" and not any(ui in vocabulary for ui in heading_counts):
        given, known = next(iter(train)).mesh[0], next(iter(vocabulary))
        raise InputError(
            f"None of the training headings, such as '{given.name or given.ui}', is in the vocabulary, which "
            f"begins with '{known.name}' ({known.ui}).\nName their own vocabulary with --vocabulary."
        )
    unlabelled = data.unlabelled
    if unlabelled is not None:
        unlabelled = _UsableRecords(unlabelled, vocabulary, lambda record: text_hash(record) not in dev_texts)
    data = replace(data, train=train, dev=dev, vocabulary=vocabulary, unlabelled=unlabelled)
    return data, training_set, heading_counts


class _Survey:
    """What a model says of its training records, gathered as they pass."""

    def __init__(self) -> None:
        self.heading_counts = Counter[str]()  # records, by UI
        self._digest, self._years = hashlib.sha256(), Counter[int | None]()

    def add(self, record: Record) -> Record:
        self._digest.update(json.dumps(record.to_dict()).encode())
        self._years[record.year] += 1
        self.heading_counts.update([heading.ui for heading in record.mesh if heading.ui])
        return record

    def training_set(self) -> TrainingSet:
        years = sorted(year for year in self._years if year is not None)
        cumulative = np.cumsum([self._years[year] for year in years])
        return TrainingSet(
            fingerprint=self._digest.hexdigest(),
            records=self._years.total(),
            first_year=min(years, default=None),
            last_year=max(years, default=None),
            bulk_year=years[np.argmax(cumulative >= 0.9 * cumulative[-1])] if years else None,
        )


@rare_collections()
def _on_dev(saved: SavedModel, dev: list[Record]) -> dict[str, Any]:
    """The manifest's threshold and scores, from one pass over dev."""
    task, results = saved.manifest.task, Tagger([saved]).tag(dev, threshold=0.0)
    threshold = best_threshold(dev, results) if task == "mesh" else 0.0
    kept = [cut_at(threshold, result) for result in results]
    return {"threshold": threshold, "dev_scores": headline_scores(task, dev, kept)}
