"""Edge assembly crossover on long tours: populations of growing size, alternating with local search."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from coinac._kernels.eax import EdgeAssemblyCrossover
from coinac._kernels.k_opt import optimise_tour
from coinac._kernels.tour import Tour
from coinac._kernels.tour_population import TourPopulation
from coinac._kernels.trajectory import Trajectory
from coinac.core.archive.best import BestArchive
from coinac.core.batch import EvaluatedBatch
from coinac.core.problem import Problem
from coinac.core.strategy import State
from coinac.permutations.components import ParentGenerator
from coinac.problems.tsp.construction import build_randomised_greedy_tour
from coinac.problems.tsp.local_search import IteratedLocalSearch
from coinac.runtime.cancellation import DeadlineExceededError
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Array, Ints

POPULATION_SIZES = (8, 32, 96, 192)  # of successive populations; the last repeats
MIN_POPULATION_SIZE = 4
MAX_POPULATION_CELLS = 8_000_000  # tours × cities
SWEEPS_PER_GENERATION = 8  # in a sweep, each tour is crossed with one donor
CHILDREN_PER_ROUND = 15
MIN_ROUNDS = 2
CITIES_PER_ROUND = 1200  # rounds per crossing grow with n, so that the number of sweeps hardly depends on n
MIN_CHANGED_FRACTION = 0.1  # of the tours in a sweep; at or below it, single AB-cycles give way to blocks
MAX_BLOCK_CYCLES = 6  # AB-cycles that one child may take together
STAGNATION_SWEEPS = 6  # with blocks and without a better tour, which end a population
MAX_RETURNED_TOURS = 8  # that a converged population passes to local search
TOURS_PER_TASK_AFTER_SUCCESS = 24  # local search gets one task for so many tours before the next population
TOURS_PER_TASK_AFTER_FAILURE = 6
MAX_TRAJECTORY_BUDGET = 2**40
CONSTRUCTION_SECONDS_PER_CITY = 2e-6
LOADING_SECONDS_PER_CITY = 3e-8
SECONDS_PER_CHILD = 4e-6

# The stages of a population. Checkpoints store these numbers.
CONSTRUCTION_STAGE = 0
SINGLE_CYCLE_STAGE = 1
BLOCK_STAGE = 2
BLOCK_STAGE_PENDING = -1  # as `stagnant_sweep_count`: the block stage has been entered, but has had no sweep


class PopulationState(NamedTuple):
    orders: Array
    stage: int = CONSTRUCTION_STAGE
    stagnant_sweep_count: int = 0

    @property
    def has_converged(self) -> bool:
        return self.stagnant_sweep_count >= STAGNATION_SWEEPS


class StepResult(NamedTuple):
    """The tours that one generation worked on, and the population after it."""

    population: PopulationState
    tours: list[Tour]
    evaluations: float
    is_cancelled: bool


class EdgeAssemblySearch(ParentGenerator):
    """Constructs a population of local optima, and recombines it until it converges.

    Attributes:
        is_guided: Whether the population's edge frequencies steer the selection of children.
        finished_population_count: The number of populations that have converged.
        tasks_until_due: How many tasks local search gets before the next population.
    """

    state_key = "recombination"

    def __init__(
        self,
        problem: Problem,
        local_search: IteratedLocalSearch,
        archive: BestArchive,
        thread_pool: ThreadPool,
        *,
        is_guided: bool,
    ) -> None:
        self.problem = problem
        self.local_search = local_search
        self.archive = archive
        self.thread_pool = thread_pool
        self.is_guided = is_guided
        self.population = self._create_empty_population()
        self.finished_population_count = 0
        self.tasks_until_due = local_search.edge_assembly_delay
        self._next_population = self.population  # replaces `population` once the generation is observed

    @property
    def is_due(self) -> bool:
        return self.tasks_until_due <= 0

    @property
    def population_size(self) -> int:
        """The size of the current population once it is constructed. It is even, since tours are crossed in pairs."""
        preferred_size = POPULATION_SIZES[min(self.finished_population_count, len(POPULATION_SIZES) - 1)]
        max_size = MAX_POPULATION_CELLS // self.problem.n // 2 * 2
        return min(preferred_size, max(MIN_POPULATION_SIZE, max_size))

    def get_state(self) -> State:
        return {
            "orders": self.population.orders,
            "stage": self.population.stage,
            "stalled": self.population.stagnant_sweep_count,
            "finished": self.finished_population_count,
            "wait": self.tasks_until_due,
        }

    def set_state(self, state: State) -> None:
        if state["finished"] < 0:
            raise ValueError(f"recombination.finished must be at least 0, got {state['finished']}")
        self.population = PopulationState(state["orders"], state["stage"], state["stalled"])
        self.finished_population_count = state["finished"]
        self.tasks_until_due = state["wait"]
        missing_count = self.population_size - len(self.population.orders)
        if missing_count < 0 or (missing_count and self.population.stage != CONSTRUCTION_STAGE):
            raise ValueError(f"recombination.orders must have {self.population_size} rows, got {len(state['orders'])}")
        if not (np.sort(self.population.orders) == np.arange(self.problem.n)).all():
            raise ValueError(f"each row of recombination.orders must be a permutation of 0..{self.problem.n - 1}")

    def run_generation(self, seed: int, max_evaluations: float) -> EvaluatedBatch:
        """Return the population's best tour, or its best `MAX_RETURNED_TOURS` once it has converged."""
        self.local_search.prepare()
        if self.population.stage == CONSTRUCTION_STAGE:
            step = self._construct_population(seed, max_evaluations)
        else:
            step = self._recombine_population(seed, max_evaluations)
        self.thread_pool.cancellation.clear_deadline()
        self._next_population = step.population
        if step.tours:
            count = int(min(max_evaluations, MAX_RETURNED_TOURS if step.population.has_converged else 1))
            best_tours = sorted(step.tours, key=lambda tour: tour.length)[:count]
            orders = np.array([tour.get_order() for tour in best_tours])
        else:
            orders = self.local_search.construct_initial_orders()
        evaluations = math.ceil(step.evaluations) + len(orders)
        values = self.problem.compute_values(orders, ThreadPool(1))
        generation = EvaluatedBatch.from_values(orders, values, int(min(evaluations, max_evaluations)))
        generation.is_truncated = evaluations >= max_evaluations
        generation.is_cancelled = step.is_cancelled
        return generation

    def observe_generation(self, best_cost: float, best_parent_cost: float) -> bool:
        """Return whether the population has converged. If it beats no parent then, local search gets more tasks."""
        self.population = self._next_population
        if not self.population.has_converged:
            return False
        tours_per_task = TOURS_PER_TASK_AFTER_SUCCESS if best_cost < best_parent_cost else TOURS_PER_TASK_AFTER_FAILURE
        self.tasks_until_due = self.population_size // tours_per_task
        self.population = self._create_empty_population()
        self.finished_population_count += 1
        return True

    def observe_local_search(self, task_count: int) -> None:
        self.tasks_until_due -= task_count

    def _create_empty_population(self) -> PopulationState:
        return PopulationState(np.empty((0, self.problem.n), dtype=np.int32))

    def _construct_population(self, seed: int, max_evaluations: float) -> StepResult:
        """Fill the population with randomised greedy tours, each improved by k-opt moves."""
        missing_count = self.population_size - len(self.population.orders)
        trajectories = []

        def construct_tour(index: int) -> Tour:
            rng = np.random.default_rng([seed, index])
            order = build_randomised_greedy_tour(self.local_search.distances, self.local_search.candidates, rng)
            trajectory = self._create_trajectory(order, seed, index, max_evaluations / missing_count)
            trajectories.append(trajectory)
            tour = self.local_search.create_tour(trajectory)
            optimise_tour(tour)
            return tour

        tours = self._create_tours(construct_tour, missing_count, CONSTRUCTION_SECONDS_PER_CITY)
        is_cancelled = len(tours) < missing_count
        orders = np.vstack([self.population.orders, *(tour.get_order().astype(np.int32) for tour in tours)])
        population = PopulationState(orders, CONSTRUCTION_STAGE if is_cancelled else SINGLE_CYCLE_STAGE)
        return StepResult(population, tours, sum(trajectory.evaluations for trajectory in trajectories), is_cancelled)

    def _recombine_population(self, seed: int, max_evaluations: float) -> StepResult:
        """Run up to `SWEEPS_PER_GENERATION` sweeps, but stop when the stage ends."""
        orders, stage, stagnant_sweep_count = self.population
        if stagnant_sweep_count == BLOCK_STAGE_PENDING:
            # The best tour so far joins only now, since it would soon take over the population.
            best_order = self.archive.get_ranked_entries()[0].solution if self.archive else orders[0]
            orders = np.vstack([orders[:-1], best_order])
            stagnant_sweep_count = 0

        def load_tour(index: int) -> Tour:
            return self.local_search.create_tour(self._create_trajectory(orders[index], seed, index))

        tours = self._create_tours(load_tour, len(orders), LOADING_SECONDS_PER_CITY)
        if len(tours) < len(orders):
            return StepResult(self.population, [], 0, is_cancelled=True)
        max_cycles = MAX_BLOCK_CYCLES if stage == BLOCK_STAGE else 1
        sweeper = CrossoverSweeper(tours, self.local_search.n, max_cycles, self.thread_pool, is_guided=self.is_guided)
        rng = np.random.default_rng(seed)
        is_cancelled = False
        try:
            for _ in range(SWEEPS_PER_GENERATION):
                previous_min_length = sweeper.min_length
                changed_count = sweeper.run_sweep(rng)
                if stage == BLOCK_STAGE:
                    stagnant_sweep_count = 0 if sweeper.min_length < previous_min_length else stagnant_sweep_count + 1
                elif changed_count <= len(tours) * MIN_CHANGED_FRACTION:
                    stage = BLOCK_STAGE
                    stagnant_sweep_count = BLOCK_STAGE_PENDING
                    break
                if stagnant_sweep_count >= STAGNATION_SWEEPS or sweeper.evaluations >= max_evaluations:
                    break
        except DeadlineExceededError:
            is_cancelled = True
        orders = np.array([tour.get_order() for tour in tours], dtype=np.int32)
        return StepResult(
            PopulationState(orders, stage, stagnant_sweep_count), tours, sweeper.evaluations, is_cancelled
        )

    def _create_trajectory(self, order: Array, seed: int, index: int, max_evaluations: float = math.inf) -> Trajectory:
        """Return a trajectory that stores no elite solutions."""
        budget = int(min(max_evaluations, MAX_TRAJECTORY_BUDGET))
        cancellation_flag = self.thread_pool.cancellation.flag
        no_hashes = np.empty(0, dtype=np.uint64)
        return Trajectory(order.astype(np.int64), seed, index, budget, cancellation_flag, no_hashes, -math.inf, 0, 0)

    def _create_tours(self, create_tour: Callable[[int], Tour], count: int, seconds_per_city: float) -> list[Tour]:
        """Return `create_tour(index)` for each index below `count`, or for those reached before the deadline."""
        tour_by_index: dict[int, Tour] = {}

        def run_chunk(start: int, stop: int) -> None:
            for index in range(start, stop):
                tour_by_index[index] = create_tour(index)

        with suppress(DeadlineExceededError):
            self.thread_pool.run_chunks(run_chunk, count, count * self.problem.n * seconds_per_city)
        return [tour_by_index[index] for index in sorted(tour_by_index)]


