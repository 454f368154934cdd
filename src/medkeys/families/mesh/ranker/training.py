"""Cross-fitting: the statistics are fitted without each fold, to make the trees' examples from that fold."""

import itertools
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field

from medkeys.arrays.types import Ints
from medkeys.families.interface import TrainingData
from medkeys.families.mesh.matching.thesaurus import Thesaurus
from medkeys.families.mesh.ranker.candidates import CandidateGenerator, HeadingCandidates
from medkeys.families.mesh.ranker.eras import record_weights
from medkeys.families.mesh.ranker.qualifiers import QualifierStatistics
from medkeys.families.mesh.ranker.statistics import LabelStatistics
from medkeys.families.mesh.ranker.training_set import TrainingMatrices, with_metadata_dropout
from medkeys.families.mesh.ranker.tree_examples import TreeExamples
from medkeys.families.mesh.ranker.weak_labels import WeakStatistics
from medkeys.families.ranking.sample import Sample
from medkeys.families.ranking.settings import RankerSettings
from medkeys.families.ranking.steps import Steps
from medkeys.families.ranking.trees import Trees, TreeSettings
from medkeys.system.progress import track
from medkeys.system.spool import Spool

logger = logging.getLogger(__name__)

_SHORTLIST_TREES = TreeSettings(trees=60, depth=6, learning_rate=0.15, column_share=0.6)
_LINEAR_CANDIDATES, _NOMINATING_NEIGHBOURS = 45, 3
_SMALL_TREE_RECORDS = 4_000  # enough for the trees that shortlist, and for those of qualifiers
_WORDING_RECORDS = 30_000  # whose words and abbreviations the thesaurus learns, from each sample
_MAX_UNINDEXED_RECORDS = 100_000
_NEGLIGIBLE_SHARE = 0.05  # of the records: too few to fit everything again for their sake


class MeshRankerSettings(RankerSettings):
    """The rankers' settings, and those of the linear models."""

    trees: int = Field(default=320, ge=1)
    folds: int = Field(default=6, ge=2)
    linear_cost: float = Field(default=1.0, gt=0)  # higher fits the training records more closely

    def optional_inputs(self, has_start: bool) -> set[str]:
        return {"unlabelled"}


class CrossFit(NamedTuple):
    """All of a MeSH ranker but its final trees, and the examples for those."""

    generator: CandidateGenerator
    qualifiers: QualifierStatistics | None
    shortlist_trees: Trees
    examples: TreeExamples


def cross_fit(settings: MeshRankerSettings, data: TrainingData) -> CrossFit:
    """Only `tree_records` are in folds, so a large training set has one fold, and a huge one a single fit."""
    sample = Sample.draw(data.train, settings.max_records, settings.seed)
    unindexed = Spool(data.unlabelled or ())
    pool = Sample.draw(unindexed, len(unindexed), settings.seed).first(_MAX_UNINDEXED_RECORDS)
    all_rows, folds = np.arange(len(sample)), sample.folds(settings.folds, settings.tree_records)
    with Steps.open(data, settings, sample, pool) as steps:
        fitter = _Fitter.of(sample, pool, data, settings, sum(map(len, folds)), steps)
        examples = TreeExamples(fitter.training.labels, record_weights(fitter.training.labels.years))
        shortlist_trees = None
        for fold in track(folds, "Fitting the linear models without each fold", len(folds)):
            name, others = f"without-{fold[0]}", np.setdiff1d(all_rows, fold, assume_unique=True)
            generator = fitter.generator(name, others)
            qualifiers = fitter.qualifiers(name, others) if fold[0] < _SMALL_TREE_RECORDS else None
            batches = with_metadata_dropout(sample.shard(fold)).batches(generator.thesaurus.tokenizer)
            generated: Iterable[tuple[Ints, HeadingCandidates]]
            generated = ((rows, generator.generate(batch)) for rows, batch in batches)
            if not shortlist_trees:
                first, generated = itertools.tee(generated)
                shortlist_trees = _fit_shortlist_trees(first, generator, examples, settings.seed)
                del first  # or else it would keep every batch
            for rows, candidates in generated:
                shortlist = generator.shortlist(candidates, shortlist_trees, settings.shortlist)
                examples.add_headings(rows, shortlist, generator)
                examples.add_details(rows, shortlist, generator, qualifiers)
        if len(folds) > 1 or len(folds[0]) > _NEGLIGIBLE_SHARE * len(sample):
            logger.info("Fitting the linear models on all records")
            generator, qualifiers = fitter.generator("all", all_rows), fitter.qualifiers("all", all_rows)
    assert shortlist_trees is not None
    return CrossFit(generator, qualifiers, shortlist_trees, examples)


@dataclass(frozen=True)
class _Fitter:
    """Fits the statistics on some of the training records' rows, as a step with a name."""

    thesaurus: Thesaurus
    weak: WeakStatistics | None
    training: TrainingMatrices
    settings: MeshRankerSettings
    steps: Steps

    @classmethod
    def of(
        cls,
        sample: Sample,
        pool: Sample,
        data: TrainingData,
        settings: MeshRankerSettings,
        in_folds: int,
        steps: Steps,
    ) -> Self:
        texts = [record for each in (pool, sample) for record in each.first(_WORDING_RECORDS).records()]
        thesaurus, weak, background = Thesaurus.build(data.vocabulary, texts), None, None
        del texts
        if len(pool):
            weak = WeakStatistics.fit(pool, thesaurus, settings.linear_cost, settings.seed, steps)
            background = weak.tfidf
        training = steps.once(
            "matrices",
            TrainingMatrices,
            lambda: TrainingMatrices.of(sample, thesaurus, in_folds, background, steps),
        )
        return cls(thesaurus, weak, training, settings, steps)

    def generator(self, name: str, rows: Ints) -> CandidateGenerator:
        training, cost, seed = self.training, self.settings.linear_cost, self.settings.seed
        statistics = self.steps.once(
            f"statistics-{name}", LabelStatistics, lambda: LabelStatistics.fit(training, rows, cost, seed)
        )
        return CandidateGenerator(
            thesaurus=self.thesaurus,
            labels=training.labels,
            tfidf=training.tfidf,
            index=training.index,
            statistics=statistics,
            weak=self.weak,
            linear_candidates=_LINEAR_CANDIDATES,
            nominating_neighbours=_NOMINATING_NEIGHBOURS,
        )

    def qualifiers(self, name: str, rows: Ints) -> QualifierStatistics | None:
        training, cost, seed = self.training, self.settings.linear_cost, self.settings.seed
        if not training.labels.qualifiers:
            return None
        branches = self.thesaurus.features["category"]
        return self.steps.once(
            f"qualifiers-{name}",
            QualifierStatistics,
            lambda: QualifierStatistics.fit(training, rows, branches, cost, seed),
        )


def _fit_shortlist_trees(
    generated: Iterable[tuple[Ints, HeadingCandidates]],
    generator: CandidateGenerator,
    like: TreeExamples,
    seed: int,
) -> Trees:
    """These trees are too small to learn their records by heart, so part of one fold is enough for them."""
    examples = TreeExamples(like.labels, like.record_weights)
    for rows, candidates in generated:
        if rows[0] >= _SMALL_TREE_RECORDS:
            break
        examples.add_headings(rows, candidates, generator)
    return examples.fit_headings(_SHORTLIST_TREES, seed)
