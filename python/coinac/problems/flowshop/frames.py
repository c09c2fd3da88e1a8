"""Separating a data frame's job ids from its processing times."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from coinac.problems.labels import align_rows, find_order

# Headings that cannot name a machine. pandas calls a saved index "Unnamed: 0".
ID_HEADING = re.compile(
    r"((job|order|task|part|product)[ _-]*)?(id|index|name|no|nr|number|#)\.?|jobs?|unnamed: 0", re.IGNORECASE
)


def separate_job_names(data: Any, names: Iterable[object] | None) -> tuple[Any, list[str] | None]:
    """Return `data` without its id columns, and the jobs' names: `names`, or else the first id column.

    If `names` are the ids or the frame's index, the rows are put in their order.

    Raises:
        ValueError: If the first id column has a repeated value, so that a job seems to take several rows.
    """
    headings = [str(heading).strip() for heading in getattr(data, "columns", ())]
    id_columns = [column for column, heading in enumerate(headings) if ID_HEADING.fullmatch(heading)]
    if not id_columns:
        return align_rows(data, names)
    job_ids = [str(job_id) for job_id in np.asarray(_select_columns(data, id_columns[:1])).flat]
    repeated_ids = [job_id for job_id, count in Counter(job_ids).items() if count > 1]
    if repeated_ids:
        raise ValueError(
            f"times must have one row for each job, but its column {headings[id_columns[0]]!r} has "
            f"{repeated_ids[0]!r} more than once; if that column is a machine, pass the times as an array"
        )
    times = _select_columns(data, [column for column in range(len(headings)) if column not in id_columns])
    aligned_times, job_names = align_rows(times, names)
    if job_names is None:
        return times, job_ids
    row_order = find_order(job_ids, job_names) if len(job_names) == len(job_ids) else None
    return aligned_times if row_order is None else np.asarray(times)[row_order], job_names


def _select_columns(frame: Any, columns: list[int]) -> Any:
    """Return the columns at these positions of a pandas or Polars frame."""
    return getattr(frame, "iloc", frame)[:, columns]
