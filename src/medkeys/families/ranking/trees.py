"""Boosted trees that give each row a probability.

LightGBM grows them, and `sweep` applies them: it starts sooner and runs faster than LightGBM's own.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from medkeys.arrays.compiler import with_reference
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Array, Floats, Ints, Mask
from medkeys.families.interface import MetricsCallback
from medkeys.families.ranking.former_names import FORMER_NAMES
from medkeys.families.ranking.sweep import SweepTables, sweep

# A feature matrix as named columns, each of shape (rows,). Trees keep the names that they were grown on, so a
# saved model ignores features that were added later.
Features = dict[str, Array]
Examples = tuple[Features, Mask]  # with each row's label

_BINS, _MAX_LEAVES = 127, 128  # so that a byte can name a feature's bin, or a tree's node
_MIN_ROWS_TO_THIN = 100_000
_MIN_CHANCE = 0.2  # of an easy negative example, to stay
_TREES_BETWEEN_POINTS = 25  # of the training curve


class TreeSettings(NamedTuple):
    """The settings of one LightGBM ensemble."""

    trees: int
    depth: int
    learning_rate: float
    column_share: float  # of the features, for each tree
    easy_below: float = 0  # a negative example with a lower `first_score` may be left out


def select(features: Features, rows: Ints | Mask | slice = slice(None)) -> Features:
    """Some rows of the features, as float32."""
    chosen = np.flatnonzero(rows) if isinstance(rows, np.ndarray) and rows.dtype == bool else rows
    return {name: column[chosen].astype(np.float32, copy=False) for name, column in features.items()}


def _matrix(features: Features, names: Sequence[str]) -> Floats:
    """Shape (features, rows)."""
    return np.array([features[name] for name in names], np.float32)


def _plain_log_odds(trees: "Trees", matrix: Floats) -> Floats:
    rows = np.arange(matrix.shape[1])[:, None]
    nodes = np.tile(trees.roots, (len(rows), 1))  # (rows, trees)
    while (trees.lefts[nodes] != nodes).any():
        nodes = trees.lefts[nodes] + (matrix[trees.columns[nodes], rows] > trees.thresholds[nodes])
    return np.asarray(trees.values[nodes].cumsum(axis=1, dtype=np.float64)[:, -1])


@dataclass(frozen=True)
class Trees(Stored):
    """Gradient-boosted trees for binary classification, with all nodes in flat arrays."""

    names: list[str]  # of the features
    roots: Ints  # (trees,)
    columns: Ints  # (nodes,): the feature that each node tests
    thresholds: Floats  # (nodes,)
    lefts: Ints  # (nodes,): the left child, with the right one after it; a leaf is its own child
    values: Floats  # (nodes,): a leaf's log-odds

    FILES = file_names("names", "roots", "columns", "thresholds", "lefts", "values")

    @classmethod
    def fit(
        cls,
        examples: Sequence[Examples],
        settings: TreeSettings,
        seed: int,
        weights: Floats | None = None,
        log: MetricsCallback | None = None,
    ) -> Self:
        """Grow trees on batches of examples. `weights` has one for each row of all batches."""
        names = list(examples[0][0])
        if settings.easy_below and sum(len(labels) for _, labels in examples) >= _MIN_ROWS_TO_THIN:
            examples, weights = _thinned(examples, weights, settings.easy_below, seed)
        matrix = np.concatenate([_matrix(features, names) for features, _ in examples], axis=1).T
        labels = np.concatenate([labels for _, labels in examples])
        if len(np.unique(labels)) < 2:
            prior = np.log((labels.sum() + 0.5) / (len(labels) - labels.sum() + 0.5))
            return cls.from_nodes(names, [{"leaf_value": prior}])
        dump = grow(matrix, labels, settings, seed, weights, log).dump_model()
        return cls.from_nodes(names, [tree["tree_structure"] for tree in dump["tree_info"]])

    @classmethod
    def from_nodes(cls, names: list[str], trees: Sequence[Mapping[str, Any]]) -> Self:
        """Flatten LightGBM's nested nodes, breadth first."""
        roots = []
        nodes: list[tuple[int, float, int, float]] = []
        for tree in trees:
            roots.append(len(nodes))
            queue = [tree]
            for node in queue:
                if "leaf_value" in node:
                    nodes.append((0, np.inf, len(nodes), node["leaf_value"]))
                else:
                    nodes.append((node["split_feature"], node["threshold"], roots[-1] + len(queue), 0.0))
                    queue += [node["left_child"], node["right_child"]]
        columns, thresholds, lefts, values = np.array(nodes).T
        # The largest float32 at or below a threshold splits float32 values exactly as the threshold does.
        rounded = thresholds.astype(np.float32)
        rounded = np.where(rounded > thresholds, np.nextafter(rounded, np.float32(-np.inf)), rounded)
        return cls(
            names=names,
            roots=np.array(roots, np.uint32),
            columns=columns.astype(np.uint32),
            thresholds=rounded,
            lefts=lefts.astype(np.uint32),
            values=values.astype(np.float32),
        )

    def predict(self, features: Features) -> Floats:
        """Each row's probability. Shape (rows,)."""
        by_former_name = {FORMER_NAMES[name]: features[name] for name in FORMER_NAMES.keys() & features}
        log_odds = self._log_odds(_matrix(features | by_former_name, self.names))
        return np.asarray(1 / (1 + np.exp(-np.ascontiguousarray(log_odds))))

    @with_reference(_plain_log_odds)
    def _log_odds(self, matrix: Floats) -> Floats:
        return sweep(matrix, self._tables)

    @cached_property
    def _tables(self) -> SweepTables:
        return SweepTables.of(self.roots, self.columns, self.thresholds, self.lefts, self.values)


