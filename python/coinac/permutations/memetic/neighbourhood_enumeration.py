"""Completing the archive of a small problem, in which local search leaves gaps."""

import numpy as np

from coinac.core.archive.best import BestArchive
from coinac.core.batch import EvaluatedBatch
from coinac.core.strategy import State
from coinac.permutations.local_search import LocalSearchProblem
from coinac.permutations.neighbourhood import list_all_moves, list_neighbours
from coinac.permutations.sampling import sort_archived_hashes
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Array, Floats, Ints
from coinac.spaces.orders import BLOCK_ITEMS, build_order_block, iter_block_prefixes

MAX_ITEMS_FOR_TIES = 12  # low, because local search finds most ties by itself
MAX_ITEMS_FOR_WITHIN = 30
MAX_FULLY_ENUMERATED_ITEMS = 10
MAX_GENERATION_CELLS = 2_000_000  # neighbours × n


class NeighbourhoodEnumerator:
    """Evaluates every neighbour of each archive entry, as in Pareto local search, alternating with local search.

    Local search visits good solutions only on its way to local optima, so it misses most of the others. A solution
    that is `within` the best need not be a neighbour of another one, so with `within` and at most
    `MAX_FULLY_ENUMERATED_ITEMS` items, every order is evaluated instead, one block in each generation.

    Attributes:
        block_prefixes: The first items of each block of orders; empty unless every order is to be evaluated.
        explored_hashes: Of the archive entries whose neighbours have all been evaluated.
        is_due: Whether it makes the next generation, provided that it has orders to evaluate.
    """

    def __init__(self, problem: LocalSearchProblem, archive: BestArchive, thread_pool: ThreadPool) -> None:
        self.problem = problem
        self.archive = archive
        self.thread_pool = thread_pool
        self.block_prefixes: list[tuple[int, ...]] = []
        if archive.within and BLOCK_ITEMS < problem.n <= MAX_FULLY_ENUMERATED_ITEMS and not problem.noisy:
            self.block_prefixes = list(iter_block_prefixes(problem.n, 0 if problem.space.cyclic else -1))
        self.finished_block_count = 0
        self.explored_hashes: Array = np.empty(0, dtype=np.uint64)
        self.is_due = False
        self._pending_hashes: list[int] = []  # of the entries whose neighbours are in the unobserved generation

    @property
    def is_exhausted(self) -> bool:
        """Whether every order has been evaluated."""
        return 0 < len(self.block_prefixes) <= self.finished_block_count

    def get_state(self) -> State:
        return {"explored": self.explored_hashes, "blocks_done": self.finished_block_count, "due": self.is_due}

    def set_state(self, state: State) -> None:
        self.explored_hashes = state["explored"]
        self.finished_block_count = state["blocks_done"]
        self.is_due = state["due"]

    def run_generation(self, max_evaluations: float) -> EvaluatedBatch | None:
        """Evaluate the next orders and return those that the archive would accept, or None if local search is next."""
        if not self.is_due or self.is_exhausted:
            return None
        if self.block_prefixes:
            orders = build_order_block(self.problem.n, self.block_prefixes[self.finished_block_count])
            return self._evaluate_orders(orders, max_evaluations)
        self._pending_hashes = self._select_unexplored_entries()
        if not self._pending_hashes:
            return None
        centres = np.array([self.archive.entries[solution_hash].solution for solution_hash in self._pending_hashes])
        return self._evaluate_orders(list_neighbours(centres), max_evaluations)

    def observe_generation(self) -> None:
        """Commit the last `run_generation`."""
        explored_hashes = np.append(self.explored_hashes, np.array(self._pending_hashes, dtype=np.uint64))
        self.explored_hashes = np.intersect1d(explored_hashes, sort_archived_hashes(self.archive))
        if self.block_prefixes:
            self.finished_block_count += 1
        else:
            self.is_due = False

    def observe_local_search(self) -> None:
        self.is_due = True

    def _select_unexplored_entries(self) -> list[int]:
        """Return the hashes of the best unexplored archive entries, as many as one generation has room for."""
        archive = self.archive
        max_items = MAX_ITEMS_FOR_WITHIN if archive.within else MAX_ITEMS_FOR_TIES
        if not archive or self.problem.n > max_items or archive.best_cost > archive.entry_threshold:
            return []
        hashes = np.fromiter(archive.entries, dtype=np.uint64)
        unexplored_hashes: list[int] = hashes[~np.isin(hashes, self.explored_hashes)].tolist()
        unexplored_hashes.sort(key=lambda solution_hash: archive.entries[solution_hash].value)
        return unexplored_hashes[: 1 + MAX_GENERATION_CELLS // list_all_moves(self.problem.n).size]

    def _evaluate_orders(self, orders: Ints, max_evaluations: float) -> EvaluatedBatch:
        evaluations = int(min(max_evaluations, len(orders)))
        evaluated_orders = orders[:evaluations]
        values = self.problem.compute_values(evaluated_orders, self.thread_pool)
        costs = self.problem.add_tie_breakers(evaluated_orders, np.array(values, dtype=float))
        rows = self._select_admissible_rows(evaluated_orders, costs)
        generation = EvaluatedBatch.from_values(orders[rows], [values[row] for row in rows.tolist()], evaluations)
        generation.is_truncated = evaluations < len(orders)
        return generation

    def _select_admissible_rows(self, orders: Ints, costs: Floats) -> Ints:
        """Return a row for each new solution that the archive would accept, and always at least one row."""
        rows = np.flatnonzero(costs <= max(self.archive.entry_threshold, costs.min()))
        hashes = np.array(self.problem.space.hash_solutions(orders[rows]), dtype=np.uint64)
        unique_hashes, first_indices = np.unique(hashes, return_index=True)
        is_new = ~np.isin(unique_hashes, sort_archived_hashes(self.archive))
        selected_rows: Ints = rows[first_indices[is_new | (first_indices == 0)]]
        return selected_rows
