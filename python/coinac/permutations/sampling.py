"""The first batch of a strategy for permutations, and solutions drawn from its archive."""

from typing import cast

import numpy as np

from coinac.core.archive.base import Archive
from coinac.core.population import Population
from coinac.core.strategy import Context
from coinac.permutations.base import OrderingProblem
from coinac.runtime.types import Array, Ints


def make_empty_population(problem: OrderingProblem) -> Population:
    orders = np.empty((0, problem.n), dtype=np.int64)
    return Population(orders, np.empty((0, *np.shape(problem.maximize))))


def get_initial_orders(context: Context, max_inherited_count: int) -> Ints:
    """Return the orders to start from: up to `max_inherited_count` inherited ones, or else all of the user's."""
    if context.inherited is not None:
        return cast(Ints, context.inherited[:max_inherited_count])
    if context.initial is not None:
        return cast(Ints, context.initial)
    return np.empty((0, context.problem.n), dtype=np.int64)


def prepend_initial_orders(initial_orders: Ints, batch: Ints) -> Ints:
    """Return `batch` with its first rows replaced by `initial_orders`, which may be more than it has."""
    if not len(initial_orders):
        return batch
    return np.vstack([initial_orders, batch[len(initial_orders) :]])


def sample_archived_orders(archive: Archive, count: int, rng: np.random.Generator) -> Ints:
    """Return `count` of the archive's solutions, drawn with replacement."""
    entries = list(archive.entries.values())
    return np.array([entries[index].solution for index in rng.integers(len(entries), size=count)])


def sort_archived_hashes(archive: Archive) -> Array:
    """Return the archive's hashes in ascending order, for a kernel's binary search. An empty archive gives [0]."""
    return np.sort(np.fromiter(archive.entries or [0], dtype=np.uint64))
