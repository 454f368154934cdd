"""Reductions over groups and ranges of an array, and sparse matrices as lists of rows."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from medkeys.arrays.compiler import compiled, of_one_type, with_reference
from medkeys.arrays.types import Array, Floats, Ints, Mask


def _plain_ranges(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    owners = np.arange(len(starts)).repeat(lengths)
    return np.arange(len(owners)) + (starts - (lengths.cumsum() - lengths))[owners], owners


@with_reference(_plain_ranges)
def expand_ranges(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """All positions of the ranges, end to end, and the range that each belongs to. Both: (sum(lengths),)."""
    if len(starts) != len(lengths) or lengths.min(initial=0) < 0:
        raise ValueError("Each range needs a start, and a length of at least 0.")
    total = lengths.sum(dtype=np.int64)
    positions, owners = np.empty(total, np.int64), np.zeros(total + 1, np.int64)
    shifts = np.empty(len(starts), np.int64)
    _fill_ranges(of_one_type(starts), of_one_type(lengths), positions, owners, shifts)
    return positions, owners[:-1]


@compiled()
def _fill_ranges(starts: Ints, lengths: Ints, positions: Ints, owners: Ints, shifts: Ints) -> None:
    """Ranges are short and of uneven lengths, so a loop over each would be mispredicted every time."""
    done = 0
    for owner in range(len(starts)):
        owners[done], shifts[owner] = owner, starts[owner] - done
        done += lengths[owner]
    latest = 0
    for place in range(len(positions)):
        latest = max(latest, owners[place])
        owners[place], positions[place] = latest, place + shifts[latest]


def group_max(groups: Ints, values: Array, count: int, empty: float = 0.0) -> Floats:
    """The largest value of each of `count` groups, and at least `empty`. Shape (count,)."""
    largest = np.full(count, empty, np.float64)
    np.maximum.at(largest, groups, values.astype(np.float64, copy=False))
    return largest


def _plain_ranks(groups: Ints, values: Array, limit: int) -> Ints:
    ranks = np.empty(len(groups), np.int64)
    ranks[np.lexsort((-values.astype(np.float64), groups))] = np.arange(len(groups))
    return np.minimum(ranks - np.searchsorted(groups, groups), limit)


@with_reference(_plain_ranks)
def group_ranks(groups: Ints, values: Array, limit: int) -> Ints:
    """Each value's rank in its group, from 0 for the largest, and at most `limit`.

    `groups` is sorted, and ties keep their order.
    """
    ranks, top = np.full(len(groups), limit, np.int64), np.empty(min(limit, len(groups)) + 1, np.int64)
    _rank_top(np.r_[0, np.bincount(groups).cumsum()], values.astype(np.float64), top, ranks)
    return ranks


@compiled()
def _rank_top(bounds: Ints, values: Floats, top: Ints, ranks: Ints) -> None:
    """An insertion sort of each group into `top`, whose last place takes the value that drops out."""
    for group in range(len(bounds) - 1):
        size = 0
        for place in range(bounds[group], bounds[group + 1]):
            rank = size
            while rank and values[top[rank - 1]] < values[place]:
                top[rank] = top[rank - 1]
                rank -= 1
            top[rank] = place
            size += size < len(top) - 1
        for rank in range(size):
            ranks[top[rank]] = rank


def order_by(*columns: Ints | Mask) -> Ints:
    """The stable order by the first column, then the second, and so on. None may be negative.

    It is several times as fast as `np.lexsort`, above all if the first column is in order already.
    """
    sizes = [int(column.max(initial=0)) + 1 for column in columns]
    return np.argsort(np.ravel_multi_index(columns, sizes), kind="stable")


def indicator_matrix(rows: Sequence[Sequence[int]], width: int) -> sparse.csr_array:
    """A matrix of shape (len(rows), width) that has 1 in the columns that each row lists."""
    distinct = [sorted(set(row)) for row in rows]
    columns = np.array([column for row in distinct for column in row], np.int32)
    pointers = np.cumsum([0, *map(len, distinct)], dtype=np.int32)
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, pointers), (len(rows), width))


def row_entries(matrix: sparse.csr_array, rows: Ints) -> tuple[Ints, Ints]:
    """For each stored entry of `matrix[rows]`: its row there, and its column."""
    starts = matrix.indptr[rows]
    positions, places = expand_ranges(starts, matrix.indptr[rows + 1] - starts)
    return places, matrix.indices[positions].astype(np.int64)


def has_entries(matrix: sparse.csr_array, rows: Ints, columns: Ints) -> Mask:
    """Whether `matrix[row, column]` is positive, for each row and the column beside it."""
    return np.asarray(matrix[rows, columns] > 0) if len(rows) else np.zeros(0, bool)
