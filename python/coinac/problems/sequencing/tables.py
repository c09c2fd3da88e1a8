"""Timetables as records, as the rows of a file, and as aligned text."""

import math
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import chain
from typing import TYPE_CHECKING, Any

from coinac.core.space import SolutionTable
from coinac.core.types import Value
from coinac.problems.sequencing.time_format import format_datetimes, format_number
from coinac.runtime.types import Ints

if TYPE_CHECKING:
    from coinac.problems.sequencing.problem import Sequencing

COLUMNS = ("line", "name", "start", "finish", "wait", "late")
TIME_COLUMNS = ("start", "finish")
MAX_PRINTED_JOBS = 200


def build_records(problem: Sequencing, solution: Ints) -> list[dict[str, Any]]:
    """Return a dict for each job: `COLUMNS` with the lines numbered from 1, any details, and any violation."""
    timetable = problem.timetable(solution)
    fields = [*COLUMNS, *(name for name in timetable.dtype.names or () if name not in (*COLUMNS, "item"))]
    records = []
    for values in timetable[fields].tolist():
        record = {
            name: round(value, 9) if type(value) is float else value for name, value in zip(fields, values, strict=True)
        }
        record["line"] += 1
        records.append(record)
    return records


def build_table(
    problem: Sequencing, batch: Ints, values: list[list[Value]], escape: Callable[[str], str], *, has_typed_cells: bool
) -> SolutionTable:
    """Return a row for each job. Several schedules are numbered, and each row repeats its schedule's values.

    The arguments are those of `Presenter.tabulate_solutions`.
    """
    fields = [*COLUMNS, *problem.job_details]
    if any(math.inf in solution_values for solution_values in values):
        fields.append("violation")
    is_numbered = len(batch) > 1
    has_times_of_day = has_typed_cells and isinstance(problem.time_format.start, timedelta)

    def convert_cell(field: str, value: Any) -> Any:
        if field in TIME_COLUMNS:
            return _parse_time_of_day(value) if has_times_of_day else value
        return escape(value) if isinstance(value, str) else value

    def generate_rows() -> Iterator[list[Any]]:
        for number, (solution, solution_values) in enumerate(zip(batch, values, strict=True), 1):
            prefix = [number, *solution_values] if is_numbered else []
            for record in build_records(problem, solution):
                yield [*prefix, *(convert_cell(field, record.get(field, "")) for field in fields)]

    header = ["plan", *problem.labels, *fields] if is_numbered else fields
    return SolutionTable(header, generate_rows(), chain(problem.job_names, *problem.job_details.values()))


def format_timetable(problem: Sequencing, solution: Ints) -> Iterator[str]:
    """Yield the lines of a table, without the details that the names already contain."""
    records = build_records(problem, solution)
    printed = records[:MAX_PRINTED_JOBS]
    details = [heading for heading in problem.job_details if any(row[heading] not in row["name"] for row in printed)]
    times = [record[field] for field in TIME_COLUMNS for record in printed]
    if isinstance(times[0], datetime):
        times = format_datetimes(times)
    elif problem.time_format.start is not None:
        times = [str(time) for time in times]
    for index, record in enumerate(printed):
        record["start"] = times[index]
        record["finish"] = times[len(printed) + index]
    fields = [*COLUMNS, *details]
    rows = [fields, *([format_cell(record[field]) for field in fields] for record in printed)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    alignments = ["<" if field in ("name", *details) else ">" for field in fields]
    for row in rows:
        cells = (f"{cell:{alignment}{width}}" for cell, alignment, width in zip(row, alignments, widths, strict=True))
        yield "  ".join(cells).rstrip()
    if len(records) > MAX_PRINTED_JOBS:
        yield f"({len(records) - MAX_PRINTED_JOBS:,} more jobs: use --out FILE)"


def format_cell(value: str | float) -> str:
    """Return text unchanged, and a number to two decimals, or to six if two would round it to zero."""
    return value if isinstance(value, str) else format_number(round(value, 2) or round(value, 6))


def _parse_time_of_day(text: str) -> timedelta:
    """Parse a timetable's "HH:MM" or "HH:MM:SS", whose hours may exceed 23."""
    hours, minutes, *seconds = map(int, text.split(":"))
    return timedelta(hours=hours, minutes=minutes, seconds=sum(seconds))