def _thinned(
    examples: Sequence[Examples], weights: Floats | None, easy_below: float, seed: int
) -> tuple[list[Examples], Floats]:
    """Importance sampling: most rows are easy negatives, and a few of them with more weight teach as much."""
    generator, kept, all_chances = np.random.default_rng(seed), [], []
    for features, labels in examples:
        chances = np.where(labels, 1, (features["first_score"] / easy_below).clip(_MIN_CHANCE, 1))
        rows = generator.random(len(labels)) < chances
        kept.append((select(features, rows), labels[rows]))
        all_chances.append(chances * rows)
    chances = np.concatenate(all_chances)
    return kept, ((1 if weights is None else weights[chances > 0]) / chances[chances > 0])


def grow(
    matrix: Floats,
    labels: Mask,
    settings: TreeSettings,
    seed: int,
    weights: Floats | None = None,
    log: MetricsCallback | None = None,
) -> Any:
    """A LightGBM booster, fitted to a matrix of shape (rows, features). `log` gets the training loss."""
    # OpenMP's threads otherwise spin while they wait, which is ruinous when other work shares the cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    import lightgbm

    parameters = {
        "objective": "binary",
        "learning_rate": settings.learning_rate,
        "max_depth": settings.depth,
        "num_leaves": min(max(2, 2 ** (settings.depth - 1)), _MAX_LEAVES),
        "feature_fraction": settings.column_share,
        "min_data_in_leaf": min(100, len(labels) // 50 + 1),
        "lambda_l2": 10,
        "max_bin": _BINS,
        "use_missing": False,
        "deterministic": True,
        "force_col_wise": True,
        "seed": seed,
        "verbosity": -1,
    }

    def log_loss(state: Any) -> None:
        trees = state.iteration + 1
        if log and (trees in (1, settings.trees) or trees % _TREES_BETWEEN_POINTS == 0):
            log({"tree_loss": state.model.eval_train()[0][2]}, trees)

    examples = lightgbm.Dataset(matrix, labels, weight=weights)
    return lightgbm.train(parameters, examples, settings.trees, callbacks=[log_loss])
