"""Proofs that no feasible schedule exists, for the cases that need no search."""

from collections.abc import Sequence

import numpy as np

from coinac.problems.sequencing.jobs import Jobs
from coinac.problems.sequencing.time_format import TimeFormat
from coinac.runtime.types import Array, Floats

MAX_SHORTEST_PATH_WORK = 10**8  # matrix entries that the search for a conflicting pair of jobs may read
DIJKSTRA_STEP_OVERHEAD = 1000  # the fixed cost of one step's NumPy calls, in matrix entries
MAX_LISTED_PREDECESSORS = 8


def prove_infeasibility(jobs: Jobs, names: Sequence[str], time_format: TimeFormat) -> str | None:
    """Return why no schedule is feasible, naming the jobs, or None if no check finds a contradiction."""
    if reason := _find_empty_window(jobs, names, time_format):
        return reason
    if not jobs.has_deadlines:
        return None
    earliest = _bound_earliest_starts(jobs)
    return (
        _find_unavoidably_late_job(jobs, earliest, names, time_format)
        or _find_overload(jobs, time_format)
        or _find_conflicting_pair(jobs, earliest, names, time_format)
    )


def _find_empty_window(jobs: Jobs, names: Sequence[str], time_format: TimeFormat) -> str | None:
    earliest = np.maximum(jobs.table["earliest"][:-1], 0)
    latest = jobs.table["latest"][:-1]
    is_empty = earliest > latest + jobs.tolerance
    if not is_empty.any():
        return None
    job = int(is_empty.argmax())
    return (
        f"{names[job]} has an empty window: its earliest start is {time_format.format_time(earliest[job])}, "
        f"and its latest is {time_format.format_time(latest[job])}"
    )


def _bound_earliest_starts(jobs: Jobs) -> Floats:
    """Return each job's earliest start, including its first set-up. It is a true bound wherever it proves anything."""
    release_times = jobs.table["earliest"][:-1]
    earliest = jobs.propagate_earliest(np.maximum(release_times, jobs.setups[-1, :-1]))
    is_any_late = (earliest > jobs.latest_starts + jobs.tolerance).any()
    if is_any_late or (jobs.line_count == 1 and _compute_conflicts(jobs, earliest, jobs.setups).any()):
        # Set-ups need not satisfy the triangle inequality, so only shortest paths prove anything.
        return jobs.propagate_earliest(np.maximum(release_times, _compute_min_gaps(jobs, jobs.count)[:-1]))
    return earliest


def _find_unavoidably_late_job(
    jobs: Jobs, earliest: Floats, names: Sequence[str], time_format: TimeFormat
) -> str | None:
    """Look for a job that is late even if it and its predecessors have all the lines."""
    latest = jobs.table["latest"][:-1]
    finishes = earliest + jobs.table["duration"][:-1]
    misses_window = earliest > latest + jobs.tolerance
    is_late = misses_window | (finishes > jobs.horizon + jobs.tolerance)
    if not is_late.any():
        return None
    job = int(np.where(is_late, earliest, np.inf).argmin())
    if earliest[job] >= jobs.forbidden_setup:
        return f"every changeover that could lead to {names[job]} is forbidden"
    path = _trace_critical_path(jobs, job, earliest, finishes)[-MAX_LISTED_PREDECESSORS:]
    path_text = ", after " + " and then ".join(names[predecessor] for predecessor in path) if path else ""
    if misses_window[job]:
        return (
            f"{names[job]} cannot start before {time_format.format_time(earliest[job])}{path_text}, "
            f"and its latest start is {time_format.format_time(latest[job])}"
        )
    return (
        f"{names[job]} cannot finish before {time_format.format_time(finishes[job])}{path_text}, "
        f"and the horizon is {time_format.format_time(jobs.horizon)}"
    )


def _trace_critical_path(jobs: Jobs, job: int, starts: Floats, finishes: Floats) -> list[int]:
    """Return the chain of predecessors that determines the start of `job`, earliest first."""
    path: list[int] = []
    while True:
        predecessors = jobs.predecessors.get_neighbours(job)
        if not predecessors.size or finishes[predecessors].max() != starts[job]:
            return path[::-1]
        job = int(predecessors[finishes[predecessors].argmax()])
        path.append(job)


def _find_overload(jobs: Jobs, time_format: TimeFormat) -> str | None:
    total_duration = jobs.table["duration"][:-1].sum()
    if total_duration <= jobs.line_count * (jobs.horizon + jobs.tolerance):
        return None
    return (
        f"the jobs take {time_format.format_duration(total_duration)} in all, "
        f"and the horizon leaves room for {time_format.format_duration(jobs.line_count * jobs.horizon)}"
    )


def _find_conflicting_pair(jobs: Jobs, earliest: Floats, names: Sequence[str], time_format: TimeFormat) -> str | None:
    """Look for two jobs on a single line that are late in either order."""
    if jobs.line_count > 1:
        return None
    candidates = np.flatnonzero(_compute_conflicts(jobs, earliest, jobs.setups).any(axis=1)).tolist()
    if not candidates:
        return None
    max_source_count = max(2, MAX_SHORTEST_PATH_WORK // (jobs.count + DIJKSTRA_STEP_OVERHEAD) // jobs.count)
    gaps = np.zeros_like(jobs.setups)
    for job in candidates[:max_source_count]:
        gaps[job] = _compute_min_gaps(jobs, job)
    pairs = np.argwhere(_compute_conflicts(jobs, earliest, gaps))
    if not len(pairs):
        return None
    first, second = (_format_job(names[job], jobs.latest_starts[job], time_format) for job in pairs[0].tolist())
    return f"on one line, {first} and {second} cannot both be on time"


def _format_job(name: str, latest_start: float, time_format: TimeFormat) -> str:
    return f"{name} (to start by {time_format.format_time(latest_start)})" if latest_start < np.inf else name


def _compute_conflicts(jobs: Jobs, earliest: Floats, gaps: Floats) -> Array:
    """Return a mask of the pairs in which neither job can follow the other, with `gaps` between them."""
    finishes = earliest + jobs.table["duration"][:-1]
    cannot_precede = finishes[:, None] + gaps[:-1, :-1] > jobs.latest_starts + jobs.tolerance
    if jobs.precedence:
        cannot_precede |= jobs.precedence.closure[: jobs.count, : jobs.count].T
    np.fill_diagonal(cannot_precede, False)
    is_conflict: Array = cannot_precede & cannot_precede.T
    return is_conflict


def _compute_min_gaps(jobs: Jobs, source: int) -> Floats:
    """Return the shortest time from the finish of `source` to each start, via any jobs, by Dijkstra's algorithm."""
    gaps: Floats = jobs.setups[source].copy()
    is_unvisited = np.arange(jobs.count + 1) < jobs.count
    for _ in range(jobs.count):
        job = np.where(is_unvisited, gaps, np.inf).argmin()
        is_unvisited[job] = False
        np.minimum(gaps, gaps[job] + jobs.table["duration"][job] + jobs.setups[job], out=gaps)
    return gaps
