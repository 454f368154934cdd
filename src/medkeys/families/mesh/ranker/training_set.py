"""The training records as matrices, made in one pass over their text and shared by all folds."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse

from medkeys.arrays.groups import has_entries, row_entries
from medkeys.arrays.hashing import Table
from medkeys.arrays.packed import PackedRows
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Floats, Hashes, Ints
from medkeys.families.mesh.matching.thesaurus import Thesaurus
from medkeys.families.mesh.ranker.eras import first_years, introduction_years
from medkeys.families.mesh.ranker.evidence import TextEvidence
from medkeys.families.mesh.ranker.labels import TrainingLabels
from medkeys.families.mesh.ranker.match_contexts import MAX_CONTEXTS, MatchOutcomes, all_contexts
from medkeys.families.ranking.neighbours import NeighbourIndex
from medkeys.families.ranking.sample import Sample, Shard
from medkeys.families.ranking.steps import Steps
from medkeys.families.ranking.tfidf import TfIdf
from medkeys.families.ranking.vectors import ShardTerms, TrainingVectors

_HARD_NEGATIVE_NEIGHBOURS = 20
_DROPOUT_PERIOD = 8


def with_metadata_dropout(shard: Shard) -> Shard:
    """The shard with no journal or year in every eighth record, since a pasted text has neither."""
    records = [
        record if row % _DROPOUT_PERIOD else replace(record, journal="", year=None)
        for row, record in zip(shard.rows.tolist(), shard.records, strict=True)
    ]
    return Shard(shard.rows, records)


@dataclass(frozen=True)
class ShardEvidence(Stored):
    """What training keeps of a shard's text."""

    terms: ShardTerms
    strata: Hashes  # (records, 2): journal and period
    matched: sparse.csr_array  # (records, labels): whether the text has one of its wordings
    fold_matches: MatchOutcomes  # of the records in a fold, which each fit counts or leaves out
    other_matches: Table  # `MatchOutcomes.tally` of the others

    FILES = file_names("terms", "strata", "matched", "fold_matches", "other_matches")

    @classmethod
    def of(cls, shard: Shard, thesaurus: Thesaurus, in_folds: int, first_years: Floats) -> Self:
        """Match a shard's records. The sample's first `in_folds` rows are in a fold."""
        labels, terms, strata, matched, found = TrainingLabels.of(shard, thesaurus.labels), [], [], [], []
        for rows, batch in with_metadata_dropout(shard).batches(thesaurus.tokenizer):
            evidence = TextEvidence.of(batch, thesaurus)
            terms.append(ShardTerms.of(batch, evidence.terms()))
            strata.append(np.column_stack(evidence.strata))
            matched.append(evidence.matched())
            owners, candidates, keys = all_contexts(evidence)
            places = rows[owners] - shard.rows[0]
            is_right = has_entries(labels.headings, places, candidates)
            found.append(MatchOutcomes.of(rows[owners], labels.years[places], candidates, keys, is_right))
        outcomes = MatchOutcomes.joined(found)
        return cls(
            terms=ShardTerms.joined(terms),
            strata=np.concatenate(strata),
            matched=sparse.vstack(matched, "csr"),
            fold_matches=outcomes.only(outcomes.records < in_folds),
            other_matches=outcomes.only(outcomes.records >= in_folds).tally(first_years),
        )


@dataclass(frozen=True)
class TrainingMatrices(Stored):
    """All that fitting needs of the training records, so that no fold reads their text again."""

    labels: TrainingLabels
    tfidf: TfIdf
    vectors: PackedRows  # (records, terms)
    index: NeighbourIndex
    neighbour_of: sparse.csr_array  # (records, records): those that have each record as a neighbour
    introduced: Floats  # (labels,): about when MeSH got each descriptor
    # These four are `ShardEvidence`, of all records.
    strata: Hashes
    matched: sparse.csr_array
    fold_matches: MatchOutcomes
    other_matches: Table

    FILES = file_names(
        *("labels", "tfidf", "vectors", "index", "neighbour_of", "introduced"),
        *("strata", "matched", "fold_matches", "other_matches"),
    )

    @classmethod
    def of(
        cls, sample: Sample, thesaurus: Thesaurus, in_folds: int, background: TfIdf | None, steps: Steps
    ) -> Self:
        """Read the sample's headings and then its text, and index it."""
        read_labels = partial(TrainingLabels.of, labels=thesaurus.labels)
        labels = TrainingLabels.joined(
            steps.map_shards("Reading headings", TrainingLabels, read_labels, sample)
        )
        introduced = introduction_years(thesaurus.features["serial"])
        earliest = first_years(labels.years, labels.headings, introduced)
        match = partial(ShardEvidence.of, thesaurus=thesaurus, in_folds=in_folds, first_years=earliest)
        shards = steps.map_shards("Matching terms", ShardEvidence, match, sample)
        vectors = TrainingVectors.fit(shards.part("terms", ShardTerms), background)
        index = vectors.index()
        return cls(
            labels=labels,
            tfidf=vectors.tfidf,
            vectors=vectors.vectors,
            index=index,
            neighbour_of=index.graph(vectors.vectors, _HARD_NEGATIVE_NEIGHBOURS).T.tocsr(),
            introduced=introduced,
            strata=np.concatenate([shard.strata.copy() for shard in shards]),
            matched=sparse.vstack([shard.matched.copy() for shard in shards], "csr"),
            fold_matches=MatchOutcomes.joined(list(shards.part("fold_matches", MatchOutcomes))),
            other_matches=Table.total((shard.other_matches for shard in shards), 2 * MAX_CONTEXTS),
        )

    def hard_negatives(self, _label: int, positives: Ints) -> Ints:
        """The records that have one of the positives as a neighbour."""
        return row_entries(self.neighbour_of, positives)[1]
