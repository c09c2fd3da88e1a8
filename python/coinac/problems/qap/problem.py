"""The flows and distances of an assignment problem."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from coinac._kernels.tabu_search import compute_assignment_costs
from coinac.core.space import validate_names
from coinac.core.tolerance import Tolerance, estimate_spread, get_epsilon
from coinac.core.types import Value
from coinac.permutations.local_search import LocalSearch
from coinac.problems import big_m
from coinac.problems.base import BuiltInProblem
from coinac.problems.labels import align_matrix
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Array, Floats, Ints
from coinac.runtime.validation import reject_invalid_entries, validate_array, validate_sum_range
from coinac.spaces.permutation import PermutationSpace
lazy from coinac.problems.qap.local_search import IteratedTabuSearch
lazy from coinac.problems.qap.presenter import AssignmentPresenter

MAX_FACILITIES = 1000
MIN_BIG_M = 1e8
MIN_SHRINK_FACTOR = 10  # big-M entries are shrunk only if that reduces them by at least this factor
SECONDS_PER_TERM = 1e-9


class AssignmentSpace(PermutationSpace):
    distance_unit = "locations"

    def compute_distances(self, batch: Any, other: Ints) -> Array:
        """Return how many facilities have another location than in `other`."""
        moved_counts: Array = (batch != other).sum(axis=1)
        return moved_counts


class QAP(BuiltInProblem):
    """The cheapest locations for facilities that exchange goods: the quadratic assignment problem.

    A solution p puts facility i at location p[i]. Its cost is the sum of `flow[i, j] * distance[p[i], p[j]]`.

    >>> from coinac import QAP, solve
    >>> solve(QAP([[0, 5], [1, 0]], [[0, 3], [2, 0]])).best.tolist()
    [1, 0]

    Args:
        flow: `flow[i, j]` is the amount that facility i sends to facility j.
        distance: `distance[a, b]` is the cost of sending one unit from location a to location b.
        names: What the locations are called, in files.

    Raises:
        TypeError, ValueError: If `flow` and `distance` are not square matrices of finite numbers and of one size, or
            are too large.
    """

    def __init__(self, flow: Any, distance: Any, *, names: Iterable[object] | None = None) -> None:
        location_names = None if names is None else list(names)
        raw_flow, _ = align_matrix(flow)
        raw_distance, _ = align_matrix(distance, location_names)
        self.flow = _validate_square_matrix("flow", raw_flow)
        self.distance = _validate_square_matrix("distance", raw_distance)
        n = len(self.flow)
        if len(self.distance) != n:
            raise ValueError(f"flow has {n} facilities, but distance has {len(self.distance)} locations")
        super().__init__(AssignmentSpace(n, names=validate_names(location_names, n)))
        self._search_flow = _shrink_big_m(self.flow, self.distance)
        self._search_distance = _shrink_big_m(self.distance, self.flow)
        max_sum = float(abs(self._search_flow).max()) * float(abs(self._search_distance).max()) * n**2
        entries = np.stack([self._search_flow, self._search_distance])
        self.is_integral = validate_sum_range("flows and distances", entries, max_sum)
        self.tolerance = Tolerance()
        if not self.is_integral:
            self.tolerance = self._compute_tolerance(get_epsilon([raw_flow, raw_distance]))

    @property
    def labels(self) -> tuple[str, ...]:
        return ("cost",)

    def compute_values(self, batch: Any, thread_pool: ThreadPool) -> list[Value]:
        costs = np.empty(len(batch))
        thread_pool.run_chunks(
            lambda start, stop: compute_assignment_costs(
                self.flow, self.distance, batch[start:stop], costs[start:stop]
            ),
            len(batch),
            len(batch) * self.flow.size * SECONDS_PER_TERM,
        )
        return self._convert_sums(costs)

    def create_local_search(self, weights: Floats, thread_pool: ThreadPool) -> LocalSearch:
        return IteratedTabuSearch(self._search_flow, self._search_distance, is_integral=self.is_integral)

    def create_presenter(self) -> AssignmentPresenter:
        return AssignmentPresenter(self)

    def get_fingerprint_parts(self) -> list[Any]:
        return [*super().get_fingerprint_parts(), self.flow, self.distance]

    def _compute_tolerance(self, epsilon: float) -> Tolerance:
        """Return the tolerance for real data that were stored with machine `epsilon`."""
        flow = self._search_flow
        distance = self._search_distance
        min_term = np.outer([flow.min(), flow.max()], [distance.min(), distance.max()]).min()
        spread = estimate_spread(flow) * estimate_spread(distance)
        typical_terms = flow * np.median(abs(distance))
        tolerance = Tolerance.from_data(flow.size, spread, float(min_term))
        return tolerance.widen_for_data(epsilon, flow.size, typical_terms)


def _validate_square_matrix(name: str, data: Any) -> Floats:
    matrix = validate_array(name, data, MAX_FACILITIES)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise ValueError(f"{name} must be a square matrix with at least one row, got shape {matrix.shape}")
    reject_invalid_entries(name, ~np.isfinite(matrix), "is not a finite number")
    matrix.flags.writeable = False
    return matrix


def _shrink_big_m(matrix: Floats, other_matrix: Floats) -> Floats:
    """Return `matrix` for local search, whose running sums would permanently lose their precision to a huge entry.

    A shrunk entry still outweighs all ordinary terms, whichever nonzero entry of `other_matrix` multiplies it.
    """
    factors = abs(other_matrix[(other_matrix != 0) & (abs(other_matrix) < MIN_BIG_M)])
    if not len(factors):
        return matrix
    dominance_ratio = 2 * matrix.size * math.ceil(factors.max() / factors.min())
    for max_ordinary, min_big_m in big_m.find_gaps(matrix, MIN_SHRINK_FACTOR * dominance_ratio):
        if min_big_m >= MIN_BIG_M:
            return big_m.shrink_entries(matrix, min_big_m, dominance_ratio * max_ordinary)
    return matrix
