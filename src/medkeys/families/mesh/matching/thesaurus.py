"""What the vocabulary alone says of each descriptor, as arrays. A label is a descriptor's place in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from medkeys.arrays.groups import indicator_matrix
from medkeys.arrays.hashing import factorize
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Floats, Hashes, Ints
from medkeys.families.mesh.matching.concept_matches import ConceptMatcher
from medkeys.families.mesh.matching.cues import cue_wordings
from medkeys.families.mesh.matching.glossary import abbreviation_wordings
from medkeys.families.mesh.matching.loose_matches import LooseMatcher
from medkeys.records import Record
from medkeys.text.batch import in_batches
from medkeys.text.terms import TermMatcher
from medkeys.text.tokenizer import Tokenizer, tokenize_phrases
from medkeys.text.tokens import stem_hashes
from medkeys.text.wordings import shortened_wordings, synonymous_wordings
from medkeys.vocabulary.concepts import Concepts
from medkeys.vocabulary.descriptors import MESH_UI, Vocabulary
from medkeys.vocabulary.trees import branches_above, category_code

_GLOSSARY_RECORDS = 30_000
_DEFINITION = re.compile(r"\(\w*[A-Z]")


@dataclass(frozen=True)
class Thesaurus(Stored):
    """The descriptors' names, matchers and hierarchy."""

    uis: list[str]
    names: list[str]
    matcher: TermMatcher
    loose_matcher: LooseMatcher
    facts: dict[str, list[float]]  # features of each label, by name
    parents: sparse.csr_array  # (labels, labels)
    ancestors: sparse.csr_array  # (labels, labels)
    name_words: sparse.csr_array  # (labels, roots)
    roots: Hashes  # (roots,): of the words in the descriptors' names
    concept_matcher: ConceptMatcher = field(default_factory=lambda: ConceptMatcher.build(Concepts(), []))
    tokenizer: Tokenizer = field(default_factory=Tokenizer)

    FILES = file_names(
        *("uis", "names", "matcher", "loose_matcher", "facts", "parents", "ancestors", "name_words", "roots"),
        *("concept_matcher", "tokenizer"),
    )

    @classmethod
    def build(cls, vocabulary: Vocabulary, records: Sequence[Record] = ()) -> Self:
        """Index a vocabulary. The records' texts, and not their labels, add words and abbreviations."""
        descriptors = list(vocabulary)
        wordings = synonymous_wordings(descriptors)
        tokenizer = Tokenizer.fit(records, (each.text for each in wordings))
        version = tokenizer.version
        batches = in_batches(
            each for each in records[:_GLOSSARY_RECORDS] if _DEFINITION.search(each.abstract)
        )
        defining = (document for some in batches for document in tokenizer.tokenize(some).documents)
        derived = [
            *abbreviation_wordings(defining, TermMatcher.of(wordings, version)),
            *cue_wordings(descriptors),
            *shortened_wordings(descriptors),
        ]
        label_at = {tree: label for label, each in enumerate(descriptors) for tree in each.tree_numbers}
        above = [
            [
                [label_at[branch] for branch in branches_above(tree) if branch in label_at]
                for tree in each.tree_numbers
            ]
            for each in descriptors
        ]
        parents = indicator_matrix([[path[0] for path in paths if path] for paths in above], len(descriptors))
        ancestors = indicator_matrix(
            [[each for path in paths for each in path] for paths in above], len(descriptors)
        )
        stems, roots, *_, lengths = tokenize_phrases((each.name for each in descriptors), version)
        words, firsts = factorize(roots)
        is_linking = np.isin(stems[firsts], stem_hashes("of the in and s to for with by as topic"))
        names = [
            [word for word in name if not is_linking[word]] for name in np.split(words, lengths.cumsum()[:-1])
        ]
        facts = {
            "category": [category_code(each) for each in descriptors],
            "depth": [min(map(len, paths), default=0) for paths in above],
            "children": np.bincount(parents.indices, minlength=len(descriptors)).tolist(),
            "name_length": lengths.tolist(),
            # NLM numbers descriptors as it adds them, and seldom indexes older records with a new one.
            "serial": [_serial(each.ui) if vocabulary.is_mesh else 0 for each in descriptors],
        }
        return cls(
            uis=[each.ui for each in descriptors],
            names=[each.name for each in descriptors],
            matcher=TermMatcher.of(wordings + derived, version),
            loose_matcher=LooseMatcher.build(wordings, version),
            facts=facts,
            parents=parents,
            ancestors=ancestors,
            name_words=indicator_matrix(names, len(firsts)),
            roots=roots[firsts],
            concept_matcher=ConceptMatcher.build(vocabulary.concepts, descriptors, version),
            tokenizer=tokenizer,
        )

    def __len__(self) -> int:
        return len(self.uis)

    @cached_property
    def labels(self) -> dict[str, int]:
        """Each UI's label."""
        return {ui: label for label, ui in enumerate(self.uis)}

    @cached_property
    def names_with_root(self) -> Ints:
        """How many names have each root. Shape (roots,)."""
        return np.bincount(self.name_words.indices)

    @cached_property
    def features(self) -> dict[str, Floats]:
        """`facts` as arrays of shape (labels,)."""
        return {name: np.array(values, np.float32) for name, values in self.facts.items()}


def _serial(ui: str) -> float:
    """The order in which NLM added a descriptor. The UIs of nine digits came after all those of six."""
    return int(ui[1:]) + 1e5 * (len(ui) > 7) if MESH_UI.fullmatch(ui) else 0
