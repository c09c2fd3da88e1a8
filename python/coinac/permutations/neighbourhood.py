"""All the orders that are one move away from another."""

import itertools
from functools import cache

import numpy as np

from coinac.runtime.types import Ints


@cache
def list_all_moves(n: int) -> Ints:
    """Return every distinct insertion, swap and reversal of `n` items, each as a row to index an order with."""
    moves = set()
    for first, last in itertools.combinations(range(n), 2):
        interior = range(first + 1, last)
        forward_insertion = (*interior, last, first)
        backward_insertion = (last, first, *interior)
        swap = (last, *interior, first)
        reversal = (last, *reversed(interior), first)
        for segment in (forward_insertion, backward_insertion, swap, reversal):
            moves.add((*range(first), *segment, *range(last + 1, n)))
    return np.array(sorted(moves), dtype=np.int64).reshape(-1, n)


def list_neighbours(orders: Ints) -> Ints:
    """Return the result of every move on the first of `orders`, then on the second, and so on."""
    n = orders.shape[1]
    return np.take(orders, list_all_moves(n), axis=1).reshape(-1, n)
