"""The search for alternatives: each in turn is searched again, with a reward for its distance from the others."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from coinac.core.archive.alternatives import Alternatives
from coinac.core.scores import Scores
from coinac.core.strategy import Context, SearchStrategy
from coinac.core.types import Batch
from coinac.runtime.types import Floats

CROWDING_EXPONENT = 6  # by which nearer solutions count for more
TURN_EVALUATIONS_PER_VARIABLE = 30
MIN_TURN_EVALUATIONS = 300
MAX_TURN_EVALUATIONS = 6000
EXCESS_PENALTY = 4  # for each unit of cost past the archive's limit
MIN_RELATIVE_SLACK = 1e-3
MIN_SPREAD_GROWTH = 1.01


class DiversificationStrategy(SearchStrategy):
    """In each turn, the problem's default algorithm improves one alternative as a black box with adjusted costs.

    Attributes:
        stagnation_turns: For each alternative, the turns without a wider spread after which the search has converged.
    """

    state_name = "Dispersion"
    accepts_any_batch = False
    stagnation_limit = math.inf
    stagnation_turns = 4

    def __init__(
        self, context: Context, alternatives: Alternatives, previous_strategy: SearchStrategy, cost_offset: float
    ) -> None:
        """`cost_offset` has been subtracted from all costs that the strategy observes."""
        self.context = context
        self.problem = context.problem
        self.alternatives = alternatives
        self.turn_count = 0
        self._previous_strategy = previous_strategy
        self._cost_offset = cost_offset
        self._last_gain_turn = 0
        self._max_spread = (0, 0.0)  # the number of alternatives, and the sum of their distances to the nearest
        self._turn_strategy: SearchStrategy | None = None
        self._remaining_evaluations = 0.0
        self._other_solutions: list[Any] = []
        self._distance_reward = 0.0

    @property
    def model(self) -> Any:
        return self._previous_strategy.model

    @property
    def cost_slack(self) -> float:
        """How much more than the best an alternative may cost. If that is 0, a small amount still sets a scale."""
        archive = self.alternatives.archive
        slack = float(archive.max_admissible_cost - archive.best_cost)
        if archive.within and slack:
            return slack
        return MIN_RELATIVE_SLACK * (abs(float(archive.best_cost)) or 1)

    @property
    def max_admissible_cost(self) -> float:
        """On the scale of the observed costs."""
        return float(self.alternatives.archive.max_admissible_cost - self._cost_offset)

    def propose_solutions(self, count: int | None, seed: int) -> Batch:
        if self._turn_strategy is None:
            self._turn_strategy = self._start_turn(seed)
        return self._turn_strategy.propose_solutions(None, seed)

    def observe_scores(self, solutions: Batch, scores: Scores, seed: int, *, is_generation: bool) -> None:
        assert self._turn_strategy is not None
        costs = scores.costs + EXCESS_PENALTY * np.maximum(scores.costs - self.max_admissible_cost, 0)
        costs -= self._distance_reward * self._compute_soft_distances(solutions)
        self._turn_strategy.observe_scores(solutions, Scores(costs, scores.violations), seed, is_generation=True)
        self._remaining_evaluations -= len(scores)
        if self._remaining_evaluations <= 0:
            self._turn_strategy = None
            self.end_turns(1)

    def choose_slot(self, turns_ahead: int = 0) -> int:
        """Return the index of the alternative to search. Every other turn it is the first empty one, if any is."""
        filled_count = len(self.alternatives.entries)
        turn = self.turn_count + turns_ahead
        if filled_count == 1 or (filled_count < self.alternatives.count and turn % 2 == 0):
            return filled_count
        return 1 + turn % (filled_count - 1)

    def compute_distance_reward(self, distance: float) -> float:
        """Return the reward for a unit of distance. The cost of moving away grows about as its square."""
        return 2 * self.cost_slack / max(distance, math.sqrt(self.problem.n))

    def end_turns(self, count: int) -> None:
        self.turn_count += count
        nearest_distances = self.alternatives.compute_mutual_distances().min(axis=1)
        spread = (len(nearest_distances), float(nearest_distances.sum()) if len(nearest_distances) > 1 else 0.0)
        if spread > (self._max_spread[0], MIN_SPREAD_GROWTH * self._max_spread[1]):
            self._max_spread = spread
            self._last_gain_turn = self.turn_count
        self.has_converged = self.turn_count - self._last_gain_turn >= self.stagnation_turns * self.alternatives.count

    def _start_turn(self, seed: int) -> SearchStrategy:
        space = self.problem.space
        entries = self.alternatives.entries
        slot = self.choose_slot()
        self._other_solutions = [entry.solution for index, entry in enumerate(entries) if index != slot]
        start = space.validate_batch([entries[slot if slot < len(entries) else seed % len(entries)].solution])
        reward_factor = math.exp(seed % 5 / 2 - 1.5)  # one of five, so that turns vary
        self._distance_reward = self.compute_distance_reward(self._compute_soft_distances(start)[0]) * reward_factor
        evaluations = max(MIN_TURN_EVALUATIONS, TURN_EVALUATIONS_PER_VARIABLE * space.n)
        self._remaining_evaluations = min(evaluations, MAX_TURN_EVALUATIONS, 2 * space.count_solutions())
        context = replace(self.context, initial=None, inherited=start)
        return self.problem.create_default_algorithm(has_initial=True).start(context).as_black_box(context)

    def _compute_soft_distances(self, batch: Batch) -> Floats:
        """Return a soft minimum of the distances to the other alternatives, so that the second nearest counts too."""
        distances = np.array([self.problem.space.compute_distances(batch, other) for other in self._other_solutions])
        crowding = np.float_power(distances + 1.0, -CROWDING_EXPONENT).sum(axis=0)
        soft_minima: Floats = np.float_power(crowding, -1 / CROWDING_EXPONENT)
        return soft_minima
