"""One generation of local search: tasks that share an evaluation budget, and the matrix that guides them."""

import math
from typing import NamedTuple

import numpy as np

from coinac._kernels.trajectory import MAX_ELITES, Trajectory
from coinac.core.algorithm import check_batch_size
from coinac.core.batch import EvaluatedBatch
from coinac.core.strategy import Context, State, restore_array
from coinac.permutations.learning import LearningParameters
from coinac.permutations.local_search import LocalSearchProblem, LocalSearchTask
from coinac.permutations.sampling import sort_archived_hashes
from coinac.runtime.cancellation import DeadlineExceededError
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Floats, Ints

DEFAULT_TASK_COUNT = 8
DEFAULT_STEP = 0.5
INFEASIBLE_STAGNATION_SECONDS = 5  # of estimated work without progress, after which a run with no feasible order ends


class ArchiveThreshold(NamedTuple):
    """The costs that the archive would accept. The default accepts any cost until a lower one is found.

    Attributes:
        max_cost: The highest such cost now.
        relative_margin, absolute_margin: Once a cost c is found, the highest is at most
            `c + relative_margin * abs(c) + absolute_margin`.
    """

    max_cost: float = math.inf
    relative_margin: float = 0.0
    absolute_margin: float = 0.0


class LocalSearchRunner:
    """Runs local search tasks on the thread pool, and learns COIN's matrix from their results.

    Attributes:
        task_count: The number of tasks in a full generation.
        local_search: The search for the unweighted sum of the objectives. It defines the layout of `matrix`.
        started_task_count: How many tasks of the latest generation spent any evaluations.
    """

    def __init__(
        self, problem: LocalSearchProblem, context: Context, learning: LearningParameters, task_count: int | None
    ) -> None:
        self.problem = problem
        self.thread_pool = context.thread_pool
        self.archive = context.archive
        self.learning = learning
        self.task_count = task_count or DEFAULT_TASK_COUNT
        check_batch_size(self.task_count, 8 * problem.n * (MAX_ELITES + 1))
        self.local_search = problem.create_local_search(np.ones(problem.objective_count), self.thread_pool)
        self.matrix = self.local_search.create_uniform_matrix()
        self.started_task_count = 0
        self._running_trajectories: list[Trajectory] = []

    @property
    def infeasible_stagnation_limit(self) -> int:
        """The number of generations that take about `INFEASIBLE_STAGNATION_SECONDS`."""
        evaluations = self.task_count * self.local_search.evaluations_per_task
        return math.ceil(INFEASIBLE_STAGNATION_SECONDS / (evaluations * self.local_search.seconds_per_evaluation))

    def get_state(self) -> State:
        return {"matrix": self.matrix}

    def set_state(self, state: State) -> None:
        self.matrix = restore_array(state, "matrix", self.matrix)

    def build_initial_orders(self, initial_orders: Ints, max_count: int) -> Ints:
        """Return all of `initial_orders`, and then constructed orders for each objective, up to `max_count` in all."""
        searches = [self.local_search]
        if self.problem.objective_count > 1:
            unit_weights = np.eye(self.problem.objective_count)
            searches = [self.problem.create_local_search(weights, self.thread_pool) for weights in unit_weights]
        orders = np.vstack([initial_orders, *(search.construct_initial_orders() for search in searches)])
        return orders[: max(len(initial_orders), max_count)]

    def run_tasks(
        self, tasks: list[LocalSearchTask], seed: int, max_evaluations: float, threshold: ArchiveThreshold
    ) -> EvaluatedBatch:
        """Return each task's final order, in the order of `tasks`, followed by all their elite orders.

        If `max_evaluations` is below the number of tasks, only that many of the first tasks run.
        """
        for task in tasks:
            task.local_search.prepare()
        self.local_search.prepare()
        full_budget = len(tasks) * self.local_search.evaluations_per_task
        budget = int(min(max_evaluations, full_budget))
        tasks = tasks[:budget]
        trajectories = self._create_trajectories(tasks, seed, budget, threshold)
        is_finished = self._run_on_threads(tasks, trajectories, budget)
        self.thread_pool.cancellation.clear_deadline()
        self.started_task_count = sum(trajectory.evaluations > 0 for trajectory in trajectories)
        generation = self._evaluate_trajectories(trajectories)
        generation.is_truncated = budget < full_budget
        generation.is_cancelled = not is_finished
        return generation

    def get_partial_result(self) -> EvaluatedBatch | None:
        """Return the elite orders of the tasks that are running, or None if there are none."""
        if not self._running_trajectories:
            return None
        orders = np.vstack([trajectory.elites for trajectory in self._running_trajectories])
        # A kernel may be halfway through writing a row, which is then no permutation.
        orders = orders[(np.sort(orders, axis=1) == np.arange(self.problem.n)).all(axis=1)]
        if not len(orders):
            return None
        values = self.problem.compute_values(orders, ThreadPool(1))
        evaluations = sum(trajectory.evaluations for trajectory in self._running_trajectories)
        generation = EvaluatedBatch.from_values(orders, values, evaluations)
        generation.is_cancelled = True
        return generation

    def update_matrix(self, orders: Ints, costs: Floats) -> None:
        """Learn from the first `len(costs)` of `orders`."""
        better_rows, worse_rows = self.learning.select_groups(costs)
        step = self.learning.get_step(DEFAULT_STEP)
        self.local_search.update_matrix(self.matrix, orders, better_rows, worse_rows, step)

    def _create_trajectories(
        self, tasks: list[LocalSearchTask], seed: int, budget: int, threshold: ArchiveThreshold
    ) -> list[Trajectory]:
        """Divide `budget` evenly among the tasks."""
        hashes = sort_archived_hashes(self.archive)
        cancellation_flag = self.thread_pool.cancellation.flag
        trajectories = []
        for index, task in enumerate(tasks):
            task_budget = (budget + index) // len(tasks) - 1  # one evaluation is reserved for the final order
            trajectories.append(
                Trajectory(task.initial_order, seed, index, task_budget, cancellation_flag, hashes, *threshold)
            )
        return trajectories

    def _run_on_threads(self, tasks: list[LocalSearchTask], trajectories: list[Trajectory], budget: int) -> bool:
        """Return False if the deadline cancelled the tasks. Their trajectories then hold what they had found."""

        def run_chunk(start: int, stop: int) -> None:
            for task, trajectory in zip(tasks[start:stop], trajectories[start:stop], strict=True):
                task.local_search.run_task(task, trajectory, self.matrix, self.local_search)

        self._running_trajectories = trajectories
        try:
            self.thread_pool.run_chunks(run_chunk, len(tasks), budget * self.local_search.seconds_per_evaluation)
        except DeadlineExceededError:
            return False
        finally:
            self._running_trajectories = []
        return True

    def _evaluate_trajectories(self, trajectories: list[Trajectory]) -> EvaluatedBatch:
        final_orders = [trajectory.current_order for trajectory in trajectories]
        orders = np.vstack([*final_orders, *(trajectory.elites for trajectory in trajectories)])
        evaluations = len(final_orders) + sum(trajectory.evaluations for trajectory in trajectories)
        violation_by_row = {}
        if self.problem.has_constraints:  # elite orders are always feasible
            violations = self.problem.compute_violations(orders[: len(final_orders)], self.thread_pool)
            violation_by_row = {row: violation for row, violation in enumerate(violations.tolist()) if violation}
        values = self.problem.compute_values(orders, self.thread_pool)
        return EvaluatedBatch.from_values(orders, values, evaluations, violation_by_row)
