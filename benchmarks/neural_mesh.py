"""Micro-F1 of the neural MeSH families: by default, around REINFORCE, by frequency, and on part of the data.

Each model is trained once and kept under --out, so a stopped run goes on and a finished one only scores.
It exits 1 if a family's default misses its target.
The CPU minutes are too low if MEDKEYS_FEATURE_CACHE is set.
"""

import argparse
import json
import logging
import random
import sys
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from medkeys.evaluation.evaluation import Evaluation, evaluate
from medkeys.evaluation.folder import EVALUATION, load_evaluation, save_evaluation
from medkeys.evaluation.mesh_scores import FREQUENCY_BINS, by_frequency
from medkeys.families.interface import TrainingData
from medkeys.formats.reading import read
from medkeys.models.metrics.ratios import paired_test
from medkeys.models.saved import SavedModel
from medkeys.models.training import train_model
from medkeys.records import Record
from medkeys.system.progress import show_notices
from medkeys.vocabulary.reading import read_vocabulary

logger = logging.getLogger("medkeys.benchmarks")

TARGETS = {"mesh-transformer": 0.57, "mesh-seq2seq": 0.555}
MOST_CPU_MINUTES = 30
UNCHANGED = {"max_steps": 1, "learning_rate": 1e-12, "reinforce_steps": 0}  # only the threshold is chosen
PUBLISHED = {"preset": "published", "epochs": 10}


class Run(NamedTuple):
    family: str
    settings: dict[str, Any]
    share: float = 1.0  # of the training records
    resumes: str = ""  # the run whose first phase is the same, and need not be repeated
    starts_from: str = ""  # the run whose model it builds on


RUNS = {
    **{family: Run(family, {}) for family in (*TARGETS, "mesh-ranker")},
    "before-reinforce": Run("mesh-seq2seq", {"reinforce_steps": 0}, resumes="mesh-seq2seq"),
    "plain-reinforce": Run("mesh-seq2seq", {"baseline": "none"}, resumes="mesh-seq2seq"),
    "beam-search": Run("mesh-seq2seq", UNCHANGED | {"beam": 4}, starts_from="mesh-seq2seq"),
    "mesh-ensemble": Run("mesh-ensemble", {}, starts_from="mesh-transformer"),
    **{
        f"{family}-{name}": Run(family, {}, share)
        for name, share in (("quarter", 0.25), ("half", 0.5))
        for family in (*TARGETS, "mesh-ranker")
    },
    "embeddings-only": Run("mesh-transformer", {"encoder_layers": 0}),
    "transformer-decoder": Run("mesh-seq2seq", {"architecture": "transformer"}),
    "published": Run("mesh-seq2seq", PUBLISHED),
    "published-before-reinforce": Run(
        "mesh-seq2seq", PUBLISHED | {"reinforce_steps": 0}, resumes="published"
    ),
}
COMPARED = [
    ("mesh-seq2seq", "before-reinforce"),
    ("plain-reinforce", "before-reinforce"),
    ("beam-search", "mesh-seq2seq"),
    ("transformer-decoder", "mesh-seq2seq"),
    ("published", "published-before-reinforce"),
    ("mesh-ensemble", "mesh-ranker"),
]


def records_of(folder: Path, split: str) -> list[Record]:
    return [record for record in read(folder / f"{split}.jsonl.gz") if isinstance(record, Record)]


def log(metrics: Mapping[str, float], step: int) -> None:
    logger.info(f"Step {step:,}: " + ", ".join(f"{name} {value:.4f}" for name, value in metrics.items()))


def cpu_minutes(name: str, out: Path) -> float:
    return float((out / f"{name}.json").read_text()) / 60


def measure(name: str, data: TrainingData, test: list[Record], out: Path) -> Evaluation:
    """Print the run's row of the table."""
    run, model, cost, scored = RUNS[name], out / name, out / f"{name}.json", out / f"{name}.test"
    if not cost.exists():
        records = list(data.train)
        if run.share < 1:
            random.Random(0).shuffle(records)  # the same order each time, so the half holds the quarter
        part = records[: round(run.share * len(records))]
        start = out / run.starts_from if run.starts_from else None
        checkpoints, began = out / f"{run.resumes or name}.checkpoints", time.process_time()
        train_model(
            run.family,
            run.settings,
            replace(data, train=part, checkpoints=checkpoints, start_from=start),
            model,
        )
        cost.write_text(json.dumps(time.process_time() - began))
    saved = SavedModel.open(model)
    if not (scored / EVALUATION).exists():
        save_evaluation(evaluate(saved, test), scored)
    evaluation = load_evaluation(scored)
    low, high = evaluation.main.interval()
    uncut = f"{replace(evaluation, threshold=0).main.value:.3f}" if run.family == "mesh-seq2seq" else ""
    print(
        f"| {name} | {saved.manifest.data.records:,} | {saved.manifest.dev_scores['micro_f1']:.3f} "
        f"| {evaluation.main.value:.3f} | {low:.3f} to {high:.3f} | {uncut} "
        f"| {cpu_minutes(name, out):.1f} | {evaluation.speed:.0f} |",
        flush=True,
    )
    return evaluation


def print_gains(evaluations: Mapping[str, Evaluation]) -> None:
    for after, before in (pair for pair in COMPARED if evaluations.keys() >= set(pair)):
        gain = paired_test(evaluations[after].main, evaluations[before].main)
        print(f"\n{after} less {before}: {gain.value:+.3f} ({gain.low:+.3f} to {gain.high:+.3f})")


def print_bins(evaluations: Mapping[str, Evaluation]) -> None:
    tables = {
        name: by_frequency(each).rows for name, each in evaluations.items() if RUNS[name].family == name
    }
    print(f"\n| Training records | {' | '.join(tables)} |\n|---|{'---|' * len(tables)}")
    for name in FREQUENCY_BINS:
        rows = [table[name] for table in tables.values() if name in table]
        if cells := [f"{row['f1']:.3f} ({row['f1_low']:.3f} to {row['f1_high']:.3f})" for row in rows]:
            print(f"| {name.replace('_', ' ')} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("splits", type=Path, help="a folder with train, dev and test as .jsonl.gz")
    parser.add_argument("--vocabulary", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--run", action="append", choices=list(RUNS), help="all unless told")
    options = parser.parse_args()
    train, dev, test = (records_of(options.splits, split) for split in ("train", "dev", "test"))
    data = TrainingData(train, dev, read_vocabulary(options.vocabulary), log)
    print("| Run | Records | Dev | Test | 95% interval | All emitted | CPU minutes | Tags a CPU second |")
    print("|---|---|---|---|---|---|---|---|")
    evaluations = {name: measure(name, data, test, options.out) for name in options.run or RUNS}
    print_gains(evaluations)
    print_bins(evaluations)
    for family, target in TARGETS.items():
        if family in evaluations and (
            evaluations[family].main.value < target or cpu_minutes(family, options.out) > MOST_CPU_MINUTES
        ):
            sys.exit(f"{family} should reach a micro-F1 of {target} in {MOST_CPU_MINUTES} CPU minutes.")


if __name__ == "__main__":
    show_notices()
    main()
