"""The headings and stems that a network has rows for. A label is a heading's place in falling frequency."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from medkeys.arrays.hashing import KeyIndex
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Ints
from medkeys.families.mesh.matching.thesaurus import Thesaurus
from medkeys.families.sampling import StreamSample, count_records
from medkeys.records import Record
from medkeys.system.progress import track
from medkeys.text.terms import TermMatcher
from medkeys.text.tokens import stable_hash, tokenize
from medkeys.vocabulary.descriptors import Vocabulary

# A rarer heading or stem gets no weights of its own, so training meets the case of an unseen one.
_MIN_RECORDS = 2
_MAX_COUNTED = 3_000_000
_THESAURUS_RECORDS = 30_000


def journal_key(record: Record) -> int:
    """The record's journal as a stem that no word has. That of a missing journal is never counted."""
    return stable_hash(f"journal {record.journal.casefold()}")


@dataclass(frozen=True)
class Inventory(Stored):
    """The label set, which is the whole vocabulary, and the stems that have embeddings of their own."""

    uis: list[str]
    names: list[str]
    counts: Ints  # [labels]: the training records that had each heading
    records: int
    matcher: TermMatcher
    stems: KeyIndex  # and journals
    thesaurus: Thesaurus | None = None

    FILES = file_names("uis", "names", "counts", "records", "matcher", "stems", "thesaurus")

    @classmethod
    def count(
        cls, records: Iterable[Record], vocabulary: Vocabulary, max_stems: int, earlier: Self | None = None
    ) -> Self:
        """Count the records' headings and stems. What `earlier` had learnt keeps a row in any case."""
        headings, stems, total = Counter[str](), Counter[int](), 0
        for record in track(records, "Counting words and headings"):
            total += 1
            headings.update(heading.ui for heading in record.mesh)
            stems.update(np.unique(tokenize(record).stems).tolist())
            if record.journal:
                stems[journal_key(record)] += 1
            if len(stems) > _MAX_COUNTED:
                stems = Counter(dict(stems.most_common(_MAX_COUNTED // 2)))
        if earlier:
            # The larger count and not the sum, because one snapshot holds much of the one before.
            total = max(total, earlier.records)
            labels = earlier.labels_in(vocabulary)
            headings |= Counter({ui: earlier.counts.item(label) for ui, label in labels.items()})
            stems.update(dict.fromkeys(earlier.stems.keys.tolist(), _MIN_RECORDS))
        descriptors = sorted(vocabulary, key=lambda each: -headings[each.ui])
        kept = [stem for stem, seen in stems.most_common(max_stems) if seen >= _MIN_RECORDS]
        return cls(
            uis=[each.ui for each in descriptors],
            names=[each.name for each in descriptors],
            counts=np.array([headings[each.ui] for each in descriptors], np.int64),
            records=total,
            matcher=TermMatcher.build(descriptors),
            stems=KeyIndex(np.array(kept, np.int64)),
        )

    def with_thesaurus(self, records: Iterable[Record], vocabulary: Vocabulary) -> Self:
        """The inventory with a thesaurus. A sample of the records gives that its words and abbreviations."""
        texts = list(StreamSample.draw(records, count_records(records), _THESAURUS_RECORDS, seed=0))
        return replace(self, thesaurus=Thesaurus.build(vocabulary, texts))

    def __len__(self) -> int:
        return len(self.uis)

    @cached_property
    def labels(self) -> dict[str, int]:
        """The label of each UI."""
        return {ui: label for label, ui in enumerate(self.uis)}

    @cached_property
    def thesaurus_labels(self) -> Ints:
        """Our label for each of the thesaurus's, which keeps the vocabulary's order."""
        return np.array([self.labels[ui] for ui in self.thesaurus.uis] if self.thesaurus else [], np.int64)

    @property
    def learnt(self) -> int:
        """How many headings have weights of their own. They are the first."""
        return int(np.count_nonzero(self.counts >= _MIN_RECORDS))

    def labels_in(self, later: Vocabulary) -> dict[str, int]:
        """Our labels by their UIs in a later MeSH. Of headings that were merged, the most frequent stands."""
        found: dict[str, int] = {}
        for label, (ui, name) in enumerate(zip(self.uis, self.names, strict=True)):
            if descriptor := later.find(ui, name):
                found.setdefault(descriptor.ui, label)
        return found
