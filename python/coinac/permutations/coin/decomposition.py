"""COIN for several objectives, by decomposition into weighted sums as in MOEA/D."""

import math
from typing import Any

import numpy as np

from coinac._kernels.annealing import MAX_PARENTS
from coinac.core.archive.pareto import ParetoArchive
from coinac.core.batch import EvaluatedBatch
from coinac.core.population import Population
from coinac.core.scores import Scores
from coinac.core.strategy import Budget, Context, SearchStrategy, State
from coinac.core.types import Batch
from coinac.permutations.base import OrderingProblem
from coinac.permutations.coin.annealing import Annealing
from coinac.permutations.coin.move_history import MoveHistory
from coinac.permutations.learning import LearningParameters, Matrices
from coinac.permutations.local_search import LocalSearchProblem, LocalSearchTask
from coinac.permutations.memetic.runner import ArchiveThreshold, LocalSearchRunner
from coinac.permutations.sampling import get_initial_orders, make_empty_population, prepend_initial_orders
from coinac.runtime.reproducible import multiply_matrices
from coinac.runtime.types import Floats, Ints

# The first parents each follow one weighting of the objectives. The others, up to MAX_PARENTS, are drawn from the
# front anew each generation, to fill its gaps.
SUBPROBLEM_COUNT = 8
MIN_WEIGHT = 0.01
WEIGHT_SEQUENCE_PRIMES = (5, 2, 3, 7, 11, 13)
FEASIBILITY_GAIN = 1e100  # the finite decrease in cost of a child whose parent's cost is infinite

MIN_CYCLE_LENGTH = 2048  # evaluations
MIN_CYCLE_EVALUATIONS_PER_ITEM = 50
CYCLE_GROWTH_FACTOR = 4
OPERATOR_EXPONENT = 3  # a lower one gives fronts of less hypervolume

# The stagnation limit is in generations. On a small problem, it is about what evaluates every order twice.
MIN_STAGNATION_LIMIT = 10
MAX_STAGNATION_LIMIT = 2000
MAX_COUNTED_ITEMS = 10
TYPICAL_BATCH_SIZE = 64
STAGNATION_LOCAL_SEARCHES_PER_ITEM = 20

LOCAL_SEARCH_INTERVAL = 16  # generations
LOCAL_SEARCH_CONCENTRATION = 0.7  # of the Dirichlet distribution of its weights; below 1, it favours the extremes
MIN_LOCAL_SEARCH_WEIGHT = 1e-6
DONORS_PER_TASK = 4


