"""The validated data of a sequencing problem, in the layout that its kernels read."""

import math
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from coinac._kernels.schedule import JOB, Schedule
from coinac.core.tolerance import ULP
from coinac.problems.sequencing.objective import LATENESS
from coinac.runtime.types import Array, Floats, Ints
from coinac.runtime.validation import MAX_EXACT_INTEGER, reject_invalid_entries, validate_array, validate_float
from coinac.spaces.precedence import Precedence

MAX_JOBS = 5000  # each line after the first counts as one more job


class Adjacency(NamedTuple):
    """Adjacency lists in CSR form."""

    jobs: Ints
    offsets: Ints

    @classmethod
    def from_edges(cls, edges: Ints, node_count: int) -> Self:
        edges = edges[edges[:, 0].argsort(kind="stable")]
        return cls(np.ascontiguousarray(edges[:, 1]), edges[:, 0].searchsorted(np.arange(node_count + 1)))

    def get_neighbours(self, job: int) -> Ints:
        return self.jobs[self.offsets[job] : self.offsets[job + 1]]


class Jobs:
    """The jobs, set-ups and precedence constraints. It takes ownership of `table` and `setups`, and modifies them.

    Attributes:
        table: A `JOB` record for each job, and a last one for the separator, whose `latest` is the horizon.
        setups: A row and a column for each entry of `table`. The separator's hold the first and the last set-ups.
        horizon: The user's bound on the end of every line, or inf.
        max_end_time: No line ends later than this unless it has a forbidden changeover.
        forbidden_setup: The finite value that replaces forbidden changeovers in `setups`, or inf if there are none.
            It exceeds `max_end_time`, to which the separator's `latest` is then limited, so using one is late.
        tolerance: The rounding error by which a time may exceed its bound.
    """

    def __init__(self, table: Array, setups: Floats, precedence: Precedence | None, line_count: int) -> None:
        self.count = len(table) - 1
        self.line_count = line_count
        self.table = table
        self.setups = setups
        self.precedence = precedence
        self.horizon = float(table["latest"][-1])

        is_forbidden = setups >= MAX_EXACT_INTEGER / (self.count + line_count)
        max_setups = setups.max(axis=0, initial=0, where=~is_forbidden)
        self.max_end_time = float(table["earliest"].max() + table["duration"].sum() + max_setups.sum())
        self.has_setups = bool(max_setups.any() or is_forbidden.any())
        self.forbidden_setup = math.inf
        if is_forbidden.any():
            self.forbidden_setup = 2 * self.max_end_time + 2
            setups[is_forbidden] = self.forbidden_setup
            table["latest"][-1] = min(self.horizon, self.max_end_time)

        time_arrays = [table["duration"], table["earliest"], table["latest"], table["due"], setups[~is_forbidden]]
        self.is_integral = all((times == np.floor(times)).all() for times in time_arrays)
        self.tolerance = 0.0 if self.is_integral else 4 * ULP * self.max_end_time * math.sqrt(self.count)
        self.has_deadlines = bool((table["latest"] < math.inf).any())
        self.has_due_times = bool((table["due"] < math.inf).any())

        edges = precedence.reduction if precedence else np.empty((0, 2), dtype=np.int64)
        self.successors = Adjacency.from_edges(edges, self.count + 1)
        self.predecessors = Adjacency.from_edges(edges[:, ::-1], self.count + 1)
        topological_order = np.array(precedence.order if precedence else [], dtype=np.int64)
        self._constrained_jobs: list[int] = topological_order[np.isin(topological_order, edges)].tolist()

    def create_schedule(self, *, is_ordered: bool = False) -> Schedule:
        """Return a simulator. `is_ordered` guarantees that no job will precede a predecessor on its line."""
        is_coupled = self.precedence is not None and not (is_ordered and self.line_count == 1)
        return Schedule(
            self.table, self.setups, self.line_count, self.successors, self.predecessors, self.tolerance, is_coupled
        )

    def compute_totals(self, batch: Ints) -> Floats:
        """Return a row for each schedule: its four criteria, and its lateness, which is inf on a deadlock."""
        totals = np.empty((len(batch), LATENESS + 1))
        self.create_schedule().compute_totals(batch, totals)
        return totals

    @cached_property
    def earliest_starts(self) -> Floats:
        """The lower bound on each start from the time windows and the precedence constraints."""
        release_times: Floats = self.table["earliest"]
        return self.propagate_earliest(np.maximum(release_times[:-1], 0))

    @cached_property
    def latest_starts(self) -> Floats:
        """The upper bound on each start from the time windows, the precedence constraints and the horizon."""
        window_ends: Floats = self.table["latest"]
        durations: Floats = self.table["duration"]
        return self.propagate_latest(np.minimum(window_ends[:-1], self.horizon - durations[:-1]))

    def propagate_earliest(self, starts: Floats) -> Floats:
        """Return `starts`, raised so that no job starts before its predecessors finish."""
        starts = starts.copy()
        durations: Floats = self.table["duration"]
        for job in self._constrained_jobs:
            successors = self.successors.get_neighbours(job)
            starts[successors] = np.maximum(starts[successors], starts[job] + durations[job])
        return starts

    def propagate_latest(self, starts: Floats) -> Floats:
        """Return `starts`, lowered so that every job finishes before its successors start."""
        starts = starts.copy()
        durations: Floats = self.table["duration"]
        for job in reversed(self._constrained_jobs):
            predecessors = self.predecessors.get_neighbours(job)
            starts[predecessors] = np.minimum(starts[predecessors], starts[job] - durations[predecessors])
        return starts


