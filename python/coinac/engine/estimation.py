"""Which candidates a noisy run reports, with what values and standard errors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from coinac.core.archive.base import Archive, ArchiveEntry
from coinac.core.problem import Problem
from coinac.core.selection import argsort_costs
from coinac.core.values import get_objective_signs, to_exact_number
from coinac.engine.noise_model import NoiseModel
from coinac.runtime.types import Array, Floats

MIN_UNPOOLED_DEGREES_OF_FREEDOM = 12  # with fewer, a winner's variance is shrunk towards that of all candidates


@dataclass(eq=False)
class ResamplingCandidate:
    """A solution and its costs, by the stage in which they were sampled."""

    solution: Any
    searched: list[Any]  # these made it a candidate, so they are biased
    raced: list[Any] = field(default_factory=list)
    held_out: list[Any] = field(default_factory=list)

    @property
    def finite_costs(self) -> list[Any]:
        return _drop_failures([*self.searched, *self.raced, *self.held_out])

    @property
    def finite_held_out(self) -> list[Any]:
        return _drop_failures(self.held_out)

    @property
    def held_out_mean(self) -> Any:
        return np.mean(self.finite_held_out, axis=0)

    def compute_raced_mean(self, shape: tuple[int, ...]) -> Any:
        """Return the mean of the raced costs, or inf if most of them failed."""
        costs = _drop_failures(self.raced)
        return np.mean(costs, axis=0) if 2 * len(costs) >= len(self.raced) > 0 else np.full(shape, np.inf)

    def compute_sum_of_squares(self) -> tuple[Any, int]:
        """Return the sum of squared deviations within the unbiased samples, and its degrees of freedom."""
        samples = [costs for costs in map(_drop_failures, (self.raced, self.held_out)) if len(costs) > 1]
        return sum(np.var(costs, axis=0) * len(costs) for costs in samples), sum(len(costs) - 1 for costs in samples)


def estimate_entries(
    archive: Archive,
    noise: NoiseModel,
    winners: list[ResamplingCandidate],
    challengers: list[ResamplingCandidate],
    rival_count: int,
) -> tuple[list[ArchiveEntry], Any]:
    """Return the best candidates with their estimated values, and the standard errors of those values.

    They are the `winners` of the last race, unless `challengers` are better by more than selection among `rival_count`
    solutions explains. Those have the mean of all their costs as a value, and a standard error that is wide enough for
    two of them to cover its bias. With no winners, the standard error is NaN.
    """
    challengers = [challenger for challenger in challengers if challenger.finite_costs]
    samples = [challenger.finite_costs for challenger in challengers]
    candidates = [*winners, *challengers]
    means = np.array([winner.held_out_mean for winner in winners] + [np.mean(costs, axis=0) for costs in samples])
    biases = np.zeros_like(means)
    if winners:
        for row, costs in enumerate(samples, len(winners)):
            biases[row] = noise.estimate_selection_bias(len(costs), rival_count)
    rows = _select_reported_rows(means, means + biases, len(winners), archive.within)
    distinct_indices = find_distinct_candidates(archive.problem, [candidates[row] for row in rows])
    rows = [rows[index] for index in distinct_indices[: archive.capacity]]

    signs = get_objective_signs(archive.problem.maximize)
    entries = [ArchiveEntry(candidates[row].solution, to_exact_number(signs * means[row])) for row in rows]
    errors = biases[rows] / 2 if winners else np.full((len(rows), *noise.shape), np.nan)
    for index, row in enumerate(rows):
        if row < len(winners):
            errors[index] = _compute_standard_error(winners[row], noise)
    return entries, errors if noise.shape else float(errors[0])


def select_near_best(means: Floats, within: float) -> Array:
    """Return a mask of the rows of `means` that are nondominated, or else `within` a fraction of the first."""
    if means.ndim > 1:
        is_nondominated: Array = ~_compute_dominance(means).any(axis=1)
        return is_nondominated
    is_near: Array = means <= means[0] + within * abs(means[0])
    return is_near if within else np.arange(len(means)) == 0


def find_distinct_candidates(problem: Problem, candidates: Sequence[ResamplingCandidate]) -> list[int]:
    """Return the index of the first candidate with each equivalence key."""
    batch = problem.space.validate_batch([candidate.solution for candidate in candidates])
    first_index_by_key: dict[Any, int] = {}
    for index, key in enumerate(problem.compute_equivalence_keys(batch)):
        first_index_by_key.setdefault(key, index)
    return list(first_index_by_key.values())


def _select_reported_rows(means: Floats, bounds: Floats, winner_count: int, within: float) -> list[int]:
    """Return the rows to report, best first. The winners come first in `means` and in its pessimistic `bounds`."""
    if means.ndim > 1:
        # Winners were chosen before they were measured, so only a challenger can displace one.
        is_dominated = _compute_dominance(bounds)
        is_dominated[:winner_count, :winner_count] = False
        return sorted(np.flatnonzero(~is_dominated.any(axis=1)).tolist(), key=lambda row: means[row].tolist())
    if winner_count and not (bounds[winner_count:] < means[0]).any():
        # The first winner stays first: to choose again by the held-out values would bias them.
        return [0, *sorted(range(1, winner_count), key=means.__getitem__)]
    best_row = winner_count + int(bounds[winner_count:].argmin())
    order = [best_row, *(row for row in argsort_costs(means).tolist() if row != best_row)]
    return list(compress(order, select_near_best(means[order], within)))


def _compute_standard_error(winner: ResamplingCandidate, noise: NoiseModel) -> Any:
    sum_of_squares, degrees_of_freedom = winner.compute_sum_of_squares()
    if degrees_of_freedom >= MIN_UNPOOLED_DEGREES_OF_FREEDOM and np.all(sum_of_squares):
        variance = sum_of_squares / degrees_of_freedom
    else:
        variance = noise.shrink_variance(sum_of_squares, degrees_of_freedom)
    return math.nan if variance is None else np.sqrt(variance / len(winner.finite_held_out))


def _compute_dominance(costs: Floats) -> Array:
    """Return a matrix whose entry [a, b] says whether row b of `costs` dominates row a."""
    is_dominated: Array = np.all(costs[:, None] >= costs, axis=2) & np.any(costs[:, None] > costs, axis=2)
    return is_dominated


def _drop_failures(costs: list[Any]) -> list[Any]:
    return [cost for cost in costs if np.isfinite(cost).all()]
