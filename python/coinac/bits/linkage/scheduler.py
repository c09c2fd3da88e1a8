"""The division of `LinkageEDA`'s evaluations among its sub-strategies."""

import math

import numpy as np

from coinac.bits.linkage.polynomial import PolynomialLearner
from coinac.bits.linkage.pyramid import Pyramid
from coinac.bits.space import BitStringProblem
from coinac.core.strategy import State, restore_array
from coinac.runtime.types import Floats

# Of sub-strategies with equal costs, the earlier one is the leader.
SUB_STRATEGY_NAMES = ("pyramid", "compact", "flips", "polynomial")
PYRAMID, COMPACT, FLIPS, POLYNOMIAL = range(len(SUB_STRATEGY_NAMES))

# The charge for a batch, in evaluations, in addition to its new strings.
CHARGE_PER_STRING = 0.1
CHARGE_PER_BATCH = 0.5

WARM_UP_EVALUATIONS_PER_BIT = 6  # until then, the pyramid and the compact GA have a full weight
MAX_COMPACT_WARM_UP_EVALUATIONS = 1000
MIN_STAGNATION_EVALUATIONS_PER_BIT = 8  # without improvement, for the leader to count as stagnant
POLYNOMIAL_PRIORITY_EVALUATIONS_PER_BIT = 150  # below this, its weight is 25
POLYNOMIAL_MAX_EVALUATIONS_PER_BIT = 400  # below this, its weight is 1; from here on, 0
SIGNIFICANT_LEAD = 6  # in units of `PolynomialLearner.small_delta`

type Weights = dict[int, float]  # by the index of a sub-strategy; one that is absent does not run


class Scheduler:
    """Stride scheduling, in which the leader has the largest weight.

    The leader is the sub-strategy with the lowest cost, apart from the polynomial. Each array has an entry for each
    sub-strategy.

    Attributes:
        improvement_counts: The entry of `evaluation_counts` when that of `min_costs` last fell.
        virtual_times: A batch advances this by its charge divided by the weight, and the lowest one runs next.
    """

    def __init__(self, problem: BitStringProblem, pyramid: Pyramid, learner: PolynomialLearner) -> None:
        self.problem = problem
        self.pyramid = pyramid
        self.learner = learner
        self.evaluation_counts = np.zeros(len(SUB_STRATEGY_NAMES), dtype=np.int64)
        self.improvement_counts = np.zeros(len(SUB_STRATEGY_NAMES), dtype=np.int64)
        self.min_costs = np.full(len(SUB_STRATEGY_NAMES), math.inf)
        self.virtual_times = np.zeros(len(SUB_STRATEGY_NAMES))

    def select_sub_strategy(self, *, is_noisy: bool) -> tuple[int, float]:
        """Return the index of the sub-strategy that runs next, and its weight."""
        weights = self._compute_weights(is_noisy)
        index = min(sorted(weights), key=self.virtual_times.__getitem__)
        return index, weights[index]

    def charge_batch(self, index: int, weight: float, string_count: int, new_count: int) -> None:
        """Account for a batch of `string_count` strings, of which `new_count` need an evaluation."""
        self.evaluation_counts[index] += new_count
        self.virtual_times = np.maximum(self.virtual_times - self.virtual_times[index], 0)
        self.virtual_times[index] = (new_count + CHARGE_PER_STRING * string_count + CHARGE_PER_BATCH) / weight

    def record_costs(self, index: int, costs: Floats) -> None:
        if costs.ndim == 1 and (min_cost := costs.min()) < self.min_costs[index]:
            self.min_costs[index] = min_cost
            self.improvement_counts[index] = self.evaluation_counts[index]

    def get_state(self) -> State:
        return {
            "spent": self.evaluation_counts,
            "gained_at": self.improvement_counts,
            "lowest": self.min_costs,
            "clocks": self.virtual_times,
        }

    def set_state(self, state: State) -> None:
        self.evaluation_counts = restore_array(state, "spent", self.evaluation_counts)
        self.improvement_counts = restore_array(state, "gained_at", self.improvement_counts)
        self.min_costs = restore_array(state, "lowest", self.min_costs)
        self.virtual_times = restore_array(state, "clocks", self.virtual_times)

    def _compute_weights(self, is_noisy: bool) -> Weights:
        has_ones_constraint = self.problem.space.ones is not None
        if self.problem.objective_count > 1 or (is_noisy and has_ones_constraint):
            return {FLIPS: 1}
        if is_noisy:
            return {COMPACT: 1}
        leader = int(self.min_costs[:POLYNOMIAL].argmin())
        is_leader_stagnant = self._is_stagnant(leader)
        if has_ones_constraint:
            if leader == PYRAMID:
                return {PYRAMID: 1, FLIPS: 1}
            return {PYRAMID: 0.5 if is_leader_stagnant else 0.05, FLIPS: 1}
        if not len(self.pyramid.population):  # the first hill climb is unfinished
            return {PYRAMID: 1}

        weights: Weights = {PYRAMID: 0.25, COMPACT: 0.03, FLIPS: 0.02}
        weights[leader] = 1
        if leader == FLIPS and is_leader_stagnant:
            weights[FLIPS] = 0.1
            weights[PYRAMID] = 1
        if polynomial_weight := self._compute_polynomial_weight():
            weights[POLYNOMIAL] = polynomial_weight
        warm_up_evaluations = WARM_UP_EVALUATIONS_PER_BIT * self.problem.n
        if self.evaluation_counts[COMPACT] < min(warm_up_evaluations, MAX_COMPACT_WARM_UP_EVALUATIONS):
            weights[COMPACT] = max(weights.values())
        if self.evaluation_counts[PYRAMID] < warm_up_evaluations:
            weights[PYRAMID] = 1
        return weights

    def _is_stagnant(self, index: int) -> bool:
        """Return whether a sub-strategy has run without improvement for as long as it ran before, and a minimum."""
        improvement_count = int(self.improvement_counts[index])
        stagnation_limit = max(MIN_STAGNATION_EVALUATIONS_PER_BIT * self.problem.n, improvement_count)
        return int(self.evaluation_counts[index]) - improvement_count >= stagnation_limit

    def _compute_polynomial_weight(self) -> float:
        learner = self.learner
        n = self.problem.n
        if not learner.is_active or learner.evaluation_count >= POLYNOMIAL_MAX_EVALUATIONS_PER_BIT * n:
            return 0
        # If the compact GA is far ahead of a hill climber, the objective is not a sum of small terms.
        min_cost = learner.reference_cost + learner.min_delta
        if self.min_costs[COMPACT] < min_cost - SIGNIFICANT_LEAD * learner.small_delta:
            return 0.05
        return 25 if learner.evaluation_count < POLYNOMIAL_PRIORITY_EVALUATIONS_PER_BIT * n else 1
