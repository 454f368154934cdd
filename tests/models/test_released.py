"""Models of every released format must open, and answer as they did. Never make these files again."""

import json
import tarfile
from pathlib import Path

import pytest

import medkeys
from medkeys.families.interface import TrainingData
from medkeys.models.saved import SavedModel
from medkeys.models.training import train_model
from tests import invented

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    with tarfile.open(HERE / "format-1-families.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def test_the_rankers_of_format_1_answer_as_they_did():
    stored = json.loads((HERE / "format-1.json").read_bytes())
    result = medkeys.load(HERE / "format-1.zip").tag(stored["record"], top=5, absent=True).to_dict()
    for task in ("keyphrases", "mesh"):
        for found, expected in zip(result[task], stored[task], strict=True):
            close = expected | {"score": pytest.approx(expected["score"], abs=0.001)}
            assert {key: found[key] for key in expected} == close
    assert result["publication_types"] == result["concepts"] == []


@pytest.mark.parametrize("family", ["namedkeys", "centrality-crf", "mesh-seq2seq", "mesh-transformer"])
def test_the_other_families_of_format_1_answer_as_they_did(family, released):
    stored = json.loads((released / "answers.json").read_bytes())
    result = medkeys.load(released / family).tag(stored["record"])
    scores = {each.text: each.score for each in result.keyphrases}
    scores |= {each.name: each.score for each in result.mesh}
    assert scores == pytest.approx(stored[family], abs=0.001)


@pytest.mark.parametrize("family", ["mesh-seq2seq", "mesh-transformer"])
def test_training_can_start_from_a_neural_mesh_model_of_format_1(family, released, tmp_path):
    earlier = SavedModel.open(released / family)
    records, dev = invented.records(100), invented.records(30, first=92_000_000)
    data = TrainingData(records, dev, invented.vocabulary(), start_from=earlier.folder)
    settings = earlier.manifest.settings | {"max_steps": 3, "learning_rate": 1e-4}
    manifest = train_model(family, settings, data, tmp_path / "later")
    assert manifest.dev_scores["micro_f1"] > earlier.manifest.dev_scores["micro_f1"] - 0.1
    assert SavedModel.open(tmp_path / "later").model.network.reranker.output.weight.any()
