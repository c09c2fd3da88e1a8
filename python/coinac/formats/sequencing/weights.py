"""The weights of jobs, from numbers, priority words or ranks."""

import re

import numpy as np

from coinac.formats.errors import Choices
from coinac.formats.tabular import cells
from coinac.formats.tabular.table import Table
from coinac.runtime.types import Floats

PRIORITY_HEADING = r"(job|order|task)?(priority|prio|urgency|importance|rank)(level|class?)?"
DEFAULT_PRIORITY = "normal"
PRIORITY_WEIGHTS = {
    **dict.fromkeys(("lowest", "very low"), 0.5),
    **dict.fromkeys(("low", "minor"), 1.0),
    **dict.fromkeys(("normal", "medium", "med", "standard", "routine", "regular"), 2.0),
    **dict.fromkeys(("high", "major", "important"), 4.0),
    **dict.fromkeys(("urgent", "rush", "very high", "highest"), 8.0),
    **dict.fromkeys(("critical", "emergency"), 16.0),
}


def holds_priority_words(values: list[str]) -> bool:
    """Return whether all cells that are not blank, and at least one, are words such as "low" and "high"."""
    keys = {cells.to_key(cell) for cell in values if not cells.is_blank(cell)}
    return bool(keys) and keys <= PRIORITY_WEIGHTS.keys()


def read_weights(table: Table, column: int, choices: Choices) -> Floats:
    """Read numbers, where a blank is 1, or priority words, where a blank is normal. An error offers `choices`."""
    values = table.get_column(column)
    if holds_priority_words(values):
        keys = [DEFAULT_PRIORITY if cells.is_blank(cell) else cells.to_key(cell) for cell in values]
        used_keys = sorted(set(keys), key=lambda key: (PRIORITY_WEIGHTS[key], key))
        table.source.notes.append("weights " + ", ".join(f"{key} {PRIORITY_WEIGHTS[key]:g}" for key in used_keys))
        return np.array([PRIORITY_WEIGHTS[key] for key in keys])
    weights = np.where([cells.is_blank(cell) for cell in values], 1, table.parse_numbers([column])[:, 0])
    cause = "is not a weight: write a number, or low, normal, high or urgent"
    table.reject_cells(~((weights >= 0) & (weights < np.inf)), [column], cause, choices)
    return weights


def read_ranks(table: Table, column: int, choices: Choices) -> Floats:
    """Return weights for ranks such as 1, P1 or A. The last rank, or a blank, has weight 1 and each higher one more."""
    values = table.get_column(column)
    ranks = np.array([_parse_rank(cell) for cell in values])
    is_blank = np.array([cells.is_blank(cell) for cell in values])
    table.reject_cells(np.isnan(ranks) & ~is_blank, [column], "is not a rank such as 1, P1 or A", choices)
    last_rank = np.nanmax(ranks, initial=0) + is_blank.any()
    weights: Floats = last_rank + 1 - np.where(is_blank, last_rank, ranks)
    return weights


def _parse_rank(cell: str) -> float:
    if re.fullmatch(r"[A-Ea-e]", cell):
        return ord(cell.upper()) - ord("A") + 1
    match = re.fullmatch(r"\D*(\d{1,9})(?:[.,]0+)?\D*", cell)
    return float(match[1]) if match else np.nan
