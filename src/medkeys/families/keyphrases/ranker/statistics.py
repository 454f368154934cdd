"""How often the training records' phrases and words were author keywords, as counts that can be added up."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from medkeys.arrays.groups import expand_ranges
from medkeys.arrays.hashing import Table, combine, factorize
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Array, Floats, Hashes, Ints, Mask
from medkeys.families.keyphrases.ranker.candidates import Keywords, PhraseCandidates
from medkeys.system.processes import map_in_threads
from medkeys.text.batch import Batch
from medkeys.text.tokens import Gap, Shape

_ROLE_PRIOR = 0.05
_RARE, _RARE_CONTEXT = 4, 6  # times seen
KEYWORD_WORTH = 8  # a use as a keyword tells as much as this many in a text, when only some keys can be kept

# The next four name the columns of the tables, in the order that saved models have them.


class PhraseCounts(NamedTuple):
    """Numbers of records, for a phrase."""

    in_text: Array
    present_keyword: Array  # both in the text and a keyword
    keyword: Array
    delimited: Array  # in the text between punctuation or stop words


class WordCounts(NamedTuple):
    """Counts for a word's stem."""

    in_text: Array  # records
    present_keyword: Array  # records that have it both in the text and in a keyword
    keyword: Array  # occurrences in keywords


class BigramCounts(NamedTuple):
    """Numbers of occurrences, for two adjacent words."""

    total: Array
    inside: Array  # both are in one keyword
    begins: Array  # a keyword begins between them
    ends: Array  # a keyword ends between them


class Roles(NamedTuple):
    """Where a word stands, relative to a keyword and to punctuation or stop words."""

    inside: Array
    begins: Array
    ends: Array
    alone: Array
    precedes: Array
    follows: Array
    after_break: Array
    before_break: Array


# For each table: the most keys that a bounded total keeps, and the worth of its first columns.
_BOUNDS = {
    "contexts": (4_000_000, (1, KEYWORD_WORTH)),
    "phrases": (4_000_000, (1, 0, KEYWORD_WORTH)),
    "bigrams": (3_000_000, (1, KEYWORD_WORTH)),
    "forms": (1_000_000, (1, KEYWORD_WORTH)),
    "stems": (1_000_000, (1, 0, KEYWORD_WORTH)),
    "endings": (1_000_000, (1, KEYWORD_WORTH)),
}


