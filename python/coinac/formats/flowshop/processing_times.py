"""A flow shop's processing times from a table."""

import re

import numpy as np

from coinac.formats.errors import FormatError, quote_text
from coinac.formats.flowshop import machines
from coinac.formats.flowshop.machines import NUMBERED_JOB, NUMBERED_MACHINE
from coinac.formats.flowshop.taillard import ORIENTATION_CHOICES
from coinac.formats.tabular import cells, constraints, headings, names, totals
from coinac.formats.tabular.table import Table
from coinac.runtime.types import Floats

TIME_PREFIX = re.compile(r"\W?\d|#[A-Z]")  # the start of a time, even an invalid one: 5 min, ~5, #REF!
OPERATION_HEADINGS = (["machine"], ["operation"], ["step"], ["station"])


def read_times(table: Table, rows: str | None) -> tuple[Floats, list[str]]:
    """Return the times as jobs × machines, and the jobs' names. `rows` is "jobs", "machines" or None to detect it."""
    table.raise_if_footnote()
    machine_numbers = {
        column: int(match[1])
        for column in table.numeric_columns
        if (match := NUMBERED_MACHINE.fullmatch(table.header[column]))
    }
    columns = table.selected_columns or _find_time_columns(table, machine_numbers)
    times = table.parse_numbers(columns)
    if not any(table.header) and min(times.shape) > 1 and _could_begin_with_header(times):
        table.raise_if_row_ambiguous(0, "could be a header")
    if not table.selected_columns:
        _raise_if_columns_ambiguous(table, columns, times, machine_numbers)
    totals.raise_if_summary_row(table, times)
    numeric_columns = [column for column in columns if column not in table.text_columns]
    choices = {"if only those are machines": {"columns": table.get_references(numeric_columns)}}
    table.reject_cells(
        ~np.isfinite(times) | (times < 0),
        columns,
        "is not a processing time (0 skips a machine)",
        choices if 0 < len(numeric_columns) < len(columns) else None,
    )
    column_labels = [table.header[column] for column in columns]
    row_labels = names.read_names(table, columns, "times")
    rows = rows or _detect_orientation(table, column_labels, row_labels)
    table.source.notes.append(f"rows are {rows}")
    if rows == "machines":
        _raise_if_rows_unrecognised(table, row_labels)
        has_job_names = len(set(column_labels) - {""}) == len(columns)
        return times.T, column_labels if has_job_names else cells.make_default_names(len(columns))
    for index, label in enumerate(row_labels):
        if machines.MACHINE_PROPERTY.fullmatch(label):
            table.raise_if_row_ambiguous(index, f"({quote_text(label)}) seems to describe the machines, not a job")
    if table.has_headings and not table.selected_columns:
        _raise_if_columns_unrecognised(table, columns)
    constraints.raise_if_constraints_unused(table, columns, "a flow shop")
    return times, row_labels


def _find_time_columns(table: Table, machine_numbers: dict[int, int]) -> list[int]:
    """Return all columns but the labels and remarks at either side, by machine number if they all have one."""
    first = table.columns[0]
    candidates = {*table.numeric_columns, *table.text_columns}
    is_counter = len(table) >= 5 and table.options.get("ids") is None and cells.is_counter(table.get_column(first))
    if is_counter or first in table.label_columns:
        candidates.discard(first)
    unnamed_columns = [column for column in table.columns if column != table.name_column]
    time_columns = [
        column
        for column in unnamed_columns
        if column in machine_numbers or (column in candidates and _contains_times(table, column))
    ]
    if not time_columns:
        raise table.build_ambiguity_error("no column holds processing times")
    columns = [column for column in unnamed_columns if time_columns[0] <= column <= time_columns[-1]]
    return sorted(columns, key=machine_numbers.__getitem__) if len(machine_numbers) == len(columns) else columns


def _contains_times(table: Table, column: int) -> bool:
    in_sample = any(map(TIME_PREFIX.match, table.get_column_sample(column)))
    return in_sample or any(map(TIME_PREFIX.match, table.get_column(column)))


def _raise_if_columns_ambiguous(
    table: Table, columns: list[int], times: Floats, machine_numbers: dict[int, int]
) -> None:
    """Raise if the layout, a heading or the numbers contradict one row for each job and one column for each machine."""
    if _is_long_form(table, columns):
        cause = "each job seems to take several rows: give it one, with a column for each machine"
        raise _build_column_error(table, cause, [], columns)
    suspects = {
        column
        for position, column in enumerate(columns)
        if column not in machine_numbers
        and len(columns) > 1
        and (len(machine_numbers) > 1 or _is_suspect_column(table, column, times, position))
    }
    likely_columns = [column for column in columns if column not in suspects]
    if (
        likely_columns
        and (summary := totals.find_summary_row(times[:, np.isin(columns, likely_columns)].T)) is not None
    ):
        suspects.add(likely_columns.pop(summary))
    ends_with_names = headings.split_words(table.header[table.columns[-1]]) in (["job"], ["name"])
    is_right_to_left = ends_with_names and table.columns[0] in columns
    ordered_columns = sorted(columns, reverse=is_right_to_left)
    remarks = {word for column in columns for word in headings.split_words(table.header[column]) if word[0] == "("}
    if suspects:
        cause = f"column {table.describe_columns(sorted(suspects))} may not be a machine"
    elif len(remarks) > 1:
        cause = "the headings differ in their brackets: if those are units, convert the times to one"
    elif ordered_columns != columns:
        cause = "the machines could be visited in two orders"
    else:
        return
    unrecognised = machines.find_unrecognised_labels([table.header[column] for column in likely_columns])
    if len(likely_columns) - len(unrecognised) > 1:
        likely_columns = np.delete(likely_columns, unrecognised).tolist()
    raise _build_column_error(table, cause, likely_columns, ordered_columns)


