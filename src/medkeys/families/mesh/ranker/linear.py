"""One linear model for each label, against the records that it is most easily confused with.

Each is an L2-loss support vector machine, solved by dual coordinate descent (Hsieh et al., 2008). Its
negative examples are the records whose neighbours have the label, and a fixed number drawn at random. So
the cost grows with the number of records, not with records times labels. The bias is fixed: a score of 0
means no evidence, and a score of 1 is the margin of a positive.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from medkeys.arrays.compiler import compiled
from medkeys.arrays.packed import PackedRows, RowArrays, row_arrays
from medkeys.arrays.types import Floats, Ints, Mask
from medkeys.system.processes import map_in_threads

# Takes a label and the rows that have it. It may give rows twice, and rows that are not to be used.
HardNegatives = Callable[[int, Ints], Ints]

_RANDOM_NEGATIVES = 150
_MAX_EPOCHS = 4
_TOLERANCE = 0.03
_MIN_WEIGHT = 0.04  # 0.07 saves a third of the weights, and costs 0.002 of F1
_WEIGHTS_PER_ROOT = 100  # a label keeps this many, times the square root of its positives
_LABELS_PER_TASK = 200


def fit_linear(
    vectors: PackedRows,
    labels: sparse.csr_array,
    rows: Ints,
    hard_negatives: HardNegatives,
    cost: float,
    seed: int,
    min_weight: float = _MIN_WEIGHT,
) -> sparse.csr_array:
    """Weights of shape (terms, labels), from some `rows` of vectors and of labels (records, labels)."""
    positives, matrix, (records, terms) = labels[rows].tocsc(), row_arrays(vectors), vectors.shape

    def fit_some(start: int) -> list[tuple[Ints, Floats]]:
        scratch, is_free = np.zeros(terms, np.float32), np.zeros(records, bool)
        is_free[rows] = True
        fitted, generator = list[tuple[Ints, Floats]](), np.random.default_rng([seed, start])
        for label in range(start, min(start + _LABELS_PER_TASK, labels.shape[1])):
            own = rows[positives.indices[positives.indptr[label] : positives.indptr[label + 1]]]
            if not len(own):
                fitted.append((np.empty(0, np.int32), np.empty(0, np.float32)))
                continue
            drawn = rows[generator.integers(len(rows), size=_RANDOM_NEGATIVES)]
            examples = distinct_rows(np.concatenate([own, hard_negatives(label, own), drawn]), is_free)
            solve(matrix, examples, len(own), cost, seed + label, scratch)
            columns = np.flatnonzero(np.abs(scratch) >= min_weight).astype(np.int32)
            weights, scratch[:] = scratch[columns], 0
            kept = np.argsort(-np.abs(weights), kind="stable")[: int(_WEIGHTS_PER_ROOT * len(own) ** 0.5)]
            fitted.append((columns[kept], weights[kept]))
        return fitted

    tasks = range(0, labels.shape[1], _LABELS_PER_TASK)
    columns, weights = zip(*(each for some in map_in_threads(fit_some, tasks) for each in some), strict=True)
    pointers = np.cumsum([0, *map(len, columns)])
    arrays = (
        np.concatenate(weights),
        np.concatenate(columns),
        pointers.astype(sparse.get_index_dtype(maxval=pointers[-1])),
    )
    return sparse.csc_array(arrays, (terms, labels.shape[1])).tocsr()


@compiled()
def distinct_rows(rows: Ints, is_free: Mask) -> Ints:
    """Each free one of the rows once, in their order. `is_free` is the same before and after."""
    kept, size = np.empty(len(rows), np.uint32), 0
    for row in rows:
        kept[size] = row
        size += is_free[row]
        is_free[row] = False
    for row in kept[:size]:
        is_free[row] = True
    return kept[:size]


@compiled(fastmath=True)
def solve(vectors: RowArrays, rows: Ints, positives: int, cost: float, seed: int, weights: Floats) -> None:
    """Fit one label's `weights`, of shape (terms,), which come as zeros.

    The examples are some `rows` of unit vectors, of which the first `positives` have the label.
    """
    np.random.seed(seed % 2**32)
    duals, active, diagonal = np.zeros(len(rows)), np.arange(len(rows)), 0.5 / cost
    for epoch in range(_MAX_EPOCHS):
        np.random.shuffle(active)
        worst, size = 0.0, 0
        for example in active:
            row = rows[example]
            start, stop, scale = vectors.pointers[row], vectors.pointers[row + 1], vectors.scales[row]
            columns, values, score = vectors.columns[start:stop], vectors.values[start:stop], np.float32(0)
            for entry in range(len(columns)):
                score += weights[columns[entry] >> vectors.shift] * np.float32(values[entry])
            score *= scale
            gradient = (score - 1 if example < positives else -score) + diagonal * duals[example]
            step = max(-gradient / (1 + diagonal), -duals[example])
            if abs(step) > 1e-3:
                duals[example] += step
                worst = max(worst, abs(step))
                change = np.float32(step if example < positives else -step) * scale
                for entry in range(len(columns)):
                    weights[columns[entry] >> vectors.shift] += change * np.float32(values[entry])
            if duals[example] > 0 or gradient < 0.02 or epoch == 0:  # the others are safely outside
                active[size] = example
                size += 1
        active = active[:size]
        if worst < _TOLERANCE:
            break
