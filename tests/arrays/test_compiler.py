import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import medkeys
from medkeys.arrays import compiler
from medkeys.arrays.groups import expand_ranges, group_ranks
from medkeys.arrays.hashing import KeyIndex, factorize
from medkeys.arrays.packed import PackedRows
from medkeys.families.ranking.products import chosen_products, top_products
from medkeys.text.splitting import split_many, split_words
from tests import invented

keys = st.lists(st.integers(-3, 3) | st.sampled_from([2**16, -(2**63), 2**63 - 1]), max_size=30)


def both_ways(compute):
    """What the references give, and what the compiled loops give."""
    for seconds in math.inf, 0:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(compiler, "_seconds_for_references", seconds)
            yield compute()


@settings(derandomize=True, deadline=None)
@given(keys, keys)
def test_hashing_ranks_and_ranges_agree_with_their_references(held, wanted):
    held, wanted = np.array(held, np.int64), np.array(wanted, np.int64)
    groups = np.arange(len(held)) // 7

    def compute():
        ranks, ranges = group_ranks(groups, held % 5, 4), expand_ranges(groups, held % 3)
        return [*factorize(held), KeyIndex(held).rows(wanted), ranks, *ranges]

    np.testing.assert_equal(*both_ways(compute))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("aB1 .-_\0\1é\u0301²字𝛼\ud800", max_size=12), max_size=5), st.booleans())
def test_splitting_agrees_with_its_reference(texts, with_glue):
    def compute():
        bounds, starts, ends, words, gaps = split_many(texts, with_glue)
        inner_gaps = [gap for place, gap in enumerate(gaps.tolist()) if place not in bounds]
        return bounds, starts.tolist(), ends.tolist(), words.tolist(), inner_gaps

    plain, tuned = both_ways(compute)
    assert plain == tuned
    assert tuned[3] == [word for text in texts for word in split_words(text, with_glue)]


@pytest.mark.parametrize("stored", [PackedRows.of, sparse.csr_array])
@pytest.mark.parametrize("decimals", [0, 5], ids=["ties", "spread"])
def test_products_agree_with_their_references_to_the_last_bit(stored, decimals):
    left, right = (sparse.random_array((rows, 300), density=0.1, format="csr", rng=rows) for rows in (9, 300))
    left.data, right.data = (3 * left.data).round(decimals), (4 * right.data - 2).round(decimals)
    right, lengths = stored(right), np.arange(left.nnz) % 20

    def products():
        columns, values = top_products(left, right, 200, lengths)
        return [columns, values, *top_products(left, right, 20), chosen_products(left, right, columns)]

    np.testing.assert_equal(*both_ways(products))


def test_the_models_give_the_same_results_either_way(keyphrase_model, mesh_model):
    tagger, records = medkeys.load(keyphrase_model, mesh_model), invented.records(30, first=93_000_000)
    plain, tuned = both_ways(lambda: tagger.tag([*records, "Marsh dwellers with a fever."], threshold=0))
    assert plain == tuned


def test_references_give_way_when_their_time_is_spent(monkeypatch):
    monkeypatch.setattr(compiler, "_seconds_for_references", 1e-9)
    either = compiler.with_reference(lambda: sum(range(1_000_000)) and "plain")(lambda: "tuned")
    assert [either(), either()] == ["plain", "tuned"]


def test_one_abstract_is_tagged_without_numba(keyphrase_model, mesh_model):
    script = "import sys, medkeys; medkeys.load(*sys.argv[1:]).tag('Zinc in asthma.'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, keyphrase_model, mesh_model], text=True)
    assert "numpy" in loaded.split()
    assert "numba" not in loaded.split()
