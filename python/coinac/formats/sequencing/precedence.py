"""Precedence from a column of predecessors, and between the operations of one order."""

import re

import numpy as np

from coinac.formats.errors import quote_text
from coinac.formats.sequencing import roles
from coinac.formats.sequencing.columns import JobColumns
from coinac.formats.tabular import cells

LIST_SEPARATORS = (";|", ";|,", r";|,/+&\s")  # tried in turn, since a name may contain the later ones
ORDER_HEADINGS = (r"job|order|wo|workorder|batch|lot", r"part|product|item|task|name|id")  # by preference


def read_predecessors(
    columns: JobColumns, row_names: list[str], job_rows: list[int], removed_keys: set[str]
) -> list[tuple[int, int]]:
    """Return the pairs of jobs that the `after` column lists by name or by id. A removed job constrains nothing."""
    table = columns.table
    jobs_by_key: dict[str, set[int]] = {}
    for labels in (row_names, *(columns.get_cells(role) for role in roles.LABEL_ROLES if role in columns.by_role)):
        for job, row in enumerate(job_rows):
            jobs_by_key.setdefault(cells.to_key(labels[row]), set()).add(job)
    known_keys = jobs_by_key.keys() | removed_keys
    texts = columns.get_cells("after")
    pairs = []
    for job, row in enumerate(job_rows):
        text = cells.to_key(texts[row])
        if not text or (cells.is_blank(text) and text not in known_keys):
            continue
        splits = [[text], *(re.split(rf"\s*[{separators}]\s*", text) for separators in LIST_SEPARATORS)]
        keys = next((keys for keys in splits if known_keys.issuperset(filter(None, keys))), splits[2])
        for key in filter(None, keys):
            matches = jobs_by_key.get(key, set())
            if len(matches) == 1:
                pairs.append((min(matches), job))
            elif matches or key not in removed_keys:
                cause = f"names {quote_text(key)}, which is {'more than one job' if matches else 'no job'}"
                table.reject_cells(np.arange(len(table)) == row, [columns.by_role["after"]], cause)
    return pairs


def find_operation_chains(columns: JobColumns, job_rows: list[int]) -> list[list[int]]:
    """Return the jobs of each order that has several operations: by their numbers, or else in the order of the rows."""
    order_column = _find_order_column(columns)
    if order_column is None or columns.by_role.keys().isdisjoint(("operation", "machine")):
        return []
    table = columns.table
    order_keys = [cells.to_key(cell) for cell in table.get_column(order_column)]
    if "operation" in columns.by_role:
        cause = "must name the order that the operation belongs to"
        table.reject_cells([not key and row in job_rows for row, key in enumerate(order_keys)], [order_column], cause)
    jobs_by_order: dict[str, list[int]] = {}
    for job, row in enumerate(job_rows):
        jobs_by_order.setdefault(order_keys[row], []).append(job)
    chains = [chain for key, chain in jobs_by_order.items() if key and len(chain) > 1]
    if not chains:
        return []
    if "operation" not in columns.by_role:
        if "name" in columns.requested_roles or "after" in columns.by_role:
            return []
        machine_column = columns.by_role["machine"]
        as_operations = columns.build_option("operation", [machine_column])
        if "machine" not in columns.requested_roles:
            as_operations["columns"].append(f"machine={table.get_references([machine_column])[0]}")
        choices = {
            "if they are operations in that order": as_operations,
            "if they are independent": columns.build_option("name", [order_column]),
        }
        raise table.build_ambiguity_error(f"several rows have the same {table.describe_column(order_column)}", choices)
    is_numbered = columns.by_role["operation"] != columns.by_role.get("machine")
    matches = [re.fullmatch(r"(?:op\w*|step)?\W*(\d+)\b.*", cell.lower()) for cell in columns.get_cells("operation")]
    numbers = {job: int(match[1]) for job, row in enumerate(job_rows) if (match := matches[row])}
    is_numbered &= len(numbers) == len(job_rows)
    if is_numbered:
        chains = [sorted(chain, key=numbers.__getitem__) for chain in chains]
    basis = "by their numbers" if is_numbered else "as listed"
    table.source.notes.append(f"the operations of each {table.describe_column(order_column)} follow each other {basis}")
    return chains


def _find_order_column(columns: JobColumns) -> int | None:
    for pattern in ORDER_HEADINGS:
        for column in columns.labels:
            if re.match(pattern, roles.normalize_heading(columns.table.header[column])):
                return column
    return columns.by_role.get("name") if "operation" in columns.by_role else None
