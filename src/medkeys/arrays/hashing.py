"""Hash tables over 64-bit keys.

Models count and look up words and phrases by hash, never as strings, so that one array operation serves a
whole batch. Keys are made in three ways, and saved models depend on all three:

- `text.tokens.stable_hash` turns a word into a key.
- `combine` joins two keys, such as the words of a phrase or a word and its document. Keys of several kinds
  that share a table are combined with a member of an enum, such as `TermKind`, which keeps them apart.
- `pair_keys` packs two indices into one key without loss, so that keys sort as the pairs do.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from medkeys.arrays.compiler import compiled, of_one_type, with_reference
from medkeys.arrays.stored import Stored, file_names, load_array
from medkeys.arrays.types import Array, Floats, Hashes, Ints, Mask

_MIX = 6364136223846793005  # odd, so that multiplying by it loses no bits
_MIX_INVERSE = pow(_MIX, -1, 2**64) - 2**64
_SLOTS, _MIN_KEYS_TO_SAVE_SLOTS = "slots.npy", 1_000_000


def combine(left: Ints, right: Ints | Mask | int) -> Hashes:
    """One hash for each ordered pair."""
    return np.asarray(left * _MIX + right)


def pair_keys(left: Ints, right: Ints) -> Hashes:
    """One key for each pair of indices below 2**31."""
    return np.asarray((left.astype(np.int64) << 32) + right)


def split_pair_keys(keys: Hashes) -> tuple[Ints, Ints]:
    """The inverse of `pair_keys`."""
    return keys >> 32, keys & 0xFFFFFFFF


def run_keys(words: Hashes, first: Ints, lengths: Ints) -> Hashes:
    """One hash for each run of words: 0, combined with each of them in turn.

    That is a polynomial in `_MIX`, and so the difference of two sums, however long the run is.
    """
    powers, inverse_powers = (np.full(len(words) + 1, each).cumprod() for each in (_MIX, _MIX_INVERSE))
    sums, stop = np.r_[0, (words * inverse_powers[:-1]).cumsum()], first + lengths
    return np.asarray((sums[stop] - sums[first]) * powers[stop - 1])


def _plain_factorize(keys: Ints) -> tuple[Ints, Ints]:
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[numbers], np.sort(firsts)


@with_reference(_plain_factorize)
def factorize(keys: Ints) -> tuple[Ints, Ints]:
    """Number the distinct keys in order of appearance, without sorting.

    Returns each key's number, of shape (keys,), and where each number first appears, of shape (distinct,).
    """
    return _number(of_one_type(keys), _empty_slots(2 * len(keys)), *np.empty((2, len(keys)), np.int64))


def _plain_rows(index: "KeyIndex", wanted: Ints) -> Ints:
    """A search among those keys whose low bits some wanted key has, which saves sorting all."""
    has_bits = np.zeros(2**16, bool)
    has_bits[wanted.astype(np.uint16)] = True
    places = np.flatnonzero(has_bits.take(index.keys.astype(np.uint16)))
    keys, firsts = np.unique(index.keys[places], return_index=True)
    found = np.searchsorted(keys, wanted)
    return np.where(np.append(keys, 0)[found] == wanted, np.append(places[firsts], -1)[found], -1)


@dataclass(frozen=True)
class KeyIndex(Stored):
    """A hash table from keys to their places in `keys`."""

    keys: Hashes

    FILES = file_names("keys")

    def save(self, folder: Path) -> None:
        """Write the keys, and the slots too if building them would slow every start."""
        super().save(folder)
        if len(self.keys) >= _MIN_KEYS_TO_SAVE_SLOTS:
            np.save(folder / _SLOTS, _filled_slots(self.keys, 2))

    @classmethod
    def restore(cls, folder: Path) -> Self:
        index = super().restore(folder)
        if (folder / _SLOTS).exists():
            vars(index)["_slots"] = load_array(folder / _SLOTS)
        return index

    @cached_property
    def _own_keys(self) -> Hashes:
        return of_one_type(self.keys)

    @cached_property
    def _slots(self) -> Ints:
        return _filled_slots(self.keys, 4)  # so sparse that most absent keys meet an empty slot at once

    @with_reference(_plain_rows)
    def rows(self, wanted: Ints) -> Ints:
        """The first place of each wanted key, or -1, in the shape of `wanted`."""
        rows, collided = np.empty(wanted.shape, np.int64), np.empty(wanted.size, np.int64)
        if not len(self.keys):
            return np.full_like(rows, -1)
        _find_rows(self._slots, self._own_keys, of_one_type(wanted).reshape(-1), rows.reshape(-1), collided)
        return rows

    def contains(self, wanted: Ints) -> Mask:
        """Whether each wanted key is present."""
        return self.rows(wanted) >= 0


@dataclass(frozen=True)
class Table(Stored):
    """A row of numbers for each key. An unknown key gets zeros."""

    index: KeyIndex
    values: Floats  # (keys + 1, columns); the last row is the zeros

    FILES = file_names("index", "values")

    @classmethod
    def of(cls, keys: Ints, values: Array) -> Self:
        """The table with one row of `values` for each key."""
        zeros = np.zeros((1, *values.shape[1:]), np.float32)
        return cls(KeyIndex(keys.astype(np.int64)), np.concatenate([values, zeros], dtype=np.float32))

    @classmethod
    def tally(cls, keys: Ints, values: Array) -> Self:
        """The sum of the rows of `values`, of shape (keys, columns), for each distinct key."""
        numbers, firsts = factorize(keys)
        sums = [np.bincount(numbers, column, len(firsts)) for column in values.T]
        return cls.of(keys[firsts], np.column_stack(sums))

    @classmethod
    def total(cls, tallies: Iterable["Table"], limit: int = 2**29, worth: Sequence[float] = (1,)) -> "Table":
        """The sum of at least one table, in memory that `limit` bounds.

        Whenever twice as many keys are held, only the `largest` of them stay. So a key's sums may lack what
        was counted before it was first seen twice.
        """

        def merged() -> Table:
            keys = np.concatenate([tally.index.keys for tally in held])
            values = np.concatenate([tally.values[:-1] for tally in held])
            return cls.tally(keys, values).largest(limit, worth)

        held, size = list[Table](), 0
        for tally in tallies:
            held.append(tally)
            if (size := size + len(tally)) > 2 * limit:
                held = [merged()]
                size = len(held[0])
        return merged()

    def __len__(self) -> int:
        return len(self.index.keys)

    def largest(self, count: int, worth: Sequence[float] = (1,)) -> Self:
        """Only the `count` keys of the greatest `sizes`. Of equal ones, the later stay."""
        if len(self) <= count:
            return self
        rows = np.sort(np.argsort(self.sizes(worth), kind="stable")[-count:])
        return self.of(self.index.keys[rows], self.values[rows])

    def sizes(self, worth: Sequence[float]) -> Floats:
        """Each key's sum over the first columns, each multiplied by its `worth`. Shape (keys,)."""
        return np.asarray(self.values[:-1, : len(worth)] @ np.array(worth, np.float32))

    def thinned(self, threshold: float, worth: Sequence[float], generator: np.random.Generator) -> Self:
        """Threshold sampling (Duffield, Lund and Thorup, 2005): fewer keys, with the same expected values.

        A key whose size is a share of `threshold` stays with that probability, and is scaled up to match.
        """
        chances = np.minimum(self.sizes(worth) / threshold, 1)
        rows = np.flatnonzero(generator.random(len(self)) < chances)
        return self.of(self.index.keys[rows], self.values[rows] / chances[rows, None])

    def __getitem__(self, keys: Ints) -> Floats:
        """The keys' rows, of shape (*keys.shape, columns)."""
        return self.values.take(self.index.rows(keys), axis=0)

    def minus(self, part: "Table") -> Self:
        """This table less one that was added into it."""
        return self.of(self.index.keys, self.values[:-1] - part[self.index.keys])

    def where(self, is_kept: Callable[[Floats], Mask]) -> Self:
        """Only the keys that pass a test, which gets the values in the shape (columns, keys)."""
        rows = np.flatnonzero(is_kept(self.values[:-1].T))
        return self.of(self.index.keys[rows], self.values[rows])


