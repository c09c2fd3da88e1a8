"""Alternative tours: local search with a penalty on the edges that the other alternatives use."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
lazy from numpy.random import Generator

from coinac._kernels.trajectory import Trajectory
from coinac.core.batch import EvaluatedBatch
from coinac.core.diversification import CROWDING_EXPONENT, DiversificationStrategy
from coinac.core.scores import Scores
from coinac.core.strategy import Budget
from coinac.core.types import Batch
from coinac.permutations.local_search import LocalSearchTask
from coinac.runtime.types import Floats, Ints

if TYPE_CHECKING:
    from coinac.problems.tsp.problem import TSP

MAX_TASKS = 2  # per generation
MAX_MATRIX_ENTRIES = 4_000_000  # of all penalised matrices in one generation
EVALUATIONS_PER_TASK = 1500
PENALTY_LOG_DEVIATION = 0.25
SCALE_DECREASE = 0.92  # after a task whose tour is too long
SCALE_INCREASE = 1.08
MIN_SCALE = 1e-3
MAX_SCALE = 1e3
ELITE_MARGIN_DIVISOR = 10  # of the cost slack: a tour with a slightly higher penalised cost may be the admissible one


class PreparedTask(NamedTuple):
    task: LocalSearchTask
    trajectory: Trajectory


class TourDiversification(DiversificationStrategy):
    state_name = "TourDispersion"
    stagnation_turns = 40
    problem: TSP
    _penalty_scale = 1.0  # adapts so that about half of the tasks end with an admissible tour
    _task_count = 0  # of the last step

    def run_kernel_step(self, seed: int, budget: Budget) -> EvaluatedBatch:
        thread_pool = self.context.thread_pool
        self._task_count = int(min(max(1, MAX_MATRIX_ENTRIES // self.problem.n**2), MAX_TASKS, budget.evaluations))
        # One evaluation of each task is reserved for the true length of its final tour.
        task_evaluations = int(min(EVALUATIONS_PER_TASK, budget.evaluations // self._task_count)) - 1
        tasks = self._prepare_tasks(seed, task_evaluations)

        def run_tasks(start: int, stop: int) -> None:
            for task, trajectory in tasks[start:stop]:
                search = task.local_search
                search.run_task(task, trajectory, search.create_uniform_matrix(), search)

        seconds_per_task = task_evaluations * tasks[0].task.local_search.seconds_per_evaluation
        thread_pool.run_chunks(run_tasks, len(tasks), len(tasks) * seconds_per_task)
        final_tours = [trajectory.current_order for _, trajectory in tasks]
        elite_tours = [trajectory.elites for _, trajectory in tasks]
        tours = np.vstack(final_tours + elite_tours)
        evaluations = len(tasks) + sum(trajectory.evaluations for _, trajectory in tasks)
        return EvaluatedBatch.from_values(tours, self.problem.compute_values(tours, thread_pool), evaluations)

    def observe_scores(self, solutions: Batch, scores: Scores, seed: int, *, is_generation: bool) -> None:
        is_too_long = scores.costs[: self._task_count] > self.max_admissible_cost
        scale = self._penalty_scale * np.where(is_too_long, SCALE_DECREASE, SCALE_INCREASE).prod()
        self._penalty_scale = min(max(scale, MIN_SCALE), MAX_SCALE)
        self.end_turns(self._task_count)

    def _prepare_tasks(self, seed: int, task_evaluations: int) -> list[PreparedTask]:
        thread_pool = self.context.thread_pool
        rng = np.random.default_rng(seed)
        tours = self.problem.space.validate_batch([entry.solution for entry in self.alternatives.entries])
        no_hashes = np.zeros(1, np.uint64)
        margin = self.cost_slack / ELITE_MARGIN_DIVISOR
        tasks = []
        for index in range(self._task_count):
            slot = self.choose_slot(index)
            is_filled = slot < len(tours)
            start = tours[slot if is_filled else rng.integers(len(tours))]
            other_tours = np.delete(tours, slot, axis=0) if is_filled else tours
            penalties = self._draw_penalties(start, other_tours, rng)
            search = self.problem.create_penalised_search(other_tours, penalties, thread_pool)
            search.prepare()
            trajectory = Trajectory(
                start, seed, index, task_evaluations, thread_pool.cancellation.flag, no_hashes, math.inf, 0.0, margin
            )
            tasks.append(PreparedTask(LocalSearchTask(search, start, tours[:0], needs_descent=True), trajectory))
        return tasks

    def _draw_penalties(self, start: Ints, other_tours: Ints, rng: Generator) -> Floats:
        """Return a penalty per edge for each of `other_tours`. Those nearest to `start` get the highest."""
        distances = self.problem.space.compute_distances(other_tours, start) + 1.0
        crowding = np.float_power(distances.min() / distances, CROWDING_EXPONENT)
        penalties: Floats = self._penalty_scale * self.compute_distance_reward(distances.min()) * crowding
        return penalties * rng.lognormal(0, PENALTY_LOG_DEVIATION, len(other_tours))
