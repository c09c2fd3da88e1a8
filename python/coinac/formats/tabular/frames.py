"""Reading the records of a pandas or Polars data frame."""

import math
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from coinac.formats.tabular.cells import CellValue


def read_records(frame: Any) -> Iterator[tuple[int, list[CellValue]]]:
    """Yield the headings as row 0, then each row. A pandas index gives the first columns, unless it is the default."""
    if hasattr(frame, "collect_schema"):
        frame = frame.lazy().collect()
        headings = frame.columns
        rows = frame.iter_rows()
    else:
        index = frame.index
        is_default_index = list(index.names) == [None] and list(index) == list(range(len(index)))
        levels = [] if is_default_index else [index.get_level_values(level) for level in range(index.nlevels)]
        headings = [*(level.name for level in levels), *frame.columns]
        records = zip(*levels, frame.itertuples(index=False, name=None), strict=True)
        rows = ((*labels, *values) for *labels, values in records)
    yield 0, [_convert_value(heading) for heading in headings]
    for line, row in enumerate(rows, 1):
        yield line, [_convert_value(value) for value in row]


def _convert_value(value: Any) -> CellValue:
    if type(value) in (int, float):  # a fast path for large matrices
        return "" if math.isnan(value) else value
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, float | Decimal):
        return "" if math.isnan(value) else float(value)
    if hasattr(value, "to_pydatetime"):
        value = value.to_pydatetime(warn=False)
    if isinstance(value, time):
        return datetime.combine(date.min, value, tzinfo=None) - datetime.min
    if isinstance(value, int | date | timedelta) and not isinstance(value, bool):
        return value
    if isinstance(value, list | tuple | np.ndarray):
        return "; ".join(map(str, value))
    return str(value).strip()