def build_job_table(durations: Any, earliest: Any, latest: Any, due: Any, weights: Any, horizon: Any) -> Array:
    """Validate these arguments of `Sequencing`, and return `Jobs.table`."""
    durations = validate_array("durations", durations, MAX_JOBS)
    if durations.ndim != 1 or not durations.size:
        raise ValueError(
            f"durations needs one number for each job, and at least one job, not the shape {durations.shape}"
        )
    job_count = len(durations)
    table = np.zeros(job_count + 1, JOB)
    table["duration"][:-1] = _validate_nonnegative("durations", durations, job_count)
    table["weight"][:-1] = _validate_nonnegative("weights", weights, job_count, default=1)
    table["earliest"][:-1] = _validate_bounds("earliest", earliest, job_count, default=0, unreachable=math.inf)
    table["latest"][:-1] = _validate_bounds("latest", latest, job_count, default=math.inf, unreachable=-math.inf)
    table["due"][:-1] = _validate_bounds("due", due, job_count, default=math.inf, unreachable=-math.inf)
    table["latest"][-1] = math.inf if horizon is None else validate_float("horizon", horizon, 0)
    table["due"][-1] = math.inf
    return table


def build_setup_matrix(job_count: int, setups: Any, first_setups: Any, last_setups: Any) -> Floats:
    """Validate these arguments of `Sequencing`, and return `Jobs.setups`, with inf for forbidden changeovers."""
    matrix = np.zeros((job_count + 1, job_count + 1))
    if setups is not None:
        setups = validate_array("setups", setups, MAX_JOBS)
        if setups.shape != (job_count, job_count):
            message = f"setups needs a row and a column for each of {job_count} jobs, not the shape {setups.shape}"
            if setups.shape in ((job_count, 2), (job_count + 1, 2)):
                message += ": for travel between points, give TSP.from_points(points)"
            raise ValueError(message)
        np.fill_diagonal(setups, 0)
        reject_invalid_entries("setups", ~(setups >= 0), "is negative or NaN; to forbid a changeover, use inf")
        matrix[:-1, :-1] = setups
    matrix[-1, :-1] = _validate_nonnegative("first_setups", first_setups, job_count, allow_inf=True)
    matrix[:-1, -1] = _validate_nonnegative("last_setups", last_setups, job_count, allow_inf=True)
    return matrix


def _validate_nonnegative(
    name: str, values: Any, job_count: int, *, default: float = 0, allow_inf: bool = False
) -> Floats:
    numbers = _broadcast_to_jobs(name, values, job_count, default)
    reject_invalid_entries(name, numbers < 0, "is negative")
    reject_invalid_entries(name, np.isnan(numbers) if allow_inf else ~np.isfinite(numbers), "is not a finite number")
    return numbers


def _validate_bounds(name: str, values: Any, job_count: int, *, default: float, unreachable: float) -> Floats:
    """Return a time for each job. The infinity `unreachable` is rejected; NaN and the other become `default`."""
    times = _broadcast_to_jobs(name, values, job_count, default)
    reject_invalid_entries(name, times == unreachable, f"is {unreachable}, which no schedule can meet")
    return np.where(np.isfinite(times), times, default)


def _broadcast_to_jobs(name: str, values: Any, job_count: int, default: float) -> Floats:
    """Return a number for each job, from a scalar or a sequence in which None stands for `default`."""
    if isinstance(values, list | tuple):
        values = [default if value is None else value for value in values]
    numbers = validate_array(name, default if values is None else values, MAX_JOBS)
    if numbers.shape not in ((), (job_count,)):
        raise ValueError(f"{name} needs one number, or one for each of {job_count} jobs, not the shape {numbers.shape}")
    return np.broadcast_to(numbers, job_count)
