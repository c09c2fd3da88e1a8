"""COIN with local search, for one objective: a memetic algorithm."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any

import numpy as np

from coinac.core.archive.best import BestArchive
from coinac.core.batch import EvaluatedBatch
from coinac.core.population import Population
from coinac.core.scores import Scores
from coinac.core.strategy import Budget, Context, SearchStrategy, State
from coinac.core.tolerance import ULP
from coinac.permutations.components import SearchComponent
from coinac.permutations.learning import LearningParameters
from coinac.permutations.local_search import LocalSearchProblem, LocalSearchTask
from coinac.permutations.memetic.neighbourhood_enumeration import NeighbourhoodEnumerator
from coinac.permutations.memetic.parents import ParentPool
from coinac.permutations.memetic.runner import ArchiveThreshold, LocalSearchRunner
from coinac.permutations.sampling import get_initial_orders, prepend_initial_orders, sample_archived_orders
from coinac.runtime.types import Floats, Ints

DONOR_COUNT = 8  # of a task that starts from the archive: this many archive entries, and as many parents


class GenerationKind(Enum):
    ENUMERATION = auto()
    LOCAL_SEARCH = auto()
    CANCELLED_LOCAL_SEARCH = auto()


class MemeticSearch(SearchStrategy):
    """Improves a pool of parents by local search.

    The first generation is proposed, and becomes the parents. Each later one comes from the first of these that is
    due: the problem's `ParentGenerator`, the `NeighbourhoodEnumerator`, and local search. Some tasks of local search
    start from the archive instead of a parent, to find solutions that are as good as the best.

    Args:
        population_size: The number of initial parents, and of tasks in a generation; None for the defaults.
        create_black_box: Returns the strategy that takes over when values are told.
    """

    accepts_any_batch = False

    def __init__(
        self,
        problem: LocalSearchProblem,
        context: Context,
        learning: LearningParameters,
        population_size: int | None,
        create_black_box: Callable[[Context], SearchStrategy],
    ) -> None:
        assert isinstance(context.archive, BestArchive)
        self.problem = problem
        self.archive = context.archive
        self.runner = LocalSearchRunner(problem, context, learning, population_size)
        self.local_search = self.runner.local_search
        self.parents = ParentPool(problem, self.local_search)
        self.enumerator = NeighbourhoodEnumerator(problem, self.archive, context.thread_pool)
        self.merger = problem.create_solution_merger(self.archive, context.thread_pool)
        self.parent_generator = problem.create_parent_generator(
            self.local_search, self.archive, context.thread_pool, is_guided=learning.step != 0
        )
        self.stagnation_limit = self.local_search.stagnation_limit + len(self.enumerator.block_prefixes)
        self.infeasible_stagnation_limit = self.runner.infeasible_stagnation_limit
        self.min_relative_improvement = self.local_search.min_relative_improvement
        self._create_black_box = create_black_box
        self._initial_parent_count = population_size or self.local_search.initial_parent_count
        self._initial_orders = get_initial_orders(context, self._initial_parent_count)
        self._generation_kind = GenerationKind.LOCAL_SEARCH  # of the unobserved generation
        self._parent_task_count = 0  # how many of its first rows are the final orders of parents' tasks

    @property
    def model(self) -> Any:
        return self.local_search.get_model(self.runner.matrix)

    def get_state(self) -> State:
        return {
            **self.parents.get_state(),
            "improvement": self.runner.get_state(),
            "exploration": self.enumerator.get_state(),
            **{component.state_key: component.get_state() for component in self._get_components()},
        }

    def set_state(self, state: State) -> None:
        self.parents.set_state(state)
        self.runner.set_state(state["improvement"])
        self.enumerator.set_state(state["exploration"])
        for component in self._get_components():
            component.set_state(state[component.state_key])

    def count_ties(self, best_solution: Any, cost: float) -> int:
        return self.merger.count_ties(best_solution, float(self.archive.min_cost)) if self.merger else 0

    def as_black_box(self, context: Context) -> SearchStrategy:
        return self._create_black_box(context)

    def get_partial_result(self) -> EvaluatedBatch | None:
        return self.runner.get_partial_result()

    def propose_solutions(self, count: int | None, seed: int) -> Ints:
        initial_orders = self.runner.build_initial_orders(self._initial_orders, self._initial_parent_count)
        return prepend_initial_orders(
            initial_orders, self.problem.space.sample_solutions(self._initial_parent_count, seed)
        )

    def run_kernel_step(self, seed: int, budget: Budget) -> EvaluatedBatch | None:
        if not self.parents:
            return None
        if self.parent_generator and self.parent_generator.is_due:
            return self.parent_generator.run_generation(seed, budget.evaluations)
        generation = self.enumerator.run_generation(budget.evaluations)
        if generation is None:
            return self._run_local_search(seed, budget.evaluations)
        self._generation_kind = GenerationKind.ENUMERATION
        return generation

    def observe_scores(self, solutions: Any, scores: Scores, seed: int, *, is_generation: bool) -> None:
        costs = scores.sort_keys
        if not self.parents:
            self.parents.restart_from(Population(solutions.copy(), costs.copy()), len(self._initial_orders))
        elif self.parent_generator and self.parent_generator.is_due:
            if self.parent_generator.observe_generation(float(costs[0]), self.parents.best_cost):
                self.parents.replace_if_better(Population(solutions, costs))
        elif self._generation_kind is GenerationKind.ENUMERATION:
            self.enumerator.observe_generation()
            self.is_exhausted = self.enumerator.is_exhausted
        else:
            self._observe_local_search(solutions[: self._parent_task_count], costs[: self._parent_task_count])

    def _get_components(self) -> list[SearchComponent]:
        return [component for component in (self.parent_generator, self.merger) if component]

    def _run_local_search(self, seed: int, max_evaluations: float) -> EvaluatedBatch:
        archive_tasks = self._create_archive_tasks(seed)
        parent_tasks = self.parents.create_tasks(self.runner.task_count - len(archive_tasks))
        threshold = self._compute_archive_threshold()
        generation = self.runner.run_tasks(parent_tasks + archive_tasks, seed, max_evaluations, threshold)
        if self.merger:
            generation = self.merger.extend_generation(generation, max_evaluations)
        if generation.is_cancelled:
            self._generation_kind = GenerationKind.CANCELLED_LOCAL_SEARCH
            self._parent_task_count = min(len(parent_tasks), self.runner.started_task_count)
        else:
            self._generation_kind = GenerationKind.LOCAL_SEARCH
            self._parent_task_count = len(parent_tasks)
        return generation

    def _observe_local_search(self, orders: Ints, costs: Floats) -> None:
        """Learn from the final `orders` of the parents' tasks."""
        self.enumerator.observe_local_search()
        if self._generation_kind is GenerationKind.CANCELLED_LOCAL_SEARCH:
            self.parents.record_cancelled_tasks(orders, costs)
            return
        if self.merger:
            self.merger.observe_generation()
        if self.parent_generator:
            self.parent_generator.observe_local_search(len(costs))
        self.runner.update_matrix(orders, costs)
        self.parents.record_finished_tasks(orders, costs)

    def _count_archive_tasks(self) -> int:
        """Return half of the tasks while there are several entries and room for more, and else one after a restart."""
        if len(self.archive) > 1 and not self.archive.is_full:
            return self.runner.task_count // 2
        has_extra_parents = len(self.parents) > self.local_search.initial_parent_count
        return 1 if self.archive and has_extra_parents else 0

    def _create_archive_tasks(self, seed: int) -> list[LocalSearchTask]:
        task_count = self._count_archive_tasks()
        if not task_count:
            return []
        rng = np.random.default_rng(seed)
        orders = sample_archived_orders(self.archive, task_count + DONOR_COUNT, rng)
        donors = np.vstack([orders[task_count:], self.parents.draw_donors(DONOR_COUNT, rng)])
        return [LocalSearchTask(self.local_search, order, donors) for order in orders[:task_count]]

    def _compute_archive_threshold(self) -> ArchiveThreshold:
        """Return the archive's limits, widened by the rounding error of the costs that local search computes."""
        tolerance = self.problem.tolerance
        rounding_error = self.local_search.max_rounding_error
        max_cost = self.archive.entry_threshold
        if not self.archive.is_full:
            max_cost += rounding_error
        return ArchiveThreshold(
            max_cost,
            relative_margin=self.archive.within * (1 + 4 * ULP) + tolerance.relative,
            absolute_margin=tolerance.absolute + tolerance.max_data_error + 2 * rounding_error,
        )
