"""Nearest neighbours: the training records that are most like a document, by the cosine of TF-IDF vectors."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from medkeys.arrays.groups import row_entries
from medkeys.arrays.packed import PackedRows, Rows
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Floats, Hashes, Ints
from medkeys.families.ranking.products import chosen_products, top_products
from medkeys.records import Record
from medkeys.system.processes import map_in_threads
from medkeys.system.progress import track
from medkeys.text.batch import Batch
from medkeys.text.tokens import stable_hash

# An index of a million records or more keeps this many of each one's heaviest terms: to compare it in full,
# and to find it. Fewer records are told apart by fewer terms: ten thousand by about half as many.
_TERMS_COMPARED, _TERMS_POSTED, _FULL_SIZE = 160, 50, 1_000_000
_GROWTH = 0.13  # the terms grow with this power of the records
# A search reads a bounded number of postings, so it costs the same however many records there are.
_POSTINGS_READ, _RECORDS_COMPARED = 40_000, 80
_BLOCK = 2_000  # records


class Neighbours(NamedTuple):
    """Pairs of a document and a training record, each document's most similar first. Shapes: (pairs,)."""

    owners: Ints
    records: Ints
    similarities: Floats
    ranks: Ints

    def votes(self, labels: sparse.csr_array) -> tuple["Neighbours", Ints]:
        """Each pair once for every label of its record, and those labels. `labels`: (records, labels)."""
        pairs, columns = row_entries(labels, self.records)
        return Neighbours(*(np.asarray(each[pairs]) for each in self)), columns


@dataclass(frozen=True)
class NeighbourIndex(Stored):
    """The training records' vectors, with an inverted index to search them."""

    vectors: Rows  # (records, terms)
    postings: Rows  # (terms, records): those in which a term weighs most come first
    id_hashes: Hashes  # (records,); 0 for a record whose id says nothing
    text_hashes: Hashes  # (records,)
    postings_read: int | None = None  # by one search. Format 1 has short lists, and reads them whole.
    records_compared: int = 80  # the best of that rough search

    FILES = file_names("vectors", "postings", "id_hashes", "text_hashes", "postings_read", "records_compared")

    @classmethod
    def build(cls, vectors: PackedRows, identities: Hashes) -> Self:
        """Index the records' vectors. `identities` has the shape (records, 2)."""
        share = float(np.clip((len(identities) / _FULL_SIZE) ** _GROWTH, 0.5, 1))

        def heaviest(count: int) -> PackedRows:
            count = round(count * share)
            return PackedRows.stack(
                map_in_threads(lambda rows: PackedRows.of(vectors.to_csr(rows), count), _blocks(vectors))
            )

        return cls(
            vectors=heaviest(_TERMS_COMPARED),
            postings=PackedRows.of(heaviest(_TERMS_POSTED).to_csr().T.tocsr()),
            id_hashes=identities[:, 0].copy(),
            text_hashes=identities[:, 1].copy(),
            postings_read=_POSTINGS_READ,
            records_compared=_RECORDS_COMPARED,
        )

    def find(self, batch: Batch, vectors: sparse.csr_array, count: int) -> Neighbours:
        """Up to `count` neighbours of each document. A record is never its own, by PMID or by its words."""
        return self._search(vectors, identities(batch), count)

    def graph(self, vectors: PackedRows, count: int) -> sparse.csr_array:
        """Each record's `count` nearest others, given their whole vectors. Shape (records, records)."""

        def edges(rows: slice) -> sparse.csr_array:
            own = np.column_stack([self.id_hashes[rows], self.text_hashes[rows]])
            found = self._search(vectors.to_csr(rows), own, count)
            places = found.owners.astype(np.int32), found.records.astype(np.int32)
            return sparse.csr_array((np.ones(len(places[0]), bool), places), (len(own), len(self.id_hashes)))

        blocks = list(_blocks(vectors))
        found = track(map_in_threads(edges, blocks), "Finding neighbours, by shard", len(blocks))
        return sparse.vstack(list(found), "csr")

    def _search(self, vectors: sparse.csr_array, own: Hashes, count: int) -> Neighbours:
        # The squares of a vector's weights add up to 1, and share out the postings among its terms.
        lengths = np.ceil(self.postings_read * vectors.data**2) if self.postings_read else None
        records = top_products(vectors, self.postings, self.records_compared, lengths)[0]
        similarities = chosen_products(vectors, self.vectors, records)
        order = np.argsort(-similarities, axis=1, kind="stable")
        records = np.take_along_axis(records, order, axis=1)
        similarities = np.take_along_axis(similarities, order, axis=1)
        id_hashes, text_hashes = own.T[:, :, None]
        is_itself = (self.text_hashes[records] == text_hashes) | (
            (self.id_hashes[records] == id_hashes) & (id_hashes > 0)
        )
        is_usable = (records >= 0) & ~is_itself
        ranks = is_usable.cumsum(axis=1) - 1
        kept = is_usable & (ranks < count)
        return Neighbours(
            owners=np.nonzero(kept)[0],
            records=records[kept],
            similarities=similarities[kept].astype(np.float64),
            ranks=ranks[kept],
        )


def _blocks(vectors: PackedRows) -> Iterator[slice]:
    return (slice(start, start + _BLOCK) for start in range(0, vectors.shape[0], _BLOCK))


def shown_id(record: Record) -> str:
    """How a result names a training record. A row number must not pass for a PMID."""
    return f"#{record.id}" if _has_row_number(record) else record.pmid or record.id


def _has_row_number(record: Record) -> bool:
    """A small number that is not known to be a PMID is a place in a file, which any other file has too."""
    return not record.pmid and (not record.id or (record.id.isdecimal() and len(record.id) <= 5))


def identities(batch: Batch) -> Hashes:
    """The hashes of each record's id and of its words. Shape (documents, 2)."""
    records = (document.record for document in batch.documents)
    ids = [0 if _has_row_number(record) else stable_hash(record.pmid or record.id) for record in records]
    return np.array([ids, [document.text_hash for document in batch.documents]], np.int64).T
