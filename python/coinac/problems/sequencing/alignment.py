"""Alignment of the per-job arguments of `Sequencing` by label, where they are pandas series."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from coinac.problems.labels import find_order, get_row_labels, is_default_index


class AlignedArguments(NamedTuple):
    """The arguments, all in the order of the jobs.

    Attributes:
        labels: The index of the series, unless it is the default one. It identifies the jobs in labelled set-ups.
    """

    values: dict[str, Any]
    names: list[str] | None
    labels: list[str] | None


def align_arguments(arguments: dict[str, Any], names: Iterable[object] | None) -> AlignedArguments:
    """Reorder every series among `arguments` by its index.

    The jobs are in the order of `names` if those are the labels of a series, and otherwise in that of the first series.

    Raises:
        ValueError: If a series has labels that are neither the names nor those of the first series.
    """
    job_names = None if names is None else [str(name) for name in names]
    names_index = get_row_labels(names)
    values = dict(arguments)
    job_labels: list[str] = []
    for parameter, value in arguments.items():
        labels = get_row_labels(value)
        if labels is None:
            continue
        order = None
        if job_names and labels != names_index and not is_default_index(labels):
            order = find_order(labels, job_names)
        if order is None and job_labels and labels != job_labels:
            order = _match_series(parameter, labels, job_labels)
        if order is not None:
            values[parameter] = value.iloc[order]
            labels = [labels[row] for row in order]
        if not job_labels or (is_default_index(job_labels) and order is None):
            job_labels = labels
    if job_names and names_index and (order := find_order(names_index, job_labels)):
        job_names = [job_names[row] for row in order]
    return AlignedArguments(values, job_names, None if is_default_index(job_labels) else job_labels)


def _match_series(parameter: str, labels: list[str], job_labels: list[str]) -> list[int] | None:
    """Return the row of each job in a series, or None to match by position because either index is the default."""
    order = find_order(labels, job_labels)
    if order is not None or is_default_index(labels) or is_default_index(job_labels):
        return order
    unmatched = set(labels) ^ set(job_labels)
    reason = f"only one has {min(unmatched)!r}" if unmatched else "they repeat"
    raise ValueError(f"the labels of {parameter} cannot be matched to those of the other arguments: {reason}")
