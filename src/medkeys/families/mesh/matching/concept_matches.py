"""Concept matches: the text names a supplementary concept, and NLM maps that to headings.

So "bicalutamide" reaches Anilides, Nitriles and Tosyl Compounds, though no training record had it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from medkeys.arrays.groups import expand_ranges, indicator_matrix
from medkeys.arrays.hashing import KeyIndex
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Floats, Hashes, Ints
from medkeys.text.batch import Batch
from medkeys.text.phrase_index import index_prefixes, search_prefixes
from medkeys.text.splitting import split_words
from medkeys.text.tokenizer import form_hashes
from medkeys.text.tokens import Gap, Shape
from medkeys.vocabulary.concepts import Concepts
from medkeys.vocabulary.descriptors import Descriptor

_MAX_WORDS = 4  # longer terms are systematic names, which abstracts seldom spell alike
# Authors write "Tsc2" for "Tsc2 protein, mouse". Other species' genes are often words, such as "sick".
_SPECIES = re.compile(r"(?: protein| microRNA)?, (?:human|mouse|rat)$")
_BRAND_OR_SYMBOL = re.compile(r"[^\W\d_]\D*[A-Z]\D*")  # a capital after the first letter, and no digit


class ConceptMatches(NamedTuple):
    """One entry for each place and label. Shapes: (matches,)."""

    first: Ints  # tokens of the batch
    stop: Ints
    labels: Ints
    terms: Hashes  # the hash of the words
    shares: Floats  # of the concepts with that term that have the label; a name counts more than a synonym


@dataclass(frozen=True)
class ConceptMatcher(Stored):
    """Finds concepts' terms: the same words in the same order, but for case and plural.

    A brand or a symbol needs its capitals, or "night nurses" would be the cough mixture Night Nurse.
    """

    index: KeyIndex  # from `index_prefixes`
    shares: sparse.csr_array  # (2 * keys, labels): for text with capitals, then for text without

    FILES = file_names("index", "shares")

    @classmethod
    def build(cls, concepts: Concepts, descriptors: Sequence[Descriptor], version: int = 1) -> Self:
        """A matcher whose labels are places in `descriptors`."""
        labels = {each.ui: label for label, each in enumerate(descriptors)}
        # MeSH writes the names of diseases in title case too.
        diseases = {each.ui for each in descriptors if any(tree[:1] == "C" for tree in each.tree_numbers)}
        terms, facts, headings = [], [], list[list[int]]()
        for concept in concepts:
            is_disease = not diseases.isdisjoint(concept.headings)
            for place, term in enumerate(_SPECIES.sub("", each) for each in concept.terms):
                if ", " not in term and 0 < len(words := split_words(term)) <= _MAX_WORDS:
                    terms.append(words)
                    in_any_case = is_disease or not _BRAND_OR_SYMBOL.fullmatch(term)
                    facts.append((len(words), len(headings), 1 if place else 2, in_any_case))
            headings.append([labels[ui] for ui in concept.headings if ui in labels])
        lengths, owners, weights, caseless = np.array(facts, np.int64).reshape(-1, 4).T
        index, rows = index_prefixes(form_hashes(list(chain.from_iterable(terms)), version), lengths)
        again = np.flatnonzero(caseless)
        shares = (weights**2 / (2 * np.bincount(rows, weights)[rows])).astype(np.float32)
        places = np.array(
            [np.r_[rows, rows[again] + len(index.keys)], np.r_[owners, owners[again]]], np.int32
        )
        shape = 2 * len(index.keys), len(headings)
        by_concept = sparse.csr_array((np.r_[shares, shares[again]], tuple(places)), shape)
        return cls(index, by_concept @ indicator_matrix(headings, len(labels)))

    def find(self, batch: Batch) -> ConceptMatches:
        """All concept matches in the batch."""
        first, stop, rows = search_prefixes(self.index, batch.forms, batch.gaps < int(Gap.COMMA))
        is_word = (stop - first > 1) | ~(batch.has(Shape.NUMBER) | batch.has(Shape.ONE_CHARACTER))[first]
        is_word &= ~batch.has(Shape.STOP)[first]
        first, stop, rows = first[is_word], stop[is_word], rows[is_word]
        capitals = (batch.has(Shape.ACRONYM) | batch.has(Shape.CAPITALIZED)).cumsum()
        is_plain = (capitals[stop - 1] == capitals[first]) & ~batch.has(Shape.ACRONYM)[first]
        cased = rows + is_plain * len(self.index.keys)
        starts = self.shares.indptr[cased]
        positions, places = expand_ranges(starts, self.shares.indptr[cased + 1] - starts)
        labels, shares = self.shares.indices[positions].astype(np.int64), self.shares.data[positions]
        return ConceptMatches(first[places], stop[places], labels, self.index.keys[rows[places]], shares)
