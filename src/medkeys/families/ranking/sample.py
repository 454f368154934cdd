"""The training records of a ranker: on disk, in a random order, and cut into folds, shards and batches."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from medkeys.arrays.types import Ints
from medkeys.records import Record
from medkeys.system.progress import track
from medkeys.system.spool import Spool
from medkeys.text.batch import Batch, in_batches
from medkeys.text.tokenizer import Tokenizer

logger = logging.getLogger(__name__)


class Shard(NamedTuple):
    """Some of a sample's records in memory: one task for a worker process."""

    rows: Ints
    records: list[Record]

    def batches(self, tokenizer: Tokenizer) -> Iterator[tuple[Ints, Batch]]:
        """Each batch with its records' rows."""
        return _batches(self.rows, self.records, tokenizer)


@dataclass(frozen=True)
class Sample:
    """Records by row. They are tokenized again at each pass, as tokens take ten times the room."""

    spool: Spool
    places: Ints  # (records,): each row's place in the spool
    tokenizer: Tokenizer = field(default_factory=Tokenizer)

    @classmethod
    def draw(cls, records: Iterable[Record], limit: int, seed: int) -> "Sample":
        """Up to `limit` of the records, shuffled."""
        spool = records if isinstance(records, Spool) else Spool(records)
        if len(spool) > limit:
            logger.warning(f"Sampled {limit:,} of the {len(spool):,} records, which is `max_records`")
        return cls(spool, np.random.default_rng(seed).permutation(len(spool))[:limit])

    def __len__(self) -> int:
        return len(self.places)

    def records(self, rows: Ints | None = None) -> Iterator[Record]:
        """The records in some rows, or all."""
        return map(self.spool.__getitem__, (self.places if rows is None else self.places[rows]).tolist())

    def pickled(self, rows: Ints) -> list[bytes]:
        """The records in some rows, for a worker to unpickle."""
        return list(map(self.spool.pickled, self.places[rows].tolist()))

    def first(self, count: int) -> "Sample":
        """A smaller sample, whose records have the same rows."""
        return replace(self, places=self.places[:count])

    def shard(self, rows: Ints) -> Shard:
        """The records in some rows, read into memory."""
        return Shard(rows, list(self.records(rows)))

    def batches(self, rows: Ints | None = None, label: str = "") -> Iterator[tuple[Ints, Batch]]:
        """Each batch with its records' rows. With a `label`, it shows progress."""
        rows = np.arange(len(self)) if rows is None else rows
        records = self.records(rows)
        return _batches(rows, track(records, label, len(rows)) if label else records, self.tokenizer)

    def folds(self, count: int, limit: int) -> list[Ints]:
        """The rows of up to `count` equal folds, which together hold at most `limit` records."""
        size = -(-len(self) // count)
        rows = np.arange(len(self) if len(self) <= limit else limit - limit % size or limit)
        return [rows[start : start + size] for start in range(0, len(rows), size)]


def _batches(rows: Ints, records: Iterable[Record], tokenizer: Tokenizer) -> Iterator[tuple[Ints, Batch]]:
    for some in in_batches(records):
        yield rows[: len(some)], tokenizer.tokenize(some)
        rows = rows[len(some) :]