@dataclass(frozen=True)
class KeywordStatistics(Stored):
    """Counts over the training records. Those of a fold can be taken out again."""

    phrases: Table  # `PhraseCounts`
    stems: Table  # `WordCounts`
    forms: Table  # a word's occurrences, then those in each of the `Roles`
    endings: Table  # the same, by a word's ending and shape
    bigrams: Table  # `BigramCounts`
    records: int
    # By `context_keys`: occurrences of phrases in a context, and those that were keywords.
    contexts: Table = field(default_factory=lambda: Table.of(np.empty(0, np.int64), np.empty((0, 2))))

    FILES = file_names("phrases", "stems", "forms", "endings", "records", "contexts", bigrams="pairs")

    @classmethod
    def count(cls, batch: Batch) -> Self:
        """The statistics of one batch."""
        candidates = PhraseCandidates.find(batch)
        is_keyword = candidates.is_keyword()
        first, last = (each[is_keyword[candidates.phrases]] for each in (candidates.first, candidates.last))
        roles, ones = _roles(batch, first, last), np.ones(len(batch.stems), bool)
        continues_keyword = np.zeros_like(ones)
        continues_keyword[expand_ranges(first + 1, last - first)[0]] = True
        bigrams = BigramCounts(total=ones, inside=continues_keyword, begins=roles.begins, ends=roles.follows)
        role_counts = np.column_stack([ones, *roles])
        return cls(
            phrases=_count_phrases(candidates, is_keyword),
            stems=_count_stems(batch, candidates.keywords),
            forms=Table.tally(_form_keys(batch), role_counts),
            endings=Table.tally(_ending_keys(batch), role_counts),
            bigrams=Table.tally(_bigram_keys(batch), np.column_stack(bigrams)),
            records=len(batch),
            contexts=_count_contexts(candidates, is_keyword),
        )

    @classmethod
    def total(cls, parts: list["KeywordStatistics"]) -> Self:
        """The exact sum of the parts, from which any of them can be taken out again."""
        tables = {name: Table.total([getattr(part, name) for part in parts]) for name in _BOUNDS}
        return cls(**tables, records=sum(part.records for part in parts))

    @classmethod
    def bounded_total(cls, parts: Iterable["KeywordStatistics"]) -> Self:
        """The sum of any number of parts, without its rarest keys. The parts are read once for each table."""

        def add_up(name: str) -> Table:
            return Table.total((getattr(part, name) for part in parts), *_BOUNDS[name])

        tables = dict(zip(_BOUNDS, map_in_threads(add_up, _BOUNDS), strict=True))
        return cls(**tables, records=sum(part.records for part in parts))

    def thinned(self, threshold: float, generator: np.random.Generator) -> Self:
        """With only a sample of the phrases, bigrams and contexts that were seen fewer times than that."""
        tables = {
            name: getattr(self, name).thinned(threshold, _BOUNDS[name][1], generator)
            for name in ("phrases", "bigrams", "contexts")
        }
        return replace(self, **tables)

    def minus(self, part: "KeywordStatistics") -> "KeywordStatistics":
        """The statistics without some of the records that they counted."""
        tables = {name: getattr(self, name).minus(getattr(part, name)) for name in _BOUNDS}
        return KeywordStatistics(**tables, records=self.records - part.records).pruned()

    def pruned(self) -> Self:
        """Without the rare keys that were in no keyword, which are most of them and tell nothing."""

        def is_useful_phrase(columns: Floats) -> Mask:
            counts = PhraseCounts(*columns)
            return (counts.in_text > _RARE) | (counts.keyword > 0)

        def is_useful_bigram(columns: Floats) -> Mask:
            counts = BigramCounts(*columns)
            return (counts.total > _RARE) | (counts.inside > 0)

        def is_useful_context(columns: Floats) -> Mask:
            seen, chosen = columns
            return np.asarray(seen + KEYWORD_WORTH / 2 * chosen > _RARE_CONTEXT)

        return replace(
            self,
            phrases=self.phrases.where(is_useful_phrase),
            bigrams=self.bigrams.where(is_useful_bigram),
            contexts=self.contexts.where(is_useful_context),
        )

    def of_phrases(self, candidates: PhraseCandidates) -> PhraseCounts:
        """Shapes: (phrases,)."""
        return PhraseCounts(*self.phrases[candidates.keys].T)

    def of_words(self, batch: Batch) -> WordCounts:
        """Shapes: (tokens,)."""
        return WordCounts(*self.stems[batch.stems].T)

    def of_bigrams(self, batch: Batch) -> BigramCounts:
        """The counts of each token with the one before it. Shapes: (tokens,)."""
        return BigramCounts(*self.bigrams[_bigram_keys(batch)].T)

    def role_rates(self, batch: Batch) -> dict[str, Floats]:
        """How often each token's word took each of the `Roles`, smoothed towards words with its ending."""
        endings, forms = self.endings[_ending_keys(batch)], self.forms[_form_keys(batch)]
        prior = (endings[:, 1:] + 10 * _ROLE_PRIOR) / (endings[:, :1] + 10)
        rates, by_ending = Roles(*((forms[:, 1:] + 8 * prior) / (forms[:, :1] + 8)).T.copy()), Roles(*prior.T)
        return rates._asdict() | {"ending_begins": by_ending.begins, "ending_ends": by_ending.ends}


