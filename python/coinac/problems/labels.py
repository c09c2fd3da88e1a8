"""Alignment of pandas objects by their labels, so that their order does not matter."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np


def get_row_labels(data: Any) -> list[str] | None:
    """Return the index of a pandas series or data frame as strings, or None for any other object."""
    return [str(label) for label in data.index] if hasattr(data, "iloc") else None


def has_integer_labels(data: Any) -> bool:
    """Return whether `data` is a pandas series or data frame with an index of integers."""
    return hasattr(data, "iloc") and data.index.dtype.kind in "iu"


def is_default_index(labels: Sequence[str]) -> bool:
    """Return whether the labels are 0, 1, 2, …, which carry no more information than positions."""
    return all(label == str(position) for position, label in enumerate(labels))


def find_order(labels: Sequence[str], expected: Sequence[str]) -> list[int] | None:
    """Return the position in `labels` of each of `expected`, or None unless each occurs exactly once."""
    positions = {label: position for position, label in enumerate(labels)}
    if len(positions) < len(labels) or len(set(expected)) < len(expected) or not positions.keys() >= set(expected):
        return None
    return [positions[label] for label in expected]


def align_rows(data: Any, names: Iterable[object] | None) -> tuple[Any, list[str] | None]:
    """Return `data` with its rows in the order of `names`, if its index holds those names; and the names as a list."""
    if names is None:
        return data, None
    name_list = [str(name) for name in names]
    labels = get_row_labels(data)
    if labels is None or is_default_index(labels) or len(labels) != len(name_list) or labels == get_row_labels(names):
        return data, name_list
    order = find_order(labels, name_list)
    return data if order is None else data.iloc[order], name_list


def align_matrix(matrix: Any, names: Iterable[object] | None = None) -> tuple[Any, list[str] | None]:
    """Return a square data frame with its columns in the order of its rows, and its labels if it has any.

    Args:
        matrix: Anything but a data frame is returned unchanged.
        names: If these are the frame's labels, its rows and columns are put in their order.

    Raises:
        ValueError: If the rows and the columns have only some labels in common.
    """
    column_labels = [str(label) for label in getattr(matrix, "columns", ())]
    if not column_labels or len(matrix) != len(column_labels):
        return matrix, None
    row_labels = get_row_labels(matrix) or []
    name_list = None if names is None else [str(name) for name in names]
    column_order = find_order(column_labels, row_labels) if row_labels else None
    if column_order is None:
        if not is_default_index(row_labels):
            _reject_partial_overlap(row_labels, column_labels)
            return matrix, None
        # Without row labels, the headings are labels only if they are the names. Polars numbers them "column_0", …
        has_default_headings = is_default_index([label.removeprefix("column_") for label in column_labels])
        if has_default_headings or name_list is None or find_order(column_labels, name_list) is None:
            return matrix, None
        row_labels = column_labels
        column_order = list(range(len(column_labels)))
    values = np.asarray(matrix)[:, column_order]
    if is_default_index(row_labels):
        return values, None
    name_order = None if name_list is None else find_order(row_labels, name_list)
    if name_order is None or len(name_order) < len(row_labels):
        return values, row_labels
    return values[np.ix_(name_order, name_order)], [row_labels[row] for row in name_order]


def _reject_partial_overlap(row_labels: Sequence[str], column_labels: Sequence[str]) -> None:
    unmatched = set(row_labels) ^ set(column_labels)
    if unmatched and not set(row_labels).isdisjoint(column_labels) and not is_default_index(column_labels):
        raise ValueError(f"the rows and columns of a matrix need the same labels, but only one has {min(unmatched)!r}")
