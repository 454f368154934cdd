"""Finds where a text names a supplementary concept, and means it.

Many of the concepts' terms are also acronyms, brands or everyday words. A mention that could be one of those
counts only if the text also names the concept beyond doubt.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from medkeys.arrays.types import Mask
from medkeys.models.concepts.terms import NO_CONCEPT, ConceptTerms, Term
from medkeys.text.abbreviations import find_abbreviations
from medkeys.text.asides import asides
from medkeys.text.batch import Batch
from medkeys.text.splitting import split_words
from medkeys.text.tokens import Document, Gap, Shape

_MAMMALS = {
    "human": {"human", "humans", "patient", "patients"},
    "mouse": {"mouse", "mice", "murine"},
    "rat": {"rat", "rats"},
}
# Where a text names none of these, a gene is taken to be human.
_OTHER_SPECIES = """mouse mice murine rat rats fish zebrafish xenopus drosophila elegans arabidopsis plant
    plants yeast fungal bacteria bacterial coli pig pigs porcine bovine cattle cows sheep chicken chickens
    broilers dog dogs canine rabbit rabbits insect insects larvae"""
_GENE_WORDS = """gene genes protein proteins expression overexpression mutation mutations mutant mutated
    variant variants allele polymorphism polymorphisms knockout knockdown deficient signaling signalling
    pathway kinase receptor inhibitor inhibitors inhibition phosphorylation promoter mrna serum antibody
    antibodies"""
_OF_OTHER_SPECIES, _OF_GENES = frozenset(_OTHER_SPECIES.split()), frozenset(_GENE_WORDS.split())
# What may follow a mention, as in "bisphenol A-free", "Ca2+" and "the IMPACT trial".
_ABSENT = re.compile(r"[-‐‑](?:free|na[iï]ve|like)\b")
_CHARGE = re.compile(r"[( ]?[+⁺]")
_STUDY = re.compile(r"\)? (?:trial|study|registry|cohort|program|project|score)")
_FOLLOWING = 12  # characters
_SHORT = 3  # characters. So short a symbol has many meanings.


class Mention(NamedTuple):
    """The tokens `first:stop` of a document."""

    first: int
    stop: int


class _Match(NamedTuple):
    """A run of tokens, with the concepts' terms that have its words."""

    mention: Mention
    terms: list[Term]
    is_descriptor: bool  # a descriptor has the same term


def find_mentions(terms: ConceptTerms, batch: Batch) -> list[dict[int, list[Mention]]]:
    """For each document, the mentions of each concept, in the order of the text."""
    return [
        _Context(document).mentions(matches)
        for document, matches in zip(batch.documents, _longest_matches(terms, batch), strict=True)
    ]


def _longest_matches(terms: ConceptTerms, batch: Batch) -> list[list[_Match]]:
    """Each document's matches that have the right capitals, and lie within no longer term."""
    is_tight = batch.starts - np.roll(batch.ends, 1) == 1  # as in 2,4-dichlorophenol
    continues = (batch.gaps <= int(Gap.JOINER)) | (is_tight & ~np.isin(batch.gaps, [Gap.SLASH, Gap.SENTENCE]))
    first, stop, rows = terms.index.find(batch.forms, continues)
    starts = np.flatnonzero(np.diff(first, prepend=-1) | np.diff(stop, prepend=-1))  # of each run's rows
    first, stop, ends = first[starts], stop[starts], np.append(starts, len(rows))[1:]
    is_longest = np.diff(np.maximum.accumulate(stop), prepend=0) > 0
    # Most matches are words in lower case, whose terms are symbols or brands.
    is_not_lower = batch.has(Shape.ACRONYM) | batch.has(Shape.CAPITALIZED) | batch.has(Shape.NUMBER)
    capitals = np.r_[0, is_not_lower.cumsum()]
    takes_lower_case = np.r_[0, terms.allow_lower_case(rows).cumsum()]
    may_fit = (capitals[stop] > capitals[first]) | (takes_lower_case[ends] > takes_lower_case[starts])
    has_concept = terms.concepts[rows[starts]] != NO_CONCEPT
    runs = np.column_stack([batch.owners[first], batch.positions[first], stop - first, starts, ends])
    matches: list[list[_Match]] = [[] for _ in batch.documents]
    for owner, token, length, start, end in runs[is_longest & has_concept & may_fit].tolist():
        words = batch.documents[owner].words[token : token + length]
        own = terms.terms(tuple(rows[start:end].tolist()))
        # One term that allows the capitals is enough: authors also write the mouse's Pten as PTEN.
        if any(term.allows(words) for term in own):
            matches[owner].append(_Match(Mention(token, token + length), own, len(own) < end - start))
    return matches


