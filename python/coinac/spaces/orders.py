"""Enumerating the orders of a few items, and comparing orders by their edges."""

import itertools
import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from coinac.runtime.types import Array, Ints

BLOCK_ITEMS = 8  # a block holds all the orders of so many last items


@cache
def list_all_orders(n: int) -> Ints:
    """Return the orders of `n` items in lexicographic order, as a read-only array."""
    orders = np.zeros((1, 0), dtype=np.int64)
    for size in range(1, n + 1):
        orders = np.vstack([np.insert(orders + (orders >= first), 0, first, axis=1) for first in range(size)])
    orders.flags.writeable = False
    return orders


def iter_block_prefixes(n: int, first_item: int) -> Iterator[tuple[int, ...]]:
    """Yield a prefix for each block of orders. They all begin with `first_item`, unless that is -1."""
    length = max(n - BLOCK_ITEMS, 1 if first_item >= 0 else 0)
    return (prefix for prefix in itertools.permutations(range(n), length) if first_item < 0 or prefix[0] == first_item)


def build_order_block(n: int, prefix: tuple[int, ...]) -> Ints:
    """Return all the orders that begin with `prefix`."""
    orders = np.empty((math.factorial(n - len(prefix)), n), dtype=np.int64)
    orders[:, : len(prefix)] = prefix
    orders[:, len(prefix) :] = np.delete(np.arange(n), prefix).take(list_all_orders(n - len(prefix)))
    return orders


def count_new_edges(batch: Ints, other: Ints, *, cyclic: bool, directed: bool) -> Array:
    """Return how many pairs of neighbours each order has that `other` has not."""
    positions = other.argsort()[batch]
    steps = (np.roll(positions, -1, axis=1) - positions) % len(other) if cyclic else np.diff(positions, axis=1)
    is_shared = steps == 1
    if not directed:
        is_shared |= steps == (len(other) - 1 if cyclic else -1)
    counts: Array = (~is_shared & (steps != 0)).sum(axis=1)
    return counts
