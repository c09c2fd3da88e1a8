"""Constraints of the form "a comes somewhere before b"."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, Self
lazy import graphlib

import numpy as np

from coinac._kernels import orders as kernel
from coinac.runtime.types import Array, Ints
from coinac.runtime.validation import reject_invalid_entries, validate_integer

AMBIGUOUS = -1  # the index of a name that several items have


class Precedence:
    """An acyclic set of pairs (a, b).

    Attributes:
        pairs: Sorted, so the items that must follow item a are `pairs[starts[a] : starts[a + 1], 1]`.
        order: One order that satisfies them all.
    """

    def __init__(self, pairs: Ints, n: int, names: Sequence[str] | None) -> None:
        self.pairs: Ints = np.column_stack(np.divmod(np.unique(pairs[:, 0] * n + pairs[:, 1]), n))
        self.starts: Ints = self.pairs[:, 0].searchsorted(np.arange(n + 1))
        self._names = names or range(n)
        sorted_items = np.full((1, n), -1)
        kernel.sort_topologically(np.arange(n)[None], self.pairs, self.starts, sorted_items)
        self.order: list[int] = sorted_items[0].tolist()
        if self.order[-1] < 0:
            cycle = " before ".join(str(self._names[item]) for item in self._find_cycle())
            raise ValueError(f"no order satisfies `before`, which has a cycle: {cycle}")

    @classmethod
    def from_pairs(
        cls,
        before: Iterable[Any],
        item_count: int,
        names: Sequence[str] | None,
        order_length: int | None = None,
        *,
        has_integer_names: bool = False,
    ) -> Self | None:
        """Validate a user's pairs of indices or names, and return None if there are none.

        Args:
            order_length: Of the orders, if they hold other numbers than the `item_count` that pairs may name.
            has_integer_names: The user gave the names as integers, so an integer in a pair may be meant as one.
        """
        if isinstance(before, np.ndarray) and before.dtype.kind == "i" and before.shape[1:] == (2,):
            is_invalid = (before < 0) | (before >= item_count)
            reject_invalid_entries("before", is_invalid, f"is not an item from 0 to {item_count - 1}")
            pairs = before.astype(np.int64)
        else:
            before = list(before)
            name_counts = Counter(names or ())
            index_by_name = {
                name: index if name_counts[name] == 1 else AMBIGUOUS for index, name in enumerate(names or ())
            }
            pairs = np.array([_validate_pair(pair, item_count, index_by_name) for pair in before], dtype=np.int64)
        if has_integer_names and names:
            _reject_ambiguous_indices(before, names)
        return cls(pairs, order_length or item_count, names) if len(pairs) else None

    @cached_property
    def closure(self) -> Array:
        """`closure[a, b]`: a must come before b, by any chain of pairs."""
        return np.unpackbits(self._chain_bits[0], axis=1, count=len(self.order), bitorder="little").view(bool)

    @cached_property
    def reduction(self) -> Ints:
        """The pairs that follow from no others."""
        a, b = self.pairs.T
        is_implied = (self._chain_bits[1][a, b // 8] >> (b % 8)) & 1
        pairs: Ints = self.pairs[is_implied == 0]
        return pairs

    def repair_orders(self, batch: Ints) -> Ints:
        """Return the orders with each item delayed until after its predecessors. Valid orders are unchanged."""
        repaired = np.empty_like(batch)
        kernel.sort_topologically(batch, self.pairs, self.starts, repaired)
        return repaired

    def validate_orders(self, batch: Ints) -> None:
        for positions in batch.argsort(axis=1):
            is_violated = positions[self.pairs[:, 0]] > positions[self.pairs[:, 1]]
            if is_violated.any():
                a, b = (self._names[item] for item in self.pairs[is_violated.argmax()].tolist())
                raise ValueError(f"a solution must have {a} before {b}, but one has not")

    def to_bit_matrix(self) -> Array:
        """Return rows of bytes in which bit b of row a is set for each pair (a, b)."""
        n = len(self.order)
        a, b = self.pairs.T
        bits = np.zeros((n, n // 8 + 1), dtype=np.uint8)
        np.bitwise_or.at(bits, (a, b // 8), (1 << (b % 8)).astype(np.uint8))
        return bits

    @cached_property
    def _chain_bits(self) -> tuple[Array, Array]:
        """Bit matrices of the chains of any length, and of those of two pairs or more."""
        all_chains = self.to_bit_matrix()
        long_chains = np.zeros_like(all_chains)
        for item in reversed(self.order):
            successors = self.pairs[self.starts[item] : self.starts[item + 1], 1]
            long_chains[item] = np.bitwise_or.reduce(all_chains[successors])
            all_chains[item] |= long_chains[item]
        return all_chains, long_chains

    def _find_cycle(self) -> list[int]:
        sorter: graphlib.TopologicalSorter[int] = graphlib.TopologicalSorter()
        for a, b in self.pairs.tolist():
            sorter.add(b, a)
        try:
            sorter.prepare()
        except graphlib.CycleError as error:
            return list(error.args[1])
        return []


def contains_integers(names: Iterable[object] | None) -> bool:
    """Return whether any of a user's `names` is an integer rather than text."""
    return names is not None and any(isinstance(name, int | np.integer) for name in names)


def _reject_ambiguous_indices(pairs: Iterable[Any], names: Sequence[str]) -> None:
    """Raise `ValueError` if an integer in `pairs` is the index of one item and the name of another."""
    name_set = set(names)
    for item in chain.from_iterable(pairs):
        if isinstance(item, str):
            continue
        index = int(item)
        if str(index) in name_set and names[index] != str(index):
            raise ValueError(
                f"{index} in `before` is ambiguous, since the names are integers: write '{index}' for the item of that "
                f"name, or {names[index]!r} for the item at index {index}"
            )


def _validate_pair(pair: Any, item_count: int, index_by_name: dict[str, int]) -> list[int]:
    if np.shape(pair) != (2,):
        raise ValueError(f"each constraint in `before` is a pair of items, not {pair!r}")
    indices = []
    for item in pair:
        if not isinstance(item, str):
            indices.append(validate_integer("an item in `before`", item, 0, item_count - 1))
        elif index_by_name.get(item, AMBIGUOUS) == AMBIGUOUS:
            occurrence = "more than once" if item in index_by_name else "not"
            raise ValueError(f"`before` has the item {item!r}, which is {occurrence} among `names`")
        else:
            indices.append(index_by_name[item])
    return indices
