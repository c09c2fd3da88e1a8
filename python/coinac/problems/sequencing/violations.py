"""Descriptions of the constraints that a schedule violates, for error messages and timetables."""

from collections.abc import Sequence

import numpy as np

from coinac.problems.sequencing.encoding import compute_line_indices, list_items
from coinac.problems.sequencing.jobs import Jobs
from coinac.problems.sequencing.time_format import TimeFormat
from coinac.runtime.types import Array, Ints

MAX_LISTED_VIOLATIONS = 8


def find_forbidden_changeovers(jobs: Jobs, order: Ints) -> list[tuple[int, int]]:
    """Return the forbidden pairs of consecutive items in `order`. The item `jobs.count` starts or ends a line."""
    previous_items, items = list_items(order, jobs.count)
    is_forbidden = jobs.setups[previous_items, items] == jobs.forbidden_setup
    return list(zip(previous_items[is_forbidden].tolist(), items[is_forbidden].tolist(), strict=True))


def summarise_violations(jobs: Jobs, order: Ints, names: Sequence[str], time_format: TimeFormat) -> str:
    """Return one sentence on the deadlock of `order`, or else its forbidden changeovers, or else its late jobs."""
    times = jobs.create_schedule().compute_times(order)
    if times is None:
        return "jobs wait for each other, against `before`"
    previous_names = [*names, "the start of a line"]
    item_names = [*names, "the end of a line"]
    messages = [
        f"{item_names[item]} follows {previous_names[previous]}, which is forbidden"
        for previous, item in find_forbidden_changeovers(jobs, order)
    ]
    messages = messages or _describe_lateness(jobs, order, times, item_names, time_format)
    summary = ", ".join(messages[:MAX_LISTED_VIOLATIONS])
    if len(messages) > MAX_LISTED_VIOLATIONS:
        summary += f", and {len(messages) - MAX_LISTED_VIOLATIONS:,} more"
    return summary


def list_job_violations(
    jobs: Jobs, order: Ints, times: Array, names: Sequence[str], time_format: TimeFormat
) -> list[list[str]]:
    """Return the violations of each job, given the `times` of `order`. Those at a line's end go to its last job."""
    separator = jobs.count
    violations: list[list[str]] = [[] for _ in range(jobs.count)]
    previous_items, items = list_items(order, separator)
    positions = order.argsort()
    line_indices = compute_line_indices(order[None], separator)[0]
    for position, (previous, item) in enumerate(zip(previous_items.tolist(), items.tolist(), strict=True)):
        start = times["start"][position]
        is_forbidden = jobs.setups[previous, item] == jobs.forbidden_setup
        if item == separator:
            if previous != separator and is_forbidden:
                violations[previous].append("may not end a line")
            if previous != separator and start > jobs.horizon + jobs.tolerance:
                overrun = time_format.format_duration(start - jobs.horizon)
                violations[previous].append(f"its line ends {overrun} after the horizon")
            continue
        if is_forbidden and previous == separator:
            violations[item].append("may not begin a line")
        elif is_forbidden:
            violations[item].append(f"may not follow {names[previous]}")
        lateness = start - jobs.table["latest"][item]
        if lateness > jobs.tolerance:
            violations[item].append(f"starts {time_format.format_duration(lateness)} after its latest start")
        for predecessor in jobs.predecessors.get_neighbours(item).tolist():
            other_position = positions[predecessor]
            is_reversed = line_indices[other_position] == line_indices[position] and other_position > position
            if is_reversed or times["finish"][other_position] > start + jobs.tolerance:
                violations[item].append(f"starts before {names[predecessor]} has finished")
    return violations


def _describe_lateness(
    jobs: Jobs, order: Ints, times: Array, item_names: Sequence[str], time_format: TimeFormat
) -> list[str]:
    """Return a message for each late job or line, by descending lateness."""
    previous_items, items = list_items(order, jobs.count)
    lateness = times["start"] - jobs.table["latest"][items]
    late_positions = np.flatnonzero(lateness > jobs.tolerance).tolist()
    messages = []
    for position in sorted(late_positions, key=lambda position: -lateness[position]):
        duration = time_format.format_duration(lateness[position])
        if items[position] == jobs.count:
            last_name = item_names[previous_items[position]]
            messages.append(f"the line that ends with {last_name} passes the horizon by {duration}")
        else:
            messages.append(f"{item_names[items[position]]} starts {duration} too late")
    return messages
