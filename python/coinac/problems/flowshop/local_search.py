"""Iterated greedy search on flow shops."""

import numpy as np

from coinac._kernels.insertion import InsertionNeighbourhood
from coinac._kernels.iterated_greedy import run_iterated_greedy
from coinac._kernels.trajectory import Trajectory
from coinac.core.tolerance import ULP
from coinac.permutations.local_search import LocalSearch, LocalSearchTask
from coinac.runtime.types import Floats, Ints

TEMPERATURE_FACTOR = 0.06  # times the mean processing time
TASK_EVALUATIONS_PER_JOB = 1000
MIN_TASK_EVALUATIONS_PER_JOB = 4
FLOW_TIME_BUDGET_STEP_JOBS = 50  # a task for flow time gets the usual budget once more for every so many jobs
MAX_TASK_CELLS = 500_000_000  # (job, machine) updates, which take a fraction of a second
MAX_STAGNATION_LIMIT = 50
SECONDS_PER_TIME_BYTE = 1e-10


class IteratedGreedy(LocalSearch):
    """Minimises a weighted sum of makespan and total flow time.

    It accepts worse schedules as simulated annealing does, so it works best with few parents and rare restarts.

    Attributes:
        times: By job and machine, in the narrowest dtype that holds every finish time.
        relative_tolerance: By which rounding may make equal costs differ.
        neh_order: The order in which the NEH heuristic inserts the jobs.
    """

    initial_parent_count = 2
    restart_tasks_per_parent = 50

    def __init__(self, times: Floats, makespan_weight: float, flow_time_weight: float, *, is_integral: bool) -> None:
        self.n, machine_count = times.shape
        max_path_operations = self.n + machine_count
        self.times = times.astype(_select_time_dtype(max_path_operations * times.max(), is_integral=is_integral))
        self.makespan_weight = makespan_weight
        self.flow_time_weight = flow_time_weight
        has_integer_costs = is_integral and {makespan_weight, flow_time_weight} == {0, 1}
        self.relative_tolerance = 0.0 if has_integer_costs else 2 * ULP * max_path_operations
        job_totals = times.sum(axis=1)
        self.neh_order = np.argsort(job_totals if flow_time_weight else -job_totals, kind="stable")
        self.temperature = TEMPERATURE_FACTOR * times.mean() * (makespan_weight + flow_time_weight * self.n)
        self.evaluations_per_task = self._compute_task_budget()
        self.stagnation_limit = min(MAX_STAGNATION_LIMIT, self.n)
        self.seconds_per_evaluation = times.size * SECONDS_PER_TIME_BYTE * self.times.itemsize

    def construct_initial_orders(self) -> Ints:
        """Return the shortest jobs first for flow time, and for makespan those with the highest Palmer slope index."""
        if self.flow_time_weight:
            return self.neh_order[None]
        slopes = (self.times.astype(float) * np.linspace(-1, 1, self.times.shape[1])).sum(axis=1)
        return np.argsort(-slopes, kind="stable")[None]

    def run_task(
        self, task: LocalSearchTask, trajectory: Trajectory, matrix: Floats, matrix_source: LocalSearch
    ) -> None:
        neighbourhood = InsertionNeighbourhood(
            self.times, self.makespan_weight, self.flow_time_weight, self.relative_tolerance, trajectory
        )
        run_iterated_greedy(neighbourhood, matrix, self.temperature, self.neh_order, task.needs_construction)

    def _compute_task_budget(self) -> int:
        preferred_budget = TASK_EVALUATIONS_PER_JOB * self.n
        if self.flow_time_weight:
            preferred_budget *= 1 + self.n // FLOW_TIME_BUDGET_STEP_JOBS
        max_budget = max(MIN_TASK_EVALUATIONS_PER_JOB * self.n, MAX_TASK_CELLS // self.times.size)
        return min(preferred_budget, max_budget)


def _select_time_dtype(max_finish_time: float, *, is_integral: bool) -> type[np.number]:
    """Return the narrowest of the kernel's dtypes that is exact, since it fits the most lanes in a vector."""
    for dtype in (np.int16, np.int32):
        if is_integral and max_finish_time <= np.iinfo(dtype).max:
            return dtype
    return np.float64
