"""How large the noise is: beside the differences between solutions, and as a bias in the luckiest values."""

import math
from typing import Any

import numpy as np

from coinac.runtime.types import Floats

COST_WINDOW = 64  # recent costs, whose spread the noise is compared with
NEGLIGIBLE_NOISE = 0.01  # of that spread: below this, strategies search as if there were no noise
REGRESSION_WINDOW = 3  # races
PRIOR_DEGREES_OF_FREEDOM = 2  # the weight of the earlier estimate of the variance
CENTRAL_RANGE_DEVIATIONS = 2.56  # the width of the central 80 % of a normal distribution


class NoiseModel:
    """Running estimates of the noise in one evaluation, for each objective.

    Attributes:
        shape: Of one solution's costs: () for a single objective.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape
        self._variance: Floats | None = None
        self._regressions: list[Any] = []  # from each recent race: the most that a lucky cost overstated a candidate
        self._recent_costs = np.empty((0, *shape))

    @property
    def significant_deviation(self) -> float:
        """The standard deviation of the noise; 0 if it is unknown, or negligible beside differences in cost."""
        if self._variance is None or self.compute_relative_noise() < NEGLIGIBLE_NOISE:
            return 0.0
        return math.sqrt(self._variance.mean())

    def compute_relative_noise(self) -> float:
        """Return the noise's deviation divided by a robust deviation of the recent costs; inf if that is unknown."""
        first_costs = self._recent_costs[:, 0] if self.shape else self._recent_costs
        costs = np.sort(self._recent_costs[np.isfinite(first_costs)], axis=0)
        if self._variance is None or not len(costs):
            return math.inf
        tail_size = len(costs) // 10
        deviation = (costs[-1 - tail_size] - costs[tail_size]) / CENTRAL_RANGE_DEVIATIONS
        return float((np.sqrt(self._variance) / deviation).max()) if np.all(deviation > 0) else math.inf

    def shrink_variance(self, sum_of_squares: Any, degrees_of_freedom: int) -> Floats | None:
        """Return a sample's variance, shrunk towards the earlier estimate: equal outcomes do not rule out noise."""
        if self._variance is not None:
            sum_of_squares = sum_of_squares + PRIOR_DEGREES_OF_FREEDOM * self._variance
            degrees_of_freedom += PRIOR_DEGREES_OF_FREEDOM
        return np.full(self.shape, sum_of_squares / degrees_of_freedom) if degrees_of_freedom else None

    def estimate_selection_bias(self, sample_count: int, rival_count: int) -> Any:
        """Return how far luck may have lowered the least of `rival_count` means, each of `sample_count` costs."""
        # The least of m normal values is about sqrt(2 ln m) deviations below their mean.
        deviations = 1 + math.sqrt(2 * math.log(max(2, rival_count)))
        bias = np.zeros(self.shape) if self._variance is None else deviations * np.sqrt(self._variance / sample_count)
        # Rare outliers hardly show in the variance, but they do among the entrants of earlier races.
        return np.max([bias, *np.divide(self._regressions, sample_count)], axis=0)

    def record_searched_costs(self, costs: Floats) -> None:
        self._recent_costs = np.concatenate([self._recent_costs, costs])[-COST_WINDOW:]

    def record_differences(self, differences: list[Floats]) -> None:
        """Learn from differences between two evaluations of the same solution."""
        self.update_variance((np.square(differences).sum(axis=0) / 2).reshape(self.shape), len(differences))
        self.record_regression(np.abs(differences).max(axis=0).reshape(self.shape))

    def update_variance(self, sum_of_squares: Any, degrees_of_freedom: int) -> None:
        self._variance = self.shrink_variance(sum_of_squares, degrees_of_freedom)

    def record_regression(self, regression: Floats) -> None:
        """Note by how much a candidate's cost rose when it was evaluated again."""
        if np.any(regression > 0):
            self._regressions = [*self._regressions, regression.tolist()][-REGRESSION_WINDOW:]

    def get_state(self) -> dict[str, Any]:
        return {
            "variance": None if self._variance is None else self._variance.tolist(),
            "regressions": self._regressions,
            "recent_costs": self._recent_costs.tolist(),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        self._variance = None if state["variance"] is None else np.full(self.shape, state["variance"], dtype=float)
        self._regressions = list(state["regressions"])
        self._recent_costs = np.array(state["recent_costs"], dtype=float).reshape(-1, *self.shape)