class Decomposition(SearchStrategy):
    """Each parent accepts children by its own weighted sum, and the matrices learn from Pareto ranks.

    With `uses_local_search`, one generation in LOCAL_SEARCH_INTERVAL instead runs local search on random weightings,
    each from the front's best solution for it.
    """

    revision = 2

    def __init__(
        self,
        problem: OrderingProblem,
        context: Context,
        learning: LearningParameters,
        population: int | None,
        uses_local_search: bool,
    ) -> None:
        assert isinstance(context.archive, ParetoArchive)
        self._problem = problem
        self._front = context.archive
        self._thread_pool = context.thread_pool
        self._learning = learning
        self._population = population
        self._move_history = MoveHistory(problem.space)
        cycle_length = _choose_first_cycle_length(problem.n)
        self._annealing = Annealing(
            problem.space, learning, population, self._move_history, cycle_length, OPERATOR_EXPONENT
        )
        self._parents = make_empty_population(problem)
        self._weights = _make_weight_vectors(MAX_PARENTS, problem.objective_count)
        self._generation_count = 0
        self._initial_orders = get_initial_orders(context, self._annealing.batch_size)

        order_count = math.factorial(min(problem.n, MAX_COUNTED_ITEMS))
        stagnation_limit = MIN_STAGNATION_LIMIT + 2 * order_count // (population or TYPICAL_BATCH_SIZE)
        self.stagnation_limit = min(MAX_STAGNATION_LIMIT, stagnation_limit)
        self._runner: LocalSearchRunner | None = None
        if uses_local_search and isinstance(problem, LocalSearchProblem):
            self._runner = LocalSearchRunner(problem, context, learning, population)
            local_search_limit = LOCAL_SEARCH_INTERVAL * STAGNATION_LOCAL_SEARCHES_PER_ITEM * problem.n
            self.stagnation_limit = min(self.stagnation_limit, local_search_limit)
            self.infeasible_stagnation_limit = LOCAL_SEARCH_INTERVAL * self._runner.infeasible_stagnation_limit

    @property
    def model(self) -> Matrices:
        return self._annealing.model

    def propose_solutions(self, count: int | None, seed: int) -> Batch:
        if not self._parents:
            return self._propose_initial_orders(count, seed)
        batch_count = 1 if count is None else math.ceil(count / self._annealing.batch_size)
        batches = [self._annealing.draw_children(self._parents, seed + index) for index in range(batch_count)]
        return np.concatenate(batches)[:count]

    def run_kernel_step(self, seed: int, budget: Budget) -> EvaluatedBatch | None:
        if (runner := self._get_due_runner()) is None:
            return None
        assert isinstance(self._problem, LocalSearchProblem)
        if self._front:
            solutions = [entry.solution for entry in self._front.entries.values()]
            points = self._front.points
        else:
            solutions = list(self._parents.solutions)
            points = self._parents.costs
        concentrations = np.full(self._problem.objective_count, LOCAL_SEARCH_CONCENTRATION)
        weight_vectors = np.random.default_rng(seed).dirichlet(concentrations, runner.task_count)
        tasks = []
        for weights in (weight_vectors + MIN_LOCAL_SEARCH_WEIGHT) * self._compute_scales():
            ranked_rows = multiply_matrices(points, weights).argsort(kind="stable")
            donors = np.array([solutions[row] for row in ranked_rows[: DONORS_PER_TASK * runner.task_count]])
            self._thread_pool.cancellation.poll()
            local_search = self._problem.create_local_search(weights / weights.sum(), self._thread_pool)
            tasks.append(
                LocalSearchTask(
                    local_search, donors[0], donors, needs_construction=self._generation_count == 1, needs_descent=True
                )
            )
        return runner.run_tasks(tasks, seed, budget.evaluations, ArchiveThreshold())

    def observe_scores(self, solutions: Any, scores: Scores, seed: int, *, is_generation: bool) -> None:
        if not is_generation:  # their parents are unknown, so they compete with every parent
            self._select_parents(Population(solutions, scores.sort_keys) + self._parents)
            self._draw_parents_from_front(seed, first_row=SUBPROBLEM_COUNT)
            return
        if runner := self._get_due_runner():
            runner.update_matrix(solutions, scores.sort_keys[: runner.task_count])
        elif self._parents:
            self._observe_children(solutions, scores, seed)
        else:
            self._select_parents(Population(solutions, scores.sort_keys))
        self._generation_count += 1

    def get_partial_result(self) -> EvaluatedBatch | None:
        return self._runner.get_partial_result() if self._runner else None

    def as_black_box(self, context: Context) -> SearchStrategy:
        if self._runner is None:
            return self
        return Decomposition(self._problem, context, self._learning, self._population, uses_local_search=False)

    def get_state(self) -> State:
        state = {
            "parents": self._parents,
            "generation_count": self._generation_count,
            "annealing": self._annealing.get_state(),
            "move_history": self._move_history.get_state(),
        }
        if self._runner:
            state["local_search"] = self._runner.get_state()
        return state

    def set_state(self, state: State) -> None:
        self._parents = state["parents"]
        self._generation_count = state["generation_count"]
        self._annealing.set_state(state["annealing"])
        self._move_history.set_state(state["move_history"])
        if self._runner:
            self._runner.set_state(state["local_search"])
        if len(self._parents) not in (0, MAX_PARENTS):
            raise ValueError(f"parents must have 0 or {MAX_PARENTS} rows, got {len(self._parents)}")

    def _get_due_runner(self) -> LocalSearchRunner | None:
        """Return the runner of local searches if the current generation is one of its own."""
        return self._runner if self._generation_count % LOCAL_SEARCH_INTERVAL == 1 else None

    def _propose_initial_orders(self, count: int | None, seed: int) -> Ints:
        initial_orders = self._initial_orders[:count]
        if count is None:
            count = self._annealing.batch_size
            if self._runner:
                initial_orders = self._runner.build_initial_orders(initial_orders, count)
        else:
            self._initial_orders = self._initial_orders[count:]
        return prepend_initial_orders(initial_orders, self._problem.space.sample_solutions(count, seed))

    def _compute_scales(self) -> Floats:
        """Return the factor for each objective that gives the front the same extent in all of them."""
        if not self._front:
            return np.ones(self._problem.objective_count)
        costs_by_objective = np.ascontiguousarray(self._front.points.T)
        extents = np.ptp(costs_by_objective, axis=1)
        fallback_extents = np.maximum(abs(costs_by_objective[:, 0]), 1)
        scales: Floats = 1 / np.where(extents > 0, extents, fallback_extents)
        return scales

    def _find_best_rows(self, costs: Floats) -> Ints:
        """Return, for each parent's weights, the row of `costs` with the lowest weighted sum."""
        scaled_weights = self._weights * self._compute_scales()
        rows: Ints = multiply_matrices(costs, scaled_weights.T).argmin(axis=0)
        return rows

    def _select_parents(self, candidates: Population) -> None:
        self._parents = candidates[self._find_best_rows(candidates.costs)]

    def _observe_children(self, children: Ints, scores: Scores, seed: int) -> None:
        costs = scores.sort_keys
        parent_rows = self._annealing.get_parent_rows()
        parent_costs = self._parents.costs[parent_rows]
        changes = np.subtract(costs, parent_costs, out=np.zeros_like(costs), where=costs != parent_costs)
        changes[changes == -np.inf] = -FEASIBILITY_GAIN
        scaled_weights = self._weights * self._compute_scales()
        weighted_changes = (changes * scaled_weights[parent_rows]).sum(axis=1)
        if scores.violations is not None:  # no temperature suits both costs and violations
            weighted_changes[(weighted_changes > 0) & (scores.violations > 0)] = np.inf
        self._annealing.update_matrices(children, changes)
        self._annealing.accept_children(self._parents, children, costs, weighted_changes, seed)
        if self._front and self._annealing.is_cycle_over:
            self._annealing.start_next_cycle(CYCLE_GROWTH_FACTOR)
            self._draw_parents_from_front(seed, first_row=0)
        else:
            self._draw_parents_from_front(seed, first_row=SUBPROBLEM_COUNT)

    def _draw_parents_from_front(self, seed: int, first_row: int) -> None:
        """Replace the parents from `first_row` on: a subproblem's by the best for its weights, and others at random."""
        if not self._front:
            return
        points = self._front.points
        entries = list(self._front.entries.values())
        indices = np.random.default_rng(seed).integers(len(points), size=MAX_PARENTS)
        if first_row < SUBPROBLEM_COUNT:
            indices[:SUBPROBLEM_COUNT] = self._find_best_rows(points)[:SUBPROBLEM_COUNT]
        self._parents.solutions[first_row:] = [entries[index].solution for index in indices[first_row:]]
        self._parents.costs[first_row:] = points[indices[first_row:]]


def _choose_first_cycle_length(n: int) -> int:
    cycle_length = MIN_CYCLE_LENGTH
    while cycle_length < MIN_CYCLE_EVALUATIONS_PER_ITEM * n:
        cycle_length *= CYCLE_GROWTH_FACTOR
    return cycle_length


def _make_weight_vectors(count: int, objective_count: int) -> Floats:
    """Return weightings that cover the simplex evenly. The first few each weight almost only one objective."""
    # A low-discrepancy (Kronecker) sequence gives the points at which the unit interval is cut into weights.
    increments = np.sqrt(np.resize(WEIGHT_SEQUENCE_PRIMES, objective_count - 1)) / 2
    cut_points = np.sort(np.outer(np.arange(1, count + 1), increments) % 1, axis=1)
    weights: Floats = np.diff(cut_points, axis=1, prepend=0, append=1)
    weights[:objective_count] = np.eye(objective_count)[:count]
    return weights + MIN_WEIGHT
