"""The headings that a text names in some way, and features of those matches."""

from typing import NamedTuple

import numpy as np

from medkeys.arrays.groups import expand_ranges, group_max, row_entries
from medkeys.arrays.types import Floats, Ints
from medkeys.families.mesh.backbone.inventory import Inventory
from medkeys.families.mesh.matching.pairs import GroupByPair, Pairs
from medkeys.families.mesh.matching.thesaurus import Thesaurus
from medkeys.text.batch import Batch
from medkeys.text.terms import Matches
from medkeys.text.wordings import WordingSource

TERM_FEATURES = 8
THESAURUS_FEATURES = 22


class MatchFeatures(NamedTuple):
    """One entry for each document and heading that has a match."""

    rows: Ints  # [entries]
    labels: Ints  # [entries]
    features: Floats  # [entries, features]


def match_features(batch: Batch, terms: Matches, inventory: Inventory) -> MatchFeatures:
    """The `TERM_FEATURES` of the vocabulary's own `terms`, followed by the `THESAURUS_FEATURES`."""
    termed = batch.owners[terms.first], terms.descriptors
    if thesaurus := inventory.thesaurus:
        found = _thesaurus_features(thesaurus.tokenizer.batch(batch.documents), thesaurus)
        named = found.rows, inventory.thesaurus_labels[found.labels]
        pairs = Pairs.union(termed, named)
        of_thesaurus = np.zeros((len(pairs), THESAURUS_FEATURES))
        of_thesaurus[pairs.group(*named).rows] = found.features
    else:
        pairs = Pairs.union(termed)
        of_thesaurus = np.zeros((len(pairs), THESAURUS_FEATURES))
    features = np.column_stack([*_term_features(pairs.group(*termed), batch, terms), of_thesaurus])
    return MatchFeatures(pairs.owners, pairs.labels, features.astype(np.float32))


def _thesaurus_features(batch: Batch, thesaurus: Thesaurus) -> MatchFeatures:
    """Derived wordings and their sources, their parents, loose matches and supplementary concepts."""
    terms = thesaurus.matcher.find(batch)
    loose, concepts = thesaurus.loose_matcher.find(batch), thesaurus.concept_matcher.find(batch)
    children, parents = row_entries(thesaurus.parents, terms.descriptors)
    owners, in_title = batch.owners, batch.in_title
    sources = [
        (owners[terms.first], terms.descriptors),
        (owners[terms.first[children]], parents),
        (owners[loose.tokens], loose.labels),
        (owners[concepts.first], concepts.labels),
    ]
    pairs = Pairs.union(*sources)
    by_term, by_child, by_loose, by_concept = (pairs.group(*source) for source in sources)
    rarities, letters = loose.rarities / 10, batch.ends[concepts.stop - 1] - batch.starts[concepts.first]
    features = [
        *_term_features(by_term, batch, terms),
        *(by_term.max(terms.origins == origin) for origin in WordingSource),
        by_child.max(in_title[terms.first[children]]),
        np.log1p(by_child.sum()),
        by_loose.max(rarities),
        by_loose.max(rarities * in_title[loose.tokens]),
        by_loose.max(1 / (1 + np.maximum(loose.widths, 0))),
        np.log1p(by_loose.sum()),
        by_concept.max(concepts.shares * in_title[concepts.first]),
        by_concept.max(np.log(letters) / 2),
        np.log1p(by_concept.sum(concepts.shares)),
    ]
    return MatchFeatures(pairs.owners, pairs.labels, np.column_stack(features))


def _term_features(matched: GroupByPair, batch: Batch, matches: Matches) -> list[Floats]:
    sizes = matches.stop - matches.first
    covered, match_of_word = expand_ranges(matches.first, sizes)
    longest = group_max(covered, sizes[match_of_word], len(batch.stems))
    # "blood" is not the longest match in "blood pressure".
    is_longest = group_max(match_of_word, longest[covered], len(sizes)) == sizes
    in_title, earliness = batch.in_title[matches.first], 1 / (1 + batch.positions[matches.first] / 30)
    measures = in_title, in_title & is_longest, matches.is_name, matches.is_exact, np.log(sizes), earliness
    return [*map(matched.max, measures), np.log1p(matched.sum()), np.log1p(matched.sum(is_longest))]
