import functools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from medkeys.arrays.hashing import KeyIndex, Table, combine, factorize, run_keys

keys = st.lists(st.integers(-5, 5) | st.integers(-(2**63), 2**63 - 1), max_size=40)


seeded = settings(derandomize=True, deadline=None)


@seeded
@given(keys)
def test_keys_are_numbered_as_they_first_appear(values):
    distinct = list(dict.fromkeys(values))
    numbers, firsts = factorize(np.array(values, np.int64))
    assert numbers.tolist() == [distinct.index(each) for each in values]
    assert firsts.tolist() == [values.index(each) for each in distinct]


@seeded
@given(keys, keys)
def test_an_index_finds_the_first_place_of_a_key(stored, wanted):
    rows = KeyIndex(np.array(stored, np.int64)).rows(np.array(wanted, np.int64))
    assert rows.tolist() == [stored.index(each) if each in stored else -1 for each in wanted]


def test_a_table_sums_by_key_and_survives_saving(tmp_path):
    Table.tally(np.array([7, 3, 7]), np.array([[1], [2], [4]])).save(tmp_path)
    assert Table.restore(tmp_path)[np.array([7, 3, 99])].tolist() == [[5], [2], [0]]


def test_a_total_within_a_limit_keeps_the_frequent_keys_whole():
    def tally(number):
        keys = np.r_[1, 1, 2, 2, 2, 100 * number + np.arange(10)]
        return Table.tally(keys, np.ones((len(keys), 1)))

    total = Table.total(map(tally, range(1, 51)), limit=20)
    assert len(total) == 20
    assert total[np.array([1, 2])].ravel().tolist() == [100, 150]


def test_a_large_index_opens_with_its_slots_mapped(tmp_path):
    KeyIndex(np.arange(1_000_000) * 7).save(tmp_path)
    opened = KeyIndex.restore(tmp_path)
    assert opened.rows(np.array([14, 15, 6_999_993])).tolist() == [2, -1, 999_999]
    assert isinstance(opened._slots.base, np.memmap)


def test_a_total_within_a_limit_weighs_its_columns_by_their_worth():
    table = Table.of(np.array([1, 2, 3]), np.array([[5, 0], [0, 1], [3, 0]]))
    assert Table.total([table], limit=2).index.keys.tolist() == [1, 3]
    assert Table.total([table], limit=2, worth=(1, 8)).index.keys.tolist() == [1, 2]


def test_thinning_drops_most_rare_keys_and_keeps_the_expected_sums():
    values = np.r_[np.tile([1, 0, 1], (20_000, 1)), [[9, 0, 2], [1, 1, 0]]]
    table = Table.of(np.arange(len(values)), values).thinned(8, (1, 8), np.random.default_rng(0))
    assert len(table) < 3_000
    assert np.allclose(table.values.sum(axis=0), values.sum(axis=0), rtol=0.05)
    assert table[np.array([20_000, 20_001])].tolist() == [[9, 0, 2], [1, 1, 0]]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-(2**63), 2**63 - 1), max_size=9))
def test_a_runs_key_is_its_words_combined_in_turn(words):
    words = np.array(words, np.int64)
    first, stop = np.triu_indices(len(words) + 1)
    expected = [
        functools.reduce(combine, words[start:end, None], np.zeros(1, np.int64)).item()
        for start, end in zip(first, stop, strict=True)
    ]
    assert run_keys(words, first, stop - first).tolist() == expected
