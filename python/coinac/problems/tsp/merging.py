"""Tour merging: finding all the shortest tours among the edges of the best tours so far."""

import math
from typing import NamedTuple

import numpy as np

from coinac._kernels.distances import Distances
from coinac.core.archive.best import BestArchive
from coinac.core.batch import EvaluatedBatch
from coinac.core.strategy import State
from coinac.permutations.components import SolutionMerger
from coinac.permutations.local_search import LocalSearchProblem
from coinac.permutations.sampling import sort_archived_hashes
from coinac.problems.tsp.counting import ShortestTours, find_shortest_tours
from coinac.problems.tsp.graph import TourGraph
from coinac.runtime.cancellation import DeadlineExceededError
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Array, Ints

MAX_DIAGRAM_NODES = 400_000
MAX_FAILURES = 2  # at one length; after these, edges are still collected but no longer merged
MAX_ADDED_CELLS = 3_000_000  # tours × cities that are added to one generation


class EdgePool(NamedTuple):
    """The edges of the tours that tie at `length`.

    Attributes:
        failure_count: Consecutive decision diagrams over these edges that exceeded `MAX_DIAGRAM_NODES`.
    """

    edges: Ints
    length: float = math.inf
    failure_count: int = 0


class TourMerger(SolutionMerger):
    """Collects the edges of tied best tours, and lists the shortest tours among them with a decision diagram."""

    state_key = "merging"

    def __init__(
        self, problem: LocalSearchProblem, distances: Distances, archive: BestArchive, thread_pool: ThreadPool
    ) -> None:
        self.problem = problem
        self.archive = archive
        self.thread_pool = thread_pool
        self.graph = TourGraph(distances)
        self.pool = EdgePool(np.empty(0, dtype=np.int64))
        self._next_pool = self.pool  # replaces `pool` once the generation is observed
        self._counted_edges = b""
        self._tie_count = 0  # cached for `_counted_edges`

    def get_state(self) -> State:
        return {"edges": self.pool.edges, "length": self.pool.length, "failures": self.pool.failure_count}

    def set_state(self, state: State) -> None:
        tails, heads = self.graph.decode_edges(state["edges"])
        min_head = self.graph.exit_offset
        is_valid = (tails >= 0) & (tails < heads) & (tails < self.graph.city_count) & (heads >= min_head)
        if not is_valid.all():
            raise ValueError(f"merging.edges holds {state['edges'][~is_valid][0]}, which is no edge of the problem")
        self.pool = EdgePool(state["edges"], state["length"], state["failures"])

    def extend_generation(self, generation: EvaluatedBatch, max_evaluations: float) -> EvaluatedBatch:
        self._next_pool = self.pool
        lengths = np.array(generation.values, dtype=float)
        min_length = min(float(lengths.min()), float(self.archive.min_cost))
        if generation.is_provisional or min_length == math.inf:
            return generation
        tied_tours = np.asarray(generation.solutions)[lengths <= min_length + self._get_tolerance(min_length)]
        pool = self._add_tours_to_pool(tied_tours, min_length)
        if pool is None:
            return generation
        self._next_pool = pool
        if pool.failure_count >= MAX_FAILURES:
            return generation
        try:
            shortest = self._find_shortest_tours(tied_tours[0], pool.edges, min_length, self.thread_pool)
        except DeadlineExceededError:
            generation.is_cancelled = True
            return generation
        if shortest is None:
            self._next_pool = pool._replace(failure_count=pool.failure_count + 1)
            return generation
        if shortest.tour_count > 1 or len(pool.edges) > len(shortest.edges):
            [length] = self.problem.compute_values(shortest.sample_tours(1), ThreadPool(1))
            self._next_pool = EdgePool(np.sort(shortest.edges), float(length))
            return self._append_new_tours(generation, self._list_admissible_tours(shortest, length), max_evaluations)
        return generation

    def observe_generation(self) -> None:
        self.pool = self._next_pool

    def count_ties(self, best_solution: Ints, cost: float) -> int:
        if not self._is_pool_tied(cost) or self.pool.failure_count:
            return 0
        if self._counted_edges != self.pool.edges.tobytes():
            self._tie_count = self._count_pool_ties(best_solution, cost)
            self._counted_edges = self.pool.edges.tobytes()
        return self._tie_count

    def _get_tolerance(self, length: float) -> float:
        return 0.0 if self.problem.is_integral else float(self.problem.tolerance.get_margin(length))

    def _is_pool_tied(self, length: float) -> bool:
        """Return whether the pool's tours are no longer than `length`, within the tolerance."""
        return self.pool.length <= length + self._get_tolerance(length)

    def _add_tours_to_pool(self, tours: Ints, length: float) -> EdgePool | None:
        """Return the pool after `tours` of `length` join it, or replace it if shorter; None if it is unchanged."""
        if not len(tours):
            return None
        tour_edges = self.graph.list_tour_edges(tours)
        if not self._is_pool_tied(length):
            return EdgePool(np.unique(tour_edges), length)
        edges = np.union1d(self.pool.edges, tour_edges)
        return None if len(edges) == len(self.pool.edges) else EdgePool(edges, length, self.pool.failure_count)

    def _find_shortest_tours(
        self, tour: Ints, edges: Ints, length: float, thread_pool: ThreadPool
    ) -> ShortestTours | None:
        return find_shortest_tours(self.graph, tour, edges, self._get_tolerance(length), MAX_DIAGRAM_NODES, thread_pool)

    def _count_pool_ties(self, best_tour: Ints, length: float) -> int:
        """Return the number of tours of `length` in the pool, or 0 if it is not exact or there are shorter ones."""
        shortest = self._find_shortest_tours(best_tour, self.pool.edges, length, ThreadPool(1))
        if shortest is None or not shortest.are_all_tied:
            return 0
        is_tied = self.problem(shortest.sample_tours(1)[0]) >= length - self._get_tolerance(length)
        return shortest.tour_count if is_tied else 0

    def _list_admissible_tours(self, shortest: ShortestTours, length: float) -> Ints:
        """Return as many of the tours of `length` as the archive could accept, and at least one."""
        capacity = self.archive.capacity if length <= self.archive.entry_threshold else 0
        return shortest.sample_tours(max(1, min(capacity, MAX_ADDED_CELLS // self.problem.n)))

    def _append_new_tours(self, generation: EvaluatedBatch, tours: Ints, max_evaluations: float) -> EvaluatedBatch:
        """Return `generation` with those of `tours` that are neither in it nor in the archive."""
        solutions = np.asarray(generation.solutions)
        known_hashes = np.append(sort_archived_hashes(self.archive), self._hash_tours(solutions))
        new_tours = tours[~np.isin(self._hash_tours(tours), known_hashes)]
        added_count = int(min(len(new_tours), max_evaluations - generation.evaluations))
        added_tours = new_tours[:added_count]
        added_values = self.problem.compute_values(added_tours, ThreadPool(1)) if len(added_tours) else []
        extended = EvaluatedBatch.from_values(
            np.vstack([solutions, added_tours]),
            generation.values + added_values,
            generation.evaluations + len(added_tours),
        )
        extended.is_truncated = len(added_tours) < len(new_tours)
        return extended

    def _hash_tours(self, tours: Ints) -> Array:
        return np.array(self.problem.space.hash_solutions(tours), dtype=np.uint64)
