"""COIN on a handful of items: every solution once, the promising ones first."""

import math
from typing import Any

import numpy as np

from coinac.core.scores import Scores
from coinac.core.selection import argsort_costs
from coinac.core.strategy import Context, SearchStrategy, State, restore_array
from coinac.core.types import Batch
from coinac.permutations.base import OrderingProblem
from coinac.permutations.coin.limits import MAX_BATCH_SIZE, MAX_EXHAUSTIVE_ITEMS, MIN_BATCH_SIZE
from coinac.permutations.enumeration import MAX_ENUMERATED_ITEMS
from coinac.permutations.learning import LearningParameters, Matrices
from coinac.permutations.local_search import LocalSearchProblem
from coinac.permutations.neighbourhood import list_all_moves, list_neighbours
from coinac.permutations.sampling import get_initial_orders
from coinac.runtime.types import Floats, Ints
from coinac.runtime.validation import MAX_EXACT_INTEGER
from coinac.spaces.orders import list_all_orders

MAX_REORDERING_EVALUATIONS = 2000  # after these, the rest of the queue is sorted one last time
EVALUATIONS_PER_BATCH_ROW = 8  # the batch size grows in proportion to the evaluations
EXPANDED_SOLUTIONS_PER_BATCH_ROW = 2  # so many of the best solutions have their neighbours moved forward
PRIOR_COUNT = 2  # of solutions with a middling rank, for each entry of a matrix
SOFTMAX_SHARPNESS = 8  # turns mean ranks into the probabilities of `model`


