from dataclasses import replace

import numpy as np

from medkeys.families.mesh.matching.thesaurus import Thesaurus
from medkeys.families.mesh.ranker import linear
from medkeys.families.mesh.ranker.statistics import LabelStatistics
from medkeys.families.mesh.ranker.training_set import TrainingMatrices
from medkeys.families.ranking.sample import Sample
from medkeys.families.ranking.steps import Steps
from medkeys.system.spool import Spool
from tests import invented


def test_nothing_that_is_fitted_without_a_fold_depends_on_that_folds_labels(tmp_path, monkeypatch):
    monkeypatch.setattr(linear, "_RANDOM_NEGATIVES", 2)  # or they would include every hard negative
    thesaurus, records = Thesaurus.build(invented.vocabulary()), invented.records(120)

    def fitted(name, fold):
        sample = Sample(Spool([*fold, *records[:80]]), np.arange(120))
        training = TrainingMatrices.of(sample, thesaurus, 60, None, Steps(tmp_path / f"steps-{name}"))
        LabelStatistics.fit(training, np.arange(40, 120), cost=1.0, seed=0).save(tmp_path / name)
        return [path.read_bytes() for path in sorted((tmp_path / name).rglob("*.*"))]

    relabelled = [
        replace(record, mesh=other.mesh) for record, other in zip(records[80:], records, strict=False)
    ]
    assert fitted("own", records[80:]) == fitted("other", relabelled)
