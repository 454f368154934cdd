"""Applies trees to a block of rows at a time, with vector instructions.

Each value becomes the byte that names its bin. Then each split in turn moves on the rows that stand at it.
There is no branch, so the processor moves dozens of rows in one instruction.
"""

from typing import NamedTuple, Self

import numpy as np

from medkeys.arrays.compiler import compiled
from medkeys.arrays.types import Floats, Ints

_BLOCK = 512  # rows
_CUTS_AT_ONCE = 4
_FIRST_BIN = -128  # signed bytes compare faster


class SweepTables(NamedTuple):
    """Trees as `sweep` reads them. A node's place is counted from its tree's root."""

    cuts: Floats  # (groups, 4): each feature's thresholds in order, padded with infinity
    cut_bounds: Ints  # (features + 1,): where each feature's groups begin
    splits: Ints  # (splits, 3): bytes for the node's place, the last bin that goes left, and the step there
    split_columns: Ints  # (splits,)
    split_bounds: Ints  # (trees + 1,)
    roots: Ints  # (trees,)
    values: Floats  # (nodes,)

    @classmethod
    def of(cls, roots: Ints, columns: Ints, thresholds: Floats, lefts: Ints, values: Floats) -> Self:
        """From the fields of `Trees`."""
        nodes = np.flatnonzero(lefts != np.arange(len(lefts)))
        columns, bins, cuts = columns[nodes], np.zeros_like(nodes), list[Floats]()
        for column in range(columns.max(initial=0) + 1):
            own = np.flatnonzero(columns == column)
            distinct, bins[own] = np.unique(thresholds[nodes[own]], return_inverse=True)
            padding = np.full(-len(distinct) % _CUTS_AT_ONCE, np.inf, np.float32)
            cuts.append(np.concatenate([distinct, padding]).reshape(-1, _CUTS_AT_ONCE))
        places = nodes - roots[np.searchsorted(roots, nodes, "right") - 1]
        return cls(
            cuts=np.concatenate(cuts),
            cut_bounds=np.cumsum([0, *map(len, cuts)]),
            splits=np.column_stack([places, _FIRST_BIN + bins, lefts[nodes] - nodes]).astype(np.int8),
            split_columns=columns,
            split_bounds=np.r_[np.searchsorted(nodes, roots), len(nodes)],
            roots=roots,
            values=values,
        )


def sweep(matrix: Floats, tables: SweepTables) -> Floats:
    """The sum of each row's leaves. `matrix` has the shape (features, rows)."""
    sums, block = np.zeros(matrix.shape[1]), np.empty((len(tables.cut_bounds) - 1, _BLOCK), np.int8)
    _sweep(matrix, tables, sums, block, np.empty(_BLOCK, np.int32), np.empty(_BLOCK, np.int8))
    return sums


def _find_bins(feature: Floats, cuts: Floats, bins: Ints) -> None:
    for row in range(_BLOCK):
        bins[row] = _FIRST_BIN
    for group in range(len(cuts)):
        first, second, third, fourth = cuts[group, 0], cuts[group, 1], cuts[group, 2], cuts[group, 3]
        for row in range(len(feature)):
            value = feature[row]
            bins[row] += (value > first) + (value > second) + (value > third) + (value > fourth)


@compiled(_find_bins)
def _sweep(matrix: Floats, tables: SweepTables, sums: Floats, block: Ints, bins: Ints, places: Ints) -> None:
    cuts, cut_bounds, splits, split_columns, split_bounds, roots, values = tables
    for start in range(0, len(sums), _BLOCK):
        block_sums = sums[start : start + _BLOCK]
        for column in range(len(block)):
            own_cuts = cuts[cut_bounds[column] : cut_bounds[column + 1]]
            _find_bins(matrix[column][start : start + _BLOCK], own_cuts, bins)
            for row in range(_BLOCK):
                block[column, row] = bins[row]
        for tree in range(len(roots)):
            for row in range(_BLOCK):
                places[row] = 0
            for split in range(split_bounds[tree], split_bounds[tree + 1]):
                here, last_left, step = splits[split, 0], splits[split, 1], splits[split, 2]
                binned = block[split_columns[split]]
                for row in range(_BLOCK):
                    move = np.int8(step + np.int8(binned[row] > last_left))
                    places[row] += np.int8(-np.int8(places[row] == here)) & move
            leaves = values[roots[tree] :]
            for row in range(len(block_sums)):
                block_sums[row] += leaves[np.uint8(places[row])]
