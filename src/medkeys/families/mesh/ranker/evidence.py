"""What the text of a batch says of headings, before anything learnt from labels is applied."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from medkeys.arrays.groups import expand_ranges, group_max, row_entries
from medkeys.arrays.hashing import KeyIndex, combine, factorize, pair_keys
from medkeys.arrays.types import Floats, Hashes, Ints, Mask
from medkeys.families.mesh.matching.concept_matches import ConceptMatches
from medkeys.families.mesh.matching.loose_matches import LooseMatches
from medkeys.families.mesh.matching.thesaurus import Thesaurus
from medkeys.families.mesh.ranker.ages import age_groups
from medkeys.families.ranking.tfidf import TermKind, Terms, word_terms
from medkeys.text.batch import Batch
from medkeys.text.long_forms import Definitions, with_long_forms
from medkeys.text.terms import Matches, TermMatcher
from medkeys.text.tokenizer import stem_index
from medkeys.text.tokens import Gap, Shape, stable_hash
from medkeys.text.wordings import WordingSource

_SUBJECTS = "patient case subject children women men infant volunteer participant consecutive healthy"
_NUMBERS = "a two three four five six seven eight nine ten eleven twelve"
_PERIOD_YEARS = 5


class Strata(NamedTuple):
    """Keys for the groups that each document belongs to, or 0 where it does not say. Shapes: (documents,)."""

    journal: Hashes
    period: Hashes


@dataclass(frozen=True)
class TextEvidence:
    """A batch's matches, and other cues in its text. Each is computed when it is first used."""

    batch: Batch
    thesaurus: Thesaurus

    @classmethod
    def of(cls, batch: Batch, thesaurus: Thesaurus) -> Self:
        """The evidence in the texts, with each abbreviation read as the long form that its text gives it.

        One that MeSH has with that very meaning, such as HIV, stays, since longer terms hold it.
        """
        if batch.version == 1:
            return cls(batch, thesaurus)
        definitions = Definitions.find(batch)
        unknown = definitions.only(~_are_in_mesh(definitions, batch, thesaurus.matcher))
        return cls(with_long_forms(batch, unknown), thesaurus)

    @cached_property
    def matches(self) -> Matches:
        """The descriptors' own terms in the text."""
        return self.thesaurus.matcher.find(self.batch)

    @cached_property
    def match_owners(self) -> Ints:
        """Each match's document."""
        return self.batch.owners[self.matches.first]

    @cached_property
    def is_maximal(self) -> Mask:
        """For each match, whether no longer one covers it, as "blood pressure" covers "blood"."""
        first, stop = self.matches.first, self.matches.stop
        return np.asarray(self._longest_match_at(first, stop) <= stop - first)

    @cached_property
    def is_naming(self) -> Mask:
        """For each match, whether it is maximal and means the descriptor itself, as a mere cue does not."""
        return self.is_maximal & (self.matches.origins <= WordingSource.ABBREVIATION)

    @cached_property
    def abbreviation_counts(self) -> Ints:
        """For each match that an acronym follows in brackets, how often its document has that acronym."""
        batch, after = self.batch, self.matches.stop % len(self.batch.stems)
        words = factorize(combine(batch.stems, batch.owners))[0]
        is_short_form = batch.has(Shape.ACRONYM) & (batch.gaps == int(Gap.OPEN))
        return np.asarray(np.bincount(words)[words[after]] * is_short_form[after])

    @cached_property
    def loose(self) -> LooseMatches:
        """The terms whose words are scattered over a sentence."""
        return self.thesaurus.loose_matcher.find(self.batch)

    @cached_property
    def concepts(self) -> ConceptMatches:
        """The supplementary concepts in the text, as the headings that NLM maps them to."""
        return self.thesaurus.concept_matcher.find(self.batch)

    @cached_property
    def is_concept_maximal(self) -> Mask:
        """For each concept match, whether it is longer than any descriptor's own term there."""
        first, stop = self.concepts.first, self.concepts.stop
        return np.asarray(self._longest_match_at(first, stop) < stop - first)

    @cached_property
    def is_concept_reliable(self) -> Mask:
        """For each concept match, whether it is maximal, and the name of a concept with few namesakes."""
        return np.asarray(self.is_concept_maximal & (self.concepts.shares > 0.6))

    @cached_property
    def strata(self) -> Strata:
        """Each document's journal and five-year period."""
        records = [document.record for document in self.batch.documents]
        journals = [stable_hash(each.journal.casefold()) if each.journal else 0 for each in records]
        periods = [(each.year or 0) // _PERIOD_YEARS for each in records]
        return Strata(np.array(journals, np.int64), np.array(periods, np.int64))

    @cached_property
    def sample_sizes(self) -> Floats:
        """For each document, roughly the most people that it counts, as in "20 patients" or "a case"."""
        batch = self.batch
        before = np.flatnonzero(stem_index(_SUBJECTS, batch.version).contains(batch.stems[1:]))
        in_words = 1 + stem_index(_NUMBERS, batch.version).rows(batch.stems[before])
        in_digits = 4 * 10.0 ** (batch.widths[before].clip(max=9) - 1)
        counts = np.where(batch.has(Shape.NUMBER)[before], in_digits, in_words)
        return group_max(batch.owners[before + 1], counts, len(batch))

    @cached_property
    def age_groups(self) -> tuple[Ints, Ints]:
        """The documents and labels of the age groups whose ages are stated."""
        labels = self.thesaurus.labels
        pairs = [
            (owner, labels[ui])
            for owner, document in enumerate(self.batch.documents)
            for ui in sorted(
                age_groups(f"{document.record.title} {document.record.abstract}", self.batch.version > 1)
            )
            if ui in labels
        ]
        owners, groups = np.array(pairs, np.int64).reshape(-1, 2).T
        return owners, groups

    @cached_property
    def years(self) -> Ints:
        """Each document's year, or 0."""
        return np.array([document.record.year or 0 for document in self.batch.documents])

    def matched(self, kept: Mask | slice = slice(None)) -> sparse.csr_array:
        """Whether each document has one of the kept matches of each label. Shape (documents, labels)."""
        places = self.match_owners[kept].astype(np.int32), self.matches.descriptors[kept].astype(np.int32)
        return sparse.csr_array(
            (np.ones(len(places[0]), bool), places), (len(self.batch), len(self.thesaurus))
        )

    def terms(self) -> Terms:
        """The terms of the TF-IDF vectors, which the linear models and the neighbours use."""
        batch, concepts, is_reliable = self.batch, self.concepts, self.is_concept_reliable
        owners, matched = self.match_owners[self.is_naming], self.matches.descriptors[self.is_naming]
        concept_owners = batch.owners[concepts.first[is_reliable]]
        rows, ancestors = row_entries(self.thesaurus.ancestors, matched)
        # "120 patients" and "3 patients" are indexed differently.
        numbers = np.flatnonzero(batch.has(Shape.NUMBER)[:-1] & (batch.gaps[1:] == int(Gap.SPACE)))
        counted = combine(batch.widths[numbers], batch.stems[numbers + 1])
        with_journal = np.flatnonzero(self.strata.journal)
        return Terms.joined(
            word_terms(batch),
            Terms.of(TermKind.DESCRIPTOR, owners, matched, weight=0.7),
            Terms.of(TermKind.DESCRIPTOR, concept_owners, concepts.labels[is_reliable], weight=0.7),
            Terms.of(TermKind.ANCESTOR, owners[rows], ancestors, weight=0.3),
            Terms.of(TermKind.AGE_GROUP, *self.age_groups, weight=1.5),
            Terms.of(TermKind.COUNTED_WORD, batch.owners[numbers], counted, weight=0.5),
            Terms.of(TermKind.JOURNAL, with_journal, self.strata.journal[with_journal], weight=1.0),
        )

    def _longest_match_at(self, first: Ints, stop: Ints) -> Floats:
        """The length of the longest match that covers either end of each run of tokens."""
        terms = self.matches.only(self.matches.origins != WordingSource.CUE)
        lengths = terms.stop - terms.first
        tokens, rows = expand_ranges(terms.first, lengths)
        longest = group_max(tokens, lengths[rows], len(self.batch.stems))
        return np.maximum(longest[first], longest[stop - 1])


def _are_in_mesh(definitions: Definitions, batch: Batch, matcher: TermMatcher) -> Mask:
    """Whether the abbreviation is a term of a descriptor that a match in the long form names too."""
    short_first, short_stop, long_first, long_stop = definitions
    long_tokens, long_rows = expand_ranges(long_first, long_stop - long_first)
    matches = matcher.find(batch, touching=np.r_[short_first, long_tokens])
    matches = matches.only(matches.origins <= WordingSource.SYNONYM)
    covered, covering = expand_ranges(matches.first, matches.stop - matches.first)
    named = KeyIndex(pair_keys(covered, matches.descriptors[covering]))

    # Each token of a long form, with each descriptor that its abbreviation is a term of.
    places, short = pair_keys(matches.first, matches.stop), pair_keys(short_first, short_stop)[long_rows]
    low, high = (np.searchsorted(places, short, side) for side in ("left", "right"))
    meanings, tokens = expand_ranges(low, high - low)
    agrees = named.contains(pair_keys(long_tokens[tokens], matches.descriptors[meanings]))
    return np.bincount(long_rows[tokens], agrees, len(short_first)) > 0
