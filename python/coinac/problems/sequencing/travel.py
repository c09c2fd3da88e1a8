"""Conversion of the `setups` argument, a matrix, a labelled data frame or a `TSP`, to the order of the jobs."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from coinac.problems.labels import align_matrix, find_order, get_row_labels, is_default_index
from coinac.problems.sequencing.jobs import MAX_JOBS
from coinac.problems.tsp.problem import TSP
from coinac.runtime.validation import validate_integer


class Travel(NamedTuple):
    """The set-ups in the order of the jobs, not yet validated, and the jobs' locations if a `TSP` gave them.

    Attributes:
        job_names: The user's, or else the labels of the set-ups.
        depot: Its city in `locations`.
        cities: Each job's city in `locations`.
    """

    setups: Any
    first_setups: Any
    last_setups: Any
    job_names: tuple[str, ...] | None
    locations: TSP | None = None
    depot: int | None = None
    cities: tuple[int, ...] = ()


def align_setups(
    setups: Any,
    job_count: int,
    names: Iterable[object] | None,
    job_labels: Sequence[str] | None = None,
    first_setups: Any = None,
    last_setups: Any = None,
) -> Travel:
    """Match labelled `setups` to the jobs by `names`, or else by `job_labels`, the index of the jobs' series.

    Raises:
        ValueError: If the labels match only in part, or matching by label and by position are both plausible.
    """
    job_names = None if names is None else tuple(map(str, names))
    if job_names is not None and len(job_names) != job_count:
        raise ValueError(f"there are {len(job_names)} names for {job_count} jobs")
    travel = Travel(setups, first_setups, last_setups, job_names)
    id_lists = [job_ids for job_ids in (job_names, job_labels) if job_ids]
    if isinstance(setups, TSP):
        return _align_tsp(travel, setups, job_count, id_lists)

    matrix, labels = align_matrix(setups)
    for job_ids in id_lists:
        if labels is None:
            matrix, labels = align_matrix(setups, job_ids)
    if labels is None:
        _reject_ambiguous_default_index(setups, job_labels)
        return travel._replace(setups=matrix)
    # Integer labels of a series may be mere row numbers, as after filtering a data frame.
    allow_unrelated = job_names is None and _are_integers(job_labels or ())
    order = _match_labels(labels, id_lists, allow_unrelated=allow_unrelated) or range(len(labels))
    job_names = job_names or tuple(labels[row] for row in order)
    return travel._replace(setups=matrix[np.ix_(order, order)], job_names=job_names)


def _reject_ambiguous_default_index(setups: Any, job_labels: Sequence[str] | None) -> None:
    """A frame with the default index may have been built before or after the jobs' frame was sorted."""
    row_labels = get_row_labels(setups)
    if job_labels and row_labels and is_default_index(row_labels) and sorted(row_labels) == sorted(job_labels):
        raise ValueError(
            "setups has the default index 0, 1, 2, …, and the jobs have those labels in another order: give "
            "setups.loc[durations.index, durations.index] to match by label, or setups.to_numpy() to match by position"
        )


def _align_tsp(travel: Travel, tsp: TSP, job_count: int, id_lists: list[Sequence[str]]) -> Travel:
    """Take the set-ups from `tsp`. If it has a depot, that gives the first and last set-ups that `travel` lacks."""
    has_depot = tsp.n != job_count
    if tsp.objective_count > 1 or tsp.fixed_edges or tsp.end is not None or (tsp.start is not None and not has_depot):
        raise ValueError("as setups, a TSP has one set of distances, no fixed edges, no end, and only a depot as start")
    if validate_integer("the number of cities", tsp.n, 1, MAX_JOBS + 1) not in (job_count, job_count + 1):
        raise ValueError(f"setups has {tsp.n} cities for {job_count} jobs: give one for each job, and perhaps a depot")
    depot = (tsp.start or 0) if has_depot else None
    cities = [city for city in range(tsp.n) if city != depot]
    job_names = travel.job_names
    if tsp.names:
        if _are_integers(tsp.names):  # the jobs' integer labels may be row numbers, so they must match exactly
            city_names = {tsp.names[city] for city in cities}
            id_lists = [job_ids for job_ids in id_lists if set(job_ids) == city_names]
        cities = _match_labels(tsp.names, id_lists, allow_unrelated=True) or cities
        job_names = job_names or tuple(tsp.names[city] for city in cities)
    if depot in cities:
        if tsp.start is not None:
            raise ValueError("the start of the TSP is the depot, so it cannot also be a job")
        [depot] = set(range(tsp.n)) - set(cities)

    matrix = tsp.matrix
    first_setups = travel.first_setups
    last_setups = travel.last_setups
    if has_depot and first_setups is None:
        first_setups = matrix[depot, cities]
    if has_depot and last_setups is None and tsp.closed:
        last_setups = matrix[cities, depot]
    return Travel(matrix[np.ix_(cities, cities)], first_setups, last_setups, job_names, tsp, depot, tuple(cities))


def _match_labels(labels: Sequence[str], id_lists: list[Sequence[str]], *, allow_unrelated: bool) -> list[int] | None:
    """Return each job's index in `labels`, or None if the jobs are to be matched by position.

    Args:
        id_lists: The ways to identify the jobs, in order of preference. Each has an id for every job.
        allow_unrelated: Match by position if no id is among the labels, even ignoring letter case and outer spaces.
    """
    for job_ids in id_lists:
        if (order := find_order(labels, job_ids)) is not None:
            return order
    for job_ids in id_lists:
        if list(job_ids) == list(labels):
            return None
        if allow_unrelated and _normalise_labels(job_ids).isdisjoint(_normalise_labels(labels)):
            continue
        missing = next((job_id for job_id in job_ids if job_id not in labels), None)
        if missing is None and len(set(labels)) == len(labels):  # several jobs have the same label
            return [labels.index(job_id) for job_id in job_ids]
        reason = "some repeat" if missing is None else f"{missing!r} is not among them"
        raise ValueError(f"the rows and columns of setups have labels, and {reason}")
    return None


def _normalise_labels(labels: Iterable[str]) -> set[str]:
    return {label.strip().casefold() for label in labels}


def _are_integers(labels: Iterable[str]) -> bool:
    return all(label.isdecimal() for label in labels)
