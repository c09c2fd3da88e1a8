"""Iterated local search on schedules, starting from list schedules."""

from collections.abc import Callable

import numpy as np

from coinac._kernels import paper
from coinac._kernels.schedule_move_costs import MoveCosts
from coinac._kernels.schedule_moves import MoveApplier
from coinac._kernels.schedule_search import IteratedLocalSearch
from coinac._kernels.trajectory import Trajectory
from coinac.permutations.local_search import LocalSearch, LocalSearchTask
from coinac.problems.sequencing.candidates import CandidateLists
from coinac.problems.sequencing.encoding import encode_schedule
from coinac.problems.sequencing.objective import MAKESPAN
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Floats, Ints

INITIAL_PENALTY_FACTOR = 0.5  # the weight of lateness, relative to the typical cost of a delay
PLATEAU_WEIGHT_FACTOR = 0.02  # the relative weight of a criterion that only guides the search across plateaus
MAX_SETUP_DELTA_FACTOR = 0.5  # in typical set-ups; moves that add more are seldom tried

START_NOISE_POSITIONS = 5  # the standard deviation of a job's position in a randomised list schedule
SMITH_INTERVAL_FRACTION = 0.25  # of the typical interval: added to each duration in Smith's ratio
SMITH_WEIGHT_OFFSET = 1e-9  # keeps that ratio finite for a weight of 0

TASK_EVALUATIONS_PER_ITEM = 300
MIN_TASK_EVALUATIONS = 4000
MAX_TASK_EVALUATIONS = 20_000
SECONDS_PER_LOOKUP = 5e-9
STAGNATION_GENERATIONS_PER_ITEM = 3
MAX_STAGNATION_GENERATIONS = 50
MAX_JOBS_FOR_ANY_IMPROVEMENT = 300  # with more, only an improvement of `MIN_RELATIVE_IMPROVEMENT` is progress
MIN_RELATIVE_IMPROVEMENT = 0.005
MAX_JOBS_FOR_MANY_PARENTS = 500


