"""A column that assigns each job to one machine."""

import re

import numpy as np

from coinac.formats.sequencing.columns import JobColumns
from coinac.formats.tabular import cells
from coinac.runtime.types import Ints

SEVERAL_MACHINES = re.compile(r"[,;|/+&]|\bor\b|^(any|all|either|\*)$", re.IGNORECASE)


def read_machines(columns: JobColumns, job_rows: list[int], lines: int | None) -> Ints:
    """Return the index of each job's machine.

    With one line for each machine, and no changeover allowed between jobs of different machines, every feasible
    schedule keeps each machine's jobs on a line of their own.

    Args:
        columns: The table's columns, which include the role `machine`.
        job_rows: The rows that are jobs.
        lines: The option `lines`, which must equal the number of machines if it is given.
    """
    table = columns.table
    column = columns.by_role["machine"]
    labels = columns.get_cells("machine")
    is_invalid = np.zeros(len(table), dtype=bool)
    is_invalid[job_rows] = [
        cells.is_blank(labels[row]) or bool(SEVERAL_MACHINES.search(labels[row])) for row in job_rows
    ]
    cause = "must name exactly one machine, since a choice of machines is not supported"
    table.reject_cells(is_invalid, [column], cause, columns.build_unused_choice("machine"))
    keys, machines = np.unique([cells.to_key(labels[row]) for row in job_rows], return_inverse=True)
    if lines not in (None, len(keys)):
        choices = {"for a line each": {"lines": len(keys)}, **columns.build_unused_choice("machine")}
        cause = f"column {table.describe_column(column)} names {len(keys)} machine(s), but lines is {lines}"
        raise table.source.build_error(cause, None, choices)
    table.source.notes.append(f"a line for each {table.describe_column(column)}")
    return machines
