"""Out-of-fold examples for the trees, which must never see a feature that knew the answer."""

from dataclasses import dataclass, field

import numpy as np

from medkeys.arrays.groups import has_entries
from medkeys.arrays.types import Floats, Ints
from medkeys.families.interface import MetricsCallback
from medkeys.families.mesh.ranker.candidates import CandidateGenerator, HeadingCandidates
from medkeys.families.mesh.ranker.eras import is_too_early
from medkeys.families.mesh.ranker.labels import TrainingLabels
from medkeys.families.mesh.ranker.qualifiers import QualifierStatistics
from medkeys.families.ranking.trees import Examples, Trees, TreeSettings, select


@dataclass
class TreeExamples:
    """Collects candidates with their labels, a batch at a time. `rows` are the batch's training records."""

    labels: TrainingLabels
    record_weights: Floats  # (records,)
    headings: list[Examples] = field(default_factory=list)
    heading_weights: list[Floats] = field(default_factory=list)
    majors: list[Examples] = field(default_factory=list)
    qualifiers: list[Examples] = field(default_factory=list)

    def add_headings(self, rows: Ints, candidates: HeadingCandidates, generator: CandidateGenerator) -> None:
        """Whether each candidate is right."""
        records, labels = rows[candidates.pairs.owners], candidates.pairs.labels
        is_right = has_entries(self.labels.headings, records, labels)
        self.headings.append((select(candidates.features), is_right))
        # A record whose year is hidden would teach the trees that new headings are refused.
        assert generator.statistics.eras
        too_early = is_too_early(self.labels.years[records], generator.statistics.eras.first_years[labels])
        is_misleading = too_early & (candidates.features["year"] == 0)
        self.heading_weights.append(self.record_weights[records] * ~is_misleading)

    def add_details(
        self,
        rows: Ints,
        shortlist: HeadingCandidates,
        generator: CandidateGenerator,
        qualifiers: QualifierStatistics | None,
    ) -> None:
        """Whether each right heading is a major topic, and which qualifiers it has."""
        records, known = rows[shortlist.pairs.owners], self.labels
        right = np.flatnonzero(has_entries(known.headings, records, shortlist.pairs.labels))
        is_major = has_entries(known.majors, records[right], shortlist.pairs.labels[right])
        self.majors.append((select(shortlist.features, right), is_major))
        if qualifiers:
            found = qualifiers.candidates(generator, shortlist, right)
            self.qualifiers.append(
                (found.features, has_entries(known.qualified, records[found.rows], found.columns))
            )

    def fit_headings(self, settings: TreeSettings, seed: int, log: MetricsCallback | None = None) -> Trees:
        """Trees that tell right headings from wrong."""
        return Trees.fit(self.headings, settings, seed, np.concatenate(self.heading_weights), log)