def context_keys(candidates: PhraseCandidates) -> dict[str, Hashes]:
    """Keys for what each occurrence of a phrase has around it, and for its words where they are prominent."""
    batch, first, last = candidates.batch, candidates.first, candidates.last
    in_title = batch.in_title[first]
    prominence = np.minimum(candidates.counts, 3) + 4 * batch.in_title[candidates.bounds[0]]
    prominence = prominence[candidates.phrases]
    # A word, or the punctuation that parts it from the phrase. Rare words are known by their endings.
    is_break = batch.gaps >= int(Gap.COMMA)
    before = np.where(is_break, batch.gaps, np.roll(batch.stems, 1))
    after = np.roll(np.where(is_break, batch.gaps, batch.stems), -1)
    classes = np.where(batch.has(Shape.STOP), batch.stems, 0)
    class_before = np.where(is_break, batch.gaps, np.roll(classes, 1))
    class_after = np.roll(np.where(is_break, batch.gaps, classes), -1)
    contexts = {
        "phrase": combine(candidates.keys[candidates.phrases], prominence > 2),
        "head": combine(combine(batch.forms[last], first == last), prominence > 2),
        "modifier": combine(combine(batch.forms[first], first == last), prominence > 2),
        "two_before": combine(combine(before[first], before[first - 1] * ~is_break[first]), in_title),
        "two_after": combine(
            combine(after[last], np.roll(after, -1)[last] * (after[last] > Gap.SENTENCE)), in_title
        ),
        "frame": combine(combine(class_before[first], class_after[last]), in_title),
        "head_and_next": combine(batch.forms[last], class_after[last]),
        "endings": combine(combine(batch.endings[first], batch.endings[last]), np.minimum(last - first, 2)),
    }
    return {name: combine(keys, number) for number, (name, keys) in enumerate(contexts.items())}


def _count_contexts(candidates: PhraseCandidates, is_keyword: Mask) -> Table:
    """Only phrases that are delimited or repeated are counted, as the others are hardly ever keywords."""
    is_whole = np.logical_and(*candidates.is_delimited) & (candidates.last - candidates.first < 4)
    kept = (candidates.max(is_whole) > 0) | (candidates.counts > 1)
    some = candidates.only(kept)
    keys = list(context_keys(some).values())
    weights = 1 / some.counts[some.phrases]  # each record has one say
    counts = np.column_stack([weights, weights * is_keyword[kept][some.phrases]])
    return Table.tally(np.concatenate(keys), np.tile(counts, (len(keys), 1)))


def _form_keys(batch: Batch) -> Hashes:
    return combine(batch.forms, batch.endings)


def _ending_keys(batch: Batch) -> Hashes:
    is_acronym = batch.has(Shape.ACRONYM)
    return combine(np.where(is_acronym, 0, batch.endings), batch.shapes & ~np.uint8(Shape.CAPITALIZED))


def _bigram_keys(batch: Batch) -> Hashes:
    """Of each token with the one before it, or with the punctuation between them."""
    before = np.where(batch.gaps < int(Gap.COMMA), np.roll(batch.stems, 1), batch.gaps)
    return combine(before, batch.stems)


def _roles(batch: Batch, first: Ints, last: Ints) -> Roles:
    """Each token's roles, given the occurrences of keywords."""
    inside, begins, ends, alone = np.zeros((4, len(batch.stems)), bool)
    inside[expand_ranges(first, last - first + 1)[0]] = True
    begins[first] = ends[last] = alone[first[first == last]] = True
    is_break, is_stop = batch.gaps >= int(Gap.COMMA), batch.has(Shape.STOP)
    return Roles(
        inside=inside,
        begins=begins,
        ends=ends,
        alone=alone,
        precedes=np.roll(begins & ~is_break, -1),
        follows=np.roll(ends, 1) & ~is_break,
        after_break=is_break | np.roll(is_stop, 1),
        before_break=np.roll(is_break | is_stop, -1),
    )


def _count_phrases(candidates: PhraseCandidates, is_keyword: Mask) -> Table:
    keywords = candidates.keywords.keys
    in_text = np.arange(len(candidates) + len(keywords)) < len(candidates)
    counts = PhraseCounts(
        in_text=in_text,
        present_keyword=np.pad(is_keyword, (0, len(keywords))),
        keyword=~in_text,
        delimited=np.pad(candidates.max(np.logical_and(*candidates.is_delimited)), (0, len(keywords))),
    )
    return Table.tally(np.concatenate([candidates.keys, keywords]), np.column_stack(counts))


def _count_stems(batch: Batch, listed: Keywords) -> Table:
    keywords, owners = listed.words, np.repeat(listed.owners, listed.words.lengths)
    keys = combine(batch.stems, batch.owners)
    words = factorize(keys)[1]
    in_text = np.arange(len(words) + len(owners)) < len(words)
    in_keyword = np.isin(keys[words], combine(keywords.stems, owners))
    counts = WordCounts(in_text, present_keyword=np.pad(in_keyword, (0, len(owners))), keyword=~in_text)
    return Table.tally(np.concatenate([batch.stems[words], keywords.stems]), np.column_stack(counts))
