"""How many of a collection's records have each heading and keyphrase: by NLM, by us, and in their text."""

import json
import tempfile
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from medkeys.arrays.hashing import KeyIndex, run_keys
from medkeys.arrays.types import Ints
from medkeys.records import Record, Result
from medkeys.text.batch import Batch, in_batches
from medkeys.text.lemmas import phrase_lemma
from medkeys.text.splitting import split_words
from medkeys.text.terms import TermMatcher
from medkeys.text.tokenizer import word_keys
from medkeys.text.tokens import tokenize_all
from medkeys.vocabulary.descriptors import Descriptor, Vocabulary


class HeadingCount(NamedTuple):
    """Numbers of records, for a heading."""

    ui: str
    name: str
    nlm: int  # that came with it
    predicted: int
    in_text: int  # whose title or abstract has its name or an entry term


class KeyphraseCount(NamedTuple):
    """Numbers of records, for a keyphrase in any of its spellings."""

    text: str
    authors: int  # that came with it as a keyword
    predicted: int
    in_text: int


class TagSummary(NamedTuple):
    """A collection's headings and keyphrases, the most frequent first."""

    records: int
    indexed: int  # the records that came with headings
    headings: list[HeadingCount]
    keyphrases: list[KeyphraseCount]

    def to_dict(self) -> dict[str, Any]:
        """The counts as `medkeys tag --summary` prints them. A term's `records` repeats `predicted`."""
        return {
            "records": self.records,
            "indexed": self.indexed,
            "keyphrases": [each._asdict() | {"records": each.predicted} for each in self.keyphrases],
            "mesh": [each._asdict() | {"records": each.predicted} for each in self.headings],
        }

    def table(self) -> list[list[str | int]]:
        """The counts for a spreadsheet. The first row names the columns."""
        rows: list[list[Any]] = [
            ["Kind", "Term", "UI", "Indexed by NLM", "Author keyword", "Predicted", "In the text"]
        ]
        rows += [["heading", name, ui, nlm, "", *others] for ui, name, nlm, *others in self.headings]
        rows += [["keyphrase", text, "", "", *others] for text, *others in self.keyphrases]
        return rows


class TagCounts:
    """Running counts of a collection's labels and results. The texts wait on disk for the last term."""

    def __init__(self) -> None:
        self._records = 0
        self._predicted_headings = Counter[tuple[str, str]]()  # by UI and name
        self._spellings = defaultdict[str, Counter[str]](Counter)  # of the predicted keyphrases, by key
        self._keywords = Counter[str]()  # by key
        self._spool = tempfile.TemporaryFile("w+")  # noqa: SIM115 - it lives as long as we do
        weakref.finalize(self, self._spool.close)

    def add(self, record: Record, result: Result) -> None:
        """Count one record with its result."""
        self._records += 1
        self._predicted_headings.update((each.ui, each.name) for each in result.mesh)
        for key, text in {phrase_lemma(each.text): each.text for each in result.keyphrases[::-1]}.items():
            self._spellings[key][text] += 1
        self._keywords.update(set(map(phrase_lemma, record.keywords)))
        headings = [(each.ui, each.name) for each in record.mesh]
        print(json.dumps([record.title, record.abstract, headings]), file=self._spool)

    def summary(self, vocabulary: Vocabulary) -> TagSummary:
        """The counts. `vocabulary` brings NLM's headings to the models' year, and has their entry terms."""

        def descriptor(ui: str, name: str) -> Descriptor:
            return vocabulary.find(ui, name) or Descriptor(ui, name)

        by_nlm, predicted, indexed = Counter[Descriptor](), Counter[Descriptor](), 0
        for *_, given in self._spooled():
            by_nlm.update({descriptor(*each) for each in given})
            indexed += bool(given)
        for heading, count in self._predicted_headings.items():
            predicted[descriptor(*heading)] += count
        descriptors = list(by_nlm | predicted)
        texts = [each.most_common(1)[0][0] for each in self._spellings.values()]
        named, phrased = self._in_text(descriptors, texts)
        headings = (
            HeadingCount(each.ui, each.name, by_nlm[each], predicted[each], in_text)
            for each, in_text in zip(descriptors, named, strict=True)
        )
        keyphrases = (
            KeyphraseCount(text, self._keywords[key], spellings.total(), in_text)
            for (key, spellings), text, in_text in zip(self._spellings.items(), texts, phrased, strict=True)
        )
        return TagSummary(
            records=self._records,
            indexed=indexed,
            headings=sorted(
                headings, key=lambda each: (-max(each.nlm, each.predicted), each.name.casefold())
            ),
            keyphrases=sorted(keyphrases, key=lambda each: (-each.predicted, -each.in_text, each.text)),
        )

    def _spooled(self) -> Iterator[Any]:
        self._spool.seek(0)
        return map(json.loads, self._spool)

    def _in_text(self, descriptors: list[Descriptor], phrases: list[str]) -> tuple[list[int], list[int]]:
        """How many texts name each descriptor, and how many have each phrase."""
        matcher, words = TermMatcher.build(descriptors), list(map(split_words, phrases))
        sizes = np.array(list(map(len, words)), np.int64)
        lemmas, forms = word_keys(chain.from_iterable(words))
        keys = KeyIndex(
            run_keys(np.where(np.repeat(sizes == 1, sizes), lemmas, forms), sizes.cumsum() - sizes, sizes)
        )
        named, phrased = np.zeros(len(descriptors), int), np.zeros(len(phrases), int)
        for records in in_batches(Record(title=title, abstract=text) for title, text, _ in self._spooled()):
            batch = Batch(tokenize_all(records))
            matches = matcher.find(batch)
            exact = matches.only(matches.is_exact)
            _count_once(named, batch.owners[exact.first], exact.descriptors)
            lemmas, forms = word_keys(word for document in batch.documents for word in document.words)
            for length in set(sizes.tolist()):
                first = np.flatnonzero(batch.positions + length <= batch.lengths[batch.owners])
                first = first[batch.in_title[first] == batch.in_title[first + length - 1]]
                rows = keys.rows(
                    run_keys(lemmas if length == 1 else forms, first, np.full(len(first), length))
                )
                _count_once(phrased, batch.owners[first[rows >= 0]], rows[rows >= 0])
        return named.tolist(), phrased.tolist()


def _count_once(counts: Ints, owners: Ints, terms: Ints) -> None:
    """Add one to a term's count for each document that has it."""
    np.add.at(counts, np.unique(np.column_stack([owners, terms]), axis=0)[:, 1], 1)