class ExhaustiveSearch(SearchStrategy):
    """Best-first search: next come the neighbours of the best so far, and first those that the matrices favour.

    A solution's index is its row in the table of all distinct solutions, which is sorted by hash.
    """

    stagnation_limit = math.factorial(MAX_EXHAUSTIVE_ITEMS)

    def __init__(
        self,
        problem: OrderingProblem,
        context: Context,
        learning: LearningParameters,
        population: int | None,
        uses_local_search: bool,
    ) -> None:
        self._problem = problem
        self._thread_pool = context.thread_pool
        self._archive: Any = context.archive
        self._learning = learning
        self._population = population
        self._uses_local_search = uses_local_search

        # A neighbour may be any order, so every order maps to its solution. Its code is its value in base n.
        orders = list_all_orders(problem.n)
        self._digit_values = problem.n ** np.arange(problem.n)[::-1]
        self._order_codes = orders @ self._digit_values
        repaired_orders = problem.space.repair_solutions(orders)
        hashes = np.array(problem.space.hash_solutions(repaired_orders), dtype=np.uint64)
        _, first_rows, self._index_by_order = np.unique(hashes, return_index=True, return_inverse=True)
        self._solutions = repaired_orders[first_rows]

        solution_count = len(self._solutions)
        initial_indices = self._find_indices(get_initial_orders(context, solution_count))
        self._initial_indices = np.array(list(dict.fromkeys(initial_indices.tolist())), dtype=np.int64)
        self._queue = np.arange(solution_count)  # the indices in the order of their evaluation
        self._costs = np.zeros((solution_count, *np.shape(problem.maximize)))  # in the order of the queue
        self._evaluated_count = 0
        self._proposal_counts = np.zeros(solution_count, dtype=np.int64)  # by index, outside whole generations

    @property
    def model(self) -> Any:
        """The same kind of matrix as on a larger problem, from all that has been evaluated."""
        problem = self._problem
        has_local_search = self._uses_local_search and problem.objective_count == 1 and problem.n > MAX_ENUMERATED_ITEMS
        if has_local_search and isinstance(problem, LocalSearchProblem):
            return self._learn_local_search_model(problem)
        edge, position = np.exp(-SOFTMAX_SHARPNESS * np.stack(self._compute_mean_ranks()))
        if problem.n > 1:
            np.fill_diagonal(edge, 0)
        return Matrices(edge / edge.sum(axis=1, keepdims=True), position / position.sum(axis=1, keepdims=True), {})

    def propose_solutions(self, count: int | None, seed: int) -> Batch:
        indices = self._choose_generation(seed) if count is None else self._choose_least_proposed(count, seed)
        return self._solutions[indices]

    def observe_scores(self, solutions: Any, scores: Scores, seed: int, *, is_generation: bool) -> None:
        if is_generation and not self._evaluated_count:
            self._queue = self._make_initial_queue(seed)
        costs = self._move_to_front(self._find_indices(solutions), scores.sort_keys)
        start = self._evaluated_count
        self._evaluated_count += len(costs)
        self._costs[start : self._evaluated_count] = costs
        self.is_exhausted = self._evaluated_count == len(self._queue)
        if len(costs) and start < MAX_REORDERING_EVALUATIONS and not self.is_exhausted:
            self._reorder_queue(sorts_all=self._evaluated_count >= MAX_REORDERING_EVALUATIONS)

    def count_ties(self, best_solution: Any, cost: float) -> int:
        problem = self._problem
        ties_follow_costs = problem.key is None and problem.objective_count == 1 and not problem.tie_break_weights
        if not ties_follow_costs or abs(cost) >= MAX_EXACT_INTEGER:
            return 0
        max_tied_cost = cost + self._archive.tolerance.get_margin(self._archive.min_cost)
        return int(np.count_nonzero(self._get_evaluated_costs() <= max_tied_cost))

    def get_state(self) -> State:
        return {
            "queue": self._queue,
            "costs": self._costs,
            "done": self._evaluated_count,
            "proposed": self._proposal_counts,
        }

    def set_state(self, state: State) -> None:
        self._queue = restore_array(state, "queue", self._queue)
        self._costs = restore_array(state, "costs", self._costs)
        self._evaluated_count = state["done"]
        self._proposal_counts = restore_array(state, "proposed", self._proposal_counts)
        solution_count = len(self._queue)
        if not np.array_equal(np.sort(self._queue), np.arange(solution_count)):
            raise ValueError(f"queue must be a permutation of the {solution_count} solutions")
        if not 0 <= self._evaluated_count <= solution_count:
            raise ValueError(f"done must be in [0, {solution_count}], got {self._evaluated_count}")

    def _get_batch_size(self) -> int:
        adaptive_size = max(MIN_BATCH_SIZE, self._evaluated_count // EVALUATIONS_PER_BATCH_ROW)
        return self._population or min(adaptive_size, MAX_BATCH_SIZE)

    def _get_evaluated_costs(self) -> Floats:
        return self._costs[: self._evaluated_count]

    def _get_unevaluated(self) -> Ints:
        """Return a view of the rest of the queue."""
        return self._queue[self._evaluated_count :]

    def _rank_evaluated(self) -> Ints:
        """Return the indices of the evaluated solutions, best first."""
        return self._queue[argsort_costs(self._get_evaluated_costs())]

    def _find_indices(self, orders: Ints) -> Ints:
        indices: Ints = self._index_by_order[self._order_codes.searchsorted(orders @ self._digit_values)]
        return indices

    def _make_initial_queue(self, seed: int) -> Ints:
        indices = np.random.default_rng(seed).permutation(len(self._queue))
        return np.concatenate([self._initial_indices, indices[~np.isin(indices, self._initial_indices)]])

    def _choose_generation(self, seed: int) -> Ints:
        batch_size = self._get_batch_size()
        if self.is_exhausted:  # for a caller who goes on asking
            return self._queue[argsort_costs(self._costs)[:batch_size]]
        if self._evaluated_count:
            return self._get_unevaluated()[:batch_size]
        return self._make_initial_queue(seed)[: max(batch_size, len(self._initial_indices))]

    def _choose_least_proposed(self, count: int, seed: int) -> Ints:
        """Return unevaluated solutions, the least often proposed first, and then if necessary the best ones again."""
        if not (self._evaluated_count or self._proposal_counts.any()):
            self._queue = self._make_initial_queue(seed)
        unevaluated = self._get_unevaluated()
        least_proposed_first = unevaluated[self._proposal_counts[unevaluated].argsort(kind="stable")]
        indices = np.resize(np.append(least_proposed_first, self._rank_evaluated()), count)
        self._proposal_counts[indices] += 1
        return indices

    def _move_to_front(self, indices: Ints, costs: Floats) -> Floats:
        """Move those of `indices` that are unevaluated to the front of the rest of the queue; return their costs."""
        unevaluated = self._get_unevaluated()
        if np.array_equal(indices, unevaluated[: len(indices)]):
            return costs
        indices, first_rows = np.unique(indices, return_index=True)
        is_new = np.isin(indices, unevaluated)
        unevaluated[:] = np.append(indices[is_new], unevaluated[~np.isin(unevaluated, indices[is_new])])
        return costs[first_rows[is_new]]

    def _reorder_queue(self, *, sorts_all: bool) -> None:
        """Move the neighbours of the best solutions forward, by their best neighbour's rank, then by the matrices."""
        batch_size = self._get_batch_size()
        best_indices = self._rank_evaluated()[: EXPANDED_SOLUTIONS_PER_BATCH_ROW * batch_size]
        neighbour_indices = self._find_indices(list_neighbours(self._solutions[best_indices]))
        source_ranks = np.arange(len(best_indices)).repeat(len(list_all_moves(self._problem.n)))
        best_neighbour_ranks = np.full(len(self._queue), len(best_indices))
        np.minimum.at(best_neighbour_ranks, neighbour_indices, source_ranks)

        unevaluated = self._get_unevaluated()
        is_candidate = best_neighbour_ranks[unevaluated] < len(best_indices)
        if sorts_all or is_candidate.sum() < batch_size:
            is_candidate[:] = True
        candidates = unevaluated[is_candidate]
        edge_ranks, position_ranks = self._compute_mean_ranks()
        edge_cells, position_cells = self._list_coincidences(candidates)
        predicted_ranks = edge_ranks.take(edge_cells).sum(axis=1) + position_ranks.take(position_cells).sum(axis=1)
        sorted_candidates = candidates[np.lexsort((predicted_ranks, best_neighbour_ranks[candidates]))]
        unevaluated[:] = np.concatenate([sorted_candidates, unevaluated[~is_candidate]])

    def _list_coincidences(self, indices: Ints) -> tuple[Ints, Ints]:
        """Return, for each solution, its flat cells of the edge matrix and of the position matrix."""
        n = self._problem.n
        orders = self._solutions[indices]
        edge_cells = orders * n + np.roll(orders, -1, axis=1)
        if not self._problem.space.cyclic:
            edge_cells = edge_cells[:, :-1]
        return edge_cells, orders + n * np.arange(n)

    def _compute_mean_ranks(self) -> tuple[Floats, Floats]:
        """Return, by edge and by position, the mean rank of the solutions that have it; below 0 is better than most."""
        n = self._problem.n
        edge_ranks = np.zeros((n, n))
        position_ranks = np.zeros((n, n))
        if self._learning.step == 0:
            return edge_ranks, position_ranks
        ranked_rows = argsort_costs(self._get_evaluated_costs())
        ranks = _compute_centred_ranks(self._costs[ranked_rows])
        edge_cells, position_cells = self._list_coincidences(self._queue[ranked_rows])
        if self._learning.model != "position":
            edge_ranks = _average_by_cell(ranks, edge_cells, n, symmetric=self._problem.space.symmetric)
        if self._learning.model != "edge":
            position_ranks = _average_by_cell(ranks, position_cells, n, symmetric=False)
        return edge_ranks, position_ranks

    def _learn_local_search_model(self, problem: LocalSearchProblem) -> object:
        local_search = problem.create_local_search(np.ones(1), self._thread_pool)
        matrix = local_search.create_uniform_matrix()
        if self._evaluated_count:
            orders = self._solutions[self._queue[: self._evaluated_count]]
            better_rows, worse_rows = self._learning.select_groups(self._get_evaluated_costs())
            step = self._learning.get_step(1) / len(better_rows)
            local_search.update_matrix(matrix, orders, better_rows, worse_rows, step)
        return local_search.get_model(matrix)


def _compute_centred_ranks(sorted_costs: Floats) -> Floats:
    """Return ranks in [-0.5, 0.5). With one objective, tied costs have their mean rank."""
    count = len(sorted_costs)
    ranks = np.arange(count, dtype=float)
    if sorted_costs.ndim == 1:
        ranks = (sorted_costs.searchsorted(sorted_costs) + sorted_costs.searchsorted(sorted_costs, "right")) / 2
    centred_ranks: Floats = ranks / max(1, count) - 0.5
    return centred_ranks


def _average_by_cell(ranks: Floats, cells: Ints, n: int, *, symmetric: bool) -> Floats:
    """Return an n-by-n matrix of the mean of `ranks`, where each row of `cells` holds one solution's flat cells."""
    sums = np.bincount(cells.ravel(), ranks.repeat(cells.shape[1]), n * n).reshape(n, n)
    counts = np.bincount(cells.ravel(), minlength=n * n).reshape(n, n)
    if symmetric:
        sums = sums + sums.T
        counts = counts + counts.T
    return sums / (counts + PRIOR_COUNT)