class ScheduleLocalSearch(LocalSearch):
    """The local search for one objective.

    Args:
        weights: Of the set-ups, the makespan, the tardiness and the flow time.
        priorities: Indices into `weights`: the criteria of a lexicographic objective, or none for a weighted sum.
        repair_solutions: Makes a batch satisfy the precedence constraints.
    """

    restart_tasks_per_parent = 4

    def __init__(
        self,
        candidates: CandidateLists,
        weights: Floats,
        priorities: Ints,
        repair_solutions: Callable[[Ints], Ints],
        thread_pool: ThreadPool,
    ) -> None:
        jobs = candidates.jobs
        self._jobs = jobs
        self._candidates = candidates
        self._objective_weights = weights
        self._priorities = priorities
        self._repair_solutions = repair_solutions
        self._thread_pool = thread_pool
        self._search_weights, self._is_time_dependent = self._choose_search_weights()
        self._max_setup_delta = MAX_SETUP_DELTA_FACTOR * candidates.typical_setup or np.inf

        self.n = jobs.count + jobs.line_count - 1
        self.evaluations_per_task = min(
            max(MIN_TASK_EVALUATIONS, TASK_EVALUATIONS_PER_ITEM * self.n), MAX_TASK_EVALUATIONS
        )
        self.seconds_per_evaluation = self.n * SECONDS_PER_LOOKUP
        self.stagnation_limit = min(MAX_STAGNATION_GENERATIONS, STAGNATION_GENERATIONS_PER_ITEM * self.n)
        if jobs.count > MAX_JOBS_FOR_ANY_IMPROVEMENT:
            self.min_relative_improvement = MIN_RELATIVE_IMPROVEMENT
        if jobs.line_count > 1 or jobs.count > MAX_JOBS_FOR_MANY_PARENTS:
            # Crossover gains little here, so a few parents are searched for longer.
            self.initial_parent_count = 2
            self.restart_tasks_per_parent = 20
        elif not self._is_time_dependent:
            # A task converges much sooner when only set-ups count.
            self.initial_parent_count = 8
            self.restart_tasks_per_parent = 2

    def construct_initial_orders(self) -> Ints:
        return self._build_list_schedule(np.zeros(self._jobs.count))[None]

    def prepare(self) -> None:
        self._candidates.build(self._thread_pool)

    def run_task(
        self, task: LocalSearchTask, trajectory: Trajectory, matrix: Floats, matrix_source: LocalSearch
    ) -> None:
        successors = self._candidates.successors
        assert successors is not None
        # A user's order may violate `before`.
        orders = self._repair_solutions(np.vstack([task.initial_order, task.donors]))
        if task.needs_construction:
            generator = np.random.default_rng(trajectory.draw_seed())
            orders[0] = self._build_list_schedule(generator.normal(0, START_NOISE_POSITIONS, self._jobs.count))
        trajectory.current_order[:] = orders[0]
        costs = MoveCosts(self._jobs.create_schedule(is_ordered=True), self._search_weights, self._is_time_dependent)
        applier = MoveApplier(costs, trajectory, self._objective_weights)
        tolerance = 2 * self.max_rounding_error
        search = IteratedLocalSearch(
            applier, successors, matrix, orders[1:], self._max_setup_delta, self._priorities, tolerance
        )
        search.run()

    def create_uniform_matrix(self) -> Floats:
        return (1 - np.eye(self.n)) / (self.n - 1)

    def update_matrix(self, matrix: Floats, orders: Ints, better_rows: Ints, worse_rows: Ints, step: float) -> None:
        paper.update_matrix(matrix, orders, better_rows, worse_rows, step, False)

    def _choose_search_weights(self) -> tuple[tuple[float, ...], bool]:
        """Return the kernel's initial weights of the criteria and the lateness, and whether times affect the cost."""
        jobs = self._jobs
        tie_breakers = self._priorities[1:]
        primary_weights = self._objective_weights.copy()
        primary_weights[tie_breakers] = 0
        setup, makespan, tardiness, flow_time = primary_weights.tolist()
        finish_weight = tardiness + flow_time if jobs.has_due_times else flow_time
        job_delay_cost = jobs.table[:-1]["weight"].mean() * finish_weight
        typical_delay_cost = makespan + job_delay_cost * np.sqrt(jobs.count / jobs.line_count)
        is_time_dependent = bool(typical_delay_cost or jobs.has_deadlines or self._objective_weights[MAKESPAN])
        lateness = INITIAL_PENALTY_FACTOR * (setup + typical_delay_cost or 1)
        setup += PLATEAU_WEIGHT_FACTOR * (makespan + job_delay_cost)
        if MAKESPAN in tie_breakers:
            makespan = setup * PLATEAU_WEIGHT_FACTOR if jobs.has_setups else setup
        return (setup, makespan, tardiness, flow_time, lateness), is_time_dependent

    def _build_list_schedule(self, position_noise: Floats) -> Ints:
        """Dispatch the jobs by the middle of their windows or, if they have no deadline, by Smith's rule."""
        jobs = self._jobs
        table = jobs.table[:-1]
        interval = self._candidates.typical_interval
        due_starts = self._candidates.due_starts
        smith_ratios = (table["duration"] + SMITH_INTERVAL_FRACTION * interval) / (
            table["weight"] + SMITH_WEIGHT_OFFSET
        )
        smith_starts = smith_ratios.argsort(kind="stable").argsort() * interval / jobs.line_count
        target_starts = np.where(
            due_starts < np.inf, (jobs.earliest_starts + due_starts) / 2, np.maximum(jobs.earliest_starts, smith_starts)
        )
        target_starts += position_noise * interval / jobs.line_count
        queue = np.append(target_starts.argsort(kind="stable"), np.arange(jobs.count, self.n))
        if jobs.precedence:
            queue = jobs.precedence.repair_orders(queue[None])[0]
        line_by_job = np.empty(jobs.count, dtype=np.int64)
        jobs.create_schedule().assign_lines(queue, line_by_job)
        return encode_schedule(queue[: jobs.count], line_by_job, jobs.line_count)
