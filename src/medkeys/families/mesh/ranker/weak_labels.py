"""What unindexed records teach. The descriptors in a record's title and author keywords are its weak labels.

They tell a subject from a passing mention, for descriptors that the indexed records hardly have.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from medkeys.arrays.groups import has_entries
from medkeys.arrays.hashing import Table, combine, factorize
from medkeys.arrays.packed import PackedRows, Rows
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Array, Floats, Ints
from medkeys.families.mesh.matching.pairs import Pairs
from medkeys.families.mesh.matching.thesaurus import Thesaurus
from medkeys.families.mesh.ranker.evidence import TextEvidence
from medkeys.families.mesh.ranker.linear import fit_linear
from medkeys.families.mesh.ranker.match_contexts import label_keys
from medkeys.families.ranking.products import top_products
from medkeys.families.ranking.sample import Sample, Shard
from medkeys.families.ranking.steps import Steps
from medkeys.families.ranking.tfidf import Terms, TfIdf
from medkeys.families.ranking.trees import Features
from medkeys.families.ranking.vectors import ShardTerms, TrainingVectors
from medkeys.records import Record
from medkeys.text.wordings import WordingSource

_LABELS_PER_TERM, _MIN_WEIGHT = 100, 0.14
_SCORES = 40  # for each document


class WeakCounts(NamedTuple):
    """Numbers of unindexed records that have a match: the columns of `WeakStatistics.matches`."""

    in_text: Array
    in_title: Array
    with_keywords: Array
    in_keywords: Array
    officially_named: Array  # a term of the vocabulary's own names the descriptor too


@dataclass(frozen=True)
class WeakStatistics(Stored):
    """Counts and linear models, learnt from weak labels."""

    matches: Table  # `WeakCounts`, by label and by wording
    tfidf: TfIdf
    weights: Rows  # (terms, labels)
    records: int

    FILES = file_names("matches", "tfidf", "weights", "records")

    @classmethod
    def fit(cls, pool: Sample, thesaurus: Thesaurus, cost: float, seed: int, steps: Steps) -> Self:
        """Learn from records that are neither training nor dev records."""
        match = partial(_WeakShard.of, thesaurus=thesaurus)
        shards = steps.map_shards("Matching terms in unindexed records", _WeakShard, match, pool)
        vectors = TrainingVectors.fit(shards.part("terms", ShardTerms))
        positives = sparse.vstack([shard.positives for shard in shards], "csr")
        mentions = sparse.vstack([shard.mentions for shard in shards], "csr").T.tocsr()

        def mentioning(label: int, _positives: Ints) -> Ints:
            return np.asarray(mentions.indices[mentions.indptr[label] : mentions.indptr[label + 1]])

        weights = fit_linear(
            vectors.vectors, positives, np.arange(len(pool)), mentioning, cost, seed, _MIN_WEIGHT
        )
        matches = Table.total(shards.part("matches", Table))
        return cls(matches, vectors.tfidf, PackedRows.of(weights, _LABELS_PER_TERM), len(pool))

    def best(self, terms: Terms, documents: int) -> tuple[Ints, Floats]:
        """The linear models' best labels and their scores. Shapes: (documents, a fixed number)."""
        return top_products(self.tfidf.vectors(terms, documents), self.weights, _SCORES)

    def features(self, pairs: Pairs, evidence: TextEvidence, labels: Ints, scores: Floats) -> Features:
        """The linear score, and how often the heading and its matched wordings were weak labels."""
        owners, ranks = np.nonzero(labels >= 0)
        matched = pairs.group(evidence.match_owners, evidence.matches.descriptors)
        label, wording = (
            WeakCounts(*self.matches[keys].T) for keys in (label_keys(pairs.labels), _wordings(evidence))
        )
        return {
            "weak_linear": pairs.group(owners, labels[owners, ranks]).max(scores[owners, ranks]),
            "weak_frequency": label.in_text / self.records,
            "weak_title_share": (label.in_title + 0.3) / (label.in_text + 1.5),
            "weak_keyword_share": (label.in_keywords + 0.3) / (label.with_keywords + 1.5),
            "weak_wording_frequency": -matched.max(-wording.in_text / self.records, empty=-1),
            "weak_wording_keyword_share": matched.max(
                (wording.in_keywords + 0.3) / (wording.with_keywords + 1.5)
            ),
            "weak_wording_named": matched.max((wording.officially_named + 0.3) / (wording.in_text + 1)),
        }


@dataclass(frozen=True)
class _WeakShard(Stored):
    """What training keeps of a shard of unindexed records."""

    terms: ShardTerms
    positives: sparse.csr_array  # (records, labels): the weak labels
    mentions: sparse.csr_array  # (records, labels): any match
    matches: Table  # `WeakCounts`

    FILES = file_names("terms", "positives", "mentions", "matches")

    @classmethod
    def of(cls, shard: Shard, thesaurus: Thesaurus) -> Self:
        terms, tallies, positives, mentions = [], [], [], []
        for _, batch in shard.batches(thesaurus.tokenizer):
            evidence = TextEvidence.of(batch, thesaurus)
            records = [Record(title="; ".join(each.record.keywords)) for each in batch.documents]
            keywords = TextEvidence(thesaurus.tokenizer.tokenize(records), thesaurus)
            in_title = evidence.batch.in_title[evidence.matches.first]
            in_keywords = keywords.matched(keywords.is_maximal)
            terms.append(ShardTerms.of(batch, evidence.terms()))
            positives.append((evidence.matched(in_title & evidence.is_maximal) + in_keywords) > 0)
            mentions.append(evidence.matched())
            tallies.append(_count(evidence, keywords))
        return cls(
            terms=ShardTerms.joined(terms),
            positives=sparse.vstack(positives, "csr"),
            mentions=sparse.vstack(mentions, "csr"),
            matches=Table.total(tallies),
        )


def _wordings(evidence: TextEvidence) -> Ints:
    return combine(combine(evidence.matches.terms, evidence.matches.descriptors), evidence.is_maximal)


def _count(evidence: TextEvidence, keywords: TextEvidence) -> Table:
    matches = evidence.matches
    owners, labels = np.tile(evidence.match_owners, 2), np.tile(matches.descriptors, 2)
    keys = np.r_[label_keys(matches.descriptors), _wordings(evidence)]
    firsts = factorize(combine(keys, owners))[1]  # the title's match, if it has one
    owners, labels = owners[firsts], labels[firsts]
    official = [each.matched(each.matches.origins <= WordingSource.SYNONYM) for each in (evidence, keywords)]
    counts = WeakCounts(
        in_text=np.ones(len(firsts)),
        in_title=np.tile(evidence.batch.in_title[matches.first], 2)[firsts],
        with_keywords=keywords.batch.lengths[owners] > 0,
        in_keywords=has_entries(keywords.matched(keywords.is_maximal), owners, labels),
        officially_named=has_entries(official[0] + official[1], owners, labels),
    )
    return Table.tally(keys[firsts], np.column_stack(counts))