def _raise_if_columns_unrecognised(table: Table, columns: list[int]) -> None:
    positions = machines.find_unrecognised_labels([table.header[column] for column in columns])
    if positions:
        unrecognised = [columns[position] for position in positions]
        cause = f"nothing shows that column {table.describe_columns(unrecognised)} is a machine"
        raise _build_column_error(table, cause, [column for column in columns if column not in unrecognised], columns)


def _raise_if_rows_unrecognised(table: Table, labels: list[str]) -> None:
    indices = machines.find_unrecognised_labels(labels)
    for index in indices:
        if len(indices) < len(labels) or machines.names_other_quantity(labels[index]):
            table.raise_if_row_ambiguous(index, f"({quote_text(labels[index])}) may not be a machine")


def _build_column_error(table: Table, cause: str, likely_columns: list[int], all_columns: list[int]) -> FormatError:
    choices = {}
    if likely_columns and likely_columns != all_columns:
        choices["if just those are the machines"] = {"columns": table.get_references(likely_columns)}
    choices["if all of those are machines, in that order"] = {"columns": table.get_references(all_columns)}
    return table.build_ambiguity_error(cause, choices)


def _is_suspect_column(table: Table, column: int, times: Floats, position: int) -> bool:
    """Return whether a column's heading or its numbers suggest priorities, ids or due times."""
    values = times[:, position]
    is_first = column == table.columns[0]
    if is_first and table.options.get("ids") is False:
        return False
    holds_ids = column in table.label_columns and column not in table.text_columns
    if holds_ids or machines.names_other_quantity(table.header[column]):
        return True
    if len(table) >= 3 and (table.has_headings or is_first) and _is_scale(values) and not _is_scale(times[:, :9]):
        return True
    if len(table) == 1 or position not in (0, times.shape[1] - 1):
        return False
    is_increasing = len(table) >= (3 if is_first else 5) and (np.diff(values) > 0).all()
    could_be_ids = (is_increasing or (is_first and table.has_headings)) and cells.could_be_ids(table.get_column(column))
    return bool(could_be_ids) or _is_outlier_row(times.T, position)


def _is_scale(values: Floats) -> bool:
    """Return whether the values are every integer from 0 or 1 up, as on a scale of up to five or in a ranking."""
    grades = np.unique(values)
    return (1 < len(grades) <= 5 or len(grades) == len(values)) and grades[0] in (0, 1) and all(np.diff(grades) == 1)


def _could_begin_with_header(times: Floats) -> bool:
    is_counter = times[0, 0] in (0, 1) and (np.diff(times[0]) == 1).all()
    return bool(is_counter or np.isnan(times[0]).any() or _is_outlier_row(times, 0))


def _is_outlier_row(times: Floats, row: int) -> bool:
    """Return whether a row's numbers have three digits or more, and exceed all the others."""
    return bool(times[row].min() > np.nan_to_num(np.delete(times, row, axis=0)).max(initial=99))


def _is_long_form(table: Table, columns: list[int]) -> bool:
    """Return whether there is a row for each operation: names recur, or the first two columns form a grid."""
    first, second = (table.get_column(column) for column in (table.columns * 2)[:2])
    is_grid = len(set(first)) * len(set(second)) == len(set(zip(first, second, strict=True))) == len(table)
    if is_grid and 1 < len(set(first)) < len(table):
        return True
    if any(headings.split_words(table.header[column]) in OPERATION_HEADINGS for column in table.text_columns[1:]):
        return True
    name_column = names.find_name_column(table, columns)
    labels = [] if name_column is None else table.get_column(name_column)
    return any(labels) and 2 * len(set(labels)) <= len(labels) and len(columns) <= 2


def _detect_orientation(table: Table, column_labels: list[str], row_labels: list[str]) -> str:
    corner_words = set(headings.split_words(table.header[table.columns[0]]))
    if all(map(NUMBERED_MACHINE.fullmatch, column_labels)) or all(map(NUMBERED_JOB.fullmatch, row_labels)):
        return "jobs"
    equipment_count = sum(bool(machines.LABELLED_EQUIPMENT.fullmatch(label)) for label in row_labels)
    has_job_columns = all(map(NUMBERED_JOB.fullmatch, column_labels))
    if 2 * equipment_count > len(row_labels) or has_job_columns or corner_words == {"machine"}:
        return "machines"
    is_numbered = row_labels[0].isdecimal()
    is_series = len({re.sub(r"\d+", "", label) for label in row_labels}) == 1 and not is_numbered  # Press 1, Press 2
    # A corner such as "Job" may also label the header row, if that holds ids or the rows name operations.
    has_id_header = table.header[table.columns[0]] and all(
        len(label) == 1 or label.isdecimal() for label in column_labels
    )
    rows_name_operations = all(map(machines.names_operation, row_labels))
    columns_name_machines = not has_id_header and not machines.find_unrecognised_labels(column_labels)
    if not rows_name_operations or columns_name_machines:
        has_job_corner = corner_words & headings.NAME_WORDS - {"name"} and not has_id_header
        if len(row_labels) >= len(column_labels) + is_series or len(row_labels) == 1 or has_job_corner:
            return "jobs"
    raise table.build_ambiguity_error("the labels do not say whether a row is a job or a machine", ORIENTATION_CHOICES)
