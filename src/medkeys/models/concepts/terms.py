"""The terms of the supplementary concepts, as authors write them."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Ints, Mask
from medkeys.text.phrase_index import PhraseIndex
from medkeys.text.splitting import split_words
from medkeys.text.stopwords import STOP_WORDS
from medkeys.text.tokenizer import form_hashes
from medkeys.vocabulary.concepts import Concept
from medkeys.vocabulary.descriptors import Vocabulary

NO_CONCEPT = -1  # for a descriptor's term, which hides any concept's term within it
_MAX_ACRONYM_LETTERS = 6
_MAX_CACHED = 20_000

# What a term asks of a text's capitals. Any other value is the hash of the one spelling that it allows.
_ANY_BUT_ACRONYM = 0  # "sad" is not "SAD"
_SOME_CAPITAL = 1  # a brand such as Night Nurse, or a code such as MK-801

_MAX_WORDS = 6  # longer terms are systematic names, which abstracts seldom spell alike
_NOT_AS_WRITTEN = re.compile(r"[,(;]\s|\s\(|[^\w\s]{2}\w")  # inverted, annotated or systematic
_SPECIES = re.compile(r"(?: protein| peptide|\wRNA|(?=, (?:human|mouse|rat)$)), ([A-Za-z][^,()]+)$")
_GENE_PRODUCT = re.compile(r" (?:protein|microRNA|lncRNA|(?:long )?non-?coding RNA)$")
_GENE_SYMBOL = re.compile(r"(?=\S{3,}$)(?!.*-[a-z]{4,}$)(?:\S+[A-Z\d]\S*|[A-Z][a-z]{2,5})")


class Term(NamedTuple):
    """One wording of a concept."""

    concept: int
    is_name: bool
    capitals: int
    species: str  # if the concept is a gene's product
    is_rna: bool

    def allows(self, words: Sequence[str]) -> bool:
        """Whether words that match the term also have the capitals that it needs: EGFR is not eGFR."""
        text = "".join(words)
        if self.capitals == _ANY_BUT_ACRONYM:
            return len(text) > _MAX_ACRONYM_LETTERS or not text.isalpha() or text[1:].islower()
        return not text.islower() if self.capitals == _SOME_CAPITAL else self.capitals == _spelling(text)


@dataclass(frozen=True)
class ConceptTerms(Stored):
    """An index of the concepts' terms, with the concepts' UIs and names."""

    index: PhraseIndex
    # The first fields of `Term`, each of shape (terms,). The concepts' terms come before the descriptors'.
    concepts: Ints
    is_name: Ints
    capitals: Ints
    labels: Ints  # UTF-8 bytes of each UI, tab and name. As a list of strings they would be slow to load.
    label_starts: Ints  # (concepts + 1,)

    FILES = file_names("index", "concepts", "is_name", "capitals", "labels", "label_starts")

    @classmethod
    def build(cls, vocabulary: Vocabulary) -> Self:
        """Index a vocabulary's concepts."""
        diseases = {each.ui for each in vocabulary if any(tree[:1] == "C" for tree in each.tree_numbers)}
        terms, labels = list[tuple[list[str], int, bool, int]](), list[bytes]()
        for concept in vocabulary.concepts:
            is_disease = not diseases.isdisjoint(concept.headings)
            if own := [
                (words, len(labels), is_name, _capitals(words, is_disease))
                for wording, is_name in _wordings(concept)
                if _is_distinctive(words := split_words(wording))
            ]:
                terms += own
                labels.append(f"{concept.ui}\t{concept.terms[0]}".encode())
        terms += [
            (words, NO_CONCEPT, False, _ANY_BUT_ACRONYM)
            for descriptor in vocabulary
            for wording in (descriptor.name, *descriptor.entry_terms)
            if ", " not in wording and _is_distinctive(words := split_words(wording))
        ]
        phrases, concepts, is_name, capitals = zip(*terms, strict=True) if terms else ((),) * 4
        lengths = np.fromiter(map(len, phrases), np.int64)
        return cls(
            index=PhraseIndex.build(form_hashes(list(chain.from_iterable(phrases))), lengths),
            concepts=np.array(concepts, np.int32),
            is_name=np.array(is_name, bool),
            capitals=np.array(capitals, np.uint16),
            labels=np.frombuffer(b"".join(labels), np.uint8),
            label_starts=np.cumsum([0, *map(len, labels)], dtype=np.int32),
        )

    @cached_property
    def terms(self) -> Callable[[tuple[int, ...]], list[Term]]:
        """The concepts' terms among the phrases that `index` finds at one place. Texts repeat them."""
        return lru_cache(_MAX_CACHED)(self._terms)

    def _terms(self, rows: tuple[int, ...]) -> list[Term]:
        terms = []
        for row in rows:
            if (concept := self.concepts.item(row)) != NO_CONCEPT:
                name, is_name = self.label(concept)[1], bool(self.is_name[row])
                terms.append(Term(concept, is_name, self.capitals.item(row), species_of(name), "RNA" in name))
        return terms

    def allow_lower_case(self, rows: Ints) -> Mask:
        """Whether each row is a concept's term that needs no capital."""
        return np.asarray((self.capitals[rows] == _ANY_BUT_ACRONYM) & (self.concepts[rows] != NO_CONCEPT))

    def label(self, concept: int) -> tuple[str, str]:
        """A concept's UI and name."""
        start, stop = self.label_starts[concept : concept + 2]
        ui, _, name = self.labels[start:stop].tobytes().decode().partition("\t")
        return ui, name


def species_of(name: str) -> str:
    """The species in the name of a gene product, such as "Tsc2 protein, mouse". Other concepts have none."""
    return found[1] if ", " in name and (found := _SPECIES.search(name)) else ""


def _wordings(concept: Concept) -> Iterator[tuple[str, bool]]:
    """A concept's terms, each with whether it is the name.

    Authors write "Tsc2" for "Tsc2 protein, mouse", but "great" is not "great protein, human".
    """
    species = species_of(concept.terms[0])
    for place, term in enumerate(concept.terms):
        wording = term.removesuffix(f", {species}")
        if species and _GENE_SYMBOL.fullmatch(symbol := _GENE_PRODUCT.sub("", wording)):
            wording = symbol
        if not _NOT_AS_WRITTEN.search(wording):
            yield wording, place == 0


def _is_distinctive(words: list[str]) -> bool:
    """Whether a term is short enough to be found, and more than a number, a letter or two, or grammar."""
    if not 0 < len(words) <= _MAX_WORDS:
        return False
    is_code = words[0].isupper() and len(words[0]) > 1 and len("".join(words)) > 3  # MK-801
    return is_code or any(
        len(each) > 2 and not each.isdigit() and (each.isupper() or each.lower() not in STOP_WORDS)
        for each in words
    )


def _capitals(words: list[str], is_disease: bool) -> int:
    text = "".join(words)
    # MeSH writes the names of diseases in title case, as it does brands.
    if text.islower() or (is_disease and len(text) > _MAX_ACRONYM_LETTERS and not text.isupper()):
        return _ANY_BUT_ACRONYM
    return _spelling(text) if len(words) == 1 and (text.isalpha() or len(text) <= 3) else _SOME_CAPITAL


def _spelling(text: str) -> int:
    return zlib.crc32(text.encode()) & 0xFFFF | 2  # never one of the two rules
