"""A training's finished steps, kept on disk: they need no memory, and a killed run goes on from them."""

import hashlib
import logging
import pickle
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Generic, Self, TypeVar

import numpy as np

from medkeys.arrays.stored import Stored
from medkeys.arrays.types import Ints
from medkeys.families.interface import MetricsCallback, Settings, TrainingData
from medkeys.families.ranking.sample import Sample, Shard
from medkeys.system.files import whole_folder
from medkeys.system.garbage import rare_collections
from medkeys.system.processes import map_in_processes
from medkeys.system.progress import track

logger = logging.getLogger(__name__)

Result = TypeVar("Result", bound=Stored)
Part = TypeVar("Part", bound=Stored)

_SHARD_RECORDS = 2_000
_MIN_SHARDS_FOR_WORKERS = 4  # a worker takes seconds to start
_MIN_RECORDS_TO_RESUME = 50_000  # fewer train in minutes
_SHARDS_BETWEEN_REPORTS = 50
_FILE_COUNT = "files.txt"


@dataclass(frozen=True)
class ShardResults(Generic[Result]):
    """One result for each shard, in order. Every pass reads them from disk again."""

    kind: type[Result]
    folders: list[Path]

    def __iter__(self) -> Iterator[Result]:
        return map(self.kind.restore, self.folders)

    def part(self, field: str, kind: type[Part]) -> "ShardResults[Part]":
        """One field of each result."""
        return ShardResults(kind, [folder / self.kind.FILES[field] for folder in self.folders])


@dataclass
class Steps:
    """A folder of finished steps, by name. `report` lets the pipeline copy them to the store."""

    folder: Path
    report: MetricsCallback = lambda _metrics, _step: None

    @classmethod
    @contextmanager
    def open(cls, data: TrainingData, settings: Settings, *samples: Sample) -> Iterator[Self]:
        """A long training's steps lie with its checkpoints, where those of other inputs are removed."""
        if not data.checkpoints or len(samples[0]) < _MIN_RECORDS_TO_RESUME:
            with tempfile.TemporaryDirectory(prefix="medkeys-steps-") as folder:
                yield cls(Path(folder))
            return
        vocabulary = list(data.vocabulary), data.vocabulary.concepts.text
        inputs = repr((version("medkeys"), settings, [sample.spool.digest for sample in samples], vocabulary))
        own = data.checkpoints / f"steps-{hashlib.sha256(inputs.encode()).hexdigest()[:16]}"
        for other in set(data.checkpoints.glob("steps-*")) - {own}:
            shutil.rmtree(other)
        if own.exists():
            logger.info(f"Going on from the steps that were finished in {data.checkpoints}")
        yield cls(own, data.log)

    def once(self, name: str, kind: type[Result], compute: Callable[[], Result]) -> Result:
        """The step's result, with its large arrays mapped from disk. It is computed unless it was before."""
        if not _is_whole(self.folder / name):
            _save(compute(), self.folder / name)
            self._report()
        return kind.restore(self.folder / name)

    def map_shards(
        self,
        label: str,
        kind: type[Result],
        function: Callable[[Shard], Result],
        sample: Sample,
        rows: Ints | None = None,
    ) -> ShardResults[Result]:
        """A function's results for the sample's rows, or all, computed on every core.

        `label` is shown with the progress, and is the step's name. The function must be picklable.
        """
        rows = np.arange(len(sample)) if rows is None else rows
        name = label.lower().replace(" ", "-")
        shards = {
            self.folder / f"{name}-{start}": rows[start : start + _SHARD_RECORDS]
            for start in range(0, len(rows), _SHARD_RECORDS)
        }
        missing = [folder for folder in shards if not _is_whole(folder)]
        run = map_in_processes if len(missing) >= _MIN_SHARDS_FOR_WORKERS else map
        tasks = ((shards[folder], sample.pickled(shards[folder])) for folder in missing)
        results = run(partial(_apply, function), tasks)
        for done, result in enumerate(track(results, f"{label}, by shard", len(missing)), 1):
            _save(result, missing[done - 1])
            if done % _SHARDS_BETWEEN_REPORTS == 0:
                self._report()
        return ShardResults(kind, list(shards))

    def _report(self) -> None:
        self.report({}, len(list(self.folder.glob("[!.]*"))))


@rare_collections()
def _apply(function: Callable[[Shard], Result], task: tuple[Ints, list[bytes]]) -> Result:
    rows, pickled = task
    return function(Shard(rows, list(map(pickle.loads, pickled))))


def _save(result: Stored, folder: Path) -> None:
    with whole_folder(folder) as draft:
        result.save(draft)
        (draft / _FILE_COUNT).write_text(str(_count_files(draft) + 1))


def _is_whole(folder: Path) -> bool:
    """A copy from the store lacks files if the run was killed while they were sent there."""
    return (folder / _FILE_COUNT).exists() and (folder / _FILE_COUNT).read_text() == str(_count_files(folder))


def _count_files(folder: Path) -> int:
    return sum(path.is_file() for path in folder.rglob("*"))