def _empty_slots(least: int) -> Ints:
    return np.full(2 ** max(1, least - 1).bit_length(), -1, np.int32)


def _filled_slots(keys: Hashes, slots_per_key: int) -> Ints:
    slots = _empty_slots(slots_per_key * len(keys))
    _number(of_one_type(keys), slots, *np.empty((2, len(keys)), np.int64))
    return slots


@compiled()
def _number(keys: Hashes, slots: Ints, numbers: Ints, firsts: Ints) -> tuple[Ints, Ints]:
    """Fill the slots by linear probing. Returns each key's number, and each number's first key."""
    count, mask = 0, len(slots) - 1
    for place in range(len(keys)):
        key = keys[place]
        slot = (key * _MIX >> 32) & mask
        while slots[slot] >= 0 and keys[slots[slot]] != key:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], numbers[place], firsts[count] = place, count, place
            count += 1
        else:
            numbers[place] = numbers[slots[slot]]
    return numbers, firsts[:count]


@compiled()
def _find_rows(slots: Ints, keys: Hashes, wanted: Hashes, rows: Ints, collided: Ints) -> None:
    """The first two passes never branch on what they read, so the processor waits for many reads at once."""
    count, mask = 0, len(slots) - 1
    for place in range(len(wanted)):
        rows[place] = slots[np.uint64((wanted[place] * _MIX >> 32) & mask)]
    for place in range(len(wanted)):
        collided[np.uint64(count)] = place
        count += (rows[place] >= 0) & (keys[np.uint64(max(rows[place], 0))] != wanted[place])
    for place in collided[:count]:
        slot = (wanted[place] * _MIX >> 32) & mask
        while slots[slot] >= 0 and keys[slots[slot]] != wanted[place]:
            slot = (slot + 1) & mask
        rows[place] = slots[slot]