@dataclass
class _Context:
    """A document, as evidence of what its matches mean."""

    document: Document

    def mentions(self, matches: list[_Match]) -> dict[int, list[Mention]]:
        mentions, certain = defaultdict[int, set[Mention]](set), set[int]()
        abbreviated = set[tuple[int, Mention]]()
        meanings = dict[tuple[str, ...], list[tuple[Term, bool]]]()
        for match in matches:
            if (words := tuple(self.document.words[slice(*match.mention)])) not in meanings:
                meanings[words] = list(self._meanings(match))
            for term, is_gene in meanings[words]:
                if not self._is_denied(match.mention):
                    mentions[term.concept].add(match.mention)
                    if match.mention in self._definitions:
                        abbreviated.add((term.concept, self._definitions[match.mention]))
                    if self._is_certain(match.mention, term, is_gene):
                        certain.add(term.concept)
        for concept, short in abbreviated:
            mentions[concept].update(self._uses(short))
        return {concept: sorted(found) for concept, found in mentions.items() if concept in certain}

    @cached_property
    def _words(self) -> set[str]:
        return set(map(str.lower, self.document.words))

    @cached_property
    def _definitions(self) -> dict[Mention, Mention]:
        """For each long form, its abbreviation where that is first defined."""
        firsts = dict[str, Mention]()
        return {
            Mention(long, short): firsts.setdefault(self._joined(short, stop), Mention(short, stop))
            for long, short, stop in find_abbreviations(self.document)
        }

    @cached_property
    def _defined(self) -> set[str]:
        return {self._joined(*short).removesuffix("s") for short in self._definitions.values()}

    @cached_property
    def _in_aside(self) -> Mask:
        """For each character of the abstract."""
        abstract = self.document.record.abstract
        mask = np.zeros(len(abstract), bool)
        for start, stop in asides(abstract):
            mask[start:stop] = True
        return mask

    @cached_property
    def _has_title_case(self) -> bool:
        title = self.document.words[: self.document.title_length]
        return not any(len(word) > 4 and word.islower() for word in title)

    def _joined(self, first: int, stop: int) -> str:
        return "".join(self.document.words[first:stop])

    def _meanings(self, match: _Match) -> Iterator[tuple[Term, bool]]:
        """The term that a match stands for, or one for each species of a gene, and whether it is a gene's.

        A descriptor's term is no concept's, unless it is a protein's symbol: NLM indexes both STAT3
        Transcription Factor and "STAT3 protein, human".
        """
        words = self.document.words[slice(*match.mention)]
        is_symbol = len(words) <= 2 and any(map(str.isupper, "".join(words)[1:]))
        by_species = defaultdict[str, list[Term]](list)
        for term in match.terms:
            species = term.species
            if match.is_descriptor and not (is_symbol and species in _MAMMALS and not term.is_rna):
                continue
            if self._is_about(species) if species else term.allows(words):
                by_species[species].append(term)
        has_name = any(term.is_name for fitting in by_species.values() for term in fitting)
        for species, fitting in by_species.items():
            best = [term for term in fitting if term.is_name or not has_name]
            if len({term.concept for term in best}) == 1:
                yield best[0], bool(species)

    def _is_about(self, species: str) -> bool:
        """Whether the text is about a species, as MeSH names it: rat, E coli or Bacillus subtilis."""
        if species not in _MAMMALS:
            return self._words.issuperset(word for word in split_words(species.lower()) if len(word) > 1)
        is_named = not self._words.isdisjoint(_MAMMALS[species])
        return is_named or (species == "human" and self._words.isdisjoint(_OF_OTHER_SPECIES))

    def _is_denied(self, mention: Mention) -> bool:
        """Whether the text says that the concept is absent or excluded, or means an ion or a trial's name."""
        span = self.document.span(*mention)
        text = getattr(self.document.record, span.field)
        written, following = text[span.start : span.end], text[span.end : span.end + _FOLLOWING].lower()
        return bool(
            self._joined(mention.first - 1, mention.first).lower() == "non"
            or _ABSENT.match(following)
            or (len(written) <= _SHORT and _CHARGE.match(following))
            or (written.isupper() and written.isalpha() and _STUDY.match(following))
            or (span.field == "abstract" and self._in_aside[span.start])
        )

    def _uses(self, short: Mention) -> Iterator[Mention]:
        """Each place that has the same words as an abbreviation."""
        words, forms = self.document.words, self.document.forms
        for first in np.flatnonzero(forms == forms[short.first]).tolist():
            use = Mention(first, first + short.stop - short.first)
            if words[slice(*use)] == words[slice(*short)]:
                yield use

    def _is_certain(self, mention: Mention, term: Term, is_gene: bool) -> bool:
        """Whether a mention is enough. An acronym that the text defines is left to its long form."""
        first, stop = mention
        text = self._joined(first, stop)
        if not is_gene and self.document.gaps[first] == Gap.JOINER:
            return False  # the end of a longer chemical name
        is_word = stop - first == 1 and text.isalpha()
        if is_word and text.istitle() and not term.allows([text.lower()]):  # "Advantage" is also a brand
            return self._is_named_gene(mention, term) if is_gene else not self._is_capitalized_anyway(first)
        if text.isalpha() and text[1:].islower():
            return True
        is_defined = text.removesuffix("s") in self._defined
        if len(text) <= _SHORT:
            return not is_defined and is_gene and self._is_named_gene(mention, term)
        if is_word:
            is_likely = not is_gene or not self._words.isdisjoint(_OF_GENES)
            return term.is_name and not is_defined and is_likely
        return term.is_name or not is_defined  # NLRP3 is the gene, however the text spells it out

    def _is_named_gene(self, mention: Mention, term: Term) -> bool:
        """Whether an official symbol stands as in "Bax expression" or "mutations in MET"."""
        before = self.document.words[max(0, mention.first - 2) : mention.first]
        nearby = self.document.words[mention.stop : mention.stop + 1] + before * (
            before[1:] in (["of"], ["in"])
        )
        return term.is_name and not _OF_GENES.isdisjoint(map(str.lower, nearby))

    def _is_capitalized_anyway(self, token: int) -> bool:
        in_title_case = token < self.document.title_length and self._has_title_case
        return in_title_case or self.document.gaps[token] in (Gap.SENTENCE, Gap.OTHER)
