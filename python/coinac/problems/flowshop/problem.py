"""The flow shop's data and schedules."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from coinac._kernels.insertion import compute_finish_times, compute_schedule_costs
from coinac.core.archive.best import BestArchive
from coinac.core.space import validate_names
from coinac.core.tolerance import Tolerance, estimate_spread, get_epsilon
from coinac.core.types import Value
from coinac.permutations.components import ParentGenerator
from coinac.permutations.local_search import LocalSearch
from coinac.problems.base import BuiltInProblem
from coinac.problems.flowshop.frames import separate_job_names
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Array, Floats, Ints
from coinac.runtime.validation import (
    reject_invalid_entries,
    validate_array,
    validate_choice,
    validate_integer,
    validate_sum_range,
)
from coinac.spaces.permutation import PermutationSpace
lazy from coinac.problems.flowshop.beam_search import IterativeBeamSearch
lazy from coinac.problems.flowshop.local_search import IteratedGreedy
lazy from coinac.problems.flowshop.presenter import FlowShopPresenter

MAX_JOBS = 2000
MAX_MACHINES = 1000
CRITERIA = ("makespan", "flow_time")  # in the order of the kernel's columns
SECONDS_PER_OPERATION = 1e-9


class JobOrderSpace(PermutationSpace):
    distance_unit = "shifts"

    def compute_distances(self, batch: Any, other: Ints) -> Array:
        """Return Spearman's footrule, halved, since a job that is one position earlier puts another one later."""
        shifts: Array = abs(other.argsort()[batch] - np.arange(self.n)).sum(axis=1) // 2
        return shifts


class FlowShop(BuiltInProblem):
    """The best order for jobs that all pass through the same sequence of machines.

    >>> from coinac import FlowShop, solve
    >>> solve(FlowShop([[3, 2], [1, 4]])).value
    7

    Args:
        times: `times[job, machine]`. A data frame's id column, with a heading such as "job" or "id", is no machine:
            it names the jobs.
        objective: "makespan" (the last job's finish time), "flow_time" (the sum of all finish times), or both.
        names: What the jobs are called, in files and figures.

    Raises:
        TypeError, ValueError: If `times` is not a matrix of finite, non-negative numbers within the size limits, or
            another argument is invalid.
    """

    def __init__(
        self,
        times: Any,
        objective: str | Sequence[str] = "makespan",
        *,
        names: Iterable[object] | None = None,
    ) -> None:
        raw_times, job_names = separate_job_names(times, names)
        self.times = _validate_times(raw_times)
        self.criteria = _validate_criteria(objective)
        job_count = len(self.times)
        super().__init__(JobOrderSpace(job_count, names=validate_names(job_names, job_count)), len(self.criteria))
        self._cost_columns = [CRITERIA.index(criterion) for criterion in self.criteria]
        max_sum = job_count * self.times.size * float(self.times.max())
        self.is_integral = validate_sum_range("the times", self.times, max_sum)
        self.tolerance = Tolerance() if self.is_integral else self._compute_tolerance(get_epsilon(raw_times))

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(criterion.replace("flow_time", "total flow time") for criterion in self.criteria)

    def schedule(self, order: Any) -> tuple[Floats, Floats]:
        """Compute when each job starts and finishes on each machine.

        >>> from coinac import FlowShop
        >>> start_times, finish_times = FlowShop([[3, 2], [1, 4]]).schedule([1, 0])
        >>> finish_times.tolist()
        [[4.0, 7.0], [1.0, 5.0]]

        Args:
            order: The jobs, in the order in which they are processed.

        Returns:
            The start times and the finish times, each indexed like `times`.

        Raises:
            TypeError, ValueError: If `order` is not a permutation of the jobs.
        """
        finish_times = np.empty_like(self.times)
        compute_finish_times(self.times, self.space.validate_batch([order])[0], finish_times)
        return finish_times - self.times, finish_times

    def compute_values(self, batch: Any, thread_pool: ThreadPool) -> list[Value]:
        costs = np.empty((len(batch), len(CRITERIA)))
        thread_pool.run_chunks(
            lambda start, stop: compute_schedule_costs(self.times, batch[start:stop], costs[start:stop]),
            len(batch),
            len(batch) * self.times.size * SECONDS_PER_OPERATION,
        )
        columns = self._cost_columns[0] if self.objective_count == 1 else self._cost_columns
        return self._convert_sums(costs[:, columns])

    def create_local_search(self, weights: Floats, thread_pool: ThreadPool) -> LocalSearch:
        criterion_weights = np.zeros(len(CRITERIA))
        criterion_weights[self._cost_columns] = weights
        makespan_weight, flow_time_weight = criterion_weights
        return IteratedGreedy(self.times, makespan_weight, flow_time_weight, is_integral=self.is_integral)

    def create_parent_generator(
        self, local_search: LocalSearch, archive: BestArchive, thread_pool: ThreadPool, *, is_guided: bool
    ) -> ParentGenerator:
        [criterion] = self.criteria
        return IterativeBeamSearch(self, self.times, criterion, local_search.evaluations_per_task, archive, thread_pool)

    def create_presenter(self) -> FlowShopPresenter:
        return FlowShopPresenter(self)

    def get_fingerprint_parts(self) -> list[Any]:
        return [*super().get_fingerprint_parts(), self.criteria, self.times]

    def _compute_tolerance(self, epsilon: float) -> Tolerance:
        """Return the tolerance for real times that were stored with machine `epsilon`."""
        max_path_operations = sum(self.times.shape)
        term_count = max_path_operations
        if "flow_time" in self.criteria:
            term_count *= self.n**2  # a job delays all later ones
        tolerance = Tolerance.from_data(max_path_operations, estimate_spread(self.times))
        return tolerance.widen_for_data(epsilon, term_count, self.times)


def _validate_times(raw_times: Any) -> Floats:
    times = validate_array("times", raw_times, MAX_JOBS)
    if times.ndim != 2 or not times.size:
        raise ValueError(f"times must have a row for each job and a column for each machine, got shape {times.shape}")
    validate_integer("the number of machines", times.shape[1], 1, MAX_MACHINES)
    reject_invalid_entries("times", ~np.isfinite(times), "is not a finite number")
    reject_invalid_entries("times", times < 0, "is negative")
    times.flags.writeable = False
    return times


def _validate_criteria(objective: str | Sequence[str]) -> tuple[str, ...]:
    requested = objective if isinstance(objective, list | tuple) else [objective]
    criteria = tuple(validate_choice("objective", name, CRITERIA) for name in requested)
    if not criteria or len(set(criteria)) < len(criteria):
        raise ValueError(f"objective must name makespan, flow_time or each once, not {objective!r}")
    return criteria
