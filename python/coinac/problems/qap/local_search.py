"""Iterated tabu search on assignments."""

import numpy as np

from coinac._kernels.tabu_search import TabuSearch
from coinac._kernels.trajectory import Trajectory
from coinac.permutations.local_search import LocalSearch, LocalSearchTask
from coinac.runtime.types import Floats

MAX_SMALL_INSTANCE_FACILITIES = 200
SMALL_INSTANCE_EVALUATIONS_PER_FACILITY = 100  # in one task
LARGE_INSTANCE_EVALUATIONS_PER_FACILITY = 20
MAX_STAGNATION_LIMIT = 100
RELATIVE_ROUNDING_ERROR = 1e-13  # of an incrementally updated cost, as a fraction of the largest possible cost
SECONDS_PER_FACILITY_PAIR = 1e-9


class IteratedTabuSearch(LocalSearch):
    """Alternates swaps drawn from COIN's matrix with short tabu searches.

    Attributes:
        tables: The matrices that a `TabuSearch` takes.
    """

    def __init__(self, flow: Floats, distance: Floats, *, is_integral: bool) -> None:
        self.n = len(flow)
        self.tables = (flow, distance, _compute_pair_terms(flow), _compute_pair_terms(distance))
        if not is_integral:
            self.max_rounding_error = RELATIVE_ROUNDING_ERROR * abs(flow).sum() * abs(distance).max()
        if self.n <= MAX_SMALL_INSTANCE_FACILITIES:
            self.evaluations_per_task = self.n * SMALL_INSTANCE_EVALUATIONS_PER_FACILITY
        else:
            self.evaluations_per_task = self.n * LARGE_INSTANCE_EVALUATIONS_PER_FACILITY
        self.stagnation_limit = min(MAX_STAGNATION_LIMIT, 2 * self.n)
        self.seconds_per_evaluation = self.n**2 * SECONDS_PER_FACILITY_PAIR

    def run_task(
        self, task: LocalSearchTask, trajectory: Trajectory, matrix: Floats, matrix_source: LocalSearch
    ) -> None:
        TabuSearch(*self.tables, trajectory).improve_assignment(matrix, task.needs_construction, task.needs_descent)


def _compute_pair_terms(matrix: Floats) -> Floats:
    """Return `matrix[i, i] + matrix[j, j] - matrix[i, j] - matrix[j, i]` at `[i, j]`."""
    pair_terms: Floats = np.add.outer(matrix.diagonal(), matrix.diagonal()) - matrix - matrix.T
    return pair_terms
