import numpy as np
import pytest

from medkeys.families.ranking import trees
from medkeys.families.ranking.trees import Trees, TreeSettings, grow


@pytest.mark.parametrize("depth", [1, 5, 12])
def test_the_trees_give_lightgbms_probabilities(depth):
    generator = np.random.default_rng(0)
    matrix = generator.normal(size=(30_000, 4)).round(2).astype(np.float32)
    labels = matrix[:, 0] * matrix[:, 1] + generator.normal(size=len(matrix)) > 1
    features, settings = dict(zip("abcd", matrix.T, strict=True)), TreeSettings(30, depth, 0.2, 0.8)
    ours = Trees.fit([(features, labels)], settings, seed=1).predict(features)
    assert ours == pytest.approx(grow(matrix, labels, settings, seed=1).predict(matrix), abs=1e-5)


def test_the_training_curve_ends_at_the_loss_of_the_trees():
    features, curve = {"a": np.arange(200.0)}, {}
    labels = features["a"] > 150
    settings = TreeSettings(60, 2, 0.1, 1)
    fitted = Trees.fit([(features, labels)], settings, 0, log=lambda point, step: curve.update({step: point}))
    assert list(curve) == [1, 25, 50, 60]
    loss = -np.log(abs(fitted.predict(features) - ~labels)).mean()
    assert curve[1]["tree_loss"] > curve[60]["tree_loss"] == pytest.approx(loss, abs=1e-4)


def test_trees_without_a_positive_example_give_a_small_probability():
    features = {"a": np.arange(99.0)}
    fitted = Trees.fit([(features, np.zeros(99, bool))], TreeSettings(5, 3, 0.1, 1), seed=0)
    assert fitted.predict(features) == pytest.approx(0.005)


def test_leaving_out_easy_negatives_keeps_the_probabilities_true(monkeypatch):
    generator, grown_on = np.random.default_rng(1), []
    chances = generator.choice([0.02, 0.1, 0.6], 120_000, p=[0.7, 0.2, 0.1])
    labels = generator.random(len(chances)) < chances
    monkeypatch.setattr(trees, "grow", lambda rows, *rest: grown_on.append(len(rows)) or grow(rows, *rest))
    fitted = Trees.fit([({"first_score": chances}, labels)], TreeSettings(40, 3, 0.3, 1, easy_below=0.5), 0)
    assert grown_on[0] < 0.4 * len(labels)
    assert fitted.predict({"first_score": np.array([0.02, 0.1, 0.6])}) == pytest.approx(
        [0.02, 0.1, 0.6], rel=0.1
    )
