"""Detecting rows and columns that only summarise the others."""

import numpy as np

from coinac.formats.tabular import cells
from coinac.formats.tabular.table import Table
from coinac.runtime.types import Floats

SUMMARY_LABELS = {"total", "totals", "subtotal", "grand total", "sum", "mean", "average"}
MAX_DECIMAL_DIGITS = 6


def raise_if_summary_row(table: Table, values: Floats, min_addends: int = 2) -> None:
    """Raise for a row of totals or averages, unless the option `lines` settles it."""
    row = find_summary_row(values, min_addends)
    last_labels = (cells.to_key(cell) for cell in table.get_row(-1) if cell not in table.header)
    if row is None and SUMMARY_LABELS.intersection(last_labels):
        row = len(table) - 1
    if row is not None:
        table.raise_if_row_ambiguous(row, "seems to hold totals or averages (any subtotals must be deleted)")


def find_summary_row(values: Floats, min_addends: int = 2) -> int | None:
    """Return the first row that is the sum of those above, or near the end their mean, or a top row of sums."""
    rows = np.nan_to_num(values[:, : cells.SAMPLE_SIZE]).clip(-1e100, 1e100)
    sums = rows.cumsum(axis=0) - rows
    sums[0] = rows[1:].sum(axis=0)
    addend_counts = (rows != 0).cumsum(axis=0) - 1
    addend_counts[0] = addend_counts[-1]
    is_evidence = (addend_counts >= min_addends) & (rows != 0)
    is_evidence[1:-1] &= (rows >= 0).all(axis=0)  # with both signs, a running sum equals some row by chance
    relative_tolerance = 0.01 if (rows % 1).any() else 0
    is_summary = (abs(rows - sums) <= relative_tolerance * abs(rows)).all(axis=1) & is_evidence.any(axis=1)
    for row in range(max(min_addends, len(rows) - 2), len(rows)):
        resolution = 10.0 ** -_count_decimal_digits(rows[row])
        is_mean = (abs(rows[row] - sums[row] / row) <= 0.501 * resolution).all()
        has_spread = np.ptp(rows[:row], axis=0).max() > 4 * resolution  # otherwise any row is near the mean
        is_summary[row] |= is_mean and has_spread
    return int(is_summary.argmax()) if is_summary.any() else None


def _count_decimal_digits(values: Floats) -> int:
    exact_digits = (digits for digits in range(MAX_DECIMAL_DIGITS) if (values.round(digits) == values).all())
    return next(exact_digits, MAX_DECIMAL_DIGITS)
