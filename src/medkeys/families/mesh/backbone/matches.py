"""The headings that a text names in some way, and features of those matches."""

from typing import NamedTuple

import numpy as np

from medkeys.arrays.groups import expand_ranges, group_max, row_entries
from medkeys.arrays.hashing import factorize, pair_keys, split_pair_keys
from medkeys.arrays.types import Array, Floats, Ints
from medkeys.families.mesh.backbone.inventory import Inventory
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
    parts = [_term_features(batch, terms)]
    if thesaurus := inventory.thesaurus:
        found = _thesaurus_features(thesaurus.tokenizer.batch(batch.documents), thesaurus)
        parts.append(found._replace(labels=inventory.thesaurus_labels[found.labels]))
    else:
        none = np.empty(0, np.int64)
        parts.append(MatchFeatures(none, none, np.empty((0, THESAURUS_FEATURES))))
    return _side_by_side(parts)


def _thesaurus_features(batch: Batch, thesaurus: Thesaurus) -> MatchFeatures:
    """Derived wordings and their sources, their parents, loose matches and supplementary concepts."""
    terms = thesaurus.matcher.find(batch)
    loose, concepts = thesaurus.loose_matcher.find(batch), thesaurus.concept_matcher.find(batch)
    children, parents = row_entries(thesaurus.parents, terms.descriptors)
    owners, in_title = batch.owners, batch.in_title
    rarities, closeness = loose.rarities / 10, 1 / (1 + np.maximum(loose.widths, 0))
    letters = np.log(batch.ends[concepts.stop - 1] - batch.starts[concepts.first]) / 2
    sources = [terms.origins == source for source in WordingSource]
    parts = [
        _term_features(batch, terms),
        _pooled(owners[terms.first], terms.descriptors, largest=sources, summed=[]),
        _pooled(
            owners[terms.first[children]],
            parents,
            largest=[in_title[terms.first[children]]],
            summed=[np.ones(len(parents))],
        ),
        _pooled(
            owners[loose.tokens],
            loose.labels,
            largest=[rarities, rarities * in_title[loose.tokens], closeness],
            summed=[np.ones(len(rarities))],
        ),
        _pooled(
            owners[concepts.first],
            concepts.labels,
            largest=[concepts.shares * in_title[concepts.first], letters],
            summed=[concepts.shares],
        ),
    ]
    return _side_by_side(parts)


def _term_features(batch: Batch, matches: Matches) -> MatchFeatures:
    sizes = matches.stop - matches.first
    covered, match_of_word = expand_ranges(matches.first, sizes)
    longest = group_max(covered, sizes[match_of_word], len(batch.stems))
    # "blood" is not the longest match in "blood pressure".
    is_longest = group_max(match_of_word, longest[covered], len(sizes)) == sizes
    in_title, earliness = batch.in_title[matches.first], 1 / (1 + batch.positions[matches.first] / 30)
    return _pooled(
        batch.owners[matches.first],
        matches.descriptors,
        largest=[
            in_title,
            in_title & is_longest,
            matches.is_name,
            matches.is_exact,
            np.log(sizes),
            earliness,
        ],
        summed=[np.ones(len(sizes)), is_longest],
    )


def _pooled(rows: Ints, labels: Ints, largest: list[Array], summed: list[Array]) -> MatchFeatures:
    """Measures of single matches, as their maximum or the logarithm of their sum for each entry."""
    entries, firsts = factorize(pair_keys(rows, labels))
    columns = [group_max(entries, measure, len(firsts)) for measure in largest]
    columns += [np.log1p(np.bincount(entries, measure, len(firsts))) for measure in summed]
    return MatchFeatures(rows[firsts], labels[firsts], np.column_stack(columns))


def _side_by_side(parts: list[MatchFeatures]) -> MatchFeatures:
    """The entries of all parts, with zeros for the features of a part that lacks one."""
    part_keys = [pair_keys(part.rows, part.labels) for part in parts]
    keys = np.unique(np.concatenate(part_keys))
    blocks = [np.zeros((len(keys), part.features.shape[1]), np.float32) for part in parts]
    for block, own_keys, part in zip(blocks, part_keys, parts, strict=True):
        block[keys.searchsorted(own_keys)] = part.features
    return MatchFeatures(*split_pair_keys(keys), np.hstack(blocks))
