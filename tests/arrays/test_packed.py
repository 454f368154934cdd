import numpy as np
import pytest
from scipy import sparse

from medkeys.arrays.packed import MAX_COLUMNS, PackedRows, row_arrays
from medkeys.families.mesh.ranker.linear import solve
from medkeys.families.ranking.products import chosen_products, top_products

MATRIX = sparse.csr_array([[0.5, 0, -1.0, 0.25], [0, 0, 0, 0], [0, 30.0, 0, 0]])


def test_values_survive_to_within_a_hundredth_of_their_rows_greatest():
    assert PackedRows.of(MATRIX).to_csr().toarray() == pytest.approx(MATRIX.toarray(), abs=0.01)


def test_a_row_keeps_its_entries_of_greatest_size():
    assert PackedRows.of(MATRIX, 2).to_csr(slice(0, 1)).indices.tolist() == [2, 0]


def test_stacked_parts_are_the_whole_matrix():
    stacked = PackedRows.stack(PackedRows.of(MATRIX[rows]) for rows in ([0], [1], [2]))
    assert (stacked.to_csr() != PackedRows.of(MATRIX).to_csr()).nnz == 0


def test_the_last_column_fits_and_one_more_is_refused():
    def one_entry(width):
        return sparse.csr_array(([1.0], ([0], [width - 1])), (1, width))

    assert MAX_COLUMNS > 10_000_000  # the postings have a column for each record
    assert PackedRows.of(one_entry(MAX_COLUMNS)).to_csr().indices.tolist() == [MAX_COLUMNS - 1]
    with pytest.raises(OverflowError):
        PackedRows.of(one_entry(MAX_COLUMNS + 1))


def test_every_loop_reaches_entries_past_32_bits(tmp_path):
    """Ten million records have more entries than 32 bits count. The file is a hole, and takes no room."""
    near, far = PackedRows.of(MATRIX), 2**32 + 5
    entries = np.memmap(tmp_path / "entries", np.uint32, "w+", shape=far + len(near.entries))
    entries[far:] = near.entries
    distant = PackedRows(near.pointers + far, np.asarray(entries), near.scales, near.width)

    def outputs(rows):
        weights = np.zeros(4, np.float32)
        solve(row_arrays(rows), np.array([0, 1], np.uint32), 1, 1.0, 0, weights)
        return [
            rows.to_csr().toarray(),
            *top_products(sparse.csr_array([[1.0, 1.0, 1.0]]), rows, 4),
            chosen_products(MATRIX, rows, np.array([[0], [1], [2]])),
            weights,
        ]

    np.testing.assert_equal(outputs(distant), outputs(near))
