import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from medkeys.arrays.groups import expand_ranges, group_ranks, order_by

seeded = settings(derandomize=True, deadline=None)


@seeded
@given(st.lists(st.lists(st.integers(0, 4), max_size=8), max_size=5), st.integers(1, 9))
def test_ranks_count_from_the_largest_of_each_group(groups, limit):
    owners = np.repeat(np.arange(len(groups)), [len(each) for each in groups] or 0)
    expected = [
        min(limit, sum(other > value for other in group) + group[:place].count(value))
        for group in groups
        for place, value in enumerate(group)
    ]
    values = np.array([value for each in groups for value in each])
    assert group_ranks(owners, values, limit).tolist() == expected


def test_ranges_lie_end_to_end():
    positions, owners = expand_ranges(np.array([5, 9, 2]), np.array([2, 0, 3]))
    assert (positions.tolist(), owners.tolist()) == ([5, 6, 2, 3, 4], [0, 0, 2, 2, 2])


@seeded
@given(st.lists(st.tuples(st.integers(0, 3), st.booleans(), st.integers(0, 10**9))))
def test_rows_are_ordered_as_tuples_are(rows):
    order = order_by(*np.array(rows, np.int64).reshape(-1, 3).T)
    assert order.tolist() == sorted(range(len(rows)), key=rows.__getitem__)