class CrossoverSweeper:
    """Crosses the tours of a population in place, on the thread pool."""

    def __init__(
        self, tours: list[Tour], city_count: int, max_cycles: int, thread_pool: ThreadPool, *, is_guided: bool
    ) -> None:
        """`max_cycles` is the number of AB-cycles that one child may take."""
        round_count = max(MIN_ROUNDS, city_count // CITIES_PER_ROUND)
        self._tours = tours
        self._thread_pool = thread_pool
        self._population = TourPopulation(tours, CHILDREN_PER_ROUND, round_count, max_cycles, is_guided)
        self._seconds_per_pair = round_count * CHILDREN_PER_ROUND * SECONDS_PER_CHILD
        thread_count = min(thread_pool.thread_count, len(tours) // 2)
        self._idle_crossovers = [EdgeAssemblyCrossover(city_count) for _ in range(thread_count)]

    @property
    def min_length(self) -> float:
        return min(tour.length for tour in self._tours)

    @property
    def evaluations(self) -> float:
        return self._population.evaluations

    def run_sweep(self, rng: np.random.Generator) -> int:
        """Cross each tour with one donor, and return how many tours changed.

        The tours form a random ring. Each half of them is changed while the other half serves as its donors.

        Raises:
            DeadlineExceededError: If the deadline passes. All tours are valid even then.
        """
        self._thread_pool.cancellation.poll()
        first_pairs = rng.permutation(len(self._tours)).reshape(-1, 2)
        second_pairs = np.column_stack([first_pairs[:, 1], np.roll(first_pairs[:, 0], 1)])
        return self._cross_pairs(first_pairs) + self._cross_pairs(second_pairs)

    def _cross_pairs(self, pairs: Ints) -> int:
        def run_chunk(start: int, stop: int) -> None:
            crossover = self._idle_crossovers.pop()  # its working memory serves one thread at a time
            self._population.cross_pairs(crossover, pairs[start:stop])
            self._idle_crossovers.append(crossover)

        self._thread_pool.run_chunks(run_chunk, len(pairs), len(pairs) * self._seconds_per_pair)
        return self._population.update_matrix()
