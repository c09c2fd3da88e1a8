"""Solomon's vehicle routing instances, without their loads."""

import re
from typing import Any

import numpy as np

from coinac.formats.blocks import NumberBlock
from coinac.formats.source import InputSource
from coinac.problems import TSP
from coinac.problems.sequencing.jobs import MAX_JOBS
from coinac.runtime.types import Floats

SIGNATURE = re.compile(r"NUMBER\s+CAPACITY\s+(\d+)\s+(\d+(?:\.\d+)?)\s+CUSTOMER\s+CUST.*\n", re.IGNORECASE)
FIELD_COUNT = 7


def read_instance(source: InputSource, header: re.Match[str], *, ignore_demand: bool) -> dict[str, Any]:
    """Return the arguments of `Sequencing`. The first row is the depot, and a due date is the latest start.

    Args:
        source: The file.
        header: The match of `SIGNATURE`.
        ignore_demand: Whether to accept a total demand above one vehicle's capacity.
    """
    block = NumberBlock(source, "the table of customers", header.end(), len(source.text))
    row_count = sum(bool(line.strip()) for line in block.get_text().splitlines())
    if not 2 <= row_count <= MAX_JOBS:
        raise block.build_error(f"there must be a depot and from 1 to {MAX_JOBS - 1:,} customers")
    rows = block.parse_exactly(FIELD_COUNT * row_count, f"{row_count} rows").reshape(row_count, FIELD_COUNT)
    block.reject_values(~np.isfinite(rows), rows, "is not a finite number")
    ids, _, _, demands, ready_times, due_dates, service_times = rows.T
    capacity = float(header[2])
    if demands.sum() > capacity and not ignore_demand:
        cause = f"the total demand of {demands.sum():g} exceeds the capacity of {capacity:g}, and loads are not planned"
        raise source.build_error(cause, None, {"to ignore the loads": {"columns": ["unused=DEMAND"]}})
    with source.translate_value_errors():
        locations = TSP.from_points(rows[:, 1:3])
    source.notes.append("Solomon's format, without loads")
    earliest: Floats = ready_times[1:]
    if depot_opening := float(ready_times[0]):
        first_arrivals: Floats = depot_opening + locations.matrix[0, 1:]
        earliest = np.maximum(earliest, first_arrivals)
    return {
        "durations": service_times[1:],
        "setups": locations,
        "earliest": earliest.clip(min=0),
        "latest": due_dates[1:],
        "horizon": float(due_dates[0]),
        "lines": min(max(1, int(header[1])), row_count - 1),
        "names": [f"{customer_id:.15g}" for customer_id in ids[1:]],
    }
