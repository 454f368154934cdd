"""A random sample of a stream, which holds none of its items in memory."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

import numpy as np

from medkeys.arrays.types import Mask
from medkeys.records import Record
from medkeys.system.spool import Spool

logger = logging.getLogger(__name__)

Item = TypeVar("Item")


@dataclass(frozen=True)
class StreamSample(Generic[Item]):
    """The chosen items of a stream, in its order. They can be iterated again as the stream can."""

    items: Iterable[Item]
    is_chosen: Mask  # [items]

    @classmethod
    def draw(cls, items: Iterable[Item], count: int, size: int, seed: int) -> Self:
        """`size` of the stream's `count` items, each as likely as any other."""
        return cls(items, np.random.default_rng(seed).permutation(count) < size)

    def __iter__(self) -> Iterator[Item]:
        return itertools.compress(self.items, self.is_chosen)


def count_records(records: Iterable[Record]) -> int:
    """The number of records. They are read only if the stream does not know it."""
    return len(records) if isinstance(records, Sized) else sum(1 for _ in records)


def at_most(records: Iterable[Record], max_records: int | None, seed: int) -> Iterable[Record]:
    """The records, or with a notice a sample of them if they are more than the setting `max_records`."""
    if max_records is None:
        return records
    if (count := count_records(records)) <= max_records:
        return records
    logger.warning(f"Learning from a random {max_records:,} of the {count:,} records, which is `max_records`")
    return Spool(StreamSample.draw(records, count, max_records, seed))  # so no later pass reads them all
