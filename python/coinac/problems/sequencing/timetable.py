"""A schedule as a structured array with a record for each job."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from coinac.problems.sequencing.encoding import compute_line_indices
from coinac.problems.sequencing.jobs import Jobs
from coinac.problems.sequencing.objective import LATENESS
from coinac.problems.sequencing.time_format import TimeFormat
from coinac.problems.sequencing.violations import find_forbidden_changeovers, list_job_violations
from coinac.runtime.types import Array, Floats, Ints

RESERVED_FIELDS = ("item", "name", "line", "start", "finish", "wait", "late", "violation", "plan")


def validate_details(details: Mapping[str, Iterable[object]], job_count: int) -> dict[str, tuple[str, ...]]:
    """Return `details` as text, with " (input)" after a heading that the timetable already has."""
    validated = {}
    for heading, values in details.items():
        texts = tuple(map(str, values))
        if len(texts) != job_count:
            raise ValueError(f"details[{heading!r}] has {len(texts)} values for {job_count} jobs")
        field = f"{heading} (input)" if str(heading).lower() in RESERVED_FIELDS else str(heading)
        validated[field] = texts
    return validated


def build_timetable(
    jobs: Jobs, order: Ints, names: Sequence[str], details: Mapping[str, Sequence[str]], time_format: TimeFormat
) -> Array:
    """Return the records that `Sequencing.timetable` describes."""
    is_job = order < jobs.count
    items = order[is_job]
    all_times = _compute_relaxed_times(jobs, order)
    times = all_times[:-1][is_job]
    # Starts and finishes are converted together, so that either all or none show seconds.
    starts_and_finishes = _normalise_times(jobs, np.append(times["start"], times["finish"]))
    starts, finishes = np.split(time_format.convert_times(starts_and_finishes), 2)
    columns = {
        "item": items,
        "name": np.array(names, dtype=object)[items],
        "line": compute_line_indices(order[None], jobs.count)[0, is_job],
        "start": starts,
        "finish": finishes,
        "wait": _normalise_times(jobs, times["start"] - times["arrival"]),
        "late": _normalise_times(jobs, times["finish"] - jobs.table["due"][items]),
    }
    columns |= {heading: np.array(values, dtype=object)[items] for heading, values in details.items()}
    if jobs.compute_totals(order[None])[0, LATENESS] > 0:
        violations = list_job_violations(jobs, order, all_times, names, time_format)
        columns["violation"] = np.array(["; ".join(violations[job]) for job in items], dtype=object)
    table = np.empty(len(items), [(field, column.dtype) for field, column in columns.items()])
    for field, column in columns.items():
        table[field] = column
    return table


def _normalise_times(jobs: Jobs, times: Floats) -> Array:
    """Return `times` with 0 for those that are negative or mere rounding, and as integers if the data are."""
    clipped = np.where(times > jobs.tolerance, times, 0)
    return clipped.astype(np.int64) if jobs.is_integral else clipped


def _compute_relaxed_times(jobs: Jobs, order: Ints) -> Array:
    """Return the times of any order: forbidden changeovers take no time, and a deadlock disables the precedence."""
    if find_forbidden_changeovers(jobs, order):
        setups = np.where(jobs.setups == jobs.forbidden_setup, 0, jobs.setups)
        jobs = Jobs(jobs.table.copy(), setups, jobs.precedence, jobs.line_count)
    times: Array | None = jobs.create_schedule().compute_times(order)
    if times is None:
        return _compute_relaxed_times(Jobs(jobs.table.copy(), jobs.setups, None, jobs.line_count), order)
    return times
