"""The genetic algorithm that the COIN paper compares with."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from coinac._kernels.greedy_ga import TOURNAMENT_SIZE, GreedyCrossover
from coinac.core.algorithm import MAX_POPULATION, Algorithm, check_batch_size
from coinac.core.archive.best import BestArchive
from coinac.core.batch import EvaluatedBatch
from coinac.core.population import Population
from coinac.core.scores import Scores
from coinac.core.selection import run_tournaments
from coinac.core.strategy import Budget, Context, SearchStrategy, State
from coinac.permutations.base import ORDERING_PROBLEM_DESCRIPTION, OrderingProblem
from coinac.permutations.enumeration import MAX_ENUMERATED_ITEMS, Enumeration
from coinac.permutations.sampling import (
    get_initial_orders,
    make_empty_population,
    prepend_initial_orders,
    sort_archived_hashes,
)
from coinac.runtime.types import Ints
from coinac.runtime.validation import MAX_EXACT_INTEGER, validate_float, validate_integer

CHILDREN_PER_GENERATION = 2
STAGNATION_GENERATIONS_PER_MEMBER = 250
MAX_KERNEL_CELLS = 500_000  # generations × cities in one kernel call, which take about 20 ms


@dataclass(frozen=True)
class GreedyGA(Algorithm):
    """LaLena's steady-state GA, whose crossover preserves the parents' edges and never reads a distance.

    After the initial population, each generation draws five tours, crosses the best two in both orders, and replaces
    the worst two with the children. So it costs two evaluations.

    >>> from coinac import TSP, GreedyGA, solve
    >>> grid = TSP.from_points([(0, 0), (10, 10), (20, 0), (0, 10), (10, 0), (20, 10)], "EUC_2D")
    >>> solve(grid, GreedyGA(population=50), seed=1, max_generations=1000).value
    60

    Args:
        population: The number of tours, at least 5.
        mutation: The probability that a child has one city moved.

    Raises:
        TypeError, ValueError: If an argument is not a number in its range.
    """

    population: int = 400
    mutation: float = 0.1

    def __post_init__(self) -> None:
        self._set_validated_fields(
            population=validate_integer("population", self.population, int(TOURNAMENT_SIZE), MAX_POPULATION),
            mutation=validate_float("mutation", self.mutation, 0, 1),
        )

    def start(self, context: Context) -> SearchStrategy:
        problem = self._require_problem(context, OrderingProblem, ORDERING_PROBLEM_DESCRIPTION)
        if problem.objective_count > 1:
            raise ValueError(f"GreedyGA handles one objective, but the problem has {problem.objective_count}: use COIN")
        check_batch_size(self.population, 8 * problem.n)
        if problem.n <= MAX_ENUMERATED_ITEMS:
            return Enumeration(problem, is_published=False)
        return SteadyStateGA(problem, context, self.population, self.mutation)


class SteadyStateGA(SearchStrategy):
    """One run of `GreedyGA`."""

    runs_several_generations = True

    def __init__(
        self, problem: OrderingProblem, context: Context, population_size: int, mutation_probability: float
    ) -> None:
        assert isinstance(context.archive, BestArchive)
        self.problem = problem
        self.archive = context.archive
        self.population_size = population_size
        self.stagnation_limit = STAGNATION_GENERATIONS_PER_MEMBER * population_size
        self.population = make_empty_population(problem)
        self._initial_orders = get_initial_orders(context, population_size)
        self._crossover = GreedyCrossover(problem.n, mutation_probability)
        self._distances = problem.get_tour_distances()
        self._loser_rows: list[int] = []  # the worst two of the latest tournament

    @property
    def is_population_full(self) -> bool:
        return len(self.population.costs) >= self.population_size

    def get_state(self) -> State:
        return {"population": self.population}

    def set_state(self, state: State) -> None:
        self.population = state["population"]

    def propose_solutions(self, count: int | None, seed: int) -> Ints:
        if not self.is_population_full:
            return self._propose_initial_orders(count, seed)
        if count is None:
            return self._create_children(seed)
        tournament_count = math.ceil(count / CHILDREN_PER_GENERATION)
        return np.vstack([self._create_children(seed + index) for index in range(tournament_count)])[:count]

    def observe_scores(self, solutions: Any, scores: Scores, seed: int, *, is_generation: bool) -> None:
        costs = scores.sort_keys
        if not is_generation:
            self._insert_orders(Population(solutions, costs), seed)
        elif self.is_population_full:
            self.population.solutions[self._loser_rows] = solutions
            self.population.costs[self._loser_rows] = costs
        else:
            self.population += Population(solutions, costs)

    def run_kernel_step(self, seed: int, budget: Budget) -> EvaluatedBatch | None:
        """On a plain tour, run generations in a kernel, and return the first that makes progress, unevaluated.

        Two evaluations are too little work to amortise a step of the engine.
        """
        if self._distances is None or budget.generations < 2 or not self.is_population_full or not self.archive:
            return None
        if abs(self.archive.min_cost) >= MAX_EXACT_INTEGER / 2:  # the population's costs then have an offset
            return None
        max_skipped_count = min(  # the budget must also cover the generation that is returned
            budget.generations - 1,
            budget.evaluations / CHILDREN_PER_GENERATION - 1,
            math.ceil(MAX_KERNEL_CELLS / self.problem.n),
        )
        mean_lengths = np.empty(max(0, int(max_skipped_count)))
        skipped_count = self._crossover.run_until_progress(
            self._distances,
            self.problem.space.first_item,
            self.population.solutions,
            self.population.costs,
            seed,
            self.archive.entry_threshold,
            sort_archived_hashes(self.archive),
            mean_lengths,
        )
        return EvaluatedBatch(self._create_children(seed + skipped_count), skipped_means=mean_lengths[:skipped_count])

    def _propose_initial_orders(self, count: int | None, seed: int) -> Ints:
        initial_orders = self._initial_orders
        if count is None:
            count = self.population_size
        else:
            initial_orders = self._initial_orders[:count]
            self._initial_orders = self._initial_orders[count:]
        return prepend_initial_orders(initial_orders, self.problem.space.sample_solutions(count, seed))

    def _create_children(self, seed: int) -> Ints:
        """Run one tournament, note its losers, and return the children of its winners."""
        children = np.empty((CHILDREN_PER_GENERATION, self.problem.n), dtype=np.int64)
        population = self.population
        self._loser_rows = self._crossover.run_tournament(population.solutions, population.costs, seed, children)
        return self.problem.space.repair_solutions(children)

    def _insert_orders(self, newcomers: Population, seed: int) -> None:
        """Append `newcomers` until the population is full. Each further one replaces the loser of a tournament."""
        free_count = max(0, self.population_size - len(self.population))
        if free_count:
            self.population += newcomers[:free_count]
        rng = np.random.default_rng(seed)
        for order, cost in zip(newcomers.solutions[free_count:], newcomers.costs[free_count:], strict=True):
            [loser_row] = run_tournaments(-self.population.costs, 1, int(TOURNAMENT_SIZE), rng)
            self.population.solutions[loser_row] = order
            self.population.costs[loser_row] = cost
