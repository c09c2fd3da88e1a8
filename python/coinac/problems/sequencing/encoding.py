"""The encoding of a schedule as one order: the items from `job_count` up are separators, and each ends a line."""

import numpy as np

from coinac.runtime.types import Array, Ints
from coinac.spaces.precedence import Precedence


def compute_line_indices(batch: Ints, job_count: int) -> Ints:
    """Return the line of each position. A separator belongs to the line that it ends."""
    is_separator = batch >= job_count
    line_indices: Ints = is_separator.cumsum(axis=1) - is_separator
    return line_indices


def list_items(order: Ints, job_count: int) -> tuple[Ints, Ints]:
    """Return the item before each position and the item at it, up to the end of the last line.

    The start and the end of every line are the item `job_count`, so the two arrays index the set-up matrix.
    """
    items = np.pad(np.minimum(order, job_count), 1, constant_values=job_count)
    return items[:-1], items[1:]


def canonicalise_schedules(batch: Ints, job_count: int) -> Ints:
    """Return the schedules with their lines sorted by first job, empty lines last, and separators ascending."""
    terminated = np.column_stack([batch, np.full(len(batch), job_count)])
    first_items = np.take_along_axis(terminated, _compute_line_starts(terminated, job_count), axis=1)
    ordered = _sort_rows(terminated, first_items)[:, :-1]
    return np.where(ordered < job_count, ordered, job_count + compute_line_indices(ordered, job_count))


def encode_schedule(queue: Ints, line_by_job: Ints, line_count: int) -> Ints:
    """Return the order in which job j is on line `line_by_job[j]`, and each line keeps the order of `queue`."""
    separator_lines = np.arange(line_count - 1)
    items = np.append(queue, len(queue) + separator_lines)
    order: Ints = items[np.append(line_by_job[queue], separator_lines).argsort(kind="stable")]
    return order


def resolve_deadlocks(batch: Ints, job_count: int, precedence: Precedence) -> Ints:
    """Return the schedules with every job on the same line, and all lines following one topological order."""
    # Line k's jobs have the group 2k, and its separator has 2k + 1.
    group_by_position = 2 * compute_line_indices(batch, job_count) + (batch >= job_count)
    group_by_item = np.empty_like(batch)
    np.put_along_axis(group_by_item, batch, group_by_position, axis=1)
    rank_on_line = np.arange(batch.shape[1]) - _compute_line_starts(batch, job_count)
    interleaved = precedence.repair_orders(_sort_rows(batch, rank_on_line))
    return _sort_rows(interleaved, np.take_along_axis(group_by_item, interleaved, axis=1))


def _compute_line_starts(batch: Ints, job_count: int) -> Ints:
    """Return, for each position, the first position of its line."""
    next_line_starts = np.where(batch >= job_count, np.arange(1, batch.shape[1] + 1), 0)
    return np.maximum.accumulate(np.pad(next_line_starts[:, :-1], ((0, 0), (1, 0))), axis=1)


def _sort_rows(batch: Ints, ranks: Array) -> Ints:
    return np.take_along_axis(batch, ranks.argsort(axis=1, kind="stable"), axis=1)
