"""The sequencing problem."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from coinac.core.errors import NoSolution
from coinac.core.tolerance import ULP, Tolerance, get_epsilon
from coinac.core.types import Value
from coinac.permutations.local_search import LocalSearch
from coinac.problems.base import BuiltInProblem
from coinac.problems.labels import has_integer_labels
from coinac.problems.sequencing.alignment import align_arguments
from coinac.problems.sequencing.candidates import CandidateLists
from coinac.problems.sequencing.feasibility import prove_infeasibility
from coinac.problems.sequencing.jobs import MAX_JOBS, Jobs, build_job_table, build_setup_matrix
from coinac.problems.sequencing.local_search import ScheduleLocalSearch
from coinac.problems.sequencing.objective import (
    CRITERIA,
    FLOW_TIME,
    LATENESS,
    SETUP,
    TARDINESS,
    Objective,
    build_unit_weights,
    choose_default_criteria,
    format_objective,
    parse_objective_weights,
)
from coinac.problems.sequencing.space import ScheduleSpace
from coinac.problems.sequencing.time_format import TimeFormat
from coinac.problems.sequencing.timetable import build_timetable, validate_details
from coinac.problems.sequencing.travel import align_setups
from coinac.problems.sequencing.violations import find_forbidden_changeovers, summarise_violations
from coinac.runtime.reproducible import multiply_matrices
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Array, Floats, Ints
from coinac.runtime.validation import validate_integer, validate_sum_range
from coinac.spaces.precedence import Precedence, contains_integers
lazy from coinac.problems.sequencing.presenter import SchedulePresenter

# As a fraction of the mean time for a job: the change in a real-valued criterion that outweighs any in the next one.
REAL_RESOLUTION = 1e-3
SECONDS_PER_SIMULATED_ITEM = 1e-8


class Sequencing(BuiltInProblem):
    """Scheduling of jobs or visits with durations, set-ups, time windows and precedence, on identical lines.

    >>> from coinac import Sequencing, solve
    >>> problem = Sequencing([3, 1, 2], due=[6, 1, 3])
    >>> solve(problem).best.tolist()
    [1, 2, 0]

    Lines open at time 0. A job starts at the latest of its `earliest`, the previous finish on its line plus the set-up
    between the two, and the finish of each of its predecessors, on any line. A solution is one order of
    n + lines - 1 numbers, in which those from n up end a line; `split` and `timetable` decode it.

    pandas series, and set-ups that have labels, are matched to the jobs by label.

    Args:
        durations: The processing time of each job.
        setups: `setups[a, b]` is the changeover or travel time from a to b, and `inf` forbids it. A `TSP` gives its
            distances and its points; if it has one more city than there are jobs, its start is the depot.
        first_setups, last_setups: Each job's set-up if it is the first on its line, and after it if it is the last.
        earliest, latest: Hard bounds on the start. Here and in `due`, None or NaN means that a job has none.
        due: A soft bound on the finish.
        weights: The weight of each job in the tardiness and the flow time.
        before: Pairs (a, b) of job indices or names, each requiring that a finishes before b starts.
        horizon: A hard bound on each line's end, including its last set-up.
        lines: The number of identical lines.
        objective: "setup", "makespan", "tardiness" or "flow_time"; a dict of weights for their sum; or a tuple of
            those, for a Pareto front. The default is lexicographic: tardiness, then set-ups, then makespan, without
            those that are constant for the data. The value is then the first of them.
        names: The names of the jobs, for messages, files and plots.
        details: Further columns for the timetable, such as {"Customer": [...]}, with a value for each job.
        time_format: How numbers map to times of day or dates. `read_sequencing` sets it.

    Raises:
        NoSolution: If the constraints evidently contradict each other. The message names the jobs.
        TypeError, ValueError: If an argument is invalid, or its labels cannot be matched to the jobs.
    """

    def __init__(
        self,
        durations: Any,
        *,
        setups: Any = None,
        first_setups: Any = None,
        last_setups: Any = None,
        earliest: Any = None,
        latest: Any = None,
        due: Any = None,
        weights: Any = None,
        before: Iterable[tuple[int | str, int | str]] = (),
        horizon: float | None = None,
        lines: int = 1,
        objective: Objective | Sequence[Objective] | None = None,
        names: Iterable[object] | None = None,
        details: Mapping[str, Iterable[object]] | None = None,
        time_format: TimeFormat | None = None,
    ) -> None:
        details = details or {}
        job_arguments = {
            "durations": durations,
            "earliest": earliest,
            "latest": latest,
            "due": due,
            "weights": weights,
            "first_setups": first_setups,
            "last_setups": last_setups,
            **{f"details[{heading!r}]": column for heading, column in details.items()},
        }
        aligned = align_arguments(job_arguments, names)
        durations, earliest, latest, due, weights, first_setups, last_setups, *detail_columns = aligned.values.values()
        table = build_job_table(durations, earliest, latest, due, weights, horizon)
        job_count = len(table) - 1
        self.lines = validate_integer("lines", lines, 1, MAX_JOBS + 1 - job_count)
        self.time_format = time_format or TimeFormat()
        self.travel = align_setups(setups, job_count, aligned.names, aligned.labels, first_setups, last_setups)
        self.job_details = validate_details(dict(zip(details, detail_columns, strict=True)), job_count)
        job_names = self.travel.job_names
        self.job_names = job_names or tuple(map(str, range(job_count)))
        self._message_names = job_names or [f"job {job}" for job in range(job_count)]

        setup_matrix = build_setup_matrix(
            job_count, self.travel.setups, self.travel.first_setups, self.travel.last_setups
        )
        self._configure_objective(objective, table, setup_matrix)
        has_integer_names = has_integer_labels(setups) if names is None else contains_integers(names)
        precedence = Precedence.from_pairs(
            before, job_count, job_names, job_count + self.lines - 1, has_integer_names=has_integer_names
        )
        self.jobs = Jobs(table, setup_matrix, precedence, self.lines)
        super().__init__(ScheduleSpace(self.jobs, job_names), len(self._weights))
        self.has_constraints = self.jobs.has_deadlines or precedence is not None
        epsilon = get_epsilon([durations, setups, first_setups, last_setups, earliest, latest, due, weights])
        self._configure_tolerances(epsilon)
        if reason := prove_infeasibility(self.jobs, self._message_names, self.time_format):
            raise NoSolution(f"no feasible schedule exists: {reason}")

    def __repr__(self) -> str:
        line_noun = "line" if self.lines == 1 else "lines"
        return f"Sequencing({self.jobs.count} jobs, {self.lines} {line_noun})"

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(map(format_objective, self._weights.tolist()))

    @property
    def tie_breaker_labels(self) -> tuple[str, ...]:
        """The criteria that rank schedules of equal value, most important first."""
        labels = list(CRITERIA.values())
        return tuple(labels[criterion] for criterion in self._priorities[1:].tolist())

    def split(self, solution: Any) -> list[Ints]:
        """Split a schedule into its lines.

        >>> from coinac import Sequencing
        >>> [line.tolist() for line in Sequencing([3, 1, 2], lines=2).split([2, 3, 1, 0])]
        [[2], [1, 0]]

        Args:
            solution: An order of the jobs and the separators.

        Returns:
            The jobs of each line, in the order in which they run.

        Raises:
            TypeError, ValueError: If `solution` is not such an order.
        """
        [order] = self.space.validate_batch([solution])
        parts = np.split(order, np.flatnonzero(order >= self.jobs.count))
        return [part[part < self.jobs.count] for part in parts]

    def timetable(self, solution: Any) -> Array:
        """Compute when each job of a schedule runs.

        >>> from coinac import Sequencing
        >>> Sequencing([3, 1], due=2).timetable([1, 0])[["item", "start", "finish", "late"]].tolist()
        [(1, 0, 1, 0), (0, 1, 4, 2)]

        Args:
            solution: An order of the jobs and the separators. It need not be feasible.

        Returns:
            A structured array, which `pandas.DataFrame` accepts, with a record for each job, line by line. Its fields
            are `item`, `name`, `line`, `start`, `finish`, `wait` (the line's idle time before the job), `late` (the
            time by which it finishes past `due`) and any `details`. An infeasible schedule also has `violation`, the
            constraints that each job violates.

        Raises:
            TypeError, ValueError: If `solution` is not such an order.
        """
        [order] = self.space.validate_batch([solution])
        return build_timetable(self.jobs, order, self.job_names, self.job_details, self.time_format)

    def compute_totals(self, solution: Any) -> dict[str, float]:
        """Compute every criterion of a schedule, whichever the objective is.

        >>> from coinac import Sequencing
        >>> Sequencing([3, 1], due=2).compute_totals([1, 0])
        {'setup': 0, 'makespan': 4, 'tardiness': 2, 'flow_time': 5}

        Args:
            solution: An order of the jobs and the separators. It may violate `latest` and `horizon`.

        Returns:
            Its "setup", "makespan", "tardiness" and "flow_time".

        Raises:
            ValueError: If it has no finite times, because of a forbidden changeover or a deadlock through `before`.
        """
        batch = self.space.decode_solutions(self.space.validate_batch([solution]))
        *totals, lateness = self.jobs.compute_totals(batch)[0].tolist()
        if lateness == np.inf or find_forbidden_changeovers(self.jobs, batch[0]):
            raise ValueError(f"this schedule has no totals: {self.explain_violation(batch[0])}")
        return {name: int(total) if total.is_integer() else total for name, total in zip(CRITERIA, totals, strict=True)}

    def compute_times(self, order: Ints) -> Array:
        """Return the `arrival`, `start` and `finish` at each position of `order`, and at the end of its last line.

        Raises:
            ValueError: If the schedule deadlocks.
        """
        times = self.jobs.create_schedule().compute_times(order)
        if times is None:
            raise ValueError(f"this schedule has no timetable: {self.explain_violation(order)}")
        return times

    def compute_values(self, batch: Any, thread_pool: ThreadPool) -> list[Value]:
        batch = self._canonicalise_if_real(batch)
        totals = np.empty((len(batch), LATENESS + 1))

        def compute_rows(start: int, stop: int) -> None:
            self.jobs.create_schedule().compute_totals(batch[start:stop], totals[start:stop])

        thread_pool.run_chunks(compute_rows, len(batch), batch.size * SECONDS_PER_SIMULATED_ITEM)
        sums = (totals[:, None, :LATENESS] * self._weights).sum(axis=2)
        sums[totals[:, LATENESS] > 0] = np.inf
        return self._convert_sums(sums[:, 0] if self.objective_count == 1 else sums)

    def compute_violations(self, batch: Any, thread_pool: ThreadPool) -> Floats:
        if not self.jobs.is_integral:
            batch = self.space.decode_solutions(batch)
        return self.jobs.compute_totals(batch)[:, LATENESS]

    def compute_tie_breakers(self, batch: Any) -> Floats:
        return self.jobs.compute_totals(self._canonicalise_if_real(batch))[:, self._priorities[1:]]

    def explain_violation(self, solution: Ints) -> str:
        return summarise_violations(self.jobs, solution, self._message_names, self.time_format)

    def create_local_search(self, weights: Floats, thread_pool: ThreadPool) -> LocalSearch:
        criterion_weights = multiply_matrices(weights, self._weights)
        criterion_weights[self._priorities[1:]] = self.tie_break_weights
        search = ScheduleLocalSearch(
            self._candidates, criterion_weights, self._priorities, self.space.repair_solutions, thread_pool
        )
        search.max_rounding_error = self.tolerance.absolute if self.is_integral else self.tolerance.absolute / 2
        return search

    def create_presenter(self) -> SchedulePresenter:
        return SchedulePresenter(self)

    def get_fingerprint_parts(self) -> list[Any]:
        return [*self._list_data_parts(self._weights), *self._priorities.tolist()]

    def get_format_2_fingerprint_parts(self) -> list[Any]:
        if not self._has_default_objective:
            return self.get_fingerprint_parts()
        return self._list_data_parts(build_unit_weights(TARDINESS if self.jobs.has_due_times else SETUP))

    def _list_data_parts(self, weights: Floats) -> list[Any]:
        jobs = self.jobs
        return [*super().get_fingerprint_parts(), weights, jobs.table.view(float), jobs.setups, *jobs.successors]

    @cached_property
    def _candidates(self) -> CandidateLists:
        return CandidateLists(self.jobs)

    def _canonicalise_if_real(self, batch: Ints) -> Ints:
        """Give all forms of a schedule the same rounding error, which depends on the order of its lines."""
        return batch if self.is_integral else self.space.decode_solutions(batch)

    def _configure_objective(
        self, objective: Objective | Sequence[Objective] | None, table: Array, setups: Floats
    ) -> None:
        """Set `_weights`, a row for each objective, and `_priorities`, the criteria of a lexicographic objective."""
        self._has_default_objective = objective is None
        self._priorities = np.empty(0, np.int64)
        if objective is not None:
            self._weights = parse_objective_weights(objective)
            return
        criteria = choose_default_criteria(table, setups, self.lines)
        self._weights = build_unit_weights(criteria[0])
        if len(criteria) > 1:
            self._priorities = np.array(criteria, np.int64)

    def _configure_tolerances(self, epsilon: float) -> None:
        """Set how times and values are compared, given the relative precision `epsilon` of the input data."""
        jobs = self.jobs
        job_weights = jobs.table["weight"]
        if epsilon > ULP and not jobs.is_integral:
            jobs.tolerance = max(jobs.tolerance, epsilon * jobs.max_end_time)
        max_tardiness = jobs.max_end_time - jobs.table["due"].min(initial=0)
        max_totals = [
            self.lines * jobs.max_end_time,
            jobs.max_end_time,
            job_weights.sum() * max_tardiness,
            job_weights.sum() * jobs.max_end_time,
        ]

        factors = self._weights.ravel()
        if self._weights[:, [TARDINESS, FLOW_TIME]].any():
            factors = np.append(factors, job_weights)
        if not jobs.is_integral:
            factors = np.append(factors, 0.5)  # represents the fractional times
        self.is_integral = validate_sum_range("the times", factors, float((self._weights @ max_totals).max()))
        if self.is_integral:
            self.tolerance = Tolerance()
            resolution = 1.0
        else:
            # A finish time minus a due time keeps the absolute rounding error of both.
            cancellation_error = self._weights[:, TARDINESS].max() * job_weights.sum() * jobs.tolerance
            self.tolerance = Tolerance(max(2 * self.n * ULP, 2 * epsilon), cancellation_error)
            resolution = REAL_RESOLUTION * (jobs.max_end_time / jobs.count or 1)
        ratios = [resolution / (max_totals[criterion] + resolution) for criterion in self._priorities[1:].tolist()]
        self.tie_break_weights = tuple(np.cumprod(ratios).tolist())
