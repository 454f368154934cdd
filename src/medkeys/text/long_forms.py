"""A batch's definitions as arrays, and the batch with each abbreviation read as its long form."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from medkeys.arrays.groups import expand_ranges
from medkeys.arrays.hashing import KeyIndex, combine, run_keys
from medkeys.arrays.types import Ints, Mask
from medkeys.text.abbreviations import find_definitions
from medkeys.text.batch import Batch
from medkeys.text.splitting import runs

_OF_THE_WORD = ("stems", "roots", "forms", "lemmas", "endings", "shapes")


class Definitions(NamedTuple):
    """Abbreviations and their long forms, as runs of a batch's tokens. Shapes: (definitions,)."""

    short_first: Ints
    short_stop: Ints
    long_first: Ints
    long_stop: Ints

    @classmethod
    def find(cls, batch: Batch) -> Self:
        """Those of all documents."""
        rows = [
            (offset + short.start, offset + short.stop, offset + long.start, offset + long.stop)
            for document, offset in zip(batch.documents, batch.offsets.tolist(), strict=True)
            for short, long in find_definitions(document)
        ]
        return cls(*np.array(rows, np.int64).reshape(-1, 4).T)

    def only(self, kept: Mask | Ints) -> "Definitions":
        """A subset of the definitions."""
        return Definitions(*(np.asarray(each[kept]) for each in self))


def with_long_forms(batch: Batch, definitions: Definitions) -> Batch:
    """The batch with the tokens of its long form, at its own offsets, in place of each abbreviation."""
    first, stop, used = _uses(batch, definitions)
    # Each old token gives way to a run of tokens: itself, a long form, or none.
    sources, counts, ends = np.arange(len(batch.ends)), np.ones_like(batch.ends), batch.ends.copy()
    counts[expand_ranges(first, stop - first)[0]] = 0
    sources[first], counts[first] = used.long_first, used.long_stop - used.long_first
    ends[first] = ends[stop - 1]
    tokens, replaced = expand_ranges(sources, counts)
    arrays: dict[str, Any] = {name: getattr(batch, name)[tokens] for name in _OF_THE_WORD} | {
        "starts": batch.starts[replaced],
        "ends": ends[replaced],
        "gaps": batch.gaps[np.where(tokens == sources[replaced], replaced, tokens)],
    }
    words = np.array([word for each in batch.documents for word in each.words], object)[tokens].tolist()
    bounds = np.searchsorted(replaced, np.r_[batch.offsets, len(ends)])
    title_lengths = np.searchsorted(replaced, batch.offsets + batch.title_lengths) - bounds[:-1]
    documents = []
    for document, own, in_title in zip(batch.documents, runs(bounds.tolist()), title_lengths, strict=True):
        own_arrays = {name: array[own] for name, array in arrays.items()}
        documents.append(replace(document, words=words[own], title_length=int(in_title), **own_arrays))
    return Batch(documents)


def _uses(batch: Batch, definitions: Definitions) -> tuple[Ints, Ints, Definitions]:
    """The runs of tokens that are an abbreviation and overlap no earlier one, with their definitions."""
    words = combine(batch.lemmas, batch.owners)
    rows = KeyIndex(words[definitions.short_first]).rows(words)
    first = np.flatnonzero(rows >= 0)
    used = definitions.only(rows[first])
    lengths = used.short_stop - used.short_first
    stop = np.minimum(first + lengths, len(words))
    is_same = run_keys(words, first, stop - first) == run_keys(words, used.short_first, lengths)
    kept = is_same & (first >= np.maximum.accumulate(np.r_[0, stop * is_same])[:-1])
    return first[kept], stop[kept], used.only(kept)
