"""Batches of bit strings of equal length, stored as one array for the kernels."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any, Self

import numpy as np

from coinac._kernels.bit_forms import canonicalise_switches, canonicalise_words, pack_masks
from coinac.bits.bitstring import MAX_ARRAY_BITS, BitString, from_canonical
from coinac.runtime.types import Array


class BitBatch(Sequence[BitString]):
    """A sequence of `BitString`s.

    Attributes:
        n: The number of bits in each string.
        rows: A row for each string, in the representation of the subclass.
        genomes: What the strategy that sampled the strings needs in `update`.
    """

    def __init__(self, n: int, rows: Array, genomes: Any = None) -> None:
        self.n = n
        self.rows = rows
        self.genomes = genomes

    @abstractmethod
    def canonicalise_rows(self) -> list[bytes]:
        """Return the canonical bytes of each string, which are equal if and only if the strings are."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        rows = self.rows[index]
        if rows.ndim == 2:
            return type(self)(self.n, np.ascontiguousarray(rows))
        [data] = type(self)(self.n, rows[None]).canonicalise_rows()
        return from_canonical(self.n, data)

    def __iter__(self) -> Iterator[BitString]:
        return map(from_canonical, repeat(self.n), self.canonicalise_rows())


class SwitchBatch(BitBatch):
    """Each row is a string's switches, padded with n to an even width."""

    def canonicalise_rows(self) -> list[bytes]:
        return canonicalise_switches(self.rows, self.n)


class WordBatch(BitBatch):
    """Each row is a string's packed words."""

    @classmethod
    def from_masks(cls, masks: Array) -> Self:
        """Return the batch of the rows of a Boolean array."""
        return cls(masks.shape[1], pack_masks(masks))

    def canonicalise_rows(self) -> list[bytes]:
        return canonicalise_words(self.rows, self.n)


def build_batch(n: int, strings: Sequence[BitString]) -> BitBatch:
    """Return a `WordBatch` if any of `strings` is packed, and otherwise a `SwitchBatch`."""
    if any(string.packed for string in strings):
        return WordBatch(n, np.array([string.to_words() for string in strings]))
    switch_arrays = [string.switches for string in strings]
    rows = np.full((len(strings), compute_row_width(max(map(len, switch_arrays), default=0))), n)
    for row, switches in zip(rows, switch_arrays, strict=True):
        row[: len(switches)] = switches
    return SwitchBatch(n, rows)


def compute_row_width(switch_count: int) -> int:
    """Return the width of a `SwitchBatch` for up to `switch_count` switches: the next even number above it."""
    return switch_count + 2 - switch_count % 2


def to_words(batch: Any) -> Array:
    """Return a row of packed words for each string."""
    return batch.rows if isinstance(batch, WordBatch) else np.array([string.to_words() for string in batch])


def to_masks(batch: Any) -> Array:
    """Return a row of Booleans for each string."""
    if len(batch) * batch.n > MAX_ARRAY_BITS:
        raise ValueError(
            f"{len(batch):,} strings of {batch.n:,} bits are past the limit of {MAX_ARRAY_BITS:,} for one array"
        )
    return np.unpackbits(to_words(batch).view(np.uint8), axis=1, count=batch.n, bitorder="little").view(bool)
