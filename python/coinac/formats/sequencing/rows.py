"""Which rows of a table are jobs, which one is the depot, and what they are called."""

import re
from typing import Literal

from coinac.formats.errors import join_items, quote_text
from coinac.formats.sequencing.columns import JobColumns
from coinac.formats.tabular import cells, constraints, names, totals

OPEN_STATUS = re.compile(
    r"open|new|pending|planned|scheduled|unscheduled|released|confirmed|approved|ready|active|to ?do|queued"
    r"|not started|firm",
    re.IGNORECASE,
)
DEPOT_WORD = re.compile(
    r"\b(depot|dépôt|warehouse|base|home|hub|yard|office|hq|headquarters|garage|plant|factory|dc|lager|origin|start"
    r"|distribution cent(er|re))\b",
    re.IGNORECASE,
)


def remove_non_job_rows(columns: JobColumns, skipped_statuses: list[str] | None) -> set[str]:
    """Remove finished and cancelled jobs, and ask about notes and totals. Return the keys of the removed jobs."""
    table = columns.table
    table.raise_if_footnote()
    labels_by_row = list(zip(*(table.get_column(column) for column in columns.labels), strict=True))
    for index, labels in enumerate(labels_by_row):
        is_unnamed_last_row = index == len(table) - 1 and not any(labels)
        if is_unnamed_last_row or not totals.SUMMARY_LABELS.isdisjoint(map(cells.to_key, labels)):
            table.raise_if_row_ambiguous(index, "seems to hold totals, or at least no job (delete any subtotals)")
    if "status" not in columns.by_role:
        if skipped_statuses:
            raise ValueError("skip is for a table with a status column")
        return set()
    statuses = columns.get_cells("status")
    if skipped_statuses is None:
        skipped_statuses = _find_closed_statuses(columns, statuses)
    skipped_keys = set(map(cells.to_key, skipped_statuses))
    removed_rows = [row for row, status in enumerate(statuses) if cells.to_key(status) in skipped_keys]
    if len(removed_rows) == len(table):
        raise table.source.build_error("the status of every job says that it is not to be scheduled")
    if removed_rows:
        row_names = build_names(columns)
        table.source.notes.append(
            "left out: " + join_items(f"{row_names[row]} ({statuses[row]})" for row in removed_rows)
        )
        table.keep_rows(sorted(set(range(len(table))) - set(removed_rows)))
    return {cells.to_key(label) for row in removed_rows if labels_by_row for label in labels_by_row[row]}


def build_names(columns: JobColumns) -> list[str]:
    """Return a distinct name for each row. A repeated name is joined with its id, operation or machine."""
    table = columns.table
    parts: dict[str, list[str]] = {
        role: [cells.normalize_name(cell) for cell in columns.get_cells(role)]
        for role in ("id", "name", "operation", "machine")
        if role in columns.by_role
    }
    label_roles: list[str] = [role for role in ("name", "id") if role in parts]
    if not label_roles:
        return cells.make_default_names(len(table))
    candidates: list[list[str]] = [label_roles[:1], label_roles[::-1]]
    candidates += [[*label_roles[::-1], role] for role in ("operation", "machine") if role in parts]
    for column in columns.labels:
        if column not in columns.by_role.values():
            parts[str(column)] = [cells.normalize_name(cell) for cell in table.get_column(column)]
            candidates.append([*label_roles[::-1], str(column)])
    for candidate in candidates:
        joined = [" ".join(filter(None, row)) for row in zip(*(parts[role] for role in candidate), strict=True)]
        if all(joined) and len(set(joined)) == len(joined):
            return joined
    return names.make_distinct(parts[label_roles[0]], table.lines)


def find_depot(
    columns: JobColumns, row_names: list[str], requested: str | Literal[False] | None, *, has_travel: bool
) -> int | None:
    """Return the depot's row, or None. Raise if a row that is not called "depot" could be one."""
    if requested is False or (requested is None and not has_travel):
        return None
    table = columns.table
    key = cells.to_key("depot" if requested is None else requested)
    searched_columns = [*columns.labels, *(set(columns.get_unresolved()) & set(table.text_columns))]
    matches = [row for row, name in enumerate(row_names) if cells.to_key(name) == key]
    for column in searched_columns:
        if not matches:
            keys = [cells.to_key(cell) for cell in table.get_column(column)]
            matches = [row for row, other in enumerate(keys) if other == key]
            if matches and column not in columns.labels and len(set(keys)) == 2:  # it only marks the depot
                columns.assign_role("depot", column)
    if len(matches) > 1:
        lines = join_items(str(table.lines[row]) for row in matches)
        raise table.source.build_error(f"lines {lines} are all depots, but a schedule can have only one")
    if not matches:
        if requested is None:
            _raise_if_depot_likely(columns, row_names)
        return None
    table.source.notes.append(f"{quote_text(row_names[matches[0]])} is the depot")
    return matches[0]


def _find_closed_statuses(columns: JobColumns, statuses: list[str]) -> list[str]:
    distinct = [status for status in dict.fromkeys(statuses) if not cells.is_blank(status)]
    closed = [status for status in distinct if constraints.CLOSED_STATUS.fullmatch(status)]
    unknown = [status for status in distinct if status not in closed and not OPEN_STATUS.fullmatch(status)]
    if not unknown:
        return closed
    choices: dict[str, dict[str, list[str]]] = {"to leave them out": {"skip": [*closed, *unknown]}}
    if len(unknown) > 1:
        choices |= {f"to leave out only {quote_text(status)}": {"skip": [*closed, status]} for status in unknown[:4]}
    choices["to schedule them"] = (
        {"skip": closed} if closed else columns.build_option("unused", [columns.by_role["status"]])
    )
    cause = f"it is not clear whether to schedule the jobs whose status is {join_items(map(quote_text, unknown))}"
    raise columns.table.source.build_error(cause, None, choices)


def _raise_if_depot_likely(columns: JobColumns, row_names: list[str]) -> None:
    """Raise for a row with no duration that has a depot's name or id 0, or is the only such row of a round."""
    table = columns.table
    has_no_duration = [True] * len(table)
    if "duration" in columns.by_role:
        has_no_duration = [cells.is_blank(cell) or not cell.strip("0.,:") for cell in columns.get_cells("duration")]
    label_columns = [column for column in columns.labels if table.header[column] not in ("", "Unnamed: 0")]
    label_values = [table.get_column(column) for column in label_columns]
    has_coordinates = "x" in columns.by_role or "lat" in columns.by_role
    suspects = []
    for row, name in enumerate(row_names):
        labels = [name, *(values[row] for values in label_values)]
        is_only_idle_row = "duration" in columns.by_role and has_no_duration[row] and sum(has_no_duration) == 1
        has_id_zero = has_coordinates and "0" in labels[1:]
        if (
            is_only_idle_row
            or (has_no_duration[row] and (has_id_zero or any(map(DEPOT_WORD.search, labels))))
            or (has_coordinates and row == 0 and DEPOT_WORD.search(name))
        ):
            suspects.append(row)
    if suspects and len(table) > 1:
        choices: dict[str, dict[str, object]] = {
            f"if {quote_text(row_names[row])} is": {"depot": row_names[row]} for row in suspects[:3]
        }
        choices["if every row is a job"] = {"depot": False}
        cause = f"{quote_text(row_names[suspects[0]])} could be the depot, where each line begins and ends"
        raise table.source.build_error(cause, table.lines[suspects[0]], choices)
