"""The family: small trees shortlist the candidate headings, and larger ones score them."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Floats, Ints, Mask
from medkeys.families.interface import Model, TrainingData
from medkeys.families.mesh.ranker.candidates import CandidateGenerator, HeadingCandidates
from medkeys.families.mesh.ranker.context_features import is_best_in_lineage
from medkeys.families.mesh.ranker.qualifiers import QualifierStatistics
from medkeys.families.mesh.ranker.results import HeadingResults
from medkeys.families.mesh.ranker.training import MeshRankerSettings, cross_fit
from medkeys.families.ranking.trees import Trees, TreeSettings, select
from medkeys.records import PredictedHeading, Qualifier
from medkeys.system.garbage import rare_collections
from medkeys.text.language import is_too_short
from medkeys.text.tokens import Document
from medkeys.text.wordings import WordingSource

logger = logging.getLogger(__name__)

_DETAIL_TREES = TreeSettings(trees=60, depth=6, learning_rate=0.15, column_share=0.5)
_EASY_BELOW = 0.15  # see `TreeSettings`
_TRUST_IN_SHORT_TEXT = 0.2  # of a heading that a text of a word or two does not name
_MIN_SCORE_FOR_DETAIL = 0.1  # a less likely heading is given no qualifiers, and is not major
# F1 peaks where the threshold is about half of it.
_MAJOR_THRESHOLD, _QUALIFIER_THRESHOLD = 0.42, 0.33


@dataclass(frozen=True)
class MeshRanker(Stored, Model[MeshRankerSettings, PredictedHeading]):
    """The family `mesh-ranker`."""

    settings_type = MeshRankerSettings

    generator: CandidateGenerator
    shortlist_trees: Trees
    shortlist_size: int
    trees: Trees
    # Each is None when the training records had no such labels.
    major_trees: Trees | None
    qualifiers: QualifierStatistics | None
    qualifier_trees: Trees | None

    FILES = file_names(
        *("trees", "major_trees", "qualifiers", "qualifier_trees"),
        generator="gatherer",
        shortlist_trees="first_trees",
        shortlist_size="shortlist",
    )

    @classmethod
    @rare_collections()
    def train(cls, settings: MeshRankerSettings, data: TrainingData) -> Self:
        generator, qualifiers, shortlist_trees, examples = cross_fit(settings, data)
        logger.info("Growing the trees that score headings")
        has_majors, seed = generator.labels.majors.nnz > 0, settings.seed
        return cls(
            generator=generator,
            shortlist_trees=shortlist_trees,
            shortlist_size=settings.shortlist,
            trees=examples.fit_headings(settings.tree_settings(_EASY_BELOW), seed, data.log),
            major_trees=Trees.fit(examples.majors, _DETAIL_TREES, seed) if has_majors else None,
            qualifiers=qualifiers,
            qualifier_trees=Trees.fit(examples.qualifiers, _DETAIL_TREES, seed) if qualifiers else None,
        )

    @classmethod
    def load(cls, folder: Path, settings: MeshRankerSettings, device: str) -> Self:
        return cls.restore(folder)

    def predict(self, documents: Sequence[Document]) -> list[Iterator[PredictedHeading]]:
        batch = self.generator.thesaurus.tokenizer.batch(documents)
        shortlist = self.generator.shortlist(
            self.generator.generate(batch), self.shortlist_trees, self.shortlist_size
        )
        scores = self._scores(shortlist, documents)
        likely = np.flatnonzero(scores >= _MIN_SCORE_FOR_DETAIL)
        majors, qualifiers = self._majors(shortlist, scores, likely), self._qualify(shortlist, likely)
        results = HeadingResults(self.generator, shortlist, scores, majors, qualifiers)
        return [results.headings(owner) for owner in range(len(documents))]

    def _scores(self, shortlist: HeadingCandidates, documents: Sequence[Document]) -> Floats:
        """The trees' probabilities, corrected for texts that are unlike the training records."""
        features, owners = shortlist.features, shortlist.pairs.owners
        scores = self.trees.predict(features)
        if eras := self.generator.statistics.eras:
            is_implied = (features["tag"] >= 0) | (features["origin"] == WordingSource.CUE)
            scores = eras.recalibrated(scores, shortlist.evidence.years[owners], is_implied)
            is_short = np.array(list(map(is_too_short, documents)))[owners]
            scores[is_short & (features["official_matches"] == 0)] *= _TRUST_IN_SHORT_TEXT
        return scores

    def _majors(self, shortlist: HeadingCandidates, scores: Floats, rows: Ints) -> Mask | None:
        """Which of some rows are major topics. Of a heading and its ancestor, only the likelier one is."""
        if not self.major_trees:
            return None
        probabilities = np.zeros(len(scores))
        probabilities[rows] = self.major_trees.predict(select(shortlist.features, rows))
        is_major = probabilities >= _MAJOR_THRESHOLD
        if shortlist.evidence.batch.version > 1:
            pairs, strengths = shortlist.pairs.only(is_major), (probabilities * scores)[is_major]
            is_major[is_major] = is_best_in_lineage(pairs, strengths, self.generator.thesaurus.ancestors)
        return is_major

    def _qualify(self, shortlist: HeadingCandidates, rows: Ints) -> dict[int, list[Qualifier]]:
        """The qualifiers of some rows of the shortlist."""
        chosen = defaultdict[int, list[Qualifier]](list)
        if self.qualifiers and self.qualifier_trees:
            found = self.qualifiers.candidates(self.generator, shortlist, rows)
            kept = self.qualifier_trees.predict(found.features) >= _QUALIFIER_THRESHOLD
            known = [Qualifier(*each) for each in self.generator.labels.qualifiers]
            for row, place in np.column_stack([found.rows, found.qualifiers])[kept].tolist():
                chosen[row].append(known[place])
        return chosen
